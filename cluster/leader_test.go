package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

func storedTerm(t *testing.T, n testNode) term {
	t.Helper()
	r, err := n.readRoster(t.Context())
	require.NoError(t, err)
	return r.term
}

func exclusive(object uint64) lock.Request {
	return lock.Request{Object: lock.Object{ID: object}, Mode: lock.X}
}

func owner(number byte) lock.Owner { return lock.Owner{ID: kill.ID{number}} }

func TestALeaderKeepsItsTermUntilItLeaves(t *testing.T) {
	s := newSite(t)
	a, b := s.join("a"), s.join("b")
	require.NoError(t, b.beat())
	require.Equal(t, term{1, a.config.ID}, storedTerm(t, b))
	before, err := b.coordinator.Fresh(t.Context())
	require.NoError(t, err)

	require.NoError(t, a.leave())
	require.NoError(t, b.beat())
	require.Equal(t, term{2, b.config.ID}, storedTerm(t, b))
	after, err := b.coordinator.Fresh(t.Context())
	require.NoError(t, err)
	require.Greater(t, after, before)
}

func TestATakeoverFailsIfTheLeaderHasRenewedMeanwhile(t *testing.T) {
	s := newSite(t)
	a, b := s.join("a"), s.join("b")
	seen, err := b.readRoster(t.Context())
	require.NoError(t, err)
	require.NoError(t, a.beat())

	b.mu.Lock()
	err = b.takeOver(t.Context(), seen)
	b.mu.Unlock()
	require.NoError(t, err)
	require.Equal(t, term{1, a.config.ID}, storedTerm(t, b))
	require.Nil(t, b.leading.Load())
}

func TestANewTermVoidsAllThatAFrozenLeaderGranted(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	a, b := s.join("a"), s.join("b")
	require.NoError(t, b.coordinator.Acquire(ctx, owner(1), exclusive(1)))
	issued, err := issuer{b.coordinator, owner(1).ID, b.coordinator.claimOf(owner(1).ID)}.Issue(ctx)
	require.NoError(t, err)
	old, oldTerm := a.leading.Load(), b.roster.Load().encodedTerm

	a.freeze()
	b.freeze()
	s.outlastLeases()
	b.access.frozen.Store(false)
	require.NoError(t, b.beat()) // this one only renews its own lease
	require.NoError(t, b.beat())
	require.Equal(t, term{2, b.config.ID}, storedTerm(t, b))

	require.ErrorIs(t, s.commitAt(uint64(issued)), store.ErrFenced)
	require.ErrorIs(t, b.coordinator.Acquire(ctx, owner(1), exclusive(1)), lock.ErrLost)
	require.ErrorIs(t, b.coordinator.Acquire(ctx, owner(1), exclusive(2)), lock.ErrLost)
	require.ErrorIs(t, termStore{a.access, old, oldTerm}.Commit(ctx, &store.Batch{}), errSessionEnded)

	a.access.frozen.Store(false)
	require.NoError(t, a.beat())
	require.Nil(t, a.leading.Load())
	require.NoError(t, a.coordinator.Acquire(ctx, owner(2), exclusive(1)))
	require.Len(t, b.coordinator.List(), 1, "the old leader now follows the new")
}
