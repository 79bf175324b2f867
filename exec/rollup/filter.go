package rollup

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// filter passes the rows in which a numeric or time column lies in one of some
// ranges. Such a column has too many values to make fine groups of.
type filter struct {
	field  *codec.Field
	order  codec.Order
	ranges [][2]uint64 // of ranks, both ends included
}

// orderingOf returns the order of a column whose values are their Bits.
func orderingOf(t *coltype.Type) (codec.Order, bool) {
	switch t.Class {
	case coltype.Float, coltype.Integer, coltype.Decimal, coltype.Local, coltype.Instant:
		return t.Form.Order(), true
	}
	return 0, false
}

func (f *filter) passes(row []byte) bool {
	if f.field.IsNull(row) {
		return false
	}
	rank := f.order.Rank(f.field.Bits(row))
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
		c, ok := q.column(isNull.Child)
		if !ok {
			return filter{}, false
		}
		return newFilter(ctx, c, c.NotNull())
	}
	comparison, ok := operator.AsComparison(ctx, condition)
	if !ok {
		return filter{}, false
	}
	c, ok := q.column(comparison.Column)
	if !ok {
		return filter{}, false
	}
	wanted, ok := comparison.Restrict(ctx, c.NotNull())
	if !ok {
		return filter{}, false
	}
	return newFilter(ctx, c, wanted)
}

func newFilter(ctx *sql.Context, c column, wanted coltype.Restriction) (filter, bool) {
	order, ordered := orderingOf(c.Type)
	ranges, err := wanted.Ranges(ctx)
	if !ordered || err != nil {
		return filter{}, false
	}
	f := filter{field: c.Field, order: order}
	for _, r := range ranges {
		if ranks, holdsAny := ranksOf(order, r); holdsAny {
			f.ranges = append(f.ranges, ranks)
		}
	}
	return f, true
}

func ranksOf(o codec.Order, r coltype.Range) (ranks [2]uint64, holdsAny bool) {
	low, high := uint64(0), uint64(math.MaxUint64)
	if r.Low != nil {
		low = o.Rank(r.Low.Bits)
	}
	if r.High != nil {
		high = o.Rank(r.High.Bits)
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
