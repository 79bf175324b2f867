package codec

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var anyForms = rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(shapes))), 1, 12)

func drawCells(t *rapid.T, forms []Form) []Cell {
	cells := make([]Cell, len(forms))
	for i, form := range forms {
		spare := 64 - 8*shapes[form].width
		switch {
		case rapid.IntRange(0, 4).Draw(t, "null") == 0:
			cells[i].Null = true
		case form == Bytes:
			cells[i] = BytesCell(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'a', 0xff}), 0, 4).Draw(t, "bytes"))
		case form == Float:
			cells[i].Bits = math.Float64bits(rapid.Float64().Draw(t, "float"))
		case form.IsSigned():
			cells[i].Bits = uint64(rapid.Int64Range(math.MinInt64>>spare, math.MaxInt64>>spare).Draw(t, "int"))
		default:
			cells[i].Bits = rapid.Uint64Max(math.MaxUint64>>spare).Draw(t, "uint")
		}
	}
	return cells
}

func compareCells(form Form, a, b Cell) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null:
		return -1
	case b.Null:
		return 1
	case form == Bytes:
		return bytes.Compare(a.Bytes(), b.Bytes())
	case form == Float:
		return cmp.Compare(math.Float64frombits(a.Bits), math.Float64frombits(b.Bits))
	case form.IsSigned():
		return cmp.Compare(int64(a.Bits), int64(b.Bits))
	}
	return cmp.Compare(a.Bits, b.Bits)
}

func TestRowsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		forms := anyForms.Draw(t, "forms")
		layout, cells := NewLayout(rapid.Uint32().Draw(t, "number"), forms), drawCells(t, forms)
		row := layout.Encode([]byte("an old buffer"), cells)
		require.NoError(t, layout.Check(row))
		for i, form := range forms {
			require.Zero(t, compareCells(form, cells[i], layout.Field(i).Cell(row)))
		}
	})
}

func TestKeysSortAsTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		forms := anyForms.Draw(t, "forms")
		a, b := drawCells(t, forms), drawCells(t, forms)
		var keyA, keyB []byte
		want := 0
		for i, form := range forms {
			part, start := NewKeyPart(form, true), len(keyA)
			keyA, keyB = part.Append(keyA, a[i]), part.Append(keyB, b[i])
			n, ok := part.Len(append(slices.Clone(keyA[start:]), 0, 1, 0))
			require.True(t, ok)
			require.Len(t, keyA[start:], n)
			want = cmp.Or(want, compareCells(form, a[i], b[i]))
		}
		require.Equal(t, want, bytes.Compare(keyA, keyB))
	})
}

func TestWeightsSortAsTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var weights [2][]int32
		var encoded [2][]byte
		for i := range weights {
			weights[i] = rapid.SliceOfN(rapid.Int32(), 0, 3).Draw(t, "weights")
			for _, w := range weights[i] {
				encoded[i] = AppendWeight(encoded[i], w)
			}
		}
		require.Equal(t, slices.Compare(weights[0], weights[1]), bytes.Compare(encoded[0], encoded[1]))
	})
}

var pinnedForms = []Form{Int32, Bytes, Float, Uint8, Bytes}

func TestBytesOnDisk(t *testing.T) {
	cells := []Cell{{Bits: math.MaxUint64 - 1}, {text: "a\x00"}, {Bits: math.Float64bits(1)}, {Null: true}, {text: "z"}}
	require.Equal(t, "0107"+"08"+"feffffff"+"000000000000f03f"+"00"+"16000000"+"6100"+"7a",
		hex.EncodeToString(NewLayout(7, pinnedForms).Encode(nil, cells)))

	key := SpaceID(5).Prefix()
	for i, form := range pinnedForms {
		key = NewKeyPart(form, i == 3).Append(key, cells[i])
	}
	require.Equal(t, "640000000000000005"+"7ffffffe"+"6100ff0001"+"bff0000000000000"+"00"+"7a0001", hex.EncodeToString(key))
}

func TestNewerRowFormatIsRefusedByName(t *testing.T) {
	require.ErrorContains(t, NewLayout(1, pinnedForms).Check([]byte{2, 1}), "row format 2 is newer")
}

func FuzzCheckedRowsCanBeRead(f *testing.F) {
	layout := NewLayout(7, pinnedForms)
	f.Add(layout.Encode(nil, []Cell{{}, {text: "ab"}, {}, {}, {text: "c"}}))
	f.Fuzz(func(t *testing.T, row []byte) {
		if layout.Check(row) != nil {
			return
		}
		cells := make([]Cell, len(pinnedForms))
		for i := range cells {
			cells[i] = layout.Field(i).Cell(row)
		}
		require.LessOrEqual(t, len(layout.Encode(nil, cells)), len(row))
	})
}
