package spill

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
)

// radixSort is one sorting of a Sorter's entries.
type radixSort struct {
	ctx     context.Context
	arena   []byte
	room    []entry
	steps   uint8
	stopped error
}

func (s *Sorter) sort(ctx context.Context) error {
	r := radixSort{ctx: ctx, arena: s.arena}
	r.sort(s.entries, 0)
	return r.stopped
}

func (r *radixSort) key(e entry) []byte { return split(r.arena[e.start:e.end]).Key }

func (r *radixSort) compare(a, b entry) int {
	if r.steps++; r.steps == 0 {
		r.stopped = r.ctx.Err()
	}
	switch {
	case r.stopped != nil: // what is all equal is soon sorted
		return 0
	case a.high != b.high:
		return cmp.Compare(a.high, b.high)
	case a.low != b.low:
		return cmp.Compare(a.low, b.low)
	}
	return cmp.Or(bytes.Compare(r.key(a), r.key(b)), cmp.Compare(a.start, b.start))
}

// sort deals the entries out by the first byte in which they differ, until they are few or in order. They have the bytes of their keys from an offset on.
func (r *radixSort) sort(entries []entry, offset int) {
	const few, prefixLen, furthest = 64, 16, 64
	if slices.IsSortedFunc(entries, r.compare) {
		return
	}
	var high, low uint64
	for _, e := range entries {
		high, low = high|(e.high^entries[0].high), low|(e.low^entries[0].low)
	}
	switch {
	case len(entries) <= few || high|low == 0 && offset >= furthest:
		slices.SortFunc(entries, r.compare)
	case high|low == 0:
		for i := range entries {
			key := r.key(entries[i])
			entries[i].high, entries[i].low = prefixOf(key[min(offset+prefixLen, len(key)):])
		}
		r.sort(entries, offset+prefixLen)
	default:
		start := 0
		for _, end := range r.deal(entries, high != 0, max(bits.Len64(cmp.Or(high, low))-8, 0)) {
			if end-start > 1 {
				r.sort(entries[start:end], offset)
			}
			start = end
		}
	}
}

// deal orders the entries by eight of their bits, and returns where those with each value end.
func (r *radixSort) deal(entries []entry, byHigh bool, shift int) (ends [256]int) {
	digit := func(e *entry) uint8 {
		if byHigh {
			return uint8(e.high >> (shift & 63))
		}
		return uint8(e.low >> (shift & 63))
	}
	r.room = append(r.room[:0], entries...)
	for i := range entries {
		ends[digit(&entries[i])]++
	}
	start := 0
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	for i := range r.room {
		at := &ends[digit(&r.room[i])]
		entries[*at] = r.room[i]
		*at++
	}
	return ends
}

func prefixOf(key []byte) (high, low uint64) {
	var prefix [16]byte
	copy(prefix[:], key)
	return binary.BigEndian.Uint64(prefix[:]), binary.BigEndian.Uint64(prefix[8:])
}
