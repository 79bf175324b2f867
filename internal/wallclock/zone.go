// Package wallclock converts between instants, which TIMESTAMP columns store,
// and the wall-clock values that the SQL engine computes with.
//
// The engine has one value for all dates and times: a time.Time in UTC whose
// fields are the clock's reading. That alone would merge the two passes of a
// repeated hour. SQL times stop at microseconds, so the nanoseconds are free,
// and a reading from a repeated hour says there which pass it is from. The mark
// survives copying, grouping and DISTINCT. Every conversion rounds it away, so
// that a comparison with a plain date and time matches both passes, as in MySQL.
package wallclock

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

const (
	firstPass  = 1 * time.Nanosecond
	secondPass = 2 * time.Nanosecond

	microsPerSecond = int64(time.Second / time.Microsecond)
	// yearOne starts the times that have a zone. Before it lies the zero date.
	yearOne = -62135596800 * microsPerSecond
)

// UTC is the zone in which readings and instants are the same.
var UTC = NewZone(time.UTC)

// Zone converts for one time zone. Instants are Unix microseconds. It is safe
// for concurrent use.
type Zone struct {
	location *time.Location
	fixed    bool
	recent   atomic.Pointer[period] // the next value is usually near the last
}

// A period is a stretch of time with one offset, from one clock change to the
// next. The readings of its start and its end may also occur in its neighbours.
type period struct {
	Span
	offset int64
	unique Span // the instants whose reading occurs only once
}

// NewZone returns the converter for a location.
func NewZone(location *time.Location) *Zone {
	start, end := time.Unix(0, 0).In(location).ZoneBounds()
	return &Zone{location: location, fixed: start.IsZero() && end.IsZero()}
}

// IsFixed reports whether the zone's clocks never change.
func (z *Zone) IsFixed() bool { return z.fixed }

// Location returns the zone's rules.
func (z *Zone) Location() *time.Location { return z.location }

// Wall returns the clock's reading at an instant, marked if it occurs twice.
func (z *Zone) Wall(instant int64) time.Time {
	if instant < yearOne {
		return time.UnixMicro(instant).UTC()
	}
	p := z.periodAt(instant)
	wall := time.UnixMicro(instant + p.offset).UTC()
	switch {
	case instant < p.unique.Start:
		return wall.Add(secondPass)
	case instant >= p.unique.End:
		return wall.Add(firstPass)
	}
	return wall
}

// Instant returns when the clock shows wall: for a repeated reading, in the pass
// that it is marked with, or else the first. For a reading that a clock change
// skips, it reports false and moves forward by the length of the gap.
func (z *Zone) Instant(wall time.Time) (instant int64, exists bool) {
	reading := wall.UnixMicro()
	if reading < yearOne {
		return reading, true
	}
	if p := z.recent.Load(); p != nil && p.unique.Holds(reading-p.offset) {
		return reading - p.offset, true
	}
	resolved, kind := calendar.ResolveLocal(time.UnixMicro(reading).UTC(), z.location)
	instant = resolved.UnixMicro()
	p := z.periodAt(instant)
	if kind == calendar.Repeated && mark(wall) == secondPass {
		return reading - z.offsetAt(p.End), true
	}
	return instant, kind != calendar.Skipped
}

// Steady returns the stretch around an instant in which the clock runs evenly
// and shows each reading once, or repeats them all, and its offset then.
func (z *Zone) Steady(instant int64) (span Span, offset int64) {
	if instant < yearOne {
		return Span{Always.Start, yearOne}, 0
	}
	switch p := z.periodAt(instant); {
	case instant < p.unique.Start:
		return Span{p.Start, p.unique.Start}, p.offset
	case instant >= p.unique.End:
		return Span{p.unique.End, p.End}, p.offset
	default:
		return Span{max(p.unique.Start, yearOne), p.unique.End}, p.offset
	}
}

// IsMarked reports whether wall names one pass of a repeated hour.
func IsMarked(wall time.Time) bool { return mark(wall) == firstPass || mark(wall) == secondPass }

func mark(wall time.Time) time.Duration { return time.Duration(wall.Nanosecond()) % time.Microsecond }

func (z *Zone) periodAt(instant int64) *period {
	if p := z.recent.Load(); p != nil && p.Holds(instant) {
		return p
	}
	p := &period{Span: Always, unique: Always, offset: z.offsetAt(instant)}
	start, end := time.UnixMicro(instant).In(z.location).ZoneBounds()
	if !start.IsZero() {
		p.Start = start.UnixMicro()
		p.unique.Start = p.Start + max(z.offsetAt(p.Start-1)-p.offset, 0)
	}
	if !end.IsZero() {
		p.End = end.UnixMicro()
		p.unique.End = p.End - max(p.offset-z.offsetAt(p.End), 0)
	}
	if !p.Holds(instant) {
		// Past a zone's table, ZoneBounds ends a leap year a day early.
		p.Span = Span{instant, instant + 1}
		p.unique = p.Span
	}
	z.recent.Store(p)
	return p
}

func (z *Zone) offsetAt(instant int64) int64 {
	_, seconds := time.UnixMicro(instant).In(z.location).Zone()
	return int64(seconds) * microsPerSecond
}

// Span is the instants from Start up to, but not including, End.
type Span struct{ Start, End int64 }

// Always holds every instant.
var Always = Span{math.MinInt64, math.MaxInt64}

// Within returns the part of s that lies in other.
func (s Span) Within(other Span) Span { return Span{max(s.Start, other.Start), min(s.End, other.End)} }

// Shift returns the span moved by d, which must not take it out of range.
func (s Span) Shift(d int64) Span { return Span{s.Start + d, s.End + d} }

// Holds reports whether the instant lies in the span.
func (s Span) Holds(instant int64) bool { return s.Start <= instant && instant < s.End }
