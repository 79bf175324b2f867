package function

import (
	"regexp"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	maxYear       = 9999
	secondsPerDay = int64(day / time.Second)
	epochDay      = 719528 // TO_DAYS('1970-01-01')
	lastDayNumber = 3652424
	nameLength    = int64(len("Wednesday"))
)

// The engine's date functions trim text until something parses, so that
// '2024-02-30' is February 3, and take no numbers. It lacks those from MAKEDATE on.
var dateFunctions = []definition{
	{"DATE", 1, 1, ofWall(types.Date, midnight), 0, nil},
	{"YEAR", 1, 1, zeroablePart(0, time.Time.Year), 0, nil},
	{"QUARTER", 1, 1, zeroablePart(1, quarter), 0, nil},
	{"MONTH", 1, 1, zeroablePart(1, month), 0, nil},
	{"DAY", 1, 1, zeroablePart(2, time.Time.Day), 0, nil},
	{"DAYOFMONTH", 1, 1, zeroablePart(2, time.Time.Day), 0, spelledAs("DAY")},
	{"DAYOFYEAR", 1, 1, datePart(time.Time.YearDay), 0, nil},
	{"DAYOFWEEK", 1, 1, datePart(func(t time.Time) int { return int(t.Weekday()) + 1 }), 0, nil},
	{"WEEKDAY", 1, 1, datePart(func(t time.Time) int { return fromMonday.dayOfWeek(t.Weekday()) }), 0, nil},
	{"MONTHNAME", 1, 1, returnsText(nameLength, func(a *operands) Value { return a.wall(0).Month().String() }), 0, nil},
	{"DAYNAME", 1, 1, returnsText(nameLength, func(a *operands) Value { return a.wall(0).Weekday().String() }), 0, nil},
	{"LAST_DAY", 1, 1, returns(types.Date, lastDayOf), 0, nil},
	{"WEEK", 1, 2, returns(types.Int64, week), 0, nil},
	{"WEEKOFYEAR", 1, 1, datePart(func(t time.Time) int { _, week := isoWeeks.week(t); return week }), 0, nil},
	{"YEARWEEK", 1, 2, returns(types.Int64, yearWeek), 0, nil},
	{"TO_DAYS", 1, 1, ofWall(types.Int64, dayNumber), 0, nil},
	{"FROM_DAYS", 1, 1, returns(types.Date, fromDays), 0, nil},
	{"DATEDIFF", 2, 2, returns(types.Int64, func(a *operands) Value { return dayNumber(a.wall(0)) - dayNumber(a.wall(1)) }), 0, nil},
	{"DATE_FORMAT", 2, 2, formatter(func(a *operands) fields { return wallFields(a.wall(0)) }), 0, nil},
	{"STR_TO_DATE", 2, 2, bindStrToDate, 0, nil},
	{"MAKEDATE", 2, 2, returns(types.Date, makeDate), 0, nil},
	{"TO_SECONDS", 1, 1, ofWall(types.Int64, secondNumber), 0, nil},
	{"PERIOD_ADD", 2, 2, returns(types.Int64, addPeriod), nullIfArgIs, nil},
	{"PERIOD_DIFF", 2, 2, returns(types.Int64, func(a *operands) Value { return a.period(0) - a.period(1) }), nullIfArgIs, nil},
}

func ofWall[T any](t sql.Type, f func(time.Time) T) binder {
	return returns(t, func(a *operands) Value { return f(a.wall(0)) })
}

func datePart(part func(time.Time) int) binder {
	return returns(types.Int64, func(a *operands) Value { return int64(part(a.wall(0))) })
}

// isZeroDate is true of a stored zero date and of the number 0, but not of text.
func isZeroDate(v Value) bool {
	wall, isTime := v.(time.Time)
	n, isNumber := wholeOf(v)
	return isTime && wall.Equal(types.ZeroTime) || isNumber && n.size == 0
}

// zeroablePart is 0 for the zero date, and for a text in which that field is zero.
func zeroablePart(field int, part func(time.Time) int) binder {
	return returns(types.Int64, func(a *operands) Value {
		v, zero := withoutZeroFields(a.value(0))
		if isZeroDate(v) || zero[field] {
			return int64(0)
		}
		return int64(part(a.asWall(v)))
	})
}

var incompleteDate = regexp.MustCompile(`^(\d{4})-(\d\d)-(\d\d)`)

// withoutZeroFields puts a 1 in the place of the month or the day of a text such as 2024-03-00, and says which it was.
func withoutZeroFields(v Value) (_ Value, zero [3]bool) {
	text, _ := v.(string)
	if !strings.Contains(text, "-00") || strings.HasPrefix(text, types.ZeroDateStr) || !incompleteDate.MatchString(text) {
		return v, zero
	}
	return strings.ReplaceAll(text[:len(time.DateOnly)], "-00", "-01") + text[len(time.DateOnly):], [3]bool{false, text[5:7] == "00", text[8:10] == "00"}
}

func lastDayOf(a *operands) Value {
	v := a.value(0)
	if whole, zero := withoutZeroFields(v); !zero[1] {
		v = whole
	}
	return lastDay(unmarked(a.asWall(v)))
}

func month(wall time.Time) int   { return int(wall.Month()) }
func quarter(wall time.Time) int { return (month(wall) + 2) / 3 }

func lastDay(wall time.Time) time.Time {
	return time.Date(wall.Year(), wall.Month()+1, 0, 0, 0, 0, 0, time.UTC)
}

func dayNumber(wall time.Time) int64 {
	n := midnight(wall).Unix()/secondsPerDay + epochDay
	if wall.Year() == 0 && wall.Month() <= time.February { // MySQL's year 0 has no leap day
		n++
	}
	return n
}

func secondNumber(wall time.Time) int64 {
	return dayNumber(wall)*secondsPerDay + int64(timeOfDay(wall))/microsPerSecond
}

func fromDays(a *operands) Value {
	const firstDayNumber = 366
	switch n := a.integer(0); {
	case n < firstDayNumber:
		return types.ZeroTime
	case n > lastDayNumber:
		return a.overflow("from_days")
	default:
		return time.Unix((n-epochDay)*secondsPerDay, 0).UTC()
	}
}

func (a *operands) overflow(field string) Value {
	return a.reject(datetimeOverflow, "Datetime function: %s field overflow", field)
}

func makeDate(a *operands) Value {
	year, dayOfYear := a.integer(0), a.integer(1)
	if year < 0 || year > maxYear || dayOfYear <= 0 || dayOfYear > lastDayNumber {
		return nil
	}
	made := time.Date(fullYear(int(year)), time.January, int(dayOfYear), 0, 0, 0, 0, time.UTC)
	if made.Year() > maxYear {
		return nil
	}
	return made
}

// fullYear takes a year of two digits for one from 1970 to 2069.
func fullYear(year int) int {
	if year >= 100 {
		return year
	}
	return 1970 + (year+30)%100
}

func week(a *operands) Value {
	wall := a.wall(0)
	_, week := a.weekMode(1).week(wall)
	return int64(week)
}

func yearWeek(a *operands) Value {
	wall, mode := a.wall(0), acrossYears
	if a.count() > 1 {
		mode |= a.weekMode(1)
	}
	year, week := mode.week(wall)
	return int64(year*100 + week)
}

// weekMode takes NULL for 0, and no argument for default_week_format.
func (a *operands) weekMode(i int) weekMode {
	if i < a.count() {
		return weekMode(convert(a, i, a.optional(i), toInteger))
	}
	setting, err := a.ctx.GetSessionVariable(a.ctx, "default_week_format")
	a.check(err)
	mode, _ := wholeOf(setting)
	return weekMode(mode.size)
}

// period reads YYMM or YYYYMM as a count of months.
func (a *operands) period(i int) int64 {
	period := a.integer(i)
	if period <= 0 || period%100 == 0 || period%100 > 12 {
		a.fail(sqlerr.WrongArguments, "Incorrect arguments to %s", a.of.FunctionName())
		return 0
	}
	return int64(fullYear(int(period/100)))*12 + period%100 - 1
}

func addPeriod(a *operands) Value {
	months := a.period(0) + a.integer(1)
	return months/12*100 + months%12 + 1
}

// extraction is EXTRACT(unit FROM time). The unit is an argument, for the rollup to see.
// The engine's counts weeks otherwise than WEEK, and reads text loosely.
var extraction = definition{"EXTRACT", 2, 2, bindExtract, 0, func(args []string) string {
	return "EXTRACT(" + strings.Trim(args[0], "'") + " FROM " + args[1] + ")"
}}

func bindExtract(s *signature) (sql.Type, evaluator) {
	name, _ := s.constantText(0)
	u := s.unit(name)
	return types.Int64, func(a *operands) Value {
		v := a.value(1)
		switch {
		case u.name == "WEEK":
			_, week := a.weekMode(a.count()).week(unmarked(a.asWall(v)))
			return int64(week)
		case isZeroDate(v):
			return int64(0)
		case u.name == "QUARTER":
			return int64(quarter(a.asWall(v)))
		case u.last <= days:
			return wallFields(unmarked(a.asWall(v))).digits(u)
		}
		return a.asMoment(1, v).digits(u)
	}
}

// digits writes the unit's fields side by side.
func (f fields) digits(u unit) int64 {
	var n int64
	negative := f.clock < 0
	f.clock = f.clock.Abs()
	for _, specifier := range []byte("YmdHisf")[u.first : u.last+1] {
		field, width, _ := f.number(specifier)
		n = n*powerOfTen(int64(width)).Int64() + int64(field)
	}
	if negative {
		return -n
	}
	return n
}
