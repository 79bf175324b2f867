// Package inproc is a database/sql driver for an engine in the same process.
package inproc

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Clients makes the connections of one engine, and closes them with it.
type Clients struct {
	engine *exec.Engine

	mu   sync.Mutex
	open map[*Conn]struct{} // nil once closed
}

// NewClients returns the clients of an engine, of which there are none yet.
func NewClients(engine *exec.Engine) *Clients {
	return &Clients{engine: engine, open: map[*Conn]struct{}{}}
}

// ErrClosed refuses a connection to an engine that has been closed.
var ErrClosed = errors.New("cqsql: the engine is closed")

// Connect returns a connection as an account, in a database unless that is empty.
func (cs *Clients) Connect(ctx context.Context, account kill.Account, database string) (*Conn, error) {
	c, err := cs.add(account)
	if err == nil && database != "" {
		if err = c.use(ctx, func(ctx context.Context) error { return c.session.Use(ctx, database) }); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, err
}

func (cs *Clients) add(account kill.Account) (c *Conn, err error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.open == nil {
		return nil, ErrClosed
	}
	c = &Conn{clients: cs}
	c.alive, c.hangUp = context.WithCancel(context.Background())
	c.busy.Lock() // a KILL may come as soon as the session exists
	defer c.busy.Unlock()
	c.session, err = cs.engine.NewSession(exec.Login{Account: account, Client: &exec.Client{
		ID: cs.engine.NextSessionID(), User: account.User, Host: "localhost", Address: "in-process",
		Disconnect: func() { go c.Close() }, //nolint:errcheck // it has no error
	}})
	if err != nil {
		return nil, err
	}
	cs.open[c] = struct{}{}
	return c, nil
}

// Close cancels and closes every connection.
func (cs *Clients) Close() error {
	cs.mu.Lock()
	open := cs.open
	cs.open = nil
	cs.mu.Unlock()
	var errs []error
	for c := range open {
		c.hangUp()
	}
	for c := range open {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}

// Connector returns a source of connections for sql.OpenDB.
func (cs *Clients) Connector(account kill.Account, database string) driver.Connector {
	return connector{cs, account, database}
}

type connector struct {
	clients  *Clients
	account  kill.Account
	database string
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.clients.Connect(ctx, c.account, c.database)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (c connector) Driver() driver.Driver            { return c }
func (c connector) Open(string) (driver.Conn, error) { return c.Connect(context.Background()) }

// Conn is a session. It runs one statement at a time.
type Conn struct {
	clients *Clients
	alive   context.Context
	hangUp  context.CancelFunc

	busy    sync.Mutex
	session *exec.Session // nil once closed
}

var _ interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Validator
} = (*Conn)(nil)

// use runs work on the session, as a member of the handles that ctx is tied to.
func (c *Conn) use(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	leave, err := kill.Join(ctx, cancel)
	if err != nil {
		return sqlerr.New(sqlerr.Interrupted, "Query execution was interrupted: %v", err)
	}
	defer leave()
	defer context.AfterFunc(c.alive, cancel)()
	c.busy.Lock()
	defer c.busy.Unlock()
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return work(ctx)
}

// IsValid reports whether the connection is still open.
func (c *Conn) IsValid() bool { return c.alive.Err() == nil }

// Close cancels what is running and ends the session. A second call does nothing.
func (c *Conn) Close() error {
	c.hangUp()
	c.busy.Lock()
	if c.session != nil {
		c.session.Close()
		c.session = nil
	}
	c.busy.Unlock()
	c.clients.mu.Lock()
	defer c.clients.mu.Unlock()
	delete(c.clients.open, c)
	return nil
}

// Begin begins a transaction.
func (c *Conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

// BeginTx begins a transaction.
func (c *Conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if level := sql.IsolationLevel(options.Isolation); level != sql.LevelDefault {
		if _, err := c.ExecContext(ctx, "SET TRANSACTION ISOLATION LEVEL "+level.String(), nil); err != nil {
			return nil, err
		}
	}
	begin := "START TRANSACTION"
	if options.ReadOnly {
		begin += " READ ONLY"
	}
	_, err := c.ExecContext(ctx, begin, nil)
	return tx{c}, err
}

type tx struct{ conn *Conn }

func (t tx) Commit() error   { return t.end("COMMIT") }
func (t tx) Rollback() error { return t.end("ROLLBACK") }

func (t tx) end(statement string) error {
	_, err := t.conn.ExecContext(context.Background(), statement, nil)
	return err
}
