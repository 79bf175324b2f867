package txn_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
)

func numbered(i int) []byte { return rowKey(fmt.Sprintf("%07d", i)) }

// orders give the i-th of n numbers.
var orders = map[string]func(i, n int) int{
	"ascending":  func(i, _ int) int { return i },
	"descending": func(i, n int) int { return n - 1 - i },
	"by series":  func(i, n int) int { return i%10*(n/10) + i/10 },
	"scattered":  func(i, n int) int { return i * 7919 % n },
}

func scanKeys(t *testing.T, from store.Reader, dir store.Direction) (keys []string) {
	it := from.Scan(t.Context(), rows, dir)
	defer it.Close()
	for it.Next() {
		keys = append(keys, string(it.Key()))
	}
	require.NoError(t, it.Err())
	return keys
}

// The sizes make leaves split and empty, under rollbacks both small and large.
func TestManyWritesAndRollbacks(t *testing.T) {
	const keys = 20_000
	for name, order := range orders {
		t.Run(name, func(t *testing.T) {
			tx, s := begin(t, txntest.New(t), spilling(t, map[string]int64{"ascending": 1 << 30, "descending": 200_000, "by series": 5000, "scattered": 20_000}[name]))
			view, err := s.Latest(t.Context())
			require.NoError(t, err)
			model, next := storetest.Model{}, 0
			write := func(count int) {
				for range count {
					key, value := numbered(order(next%keys, keys)), fmt.Sprint(next)
					old, _, err := s.Current(t.Context(), key)
					require.NoError(t, err)
					require.Equal(t, model[string(key)], string(old))
					require.NoError(t, s.Put(key, []byte(value)))
					model[string(key)] = value
					next++
				}
			}
			for _, undone := range []int{5000, 1, 600, 2 * keys, 700} {
				write(12 * 512)
				mark, before := tx.Mark(), maps.Clone(model)
				write(undone)
				require.Equal(t, model, storetest.Read(t, view, rows))
				require.Equal(t, before, storetest.Read(t, view.AsOf(mark), rows))
				tx.RollbackTo(mark)
				model = before
				for _, dir := range []store.Direction{store.Forward, store.Backward} {
					require.True(t, slices.Equal(model.Keys(rows, dir), scanKeys(t, view, dir)))
				}
			}
		})
	}
}

func TestCurrentSeesEveryKeyAmongManyAbsentOnes(t *testing.T) {
	const keys = 5000
	for name, order := range orders {
		t.Run(name, func(t *testing.T) {
			env, rng := txntest.New(t), rand.New(rand.NewPCG(1, 2))
			_, s := begin(t, env, txn.Options{})
			present := map[int]bool{}
			for i := range keys {
				for j := 0; i%1500 == 0 && j < 8; j++ {
					n := rng.IntN(keys)
					set(t, env, fmt.Sprintf("%07d", n), "v")
					present[n] = true
				}
				_, found, err := s.Current(t.Context(), numbered(order(i, keys)))
				require.NoError(t, err)
				require.Equal(t, present[order(i, keys)], found)
			}
		})
	}
}

func TestCommitLargeEnoughToBeIngested(t *testing.T) {
	const count = 5000
	env := txntest.New(t)
	set(t, env, "old", "v")
	tx, s := begin(t, env, txn.Options{})
	s.DeleteRangeOnCommit(rows)
	require.NoError(t, s.Put([]byte("a key below the change log"), nil))
	for i := range count {
		require.NoError(t, s.WriteRow(txn.RowWrite{Table: 1, NewKey: numbered(count - i), After: make([]byte, 1000)}))
	}
	ts, err := tx.Commit(t.Context())
	require.NoError(t, err)

	_, s = begin(t, env, txn.Options{})
	view, err := s.Latest(t.Context())
	require.NoError(t, err)
	require.Len(t, scanKeys(t, view, store.Forward), count)
	log, seen := changelog.Read(t.Context(), view, 1, ts, ts+1), 0
	defer log.Close()
	for ; log.Next(); seen++ {
		require.Equal(t, numbered(count - seen)[len(prefix):], log.Entry().Key)
	}
	require.Equal(t, count, seen)
}

// watched is a store that calls a function when it has staged a commit.
type watched struct {
	store.Store
	staged func()
}

func (w *watched) Commit(ctx context.Context, batch *store.Batch) error {
	if rest := batch.Rest; rest != nil {
		batch.Rest = func() (*store.Batch, error) {
			w.staged()
			return rest()
		}
	}
	return w.Store.Commit(ctx, batch)
}

func TestStagingHoldsNoWatermarkAndCanBeKilled(t *testing.T) {
	for _, kills := range []bool{false, true} {
		s := &watched{Store: storetest.InMemory(t)}
		env := txntest.On(t, s)
		tx, statement := begin(t, env, spilling(t, 1000))
		for i := range 500 {
			insert(t, statement, fmt.Sprint(i), "v")
		}
		statement.End()
		var passed tso.TSO
		s.staged = func() {
			var err error
			passed, err = env.Timestamps.Fresh(t.Context())
			require.NoError(t, err)
			require.Greater(t, env.Timestamps.Watermark(), passed)
			require.Equal(t, kills, kills && tx.Kill())
		}
		ts, err := tx.Commit(t.Context())
		_, reader := begin(t, env, txn.Options{})
		if kills {
			require.ErrorIs(t, err, txn.ErrKilled)
			require.Empty(t, valueIn(t, reader.Latest, "7"))
		} else {
			require.NoError(t, err)
			require.Greater(t, ts, passed)
			require.Equal(t, "v", valueIn(t, reader.Latest, "7"))
		}
		require.Empty(t, env.Locks())
	}
}
