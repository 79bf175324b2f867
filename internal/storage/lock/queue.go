package lock

import (
	"iter"
	"slices"
)

// queue is the holders of one object or key, and those who wait for it.
//
// A request waits for the holders and the earlier waiters that it conflicts
// with, so nobody starves. An upgrade, the request of a holder, waits only for
// holders and goes to the front: the waiters may be waiting for its owner.
type queue struct {
	object      *object
	key         uint64
	grants      []grant
	firstGrant  [1]grant // backs grants, as most keys have one holder
	front, back *waiter
}

type grant struct {
	holding *holding
	modes   modeSet
}

func (q *queue) isKey() bool { return q != &q.object.whole }

func (q *queue) grantOf(h *holding) int {
	return slices.IndexFunc(q.grants, func(g grant) bool { return g.holding == h })
}

func (q *queue) heldBy(h *holding) modeSet {
	if !q.isKey() {
		return h.modes
	}
	if i := q.grantOf(h); i >= 0 {
		return q.grants[i].modes
	}
	return h.bulk.get(q.key)
}

// conflictingHolders yields the other owners whose locks rule mode out.
func (q *queue) conflictingHolders(h *holding, mode Mode) iter.Seq[*owner] {
	return func(yield func(*owner) bool) {
		for _, g := range q.grants {
			if g.holding != h && g.modes.blocks(mode) && g.holding.owner != h.owner.under && !yield(g.holding.owner) {
				return
			}
		}
		for _, other := range q.object.bulk {
			if q.isKey() && other != h && other.bulk.get(q.key).blocks(mode) && !yield(other.owner) {
				return
			}
		}
	}
}

func (q *queue) holdersBlock(h *holding, mode Mode) bool {
	return isAny(q.conflictingHolders(h, mode))
}

func (q *queue) waitersBlock(mode Mode) bool {
	for w := q.front; w != nil; w = w.next {
		if conflicts[mode].has(w.mode) {
			return true
		}
	}
	return false
}

func (q *queue) grant(h *holding, mode Mode) {
	held := q.heldBy(h)
	i := q.grantOf(h)
	if i >= 0 {
		q.grants[i].modes = held.with(mode)
	} else {
		q.grants = append(q.grants, grant{holding: h, modes: held.with(mode)})
	}
	if !q.isKey() {
		h.modes = held.with(mode)
		return
	}
	h.countKey(held, mode)
	if i < 0 {
		h.keys = append(h.keys, q)
	}
	if i < 0 && held != 0 {
		h.bulk.set(q.key, 0)
	}
}

func (q *queue) revoke(h *holding) {
	if i := q.grantOf(h); i >= 0 {
		q.grants = slices.Delete(q.grants, i, i+1)
	}
	q.wake()
	q.dropIfUnused()
}

// dropIfUnused forgets an idle key. The queue may have been dropped and replaced already.
func (q *queue) dropIfUnused() {
	if len(q.grants) == 0 && q.front == nil && q.object.keys[q.key] == q {
		delete(q.object.keys, q.key)
	}
}

func (q *queue) enqueue(w *waiter) {
	w.prev = q.back
	for w.upgrade && w.prev != nil && !w.prev.upgrade {
		w.prev, w.next = w.prev.prev, w.prev
	}
	*w.linkFromPrev(), *w.linkFromNext() = w, w
}

// wake grants every request that need wait no longer.
func (q *queue) wake() {
	var ahead modeSet
	for w := q.front; w != nil && (w.upgrade || !ahead.has(X)); w = w.next {
		if (!w.upgrade && ahead.blocks(w.mode)) || q.holdersBlock(w.holding, w.mode) || w.holding.spanBlocked(w.claim, w) {
			ahead = ahead.with(w.mode)
			continue
		}
		w.succeed()
	}
}

func (w *waiter) linkFromPrev() **waiter {
	if w.prev == nil {
		return &w.queue.front
	}
	return &w.prev.next
}

func (w *waiter) linkFromNext() **waiter {
	if w.next == nil {
		return &w.queue.back
	}
	return &w.next.prev
}
