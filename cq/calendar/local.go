package calendar

import "time"

// LocalKind says how often a zone's clocks show some local time.
type LocalKind int

// The kinds of local time.
const (
	Unique   LocalKind = iota // once
	Skipped                   // never: the clocks went forward over it
	Repeated                  // twice: the clocks went back over it
)

const secondsPerDay = 24 * 60 * 60

// ResolveLocal reads the date and time that wall has in UTC as a local time in
// zone, and returns that instant, in zone. A skipped time moves forward by the
// length of the gap, and a repeated one gives the earlier instant; [time.Date]
// promises neither. It does not allocate.
func ResolveLocal(wall time.Time, zone *time.Location) (instant time.Time, kind LocalKind) {
	seconds := wall.Unix()
	offset, _, kind := localOffsets(seconds, zone)
	return time.Unix(seconds-offset, int64(wall.Nanosecond())).In(zone), kind
}

// localOffsets returns the offsets that turn a local time, in seconds, into its
// earlier and its later instant. They differ only if it is repeated.
//
// It probes a day to either side, which is further than any offset and nearer
// than any second clock change. Time.ZoneBounds would be more direct, but is
// inexact once a zone's stored transitions give way to its yearly rule.
func localOffsets(wall int64, zone *time.Location) (earlier, later int64, kind LocalKind) {
	before, after := offsetAt(wall-secondsPerDay, zone), offsetAt(wall+secondsPerDay, zone)
	if before == after {
		return before, before, Unique
	}
	fitsBefore, fitsAfter := offsetAt(wall-before, zone) == before, offsetAt(wall-after, zone) == after
	switch {
	case fitsBefore && fitsAfter:
		return before, after, Repeated
	case fitsBefore:
		return before, before, Unique
	case fitsAfter:
		return after, after, Unique
	default:
		return before, before, Skipped
	}
}

func offsetAt(unix int64, zone *time.Location) int64 {
	_, offset := time.Unix(unix, 0).In(zone).Zone()
	return int64(offset)
}

// dayNumber counts days from 1970-01-01, carrying a month or day that is out of range.
func dayNumber(year int, month time.Month, dayOfMonth int) int64 {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}
