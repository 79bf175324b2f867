package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// throughBytes merges some sketches as they are read back.
func throughBytes(t *testing.T, parts ...Sketch) (all Sketch) {
	for _, part := range parts {
		parsed, err := Parse(part.Append(nil))
		require.NoError(t, err)
		if all == nil {
			all = parsed
		} else {
			require.NoError(t, Merge(all, parsed))
		}
	}
	return all
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sign := range []float64{1, -1} {
		for _, count := range []int{2, 3, 10, 5000} {
			whole, halves, values := NewQuantiles(), [2]*Quantiles{NewQuantiles(), NewQuantiles()}, make([]float64, count)
			for i := range values {
				values[i] = sign * math.Exp(20*random.NormFloat64()) * float64(min(i, 1))
				whole.Add(values[i])
				halves[i%2].Add(values[i])
			}
			require.Equal(t, whole.Append(nil), throughBytes(t, halves[1], halves[0]).Append(nil))
			slices.Sort(values)
			for _, p := range []float64{0, 0.01, 0.25, 0.5, 0.95, 0.999, 1} {
				rank, part := math.Modf(p * float64(count-1))
				want := values[int(rank)]*(1-part) + values[min(int(rank)+1, count-1)]*part
				require.InDelta(t, want, whole.Percentile(p), math.Abs(want)/100, "%v of %d", p, count)
			}
		}
	}
}

func TestDistinctCountsHaveAStandardErrorUnderOnePercent(t *testing.T) {
	var squares, trials float64
	for count := 1; count < 300_000; count += 1 + count/6 {
		var whole, odd, low Distinct
		for i := range count {
			value := strconv.AppendInt(nil, int64(count)<<32+int64(i), 10)
			if whole.Add(value); i%2 == 1 || i > count/2 {
				odd.Add(value)
			}
			if i <= count/2 {
				low.Add(value)
			}
		}
		require.Equal(t, whole.Append(nil), throughBytes(t, &odd, &low).Append(nil))
		if relative := float64(whole.Count())/float64(count) - 1; count > mostHashes {
			squares, trials = squares+relative*relative, trials+1
		} else {
			require.Zero(t, relative)
		}
	}
	require.Less(t, math.Sqrt(squares/trials), 0.01)
}

func TestStoredBytes(t *testing.T) {
	var d Distinct
	d.Add([]byte("a")) // whose XXH64 is published
	content, _ := codec.Unseal(nil, d.Append(nil))
	require.Equal(t, "\xc5sk\x01h\xd2\x4e\xc4\xf1\xa9\x8c\x6e\x5b", string(content))
	_, err := Parse(codec.Seal(nil, []byte("\xc5sk\x02h")))
	require.ErrorContains(t, err, "version 2")
}

// FuzzParse gives each input a checksum that holds.
func FuzzParse(f *testing.F) {
	q := NewQuantiles()
	q.Add(-3)
	q.Add(1e9)
	whole, _ := codec.Unseal(nil, q.Append(nil))
	f.Add(whole[len(magic)+1], whole[len(magic)+2:])
	f.Add(byte(hashesKind), []byte("12345678"))
	f.Fuzz(func(t *testing.T, kind byte, content []byte) {
		switch s, _ := Parse(seal(nil, kind, content)); s := s.(type) {
		case *Quantiles:
			require.False(t, math.IsNaN(s.Percentile(0.5)))
		case *Distinct:
			require.GreaterOrEqual(t, s.Count(), int64(0))
		}
	})
}
