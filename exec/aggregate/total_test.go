package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/require"
)

func TestExactTotalsAreThoseOfRationals(t *testing.T) {
	random, ctx := rand.New(rand.NewPCG(1, 2)), sql.NewEmptyContext()
	for range 200 {
		running, sums := []Total{{Exact: true}}, []*big.Rat{{}}
		for range 12 {
			term := apd.New([]int64{random.Int64N(2000) - 1000, math.MaxInt64, math.MinInt64}[random.IntN(3)], -random.Int32N(3))
			exact, _ := new(big.Rat).SetString(term.Text('f'))
			next := running[len(running)-1]
			require.NoError(t, next.Add(ctx, term))
			running, sums = append(running, next), append(sums, exact.Add(exact, sums[len(sums)-1]))
		}
		from := random.IntN(12)
		frame := running[12]
		require.NoError(t, frame.Merge(running[from].Negated()))
		sum, err := frame.Sum()
		require.NoError(t, err)
		got, _ := new(big.Rat).SetString(sum.(*apd.Decimal).Text('f'))
		require.Equal(t, new(big.Rat).Sub(sums[12], sums[from]).String(), got.String())
		require.EqualValues(t, 12-from, frame.Count)
	}
}

func TestFloatTotalsKeepWhatRoundingLoses(t *testing.T) {
	var first, second Total
	first.AddFloat(1e16)
	first.AddFloat(1)
	second.AddFloat(1)
	second.AddFloat(-1e16)
	require.NoError(t, first.Merge(&second))
	average, err := first.Average()
	require.NoError(t, err)
	require.Equal(t, 0.5, average)

	first.AddFloat(math.MaxFloat64)
	first.AddFloat(math.MaxFloat64)
	_, err = first.Sum()
	require.ErrorContains(t, err, "out of range")
}
