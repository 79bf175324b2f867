package exec

import (
	"cmp"
	"context"
	"crypto/tls"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// Login says who a session is for.
type Login struct {
	Account kill.Account // whose privileges it has
	Client  *Client      // nil for the server's own work
}

// Client is the connection that a session serves.
type Client struct {
	ID        uint32 // from NextSessionID
	User      string // as the client gave it
	Host      string
	Address   string               // with the port
	Collation sql.CollationID      // that it logged in with
	TLS       *tls.ConnectionState // nil without TLS
	FoundRows bool                 // an UPDATE counts the rows that it matched
	// Interactive gives the session interactive_timeout as its wait_timeout.
	Interactive bool
	// Disconnect drops the connection, from any goroutine, without waiting.
	Disconnect func()
}

// Session runs the statements of one client or job, one at a time.
type Session struct {
	*sql.BaseSession
	settings
	transaction
	sessionLocks
	banOnWrites func() error // writeBan, bound once
	engine      *Engine
	login       Login
	acting      *account.Authority
	temporary   catalog.Temporary
	prepared    map[string]*Prepared // by PREPARE
	cache       planCache
	holdings    holdings
	calls       []string // the procedures that are running
	programs
	badValue *sql.Warning // the statement's first that strict mode makes an error
	warnings int          // raised by the statement, kept or not
	origins  []plan.Origin

	// These are read by other sessions.
	running   atomic.Pointer[query]
	database  atomic.Pointer[string]
	idleSince atomic.Int64 // Unix nanoseconds
	closed    chan struct{}
}

// NewSession returns a session, which the caller must close.
func (e *Engine) NewSession(login Login) (*Session, error) {
	s := &Session{engine: e, login: login, closed: make(chan struct{})}
	var exists bool
	if s.acting, exists = account.AuthorityOf(e.Catalog.Accounts(), login.Account.User, login.Account.Host); exists {
		s.login.Account = s.acting.Account()
	}
	s.banOnWrites = s.writeBan
	if err := s.initialize(); err != nil {
		return nil, err
	}
	if login.Client != nil {
		if err := e.admit(s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Session) initialize() error {
	// The engine looks privileges up by this address, so it is the account's own.
	client, id := sql.Client{User: s.login.Account.User, Address: s.login.Account.Host}, uint32(0)
	if c := s.login.Client; c != nil {
		id = c.ID
		if c.FoundRows {
			client.Capabilities = mysql.CapabilityClientFoundRows
		}
	}
	s.BaseSession, s.prepared = sql.NewBaseSessionWithClientServer("", client, id), map[string]*Prepared{}
	s.SetCurrentDatabase("")
	s.idleSince.Store(time.Now().UnixNano())
	return s.loadSettings(s.newContext(context.Background()))
}

// reservedConnections are for administrators, beyond max_connections.
const reservedConnections = 4

func (e *Engine) admit(s *Session) error {
	limit := e.limits.Connections.Load()
	room := limit
	if s.Viewer().KillsAll {
		room += reservedConnections
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if int64(len(e.clients)) >= room {
		return sqlerr.New(sqlerr.TooManyConnections, "Too many connections: max_connections (--max-connections) is %d", limit)
	}
	e.clients[s.login.Client.ID] = s
	return nil
}

func (s *Session) newContext(ctx context.Context) *sql.Context {
	return sql.NewContext(ctx, sql.WithSession(s), ownCaches, sql.WithProcessList(processList{viewer: s}))
}

// Reset returns the session to its state after login, in the same database.
func (s *Session) Reset() error {
	database := s.GetCurrentDatabase()
	s.release()
	err := s.initialize()
	s.SetCurrentDatabase(database)
	return err
}

// Close rolls back and frees all that the session holds.
func (s *Session) Close() {
	s.release()
	if client := s.login.Client; client != nil {
		s.engine.mu.Lock()
		delete(s.engine.clients, client.ID)
		s.engine.mu.Unlock()
	}
	close(s.closed)
}

func (s *Session) release() {
	s.rollback()
	s.releaseSessionLocks()
	s.next, s.cache = nil, planCache{}
	s.holdings.release()
	s.engine.Catalog.DropTemporary(&s.temporary)
	s.engine.provider.functions.EndSession(s.ID())
}

// Use changes the current database, if the account may use it.
func (s *Session) Use(ctx context.Context, database string) error {
	return s.Exec(ctx, "USE "+syntax.QuoteName(database))
}

// SetCurrentDatabase changes the current database without any check.
func (s *Session) SetCurrentDatabase(name string) {
	s.BaseSession.SetCurrentDatabase(name)
	s.database.Store(&name)
}

// Set sets a session variable.
func (s *Session) Set(name string, value coltype.Value) error {
	return s.SetSessionVariable(s.newContext(context.Background()), name, value)
}

// SQLMode returns sql_mode.
func (s *Session) SQLMode() string {
	return sql.LoadSqlMode(s.newContext(context.Background())).String()
}

// Zone returns the session's time zone.
func (s *Session) Zone() *wallclock.Zone { return s.zone }

// Mode returns how the session's text splits into tokens.
func (s *Session) Mode() syntax.Mode { return s.parsing.Mode }

// Origins returns where the columns of the result that is being sent come from, or nil.
func (s *Session) Origins() []plan.Origin { return s.origins }

// IdleTimeout returns wait_timeout.
func (s *Session) IdleTimeout() time.Duration { return s.idleTimeout }

// longestWarning keeps a message that quotes a huge value small.
const longestWarning = 1024

// Warn keeps the first warnings of a statement, and counts the rest.
func (s *Session) Warn(warning *sql.Warning) {
	if s.badValue == nil && slices.Contains(badValueCodes, warning.Code) {
		s.badValue = warning
	}
	if !s.keepsNotes && warning.Level == "Note" {
		return
	}
	if s.warnings++; s.warnings <= s.maxWarnings {
		if len(warning.Message) > longestWarning {
			warning.Message = strings.Clone(truncate(warning.Message, longestWarning))
		}
		s.BaseSession.Warn(warning)
	}
}

// Warnings returns the kept warnings in the order that they were raised.
func (s *Session) Warnings() []*sql.Warning {
	warnings := s.BaseSession.Warnings()
	slices.Reverse(warnings)
	return warnings
}

// ClearWarnings forgets the last statement's warnings.
func (s *Session) ClearWarnings() {
	s.warnings, s.badValue = 0, nil
	s.BaseSession.ClearWarnings()
}

// setWarningsAside leaves none until restore, which drops those of the meantime.
func (s *Session) setWarningsAside() (restore func()) {
	kept, count, bad := s.Warnings(), s.warnings, s.badValue
	s.ClearWarnings()
	return func() {
		bad := cmp.Or(bad, s.badValue)
		s.ClearWarnings()
		for _, warning := range kept {
			s.BaseSession.Warn(warning)
		}
		s.warnings, s.badValue = count, bad
	}
}
