package lock

import (
	"bytes"
	"slices"
	"sort"
)

// Span is the keys from Start up to, and without, End.
type Span struct{ Start, End []byte }

// Only returns, in new memory, the span that holds just key.
func Only(key []byte) Span { return Span{Start: key, End: key}.copied(0) }

// copied returns the span in new memory, with more bytes after End. Each bound can grow without touching the other.
func (s Span) copied(more ...byte) Span {
	n := len(s.Start)
	both := append(append(append(make([]byte, 0, n+len(s.End)+len(more)), s.Start...), s.End...), more...)
	return Span{Start: both[:n:n], End: both[n:]}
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
func (set *spanSet) add(s Span) {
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
		*set = slices.Insert(spans, first, s.copied())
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
