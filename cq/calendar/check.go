package calendar

import (
	"errors"
	"fmt"
	"time"
)

// Limits are what a server and a time column ask of a schedule. A zero field
// asks nothing.
type Limits struct {
	MinEvery   Duration      // the shortest period
	Tick       time.Duration // the time column's resolution
	MaxBuckets int64         // the most buckets in one window
}

const widthName = "the bucket width"

// Check returns the first rule that s breaks, with what to write instead.
func (s Schedule) Check(limits Limits) error {
	if s.Zone == nil {
		return errors.New("the schedule has no time zone")
	}
	every, width, step := term{"EVERY", s.Every}, term{widthName, s.Width}, term{"the bucket step", s.Step}
	start, end := term{"the RANGE start offset", s.StartOffset}, term{"the RANGE end offset", s.EndOffset}
	for _, t := range []term{width, step, every, start, end} {
		if err := t.check(limits.Tick); err != nil {
			return err
		}
	}
	rules := []rule{
		positive(every),
		{every, atLeast, term{"the server's --min-every", limits.MinEvery}, "write EVERY " + limits.MinEvery.String() + " or more"},
		positive(start),
		{start, greaterThan, end, "both count back from the execution time, so write the larger first, as in RANGE 3h, 1h"},
		{start, atLeast, every, "so that no time is left out, write RANGE " + s.Every.String() + " or more"},
	}
	if !s.Width.IsZero() || !s.Step.IsZero() {
		fit := "so that a bucket fits in a window, write RANGE " + s.Width.String() + " or more, or a narrower time()"
		rules = append(rules, positive(width), positive(step), rule{start, atLeast, width, fit})
	}
	for _, r := range rules {
		if err := r.check(); err != nil {
			return err
		}
	}
	return s.checkReach(limits)
}

// checkReach tries the schedule out at its anchor.
func (s Schedule) checkReach(limits Limits) error {
	if limits.Tick > 0 && time.Duration(s.Anchor.Nanosecond())%limits.Tick != 0 {
		return fmt.Errorf("BOUNDARY %s is finer than the time column's ticks of %s; round it", FormatInstant(s.Anchor), Duration{Fixed: limits.Tick})
	}
	if most := s.MaxBuckets(); limits.MaxBuckets > 0 && most > limits.MaxBuckets {
		return fmt.Errorf("a window could have %d buckets, and the limit on buckets per window is %d; write a longer time() or a shorter RANGE", most, limits.MaxBuckets)
	}
	_, timeoutErr := s.Timeout(0)
	_, bucketsErr := s.Buckets(0)
	for _, err := range []error{timeoutErr, bucketsErr} {
		if err != nil {
			return fmt.Errorf("EVERY %s with RANGE %s reaches too far from %s: %w", s.Every, s.StartOffset, FormatInstant(s.Anchor), err)
		}
	}
	return nil
}

// term is a duration under the name that the user knows it by.
type term struct {
	name  string
	value Duration
}

func (t term) String() string {
	if t.name == "" {
		return "zero"
	}
	return t.name + " (" + t.value.String() + ")"
}

func (t term) check(tick time.Duration) error {
	if t.value.hasNegativePart() {
		return fmt.Errorf("%s must not be negative", t)
	}
	if tick > 0 && t.value.Fixed%tick != 0 {
		return fmt.Errorf("%s must be a whole number of the time column's ticks; write a multiple of %s", t, Duration{Fixed: tick})
	}
	return nil
}

type relation string

const (
	greaterThan relation = "greater than"
	atLeast     relation = "at least"
)

type rule struct {
	left     term
	relation relation
	right    term
	advice   string
}

func positive(t term) rule { return rule{t, greaterThan, term{}, "write a duration such as 1h or 1mo"} }

func (r rule) check() error {
	switch order := r.left.value.Compare(r.right.value); {
	case order == Greater, order == Equal && r.relation == atLeast:
		return nil
	case order == Ambiguous:
		return fmt.Errorf("%s must be %s %s, and that is %w: which is longer depends on the date; use the same units for both (1cd is a local day, 1d is 24 hours); %s",
			r.left, r.relation, r.right, ErrAmbiguous, r.advice)
	default:
		return fmt.Errorf("%s must be %s %s; %s", r.left, r.relation, r.right, r.advice)
	}
}
