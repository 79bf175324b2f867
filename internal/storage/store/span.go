package store

import "bytes"

// Span is the keys in [Start, End). A nil End has no upper bound.
type Span struct{ Start, End []byte }

// PrefixSpan returns the span of the keys that start with prefix.
func PrefixSpan(prefix []byte) Span { return Span{Start: prefix, End: PrefixEnd(prefix)} }

// PrefixEnd returns, in a new slice, the lowest key above all that start with
// prefix, or nil if there is none.
func PrefixEnd(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			end := bytes.Clone(prefix[:i+1])
			end[i]++
			return end
		}
	}
	return nil
}

// Successor returns, in a new slice, the lowest key above key.
func Successor(key []byte) []byte { return append(key[:len(key):len(key)], 0) }

// Contains reports whether key lies in the span.
func (s Span) Contains(key []byte) bool {
	return bytes.Compare(key, s.Start) >= 0 && (s.End == nil || bytes.Compare(key, s.End) < 0)
}

// Empty reports whether no key can lie in the span.
func (s Span) Empty() bool { return s.End != nil && bytes.Compare(s.Start, s.End) >= 0 }

// Clone returns a span that shares no bytes with s.
func (s Span) Clone() Span { return Span{Start: bytes.Clone(s.Start), End: bytes.Clone(s.End)} }
