package txn_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
	"github.com/cqsql/cqsql/kill"
)

func states(env *txntest.Env) (states []txn.State) {
	list := env.List()
	txn.MarkWaiting(list, env.Locks())
	for _, info := range list {
		states = append(states, info.State)
	}
	return states
}

func faultyEnv(t *testing.T) (*txntest.Env, *storetest.Faulty) {
	faulty := storetest.NewFaulty(storetest.InMemory(t))
	return txntest.On(t, faulty), faulty
}

func TestKillOfAnIdleTransaction(t *testing.T) {
	env := txntest.New(t)
	owner := kill.Account{User: "ann", Host: "%"}
	tx, s := begin(t, env, txn.Options{Owner: owner, ConnectionID: 7})
	require.Empty(t, valueIn(t, s.Consistent, "k"))
	insert(t, s, "k", "v")
	s.End()
	info := env.List()[0]
	require.Equal(t, txn.Info{Options: tx.Options(), ID: tx.ID(), StartTime: info.StartTime, RowsWritten: 1}, info)

	target, ok := env.Registry.Find(kill.Transaction, tx.ID())
	require.True(t, ok)
	require.Equal(t, owner, target.Owner())
	require.True(t, target.Kill())
	<-target.Done()
	require.Empty(t, env.List())
	require.Empty(t, env.Locks())
	require.False(t, target.Kill())

	require.ErrorIs(t, tx.Err(), txn.ErrKilled)
	_, err := tx.BeginStatement(t.Context(), txn.StatementOptions{})
	require.ErrorIs(t, err, txn.ErrKilled)
	_, err = tx.Commit(t.Context())
	require.ErrorIs(t, err, txn.ErrKilled)
	require.Empty(t, storetest.ReadNewest(t, env.Store, rows))
}

func TestKillOfAWaitingTransaction(t *testing.T) {
	env := txntest.New(t)
	_, holder := begin(t, env, txn.Options{})
	insert(t, holder, "k", "v")
	tx, outer := begin(t, env, txn.Options{})
	insert(t, outer, "mine", "v")
	ctx, cancel := context.WithCancelCause(t.Context())
	inner, err := tx.BeginStatement(ctx, txn.StatementOptions{Cancel: cancel})
	require.NoError(t, err)

	go func() {
		for !slices.Contains(states(env), txn.Waiting) {
			runtime.Gosched()
		}
		tx.Kill()
	}()
	require.ErrorIs(t, inner.LockKey(ctx, table, rowKey("k"), lock.X, txn.Block), txn.ErrKilled)
	inner.End()
	require.ErrorIs(t, outer.Put(rowKey("more"), nil), txn.ErrKilled)
	require.ElementsMatch(t, []txn.State{txn.Active, txn.RollingBack}, states(env))
	require.True(t, tx.Kill(), "a second KILL waits for the same end")

	outer.End()
	<-tx.Done()
	insert(t, holder, "mine", "free again")
}

func TestLockWaitsEnd(t *testing.T) {
	env := txntest.New(t)
	_, holder := begin(t, env, txn.Options{})
	insert(t, holder, "k", "v")
	tx, _ := begin(t, env, txn.Options{})
	s, err := tx.BeginStatement(t.Context(), txn.StatementOptions{LockTimeout: time.Millisecond})
	require.NoError(t, err)
	defer s.End()
	require.ErrorIs(t, s.LockKey(t.Context(), table, rowKey("k"), lock.S, txn.NoWait), lock.ErrWouldWait)
	require.ErrorIs(t, s.LockObject(t.Context(), table, lock.X), lock.ErrTimeout)
	insert(t, s, "other", "v")
}

func TestNothingStopsACommitUnderWay(t *testing.T) {
	env, faulty := faultyEnv(t)
	tx, s := begin(t, env, txn.Options{})
	insert(t, s, "k", "v")
	s.End()
	arrived, release := faulty.Hold()
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	answer := make(chan error, 1)
	go func() {
		_, err := tx.Commit(ctx)
		answer <- err
	}()

	<-arrived
	require.Equal(t, []txn.State{txn.Committing}, states(env))
	require.False(t, tx.Kill())
	cancel()
	release()
	require.NoError(t, <-answer)
	require.Len(t, storetest.ReadNewest(t, env.Store, rows), 1)
}

func TestCommitTellsTheTruth(t *testing.T) {
	for fault, want := range map[storetest.Fault]error{
		storetest.Refuse: storetest.ErrRefused, storetest.FenceFirst: nil, storetest.LoseAnswer: nil, storetest.Delay: storetest.ErrTimeout,
	} {
		for _, isRow := range []bool{true, false} {
			env, faulty := faultyEnv(t)
			tx, s := begin(t, env, txn.Options{})
			if isRow {
				insert(t, s, "k", "v")
			} else {
				require.NoError(t, s.Put(rowKey("k"), nil))
			}
			faulty.Inject(fault)
			_, err := tx.Commit(t.Context())
			require.ErrorIs(t, err, want)
			faulty.Deliver(t.Context())
			require.Equal(t, err == nil, len(storetest.ReadNewest(t, env.Store, rows)) == 1)
			require.Equal(t, err == nil, len(storetest.ReadNewest(t, env.Store, store.PrefixSpan([]byte("c")))) == 1)
			require.Empty(t, env.Locks())
		}
	}
}

func TestUnknownOutcomeKeepsTheLocksUntilItIsSettled(t *testing.T) {
	env, faulty := faultyEnv(t)
	tx, s := begin(t, env, txn.Options{})
	insert(t, s, "k", "v")
	hooked := false
	s.AfterCommit(func(tso.TSO) { hooked = true })
	s.End()
	faulty.Inject(storetest.LoseAnswer)
	faulty.SetFenceDown(true)
	_, err := tx.Commit(t.Context())
	require.ErrorIs(t, err, txn.ErrUnknownOutcome)

	tx.Rollback()
	require.False(t, tx.Kill())
	require.NotEmpty(t, env.Locks())
	faulty.SetFenceDown(false)
	<-tx.Done()
	require.True(t, hooked)
	require.Empty(t, env.Locks())
}
