package lock

import (
	"bytes"
	"slices"
	"sort"
)

// Span is the keys from Start up to, and without, End.
type Span struct{ Start, End []byte }

// Only returns, in new memory, the span that holds just key.
func Only(key []byte) Span {
	end := append(append(make([]byte, 0, len(key)+1), key...), 0)
	return Span{Start: end[:len(key)], End: end}
}

// arena is memory for the bounds of spans, taken in ever larger pieces.
type arena []byte

// copyOf returns a span in which each bound can grow without touching the other.
func (a *arena) copyOf(s Span) Span {
	const largestPiece = 16 << 10
	if size := len(s.Start) + len(s.End); size > cap(*a)-len(*a) {
		*a = make([]byte, 0, max(size, min(4*cap(*a), largestPiece)))
	}
	keep := func(bound []byte) []byte {
		at := len(*a)
		*a = append(*a, bound...)
		return slices.Clip((*a)[at:])
	}
	return Span{Start: keep(s.Start), End: keep(s.End)}
}

func (s Span) overlaps(other Span) bool {
	return bytes.Compare(s.Start, other.End) < 0 && bytes.Compare(other.Start, s.End) < 0
}

// mostSpans bounds the memory and the time that a spanSet takes, however much a transaction locks.
const mostSpans = 2048

// spanSet is spans in order, none touching another.
//
// Once it is full, a new span widens its nearer neighbour. The set may then hold more than was
// added: that can make others wait, but it must never excuse its owner from asking for a lock.
type spanSet []Span

func (set spanSet) overlaps(s Span) bool {
	i := sort.Search(len(set), func(i int) bool { return bytes.Compare(set[i].End, s.Start) > 0 })
	return i < len(set) && bytes.Compare(set[i].Start, s.End) < 0
}

// add keeps none of the span's bytes.
func (set *spanSet) add(s Span, memory *arena) {
	spans := *set
	first := len(spans)
	if first > 0 && bytes.Compare(spans[first-1].End, s.Start) >= 0 { // else keys are rising, as they mostly do
		first = sort.Search(len(spans), func(i int) bool { return bytes.Compare(spans[i].End, s.Start) >= 0 })
	}
	end := first
	for end < len(spans) && bytes.Compare(spans[end].Start, s.End) <= 0 {
		end++
	}
	switch {
	case end > first:
		spans[first].widen(spans[end-1])
		spans[first].widen(s)
		*set = slices.Delete(spans, first+1, end)
	case len(spans) < mostSpans:
		if len(spans) == cap(spans) {
			spans = slices.Grow(spans, min(7*len(spans)+1, mostSpans-len(spans)))
		}
		*set = slices.Insert(spans, first, memory.copyOf(s))
	case first == len(spans) || first > 0 && sharedBytes(spans[first-1].End, s.Start) >= sharedBytes(s.End, spans[first].Start):
		spans[first-1].widen(s)
	default:
		spans[first].widen(s)
	}
}

func (s *Span) widen(to Span) {
	if bytes.Compare(to.Start, s.Start) < 0 {
		s.Start = append(s.Start[:0], to.Start...)
	}
	if bytes.Compare(to.End, s.End) > 0 {
		s.End = append(s.End[:0], to.End...)
	}
}

func sharedBytes(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
