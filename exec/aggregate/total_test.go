package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/exec/vector"
)

// inHalves adds the terms to two states, and merges those.
func inHalves(t *testing.T, name string, of sql.Type, terms []vector.Value) (vector.Value, error) {
	t.Helper()
	ctx := sql.NewEmptyContext()
	f, err := Bind(ctx, name, expression.NewLiteral(nil, of))
	require.NoError(t, err)
	in, out := vector.New(vector.TypeOf(of, nil)), vector.New(vector.TypeOf(f.Type, nil))
	in.Reset(len(terms))
	out.Reset(1)
	for i, term := range terms {
		require.NoError(t, in.Set(ctx, i, term))
	}
	var states []State
	for _, rows := range [][]int32{vector.Span(0, len(terms)/2), vector.Span(len(terms)/2, len(terms))} {
		state := f.New([]*vector.Type{in.Type})
		state.Resize(1)
		require.NoError(t, state.Add(ctx, []*vector.Vector{in}, rows, make([]int32, len(rows))))
		states = append(states, state)
	}
	require.NoError(t, states[0].Merge(states[1], []int32{0}))
	err = states[0].Result(ctx, 0, out, 0)
	return out.Value(0), err
}

func TestExactTotalsAreThoseOfRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		terms, want := make([]vector.Value, 12), new(big.Rat)
		for i := range terms {
			term := apd.New([]int64{random.Int64N(2000) - 1000, math.MaxInt64, math.MinInt64}[random.IntN(3)], -random.Int32N(3))
			exact, _ := new(big.Rat).SetString(term.Text('f'))
			terms[i], want = term, want.Add(want, exact)
		}
		sum, err := inHalves(t, "SUM", types.MustCreateDecimalType(30, 2), terms)
		require.NoError(t, err)
		got, _ := new(big.Rat).SetString(sum.(*apd.Decimal).Text('f'))
		require.Equal(t, want.String(), got.String())
	}
}

func TestFloatTotalsKeepWhatRoundingLoses(t *testing.T) {
	average, err := inHalves(t, "AVG", types.Float64, []vector.Value{1e16, 1.0, 1.0, -1e16})
	require.NoError(t, err)
	require.Equal(t, 0.5, average)

	_, err = inHalves(t, "SUM", types.Float64, []vector.Value{math.MaxFloat64, math.MaxFloat64})
	require.ErrorContains(t, err, "out of range")
}
