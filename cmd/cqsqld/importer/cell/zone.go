package cell

import (
	"regexp"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

var (
	offsetInName = regexp.MustCompile(`(?:^|[^A-Z])((?:UTC|GMT)(?: ?[+-]\d\d?(?::?\d\d)?)?)(?:$|[^A-Z])`)
	placeInName  = regexp.MustCompile(`[A-Z][A-Za-z]+(?:/[A-Z][A-Za-z_-]+)+`)
	vagueZones   = strings.Fields("cst bst ist msk akst hst acst awst")
	zoneName     = regexp.MustCompile(`(?i)^(?:time.?zone|zeitzone|tz(?:_cd)?|(?:utc|gmt|tz|time.?zone).?offset)$`)
	halfName     = regexp.MustCompile(`(?i)^(?:am.?pm|meridiem)$`)
)

// ZoneInName returns the zone that a name such as "time_utc", "Date (GMT-04:00)" or "Time (Europe/Berlin)" declares, or nil.
func ZoneInName(name string) *time.Location {
	if place := placeInName.FindString(name); place != "" {
		if zone, err := calendar.LoadZone(place); err == nil {
			return zone
		}
	}
	var c Clock
	if parts := offsetInName.FindStringSubmatch(strings.ToUpper(name)); parts != nil && c.readZone(parts[1]) {
		return time.FixedZone(parts[1], int(c.Offset.Seconds()))
	}
	return nil
}

// HintsAtZone reports whether a name speaks of a zone without settling it. People write
// "Time (EST)" above times that follow the summer's clocks, and above times that do not.
func HintsAtZone(name string) bool {
	for _, w := range word.FindAllString(name, -1) {
		if _, ok := hoursEast[strings.ToUpper(w)]; ok && len(w) > 1 && (w == strings.ToUpper(w) || strings.HasSuffix(name, "_"+w)) {
			return true
		}
	}
	return hasWord(name, vagueZones)
}

// NamesZone reports whether a column's name says that it holds time zones.
func NamesZone(name string) bool { return zoneName.MatchString(name) }

// NamesHalfOfDay reports whether a column's name says that it holds AM and PM.
func NamesHalfOfDay(name string) bool { return halfName.MatchString(name) }

// IsHalfOfDay reports whether text is AM or PM.
func IsHalfOfDay(text string) bool {
	return strings.EqualFold(text, "AM") || strings.EqualFold(text, "PM")
}

// Qualify applies what follows a time of day in a cell of its own: AM, PM, an offset or
// a zone's abbreviation. It reports whether text is one of those, and fits the time.
func (c *Clock) Qualify(text string) bool {
	const noon = 12 * time.Hour
	switch {
	case !IsHalfOfDay(text):
		return c.Zoned() || text != "" && c.readZone(text)
	case strings.EqualFold(text, "PM"):
		c.SinceMidnight = c.SinceMidnight%noon + noon
	case c.SinceMidnight >= noon+time.Hour:
		return false
	default:
		c.SinceMidnight %= noon
	}
	return true
}
