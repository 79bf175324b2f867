package wallclock

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// From returns, in order, the instants at which the clock shows wall or later.
// They are two spans if the clock goes back over wall. A marked reading stands
// for its one instant.
func (z *Zone) From(wall time.Time) []Span {
	instant, exists := z.Instant(wall)
	if instant < yearOne || IsMarked(wall) {
		return []Span{{instant, Always.End}}
	}
	p := z.periodAt(instant)
	switch {
	case !exists:
		return []Span{{p.Start, Always.End}}
	case instant >= p.unique.End:
		return []Span{{instant, p.End}, {p.End + instant - p.unique.End, Always.End}}
	}
	return []Span{{instant, Always.End}}
}

// After is like From, without the instants at which the clock shows wall itself.
func (z *Zone) After(wall time.Time) []Span {
	if IsMarked(wall) {
		instant, _ := z.Instant(wall)
		return []Span{{instant + 1, Always.End}}
	}
	return z.From(wall.Add(time.Microsecond))
}

// Complement returns the instants in none of the spans, which are in order.
func Complement(spans []Span) []Span {
	var rest []Span
	from := Always.Start
	for _, s := range spans {
		rest = appendSpan(rest, Span{from, s.Start})
		from = s.End
	}
	return appendSpan(rest, Span{from, Always.End})
}

// Intersect returns the instants in both a and b, which are in order.
func Intersect(a, b []Span) []Span {
	var both []Span
	for _, x := range a {
		for _, y := range b {
			both = appendSpan(both, x.Within(y))
		}
	}
	return both
}

func appendSpan(spans []Span, s Span) []Span {
	if s.Start >= s.End {
		return spans
	}
	if last := len(spans) - 1; last >= 0 && spans[last].End == s.Start {
		spans[last].End = s.End
		return spans
	}
	return append(spans, s)
}

// Union returns the instants in any of some spans, in order. It sorts those.
func Union(spans []Span) (all []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, s := range spans {
		if last := len(all) - 1; last >= 0 && all[last].End >= s.Start {
			all[last].End = max(all[last].End, s.End)
		} else {
			all = appendSpan(all, s)
		}
	}
	return all
}

// Meets reports whether any of some spans, which are in order, shares an instant with another.
func Meets(spans []Span, other Span) bool {
	at := sort.Search(len(spans), func(i int) bool { return spans[i].End > other.Start })
	return at < len(spans) && spans[at].Start < other.End
}
