package function

import (
	"cmp"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// comparer orders two values of one class, neither of them NULL.
type comparer func(ctx *sql.Context, x, y Value) int

func orderOfType(t sql.Type) comparer {
	switch class := classOf(t); {
	case t.Type() == sqltypes.Timestamp:
		return compareInstants
	case class == date || class == datetime:
		return typedOrder(func(x, y time.Time) int { return unmarked(x).Compare(unmarked(y)) })
	case class == clock:
		return typedOrder(cmp.Compare[types.Timespan])
	case class == approximate:
		return func(ctx *sql.Context, x, y Value) int {
			first, _ := toFloat(ctx, x, t)
			second, _ := toFloat(ctx, y, t)
			return cmp.Compare(first, second)
		}
	case class <= exact:
		return compareExactly
	case types.IsJSON(t):
		return func(ctx *sql.Context, x, y Value) int {
			order, _ := t.Compare(ctx, x, y) // documents in memory cannot fail
			return order
		}
	}
	collator := coltype.CollatorOf(t)
	return func(ctx *sql.Context, x, y Value) int {
		first, _ := toText(ctx, x, t)
		second, _ := toText(ctx, y, t)
		return collator.Compare(first, second)
	}
}

func typedOrder[T any](compare func(x, y T) int) comparer {
	return func(_ *sql.Context, x, y Value) int {
		first, _ := x.(T)
		second, _ := y.(T)
		return compare(first, second)
	}
}

func compareExactly(ctx *sql.Context, x, y Value) int {
	if first, ok := coltype.AsInt64(x); ok {
		if second, ok := coltype.AsInt64(y); ok {
			return cmp.Compare(first, second)
		}
	}
	first, _ := toDecimal(ctx, x, types.InternalDecimalType)
	second, _ := toDecimal(ctx, y, types.InternalDecimalType)
	if first == nil || second == nil {
		return 0
	}
	return first.Cmp(second)
}

// compareInstants tells the two passes of a repeated hour apart, where both values say which they are of.
func compareInstants(ctx *sql.Context, x, y Value) int {
	first, _ := x.(time.Time)
	second, _ := y.(time.Time)
	if !wallclock.IsMarked(first) || !wallclock.IsMarked(second) {
		return unmarked(first).Compare(unmarked(second))
	}
	zone := wallclock.ZoneOf(ctx)
	from, _ := zone.Instant(first)
	to, _ := zone.Instant(second)
	return cmp.Compare(from, to)
}

// order is how MySQL compares the first argument with another: as values of one type.
type order struct {
	other   int
	typ     sql.Type
	coerce  coercion
	compare comparer
}

func (s *signature) order(other int) order { return s.orderAs(other, s.comparedType(other)) }

func (s *signature) orderAs(other int, t sql.Type) order {
	o := order{other: other, typ: t, coerce: coercionTo(t), compare: orderOfType(t)}
	switch class := classOf(t); {
	case types.IsJSON(t):
		o.coerce = func(a *operands, i int, v Value) Value { return convert(a, i, v, toDocument) }
	case class == clock:
		o.coerce = func(a *operands, i int, v Value) Value { return a.asTime(a.asMoment(i, v).clock) }
	case class == datetime:
		o.coerce = comparedWall(s.types[0], s.types[other])
	case class <= approximate:
		asNumber := o.coerce
		o.coerce = func(a *operands, i int, v Value) Value { return asNumber(a, i, a.asNumeric(i, v)) }
	}
	return o
}

// comparedWall reads a value as a date and time. A constant that is none is an error, and any other is before all dates.
func comparedWall(x, y sql.Type) coercion {
	if !types.IsTime(x) {
		x = y
	}
	return func(a *operands, i int, v Value) Value {
		if _, isClock := v.(types.Timespan); isClock || v == nil {
			return a.asWall(v)
		}
		wall, err := coltype.ToWall(a.ctx, v)
		switch {
		case err == nil:
			return wall
		case IsConstant(a.of.args[i]):
			return a.fail(sqlerr.WrongValue, "Incorrect %s value: '%.128s'", x.Type(), a.asText(i, v))
		}
		a.warn(sqlerr.BadValue, "%v", err)
		return types.ZeroTime
	}
}

// comparedType is the one rule for the type in which two values are compared.
func (s *signature) comparedType(other int) sql.Type {
	low, high := 0, other
	if s.class(low) > s.class(high) {
		low, high = high, low
	}
	switch lower, higher := s.class(low), s.class(high); {
	case types.IsJSON(s.types[low]) || types.IsJSON(s.types[high]):
		return types.JSON
	case lower == textual || lower == null && higher == textual:
		return types.CreateLongText(comparedBy(s.ctx, s.args[0], s.args[other]))
	case lower == null:
		low = high
	}
	switch lower, higher := s.class(low), s.class(high); {
	case lower >= date:
		return s.comparedTime(low, high)
	case higher >= date && higher <= clock && s.readsAsTime(low, higher):
		return s.comparedTime(high, high)
	case higher <= signed:
		return types.Int64
	case higher <= exact || lower <= exact && s.readsExactly(high, low):
		return types.InternalDecimalType
	}
	return types.Float64
}

func (s *signature) comparedTime(low, high int) sql.Type {
	switch {
	case s.types[low].Type() == sqltypes.Timestamp || s.types[high].Type() == sqltypes.Timestamp:
		return types.TimestampMaxPrecision
	case s.class(low) == clock:
		return timeType(maxFraction)
	}
	return types.DatetimeMaxPrecision
}

// readsAsTime reports whether a number is a constant that spells a time of some class.
func (s *signature) readsAsTime(i int, of class) bool {
	v, isConstant := s.constant(i)
	if !isConstant || of == clock {
		return isConstant
	}
	_, err := coltype.ToWall(s.ctx, v)
	return err == nil
}

// readsExactly reports whether a constant string meets an exact number with all its digits, and not as a DOUBLE.
func (s *signature) readsExactly(i, number int) bool {
	return s.isHexLiteral(i) || s.class(i) == textual && IsConstant(s.args[i]) && !IsConstant(s.args[number])
}

// equal is false if either is NULL, or cannot be read as the other's type.
func (o order) equal(a *operands, x, y Value) bool {
	if x == nil || y == nil || a.stopped() {
		return false
	}
	x, y = o.coerce(a, 0, x), o.coerce(a, o.other, y)
	equal := !a.stopped() && o.compare(a.ctx, x, y) == 0
	a.null = false
	return equal
}
