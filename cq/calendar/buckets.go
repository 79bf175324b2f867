package calendar

import (
	"fmt"
	"math"
	"math/big"
	"time"
)

// Buckets are the buckets of one window, numbered from 0 and computed on demand.
// They overlap if the step is less than the width, and leave gaps if it is more.
type Buckets struct {
	window       Interval
	starts, ends series
	count        int64
}

// Buckets returns the buckets of window n. Without a Width, the whole window is
// the only bucket.
func (s Schedule) Buckets(n int64) (Buckets, error) {
	window, err := s.Window(n)
	if err != nil {
		return Buckets{}, err
	}
	width, step := s.Width, s.Step
	if width.IsZero() {
		width, step = s.StartOffset, s.StartOffset // cut at the window's end like any other
	}
	anchor, first := s.Anchor.In(s.Zone), shift{}.plus(n, s.Every).plus(-1, s.StartOffset)
	b := Buckets{window: window, starts: series{anchor, first, step}, ends: series{anchor, first.plus(1, width), step}}
	if window.End.After(window.Start) {
		b.count, err = b.starts.firstFrom(window.End)
	}
	return b, err
}

// Window returns the window that the buckets divide.
func (b Buckets) Window() Interval { return b.window }

// Len returns the number of buckets.
func (b Buckets) Len() int64 { return b.count }

// At returns bucket k, cut at the window's end.
func (b Buckets) At(k int64) (Interval, error) {
	bucket, err := b.uncut(k)
	if bucket.End.After(b.window.End) {
		bucket.End = b.window.End
	}
	return bucket, err
}

func (b Buckets) uncut(k int64) (Interval, error) {
	if k < 0 || k >= b.count {
		return Interval{}, fmt.Errorf("no bucket %d in a window of %d", k, b.count)
	}
	start, err := b.starts.unboundedAt(k)
	if err != nil {
		return Interval{}, err
	}
	end, err := b.ends.unboundedAt(k)
	if err != nil {
		return Interval{}, err
	}
	return Interval{start, end}, nil
}

// Holding returns the buckets that hold t: those with from <= k < to.
func (b Buckets) Holding(t time.Time) (from, to int64, err error) {
	if t.Before(b.window.Start) || !t.Before(b.window.End) {
		return 0, 0, nil
	}
	if from, err = b.ends.firstAfter(t); err != nil {
		return 0, 0, err
	}
	if to, err = b.starts.firstAfter(t); err != nil {
		return 0, 0, err
	}
	return min(max(from, 0), to), to, nil
}

// MaxBuckets returns a number that no window's bucket count exceeds, date-line
// jumps aside. It is exact when all the durations are fixed.
func (s Schedule) MaxBuckets() int64 {
	if s.Width.IsZero() {
		return 1
	}
	_, longestWindow := s.StartOffset.minusBounds(s.EndOffset)
	shortestStep, _ := s.Step.minusBounds(Duration{})
	if s.Step.IsCalendar() {
		// Clock changes do not add up: allow for them once, not at every step.
		slack := big.NewInt(int64(clockChangeSlack))
		shortestStep.Add(shortestStep, slack)
		longestWindow.Add(longestWindow, slack)
	}
	if shortestStep.Sign() <= 0 {
		return math.MaxInt64
	}
	count := longestWindow.Add(longestWindow, shortestStep)
	count.Sub(count, big.NewInt(1)).Quo(count, shortestStep)
	if !count.IsInt64() {
		return math.MaxInt64
	}
	return count.Int64()
}
