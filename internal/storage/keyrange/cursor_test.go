package keyrange_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/keyrange"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

var (
	part = codec.NewKeyPart(codec.Bytes, false)
	// values are in order, and have the bytes that the encoding escapes.
	values = []string{"", "\x00", "\x00\x00", "a", "a\x00", "a\xff", "b", "\xff", "\xff\xff"}
)

func encode(key []byte, value int) []byte {
	return part.Append(slices.Clip(key), codec.BytesCell([]byte(values[value])))
}

// drawColumn returns a restriction, and which of the values meet it.
func drawColumn(t *rapid.T) (keyrange.Column, []bool) {
	wanted := rapid.SliceOfN(rapid.Bool(), len(values), len(values)).Draw(t, "wanted")
	column := keyrange.Column{Part: part}
	for low := 0; low < len(values); low++ {
		if !wanted[low] {
			continue
		}
		high := low
		for high+1 < len(values) && wanted[high+1] {
			high++
		}
		interval := keyrange.Interval{Low: encode(nil, low), High: encode(nil, high)}
		if rapid.Bool().Draw(t, "open") {
			interval = keyrange.Interval{}
			if low > 0 {
				interval.Low, interval.LowOpen = encode(nil, low-1), true
			}
			if high+1 < len(values) {
				interval.High, interval.HighOpen = encode(nil, high+1), true
			}
		}
		column.Intervals, low = append(column.Intervals, interval), high
	}
	return column, wanted
}

func TestScanEqualsAFilter(t *testing.T) {
	prefix, db := []byte("t"), storetest.InMemory(t)
	var (
		rows  [][3]int
		batch store.Batch
	)
	keyOf := func(row [3]int) []byte { return encode(encode(encode(prefix, row[0]), row[1]), row[2]) }
	for i, n := 0, len(values); i < n*n*n; i++ {
		if i%7 != 0 {
			rows = append(rows, [3]int{i / n / n, i / n % n, i % n})
			batch.Put(keyOf(rows[len(rows)-1]), []byte{})
		}
	}
	require.NoError(t, db.Commit(t.Context(), &batch))
	snapshot, err := db.Snapshot(t.Context())
	require.NoError(t, err)
	defer snapshot.Close()

	rapid.Check(t, func(t *rapid.T) {
		box, inside := keyrange.Box{Prefix: prefix}, slices.Clone(rows)
		for i := range rapid.IntRange(0, 3).Draw(t, "columns") {
			column, wanted := drawColumn(t)
			box.Columns = append(box.Columns, column)
			inside = slices.DeleteFunc(inside, func(row [3]int) bool { return !wanted[row[i]] })
		}
		var want, held, got [][]byte
		for _, row := range inside {
			want = append(want, keyOf(row))
		}
		for _, row := range rows {
			if key := keyOf(row); box.Holds(key) {
				held = append(held, key)
			}
		}
		require.Equal(t, want, held)

		direction := rapid.SampledFrom([]store.Direction{store.Forward, store.Backward}).Draw(t, "direction")
		if span, ok := box.Span(); ok {
			keys := box.Scan(t.Context(), snapshot, span, direction)
			defer keys.Close()
			for keys.Next() {
				got = append(got, slices.Clone(keys.Key()))
			}
			require.NoError(t, keys.Err())
		}
		if direction == store.Backward {
			slices.Reverse(got)
		}
		require.Equal(t, want, got)
	})
}
