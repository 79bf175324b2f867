package storetest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// Opener opens the same store each time it is called. The caller closes it.
type Opener func() store.Store

// Run checks that an implementation keeps the promises of store.Store. Each
// call of create gives a new, empty store.
func Run(t *testing.T, create func(t *testing.T) Opener) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"MatchesModel":             testMatchesModel,
		"FailedBatchLeavesNothing": testFailedBatchLeavesNothing,
		"RemovesOnlyUnchanged":     testRemovesOnlyUnchanged,
		"Stale":                    testStale,
		"GetMany":                  testGetMany,
		"EmptyKeyIsTheLeast":       testEmptyKeyIsTheLeast,
		"Cancellation":             testCancellation,
		"SplitSizeCompact":         testSplitSizeCompact,
		"GuardsArbitrate":          testGuardsArbitrate,
		"BatchesAreAtomic":         testBatchesAreAtomic,
		"FenceRace":                testFenceRace,
	} {
		t.Run(name, func(t *testing.T) {
			s := create(t)()
			test(t, s)
			require.NoError(t, s.Close())
		})
	}
	t.Run("Reopen", func(t *testing.T) { testReopen(t, create(t)) })
}

// everything holds all the keys that the suite writes.
var everything = store.Span{Start: []byte("t"), End: []byte("v")}

func put(key, value string) *store.Batch {
	var batch store.Batch
	batch.Put([]byte(key), []byte(value))
	return &batch
}

func snapshot(t require.TestingT, s store.Store) store.Snapshot {
	snap, err := s.Snapshot(context.Background())
	require.NoError(t, err)
	return snap
}

func testMatchesModel(t *testing.T, s store.Store) {
	keys := rapid.OneOf(ShortKeys("t"), ShortKeys("u"))
	rapid.Check(t, func(t *rapid.T) {
		var wipe store.Batch
		wipe.DeleteRange(everything)
		require.NoError(t, s.Commit(t.Context(), &wipe))
		model := Model{}
		for range rapid.IntRange(1, 5).Draw(t, "batches") {
			old, oldModel := snapshot(t, s), maps.Clone(model)
			require.NoError(t, s.Commit(t.Context(), drawBatch(t, keys, model)))
			now := snapshot(t, s)
			require.Equal(t, model, Read(t, now, everything))
			model.Check(t, now, keys)
			oldModel.Check(t, old, keys)
			require.NoError(t, errors.Join(old.Close(), now.Close(), now.Close()))
		}
	})
}

// drawBatch returns a random batch, and applies it to the model.
func drawBatch(t *rapid.T, keys *rapid.Generator[[]byte], model Model) *store.Batch {
	batch, values := &store.Batch{}, rapid.StringN(0, 3, -1)
	for range rapid.IntRange(0, 4).Draw(t, "ops") {
		switch key := keys.Draw(t, "key"); rapid.IntRange(0, 3).Draw(t, "op") {
		case 2:
			model[string(key)] = values.Draw(t, "value")
			batch.Put(key, []byte(model[string(key)]))
		case 3:
			delete(model, string(key))
			batch.Delete(key)
		default:
			span := store.Span{Start: key, End: keys.Draw(t, "end")}
			model.DeleteRange(span)
			batch.DeleteRange(span)
		}
	}
	streamed := rapid.MapOfN(rapid.Map(keys, func(k []byte) string { return string(k) }), rapid.Ptr(values, true), 0, 30).Draw(t, "stream")
	for key, value := range streamed {
		if delete(model, key); value != nil {
			model[key] = *value
		}
	}
	batch.StreamBytes, batch.Stream = int64(len(streamed)), func(w store.Writer) (err error) {
		for _, key := range slices.Sorted(maps.Keys(streamed)) {
			if value := streamed[key]; value != nil {
				err = errors.Join(err, w.Put([]byte(key), []byte(*value)))
			} else {
				err = errors.Join(err, w.Delete([]byte(key)))
			}
		}
		return err
	}
	return batch
}

func testFailedBatchLeavesNothing(t *testing.T, s store.Store) {
	require.NoError(t, s.Commit(t.Context(), put("t-empty", "")))
	require.NoError(t, s.AdvanceFence(t.Context(), 10))
	require.NoError(t, s.AdvanceFence(t.Context(), 5))
	broken := errors.New("the stream broke")
	first := func(w store.Writer) error { return w.Put([]byte("t2"), nil) }
	for name, c := range map[string]struct {
		spoil func(*store.Batch)
		want  error
	}{
		"another value":   {func(b *store.Batch) { b.Expect([]byte("t-empty"), []byte("x")) }, store.ErrGuardFailed},
		"not absent":      {func(b *store.Batch) { b.Expect([]byte("t-empty"), nil) }, store.ErrGuardFailed},
		"not present":     {func(b *store.Batch) { b.Expect([]byte("t-none"), []byte{}) }, store.ErrGuardFailed},
		"at the fence":    {func(b *store.Batch) { b.TSO = 10 }, store.ErrFenced},
		"below the fence": {func(b *store.Batch) { b.TSO = 7 }, store.ErrFenced},
		"endless range":   {func(b *store.Batch) { b.DeleteRange(store.Span{Start: []byte("t")}) }, nil},
		"broken stream":   {func(b *store.Batch) { b.Stream = func(w store.Writer) error { return errors.Join(first(w), broken) } }, broken},
		"repeated key":    {func(b *store.Batch) { b.Stream = func(w store.Writer) error { return errors.Join(first(w), first(w)) } }, nil},
	} {
		batch := &store.Batch{Stream: first, StreamBytes: 2}
		c.spoil(batch)
		err := s.Commit(t.Context(), batch)
		require.Error(t, err, name)
		if c.want != nil {
			require.ErrorIs(t, err, c.want, name)
		}
		require.True(t, store.Settled(err), name)
		require.Equal(t, Model{"t-empty": ""}, ReadNewest(t, s, everything), name)
	}

	batch := &store.Batch{Stream: first, StreamBytes: 2, TSO: 11}
	batch.Expect([]byte("t-empty"), []byte{})
	batch.Expect([]byte("t-none"), nil)
	require.NoError(t, s.Commit(t.Context(), batch))
	require.Equal(t, Model{"t-empty": "", "t2": ""}, ReadNewest(t, s, everything))
}

func testRemovesOnlyUnchanged(t *testing.T, s store.Store) {
	var filling, removal store.Batch
	kept := Model{}
	for i := range 1000 {
		key := fmt.Appendf(nil, "t%04d", i)
		if i != 10 {
			filling.Put(key, []byte("old"))
		}
		switch i {
		case 400:
			kept[string(key)] = "old"
		case 0, 700:
			kept[string(key)] = "new"
			filling.Put(key, []byte("new"))
			fallthrough
		default:
			removal.Unchanged = append(removal.Unchanged, store.Op{Key: key, Value: []byte("old")})
		}
	}
	require.NoError(t, errors.Join(s.Commit(t.Context(), &filling), s.Commit(t.Context(), &removal)))
	require.Equal(t, kept, ReadNewest(t, s, everything))
}

func testStale(t *testing.T, s store.Store) {
	snap := snapshot(t, s)
	defer snap.Close()
	require.NoError(t, s.Commit(t.Context(), put("t", "")))
	require.True(t, snap.Stale())
}

func testGetMany(t *testing.T, s store.Store) {
	batch := put("t1", "one")
	batch.Put([]byte("t2"), nil)
	require.NoError(t, s.Commit(t.Context(), batch))
	snap := snapshot(t, s)
	defer snap.Close()
	values, err := snap.GetMany(t.Context(), [][]byte{[]byte("t2"), []byte("t3"), []byte("t1")})
	require.NoError(t, err)
	require.Equal(t, [][]byte{{}, nil, []byte("one")}, values)
}

func testEmptyKeyIsTheLeast(t *testing.T, s store.Store) {
	require.NoError(t, s.Commit(t.Context(), put("\x00", "first")))
	snap := snapshot(t, s)
	defer snap.Close()
	span := store.Span{Start: []byte{}, End: everything.End}
	up, down := snap.Scan(t.Context(), span, store.Forward), snap.Scan(t.Context(), span, store.Backward)
	defer up.Close()
	defer down.Close()
	require.True(t, up.Next())
	require.Equal(t, "first", string(up.Value()))
	require.True(t, up.Seek([]byte{}))
	require.Equal(t, "first", string(up.Value()))
	require.False(t, down.Seek([]byte{}))
	require.NoError(t, down.Err())
}

// fill commits count rows, in batches, whose keys cluster as those of a table do.
func fill(t *testing.T, s store.Store, count int) {
	const perBatch = 1000
	for first := 0; first < count; first += perBatch {
		var batch store.Batch
		for i := first; i < first+perBatch; i++ {
			batch.Put(fmt.Appendf(nil, "t/%03d/%08d", i%3*40, i), fmt.Appendf(nil, "%016x%016x", uint64(i)*0x9e3779b97f4a7c15, uint64(i)*0xc2b2ae3d27d4eb4f))
		}
		require.NoError(t, s.Commit(t.Context(), &batch))
	}
}

func testCancellation(t *testing.T, s store.Store) {
	const rows = 20_000
	fill(t, s, rows)
	snap := snapshot(t, s)
	defer snap.Close()
	ctx, cancel := context.WithCancelCause(t.Context())
	it := snap.Scan(ctx, everything, store.Forward)
	defer it.Close()
	require.True(t, it.Next())

	cause := errors.New("killed")
	cancel(cause)
	seen := 1
	for it.Next() {
		seen++
	}
	require.Less(t, seen, rows)
	require.ErrorIs(t, it.Err(), cause)
	_, _, err := snap.Get(ctx, []byte("t"))
	require.ErrorIs(t, err, cause)
	err = s.Commit(ctx, put("u", ""))
	require.ErrorIs(t, err, cause)
	require.True(t, store.Settled(err))
}

func testSplitSizeCompact(t *testing.T, s store.Store) {
	const rows = 60_000
	fill(t, s, rows)
	requireEvenSplit(t, s, rows)
	require.NoError(t, s.Compact(t.Context(), everything))
	requireEvenSplit(t, s, rows)

	full, err := s.Size(t.Context(), everything)
	require.NoError(t, err)
	require.Greater(t, full, uint64(rows*10))
	var wipe store.Batch
	wipe.DeleteRange(everything)
	require.NoError(t, s.Commit(t.Context(), &wipe))
	require.NoError(t, s.Compact(t.Context(), everything))
	left, err := s.Size(t.Context(), everything)
	require.NoError(t, err)
	require.Less(t, left, full/10)

	snap := snapshot(t, s)
	defer snap.Close()
	spans, err := snap.Split(t.Context(), everything, 4)
	require.NoError(t, err)
	require.Equal(t, []store.Span{everything}, spans)
}

func requireEvenSplit(t *testing.T, s store.Store, rows int) {
	const n = 4
	snap := snapshot(t, s)
	defer snap.Close()
	spans, err := snap.Split(t.Context(), everything, n)
	require.NoError(t, err)
	require.Len(t, spans, n)
	next := everything.Start
	for _, span := range spans {
		require.Equal(t, next, span.Start)
		require.InEpsilon(t, rows/n, len(Read(t, snap, span)), 0.6)
		next = span.End
	}
	require.Equal(t, everything.End, next)
}

func testReopen(t *testing.T, open Opener) {
	s := open()
	require.NoError(t, s.Commit(t.Context(), put("t", "kept")))
	require.NoError(t, s.AdvanceFence(t.Context(), 9))
	require.NoError(t, s.Close())
	require.ErrorIs(t, s.Commit(t.Context(), put("t", "late")), store.ErrClosed)
	_, err := s.Snapshot(t.Context())
	require.ErrorIs(t, err, store.ErrClosed)

	s = open()
	require.Equal(t, Model{"t": "kept"}, ReadNewest(t, s, everything))
	batch := put("t", "fenced")
	batch.TSO = 9
	require.ErrorIs(t, s.Commit(t.Context(), batch), store.ErrFenced)
	require.NoError(t, s.Close())
}
