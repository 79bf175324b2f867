package catalog

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// AccessKey is the context key under which a statement offers its *Access.
type AccessKey struct{}

var errNoStatement = errors.New("the catalog was used outside a statement")

// AccessOf returns the Access of the statement that ctx belongs to.
func AccessOf(ctx context.Context) (*Access, error) {
	if a, ok := ctx.Value(AccessKey{}).(*Access); ok && a != nil {
		return a, nil
	}
	return nil, errNoStatement
}

// Scope is what one statement brings to the catalog.
type Scope struct {
	Txn        *txn.Txn
	Statement  *txn.Statement
	Zone       *wallclock.Zone
	Temporary  *Temporary
	RowsRead   *atomic.Int64
	Bind       Binder
	Timestamps Timestamps
	Locked     LockedTables
	Stride     Stride
}

// Access is one statement's way to the catalog, for one goroutine.
type Access struct {
	Scope
	Definer schema.Definer // of the view or program that the statement creates
	// Unrepeatable says that the statement has used up input or sent output, and cannot run again.
	Unrepeatable bool

	catalog  *Catalog
	owned    map[codec.TableID]bool // tables that have had no writer since before this attempt read anything
	awaited  []codec.TableID        // tables whose LOCK TABLES it has waited out
	usedData bool
	attempt
}

// attempt is what a statement forgets when it runs again.
type attempt struct {
	start   txn.Mark
	schema  *schema.Schema // with the draft's changes; nil until needed
	version schema.Version // of the schema without them
	draft   draft

	bound    bool // tables named from here on are those of triggers and foreign keys
	defining bool // DDL has been planned, and is running
	latest   bool
	hasRead  bool
	failure  error

	locking     Locking
	inserts     []codec.TableID // into which it will insert
	writeLocked [2]*writeLocks  // just before its snapshot, and just after
	held        map[codec.TableID]lock.Mode
	owedLocks   []lock.Request
	lastLocked  []byte  // the row last locked in mode X
	recent      *Cursor // that gave the engine its last row
	lastView    *schema.View
	named       *Named // while somebody is taking note
	open        []sql.RowIter
	twins       map[codec.TableID]twinIndex

	blocks    []*block
	insertIDs InsertIDs

	now       tso.TSO          // where the statement's incremental reads end by default
	snapshots []store.Snapshot // that they read
}

// NewAccess returns the Access of a statement that has just begun.
func (c *Catalog) NewAccess(scope Scope) *Access {
	return &Access{Scope: scope, catalog: c, attempt: attempt{start: scope.Txn.Mark()}}
}

// Restart undoes the statement and readies it to run again on a newer snapshot.
// Its locks are kept.
func (a *Access) Restart() {
	for id, mode := range a.held {
		if mode == lock.X {
			a.markOwned(id)
		}
	}
	a.Undo()
	a.Statement.Restart()
	a.attempt = attempt{start: a.start}
}

func (a *Access) markOwned(id codec.TableID) {
	if a.owned == nil {
		a.owned = map[codec.TableID]bool{}
	}
	a.owned[id] = true
}

// Undo takes back all that the statement has done.
func (a *Access) Undo() {
	a.Statement.Undo()
	a.catalog.discardSpaces(a.draft.built)
	a.draft = draft{}
}

// CloseCursors closes what the engine has left open, as it does after some errors.
func (a *Access) CloseCursors() {
	for len(a.open) > 0 {
		_ = a.open[0].Close(nil) // an error in reading has been reported already
	}
	for _, snapshot := range a.snapshots {
		_ = snapshot.Close() // it was only read
	}
	a.snapshots = nil
}

func (a *Access) closed(rows sql.RowIter) {
	a.open = slices.DeleteFunc(a.open, func(other sql.RowIter) bool { return other == rows })
}

// UsedData reports whether the statement has read or locked a stored table.
func (a *Access) UsedData() bool { return a.usedData }

// ForgetSchema makes the statement read the schema again, after one inside it has changed that.
func (a *Access) ForgetSchema() {
	a.schema = nil
	a.Statement.Refresh()
}

// Adopt notes what a statement inside this one has come to, and returns its error.
func (a *Access) Adopt(err error) error {
	a.usedData = true
	if errors.Is(err, lock.ErrDeadlock) {
		return a.fail(err) // whatever handles the error, the transaction must end
	}
	return err
}

// ReadLatest makes the statement read the newest rows, as one that writes or
// locks must, in place of its transaction's snapshot.
func (a *Access) ReadLatest() { a.latest = true }

// ReadsLatest reports whether ReadLatest has been called.
func (a *Access) ReadsLatest() bool { return a.latest }

// Bound says that the statement's own tables have all been named. They do not
// show it its own writes, or it could chase them for ever. The tables that the
// engine adds afterwards, for triggers and foreign keys, do.
func (a *Access) Bound() { a.bound = true }

// Defining says that the statement is DDL, and that its planning is over.
func (a *Access) Defining() { a.defining = true }

// Failure returns the gravest error from the transaction or its locks. The engine
// wraps errors beyond recognition and drops some, so this is the one to trust.
func (a *Access) Failure() error { return a.failure }

func (a *Access) fail(err error) error {
	if err != nil && (a.failure == nil || errors.Is(a.failure, txn.ErrRestart)) {
		a.failure = err
	}
	return err
}

// restart asks for the statement to be run again.
func (a *Access) restart() error { return a.fail(txn.ErrRestart) }

// Schema returns the schema as the statement sees it.
func (a *Access) Schema(ctx context.Context) (*schema.Schema, error) {
	if a.schema != nil {
		return a.schema, nil
	}
	a.writeLocked[0] = a.catalog.writeLocked.Load()
	view, err := a.Statement.Latest(ctx)
	if err != nil {
		return nil, a.fail(err)
	}
	a.writeLocked[1] = a.catalog.writeLocked.Load()
	if a.schema, a.version, err = a.catalog.schemas.Read(ctx, view); err != nil {
		return nil, a.fail(err)
	}
	if !view.Dirty() || !a.Txn.Options().Implicit { // else the accounts might not be committed
		err = a.catalog.accounts.follow(a.schema)
	}
	return a.schema, a.fail(err)
}

// schemaOf returns the Access and schema of the statement that ctx belongs to.
func schemaOf(ctx context.Context) (*Access, *schema.Schema, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.Schema(ctx)
	return a, s, err
}
