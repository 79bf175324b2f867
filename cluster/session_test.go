package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
)

func openSession(t *testing.T, leader testNode) *session {
	t.Helper()
	s, err := leader.leading.Load().open(t.Context(), leader.config.ID)
	require.NoError(t, err)
	return s
}

func served(t *testing.T, s *session, r request) answer {
	t.Helper()
	a, err := s.serve(t.Context(), r)
	require.NoError(t, err)
	return a
}

func TestAnEndedSessionIsFencedBeforeItsLocksPassOn(t *testing.T) {
	s := newSite(t)
	leader := s.join("a")
	ending, waiting := openSession(t, leader), openSession(t, leader)
	served(t, ending, request{Op: opLock, Owner: owner(1), Lock: exclusive(1)})
	issued := served(t, ending, request{Op: opIssue, Owner: owner(1)}).TSO

	ending.end()
	granted := served(t, waiting, request{Op: opLock, Owner: owner(2), Lock: exclusive(1)})
	require.ErrorIs(t, s.commitAt(uint64(issued)), store.ErrFenced)
	require.EqualValues(t, 1, granted.Commits, "the commit may have landed, so snapshots are stale")
	_, err := ending.serve(t.Context(), request{Op: opWatermark})
	require.ErrorIs(t, err, errSessionEnded)
}

func TestATimestampHoldsTheWatermarkUntilItsTransactionFinishes(t *testing.T) {
	s := openSession(t, newSite(t).join("a"))
	first := served(t, s, request{Op: opIssue, Owner: owner(1)}).TSO
	served(t, s, request{Op: opIssue, Owner: owner(2)})
	require.LessOrEqual(t, served(t, s, request{Op: opFinish, Owner: owner(2)}).Watermark, first)
	require.Greater(t, served(t, s, request{Op: opFinish, Owner: owner(1)}).Watermark, first)
}

func TestTheLeaderFreesTheLocksOfANodeWhoseLeaseHasEnded(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	a, b := s.join("a"), s.join("b")
	require.NoError(t, b.coordinator.Acquire(ctx, owner(1), exclusive(1)))
	b.freeze()
	require.NoError(t, a.beat())
	impatient := exclusive(1)
	impatient.NoWait = true
	require.ErrorIs(t, a.coordinator.Acquire(ctx, owner(2), impatient), lock.ErrWouldWait)

	a.freeze()
	s.outlastLeases()
	a.access.frozen.Store(false)
	require.NoError(t, a.beat()) // this one only renews its own lease
	require.NoError(t, a.beat())
	require.NoError(t, a.coordinator.Acquire(ctx, owner(2), exclusive(1)))
	require.ErrorIs(t, b.coordinator.Acquire(ctx, owner(1), exclusive(2)), lock.ErrLost)
}

func TestNoticesReachTheOtherSessionsWithTheirHighestValue(t *testing.T) {
	leader := newSite(t).join("a")
	from, to := openSession(t, leader), openSession(t, leader)
	notice := func(value uint64) nodes.Notice { return nodes.Notice{Topic: "changed", Key: "t", Value: value} }
	served(t, from, request{Op: opPublish, Notices: []nodes.Notice{notice(7), notice(3)}})
	require.Equal(t, []nodes.Notice{notice(7)}, served(t, to, request{Op: opListen}).Notices)
	own := served(t, from, request{Op: opListen})
	require.Empty(t, own.Notices)
	require.True(t, own.Reset, "a new session may have missed some")
}
