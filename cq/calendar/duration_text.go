package calendar

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day       = 24 * time.Hour
	digits    = "0123456789"
	unitsHint = "the units are y, mo, cw and cd (calendar), and w, d, h, m, s, ms, us and ns (fixed)"
)

var units = map[string]Duration{
	"y": {Months: 12}, "year": {Months: 12}, "mo": {Months: 1}, "month": {Months: 1},
	"cw": {Days: 7}, "cd": {Days: 1},
	"w": {Fixed: 7 * day}, "d": {Fixed: day}, "h": {Fixed: time.Hour}, "m": {Fixed: time.Minute},
	"s": {Fixed: time.Second}, "ms": {Fixed: time.Millisecond}, "us": {Fixed: time.Microsecond},
	"ns": {Fixed: time.Nanosecond},
}

// ParseDuration reads one or more <digits><unit> parts, in any order and any
// letter case, such as "1mo3d". The units are y or year, mo or month, cw and cd
// (calendar weeks and days), and the fixed w (168 h), d (24 h), h, m, s, ms, us
// and ns. There are no signs, fractions or plurals.
func ParseDuration(text string) (Duration, error) {
	if text == "" || strings.ContainsAny(text, "+-., ") {
		return Duration{}, fmt.Errorf("invalid duration %.64q: write whole numbers with units and no signs or spaces, such as 1mo or 1h30m", text)
	}
	var total Duration
	for rest := text; rest != ""; {
		var number, unit string
		number, unit, rest = cutPart(rest)
		part, err := parsePart(number, unit)
		if err == nil {
			total, err = total.Add(part)
		}
		if err != nil {
			return Duration{}, fmt.Errorf("invalid duration %.64q: %w", text, err)
		}
	}
	return total, nil
}

// ParseAge is ParseDuration for how long data is kept. It refuses a capital M that is
// not spelt out as months: many tools mean months by it, and minutes would delete the data.
func ParseAge(text string) (Duration, error) {
	d, err := ParseDuration(text)
	for rest := text; err == nil && rest != ""; {
		var number, unit string
		if number, unit, rest = cutPart(rest); unit[0] == 'M' && units[strings.ToLower(unit)].Months == 0 {
			return Duration{}, fmt.Errorf("invalid duration %.64q: a capital M is ambiguous; write %.20[2]smo for months, %.20[2]sm for minutes or %.20[2]sms for milliseconds", text, number)
		}
	}
	return d, err
}

func cutPart(text string) (number, unit, rest string) {
	rest = strings.TrimLeft(text, digits)
	number = text[:len(text)-len(rest)]
	if next := strings.IndexAny(rest, digits); next >= 0 {
		return number, rest[:next], rest[next:]
	}
	return number, rest, ""
}

func parsePart(number, unit string) (Duration, error) {
	unit = strings.ToLower(unit)
	one, known := units[unit]
	switch {
	case number == "":
		return Duration{}, fmt.Errorf("a number must come before %.20q, as in 1mo or 30s", unit)
	case unit == "":
		return Duration{}, fmt.Errorf("%.20s has no unit; %s", number, unitsHint)
	case unit == "months" || unit == "years":
		return Duration{}, fmt.Errorf("units have no plural; write %.20s%s", number, strings.TrimSuffix(unit, "s"))
	case !known:
		return Duration{}, fmt.Errorf("unknown unit %.20q; %s", unit, unitsHint)
	}
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return Duration{}, fmt.Errorf("%w: the number is too large", ErrOverflow)
	}
	return one.Mul(n)
}

// String returns the canonical text of d, such as "1y", "14mo" or "1cd1h30m".
// It parses back to d, unless a part is negative and so has a minus sign.
func (d Duration) String() string {
	if d.IsZero() {
		return "0s"
	}
	var text []byte
	write := func(n int64, unit string) {
		if n != 0 {
			text = append(strconv.AppendInt(text, n, 10), unit...)
		}
	}
	if d.Months%12 == 0 {
		write(d.Months/12, "y")
	} else {
		write(d.Months, "mo")
	}
	if d.Days%7 == 0 {
		write(d.Days/7, "cw")
	} else {
		write(d.Days, "cd")
	}
	rest := d.Fixed
	for _, unit := range [...]string{"d", "h", "m", "s", "ms", "us", "ns"} {
		size := units[unit].Fixed
		write(int64(rest/size), unit)
		rest %= size
	}
	return string(text)
}

// MarshalText returns the canonical text. It refuses a duration with a negative
// part, which could not be read back.
func (d Duration) MarshalText() ([]byte, error) {
	if d.hasNegativePart() {
		return nil, fmt.Errorf("duration %s has a negative part", d)
	}
	return []byte(d.String()), nil
}

// UnmarshalText reads what [ParseDuration] reads.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	if err == nil {
		*d = parsed
	}
	return err
}

// unitWords are those of SQL's intervals, whose days and weeks go by the calendar.
var unitWords = map[string]string{
	"microsecond": "us", "millisecond": "ms", "second": "s", "sec": "s", "minute": "m", "min": "m", "hour": "h",
	"day": "cd", "week": "cw", "month": "mo", "year": "y",
}

var spelledPart = regexp.MustCompile(`\s*(\d+)\s*([A-Za-z]+)\s*`)

// ParseSpelled is ParseDuration, but also reads units in words, as in "5 minutes" or "1 day 12 hours". Those days and weeks are the calendar's.
func ParseSpelled(text string) (Duration, error) {
	d, err := ParseDuration(text)
	if err == nil {
		return d, nil
	}
	short := spelledPart.ReplaceAllStringFunc(text, func(part string) string {
		match := spelledPart.FindStringSubmatch(part)
		word := strings.TrimSuffix(strings.ToLower(match[2]), "s")
		if word == "quarter" {
			return strings.Repeat(match[1]+"mo", 3)
		}
		return match[1] + cmp.Or(unitWords[word], match[2])
	})
	if d, spelledErr := ParseDuration(short); spelledErr == nil {
		return d, nil
	}
	if strings.Contains(text, " ") {
		err = fmt.Errorf("invalid duration %.64q: write whole numbers with units from microseconds to years, such as '5 minutes' or '1mo'", text)
	}
	return Duration{}, err
}
