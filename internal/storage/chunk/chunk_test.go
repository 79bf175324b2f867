package chunk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

const space codec.SpaceID = 7

var (
	shape  = (&column.Shape{Forms: []codec.Form{codec.Int16, codec.Int64, codec.Bytes}, Key: []column.Part{{Column: 0}, {Column: 1}}, Fields: 3, Layout: 1}).Compile()
	layout = codec.NewLayout(1, shape.Forms)
	whole  = store.PrefixSpan(space.Prefix())
)

func readingKey(series, at int) []byte {
	key := codec.NewKeyPart(codec.Int16, false).Append(space.Prefix(), codec.Cell{Bits: uint64(series)})
	return codec.NewKeyPart(codec.Int64, false).Append(key, codec.Cell{Bits: uint64(at)})
}

// readings is a Store beside a plain map of what it should hold.
type readings struct {
	t     require.TestingT
	ctx   context.Context
	store *Store
	model map[string]string
	wrote int
}

func newReadings(ctx context.Context, t require.TestingT, raw store.Store, rows int) *readings {
	return &readings{t: t, ctx: ctx, store: New(raw, Options{Rows: rows, CacheBytes: 1 << 20}), model: map[string]string{}}
}

// write commits values by their series and time. An empty one deletes.
func (r *readings) write(values map[[2]int]string) {
	rows := map[string]string{}
	for at, value := range values {
		key := string(readingKey(at[0], at[1]))
		if delete(r.model, key); value != "" {
			r.model[key] = string(layout.Encode(nil, []codec.Cell{{Bits: uint64(at[0])}, {Bits: uint64(at[1])}, codec.BytesCell([]byte(value))}))
		}
		rows[key] = r.model[key]
	}
	require.NoError(r.t, r.store.Commit(r.ctx, &store.Batch{Stream: func(to store.Writer) (err error) {
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			if rows[key] == "" {
				err = cmp.Or(err, to.Delete([]byte(key)))
			} else {
				err = cmp.Or(err, to.Put([]byte(key), []byte(rows[key])))
			}
		}
		return err
	}}))
}

// settle calls meanwhile whenever it has read a loose row, and has yet to commit that.
func (r *readings) settle(how Thoroughness, meanwhile func()) error {
	return r.store.Settle(r.ctx, Settling{
		Space: space, Shape: shape, Thoroughness: how, AwaitCommits: func(context.Context) error { return nil }, Wrote: func(rows int) { r.wrote += rows },
		Convert: func(row []byte) ([]byte, error) {
			meanwhile()
			return row, nil
		},
	})
}

func (r *readings) view(read func(*Snapshot)) {
	require.NoError(r.t, r.store.View(r.ctx, func(snap *Snapshot) error {
		read(snap)
		return nil
	}))
}

func (r *readings) directory() (d *Directory) {
	r.view(func(snap *Snapshot) {
		var err error
		d, err = snap.Directory(r.ctx, space)
		require.NoError(r.t, err)
	})
	return d
}

// checkScan moves an iterator at random, beside a place in the model's keys.
func (r *readings) checkScan(t *rapid.T, snap *Snapshot, key *rapid.Generator[[]byte]) {
	span, backward := store.Span{Start: key.Draw(t, "start"), End: key.Draw(t, "end")}, rapid.Bool().Draw(t, "backward")
	if rapid.Bool().Draw(t, "whole") {
		span = whole
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(r.model)), func(key string) bool { return !span.Contains([]byte(key)) })
	dir, at, step := store.Forward, -1, 1
	if backward {
		dir, at, step = store.Backward, len(keys), -1
	}
	rows := snap.Scan(r.ctx, span, dir)
	defer rows.Close()
	for _, seeks := range rapid.SliceOfN(rapid.IntRange(0, 9), 20, 60).Draw(t, "moves") {
		var valid bool
		if at += step; seeks == 9 || at < -1 || at > len(keys) {
			to := key.Draw(t, "to")
			at, _ = slices.BinarySearch(keys, string(to))
			at, valid = at+min(step, 0), rows.Seek(to)
		} else {
			valid = rows.Next()
		}
		require.NoError(t, rows.Err())
		require.Equal(t, at >= 0 && at < len(keys), valid)
		if valid {
			require.Equal(t, []string{keys[at], r.model[keys[at]]}, []string{string(rows.Key()), string(rows.Value())})
		}
	}
}

// checkSelect wants the rows of one time, and so must be given at least those, and nothing that is not there.
func (r *readings) checkSelect(t *rapid.T, snap *Snapshot, at int) {
	rank := codec.SignedOrder.Rank(uint64(at))
	sieve := &column.Sieve{Order: codec.SignedOrder, Ranks: []column.Bounds{{Least: rank, Greatest: rank}}}
	selection := Selection{Span: whole, AnyOrder: rapid.Bool().Draw(t, "any order"), Tests: func(*column.Shape) []Test { return []Test{{1, sieve}} }}
	rows, given := &iterator{Cursor: snap.Select(r.ctx, selection, snap.Snapshot.Scan(r.ctx, whole, store.Forward))}, map[string]bool{}
	for rows.Next() {
		require.Equal(t, r.model[string(rows.Key())], string(rows.Value()))
		require.False(t, given[string(rows.Key())])
		given[string(rows.Key())] = true
	}
	require.NoError(t, cmp.Or(rows.Err(), rows.Close()))
	for key, row := range r.model {
		require.True(t, given[key] || layout.Field(1).Bits([]byte(row)) != uint64(at))
	}
}

func TestSettlingChangesNothingThatCanBeRead(t *testing.T) {
	raw := storetest.InMemory(t)
	if pgtest.Chosen() {
		var err error
		raw, err = postgres.Open(t.Context(), pgtest.Database(t), postgres.Options{Patience: time.Minute})
		require.NoError(t, errors.Join(err, store.CheckFormat(t.Context(), raw)))
		defer raw.Close()
	}
	place := rapid.Custom(func(t *rapid.T) [2]int {
		return [2]int{rapid.IntRange(-1, 2).Draw(t, "series"), rapid.IntRange(-3, 20).Draw(t, "time")}
	})
	key := rapid.Custom(func(t *rapid.T) []byte {
		at := place.Draw(t, "place")
		return append(readingKey(at[0], at[1]), 0)[:codec.SpacePrefixLen+rapid.SampledFrom([]int{10, 10, 10, 11, 2, 1}).Draw(t, "length")]
	})
	writes := rapid.MapOfN(place, rapid.SampledFrom([]string{"a", "b", "c\x00", ""}), 1, 20)
	ctx, mostRuns := t.Context(), 0
	rapid.Check(t, func(t *rapid.T) {
		var empty store.Batch
		for _, span := range Spans(space) {
			empty.DeleteRange(span)
		}
		require.NoError(t, raw.Commit(ctx, &empty))
		r := newReadings(ctx, t, raw, rapid.SampledFrom([]int{2, 5, 16}).Draw(t, "rows"))
		for range 10 {
			r.write(writes.Draw(t, "writes"))
			if how := Thoroughness(rapid.IntRange(0, 6).Draw(t, "how")); how < 5 {
				racing := writes.Draw(t, "racing")
				require.NoError(t, r.settle([]Thoroughness{WhatPays, WhatPays, AllKeys, AllKeys, OneRun}[how], sync.OnceFunc(func() { r.write(racing) })))
			}
			mostRuns = max(mostRuns, r.directory().Runs())
			r.view(func(snap *Snapshot) {
				r.checkScan(t, snap, key)
				r.checkSelect(t, snap, place.Draw(t, "wanted")[1])
				require.NoError(t, snap.Uncached().Verify(ctx, space))
			})
			for _, wanted := range rapid.SliceOfN(key, 5, 5).Draw(t, "keys") {
				value, _, err := store.Get(ctx, r.store.Whole(), wanted)
				require.NoError(t, err)
				require.Equal(t, r.model[string(wanted)], string(value))
			}
		}
	})
	require.Greater(t, mostRuns, 2)
}

func TestAppendsToManySeriesAreWrittenFewTimes(t *testing.T) {
	const series, rounds = 40, 300
	r := newReadings(t.Context(), t, storetest.InMemory(t), 64)
	for round := range rounds {
		values := map[[2]int]string{}
		for one := range series {
			values[[2]int{one, round}] = "v"
		}
		r.write(values)
		require.NoError(t, r.settle(WhatPays, func() {}))
	}
	require.EqualValues(t, series*rounds, r.directory().Rows)
	require.Less(t, r.directory().Runs(), 12)
	require.Less(t, r.wrote, 6*series*rounds)
}

func TestSettlingThatIsCutShortLeavesNothingBehind(t *testing.T) {
	r, random := newReadings(t.Context(), t, storetest.InMemory(t), 64), rand.New(rand.NewPCG(1, 1))
	for round := range 2 {
		values := map[[2]int]string{}
		for one := range 100 {
			long := make([]byte, 30<<10)
			for i := range long {
				long[i] = byte(random.Uint32())
			}
			values[[2]int{one, round}] = string(long)
		}
		r.write(values)
		require.NoError(t, r.settle(AllKeys, func() {}))
	}
	raw, left := r.store.Store, 2 // the mark, and the first columns of the merge
	r.store.Store = failing{raw, &left}
	require.ErrorIs(t, r.settle(OneRun, func() {}), store.ErrDiskFull)
	r.store.Store = raw
	stored := func() (size int64) {
		r.view(func(snap *Snapshot) {
			require.NoError(t, snap.Verify(t.Context(), space))
			require.NoError(t, store.Each(t.Context(), snap, Spans(space)[1], func(_, value []byte) error { size += int64(len(value)); return nil }))
		})
		return size
	}
	require.Greater(t, stored(), r.directory().Bytes+1<<20)
	require.NoError(t, r.settle(WhatPays, func() {}))
	require.LessOrEqual(t, stored(), r.directory().Bytes)
}

// failing takes so many batches.
type failing struct {
	store.Store
	left *int
}

func (f failing) Commit(ctx context.Context, batch *store.Batch) error {
	if *f.left--; *f.left < 0 {
		return store.ErrDiskFull
	}
	return f.Store.Commit(ctx, batch)
}

func TestAnyDamageIsAnErrorThatNamesItsTable(t *testing.T) {
	raw := storetest.InMemory(t)
	r := newReadings(t.Context(), t, raw, 2)
	r.write(map[[2]int]string{{1, 1}: "a", {1, 2}: "b", {2, 1}: "c"})
	require.NoError(t, r.settle(AllKeys, func() {}))
	stored := map[string][]byte{}
	r.view(func(snap *Snapshot) {
		all := store.Span{Start: keyOf(space, headKind), End: Spans(space)[1].End}
		require.NoError(t, store.Each(t.Context(), snap, all, func(key, value []byte) error { stored[string(key)] = bytes.Clone(value); return nil }))
	})
	require.Len(t, stored, 1+2+2*3)
	for key, value := range stored {
		for at := range len(value) + 1 {
			var damage, repair store.Batch
			if spoiled := bytes.Clone(value); at < len(value) {
				spoiled[at] ^= 1 << (at % 8)
				damage.Put([]byte(key), spoiled)
			} else {
				damage.Delete([]byte(key))
			}
			require.NoError(t, raw.Commit(t.Context(), &damage))
			err := New(raw, Options{Describe: func(context.Context, store.Reader, codec.SpaceID) string { return "table t" }}).View(t.Context(), func(snap *Snapshot) error {
				return store.Each(t.Context(), snap, whole, func(_, _ []byte) error { return nil })
			})
			require.ErrorIs(t, err, codec.ErrCorrupt, "%x at %d", key, at)
			require.ErrorContains(t, err, "table t")
			repair.Put([]byte(key), value)
			require.NoError(t, raw.Commit(t.Context(), &repair))
		}
	}
}

func FuzzEntry(f *testing.F) {
	f.Add((&Chunk{Shape: shape, Rows: 2, First: readingKey(1, 1), Last: readingKey(1, 2), Summaries: make([]column.Summary, 3)}).encode())
	f.Fuzz(func(t *testing.T, content []byte) {
		c, err := parseChunk(content, space.Prefix(), nil)
		if err != nil {
			require.ErrorIs(t, err, codec.ErrCorrupt)
			return
		}
		new(run).add(c, 0)
		again, err := parseChunk(c.encode(), space.Prefix(), c.Shape)
		require.NoError(t, err)
		require.Equal(t, c, again)
	})
}
