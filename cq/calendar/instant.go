package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	epochMillis = regexp.MustCompile(`^-?\d+$`)
	dateTime    = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)` +
		`(?:(?:[Tt]| +)(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?` +
		` *([Zz]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?$`)

	errYears = fmt.Errorf("%w: outside the years 1 to 9999", ErrOverflow)
)

// ParseInstant reads milliseconds since the Unix epoch ("0"), a date
// ("2024-01-31"), or a date and time joined by "T" or a space, and returns that
// instant in zone. With an offset ("Z", "+05:30") the text is exact. Without, it
// is a local time in zone, and an error if a clock change skips or repeats it.
func ParseInstant(text string, zone *time.Location) (time.Time, error) {
	instant, err := parseInstant(strings.TrimSpace(text), zone)
	if err == nil {
		instant, err = inRange(instant.In(zone))
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("invalid instant %.64q: %w", text, err)
	}
	return instant, nil
}

func parseInstant(text string, zone *time.Location) (time.Time, error) {
	if epochMillis.MatchString(text) {
		millis, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return time.Time{}, errYears
		}
		return time.UnixMilli(millis), nil
	}
	parts := dateTime.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, errors.New("write epoch milliseconds, a date such as 2024-01-31, or a time such as 2024-01-31T09:00:00+01:00")
	}
	wall, err := wallClock(parts[1:8])
	if err != nil {
		return time.Time{}, err
	}
	if parts[8] == "" {
		return onlyInstant(wall, zone)
	}
	offset := time.Duration(number(parts[10])*60+number(parts[11])) * time.Minute
	if parts[9] == "-" {
		offset = -offset
	}
	return wall.Add(-offset), nil
}

// wallClock builds a time from the digits of its year, month, day, hour, minute,
// second and fraction.
func wallClock(fields []string) (time.Time, error) {
	month, dayOfMonth := time.Month(number(fields[1])), number(fields[2])
	hour, minute, second := number(fields[3]), number(fields[4]), number(fields[5])
	nanos := number((fields[6] + "000000000")[:9])
	wall := time.Date(number(fields[0]), month, dayOfMonth, hour, minute, second, nanos, time.UTC)
	if wall.Month() != month || wall.Day() != dayOfMonth || hour > 23 || minute > 59 || second > 59 {
		return time.Time{}, errors.New("there is no such date or time")
	}
	return wall, nil
}

func onlyInstant(wall time.Time, zone *time.Location) (time.Time, error) {
	instant, kind := ResolveLocal(wall, zone)
	if kind == Unique {
		return instant, nil
	}
	verb := "skips"
	if kind == Repeated {
		verb = "repeats"
	}
	spell := func(days int) string {
		return wall.Format("2006-01-02T15:04:05.999999999") + wall.AddDate(0, 0, days).In(zone).Format("-07:00")
	}
	return time.Time{}, fmt.Errorf("a clock change in %s %s that local time; add an offset, as in %s or %s", zone, verb, spell(-1), spell(1))
}

// FormatInstant writes t as RFC 3339 text that [ParseInstant] reads back exactly,
// in any zone. It uses t's own offset, or UTC for those historical offsets that
// are not whole minutes, which RFC 3339 cannot express.
func FormatInstant(t time.Time) string {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	return t.Format(time.RFC3339Nano)
}

func inRange(t time.Time) (time.Time, error) {
	if year := t.Year(); year < 1 || year > 9999 {
		return time.Time{}, errYears
	}
	return t, nil
}
