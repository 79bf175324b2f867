package function

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Series is the values of GENERATE_SERIES.
type Series struct {
	Type sql.Type
	Args []sql.Expression // start, stop and step
	from func(ctx *sql.Context, start, stop, step Value) (Sequence, error)
}

// Sequence gives each value in turn, and then nil.
type Sequence func() Value

func badSeries(format string, args ...any) error {
	return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to GENERATE_SERIES: "+format, args...)
}

var errNoStep = badSeries("the step is zero")

// NewSeries takes numbers, or two times and an INTERVAL or a duration.
func NewSeries(ctx *sql.Context, args ...sql.Expression) (_ *Series, err error) {
	if len(args) < 2 || len(args) > 3 {
		return nil, sqlerr.New(sqlerr.ParameterCount, "GENERATE_SERIES takes a start, a stop, and a step, which for numbers is 1 by default")
	}
	s := &Series{Args: slices.Clone(args)}
	if len(args) == 2 {
		s.Args = append(s.Args, expression.NewLiteral(int8(1), types.Int8))
	}
	if slices.ContainsFunc(s.Args[:2], func(e sql.Expression) bool { _, is := e.(*expression.Interval); return is }) {
		return nil, badSeries("only the step can be an INTERVAL")
	}
	if s.Args[2], err = spelledOut(ctx, s.Args[2]); err != nil {
		return nil, err
	}
	converted, sig := s.Args, newSignature(ctx, call{args: s.Args})
	switch isNumber := func(i int) bool { return sig.isNumber(i) || sig.class(i) == null }; {
	case isNumber(0) && isNumber(1) && isNumber(2):
		s.chooseNumbers(sig)
	case sig.isNumber(0) || sig.isNumber(1) || sig.isNumber(2):
		return nil, badSeries("write three numbers, or two times and a step such as INTERVAL 1 HOUR or '1mo'")
	default:
		s.chooseTimes(sig)
		converted = s.Args[:2]
	}
	for i := 0; i < len(converted) && err == nil; i++ {
		converted[i], err = Convert(ctx, converted[i], s.Type)
	}
	if step, _ := sig.constantText(2); sig.class(0) == date {
		if d, err := parseStep(step); err == nil && d.Fixed == 0 {
			s.Type = types.Date
		}
	}
	return s, cmp.Or(sig.err, err)
}

func (s *Series) chooseNumbers(sig *signature) {
	switch {
	case slices.ContainsFunc(sig.types, types.IsFloat):
		s.Type, s.from = types.Float64, floatSeries
	case slices.ContainsFunc(sig.types, func(t sql.Type) bool { return types.IsDecimal(t) || t.Type() == sqltypes.Uint64 }):
		s.Type, s.from = sig.shape(0).union(sig.shape(1)).union(sig.shape(2)).decimalType(), decimalSeries
	default:
		s.Type, s.from = types.Int64, integerSeries
	}
}

// chooseTimes goes by instants if either end is a TIMESTAMP, and else by the clock's face.
func (s *Series) chooseTimes(sig *signature) {
	base, digits := sqltypes.Datetime, types.MaxDatetimePrecision
	if slices.ContainsFunc(sig.types[:2], types.IsTimestampType) {
		base = sqltypes.Timestamp
	}
	step, _ := sig.constantText(2)
	if d, err := parseStep(step); err == nil && d.Fixed%time.Second == 0 {
		digits = max(sig.fractionDigits(0), sig.fractionDigits(1))
	}
	s.Type = types.MustCreateDatetimeType(base, digits)
	s.from = func(ctx *sql.Context, start, stop, step Value) (Sequence, error) {
		zone := wallclock.UTC
		if base == sqltypes.Timestamp {
			zone = wallclock.ZoneOf(ctx)
		}
		first, _ := start.(time.Time)
		last, _ := stop.(time.Time)
		text, err := toText(ctx, step, types.LongText)
		by, stepErr := parseStep(text)
		return timeSeries(zone, first, last, by), cmp.Or(err, stepErr)
	}
}

func parseStep(text string) (calendar.Duration, error) {
	length, goesBack := strings.CutPrefix(text, "-")
	d, err := calendar.ParseSpelled(length)
	switch {
	case err != nil:
		return d, badSeries("%v", err)
	case d.IsZero():
		return d, errNoStep
	case d.Fixed%time.Microsecond != 0:
		return d, badSeries("step %s is not a whole number of microseconds", d)
	case goesBack:
		return d.Mul(-1)
	}
	return d, nil
}

// Begin returns nil if an argument is NULL.
func (s *Series) Begin(ctx *sql.Context, registers sql.Row) (_ Sequence, err error) {
	var values [3]Value
	for i := range values {
		if values[i], err = s.Args[i].Eval(ctx, registers); values[i] == nil || err != nil {
			return nil, err
		}
	}
	return s.from(ctx, values[0], values[1], values[2])
}

func integerSeries(_ *sql.Context, start, stop, step Value) (Sequence, error) {
	next, _ := coltype.AsInt64(start)
	last, _ := coltype.AsInt64(stop)
	by, _ := coltype.AsInt64(step)
	if by == 0 {
		return nil, errNoStep
	}
	direction, hasWrapped := cmp.Compare(by, 0), false
	return func() Value {
		n := next
		if hasWrapped || cmp.Compare(n, last) == direction {
			return nil
		}
		next += by
		hasWrapped = cmp.Compare(next, n) != direction
		return n
	}, nil
}

func decimalSeries(_ *sql.Context, start, stop, step Value) (Sequence, error) {
	next, _ := start.(*apd.Decimal)
	last, _ := stop.(*apd.Decimal)
	by, _ := step.(*apd.Decimal)
	if by.IsZero() {
		return nil, errNoStep
	}
	return func() Value {
		d := next
		if d.Cmp(last) == by.Sign() {
			return nil
		}
		next = new(apd.Decimal)
		_, _ = apd.BaseContext.Add(next, d, by) // which has no precision to exceed
		return d
	}, nil
}

func floatSeries(_ *sql.Context, start, stop, step Value) (Sequence, error) {
	first, _ := start.(float64)
	last, _ := stop.(float64)
	by, _ := step.(float64)
	if by == 0 {
		return nil, errNoStep
	}
	n := -1.0
	return func() Value {
		n++
		if x := first + float64(n*by); cmp.Compare(x, last) != cmp.Compare(by, 0) {
			return x
		}
		return nil
	}, nil
}

// timeSeries takes each time from the first, so one that begins on the 31st returns to that after February.
func timeSeries(zone *wallclock.Zone, start, stop time.Time, by calendar.Duration) Sequence {
	first, _ := zone.Instant(start)
	last, _ := zone.Instant(stop)
	n, anchor, direction := int64(-1), time.UnixMicro(first).In(zone.Location()), cmp.Compare(cmp.Or(by.Months, by.Days, int64(by.Fixed)), 0)
	return func() Value {
		n++
		calendarPart, err := calendar.Duration{Months: by.Months, Days: by.Days}.Mul(n)
		day, applyErr := calendar.Apply(anchor, calendarPart)
		at := day.UnixMicro() + n*by.Fixed.Microseconds()
		if err != nil || applyErr != nil || cmp.Compare(at, last) == direction { // what overflows is past any stop
			return nil
		}
		return zone.Wall(at)
	}
}
