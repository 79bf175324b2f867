package function

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/wallclock"
)

// SteppersOf takes an expression that varies only with one TIMESTAMP, DATETIME or DATE. Over the time in which all of the
// steppers stay in one stretch, it keeps its value. It reports false if that is not known of any time.
func SteppersOf(ctx *sql.Context, e sql.Expression, isFixed func(sql.Expression) bool) (all []Stepper, ok bool) {
	varying := slices.DeleteFunc(slices.Clone(e.Children()), isFixed)
	if len(varying) == 0 {
		return nil, isFixed(e)
	}
	if input, steps := StepsOf(ctx, e, isFixed); input != nil && len(input.Children()) == 0 {
		return []Stepper{steps}, true
	}
	if steps := stepperOf(ctx, e, isFixed); steps != nil {
		return []Stepper{steps}, true
	}
	if test, isTest := e.(*Test); isTest && test.OfNull() && len(test.Of.Children()) == 0 {
		return nil, true
	}
	if grainOf(ctx, e) >= byDay && len(varying) == 1 {
		varying = withoutDayShifts(ctx, varying[0], &all)
	}
	for _, part := range varying {
		own, ok := SteppersOf(ctx, part, isFixed)
		if all = append(all, own...); !ok {
			return nil, false
		}
	}
	return all, true
}

// withoutDayShifts takes what only the date is wanted of. If that is a time moved by whole days, it adds a stepper by day, and returns how far that is.
func withoutDayShifts(ctx *sql.Context, e sql.Expression, steppers *[]Stepper) []sql.Expression {
	shift, ok := e.(sql.FunctionExpression)
	if !ok || shift.FunctionName() != "date_add" && shift.FunctionName() != "date_sub" || len(e.Children()[0].Children()) > 0 {
		return []sql.Expression{e}
	}
	moved, zone := e.Children()[0].Type(ctx), wallclock.UTC
	amount := e.Children()[1]
	ofDate, err := e.WithChildren(ctx, expression.NewLiteral(nil, types.Date), amount)
	if err != nil || !types.IsTime(moved) || !types.IsDateType(ofDate.Type(ctx)) { // only whole days leave a DATE one
		return []sql.Expression{e}
	}
	*steppers = append(*steppers, func(ctx *sql.Context, _ sql.Row) (Stretches, error) {
		if types.IsTimestampType(moved) {
			return byDay.stretches(wallclock.ZoneOf(ctx)), nil
		}
		return byDay.stretches(zone), nil
	})
	return []sql.Expression{amount}
}

// stepperOf knows the comparisons of the time itself, and UNIX_TIMESTAMP(t) DIV n of a DATETIME.
func stepperOf(ctx *sql.Context, e sql.Expression, isFixed func(sql.Expression) bool) Stepper {
	isTime := func(e sql.Expression) bool { return !isFixed(e) && len(e.Children()) == 0 && types.IsTime(e.Type(ctx)) }
	switch e := e.(type) {
	case *Comparison:
		if isFixed(e.Left) {
			e = e.Turned()
		}
		if left := Unconverted(e.Left); isTime(left) && isFixed(e.Right) && types.IsTime(e.As) {
			return comparisonStepper(e.Right, types.IsTimestampType(left.Type(ctx)))
		}
	case *scalar:
		if e.def == operators["div"] && isEpochStep(e.args[0], e.args[1]) && len(e.args[0].Children()) == 1 && isTime(e.args[0].Children()[0]) && !types.IsTimestampType(e.args[0].Children()[0].Type(ctx)) {
			seconds, _ := newSignature(ctx, e.call).constantInteger(1)
			return localEpochStepper(min(seconds, 1<<32))
		}
	}
	return nil
}

func comparisonStepper(bound sql.Expression, ofInstants bool) Stepper {
	return func(ctx *sql.Context, row sql.Row) (Stretches, error) {
		value, err := bound.Eval(ctx, row)
		wall, isTime := value.(time.Time)
		if !isTime && value != nil {
			return nil, cmp.Or(err, errors.ErrUnsupported)
		}
		cuts := []int64{wall.UnixMicro(), wall.UnixMicro() + 1}
		if zone, plain := wallclock.ZoneOf(ctx), wall.Truncate(time.Microsecond); ofInstants {
			cuts = nil
			for _, span := range slices.Concat(zone.From(wall), zone.After(wall), zone.From(plain), zone.After(plain)) {
				cuts = append(cuts, span.Start, span.End)
			}
		}
		return func(stored int64) (wallclock.Span, error) {
			span := wallclock.Always
			for _, cut := range cuts {
				if cut <= stored {
					span.Start = max(span.Start, cut)
				} else {
					span.End = min(span.End, cut)
				}
			}
			return span, nil
		}, err
	}
}

func localEpochStepper(seconds int64) Stepper {
	return func(ctx *sql.Context, _ sql.Row) (Stretches, error) {
		zone := wallclock.ZoneOf(ctx)
		return func(stored int64) (wallclock.Span, error) {
			instant, exists := zone.Instant(time.UnixMicro(stored).UTC())
			if steady, offset := zone.Steady(instant); exists && instant > 0 {
				return alignedSpan(instant, seconds*microsPerSecond).Within(steady).Shift(offset), nil
			}
			return wallclock.Span{Start: stored, End: stored + 1}, nil
		}, nil
	}
}
