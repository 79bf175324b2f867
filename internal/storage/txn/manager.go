// Package txn runs transactions over the store: snapshots to read, locks and a
// private buffer to write, and one timestamped batch to commit.
//
// The buffer has a mark at each statement and savepoint. The batch holds the rows, their index entries, and a change record for each table.
// A large buffer is frozen into sorted runs on disk, and its batch is staged before it is stamped, so that it does not hold the watermark.
//
// It serves the server and is not a supported API.
package txn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// Locks is the lock table, as *lock.Table implements it.
type Locks interface {
	Acquire(ctx context.Context, who lock.Owner, req lock.Request) error
	Release(id kill.ID)
	List() []lock.Info
}

// Timestamps stamps and settles commits, as *tso.Service implements it.
type Timestamps interface {
	Commit(ctx context.Context, p tso.Proposal) (tso.TSO, error)
	Fresh(ctx context.Context) (tso.TSO, error)
}

// Config is what a Manager needs.
type Config struct {
	Store      store.Store
	Locks      Locks
	Timestamps Timestamps
	Registry   *kill.Registry
	Log        zerolog.Logger
	// Chunks, if set, is what Store comes from. Many changes are then packed.
	Chunks *chunk.Store
	// FreezeAt is for the transactions that have none of their own.
	FreezeAt int64
	// CanStage, if set, reports whether every node can read staged change records, with guards that hold while that does.
	CanStage func(context.Context) (bool, []store.Guard, error)
	// OnCommit, if set, is told of each commit that changed rows, after its locks
	// are released. It must not block. A crash can lose the call.
	OnCommit func(tables []codec.TableID, ts tso.TSO)
}

// Isolation says how much of others' commits plain reads see.
type Isolation uint8

// The isolation levels.
const (
	RepeatableRead Isolation = iota
	ReadCommitted
	Serializable // as RepeatableRead here: it is the caller who makes its reads lock
)

// Options describes a transaction.
type Options struct {
	Owner        kill.Account
	ConnectionID uint32
	Implicit     bool
	ReadOnly     bool
	Isolation    Isolation
	Priority     lock.Priority
	Under        kill.ID `json:"-"` // see lock.Owner
	// MaxBytes bounds the keys and values written, before images included. Zero is no bound.
	MaxBytes int64
	Memory   Memory `json:"-"` // may be nil
	// Files, with Memory, takes the writes that are not to stay there. Tests may say from what size on, and stage from there too.
	Files    *spill.Space `json:"-"`
	FreezeAt int64        `json:"-"`
}

// State is what a transaction is doing.
type State uint8

// The states.
const (
	Active State = iota
	Waiting
	Committing
	RollingBack
)

func (s State) String() string {
	return [...]string{"ACTIVE", "WAITING", "COMMITTING", "ROLLING_BACK"}[s]
}

// Info describes a running transaction.
type Info struct {
	Options
	ID          kill.ID
	State       State
	StartTime   time.Time
	RowsWritten int64
}

// Manager begins and lists transactions. It is safe for concurrent use.
type Manager struct{ cfg Config }

// NewManager returns a Manager. It owns nothing in cfg, and needs no closing.
func NewManager(cfg Config) *Manager { return &Manager{cfg: cfg} }

// Begin starts a transaction, which must end in Commit or Rollback.
func (m *Manager) Begin(opts Options) *Txn {
	opts.FreezeAt = cmp.Or(opts.FreezeAt, m.cfg.FreezeAt)
	t := &Txn{cfg: &m.cfg, id: m.cfg.Registry.NewID(), opts: opts, started: time.Now()}
	t.statements, t.files.Space = t.firstStatement[:0], opts.Files
	m.cfg.Registry.Add(kill.Transaction, t.id, t)
	return t
}

// List returns this node's transactions, oldest first. Which of them are Waiting only the locks can tell.
func (m *Manager) List() (list []Info) {
	for _, t := range kill.List[*Txn](m.cfg.Registry, kill.Transaction) {
		list = append(list, t.info())
	}
	slices.SortFunc(list, func(a, b Info) int { return a.StartTime.Compare(b.StartTime) })
	return list
}

// MarkWaiting gives the state Waiting to the transactions that await one of the locks.
func MarkWaiting(transactions []Info, locks []lock.Info) {
	waiting := map[kill.ID]bool{}
	for _, l := range locks {
		waiting[l.Owner] = waiting[l.Owner] || !l.Granted
	}
	for i, t := range transactions {
		if t.State == Active && waiting[t.ID] {
			transactions[i].State = Waiting
		}
	}
}

// Locks returns the locks held and awaited, if this node keeps the lock table.
func (m *Manager) Locks() []lock.Info { return m.cfg.Locks.List() }
