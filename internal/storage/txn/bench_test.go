package txn_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
)

func onDisk(b *testing.B) *txntest.Env {
	s, err := pebble.Open(b.TempDir(), pebble.Options{})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, s.Close()) })
	return txntest.On(b, s)
}

// load inserts, in one transaction, rows of 45 bytes under the keys that layout gives.
func load(ctx context.Context, env *txntest.Env, first, count uint64, layout func(i uint64) (uint64, uint64)) error {
	tx := env.Begin(txn.Options{})
	defer tx.Rollback()
	s, err := tx.BeginStatement(ctx, txn.StatementOptions{})
	if err != nil {
		return err
	}
	defer s.End()
	key, value := make([]byte, 0, 25), make([]byte, 20)
	for i := first; i < first+count; i++ {
		major, minor := layout(i)
		key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(key[:0], prefix...), major), minor)
		binary.BigEndian.PutUint64(value, rand.Uint64())
		lockErr := s.LockKey(ctx, table, key, lock.X, txn.Block)
		_, _, readErr := s.Current(ctx, key)
		if err := errors.Join(lockErr, readErr, s.WriteRow(txn.RowWrite{Table: 1, NewKey: key, After: value})); err != nil {
			return err
		}
	}
	_, err = tx.Commit(ctx)
	return err
}

func timeFirst(i uint64) (uint64, uint64)   { return i / 100, i % 100 }
func seriesFirst(i uint64) (uint64, uint64) { return i % 100, i / 100 }

func BenchmarkLoad(b *testing.B) {
	const count = 5_000_000
	for name, layout := range map[string]func(uint64) (uint64, uint64){"TimeFirst": timeFirst, "SeriesFirst": seriesFirst} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, load(b.Context(), onDisk(b), 0, count, layout))
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(float64(memory.HeapSys>>20), "peak-MiB")
		})
	}
}

func BenchmarkSyncedInsertsFromFourClients(b *testing.B) {
	env := onDisk(b)
	var next atomic.Uint64
	b.SetParallelism(max(1, 4/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := load(b.Context(), env, next.Add(1), 1, timeFirst); err != nil {
				b.Error(err)
			}
		}
	})
}

// BenchmarkAutocommitRead measures all that a point read costs but its Get.
func BenchmarkAutocommitRead(b *testing.B) {
	env, ctx := txntest.New(b), b.Context()
	for b.Loop() {
		tx := env.Begin(txn.Options{Implicit: true})
		s, err := tx.BeginStatement(ctx, txn.StatementOptions{})
		if err != nil {
			b.Fatal(err)
		}
		_, viewErr := s.Consistent(ctx)
		s.End()
		if _, err := tx.Commit(ctx); err != nil || viewErr != nil {
			b.Fatal(err, viewErr)
		}
	}
}
