package console

import (
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/cqsql/cqsql/server/rest"
)

const keyHeader = "Cqsql-Session-Key"

type loginForm struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

type loginAnswer struct {
	Key string `json:"key"`
}

func (c *Console) logIn(w http.ResponseWriter, r *http.Request) {
	form, err := readBody[loginForm](w, r)
	if err != nil {
		rest.Fail(w, err)
		return
	}
	credential, err := c.api.LogIn(r, form.User, form.Password)
	if err != nil {
		rest.Fail(w, err)
		return
	}
	t := c.sessions.start(credential, time.Now())
	http.SetCookie(w, sessionCookie(r, t.cookie))
	rest.Reply(w, http.StatusOK, loginAnswer{t.key})
}

func (c *Console) logOut(w http.ResponseWriter, r *http.Request) {
	c.sessions.end(ticketOf(r))
	gone := sessionCookie(r, "")
	gone.MaxAge = -1
	http.SetCookie(w, gone)
	w.WriteHeader(http.StatusNoContent)
}

// loggedIn lets through the requests of a session whose account could still log in as it did.
// Its 401 has no challenge, which would make the browser ask for a password itself.
func (c *Console) loggedIn(next rest.ViewerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		t := ticketOf(r)
		credential, ok := c.sessions.use(t, time.Now())
		if !ok {
			rest.Fail(w, rest.ErrDenied)
			return
		}
		if err := c.api.Recheck(r, credential); err != nil {
			if errors.Is(err, rest.ErrDenied) {
				c.sessions.end(t)
			}
			rest.Fail(w, err)
			return
		}
		next(w, r, c.engine.Viewer(credential.Account))
	}
}

func ticketOf(r *http.Request) ticket {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return ticket{}
	}
	return ticket{cookie.Value, r.Header.Get(keyHeader)}
}

func sessionCookie(r *http.Request, value string) *http.Cookie {
	return &http.Cookie{
		Name: cookieName(r), Value: value, Path: apiPath,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil,
	}
}

// cookieName differs by port and scheme, as the servers of one host share a browser's cookies.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host) // empty for the scheme's default
	if r.TLS != nil {
		return "__Secure-cqsql" + port
	}
	return "cqsql" + port
}
