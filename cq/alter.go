package cq

import (
	"cmp"
	"context"
	"slices"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	syntax "github.com/cqsql/cqsql/sql"
)

func (m *Manager) drop(st *exec.Statement, stmt *syntax.DropCQ) error {
	k, err := authorize(st, stmt.Name)
	if err != nil {
		return err
	}
	err = m.dropQuery(st.Context(), st.Store(), k)
	if stmt.IfExists && sqlerr.Is(err, sqlerr.NoSuchQuery) {
		st.Warn(sqlerr.NoSuchQuery, "%v", err)
		return nil
	}
	return err
}

func (m *Manager) dropQuery(ctx context.Context, st *txn.Statement, k key) error {
	m.suspend(ctx, k, allJobs)
	encoded, err := lockRecord(ctx, st, k)
	if err != nil {
		return err
	}
	if encoded == nil {
		return errNoQuery(k)
	}
	old, _ := decode(encoded) // a damaged record can be dropped too
	m.announce(st, k, old, nil)
	old.dropPoints(st)
	old.dropTails(st)
	return cmp.Or(old.dropSummary(ctx, st), st.Delete(k.truncations()), remove(ctx, st, k, encoded))
}

func (m *Manager) alter(st *exec.Statement, stmt *syntax.AlterCQ) error {
	k, err := authorize(st, stmt.Name)
	if err != nil {
		return err
	}
	if !stmt.Pause {
		// Resuming a query that is not paused needs no lock, and so does not wait for its run.
		if q, err := m.find(st, k); err != nil || !q.Paused {
			m.announce(st.Store(), k)
			return err
		}
	}
	m.suspend(st.Context(), k, scheduledJobs)
	q, err := lockQuery(st.Context(), st.Store(), k)
	if err != nil {
		return err
	}
	q.Paused = stmt.Pause
	m.announce(st.Store(), k)
	return q.save(st.Store())
}

// find returns a query as the statement sees it, without locking it.
func (m *Manager) find(st *exec.Statement, k key) (*query, error) {
	view, err := st.Store().Latest(st.Context())
	if err != nil {
		return nil, err
	}
	return load(st.Context(), view, k)
}

// suspend cancels a query's jobs, and keeps more from starting until ctx, a statement's, ends.
func (m *Manager) suspend(ctx context.Context, k key, which jobFilter) {
	m.peers.suspension.Tell(ctx, suspension{k, which}) // the record's lock is what waits for their jobs
	m.suspendHere(ctx, k, which)
}

func (m *Manager) suspendHere(ctx context.Context, k key, which jobFilter) {
	m.mu.Lock() // so that the runner cannot retire in between
	r := m.runnerLocked(k)
	resume := r.suspend(which)
	m.mu.Unlock()
	context.AfterFunc(ctx, resume)
}

// announce has a query start afresh once the statement commits, and wakes those that may be waiting for it.
// Its versions, if it has changed, are the old one and the new one; either may be nil.
func (m *Manager) announce(st *txn.Statement, k key, versions ...*query) {
	st.AfterCommit(func(tso.TSO) {
		r := m.runnerOf(k)
		if len(versions) > 0 {
			m.know(r, versions[1])
		}
		r.forgive()
		r.summarizeIn(0)
		m.peers.redefined(string(k), 0)
		for _, q := range slices.DeleteFunc(versions, func(q *query) bool { return q == nil }) {
			m.wakeReaders(q.Target.ID)
		}
	})
}
