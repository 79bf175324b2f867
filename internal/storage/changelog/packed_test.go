package changelog_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

var shape = (&column.Shape{Forms: []codec.Form{codec.Int64, codec.Bytes}, Key: []column.Part{{Column: 0}}, Fields: 2, Layout: 1}).Compile()

func image(layout uint32, id int, text string) (key, row []byte) {
	cells := []codec.Cell{{Bits: uint64(id)}, codec.BytesCell([]byte(text))}
	cells[1].Null = text == ""
	return codec.NewKeyPart(codec.Int64, false).Append(nil, cells[0]), codec.NewLayout(layout, shape.Forms).Encode(nil, cells)
}

func pack(t require.TestingT, entries []changelog.Entry) *store.Batch {
	var sink batchSink
	w := changelog.NewWriter(&sink, 1, 1)
	w.Pack(shape, 5)
	for _, e := range entries {
		require.NoError(t, w.Add(e.Seq, e.Change))
	}
	require.NoError(t, w.Close())
	return &sink.Batch
}

func TestPackedRecordsGiveWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var want []changelog.Entry
		for seq := range rapid.IntRange(1, 30).Draw(r, "changes") {
			id, layout := rapid.IntRange(-3, 3).Draw(r, "id"), rapid.SampledFrom([]uint32{1, 1, 1, 1, 2}).Draw(r, "layout")
			key, before := image(layout, id, rapid.StringMatching("[ab]{0,2}").Draw(r, "text"))
			_, after := image(1, id, "new")
			newKey, moved := image(1, id+1, "moved")
			want = append(want, changelog.Entry{TSO: 1, Seq: uint64(2 * seq), Change: rapid.SampledFrom([]changelog.Change{
				{Key: key, After: before}, {Key: key, Before: before}, {Key: key, Before: before, After: after}, {Key: key, NewKey: newKey, Before: before, After: moved},
			}).Draw(r, "change")})
		}
		s := storetest.InMemory(t)
		require.NoError(r, s.Commit(t.Context(), pack(r, want)))
		got, err := read(t, s, 1, 0, 2)
		require.NoError(r, err)
		require.Equal(r, want, got)
	})
}

// FuzzPacked gives each input a checksum that holds, to reach what lies behind that.
func FuzzPacked(f *testing.F) {
	s := storetest.InMemory(f)
	key, before := image(1, 1, "a")
	_, after := image(1, 1, "")
	sealed := pack(f, []changelog.Entry{{Change: changelog.Change{Key: key, After: before}}, {Seq: 1, Change: changelog.Change{Key: key, Before: before, After: after}}}).Ops[0].Value
	chunk, ok := codec.Unseal(nil, sealed)
	require.True(f, ok)
	f.Add(chunk[1:])
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := readChunk(t, s, codec.Seal(nil, append([]byte{chunk[0]}, content...))); err != nil {
			require.ErrorIs(t, err, codec.ErrCorrupt)
		}
	})
}
