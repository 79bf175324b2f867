package rollup

import (
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// filter passes the rows in which a numeric or time column lies in one of some
// ranges. Such a column has too many values to make fine groups of.
type filter struct {
	field  *codec.Field
	order  ordering
	ranges [][2]uint64 // of ranks, both ends included
}

// ordering turns a column's Bits into a rank, which sorts as an unsigned number.
type ordering struct {
	flip  uint64
	float bool
}

const signBit = 1 << 63

func orderingOf(t *coltype.Type) (ordering, bool) {
	switch t.Class {
	case coltype.Float:
		return ordering{float: true}, true
	case coltype.Integer, coltype.Decimal, coltype.Local, coltype.Instant:
		if t.Form.IsSigned() {
			return ordering{flip: signBit}, true
		}
		return ordering{}, true
	}
	return ordering{}, false
}

func (o ordering) rank(bits uint64) uint64 {
	switch {
	case !o.float:
		return bits ^ o.flip
	case bits > signBit:
		return ^bits
	}
	return bits | signBit // -0 is 0
}

func (f *filter) passes(row []byte) bool {
	if f.field.IsNull(row) {
		return false
	}
	rank := f.order.rank(f.field.Bits(row))
	for _, r := range f.ranges {
		if r[0] <= rank && rank <= r[1] {
			return true
		}
	}
	return false
}

// compileFilter reads a comparison of a column with a constant, or IS NOT NULL.
func (q *query) compileFilter(ctx *sql.Context, condition sql.Expression) (filter, bool) {
	if not, ok := condition.(*expression.Not); ok {
		isNull, ok := not.Child.(*expression.IsNull)
		if !ok {
			return filter{}, false
		}
		return q.newFilter(ctx, isNull.Child, sql.NotNullRangeColumnExpr)
	}
	c, ok := operator.AsComparison(ctx, condition)
	if !ok || !comparesAsStored(c.Column.Type(ctx), c.Type) {
		return filter{}, false
	}
	if wall, ok := c.Value.(time.Time); ok && !types.IsTimestampType(c.Type) {
		c.Value = wall.Round(time.Microsecond) // only two TIMESTAMPs compare as instants
	}
	bound := map[sql.IndexScanOp]func(coltype.Value, sql.Type) sql.MySQLRangeColumnExpr{
		sql.IndexScanOpLt: sql.LessThanRangeColumnExpr, sql.IndexScanOpLte: sql.LessOrEqualRangeColumnExpr,
		sql.IndexScanOpGt: sql.GreaterThanRangeColumnExpr, sql.IndexScanOpGte: sql.GreaterOrEqualRangeColumnExpr,
		sql.IndexScanOpEq: func(v coltype.Value, t sql.Type) sql.MySQLRangeColumnExpr { return sql.ClosedRangeColumnExpr(v, v, t) },
	}[c.Operator]
	return q.newFilter(ctx, c.Column, func(t sql.Type) sql.MySQLRangeColumnExpr { return bound(c.Value, t) })
}

// comparesAsStored reports whether a constant of one type is compared with a column as a value of the column's class.
func comparesAsStored(column, constant sql.Type) bool {
	switch {
	case types.IsTime(column):
		return types.IsTime(constant)
	case types.IsFloat(column):
		return types.IsInteger(constant) || types.IsDecimal(constant) || types.IsFloat(constant)
	case types.IsDecimal(column):
		return types.IsInteger(constant) || types.IsDecimal(constant)
	}
	return types.IsInteger(column) && types.IsInteger(constant)
}

func (q *query) newFilter(ctx *sql.Context, e sql.Expression, wanted func(sql.Type) sql.MySQLRangeColumnExpr) (filter, bool) {
	c, ok := q.column(e)
	if !ok {
		return filter{}, false
	}
	order, ordered := orderingOf(c.Type)
	ranges, _, err := c.Ranges(ctx, wanted(c.BoundType()), wallclock.ZoneOf(ctx))
	if !ordered || err != nil { // such as a constant that the column cannot hold
		return filter{}, false
	}
	f := filter{field: c.Field, order: order}
	for _, r := range ranges {
		if ranks, holdsAny := order.ranks(r); holdsAny {
			f.ranges = append(f.ranges, ranks)
		}
	}
	return f, true
}

func (o ordering) ranks(r coltype.Range) (ranks [2]uint64, holdsAny bool) {
	low, high := uint64(0), uint64(math.MaxUint64)
	if r.Low != nil {
		low = o.rank(r.Low.Bits)
	}
	if r.High != nil {
		high = o.rank(r.High.Bits)
	}
	if r.LowOpen && low == math.MaxUint64 || r.HighOpen && high == 0 {
		return ranks, false
	}
	if r.LowOpen {
		low++
	}
	if r.HighOpen {
		high--
	}
	return [2]uint64{low, high}, true
}

// addFilter makes one filter of the two ends of a range.
func (q *query) addFilter(f filter) {
	for i := range q.filters {
		if other := &q.filters[i]; other.field == f.field && len(other.ranges) == 1 && len(f.ranges) == 1 {
			other.ranges[0] = [2]uint64{max(other.ranges[0][0], f.ranges[0][0]), min(other.ranges[0][1], f.ranges[0][1])}
			return
		}
	}
	q.filters = append(q.filters, f)
}
