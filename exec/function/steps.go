package function

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/wallclock"
)

// Stretches returns a span of stored values around one, over which a function keeps its value.
type Stretches func(stored int64) (wallclock.Span, error)

// Stepper returns the Stretches of a function, for the values that its other arguments have in a row.
type Stepper func(ctx *sql.Context, row sql.Row) (Stretches, error)

// stepped is a function of a time that changes only now and then.
type stepped interface {
	input() sql.Expression
	stretches(ctx *sql.Context, row sql.Row) (Stretches, error)
}

// StepsOf reports whether e changes only now and then with one input, so that it need not be
// evaluated for each row. It is given what tells the arguments that are the same for all rows.
func StepsOf(ctx *sql.Context, e sql.Expression, isFixed func(sql.Expression) bool) (input sql.Expression, steps Stepper) {
	varying := slices.DeleteFunc(slices.Clone(e.Children()), isFixed)
	if len(varying) != 1 || !IsShareable(e) {
		return nil, nil
	}
	if input, steps := StepsOf(ctx, varying[0], isFixed); input != nil {
		return input, steps
	}
	input = varying[0]
	t := input.Type(ctx)
	if own, ok := e.(stepped); ok && own.input() == input && (types.IsTime(t) || BucketedBy(e) == nil) {
		return input, own.stretches
	}
	if instant, seconds := epochDivision(ctx, e); instant != nil {
		return instant, func(*sql.Context, sql.Row) (Stretches, error) {
			return func(at int64) (wallclock.Span, error) { return alignedSpan(at, seconds*microsPerSecond), nil }, nil
		}
	}
	if g := grainOf(ctx, e); g != anyTime && types.IsTime(t) {
		return input, func(ctx *sql.Context, _ sql.Row) (Stretches, error) {
			if types.IsTimestampType(t) {
				return g.stretches(wallclock.ZoneOf(ctx)), nil
			}
			return g.stretches(wallclock.UTC), nil
		}
	}
	return nil, nil
}

// epochDivision recognises UNIX_TIMESTAMP(t) DIV n and FLOOR(UNIX_TIMESTAMP(t) / n), of a TIMESTAMP.
func epochDivision(ctx *sql.Context, e sql.Expression) (instant sql.Expression, seconds int64) {
	const longest = 1 << 32
	division, ok := e.(*scalar)
	if !ok || division.def != operators["div"] || !isEpochStep(division.args[0], division.args[1]) {
		return nil, 0
	}
	seconds, _ = newSignature(ctx, division.call).constantInteger(1)
	if instant = division.args[0].Children()[0]; seconds > longest || !types.IsTimestampType(instant.Type(ctx)) {
		return nil, 0
	}
	return instant, seconds
}

func grainOf(ctx *sql.Context, e sql.Expression) grain {
	f, ok := e.(*scalar)
	if !ok {
		return anyTime
	}
	switch name := f.FunctionName(); {
	case name == "cast" && types.IsDateType(f.typ):
		return byDay
	case name == "extract":
		unit, _ := newSignature(ctx, f.call).constantText(0)
		return grains[strings.ToLower(unit)]
	case name == "date_format":
		format, _ := newSignature(ctx, f.call).constantText(1)
		return formatGrain(format)
	default:
		return grains[name]
	}
}

// grain is how often, by the wall clock, a function of a time can change.
type grain time.Duration

const (
	anyTime  grain = 0
	bySecond       = grain(time.Second)
	byMinute       = grain(time.Minute)
	byHour         = grain(time.Hour)
	byDay          = grain(24 * time.Hour)
	byMonth        = 31 * byDay // stands for a calendar month
)

// grains are those of functions, and of the units of EXTRACT.
var grains = map[string]grain{
	"year": byMonth, "quarter": byMonth, "month": byMonth, "monthname": byMonth, "last_day": byMonth, "year_month": byMonth,
	"date": byDay, "day": byDay, "dayofmonth": byDay, "dayofweek": byDay, "dayofyear": byDay, "dayname": byDay,
	"weekday": byDay, "week": byDay, "weekofyear": byDay, "yearweek": byDay, "to_days": byDay, "datediff": byDay,
	"hour": byHour, "day_hour": byHour, "minute": byMinute, "day_minute": byMinute, "hour_minute": byMinute,
}

// formatGrain returns the grain of the finest specifier in a format of DATE_FORMAT.
func formatGrain(format string) grain {
	if format == "" {
		return anyTime
	}
	finest := byMonth
	for i := 0; i+1 < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		i++
		switch specifier := rune(format[i]); {
		case strings.ContainsRune("YymcbM%", specifier):
		case strings.ContainsRune("aDdejUuVvWwXx", specifier):
			finest = min(finest, byDay)
		case strings.ContainsRune("HhIklp", specifier):
			finest = min(finest, byHour)
		case specifier == 'i':
			finest = min(finest, byMinute)
		case strings.ContainsRune("SsTr", specifier):
			finest = min(finest, bySecond)
		default:
			return anyTime
		}
	}
	return finest
}

func (g grain) stretches(zone *wallclock.Zone) Stretches {
	return func(stored int64) (wallclock.Span, error) {
		steady, offset := zone.Steady(stored)
		if g != byMonth {
			return alignedSpan(stored+offset, time.Duration(g).Microseconds()).Shift(-offset).Within(steady), nil
		}
		year, month, _ := time.UnixMicro(stored + offset).UTC().Date()
		start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
		return wallclock.Span{Start: start.UnixMicro(), End: start.AddDate(0, 1, 0).UnixMicro()}.Shift(-offset).Within(steady), nil
	}
}

// alignedSpan returns the span of a length, starting on a multiple of that, which holds value.
func alignedSpan(value, length int64) wallclock.Span {
	start := value - (value%length+length)%length
	return wallclock.Span{Start: start, End: start + length}
}
