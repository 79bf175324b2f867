package function

import (
	"cmp"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// comparer orders two values of one type, neither of them NULL.
type comparer func(a *operands, x, y Value) int

func orderOfType(t sql.Type) comparer {
	switch {
	case t.Type() == sqltypes.Timestamp:
		t = instantOrder{types.TimestampMaxPrecision}
	case classOf(t) == datetime:
		return typedOrder(func(x, y time.Time) int { return unmarked(x).Compare(unmarked(y)) })
	case classOf(t) == exact:
		return typedOrder((*apd.Decimal).Cmp)
	case t == types.Int64:
		return typedOrder(cmp.Compare[int64])
	case types.IsText(t):
		return typedOrder(coltype.CollatorOf(t).Compare)
	}
	return func(a *operands, x, y Value) int {
		order, err := t.Compare(a.ctx, x, y)
		a.check(err)
		return order
	}
}

func typedOrder[T any](compare func(x, y T) int) comparer {
	return func(_ *operands, x, y Value) int {
		first, _ := x.(T)
		second, _ := y.(T)
		return compare(first, second)
	}
}

// order is how MySQL compares the first argument with another: as values of one type.
type order struct {
	other   int
	typ     sql.Type
	coerce  coercion
	compare comparer
}

func (s *signature) order(other int) order {
	o := order{other: other, typ: s.comparedType(other)}
	o.coerce, o.compare = coercionTo(o.typ), orderOfType(o.typ)
	switch {
	case types.IsJSON(o.typ):
		o.coerce = unchanged
	case classOf(o.typ) == clock:
		o.coerce = func(a *operands, i int, v Value) Value { return a.asTime(a.asMoment(i, v).clock) }
	}
	return o
}

func (s *signature) comparedType(other int) sql.Type {
	x, y := s.class(0), s.class(other)
	lower, higher := min(x, y), max(x, y)
	switch {
	case types.IsJSON(s.types[0]) || types.IsJSON(s.types[other]):
		return types.JSON
	case s.types[0].Type() == sqltypes.Timestamp && s.types[other].Type() == sqltypes.Timestamp:
		return types.TimestampMaxPrecision
	case x == date || x == datetime || y == date || y == datetime:
		return types.DatetimeMaxPrecision
	case x == clock || y == clock:
		return types.Time
	case lower == textual || lower == null:
		return types.CreateLongText(comparedBy(s.ctx, s.args[0], s.args[other]))
	case higher == signed:
		return types.Int64
	case max(s.numberClass(0), s.numberClass(other)) <= exact:
		return types.InternalDecimalType
	}
	return types.Float64
}

// equal is false if either is NULL, or cannot be read as the other's type.
func (o order) equal(a *operands, x, y Value) bool {
	if x == nil || y == nil || a.stopped() {
		return false
	}
	x, y = o.coerce(a, 0, x), o.coerce(a, o.other, y)
	equal := !a.stopped() && o.compare(a, x, y) == 0
	a.null = false
	return equal
}
