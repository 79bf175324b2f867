package calendar

import (
	"fmt"
	"math"
	"time"
)

// Interval is the time from Start up to, but not including, End.
type Interval struct{ Start, End time.Time }

// String returns the interval as "[start, end)".
func (i Interval) String() string {
	return "[" + FormatInstant(i.Start) + ", " + FormatInstant(i.End) + ")"
}

// Schedule numbers the occurrences of a continuous query. Occurrence 0 executes
// at the anchor, and those before it have negative numbers. Instants are
// returned in Zone.
//
// [NewSchedule] makes one from what a user wrote. One that is put together from
// stored fields should pass [Schedule.Check] before it is used.
type Schedule struct {
	Anchor time.Time
	Zone   *time.Location

	Every                  Duration // from one execution to the next
	StartOffset, EndOffset Duration // how long before its execution a window starts and ends
	Width, Step            Duration // of the buckets; both zero if a window is not divided
}

// Execution returns when occurrence n is due: the anchor plus n*Every.
func (s Schedule) Execution(n int64) (time.Time, error) {
	return s.before(Duration{}).at(n)
}

// Window returns the time that occurrence n covers. It is empty only where a
// zone skips a whole day.
func (s Schedule) Window(n int64) (Interval, error) {
	start, err := s.before(s.StartOffset).at(n)
	if err != nil {
		return Interval{}, err
	}
	end, err := s.before(s.EndOffset).at(n)
	if err != nil {
		return Interval{}, err
	}
	if end.Before(start) {
		end = start
	}
	return Interval{start, end}, nil
}

// Timeout returns the time from execution n to the next, rounded up to whole
// milliseconds, and at least one.
func (s Schedule) Timeout(n int64) (time.Duration, error) {
	this, err := s.Execution(n)
	if err != nil {
		return 0, err
	}
	next, err := shift{}.plus(n, s.Every).plus(1, s.Every).from(s.Anchor.In(s.Zone))
	if err != nil {
		return 0, err
	}
	gap := next.Sub(this) // saturates
	if gap > math.MaxInt64-time.Millisecond {
		return 0, fmt.Errorf("%w: EVERY %s is longer than 292 years", ErrOverflow, s.Every)
	}
	return max((gap + time.Millisecond - 1).Truncate(time.Millisecond), time.Millisecond), nil
}

// FirstNotBefore returns the first n >= 0 whose execution is not before t.
func (s Schedule) FirstNotBefore(t time.Time) (int64, error) {
	if !t.After(s.Anchor) {
		return 0, nil
	}
	return s.before(Duration{}).firstFrom(t)
}

// FirstStartingFrom returns the first n, of either sign, whose window starts at
// or after t.
func (s Schedule) FirstStartingFrom(t time.Time) (int64, error) {
	return s.before(s.StartOffset).firstFrom(t)
}

// FirstEndingAfter returns the first n, of either sign, whose window ends after
// t. That is the first window to hold t, if any does, and n-1 is the last to
// have ended by t.
func (s Schedule) FirstEndingAfter(t time.Time) (int64, error) {
	return s.before(s.EndOffset).firstAfter(t)
}

// before returns the series apply(n*Every - offset).
func (s Schedule) before(offset Duration) series {
	return series{s.Anchor.In(s.Zone), shift{}.plus(-1, offset), s.Every}
}
