package rollup

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/wallclock"
)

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

// stepOf reports whether e is a function of one time column and constants that changes only now and then.
func (q *query) stepOf(ctx *sql.Context, e sql.Expression) (column, function.Stretches, bool) {
	if c, seconds, ok := q.epochDivision(ctx, e); ok {
		return c, epochStretches(seconds), true
	}
	varying := slices.DeleteFunc(slices.Clone(e.Children()), func(arg sql.Expression) bool { return operator.IsConstant(ctx, arg) })
	if len(varying) != 1 {
		return column{}, nil, false
	}
	c, ok := q.column(varying[0])
	if !ok {
		return column{}, nil, false
	}
	isTime := c.Class == coltype.Instant || c.Class == coltype.Local
	if stepped, ok := e.(function.Stepped); ok && stepped.Input() == varying[0] && (isTime || stepped.TakesIntegers()) {
		stretches, err := stepped.Stretches(ctx)
		return c, stretches, err == nil
	}
	g, zone := grainOf(ctx, e), wallclock.UTC
	if c.Class == coltype.Instant {
		zone = wallclock.ZoneOf(ctx)
	}
	return c, g.stretches(zone), isTime && g != anyTime
}

func grainOf(ctx *sql.Context, e sql.Expression) grain {
	if cast, ok := e.(*expression.Convert); ok && types.IsDateType(cast.Type(ctx)) {
		return byDay
	}
	f, ok := e.(sql.FunctionExpression)
	if !ok {
		return anyTime
	}
	switch name, args := strings.ToLower(f.FunctionName()), f.Children(); name {
	case "extract":
		return grains[strings.ToLower(constantText(args[0]))]
	case "date_format":
		return formatGrain(constantText(args[1]))
	default:
		return grains[name]
	}
}

func constantText(e sql.Expression) (text string) {
	if literal, ok := e.(*expression.Literal); ok {
		text, _ = literal.Val.(string)
	}
	return text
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

func (g grain) stretches(zone *wallclock.Zone) function.Stretches {
	return func(stored int64) (wallclock.Span, error) {
		steady, offset := zone.Steady(stored)
		if g != byMonth {
			return aligned(stored+offset, time.Duration(g).Microseconds()).Shift(-offset).Within(steady), nil
		}
		year, month, _ := time.UnixMicro(stored + offset).UTC().Date()
		start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
		return wallclock.Span{Start: start.UnixMicro(), End: start.AddDate(0, 1, 0).UnixMicro()}.Shift(-offset).Within(steady), nil
	}
}

// aligned returns the span of a length, starting on a multiple of that, which holds value.
func aligned(value, length int64) wallclock.Span {
	start := value - (value%length+length)%length
	return wallclock.Span{Start: start, End: start + length}
}

func epochStretches(seconds int64) function.Stretches {
	return func(instant int64) (wallclock.Span, error) {
		return aligned(instant, seconds*time.Second.Microseconds()), nil
	}
}

// epochDivision recognises UNIX_TIMESTAMP(column) DIV n on a TIMESTAMP, which FLOOR(... / n) is bound as too.
func (q *query) epochDivision(ctx *sql.Context, e sql.Expression) (c column, seconds int64, ok bool) {
	if _, isDivision := e.(*expression.IntDiv); !isDivision {
		return column{}, 0, false
	}
	dividend, divisor := e.Children()[0], e.Children()[1]
	literal, isLiteral := divisor.(*expression.Literal)
	if !isCall(dividend, "unix_timestamp") || !isLiteral || !types.IsInteger(divisor.Type(ctx)) {
		return column{}, 0, false
	}
	n, inRange, err := types.Int32.Convert(ctx, literal.Val)
	whole, _ := n.(int32)
	c, ok = q.column(dividend.Children()[0])
	return c, int64(whole), ok && c.Class == coltype.Instant && whole > 0 && inRange == sql.InRange && err == nil
}

func isCall(e sql.Expression, name string) bool {
	f, ok := e.(sql.FunctionExpression)
	return ok && strings.EqualFold(f.FunctionName(), name) && len(f.Children()) == 1
}
