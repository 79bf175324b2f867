package function

import (
	"strings"
	"time"
	"unicode"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// bindStrToDate stands in for a STR_TO_DATE that knows no weeks, drops
// fractions, and rolls February 30 over into March.
func bindStrToDate(s *signature) (sql.Type, evaluator) {
	format, known := s.constantText(1)
	has := func(specifiers string) bool { return !known || hasSpecifier(format, specifiers) }
	digits := maxFraction * int(truth(has("f")))
	t := datetimeType(digits)
	switch {
	case !has("HISThiklrsf"):
		t = types.Date
	case !has("MVUXYWabcjmvuxywdeD"):
		t = timeType(digits)
	}
	return t, func(a *operands) Value {
		text := a.text(0)
		p := dateParser{reader: reader{text}, week: -1, weekday: -1}
		v, ok := Value(nil), p.parse(a, a.text(1))
		if ok {
			v, ok = p.result(classOf(t))
		}
		if !ok {
			return a.reject(wrongValueForType, "Incorrect datetime value: '%.128s' for function str_to_date", text)
		}
		if strings.TrimSpace(p.rest) != "" {
			a.warn(sqlerr.BadValue, "Truncated incorrect %s value: '%.128s'", strings.ToLower(t.Type().String()), text)
		}
		return v
	}
}

func hasSpecifier(format, specifiers string) bool {
	for i := 0; i+1 < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		if i++; strings.IndexByte(specifiers, format[i]) >= 0 {
			return true
		}
	}
	return false
}

// dateParser gathers the fields that a format names.
type dateParser struct {
	reader
	year, month, day, yearDay int
	hour, minute, second      int
	micros                    time.Duration
	twelveHours, afternoon    bool

	week, weekday, weekYear int  // the first two are -1 until read
	weekBy, weekYearBy      byte // their specifiers
}

// parse stops without fault where the text ends.
func (p *dateParser) parse(a *operands, format string) bool {
	for i := 0; i < len(format); i++ {
		if p.skip(unicode.IsSpace); p.rest == "" {
			break
		}
		switch c := format[i]; {
		case !a.step():
			return false
		case c == '%' && i+1 < len(format):
			if i++; !p.field(a, format[i]) {
				return false
			}
		case c == p.rest[0]:
			p.rest = p.rest[1:]
		case !unicode.IsSpace(rune(c)):
			return false
		}
	}
	return true
}

func (p *dateParser) skip(class func(rune) bool) (skipped string) {
	before := p.rest
	p.rest = strings.TrimLeftFunc(p.rest, class)
	return before[:len(before)-len(p.rest)]
}

func (p *dateParser) field(a *operands, specifier byte) (ok bool) {
	switch specifier {
	case 'm', 'c':
		p.month, ok = p.number(2)
	case 'M', 'b':
		p.month, ok = p.name(specifier == 'b', 1, 12, func(n int) string { return time.Month(n).String() })
	case 'd', 'e':
		p.day, ok = p.number(2)
	case 'D':
		p.day, ok = p.number(2)
		p.rest = p.rest[min(len("th"), len(p.rest)):]
	case 'j':
		p.yearDay, ok = p.number(3)
	case 'Y', 'y':
		return p.readYear(specifier)
	case 'r':
		return p.parse(a, "%I:%i:%S %p")
	case 'T':
		return p.parse(a, "%H:%i:%S")
	case '.', '@', '#':
		p.skip(map[byte]func(rune) bool{'.': unicode.IsPunct, '@': unicode.IsLetter, '#': unicode.IsDigit}[specifier])
		return true
	default:
		return p.clockField(specifier) || p.weekField(specifier)
	}
	return ok
}

func (p *dateParser) readYear(specifier byte) (ok bool) {
	digits := min(digitRun(p.rest), 4)
	if specifier == 'y' {
		digits = min(digits, 2)
	}
	if p.year, ok = p.number(digits); digits <= 2 {
		p.year = fullYear(p.year)
	}
	return ok
}

func (p *dateParser) clockField(specifier byte) (ok bool) {
	switch specifier {
	case 'H', 'k', 'h', 'I', 'l':
		p.hour, ok = p.number(2)
		p.twelveHours = specifier != 'H' && specifier != 'k'
	case 'i':
		p.minute, ok = p.number(2)
	case 's', 'S':
		p.second, ok = p.number(2)
	case 'f':
		ok, p.micros = digitRun(p.rest) > 0, p.fraction(maxFraction)
	case 'p':
		half := strings.ToUpper(p.rest[:min(len("PM"), len(p.rest))])
		p.afternoon, ok = half == "PM", p.twelveHours && (half == "AM" || half == "PM")
		p.rest = p.rest[min(len("PM"), len(p.rest)):]
	}
	return ok
}

func (p *dateParser) weekField(specifier byte) (ok bool) {
	switch specifier {
	case 'W', 'a':
		p.weekday, ok = p.name(specifier == 'a', 0, 6, func(n int) string { return time.Weekday(n).String() })
	case 'w':
		p.weekday, ok = p.number(1)
		ok = ok && p.weekday < 7
	case 'U', 'u', 'V', 'v':
		p.week, ok = p.number(2)
		p.weekBy, ok = specifier, ok && p.week <= 53 && (p.week > 0 || weekModeOf(specifier)&acrossYears == 0)
	case 'X', 'x':
		p.weekYear, ok = p.number(4)
		p.weekYearBy = specifier
	}
	return ok
}

// name reads a word that starts exactly one of the names numbered from first to last.
func (p *dateParser) name(short bool, first, last int, nameOf func(int) string) (found int, ok bool) {
	word, matches := p.skip(unicode.IsLetter), 0
	for n := first; n <= last; n++ {
		name := nameOf(n)
		if short {
			name = name[:3]
		}
		if len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			found, matches = n, matches+1
		}
	}
	return found, matches == 1
}

func (p *dateParser) result(wanted class) (Value, bool) {
	if p.twelveHours {
		if p.hour < 1 || p.hour > 12 {
			return nil, false
		}
		p.hour = p.hour%12 + 12*int(truth(p.afternoon))
	}
	if p.hour > 23 || p.minute > 59 || p.second > 59 {
		return nil, false
	}
	elapsed := time.Duration((p.hour*60+p.minute)*60+p.second)*time.Second + p.micros
	if wanted == clock {
		return types.Timespan(elapsed.Microseconds()), true
	}
	start, ok := p.date()
	return start.Add(elapsed), ok && start.Year() >= 1 && start.Year() <= maxYear
}

func (p *dateParser) date() (time.Time, bool) {
	switch {
	case p.week >= 0 && p.weekday >= 0:
		mode, year, paired := weekModeOf(p.weekBy), p.year, p.weekYearBy == 0
		if mode&acrossYears != 0 {
			year, paired = p.weekYear, weekModeOf(p.weekYearBy) == mode
		}
		return mode.firstWeek(year).AddDate(0, 0, (p.week-1)*7+mode.dayOfWeek(time.Weekday(p.weekday))), paired
	case p.yearDay > 0:
		return time.Date(p.year, time.January, p.yearDay, 0, 0, 0, 0, time.UTC), true
	}
	start := time.Date(p.year, time.Month(p.month), p.day, 0, 0, 0, 0, time.UTC)
	return start, month(start) == p.month && start.Day() == p.day
}
