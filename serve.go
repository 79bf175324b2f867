package cqsql

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/server/console"
	"github.com/cqsql/cqsql/server/mysql"
	"github.com/cqsql/cqsql/server/rest"
	"github.com/cqsql/cqsql/server/wire"
)

// ServeOptions says how clients may connect.
type ServeOptions struct {
	// TLS is offered to clients. Default: a self-signed certificate.
	TLS *tls.Config
	// RequireTLS refuses a client that does not use it, until SET GLOBAL require_secure_transport decides for all listeners.
	RequireTLS bool
}

// ServeSQL starts to serve the MySQL protocol on a listener, until Close. The
// Engine owns the listener, even if this fails. One that reaches beyond loopback
// is refused while root has no password.
func (e *Engine) ServeSQL(listener net.Listener, options ServeOptions) error {
	requireTLS, err := e.prepareServing(listener, &options)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	server := wire.NewServer(wire.Config{
		Handler: mysql.Handler{Engine: e.exec}, TLS: options.TLS, RequireTLS: requireTLS,
		NewMemory: func() wire.Memory { return e.exec.NewSender() }, Temp: e.exec.Temp,
		Version: e.exec.Version, MaxPacket: e.exec.MaxPacket, MaxConnections: e.exec.MaxConnections, Log: e.config.Log,
	})
	e.membership.SetSQLAddress(listener.Addr().String())
	return e.serve(listener, server.Serve, server.Close)
}

// ServeREST is like ServeSQL for the HTTP API and the web console. It takes both http and https.
func (e *Engine) ServeREST(listener net.Listener, options ServeOptions) error {
	requireTLS, err := e.prepareServing(listener, &options)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	mux, api := http.NewServeMux(), rest.New(e.exec, e.views)
	api.Register(mux)
	mux.Handle("GET /metrics", api.PerhapsAuthenticated(e.metrics.Serve))
	mux.Handle("GET "+rest.ProfilePath, api.Authenticated(rest.Profile))
	console.New(e.exec, api, e.clients).Register(mux)
	server := rest.NewServer(mux, options.TLS, requireTLS, e.config.Log)
	return e.serve(listener, server.Serve, server.Close)
}

// serve runs a server until Close stops it.
func (e *Engine) serve(listener net.Listener, run func(net.Listener) error, stop func()) error {
	ended := make(chan error, 1)
	err := e.onClose(func() error {
		stop()
		return <-ended
	})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	go func() { ended <- run(listener) }()
	return nil
}

func (e *Engine) prepareServing(listener net.Listener, options *ServeOptions) (requireTLS func() bool, err error) {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() && !account.RootHasPassword(e.exec.Catalog.Accounts()) {
		return nil, fmt.Errorf("refusing to listen on %s, beyond loopback, while root has no password: "+
			"set CQSQL_ROOT_PASSWORD for a new store, or run ALTER USER root IDENTIFIED BY '...' over loopback", address)
	}
	if options.TLS == nil {
		if options.TLS, err = wire.SelfSignedTLS(); err != nil {
			return nil, err
		}
	}
	return e.exec.RequireTLS(options.RequireTLS)
}

// RootHasPassword reports whether the root account has a password.
func (e *Engine) RootHasPassword() bool { return account.RootHasPassword(e.exec.Catalog.Accounts()) }
