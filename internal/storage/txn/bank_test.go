package txn_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
	"github.com/cqsql/cqsql/kill"
)

const accounts = 12

// bank moves money between accounts that start at zero.
type bank struct {
	env      *txntest.Env
	expected [accounts]atomic.Int64 // by the commits that were acknowledged
	kills    atomic.Int64
}

func balance(value []byte) int64 {
	n, _ := strconv.ParseInt(string(value), 10, 64) // an absent account has nothing
	return n
}

// inStatement runs work as the engine does, again for as long as it must restart.
func inStatement(tx *txn.Txn, work func(context.Context, *txn.Statement) error) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	s, err := tx.BeginStatement(ctx, txn.StatementOptions{Cancel: cancel, LockTimeout: time.Minute})
	if err != nil {
		return err
	}
	defer s.End()
	for err = work(ctx, s); errors.Is(err, txn.ErrRestart); err = work(ctx, s) {
		s.Restart()
	}
	return err
}

func add(tx *txn.Txn, account int, amount int64) error {
	key := numbered(account)
	return inStatement(tx, func(ctx context.Context, s *txn.Statement) error {
		view, err := s.Latest(ctx)
		if err != nil {
			return err
		}
		before, found, err := view.Get(ctx, key)
		if err != nil {
			return err
		}
		if err := s.LockKey(ctx, table, key, lock.X, txn.Block); err != nil {
			return err
		}
		if err := s.Validate(ctx, key); err != nil {
			return err
		}
		w := txn.RowWrite{Table: 1, NewKey: key, After: strconv.AppendInt(nil, balance(before)+amount, 10)}
		if found {
			w.OldKey, w.Before = key, before
		}
		return s.WriteRow(w)
	})
}

func (b *bank) transfer(rng *rand.Rand) error {
	tx := b.env.Begin(txn.Options{Priority: lock.Priority(rng.IntN(3) - 1)})
	defer tx.Rollback()
	from, to, amount := rng.IntN(accounts), rng.IntN(accounts), rng.Int64N(100)
	if err := add(tx, from, -amount); err != nil {
		return err
	}
	runtime.Gosched()
	if err := add(tx, to, amount); err != nil {
		return err
	}
	if _, err := tx.Commit(context.Background()); err != nil {
		return err
	}
	b.expected[from].Add(-amount)
	b.expected[to].Add(amount)
	return tx.Err()
}

// audit reads each account in a statement of its own.
func (b *bank) audit() error {
	tx := b.env.Begin(txn.Options{ReadOnly: true})
	defer tx.Rollback()
	var total int64
	for account := range accounts {
		if err := inStatement(tx, func(ctx context.Context, s *txn.Statement) error {
			view, err := s.Consistent(ctx)
			if err != nil {
				return err
			}
			value, _, err := view.Get(ctx, numbered(account))
			total += balance(value)
			return err
		}); err != nil {
			return err
		}
	}
	if total != 0 {
		return fmt.Errorf("an audit found a total of %d", total)
	}
	return nil
}

func (b *bank) killSomeone(rng *rand.Rand) error {
	running := kill.List[*txn.Txn](b.env.Registry, kill.Transaction)
	if len(running) == 0 {
		return nil
	}
	victim := running[rng.IntN(len(running))]
	if !victim.Kill() {
		return nil
	}
	<-victim.Done()
	b.kills.Add(1)
	for _, l := range b.env.Locks() {
		if l.Owner == victim.ID() {
			return errors.New("a killed transaction still has a lock")
		}
	}
	return nil
}

func (b *bank) act(rng *rand.Rand, faulty *storetest.Faulty) (err error) {
	switch rng.IntN(12) {
	case 0:
		err = b.audit()
	case 1:
		err = b.killSomeone(rng)
	case 2:
		faulty.Deliver(context.Background())
		faulty.Inject(storetest.Fault(rng.IntN(4)))
	default:
		err = b.transfer(rng)
	}
	for _, ordinary := range []error{txn.ErrKilled, lock.ErrDeadlock, storetest.ErrRefused, storetest.ErrTimeout} {
		if errors.Is(err, ordinary) {
			return nil
		}
	}
	return err
}

// follow rebuilds the table from adjacent windows of its change log, up to now.
func (b *bank) follow(t *testing.T, copied storetest.Model, from tso.TSO) tso.TSO {
	end, err := b.env.Timestamps.Fresh(t.Context())
	require.NoError(t, err)
	require.NoError(t, b.env.Timestamps.WaitPast(t.Context(), end))
	snap, err := b.env.Store.Snapshot(t.Context())
	require.NoError(t, err)
	defer snap.Close()
	log := changelog.Read(t.Context(), snap, 1, from, end)
	defer log.Close()
	for log.Next() {
		e := log.Entry()
		require.Equal(t, copied[prefix+string(e.Key)], string(e.Before))
		copied[prefix+string(e.Key)] = string(e.After)
	}
	require.NoError(t, log.Err())
	return end
}

func TestBankKeepsItsTotalUnderKillsAndFaults(t *testing.T) {
	env, faulty := faultyEnv(t)
	b := &bank{env: env}
	var group errgroup.Group
	for client := range uint64(32) {
		rng := rand.New(rand.NewPCG(1, client))
		group.Go(func() (err error) {
			for i := 0; i < 200 && err == nil; i++ {
				err = b.act(rng, faulty)
			}
			return err
		})
	}
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()
	copied, position := storetest.Model{}, tso.TSO(0)
	for len(finished) == 0 {
		position = b.follow(t, copied, position)
	}
	require.NoError(t, <-finished)
	faulty.Deliver(t.Context())
	b.follow(t, copied, position)

	final := storetest.ReadNewest(t, env.Store, rows)
	require.Equal(t, final, copied)
	for account := range accounts {
		require.Equal(t, b.expected[account].Load(), balance([]byte(final[string(numbered(account))])))
	}
	require.Positive(t, b.kills.Load())
	require.Empty(t, env.List())
	require.Empty(t, env.Locks())
}
