// Package keyrange reads the keys whose columns each lie in given intervals,
// and seeks past the rest. That is how a time window is read by range from a
// key of (series, time) as well as from one of (time, series).
package keyrange

import (
	"bytes"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Interval is a range of one column's encoded values. A nil bound is no bound.
type Interval struct {
	Low, High         []byte
	LowOpen, HighOpen bool
}

// Point returns the interval that holds one value.
func Point(value []byte) Interval { return Interval{Low: value, High: value} }

// Column restricts one key column to intervals that are in order and do not overlap.
type Column struct {
	Part      codec.KeyPart
	Intervals []Interval
}

// Box is the keys under Prefix whose leading columns all meet their restrictions.
type Box struct {
	Prefix  []byte
	Columns []Column
}

// Span returns the least span that covers the box, and false if the box is empty.
func (b Box) Span() (store.Span, bool) {
	if slices.ContainsFunc(b.Columns, func(c Column) bool { return len(c.Intervals) == 0 }) {
		return store.Span{}, false
	}
	prefix, fixed := b.fixedPrefix()
	if fixed == len(b.Columns) {
		return store.PrefixSpan(prefix), true
	}
	intervals := b.Columns[fixed].Intervals
	span := store.Span{Start: intervals[0].start(nil, prefix), End: intervals[len(intervals)-1].end(nil, prefix)}
	return span, bytes.Compare(span.Start, span.End) < 0
}

// Absorb adds the keys of another box under the same prefix. It can if the two differ in just one column, and there the other comes later.
func (b Box) Absorb(other Box) bool {
	if len(b.Columns) != len(other.Columns) {
		return false
	}
	differing := -1
	for i, c := range b.Columns {
		if !slices.EqualFunc(c.Intervals, other.Columns[i].Intervals, Interval.equal) {
			if differing >= 0 {
				return false
			}
			differing = i
		}
	}
	if differing < 0 {
		return false
	}
	ours, theirs := b.Columns[differing].Intervals, other.Columns[differing].Intervals
	if theirs[0].Low == nil || !ours[len(ours)-1].endsBefore(theirs[0].Low) {
		return false
	}
	b.Columns[differing].Intervals = append(b.Columns[differing].Intervals, theirs...)
	return true
}

func (i Interval) equal(other Interval) bool {
	return bytes.Equal(i.Low, other.Low) && bytes.Equal(i.High, other.High) && i.LowOpen == other.LowOpen && i.HighOpen == other.HighOpen
}

// IsPoint reports whether each column has just one value. The box's keys then
// all begin with the start of its Span.
func (b Box) IsPoint() bool {
	return !slices.ContainsFunc(b.Columns, func(c Column) bool { return !c.isPoint() })
}

// fixedPrefix returns the bytes that all keys share, and how many columns they cover.
func (b Box) fixedPrefix() (prefix []byte, columns int) {
	prefix = slices.Clip(b.Prefix)
	for _, c := range b.Columns {
		if !c.isPoint() {
			break
		}
		prefix = append(prefix, c.Intervals[0].Low...)
		columns++
	}
	return prefix, columns
}

func (c Column) isPoint() bool {
	if len(c.Intervals) != 1 {
		return false
	}
	i := c.Intervals[0]
	return i.Low != nil && !i.LowOpen && !i.HighOpen && bytes.Equal(i.Low, i.High)
}

func (i Interval) startsAfter(value []byte) bool {
	c := bytes.Compare(value, i.Low)
	return i.Low != nil && (c < 0 || c == 0 && i.LowOpen)
}

func (i Interval) endsBefore(value []byte) bool {
	c := bytes.Compare(value, i.High)
	return i.High != nil && (c > 0 || c == 0 && i.HighOpen)
}

// start returns the first key of the interval under prefix, in buffer.
func (i Interval) start(buffer, prefix []byte) []byte {
	key := append(append(buffer[:0], prefix...), i.Low...)
	if i.LowOpen {
		return store.PrefixEnd(key)
	}
	return key
}

// end returns the first key past the interval under prefix, in buffer.
func (i Interval) end(buffer, prefix []byte) []byte {
	key := append(append(buffer[:0], prefix...), i.High...)
	if i.HighOpen {
		return key
	}
	return store.PrefixEnd(key)
}
