package pebble_test

import (
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
)

// readingKey is the key of a row of 100 series at 10-minute steps.
func readingKey(key []byte, i int) []byte {
	key = append(key[:0], "t\x00\x00\x00\x00\x00\x00\x00\x01"...)
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(key, uint64(i/100)*600e6), uint32(i%100))
}

func openReadings(b *testing.B, count int) store.Store {
	s, err := pebble.Open(b.TempDir(), pebble.Options{CacheBytes: 1 << 30})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, s.Close()) })
	require.NoError(b, s.Commit(b.Context(), &store.Batch{StreamBytes: int64(count) * 45, Stream: func(w store.Writer) (err error) {
		var key []byte
		value := make([]byte, 24)
		for i := 0; i < count && err == nil; i++ {
			key = readingKey(key, i)
			binary.LittleEndian.PutUint64(value[16:], rand.Uint64())
			err = w.Put(key, value)
		}
		return err
	}}))
	return s
}

func BenchmarkScanOnTwoCores(b *testing.B) {
	const count = 5_000_000
	snap, err := openReadings(b, count).Snapshot(b.Context())
	require.NoError(b, err)
	defer snap.Close()
	for b.Loop() {
		spans, err := snap.Split(b.Context(), rows, 2)
		require.NoError(b, err)
		var group errgroup.Group
		var total atomic.Int64
		for _, span := range spans {
			group.Go(func() error {
				it := snap.Scan(b.Context(), span, store.Forward)
				defer it.Close()
				size := 0
				for it.Next() {
					size += len(it.Key()) + len(it.Value())
				}
				total.Add(int64(size))
				return it.Err()
			})
		}
		require.NoError(b, group.Wait())
		require.EqualValues(b, count*45, total.Load())
	}
	b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkGet(b *testing.B) {
	const count = 500_000
	s := openReadings(b, count)
	var key []byte
	for b.Loop() {
		key = readingKey(key, rand.IntN(count))
		if _, found, err := store.Get(b.Context(), s, key); !found {
			b.Fatal("a row is missing", err)
		}
	}
}
