package cell

import (
	"regexp"
	"strings"
	"time"
)

// Clock is a time of day, with what was written about its zone.
type Clock struct {
	SinceMidnight time.Duration // up to 24 hours, for the day's end
	HasOffset     bool
	Offset        time.Duration
	Abbreviation  string // of a zone, if it does not tell the offset: CST is in Chicago, Havana and Shanghai

	likeRange bool // 10:00-10:15 may be a quarter of an hour, rather than a time with an offset
}

// Zoned reports whether the clock says which zone it is in.
func (c Clock) Zoned() bool { return c.HasOffset || c.Abbreviation != "" }

var hoursEast = map[string]time.Duration{
	"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
	"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// ParseClock reads spellings such as 9:05, 24:00, 1:02:03.5 PM and 10:00+02:00.
func ParseClock(text string) (Clock, bool) {
	c, ok := parseClock(text, false)
	return c, ok && !c.likeRange
}

// parseClock also takes 0905 and 9.05 after a date, where they cannot be numbers.
func parseClock(text string, afterDate bool) (c Clock, ok bool) {
	parts, rest := cutClockParts(text, afterDate)
	fraction := ""
	if parts[2] != "" && rest != "" && (rest[0] == '.' || rest[0] == ',') {
		fraction, rest = cutDigits(rest[1:])
	}
	hour, minute, second := value(parts[0]), value(parts[1]), value(parts[2])
	half, rest := cutAnyPrefix(skipSpaces(rest), "AM", "PM", "am", "pm", "a.m.", "p.m.", "a. m.", "p. m.", "a.\u00a0m.", "p.\u00a0m.")
	if parts[0] == "" || len(parts[0]) > 2 || parts[1] == "" && half == "" && !afterDate || half != "" && hour > 12 || len(fraction) > 9 {
		return c, false
	}
	if half != "" {
		if hour %= 12; half[0] == 'P' || half[0] == 'p' {
			hour += 12
		}
	}
	c.SinceMidnight = time.Duration(hour*3600+minute*60+second) * time.Second
	if fraction != "" {
		c.SinceMidnight += time.Duration(value((fraction + "00000000")[:9]))
	}
	c.likeRange = parts[2] == "" && strings.HasPrefix(skipSpaces(rest), "-") && strings.Contains(rest, ":")
	ok = c.readZone(skipSpaces(strings.TrimPrefix(rest, "Uhr")))
	return c, ok && minute < 60 && second < 60 && c.SinceMidnight <= 24*time.Hour
}

// cutClockParts reads the digits of the hour, and of the minute and second if they are there.
func cutClockParts(text string, afterDate bool) (parts [3]string, rest string) {
	parts[0], rest = cutDigits(text)
	if packed := parts[0]; afterDate && (len(packed) == 4 || len(packed) == 6) {
		return [3]string{packed[:2], packed[2:4], packed[4:]}, rest
	}
	for i := 1; i < len(parts) && rest != "" && (rest[0] == ':' || rest[0] == 'h' || afterDate && rest[0] == '.'); i++ {
		digits, after := cutDigits(rest[1:])
		if len(digits) != 2 && (len(digits) != 1 || rest[0] != ':' || !afterDate) {
			break
		}
		parts[i], rest = digits, after
	}
	return parts, rest
}

var (
	offsetSpelling = regexp.MustCompile(`^(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?: [A-Z]{3,5}| \(.*\)|\[.*\])?$`)
	abbreviation   = regexp.MustCompile(`^[A-Z]{3,5}$`)
)

func (c *Clock) readZone(text string) bool {
	if text == "" {
		return true
	}
	if hours, ok := hoursEast[strings.ToUpper(text)]; ok {
		c.HasOffset, c.Offset = true, hours*time.Hour
		return true
	}
	if parts := offsetSpelling.FindStringSubmatch(text); parts != nil {
		c.HasOffset, c.Offset = true, time.Duration(value(parts[2])*60+value(parts[3]))*time.Minute
		if parts[1] == "-" {
			c.Offset = -c.Offset
		}
		return c.Offset.Abs() <= 14*time.Hour
	}
	c.Abbreviation = text
	return abbreviation.MatchString(text)
}
