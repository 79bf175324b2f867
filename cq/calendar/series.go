package calendar

import (
	"fmt"
	"math"
	"time"
)

// series is the instants apply(base + k*step), which never fall as k rises.
// Executions, window edges, bucket edges and grid lines are each one series.
type series struct {
	anchor time.Time
	base   shift
	step   Duration
}

func (s series) at(k int64) (time.Time, error) {
	t, err := s.unboundedAt(k)
	if err != nil {
		return time.Time{}, err
	}
	return inRange(t)
}

func (s series) unboundedAt(k int64) (time.Time, error) {
	return s.base.plus(k, s.step).from(s.anchor)
}

// firstFrom returns the first k whose instant is not before t.
func (s series) firstFrom(t time.Time) (int64, error) {
	return s.firstAfter(t.Add(-time.Nanosecond))
}

// firstAfter returns the first k whose instant is after t.
func (s series) firstAfter(t time.Time) (int64, error) {
	k, _, err := s.around(t)
	return k, err
}

// around returns the first k whose instant is after t, and the interval from
// instant k-1 to instant k. It gallops from an estimate until it has passed t
// and then bisects, so a right estimate costs two probes.
func (s series) around(t time.Time) (int64, Interval, error) {
	k, err := s.estimate(t)
	if err != nil {
		return 0, Interval{}, err
	}
	var (
		found             Interval
		low, high         int64
		haveLow, haveHigh bool
		c                 checked
	)
	for stride := int64(1); !c.overflowed; stride = c.mul(stride, 2) {
		probe, err := s.unboundedAt(k)
		if err != nil {
			return 0, Interval{}, err
		}
		if probe.After(t) {
			high, found.End, haveHigh = k, probe, true
		} else {
			low, found.Start, haveLow = k, probe, true
		}
		switch {
		case !haveHigh:
			k = c.add(k, stride)
		case !haveLow:
			k = c.sub(k, stride)
		case high-low > 1:
			k, stride = low+(high-low)/2, 1
		default:
			return high, found, nil
		}
	}
	return 0, Interval{}, s.tooManySteps()
}

func (s series) estimate(t time.Time) (int64, error) {
	if s.step.IsZero() || s.step.hasNegativePart() {
		return 0, fmt.Errorf("cannot step through time by %s: a period must be greater than zero", s.step)
	}
	distance := float64(t.Unix()) - float64(s.anchor.Unix()) + float64(t.Nanosecond()-s.anchor.Nanosecond())/1e9
	k := math.Floor((distance - s.base.averageSeconds()) / shift{}.plus(1, s.step).averageSeconds())
	if math.Abs(k) >= math.MaxInt64 {
		return 0, s.tooManySteps()
	}
	return int64(k), nil
}

func (s series) tooManySteps() error {
	return fmt.Errorf("%w: too many steps of %s from the anchor", ErrOverflow, s.step)
}
