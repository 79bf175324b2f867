package txn

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

// Txn is a transaction. One goroutine at a time drives it, its statements
// included. ID, Options, Err and the methods of kill.Target are for anyone.
//
// While a statement runs, the driver owns writes, pinned and locked, and needs
// no mutex for them. Otherwise mu guards them, as a kill may then free them.
// Commit and Rollback may be called inside a statement: the locks go at once,
// and what its views read stays until it ends.
type Txn struct {
	cfg     *Config
	id      kill.ID
	opts    Options
	started time.Time

	writes         writeSet
	wrotePrivately bool
	reserved       int64 // of opts.Memory, for writes
	lookAt         int64 // the size of the buffer at which that is next made to fit
	unfrozen       int64 // what stayed in memory when the disk last had no room
	files          spill.Scope
	pinned         store.Snapshot
	locked         bool
	writer         bool // it has locked something to write it, and does not yet hold lock.Commits
	rowsWritten    atomic.Int64

	killed atomic.Bool // set under mu
	ending atomic.Bool // set under mu, by whoever will call finish

	mu             sync.Mutex
	state          State
	finished       bool
	statements     []*Statement
	firstStatement [1]*Statement // backs statements
	done           chan struct{} // made on demand
}

var _ kill.Target = (*Txn)(nil)

// ID returns the id that KILL TRANSACTION takes.
func (t *Txn) ID() kill.ID { return t.id }

// Options returns what Begin was given, with defaults filled in.
func (t *Txn) Options() Options { return t.opts }

// Owner implements kill.Target.
func (t *Txn) Owner() kill.Account { return t.opts.Owner }

// Err returns ErrKilled once the transaction has been killed, and else nil.
func (t *Txn) Err() error {
	if t.killed.Load() {
		return ErrKilled
	}
	return nil
}

func (t *Txn) usable() error {
	if err := t.Err(); err != nil || !t.ending.Load() {
		return err
	}
	return ErrEnded
}

// RowsWritten returns how many it has inserted, updated and deleted so far. It is for anyone.
func (t *Txn) RowsWritten() int64 { return t.rowsWritten.Load() }

// Mark returns the present point in the transaction's writes.
func (t *Txn) Mark() Mark {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writes.mark()
}

// RollbackTo drops what was written since m, which makes later marks invalid.
// Locks stay.
func (t *Txn) RollbackTo(m Mark) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ending.Load() || m.steps >= t.writes.steps {
		return
	}
	t.writes.rollbackTo(m)
	t.shrinkMemory()
	t.rowsWritten.Store(m.rows)
	for _, s := range t.statements {
		if s.start.steps > m.steps {
			s.start = m
		}
	}
}

// Rollback drops all writes and frees the locks. Once the transaction has
// ended it does nothing, so it can be deferred.
func (t *Txn) Rollback() {
	t.mu.Lock()
	mine := t.beginEnding(RollingBack)
	t.mu.Unlock()
	if mine {
		t.finish()
	}
}

// Kill implements kill.Target. An idle transaction is rolled back at once. A
// busy one has its statements cancelled, and is rolled back as the last ends.
func (t *Txn) Kill() bool {
	t.mu.Lock()
	if t.ending.Load() {
		stopping := t.killed.Load() && !t.finished
		t.mu.Unlock()
		return stopping
	}
	t.killed.Store(true)
	t.state = RollingBack
	running := slices.Clone(t.statements)
	idle := len(running) == 0 && t.beginEnding(RollingBack)
	t.mu.Unlock()

	for _, s := range running {
		if s.opts.Cancel != nil {
			s.opts.Cancel(ErrKilled)
		}
	}
	if idle {
		t.finish()
	}
	return true
}

// Done implements kill.Target.
func (t *Txn) Done() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.done == nil {
		t.done = make(chan struct{})
		if t.finished {
			close(t.done)
		}
	}
	return t.done
}

// beginEnding reports whether it falls to the caller to finish. t.mu is held.
func (t *Txn) beginEnding(state State) bool {
	if t.ending.Swap(true) {
		return false
	}
	t.state = state
	return true
}

func (t *Txn) finish() {
	if t.locked {
		t.cfg.Locks.Release(t.id)
	}
	t.cfg.Registry.Remove(kill.Transaction, t.id)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished = true
	t.freeIfUnread()
	if t.done != nil {
		close(t.done)
	}
}

// freeIfUnread drops the snapshot and the buffer of a finished transaction,
// once no statement reads them. t.mu is held.
func (t *Txn) freeIfUnread() {
	if t.finished && len(t.statements) == 0 {
		t.closeSnapshot(t.pinned)
		t.pinned = nil
		t.freeWrites()
	}
}

func (t *Txn) freeWrites() {
	t.writes = writeSet{}
	t.shrinkMemory()
	t.files.Close()
}

func (s *Statement) takeSnapshot(ctx context.Context) (store.Snapshot, error) {
	t := s.txn
	switch _, scarce := t.cfg.Store.(store.Peeker); {
	case scarce && t.locked:
		ctx = store.WithNeed(ctx, store.Urgent)
	case scarce:
		ctx = store.WithNeed(ctx, s.opts.Need)
	}
	snap, err := t.cfg.Store.Snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("take a snapshot: %w", err)
	}
	return snap, nil
}

func (t *Txn) closeSnapshot(snap store.Glimpse) {
	if snap == nil {
		return
	}
	if err := snap.Close(); err != nil {
		t.cfg.Log.Warn().Err(err).Stringer("tx", t.id).Msg("closing a snapshot failed")
	}
}

func (t *Txn) info() Info {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Info{Options: t.opts, ID: t.id, State: t.state, StartTime: t.started, RowsWritten: t.rowsWritten.Load()}
}
