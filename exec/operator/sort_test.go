package operator

import (
	"context"
	"math"
	"sort"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/sorters"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/budget"
)

// samples are values of some types, with ties, extremes, and Go types that an expression should not give but may.
var samples = []struct {
	valueType sql.Type
	values    []any
}{
	{types.Int64, []any{int64(math.MinInt64), int8(-1), int32(0), int64(0), true, int64(math.MaxInt64), float64(7)}},
	{types.Uint64, []any{uint8(0), uint64(1), uint64(math.MaxUint64), uint64(1 << 63)}},
	{types.Float64, []any{-1e300, math.Copysign(0, -1), 0.0, float32(0.5), 1e-300, int8(3)}},
	{types.MustCreateDecimalType(10, 2), []any{apd.New(-5, 0), apd.New(150, -2), apd.New(15, -1), int8(2)}},
	{types.LongText, []any{"", "\x00", "abcdefgh", "abcdefgh\x00", "abcdefghA", "B", "é"}},
	{types.MustCreateString(sqltypes.VarChar, 20, sql.Collation_utf8mb4_0900_ai_ci), []any{"", "a", "Á", "B", "aaaaaaaaab", "AAAAAAAAAC"}},
	{types.LongBlob, []any{[]byte{}, []byte{0}, []byte{0xff}, "a"}},
	{types.DatetimeMaxPrecision, []any{types.ZeroTime, time.Unix(-1, 0).UTC(), time.Unix(0, 1000).UTC(), time.Unix(0, 2000).UTC(), "2024-01-01"}},
}

func TestSortAgreesWithTheEngine(t *testing.T) {
	pool := budget.NewPool(1 << 30)
	ctx := sql.NewContext(context.WithValue(t.Context(), budget.Key{}, pool.NewBudget(1<<30)))
	rapid.Check(t, func(t *rapid.T) {
		rows := make([]sql.Row, rapid.IntRange(0, 120).Draw(t, "rows"))
		var conditions sql.SortConditions
		for column, sample := range rapid.SliceOfN(rapid.SampledFrom(samples), 1, 3).Draw(t, "columns") {
			order := rapid.SampledFrom([]sql.SortOrder{sql.Ascending, sql.Descending}).Draw(t, "order")
			conditions = append(conditions, sql.SortCondition{Expr: expression.NewGetField(column, sample.valueType, "c", true), Order: order})
			values := append([]any{nil}, sample.values[:len(sample.values)-rapid.IntRange(0, 1).Draw(t, "without the last")]...)
			for i := range rows {
				rows[i] = append(rows[i], rapid.SampledFrom(values).Draw(t, "value"))
			}
		}
		for i := range rows {
			rows[i] = append(rows[i], i)
		}
		limit := rapid.SampledFrom([]int64{0, 1, 5, 40, noLimit}).Draw(t, "limit")
		got, err := sql.RowIterToRows(ctx, newSortIter(ctx, sql.RowsToRowIter(rows...), conditions, limit))
		require.NoError(t, err)
		require.Zero(t, pool.Used())

		engine := sorters.NewRowSorterWithRows(ctx, conditions, rows)
		sort.Stable(engine)
		require.NoError(t, engine.GetError())
		require.Equal(t, append([]sql.Row(nil), rows[:min(int64(len(rows)), limit)]...), got)
	})
}

func TestAKillEndsASortHalfway(t *testing.T) {
	ctx, kill := context.WithCancel(t.Context())
	places := make([]place, 100_000)
	for i := range places {
		places[i].row = i * 7919 % len(places)
	}
	compared := 0
	err := sortPlaces(sql.NewContext(ctx), places, func(_, _ place) (int, error) {
		if compared++; compared == 10_000 {
			kill()
		}
		return 0, nil
	})
	kill()
	require.ErrorIs(t, err, context.Canceled)
	require.Less(t, compared, 11_000)
}
