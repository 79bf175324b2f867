package storetest

import (
	"context"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// Model is what a store.Reader ought to hold.
type Model map[string]string

// Read returns all that from holds in span.
func Read(t require.TestingT, from store.Reader, span store.Span) Model {
	m := Model{}
	it := from.Scan(context.Background(), span, store.Forward)
	for it.Next() {
		m[string(it.Key())] = string(it.Value())
	}
	require.NoError(t, it.Err())
	require.NoError(t, it.Close())
	return m
}

// ReadNewest returns all that is committed to s in span.
func ReadNewest(t require.TestingT, s store.Store, span store.Span) Model {
	snap, err := s.Snapshot(context.Background())
	require.NoError(t, err)
	defer snap.Close()
	return Read(t, snap, span)
}

// DeleteRange removes the keys in span.
func (m Model) DeleteRange(span store.Span) {
	maps.DeleteFunc(m, func(key, _ string) bool { return span.Contains([]byte(key)) })
}

// Keys returns the keys in span, in the order of a scan.
func (m Model) Keys(span store.Span, dir store.Direction) []string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(key string) bool { return !span.Contains([]byte(key)) })
	if dir == store.Backward {
		slices.Reverse(keys)
	}
	return keys
}

// Check holds from to the model, in a random Get and a random scan with seeks.
func (m Model) Check(t *rapid.T, from store.Reader, keys *rapid.Generator[[]byte]) {
	key := keys.Draw(t, "get")
	value, found, err := from.Get(context.Background(), key)
	require.NoError(t, err)
	want, present := m[string(key)]
	require.Equal(t, present, found)
	require.Equal(t, present, value != nil)
	require.Equal(t, want, string(value))

	span := store.Span{Start: keys.Draw(t, "start"), End: keys.Draw(t, "end")}
	dir := rapid.SampledFrom([]store.Direction{store.Forward, store.Backward}).Draw(t, "direction")
	it := from.Scan(context.Background(), span, dir)
	defer it.Close()
	m.checkScan(t, it, m.Keys(span, dir), dir, keys)
	require.NoError(t, it.Err())
}

func (m Model) checkScan(t *rapid.T, it store.Iterator, all []string, dir store.Direction, keys *rapid.Generator[[]byte]) {
	rest := all
	for range rapid.IntRange(1, 20).Draw(t, "moves") {
		move := it.Next
		if rapid.IntRange(0, 4).Draw(t, "move") == 4 {
			target := keys.Draw(t, "seek")
			rest = slices.DeleteFunc(slices.Clone(all), func(key string) bool { return (key < string(target)) == (dir == store.Forward) })
			move = func() bool { return it.Seek(target) }
		}
		require.Equal(t, len(rest) > 0, move())
		if len(rest) > 0 {
			require.Equal(t, rest[0], string(it.Key()))
			require.Equal(t, m[rest[0]], string(it.Value()))
			rest = rest[1:]
		}
	}
}

// ShortKeys generates keys under prefix that often collide or start one another.
func ShortKeys(prefix string) *rapid.Generator[[]byte] {
	suffixes := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'k', 0xff}), 0, 3)
	return rapid.Map(suffixes, func(suffix []byte) []byte { return append([]byte(prefix), suffix...) })
}
