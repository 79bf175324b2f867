package function

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const day = 24 * time.Hour

// The engine's versions go through the process's zone, are an hour off near a
// clock change, and report six digits whatever was asked for. It knows a
// column's default by the spelling NOW(), so the synonyms take that.
var nowFunctions = []definition{
	{"NOW", 0, 1, currentDatetime((*operands).now), neverNull | ambient, nil},
	{"CURRENT_TIMESTAMP", 0, 1, currentDatetime((*operands).now), neverNull | ambient, spelledAs("NOW")},
	{"LOCALTIME", 0, 1, currentDatetime((*operands).now), neverNull | ambient, spelledAs("NOW")},
	{"LOCALTIMESTAMP", 0, 1, currentDatetime((*operands).now), neverNull | ambient, spelledAs("NOW")},
	{"SYSDATE", 0, 1, currentDatetime(systemNow), neverNull | varying, nil},
	{"CURDATE", 0, 0, currentDate((*operands).now), neverNull | ambient, nil},
	{"CURRENT_DATE", 0, 0, currentDate((*operands).now), neverNull | ambient, nil},
	{"CURTIME", 0, 1, currentTime((*operands).now), neverNull | ambient, nil},
	{"CURRENT_TIME", 0, 1, currentTime((*operands).now), neverNull | ambient, nil},
	{"UTC_TIMESTAMP", 0, 1, currentDatetime(utcNow), neverNull | ambient, nil},
	{"UTC_DATE", 0, 0, currentDate(utcNow), neverNull | ambient, nil},
	{"UTC_TIME", 0, 1, currentTime(utcNow), neverNull | ambient, nil},
}

// now returns the session's clock at the statement's start, marked in a repeated hour.
func (a *operands) now() time.Time {
	return wallclock.ZoneOf(a.ctx).Wall(a.ctx.QueryTime().UnixMicro())
}

func systemNow(a *operands) time.Time { return wallclock.ZoneOf(a.ctx).Wall(time.Now().UnixMicro()) }
func utcNow(a *operands) time.Time    { return wallclock.UTC.Wall(a.ctx.QueryTime().UnixMicro()) }

func currentDatetime(read func(*operands) time.Time) binder {
	return func(s *signature) (sql.Type, evaluator) {
		digits := s.precisionArgument(0)
		return datetimeType(digits), func(a *operands) Value { return cutFraction(read(a), digits) }
	}
}

func currentDate(read func(*operands) time.Time) binder {
	return returns(types.Date, func(a *operands) Value { return midnight(read(a)) })
}

func currentTime(read func(*operands) time.Time) binder {
	return func(s *signature) (sql.Type, evaluator) {
		digits := s.precisionArgument(0)
		return timeType(digits), func(a *operands) Value { return timeOfDay(cutFraction(read(a), digits)) }
	}
}

// precisionArgument reads a number of digits of a second, which may be left out.
func (s *signature) precisionArgument(i int) int {
	if i >= len(s.args) {
		return 0
	}
	switch digits, ok := s.constantInteger(i); {
	case !ok || digits < 0 || s.class(i) != signed:
		s.fail(sqlerr.Syntax, "The precision of %s must be a number from 0 to %d", s.name, maxFraction)
	case digits > maxFraction:
		s.fail(precisionTooBig, "Too-big precision %d specified for '%s'. Maximum is %d.", digits, s.FunctionName(), maxFraction)
	default:
		return int(digits)
	}
	return 0
}

// tick returns the step of a time with so many digits of a second.
func tick(digits int) time.Duration {
	return [...]time.Duration{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3}[digits]
}

// cutFraction keeps so many digits of a second, and the mark.
func cutFraction(wall time.Time, digits int) time.Time {
	return wall.Add(-(time.Duration(unmarked(wall).Nanosecond()) % tick(digits)))
}

func unmarked(wall time.Time) time.Time {
	return wall.Add(-time.Duration(wall.Nanosecond()) % time.Microsecond)
}

func midnight(wall time.Time) time.Time { return wall.Truncate(day) }

func timeOfDay(wall time.Time) types.Timespan {
	return types.Timespan(wall.Sub(midnight(wall)).Microseconds())
}
