package lock

import (
	"iter"
	"slices"
)

// Keys meet keys by their hashes, in queues. Here they meet ranges, and ranges meet each other, by their order.
//
// A range is granted whole, and waits in line with the keys that it overlaps, so that a stream of small
// writers cannot starve it. The line is only for fairness: whoever it would put in a deadlock jumps it.

// kind is what a claim wants of its span.
type kind uint8

const (
	readKey kind = iota
	changeKey
	insertKey
	gapRange
	readRange
	changeRange
	kindCount
)

// clashes has bit k set for each kind of another's that a kind must wait for.
var clashes = [kindCount]uint8{
	readKey:     1 << changeRange,
	changeKey:   1<<readRange | 1<<changeRange,
	insertKey:   1<<gapRange | 1<<readRange | 1<<changeRange,
	gapRange:    1<<changeKey | 1<<insertKey,
	readRange:   1<<changeKey | 1<<insertKey | 1<<changeRange,
	changeRange: 1<<readKey | 1<<changeKey | 1<<insertKey | 1<<readRange | 1<<changeRange,
}

func (k kind) isRange() bool           { return k >= gapRange }
func (k kind) waitsFor(held kind) bool { return clashes[k]&(1<<held) != 0 }

func kindOf(req *Request) kind {
	switch {
	case req.Range != nil && req.Gap:
		return gapRange
	case req.Range != nil && req.Mode == S:
		return readRange
	case req.Range != nil:
		return changeRange
	case req.Mode == S:
		return readKey
	case req.Existing:
		return changeKey
	}
	return insertKey
}

// claim is a key or a range in the order of keys. That of a whole object has no span.
type claim struct {
	Span
	kind kind
	// byHash marks a key that other keys conflict with.
	byHash bool
}

func (h *holding) blocks(c claim) bool {
	for held := range kindCount {
		asKeys := h.escalated && c.byHash && !held.isRange() && (held != readKey || c.kind != readKey)
		if len(h.spans[held]) > 0 && (asKeys || c.kind.waitsFor(held)) && h.spans[held].overlaps(c.Span) {
			return true
		}
	}
	return false
}

// holdsKey reports whether ranges know of a key that h holds by its hash, which another key of h's may share.
func (h *holding) holdsKey(c claim) bool {
	return slices.ContainsFunc(h.spans[c.kind:gapRange], func(set spanSet) bool { return set.overlaps(c.Span) })
}

func (h *holding) hasRangeOver(s Span) bool {
	sets := h.spans[gapRange:]
	if h.escalated {
		sets = h.spans[:]
	}
	return h.ranged && slices.ContainsFunc(sets, func(set spanSet) bool { return set.overlaps(s) })
}

func (h *holding) note(c claim) {
	if h.spans[c.kind].add(c.Span, &h.bounds); c.kind.isRange() {
		h.markRanged()
	}
}

func (h *holding) markRanged() {
	if !h.ranged {
		h.ranged, h.object.ranged = true, append(h.object.ranged, h)
	}
}

// hasRanges reports whether any range is held or awaited. Without one, keys need not be compared.
func (obj *object) hasRanges() bool { return len(obj.ranged) > 0 || obj.rangesAwaited > 0 }

// spanHolders yields the other owners who hold something in the way of a claim.
func (h *holding) spanHolders(c claim) iter.Seq[*owner] {
	return func(yield func(*owner) bool) {
		goOn := func(other *holding) bool { return other == h || !other.blocks(c) || yield(other.owner) }
		if !c.kind.isRange() {
			for i := 0; i < len(h.object.ranged) && goOn(h.object.ranged[i]); i++ {
			}
			return
		}
		for i := 0; i < len(h.object.whole.grants) && goOn(h.object.whole.grants[i].holding); i++ {
		}
	}
}

// spanWaiters yields the owners who are in line before w, or before a new claim if w is nil, and do not wait for h.
func (h *holding) spanWaiters(c claim, w *waiter) iter.Seq[*owner] {
	return func(yield func(*owner) bool) {
		if w != nil && w.jumps || !c.kind.isRange() && h.object.rangesAwaited == 0 {
			return
		}
		for _, ahead := range h.object.line {
			if ahead == w {
				return
			}
			if c.kind.waitsFor(ahead.claim.kind) && ahead.claim.overlaps(c.Span) && !h.blocks(ahead.claim) && !yield(ahead.holding.owner) {
				return
			}
		}
	}
}

// spanBlocked reports whether a claim must wait, or go on waiting as w.
func (h *holding) spanBlocked(c claim, w *waiter) bool {
	if c.End == nil || !c.kind.isRange() && !h.object.hasRanges() {
		return false
	}
	return isAny(h.spanHolders(c)) || isAny(h.spanWaiters(c, w))
}

func isAny(owners iter.Seq[*owner]) bool {
	for range owners {
		return true
	}
	return false
}

// wakeLine grants what it can after a change that no queue knows of.
func (obj *object) wakeLine() {
	for _, w := range slices.Clone(obj.line) {
		switch {
		case w.holding.owner.waiting != w:
		case w.queue != nil:
			w.queue.wake()
		case !w.holding.spanBlocked(w.claim, w):
			w.succeed()
		}
	}
}
