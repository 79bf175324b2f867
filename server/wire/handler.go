package wire

import (
	"context"
	"errors"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

var (
	// ErrConnectionLost is the cause of a session's cancelled context, and is
	// wrapped by its failed writes, once the client has hung up or the
	// connection has been closed.
	ErrConnectionLost = errors.New("the connection to the client was lost")
	// ErrInterrupted is returned by a write or read that [Conn.Interrupt] cut short.
	ErrInterrupted error = sqlerr.New(sqlerr.Interrupted, "Query execution was interrupted")
)

// Handler admits clients. It is called from many goroutines at once.
type Handler interface {
	// NextConnectionID numbers a new connection.
	NextConnectionID() uint32
	// Status is what a session that opened now would have. A driver may quote its first statement by that.
	Status() Status
	// Credential returns the stored credential of the account that user would
	// log in as from host, or false if there is no such account.
	Credential(ctx context.Context, user, host string) (Credential, bool, error)
	// Open starts the session of a client that has proved its password. An
	// error goes to the client and ends the connection. When a client changes
	// user, its old session is closed and Open is called with the same conn.
	Open(ctx context.Context, conn *Conn, login Login) (Session, error)
}

// Login is what a client said about itself, and the account that it matched.
type Login struct {
	User       string
	Host       string // an IP address, or "localhost" on a Unix socket
	Database   string // empty if the client named none
	Account    string // from the Credential
	Collation  uint16
	Attributes map[string]string
}

// Session runs the commands of one client, one at a time. An error that a
// method returns is sent to the client, as [sqlerr.From] reads it. The context
// lasts as long as the connection.
type Session interface {
	// Query runs the statements in text. It may fail after writing rows.
	Query(ctx context.Context, text string, out *Results) error
	Prepare(ctx context.Context, text string) (Prepared, error)
	UseDatabase(ctx context.Context, name string) error
	// Fields describes the columns of a table in the current database.
	Fields(ctx context.Context, table string) ([]Column, error)
	// Reset returns the session to its state after login. Its prepared
	// statements have been closed by then.
	Reset(ctx context.Context) error
	// Status and Timeouts are called after each command, and from inside [Results.End].
	Status() Status
	Timeouts() Timeouts
	// Close is called once, after the session's prepared statements are closed.
	Close()
}

// Timeouts say how long a client may keep the server waiting before it loses its connection. Zero is for ever.
type Timeouts struct {
	Idle  time.Duration // for the next command
	Read  time.Duration // for more of a command, or of a local file
	Write time.Duration // for it to take more of an answer
}

// Prepared is a prepared statement.
type Prepared interface {
	// Params is the number of placeholders.
	Params() int
	// Columns describes the rows that Execute will write, if that is known.
	Columns() []Column
	// Execute runs the statement. The next call overwrites params.
	Execute(ctx context.Context, params []Param, out *Results) error
	Close()
}

// Status is a set of facts about a session that drivers keep track of.
type Status uint16

// The status flags, with the protocol's values.
const (
	StatusInTransaction       Status = 0x0001
	StatusAutocommit          Status = 0x0002
	StatusNoBackslashEscapes  Status = 0x0200
	StatusReadOnlyTransaction Status = 0x2000

	statusMoreResults Status = 0x0008
	statusCursorOpen  Status = 0x0040
	statusLastRowSent Status = 0x0080
	statusOutputs     Status = 0x1000
)
