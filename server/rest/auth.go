package rest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/server/wire"
)

// ViewerHandler serves a request whose account is known.
type ViewerHandler func(w http.ResponseWriter, r *http.Request, viewer account.Viewer)

// ErrDenied refuses a login. It does not say whether the account exists.
var ErrDenied = &Refusal{http.StatusUnauthorized, "Log in with the name and password of a SQL account."}

// errUnchecked has no cause, which would tell a stranger where the store is.
var errUnchecked = &Refusal{http.StatusServiceUnavailable, "The store does not answer, so no login can be checked."}

// Authenticated lets through the requests that log in to a SQL account by HTTP Basic.
func (a *API) Authenticated(next ViewerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		credential, err := a.logInByBasic(r)
		if err != nil {
			challenge(w, err)
			return
		}
		next(w, r, a.engine.Viewer(credential.Account))
	}
}

// PerhapsAuthenticated also lets through, as a viewer with no privileges, a request
// that has no login, or whose login cannot be checked because the store is away.
func (a *API) PerhapsAuthenticated(next ViewerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		const patience = 2 * time.Second
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		switch credential, err := a.logInByBasic(r.WithContext(ctx)); {
		case r.Header.Get("Authorization") == "" || errors.Is(err, errUnchecked):
			next(w, r, account.Viewer{})
		case err != nil:
			challenge(w, err)
		default:
			next(w, r, a.engine.Viewer(credential.Account))
		}
	}
}

func challenge(w http.ResponseWriter, err error) {
	if errors.Is(err, ErrDenied) {
		w.Header().Set("WWW-Authenticate", `Basic realm="cqsql", charset="UTF-8"`)
	}
	Fail(w, err)
}

func (a *API) logInByBasic(r *http.Request) (account.Credential, error) {
	user, password, given := r.BasicAuth()
	if !given {
		return account.Credential{}, ErrDenied
	}
	return a.LogIn(r, user, password)
}

// LogIn checks a name and password for the sender of a request.
func (a *API) LogIn(r *http.Request, user, password string) (account.Credential, error) {
	credential, err := a.admit(r, user, func(c account.Credential) bool {
		return wire.Credential{Plugin: c.Plugin, Hash: c.Hash}.Verify(password)
	})
	if err == nil && password == "" && !isAddress(r.Host) {
		// A web page could point its own name at this machine, and needs no password to guess this one.
		return account.Credential{}, &Refusal{http.StatusForbidden, "An account with no password may connect only by IP address or as localhost."}
	}
	return credential, err
}

// Recheck returns ErrDenied if the login that proved a credential would no longer let this request in.
func (a *API) Recheck(r *http.Request, proved account.Credential) error {
	_, err := a.admit(r, proved.Account.User, func(c account.Credential) bool { return c == proved })
	return err
}

func (a *API) admit(r *http.Request, user string, proves func(account.Credential) bool) (account.Credential, error) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // without one, only an account for any host matches
	credential, exists, err := a.engine.Credential(r.Context(), user, host)
	if err != nil {
		return account.Credential{}, errUnchecked
	}
	if !proves(credential) || !exists || account.CheckLogin(a.engine.Catalog.Accounts(), credential.Account, r.TLS != nil) != nil {
		return account.Credential{}, ErrDenied
	}
	return credential, nil
}

func isAddress(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(host) != nil
}
