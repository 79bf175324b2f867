package cq

import (
	"slices"
	"sort"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// stretches is a set of instants, as intervals in order that do not touch. Its methods do not change it.
type stretches []calendar.Interval

// interval returns one that can be stored: JSON cannot hold the offsets that zones once had.
func interval(start, end time.Time) calendar.Interval {
	return calendar.Interval{Start: start.UTC(), End: end.UTC()}
}

// justAfter returns the end of the shortest interval that holds t.
func justAfter(t time.Time) time.Time { return t.Add(time.Nanosecond) }

func isEmpty(i calendar.Interval) bool { return !i.Start.Before(i.End) }

func holds(i calendar.Interval, t time.Time) bool { return !t.Before(i.Start) && t.Before(i.End) }

// meeting returns the indexes of the intervals that share an instant with i.
func (s stretches) meeting(i calendar.Interval) (from, to int) {
	from = sort.Search(len(s), func(k int) bool { return s[k].End.After(i.Start) })
	return from, max(from, sort.Search(len(s), func(k int) bool { return !s[k].Start.Before(i.End) }))
}

func (s stretches) overlap(i calendar.Interval) bool {
	from, to := s.meeting(i)
	return from < to
}

func (s stretches) hold(t time.Time) bool { return s.overlap(interval(t, justAfter(t))) }

func (s stretches) with(added ...calendar.Interval) (union stretches) {
	all := slices.Concat(s, added)
	slices.SortFunc(all, func(a, b calendar.Interval) int { return a.Start.Compare(b.Start) })
	for _, i := range all {
		switch last := len(union) - 1; {
		case isEmpty(i):
		case last >= 0 && !union[last].End.Before(i.Start):
			union[last].End = later(union[last].End, i.End.UTC())
		default:
			union = append(union, interval(i.Start, i.End))
		}
	}
	return union
}

func (s stretches) without(i calendar.Interval) stretches {
	from, to := s.meeting(i)
	if from == to {
		return s
	}
	return slices.Concat(s[:from], s[to:]).with(interval(s[from].Start, i.Start), interval(i.End, s[to-1].End))
}

// gapsIn returns the parts of i that are not in the set.
func (s stretches) gapsIn(i calendar.Interval) (gaps stretches) {
	from, to := s.meeting(i)
	for _, taken := range s[from:to] {
		gaps, i.Start = append(gaps, interval(i.Start, taken.Start)), taken.End
	}
	return gaps.with(i)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
