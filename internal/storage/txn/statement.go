package txn

import (
	"context"
	"slices"
	"time"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// StatementOptions describes a statement.
type StatementOptions struct {
	// LockTimeout bounds each wait for a lock. Zero is no bound.
	LockTimeout time.Duration
	// TableTimeout also bounds each wait for a whole object. It alone bounds one
	// for DDL or LOCK TABLES to let go, unless it is zero.
	TableTimeout time.Duration
	// WriteBan, if set, returns why a lock that writing needs is refused, or nil. It is asked at the gates.
	WriteBan func() error
	// Need goes with its snapshots, unless the transaction holds locks.
	Need store.Need
	// Cancel cancels the context that the statement runs under. A kill of the
	// transaction calls it, on any goroutine and perhaps just after End.
	// Without it, a kill is noticed only at the statement's next call.
	Cancel func(cause error)
}

// Statement is a unit of work that can be undone alone. All reading and
// writing happens in one. It is for the goroutine that drives the transaction.
type Statement struct {
	txn   *Txn
	ctx   context.Context // stops what a write does on disk
	opts  StatementOptions
	start Mark
	ended bool

	latest     *View
	refresh    bool             // latest is to be replaced on its next use
	retired    []store.Snapshot // those of earlier values of latest
	consistent *View            // over txn.pinned
	pinnedHere bool
	lent       []*lent
	probe      *probe
	pastGate   bool // see lock.Writes
	isPrivate  bool
}

// WritesPrivately says that the statement changes only what its own session sees, which even a read-only transaction may.
func (s *Statement) WritesPrivately() { s.isPrivate = true }

// BeginStatement starts a statement, perhaps inside another. It must be ended.
func (t *Txn) BeginStatement(ctx context.Context, opts StatementOptions) (*Statement, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.usable(); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s := &Statement{txn: t, ctx: ctx, opts: opts, start: t.writes.mark()}
	t.statements = append(t.statements, s)
	return s, nil
}

// Txn returns the statement's transaction.
func (s *Statement) Txn() *Txn { return s.txn }

func (s *Statement) usable() error {
	if err := s.txn.usable(); err != nil || !s.ended {
		return err
	}
	return ErrEnded
}

// Latest returns the transaction's writes over the statement's own snapshot,
// which is taken on first use. Writes, locking reads and the schema read it.
func (s *Statement) Latest(ctx context.Context) (*View, error) {
	if err := s.usable(); err != nil {
		return nil, err
	}
	if s.latest == nil || (s.refresh && s.latest.snap.Stale()) {
		snap, err := s.takeSnapshot(ctx)
		if err != nil {
			return nil, err
		}
		if s.latest != nil {
			s.retired = append(s.retired, s.latest.snap)
		}
		s.latest = s.view(snap)
	}
	s.refresh = false
	return s.latest, nil
}

// Consistent returns what plain reads see. Under REPEATABLE READ that is the
// transaction's writes over one snapshot: Latest's when this is first called.
func (s *Statement) Consistent(ctx context.Context) (*View, error) {
	t := s.txn
	if t.opts.Isolation == ReadCommitted {
		return s.Latest(ctx)
	}
	if err := s.usable(); err != nil {
		return nil, err
	}
	if t.pinned == nil {
		latest, err := s.Latest(ctx)
		if err == nil && !t.opts.Implicit {
			err = store.Pin(ctx, latest.snap)
		}
		if err != nil {
			return nil, err
		}
		t.pinned, s.consistent, s.pinnedHere = latest.snap, latest, true
	}
	if s.consistent == nil || s.consistent.snap != t.pinned {
		s.consistent = s.view(t.pinned)
	}
	return s.consistent, nil
}

func (s *Statement) view(snap store.Snapshot) *View {
	return &View{snap: snap, buffer: &s.txn.writes.buffer, limit: noRef}
}

// Refresh makes the next Latest see all commits up to then. Views handed out
// before stay usable until End.
func (s *Statement) Refresh() { s.refresh = true }

// Undo drops the statement's writes, change records and hooks. Locks stay.
func (s *Statement) Undo() {
	if !s.ended {
		s.txn.RollbackTo(s.start)
	}
}

// Restart readies the statement to run again: it is Undo and Refresh. If the
// statement chose the transaction's snapshot, that choice is undone too.
func (s *Statement) Restart() {
	s.Undo()
	s.Refresh()
	if s.pinnedHere && !s.ended {
		s.txn.pinned, s.pinnedHere = nil, false
	}
}

// End keeps the statement's writes and frees its views, whose iterators must
// be closed. A second call does nothing.
func (s *Statement) End() {
	if s.ended {
		return
	}
	s.ended = true
	s.closeSnapshots()

	t := s.txn
	t.mu.Lock()
	t.statements = slices.DeleteFunc(t.statements, func(other *Statement) bool { return other == s })
	rollBack := len(t.statements) == 0 && t.killed.Load() && t.beginEnding(RollingBack)
	t.freeIfUnread()
	t.mu.Unlock()
	if rollBack {
		t.finish()
	}
}

func (s *Statement) closeSnapshots() {
	t := s.txn
	closeUnpinned := func(snap store.Snapshot) {
		if snap != t.pinned {
			t.closeSnapshot(snap)
		}
	}
	for _, snap := range s.retired {
		closeUnpinned(snap)
	}
	if s.latest != nil {
		closeUnpinned(s.latest.snap)
	}
	s.closeLent(func(*lent) bool { return true })
	if s.probe != nil {
		t.closeSnapshot(s.probe.snap)
	}
}
