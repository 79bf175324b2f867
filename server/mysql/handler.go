// Package mysql joins the MySQL protocol to the engine's sessions. It serves
// the server and is not a supported API.
package mysql

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/server/wire"
	syntax "github.com/cqsql/cqsql/sql"
)

// Handler admits clients to an engine.
type Handler struct{ Engine *exec.Engine }

var _ wire.Handler = Handler{}

// NextConnectionID numbers a new connection.
func (h Handler) NextConnectionID() uint32 { return h.Engine.NextSessionID() }

// Status returns the flags of a session that has run nothing.
func (h Handler) Status() wire.Status { return settingFlags(h.Engine.SessionDefaults()) }

func settingFlags(autocommit, noBackslashEscapes bool) (flags wire.Status) {
	if autocommit {
		flags |= wire.StatusAutocommit
	}
	if noBackslashEscapes {
		flags |= wire.StatusNoBackslashEscapes
	}
	return flags
}

// Credential returns what the account that a client would log in as must prove.
func (h Handler) Credential(ctx context.Context, user, host string) (wire.Credential, bool, error) {
	credential, ok, err := h.Engine.Credential(ctx, user, host)
	if err != nil {
		return wire.Credential{}, false, engineerr.Explain(err)
	}
	if !ok {
		return wire.Credential{}, false, nil
	}
	account, err := json.Marshal(credential.Account)
	return wire.Credential{Plugin: credential.Plugin, Hash: credential.Hash, Account: string(account)}, true, err
}

// Open starts the session of a client that has logged in.
func (h Handler) Open(ctx context.Context, conn *wire.Conn, login wire.Login) (wire.Session, error) {
	collation := collationOf(login.Collation)
	who := exec.Login{Client: &exec.Client{
		ID: conn.ID(), User: login.User, Host: login.Host, Address: conn.RemoteAddr().String(),
		FoundRows: conn.FoundRows(), Disconnect: conn.Close, Collation: collation, Interactive: conn.Interactive(),
	}}
	if conn.TLS() {
		who.Client.TLS = new(conn.TLSState())
	}
	if err := json.Unmarshal([]byte(login.Account), &who.Account); err != nil {
		return nil, fmt.Errorf("read the account of a login: %w", err)
	}
	if err := account.CheckLogin(h.Engine.Catalog.Accounts(), who.Account, conn.TLS()); err != nil {
		return nil, err
	}
	s, err := h.Engine.NewSession(who)
	if err != nil {
		return nil, err
	}
	opened := &session{session: s, sink: sink{conn: conn, session: s, collation: collation}}
	if login.Database != "" {
		if err := opened.UseDatabase(ctx, login.Database); err != nil {
			s.Close()
			return nil, err
		}
	}
	if err := s.RunInitConnect(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return opened, nil
}

// session is a client's session as the protocol sees it.
type session struct {
	session *exec.Session
	sink    sink
}

func (s *session) Query(ctx context.Context, text string, out *wire.Results) error {
	text, err := s.sink.input().decodeSQL(text, s.session.Mode())
	if err != nil {
		return err
	}
	run := s.session.Run
	if s.sink.out = out; s.sink.conn.MultiStatements() {
		run = s.session.RunScript
	}
	err = run(ctx, text, &s.sink)
	return s.sink.output().encodeError(err)
}

func (s *session) UseDatabase(ctx context.Context, name string) error {
	name, err := s.sink.input().decode(name)
	if err != nil {
		return err
	}
	return s.sink.output().encodeError(s.session.Use(ctx, name))
}

func (s *session) Reset(context.Context) error { return s.session.Reset() }
func (s *session) Close()                      { s.session.Close() }

func (s *session) Timeouts() wire.Timeouts {
	read, write := s.session.NetTimeouts()
	return wire.Timeouts{Idle: s.session.IdleTimeout(), Read: read, Write: write}
}

func (s *session) Fields(ctx context.Context, table string) ([]wire.Column, error) {
	if s.session.GetCurrentDatabase() == "" {
		return nil, sqlerr.New(sqlerr.NoDatabaseSelected, "No database selected")
	}
	p, err := s.prepare(ctx, "SELECT * FROM "+syntax.QuoteName(table))
	if err != nil {
		return nil, err
	}
	return s.sink.describe(p.Columns, p.Origins), nil
}

func (s *session) Status() wire.Status {
	status := s.session.Status()
	flags := settingFlags(status.Autocommit, s.session.Mode().NoBackslashEscapes)
	if status.InTransaction {
		flags |= wire.StatusInTransaction
	}
	if status.ReadOnly {
		flags |= wire.StatusReadOnlyTransaction
	}
	return flags
}
