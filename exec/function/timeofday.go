package function

import (
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const (
	maxClock     = wallclock.MaxClock
	anyClock     = 1_000_000 // hours that are out of a TIME's range, and within a Duration's
	momentLength = int64(len("-0000-00-00 00:00:00.000000"))
)

// The engine's versions read the text of a TIME as a date, and it lacks those from ADDTIME on.
var timeFunctions = []definition{
	{"HOUR", 1, 1, clockPart('H'), 0, nil},
	{"MINUTE", 1, 1, clockPart('i'), 0, nil},
	{"SECOND", 1, 1, clockPart('s'), 0, nil},
	{"MICROSECOND", 1, 1, clockPart('f'), 0, nil},
	{"TIME", 1, 1, returnsTime(0, func(a *operands) time.Duration { return a.moment(0).clock }), 0, nil},
	{"TIME_TO_SEC", 1, 1, returns(types.Int64, func(a *operands) Value { return int64(a.moment(0).clock / time.Second) }), 0, nil},
	{"TIME_FORMAT", 2, 2, formatter(func(a *operands) fields { return a.moment(0) }), 0, nil},
	{"TIMEDIFF", 2, 2, bindTimeDiff, 0, nil},
	{"TIMESTAMP", 1, 2, bindTimestamp, 0, nil},
	{"ADDTIME", 2, 2, addTime(1), 0, nil},
	{"SUBTIME", 2, 2, addTime(-1), 0, nil},
	{"MAKETIME", 3, 3, returnsTime(2, makeTime), 0, nil},
	{"SEC_TO_TIME", 1, 1, bindSecondsAsTime, 0, nil},
}

func clockPart(specifier byte) binder {
	return returns(types.Int64, func(a *operands) Value {
		n, _, _ := fields{clock: a.moment(0).clock.Abs()}.number(specifier)
		return int64(n)
	})
}

// returnsTime binds a function that gives a TIME with the digits of one argument.
func returnsTime(digitsFrom int, eval func(*operands) time.Duration) binder {
	return func(s *signature) (sql.Type, evaluator) {
		return timeType(s.fractionDigits(digitsFrom)), func(a *operands) Value { return a.asTime(eval(a)) }
	}
}

// asTime gives the nearest TIME, with a warning if that is not clock.
func (a *operands) asTime(clock time.Duration) types.Timespan {
	if clock.Abs() > maxClock {
		a.warn(sqlerr.BadValue, "Truncated incorrect time value: '%s'", wallclock.ClockText(clock, 0))
	}
	return types.Timespan(max(min(clock, maxClock), -maxClock).Microseconds())
}

// seconds reads a count of seconds, up to anyClock.
func (a *operands) seconds(i int) time.Duration {
	return clockOf(scaled(a.decimal(i), maxFraction, apd.RoundHalfUp))
}

func clockOf(micros int64) time.Duration {
	limit := (anyClock * time.Hour).Microseconds()
	return time.Duration(max(min(micros, limit), -limit)) * time.Microsecond
}

func makeTime(a *operands) time.Duration {
	hour, minute, seconds := max(min(a.integer(0), anyClock), -anyClock), a.integer(1), a.seconds(2)
	if minute < 0 || minute > 59 || seconds < 0 || seconds >= time.Minute {
		a.null = true
	}
	rest := time.Duration(minute)*time.Minute + seconds
	if hour < 0 {
		rest = -rest
	}
	return time.Duration(hour)*time.Hour + rest
}

func bindTimeDiff(s *signature) (sql.Type, evaluator) {
	return timeType(max(s.fractionDigits(0), s.fractionDigits(1))), func(a *operands) Value {
		x, y := a.moment(0), a.moment(1)
		switch {
		case x.hasDate != y.hasDate:
			return nil
		case x.hasDate:
			return a.asTime(clockOf(x.date.UnixMicro() - y.date.UnixMicro()))
		}
		return a.asTime(x.clock - y.clock)
	}
}

func bindTimestamp(s *signature) (sql.Type, evaluator) {
	if len(s.args) == 1 {
		return datetimeType(s.fractionDigits(0)), func(a *operands) Value { return a.wall(0) }
	}
	return datetimeType(max(s.fractionDigits(0), s.fractionDigits(1))), func(a *operands) Value {
		return a.shift(a.wall(0), interval{micros: a.moment(1).clock.Microseconds()})
	}
}

// addTime gives a DATETIME or a TIME as its first argument is, and text for text.
func addTime(sign time.Duration) binder {
	return func(s *signature) (sql.Type, evaluator) {
		digits := max(s.fractionDigits(0), s.fractionDigits(1))
		add := func(a *operands) Value {
			start, by := a.moment(0), sign*a.moment(1).clock
			if start.hasDate {
				return a.shift(start.date, interval{micros: by.Microseconds()})
			}
			return a.asTime(start.clock + by)
		}
		switch s.class(0) {
		case date, datetime:
			return datetimeType(digits), add
		case clock:
			return timeType(digits), add
		}
		return s.textType(momentLength), func(a *operands) Value { return a.momentText(add(a), types.LongText) }
	}
}

// momentText writes a computed time, with a fraction only if it has one.
func (a *operands) momentText(v Value, t sql.Type) Value {
	if v == nil {
		return nil
	}
	text, err := toText(a.ctx, v, t)
	a.check(err)
	return text
}

// moment reads a TIME or else a date and time. What is neither is NULL with a warning.
func (a *operands) moment(i int) fields { return a.asMoment(i, a.value(i)) }

func (a *operands) asMoment(i int, v Value) fields {
	switch v := v.(type) {
	case nil:
		return fields{}
	case time.Time:
		return wallFields(unmarked(v))
	case types.Timespan:
		return fields{clock: v.AsTimeDuration()}
	}
	text := strings.TrimSpace(a.asText(i, v))
	if startsWithDate(text) {
		return wallFields(unmarked(a.asWall(text)))
	}
	clock, rest, ok := wallclock.ParseClock(text)
	if !ok || rest != "" || clock.Abs() > maxClock {
		a.warn(sqlerr.BadValue, "Truncated incorrect time value: '%.128s'", text)
	}
	a.null = a.null || !ok
	return fields{clock: max(min(clock, maxClock), -maxClock)}
}

func startsWithDate(text string) bool {
	digits := digitRun(text)
	return digits > len("hhhmmss") || digits > 0 && digits < len(text) && (text[digits] == '-' || text[digits] == '/')
}

// reader takes fields off the front of text.
type reader struct{ rest string }

// number reads from one to maxDigits digits. A huge number comes out as a large one.
func (r *reader) number(maxDigits int) (int, bool) {
	const large = 1 << 50
	digits := digitRun(r.rest[:min(maxDigits, len(r.rest))])
	n, _ := strconv.Atoi(r.rest[:digits])
	r.rest = r.rest[digits:]
	return min(n, large), digits > 0
}

// fraction reads up to maxDigits digits as a part of a second.
func (r *reader) fraction(maxDigits int) (fraction time.Duration) {
	digits := digitRun(r.rest[:min(maxDigits, len(r.rest))])
	for i, step := 0, time.Second/10; i < digits && step > 0; i, step = i+1, step/10 {
		fraction += step * time.Duration(r.rest[i]-'0')
	}
	r.rest = r.rest[digits:]
	return fraction
}

func bindSecondsAsTime(s *signature) (sql.Type, evaluator) {
	t, eval := returnsTime(0, func(a *operands) time.Duration { return a.seconds(0) })(s)
	if s.class(0) == textual {
		t = timeType(maxFraction)
	}
	return t, eval
}
