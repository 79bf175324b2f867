package cell

import (
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Order is the order of the parts in a date such as 01/02/03.
type Order int

// The orders.
const (
	DayFirst Order = iota
	MonthFirst
	YearFirst
)

// Orders lists them all.
var Orders = [...]Order{DayFirst, MonthFirst, YearFirst}

func (o Order) String() string { return [...]string{"dmy", "mdy", "ymd"}[o] }

// Date is what has the shape of a date, perhaps with a time of day. It may not exist.
type Date struct {
	Clock
	HasClock bool
	// Separator stands between the parts if their order is open, and is otherwise zero.
	Separator byte
	// Doubtful says that it could well be something else: 1.2.10, 2024-11.
	Doubtful bool
	// IsPeriod says that it is the first of two times: 31.01.2024 10:00 - 31.01.2024 11:00.
	IsPeriod bool

	parts [3]string // digits: as written if the order is open, or else year, month and day
}

// Day returns the start of the day, in UTC, if the date exists when read in that order.
func (d Date) Day(order Order) (time.Time, bool) {
	const firstYearOfLastCentury = 69 // as POSIX has it
	y, m, dd := d.parts[0], d.parts[1], d.parts[2]
	switch {
	case d.Separator == 0 || order == YearFirst:
	case order == DayFirst:
		y, dd = dd, y
	default:
		y, m, dd = dd, y, m
	}
	year, month, day := value(y), value(m), value(dd)
	if len(y) == 2 {
		if year += 1900; year < 1900+firstYearOfLastCentury {
			year += 100
		}
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, (len(y) == 2 || len(y) == 4) && len(dd) <= 2 && year > 0 && month >= 1 && month <= 12 && t.Day() == day
}

var (
	clockBeforeYear = regexp.MustCompile(`^(\pL.* \d\d?) (\d\d:\d\d:\d\d(?: [A-Z+\-\d]+)?) (\d{4})$`)
	clockBeforeDate = regexp.MustCompile(`^(\d\d?:[\d:]+(?: ?[APap][Mm])?),? (.+)$`)
)

// ParseDate reads spellings such as 2024-01-31T10:00Z, 31.01.24 10:00, 1/31/2024 and "Wed, 31 Jan 2024".
func ParseDate(text string) (Date, bool) {
	const shortest, longest = len("1/2/24"), 80
	if d, ok := ParseUsualDate(text); ok {
		return d, true
	}
	if len(text) < shortest || len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return Date{}, false
	}
	d, ok := parseDate(text)
	if ok || !strings.Contains(text, ":") {
		return d, ok
	}
	if start, end, found := strings.Cut(text, " - "); found {
		if d, ok = parsePeriod(start, end); ok {
			return d, true
		}
	}
	return parseDate(clockBeforeDate.ReplaceAllString(clockBeforeYear.ReplaceAllString(text, "$1 $3 $2"), "$2 $1"))
}

// ParseUsualDate is ParseDate for the commonest spelling, 2024-01-31 10:00:00, which is never a number. It may have a T and a Z.
func ParseUsualDate(text string) (d Date, ok bool) {
	const shape = "0000-00-00 00:00:00"
	if d.HasOffset = len(text) == len(shape)+1 && text[len(shape)] == 'Z'; len(text) != len(shape) && !d.HasOffset {
		return d, false
	}
	for i := range len(shape) {
		if c := text[i]; shape[i] == '0' && !isDigit(c) || shape[i] != '0' && c != shape[i] && (shape[i] != ' ' || c != 'T') {
			return d, false
		}
	}
	hour, minute, second := value(text[11:13]), value(text[14:16]), value(text[17:19])
	d.HasClock, d.parts, d.SinceMidnight = true, [3]string{text[:4], text[5:7], text[8:10]}, time.Duration((hour*60+minute)*60+second)*time.Second
	return d, hour < 24 && minute < 60 && second < 60
}

func parsePeriod(start, end string) (Date, bool) {
	d, ok := parseDate(start)
	last, lastOK := parseDate(end)
	d.IsPeriod, d.Doubtful = true, true
	return d, ok && lastOK && d.HasClock && last.HasClock
}

func parseDate(text string) (d Date, ok bool) {
	if name, rest := cutLetters(text); name != "" && weekdays[strings.ToLower(name)] {
		text = strings.TrimLeft(rest, "., ")
	}
	digits, rest := cutDigits(text)
	if len(digits) == 8 && rest != "" {
		d.parts = [3]string{digits[:4], digits[4:6], digits[6:]}
	} else if rest, ok = d.readParts(text); !ok {
		return d, false
	}
	if rest == "" {
		return d, true
	}
	joint, rest := cutAnyPrefix(rest, "T", " at ", " - ", ", ", ". ", " ", "_", ":", "\u00a0")
	d.Clock, ok = parseClock(skipSpaces(rest), true)
	dots := strings.Count(rest, ".") // 10.30 may be a number, unless the date has dots too
	d.HasClock, d.Doubtful = true, !strings.Contains(rest, ":") && joint != "T" && (dots == 0 || dots == 1 && d.Separator != '.')
	return d, ok && joint != "" && (!d.likeRange || len(digits) == 4)
}

// readParts reads the year, the month and the day, of which the day may be left out.
func (d *Date) readParts(text string) (rest string, ok bool) {
	var gaps [3]string
	named, count := -1, 0 // which part is a month's name
	for rest = text; count < len(d.parts) && rest != ""; count++ {
		if count > 0 {
			after := strings.TrimPrefix(strings.TrimLeft(rest, "-/., 年月"), "de ")
			gaps[count], rest = rest[:len(rest)-len(after)], after
		}
		part, after := cutDigits(rest)
		if part == "" && named < 0 {
			part, after = cutLetters(rest)
			part, named = months[strings.ToLower(part)], count
		} else if after != "" && after[0] > '9' {
			_, after = cutAnyPrefix(after, "st", "nd", "rd", "th", "er", "日")
		}
		if part == "" || len(part) > 4 || len(part) == 3 {
			return "", false
		}
		d.parts[count], rest = part, after
	}
	if count == 2 {
		return rest, d.arrangeMonth(named, gaps[1])
	}
	return rest, count == 3 && d.arrange(named, gaps[1], gaps[2])
}

// arrangeMonth takes a year and a month for that month's first day.
func (d *Date) arrangeMonth(named int, gap string) bool {
	year, month := d.parts[0], d.parts[1]
	if len(year) != 4 {
		year, month = month, year
	}
	d.parts, d.Doubtful = [3]string{year, month, "1"}, named < 0
	return len(year) == 4 && len(month) <= 2 && (named >= 0 || gap == "-" || gap == "/")
}

// arrange puts the year first, if the spelling shows which part is which.
func (d *Date) arrange(named int, gap, secondGap string) bool {
	p := d.parts
	gap, secondGap = strings.TrimSpace(gap), strings.TrimSpace(secondGap)
	numeric := named < 0 && gap == secondGap && (gap == "-" || gap == "/" || gap == ".")
	switch {
	case len(p[1]) > 2 || named == 2 || len(p[0]) != 4 && len(p[2]) == 1:
		return false
	case len(p[0]) == 4:
		return len(p[2]) <= 2 && (numeric || named == 1 || gap == "年")
	case named == 0:
		d.parts = [3]string{p[2], p[0], p[1]}
	case named == 1:
		d.parts = [3]string{p[2], p[1], p[0]}
	case numeric:
		d.Separator, d.Doubtful = gap[0], gap != "/" && len(p[2]) == 2
	default:
		return false
	}
	return true
}

func cutLetters(text string) (letters, rest string) {
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return text[:len(text)-len(rest)], rest
}

// months and weekdays are in English, German, French, Spanish, Italian and Dutch.
var months, weekdays = func() (map[string]string, map[string]bool) {
	months, weekdays := map[string]string{}, map[string]bool{}
	for line := range strings.Lines(`01 jan january januar jän jänner janv janvier ene enero gen gennaio januari
		02 feb february februar févr fév février febrero febbraio februari
		03 mar march mär mrz märz mars marzo mrt maart
		04 apr april avr avril abr abril aprile
		05 may mai mayo mag maggio mei
		06 jun june juni juin junio giu giugno
		07 jul july juli juil juillet julio lug luglio
		08 aug august août ago agosto augustus
		09 sep sept september septembre septiembre set settembre
		10 oct october okt oktober octobre octubre ott ottobre
		11 nov november novembre noviembre
		12 dec december dez dezember déc décembre dic diciembre dicembre`) {
		names := strings.Fields(line)
		for _, name := range names[1:] {
			months[name] = names[0]
		}
	}
	for name := range strings.FieldsSeq(`mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday
		friday saturday sunday mo di mi do fr sa so montag dienstag mittwoch donnerstag freitag samstag sonntag
		lundi mardi mercredi jeudi vendredi samedi dimanche`) {
		weekdays[name] = true
	}
	return months, weekdays
}()
