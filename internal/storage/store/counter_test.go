package store_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

var counterKey = []byte("mcounter")

func requireNext(t *testing.T, c *store.Counter, want uint64) {
	t.Helper()
	peeked, err := c.Draw(t.Context(), store.Draw{})
	require.NoError(t, err)
	id, err := c.Next(t.Context())
	require.NoError(t, err)
	require.Equal(t, []uint64{want, want}, []uint64{peeked, id})
}

func raisePast(t *testing.T, c *store.Counter, id uint64) {
	t.Helper()
	_, err := c.Draw(t.Context(), store.Draw{Above: id})
	require.NoError(t, err)
}

func TestCounterDrawsBlocks(t *testing.T) {
	c := store.NewCounter(storetest.InMemory(t), counterKey)
	for _, step := range []struct {
		store.Draw
		first uint64
	}{
		{store.Draw{Count: 10}, 1}, {store.Draw{Count: 1000}, 11}, {store.Draw{Count: 2, Step: 10, Offset: 3}, 1013}, {store.Draw{Count: 5}, 1024},
		{store.Draw{Above: 1025, UnusedTo: 1028}, 1026}, {store.Draw{Count: 1}, 1026}, {store.Draw{Above: 1020, UnusedTo: 1023}, 1027},
	} {
		first, err := c.Draw(t.Context(), step.Draw)
		require.NoError(t, err)
		require.Equal(t, step.first, first, step.Draw)
	}
}

func TestCounterGoesOnWithoutAGapAfterRelease(t *testing.T) {
	s := storetest.InMemory(t)
	c := store.NewCounter(s, counterKey)
	for id := range uint64(100) {
		requireNext(t, c, id+1)
	}
	require.NoError(t, c.Release(t.Context()))
	requireNext(t, store.NewCounter(s, counterKey), 101)
}

func TestCounterSkipsItsBlockAfterACrash(t *testing.T) {
	s := storetest.InMemory(t)
	crashed := store.NewCounter(s, counterKey)
	requireNext(t, crashed, 1)
	requireNext(t, store.NewCounter(s, counterKey), 17)

	require.NoError(t, crashed.Release(t.Context())) // too late to give anything back
	requireNext(t, store.NewCounter(s, counterKey), 33)
}

func TestCounterRaise(t *testing.T) {
	s := storetest.InMemory(t)
	c := store.NewCounter(s, counterKey)
	for _, step := range [][2]uint64{{0, 1}, {5, 6}, {2, 7}, {1000, 1001}} {
		raisePast(t, c, step[0])
		requireNext(t, c, step[1])
	}
	afterCrash, err := store.NewCounter(s, counterKey).Draw(t.Context(), store.Draw{})
	require.NoError(t, err)
	require.Greater(t, afterCrash, uint64(1001))
}

func TestCounterEndsAtTheHighestID(t *testing.T) {
	c := store.NewCounter(storetest.InMemory(t), counterKey)
	raisePast(t, c, math.MaxUint64-1)
	requireNext(t, c, math.MaxUint64)
	_, err := c.Next(t.Context())
	require.ErrorIs(t, err, store.ErrCounterExhausted)
}

func TestCountersOnOneKeyNeverRepeat(t *testing.T) {
	const users, each = 8, 500
	s := storetest.InMemory(t)
	counters := []*store.Counter{store.NewCounter(s, counterKey), store.NewCounter(s, counterKey)}
	ids := make([]uint64, users*each)
	var group errgroup.Group
	for user := range users {
		group.Go(func() (err error) {
			c := counters[user%len(counters)]
			for i := 0; i < each && err == nil; i++ {
				if ids[user*each+i], err = c.Next(t.Context()); err == nil && i%100 == 0 {
					err = c.Release(t.Context())
				}
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	slices.Sort(ids)
	require.Len(t, slices.Compact(ids), users*each)
}

type countingStore struct {
	store.Store
	commits int
}

func (s *countingStore) Commit(ctx context.Context, batch *store.Batch) error {
	s.commits++
	return s.Store.Commit(ctx, batch)
}

func TestBusyCounterSeldomCommits(t *testing.T) {
	s := &countingStore{Store: storetest.InMemory(t)}
	c := store.NewCounter(s, counterKey)
	for id := range uint64(100_000) {
		raisePast(t, c, id)
	}
	require.Less(t, s.commits, 100)
}
