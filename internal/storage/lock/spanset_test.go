package lock

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func spanOf(start, end int) Span {
	return Span{Start: binary.BigEndian.AppendUint32(nil, uint32(start)), End: binary.BigEndian.AppendUint32(nil, uint32(end))}
}

func TestSpanSetIsExactWhileSmall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set spanSet
		var model [110]bool
		for range rapid.IntRange(0, 30).Draw(t, "spans") {
			start, length := rapid.IntRange(0, 99).Draw(t, "start"), rapid.IntRange(1, 9).Draw(t, "length")
			set.add(spanOf(start, start+length), new(arena))
			for i := range length {
				model[start+i] = true
			}
		}
		for i, held := range model {
			require.Equal(t, held, set.overlaps(spanOf(i, i+1)), i)
		}
	})
}

func TestFullSpanSetLosesNothing(t *testing.T) {
	const series, readings, stride = 100, 200, 1 << 16
	var set spanSet
	var memory arena
	at := func(s, r int) Span { return spanOf(s*stride+2*r+stride/2, s*stride+2*r+stride/2+1) }
	for r := range readings {
		for s := range series {
			set.add(at(s, r), &memory)
		}
	}
	require.Len(t, set, mostSpans)
	for s := range series {
		require.False(t, set.overlaps(spanOf(s*stride, s*stride+stride/2)), "the past of a series stays free")
		for r := range readings {
			require.True(t, set.overlaps(at(s, r)))
		}
	}
}
