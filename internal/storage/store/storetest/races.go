package storetest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const racers, rounds = 8, 50

func testGuardsArbitrate(t *testing.T, s store.Store) {
	key := []byte("t")
	var group errgroup.Group
	for range racers * rounds {
		group.Go(func() error {
			_, err := store.UpdateNumber(t.Context(), s, key, func(n uint64) uint64 { return n + 1 })
			return err
		})
	}
	require.NoError(t, group.Wait())
	total, err := store.ReadNumber(t.Context(), s, key)
	require.NoError(t, err)
	require.EqualValues(t, racers*rounds, total)
}

// testBatchesAreAtomic also checks that each writer sees its own commit at once.
func testBatchesAreAtomic(t *testing.T, s store.Store) {
	var group errgroup.Group
	for racer := range racers {
		group.Go(func() error {
			for round := range rounds {
				stamp := fmt.Sprint(racer, "/", round)
				batch := put("t1", stamp)
				batch.Put([]byte("t2"), []byte(stamp))
				own := fmt.Appendf(nil, "u%d", racer)
				batch.Put(own, []byte(stamp))
				if err := s.Commit(t.Context(), batch); err != nil {
					return err
				}
				snap, err := s.Snapshot(t.Context())
				if err != nil {
					return err
				}
				seen, err := snap.GetMany(t.Context(), [][]byte{[]byte("t1"), []byte("t2"), own})
				if err := errors.Join(err, snap.Close()); err != nil {
					return err
				}
				if string(seen[0]) != string(seen[1]) || string(seen[2]) != stamp {
					return fmt.Errorf("after commit %s a snapshot holds %q", stamp, seen)
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

// testFenceRace checks that what is visible when AdvanceFence returns is final.
func testFenceRace(t *testing.T, s store.Store) {
	for round := range rounds {
		fence := uint64(round+1) * racers
		answers := make([]error, racers)
		var group errgroup.Group
		for racer := range racers {
			group.Go(func() error {
				batch := put(fmt.Sprint("t", round, "/", racer), "")
				batch.TSO = fence - uint64(racer)
				answers[racer] = s.Commit(t.Context(), batch)
				return nil
			})
		}
		require.NoError(t, s.AdvanceFence(t.Context(), fence))
		seen := ReadNewest(t, s, everything)
		require.NoError(t, group.Wait())
		for racer, answer := range answers {
			if _, landed := seen[fmt.Sprint("t", round, "/", racer)]; landed {
				require.NoError(t, answer)
			} else {
				require.ErrorIs(t, answer, store.ErrFenced)
			}
		}
	}
}
