package function

import (
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The fields of a date and time, largest first.
const (
	years = iota
	months
	days
	hours
	minutes
	seconds
	microseconds
)

var (
	fieldNames = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND"}
	fieldSizes = []interval{{months: 12}, {months: 1}, {micros: 86400e6}, {micros: 3600e6}, {micros: 60e6}, {micros: 1e6}, {micros: 1}}
)

// unit is one such as DAY, or a run of fields such as DAY_SECOND.
type unit struct {
	name        string
	first, last int
	factor      int64 // of its field, for QUARTER and WEEK
}

func (s *signature) unit(name string) unit {
	name = strings.TrimPrefix(strings.ToUpper(name), "SQL_TSI_")
	switch name {
	case "QUARTER":
		return unit{name, months, months, 3}
	case "WEEK":
		return unit{name, days, days, 7}
	}
	first, last, isRun := strings.Cut(name, "_")
	if !isRun {
		last = first
	}
	u := unit{name, slices.Index(fieldNames, first), slices.Index(fieldNames, last), 1}
	if u.first < 0 || u.last < u.first || u.first <= months && u.last > months {
		s.fail(sqlerr.Syntax, "'%s' is not a unit of time", name)
		return unit{factor: 1}
	}
	return u
}

// interval is months or else elapsed time.
type interval struct{ months, micros int64 }

// longest is more than any two dates differ by, and small enough to add up without overflow.
var longest = interval{months: 20_000 * 12, micros: 20_000 * 366 * 86400e6}

// plus adds n of a size, or about longest if that is less.
func (v interval) plus(n int64, size interval) interval {
	limit := longest.micros / max(size.micros, 1)
	if size.months > 0 {
		limit = longest.months
	}
	n = max(min(n, limit), -limit)
	return interval{v.months + n*size.months, v.micros + n*size.micros}
}

func (u unit) size() interval { return interval{}.plus(u.factor, fieldSizes[u.last]) }

func (a *operands) interval(i int, u unit) interval {
	switch {
	case u.first != u.last:
		return a.compoundInterval(a.text(i), u)
	case u.last == seconds:
		return interval{}.plus(scaled(a.decimal(i), maxFraction, apd.RoundDown), fieldSizes[microseconds])
	}
	return interval{}.plus(a.integer(i), u.size())
}

// compoundInterval reads numbers with anything between them. If there are too few, they are the smallest fields.
func (a *operands) compoundInterval(text string, u unit) (v interval) {
	sign := 1 - 2*truth(strings.HasPrefix(strings.TrimSpace(text), "-"))
	var numbers []string
	for number := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		if numbers = append(numbers, number); len(numbers) > u.last-u.first+1 {
			a.overflow("date_add_interval")
			return interval{}
		}
	}
	for i, number := range numbers {
		field := u.last - (len(numbers) - 1 - i)
		if field == microseconds && len(number) < maxFraction {
			number += strings.Repeat("0", maxFraction-len(number))
		}
		n, _ := (&reader{number}).number(len(number))
		v = v.plus(sign*int64(n), fieldSizes[field])
	}
	return v
}

// shift moves a reading of the clock. Adding months keeps to the end of a shorter one.
func (a *operands) shift(wall time.Time, by interval) Value {
	if by.months != 0 {
		first := time.Date(wall.Year(), wall.Month()+time.Month(by.months), 1, 0, 0, 0, 0, time.UTC)
		wall = first.Add(time.Duration(min(wall.Day(), lastDay(first).Day())-1)*day + wall.Sub(midnight(wall)))
	}
	wall = time.UnixMicro(wall.UnixMicro() + by.micros).UTC()
	if year := wall.Year(); year < 0 || year > maxYear {
		return a.overflow("datetime")
	}
	return wall
}

// The engine's interval arithmetic drops fractions of a second, gives a DATETIME
// for a DATE, and reads text loosely.
var intervalFunctions = []sql.Function{
	defineShift("DATE_ADD", 1, ""), defineShift("DATE_SUB", -1, ""),
	defineShift("ADDDATE", 1, "DAY"), defineShift("SUBDATE", -1, "DAY"),
}

func defineShift(name string, sign int64, plainUnit string) sql.Function {
	return define(name, 2, 2, func(ctx *sql.Context, c call) (sql.Expression, error) {
		by, isInterval := c.args[1].(*expression.Interval)
		if !isInterval && plainUnit == "" {
			return nil, sqlerr.New(sqlerr.Syntax, "%s needs an interval, such as INTERVAL 1 DAY", name)
		}
		if !isInterval {
			by = expression.NewInterval(c.args[1], plainUnit)
		}
		return newShift(ctx, c.args[0], sign, by)
	})
}

func newShift(ctx *sql.Context, start sql.Expression, sign int64, by *expression.Interval) (sql.Expression, error) {
	name := "DATE_ADD"
	if sign < 0 {
		name = "DATE_SUB"
	}
	d := &definition{name, 2, 2, shifter(sign, by.Unit), 0, func(args []string) string {
		return name + "(" + args[0] + ", INTERVAL " + args[1] + " " + by.Unit + ")"
	}}
	return d.apply(ctx, start, by.Child)
}

func shifter(sign int64, unitName string) binder {
	return func(s *signature) (sql.Type, evaluator) {
		u := s.unit(unitName)
		by := func(a *operands) interval {
			v := a.interval(1, u)
			return interval{sign * v.months, sign * v.micros}
		}
		digits, shiftWall := s.shiftedDigits(u), func(a *operands) Value { return a.shift(a.wall(0), by(a)) }
		switch class := s.class(0); {
		case class == date && u.last <= days:
			return types.Date, shiftWall
		case class == clock && (u.first > days || u.name == "DAY_MICROSECOND"):
			return timeType(digits), func(a *operands) Value { return a.shiftTime(a.moment(0).clock, by(a)) }
		case class == date || class == datetime || class == clock:
			return datetimeType(digits), shiftWall
		}
		return s.textType(momentLength), func(a *operands) Value {
			start := a.value(0)
			shifted, t := a.shift(unmarked(a.asWall(start)), by(a)), sql.Type(types.LongText)
			if u.last <= days && isDateAlone(convert(a, 0, start, toText)) {
				t = types.Date
			}
			return a.momentText(shifted, t)
		}
	}
}

func (s *signature) shiftedDigits(u unit) int {
	switch {
	case u.last == microseconds:
		return maxFraction
	case u.first == seconds && s.class(1) == textual:
		return maxFraction
	case u.first == seconds:
		return max(s.fractionDigits(0), s.fractionDigits(1))
	}
	return s.fractionDigits(0)
}

func (a *operands) shiftTime(start time.Duration, by interval) Value {
	shifted := start + clockOf(by.micros)
	if shifted.Abs() > maxClock {
		return a.overflow("time")
	}
	return a.asTime(shifted)
}

// isDateAlone reports whether text that spells a date has no time of day.
func isDateAlone(text string) bool { return len(strings.TrimSpace(text)) <= len(time.DateOnly) }

// difference is TIMESTAMPDIFF(unit, from, to). The engine's reads text loosely.
var difference = definition{"TIMESTAMPDIFF", 3, 3, bindDifference, 0, func(args []string) string {
	return "TIMESTAMPDIFF(" + strings.Trim(args[0], "'") + ", " + args[1] + ", " + args[2] + ")"
}}

func bindDifference(s *signature) (sql.Type, evaluator) {
	name, _ := s.constantText(0)
	u := s.unit(name)
	if u.first != u.last {
		s.fail(sqlerr.Syntax, "TIMESTAMPDIFF cannot count in %s", u.name)
	}
	size := u.size()
	return types.Int64, func(a *operands) Value {
		from, to := a.wall(1), a.wall(2)
		if size.months > 0 {
			return wholeMonths(from, to) / size.months
		}
		return (to.UnixMicro() - from.UnixMicro()) / size.micros
	}
}

func wholeMonths(from, to time.Time) int64 {
	if to.Before(from) {
		return -wholeMonths(to, from)
	}
	count := int64((to.Year()-from.Year())*12 + month(to) - month(from))
	return count - truth(to.Day() < from.Day() || to.Day() == from.Day() && timeOfDay(to) < timeOfDay(from))
}
