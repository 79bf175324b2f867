package table

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// AccessKey is the context key under which a statement offers its *Access, or something that embeds that.
type AccessKey struct{}

// ErrNoStatement is for a context that has none.
var ErrNoStatement = errors.New("a table was used outside a statement")

func accessOf(ctx context.Context) (*Access, error) {
	if a, ok := ctx.Value(AccessKey{}).(interface{ self() *Access }); ok {
		return a.self(), nil
	}
	return nil, ErrNoStatement
}

func (a *Access) self() *Access { return a }

// Scope is what one statement brings to its tables.
type Scope struct {
	Txn       *txn.Txn
	Statement *txn.Statement
	Zone      *wallclock.Zone
	RowsRead  *atomic.Int64
	Locked    LockedTables
}

// Definitions is who gave a statement its tables.
type Definitions interface {
	// CheckCurrent has the statement run again if a table, which it has just locked, has been redefined.
	CheckCurrent(ctx context.Context, def *schema.Table) error
	SchemaIn(ctx context.Context, from store.Reader) (*schema.Schema, error)
}

// Access is one statement's way to rows, for one goroutine.
type Access struct {
	Scope
	// Unrepeatable says that the statement has used up input or sent output, and cannot run again.
	Unrepeatable bool

	engine      *Engine
	definitions Definitions
	start       txn.Mark
	owned       map[codec.TableID]bool // tables that have had no writer since before this attempt read anything
	awaited     []codec.TableID        // tables whose LOCK TABLES it has waited out
	usedData    bool
	attempt
}

// attempt is what a statement forgets when it runs again.
type attempt struct {
	latest  bool
	hasRead bool
	failure error

	locking     Locking
	inserts     []codec.TableID // into which it will insert
	writeLocked [2]*writeLocks  // just before its snapshot, and just after
	held        map[codec.TableID]lock.Mode
	owedLocks   []lock.Request
	lastLocked  []byte  // the row last locked in mode X
	recent      *Cursor // that gave the engine its last row
	twins       map[codec.TableID]twinIndex
}

// NewAccess returns the Access of a statement that has just begun.
func (e *Engine) NewAccess(scope Scope, definitions Definitions) Access {
	return Access{Scope: scope, engine: e, definitions: definitions, start: scope.Txn.Mark()}
}

// Start returns where the transaction's writes were when the statement began.
func (a *Access) Start() txn.Mark { return a.start }

// BeginAgain readies a statement that has been undone to run on a newer snapshot. Its locks are kept.
func (a *Access) BeginAgain() {
	for id, mode := range a.held {
		if mode == lock.X {
			a.MarkOwned(id)
		}
	}
	a.Statement.Restart()
	a.attempt = attempt{}
}

// FirstView is Statement.Latest, for the snapshot that the statement is planned on.
func (a *Access) FirstView(ctx context.Context) (*txn.View, error) {
	a.writeLocked[0] = a.engine.writeLocked.Load()
	view, err := a.Statement.Latest(ctx)
	a.writeLocked[1] = a.engine.writeLocked.Load()
	return view, a.Fail(err)
}

// MarkOwned says that no writer can have touched a table since the statement began to read.
func (a *Access) MarkOwned(id codec.TableID) {
	if a.owned == nil {
		a.owned = map[codec.TableID]bool{}
	}
	a.owned[id] = true
}

// MayHaveMissedWrites reports whether the statement read before it had a table to itself.
func (a *Access) MayHaveMissedWrites(id codec.TableID) bool { return a.hasRead && !a.owned[id] }

// UsedData reports whether the statement has read or locked a stored table.
func (a *Access) UsedData() bool { return a.usedData }

// Adopt notes what a statement inside this one has come to, and returns its error.
func (a *Access) Adopt(err error) error {
	a.usedData = true
	if errors.Is(err, lock.ErrDeadlock) {
		return a.Fail(err) // whatever handles the error, the transaction must end
	}
	return err
}

// ReadLatest makes the statement read the newest rows, as one that writes or
// locks must, in place of its transaction's snapshot.
func (a *Access) ReadLatest() { a.latest = true }

// Failure returns the gravest error from the transaction or its locks. The engine
// wraps errors beyond recognition and drops some, so this is the one to trust.
func (a *Access) Failure() error { return a.failure }

// Fail notes an error for Failure, and returns it.
func (a *Access) Fail(err error) error {
	if err != nil && (a.failure == nil || errors.Is(a.failure, txn.ErrRestart)) {
		a.failure = err
	}
	return err
}

// AskRestart asks for the statement to be run again.
func (a *Access) AskRestart() error { return a.Fail(txn.ErrRestart) }

// Owns reports whether the statement, or an earlier attempt at it, has locked a table in mode X.
func (a *Access) Owns(id codec.TableID) bool { return a.owned[id] || a.held[id] == lock.X }
