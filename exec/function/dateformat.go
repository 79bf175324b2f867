package function

import (
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// fields are what a format shows: a date and its time of day, or a TIME alone.
type fields struct {
	date    time.Time
	hasDate bool
	clock   time.Duration // may be negative or more than a day, if there is no date
}

func wallFields(wall time.Time) fields {
	return fields{date: wall, hasDate: true, clock: wall.Sub(midnight(wall))}
}

// specifierGrowth is the most characters that a format gives for each of its own.
const specifierGrowth = 6

func formatter(read func(*operands) fields) binder {
	return func(s *signature) (sql.Type, evaluator) {
		return s.textType(s.length(1) * specifierGrowth), func(a *operands) Value { return a.format(read(a), a.text(1)) }
	}
}

// format is NULL for an empty format, or one that asks a TIME for its date.
func (a *operands) format(f fields, format string) Value {
	if format == "" || !a.room(int64(len(format))*specifierGrowth) {
		return nil
	}
	out := make([]byte, 0, 64)
	if f.clock < 0 {
		out, f.clock = append(out, '-'), -f.clock
	}
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			out = append(out, format[i])
			continue
		}
		if i++; !f.hasDate && strings.IndexByte("MbWaDjUuVvXxw", format[i]) >= 0 {
			return nil
		}
		if !a.step() {
			return nil
		}
		out = f.appendField(out, format[i])
	}
	return string(out)
}

func (f fields) appendField(out []byte, specifier byte) []byte {
	if n, width, ok := f.number(specifier); ok {
		for limit := 10; width > 1; width, limit = width-1, limit*10 {
			if n < limit {
				out = append(out, '0')
			}
		}
		return strconv.AppendInt(out, int64(n), 10)
	}
	switch specifier {
	case 'M':
		return append(out, f.date.Month().String()...)
	case 'b':
		return append(out, f.date.Month().String()[:3]...)
	case 'W':
		return append(out, f.date.Weekday().String()...)
	case 'a':
		return append(out, f.date.Weekday().String()[:3]...)
	case 'D':
		return append(f.appendField(out, 'e'), ordinalSuffix(f.date.Day())...)
	case 'p':
		return append(out, [...]string{"AM", "PM"}[f.clock%day/(day/2)]...)
	case 'r':
		return f.appendField(append(f.appendClock(out, 'h'), ' '), 'p')
	case 'T':
		return f.appendClock(out, 'H')
	}
	return append(out, specifier)
}

func (f fields) appendClock(out []byte, hour byte) []byte {
	out = append(f.appendField(out, hour), ':')
	return f.appendField(append(f.appendField(out, 'i'), ':'), 's')
}

// number returns a numeric field and the digits that it is padded to.
func (f fields) number(specifier byte) (n, width int, ok bool) {
	hour := int(f.clock / time.Hour)
	switch specifier {
	case 'H':
		return hour, 2, true
	case 'k':
		return hour, 1, true
	case 'h', 'I':
		return (hour+11)%12 + 1, 2, true
	case 'l':
		return (hour+11)%12 + 1, 1, true
	case 'i':
		return int(f.clock / time.Minute % 60), 2, true
	case 'S', 's':
		return int(f.clock / time.Second % 60), 2, true
	case 'f':
		return int(f.clock % time.Second / time.Microsecond), maxFraction, true
	}
	if n, width = f.dateNumber(specifier); !f.hasDate {
		n = 0
	}
	return n, width, width > 0
}

func (f fields) dateNumber(specifier byte) (n, width int) {
	switch specifier {
	case 'Y':
		return f.date.Year(), 4
	case 'y':
		return f.date.Year() % 100, 2
	case 'm':
		return int(f.date.Month()), 2
	case 'c':
		return int(f.date.Month()), 1
	case 'd':
		return f.date.Day(), 2
	case 'e':
		return f.date.Day(), 1
	case 'j':
		return f.date.YearDay(), 3
	case 'w':
		return int(f.date.Weekday()), 1
	case 'U', 'u', 'V', 'v':
		_, week := weekModeOf(specifier).week(f.date)
		return week, 2
	case 'X', 'x':
		year, _ := weekModeOf(specifier).week(f.date)
		return year, 4
	}
	return 0, 0
}

func ordinalSuffix(n int) string {
	if n/10 == 1 || n%10 > 3 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[n%10]
}
