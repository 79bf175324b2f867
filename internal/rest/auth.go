package rest

import (
	"net"
	"net/http"
	"strings"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/wire"
)

// viewerHandler serves a request whose account is known.
type viewerHandler func(w http.ResponseWriter, r *http.Request, viewer exec.Viewer)

// authenticated lets through the requests that log in to a SQL account by HTTP Basic.
func (a *API) authenticated(next viewerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, password, given := r.BasicAuth()
		host, _, _ := net.SplitHostPort(r.RemoteAddr) // without one, only an account for any host matches
		credential, exists, err := a.engine.Credential(r.Context(), user, host)
		if err != nil {
			refuse(w, http.StatusServiceUnavailable, err.Error())
			return
		}
		proved := wire.Credential{Plugin: credential.Plugin, Hash: credential.Hash}.Verify(password)
		if !given || !exists || !proved || a.engine.CheckLogin(credential.Account, r.TLS != nil) != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="cqsql", charset="UTF-8"`)
			refuse(w, http.StatusUnauthorized, "Log in with the name and password of a SQL account.")
			return
		}
		if password == "" && !isAddress(r.Host) {
			// A web page could point its own name at this machine, and needs no password to guess this one.
			refuse(w, http.StatusForbidden, "An account with no password may connect only by IP address or as localhost.")
			return
		}
		next(w, r, a.engine.Viewer(credential.Account))
	}
}

func isAddress(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(host) != nil
}
