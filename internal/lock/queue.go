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

// waiter is a request that could not be granted at once.
type waiter struct {
	queue      *queue
	holding    *holding
	mode       Mode
	upgrade    bool
	prev, next *waiter
	decided    chan struct{} // closed once it has left the queue, with err set
	err        error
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
			if g.holding != h && g.modes.blocks(mode) && !yield(g.holding.owner) {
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
	for range q.conflictingHolders(h, mode) {
		return true
	}
	return false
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

func (q *queue) enqueue(h *holding, mode Mode, upgrade bool) *waiter {
	w := &waiter{queue: q, holding: h, mode: mode, upgrade: upgrade, decided: make(chan struct{})}
	w.prev = q.back
	for upgrade && w.prev != nil && !w.prev.upgrade {
		w.prev, w.next = w.prev.prev, w.prev
	}
	*w.linkFromPrev(), *w.linkFromNext() = w, w
	h.owner.waiting = w
	return w
}

// wake grants every request that need wait no longer.
func (q *queue) wake() {
	var ahead modeSet
	for w := q.front; w != nil && (w.upgrade || !ahead.has(X)); w = w.next {
		if (!w.upgrade && ahead.blocks(w.mode)) || q.holdersBlock(w.holding, w.mode) {
			ahead = ahead.with(w.mode)
			continue
		}
		q.grant(w.holding, w.mode)
		w.leave(nil)
	}
}

// fail ends a wait, which may clear the way for those behind it.
func (w *waiter) fail(err error) {
	w.leave(err)
	w.queue.wake()
}

// leave unlinks the waiter but keeps its own links, so that wake can walk on.
func (w *waiter) leave(err error) {
	*w.linkFromPrev(), *w.linkFromNext() = w.next, w.prev
	w.holding.owner.waiting = nil
	w.err = err
	close(w.decided)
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

// blockers yields the owners that w waits for, holders first. It stops at a
// waiter for X, who in turn waits for all before it.
func (w *waiter) blockers(yield func(*owner) bool) {
	for o := range w.queue.conflictingHolders(w.holding, w.mode) {
		if !yield(o) {
			return
		}
	}
	for ahead := w.prev; ahead != nil && !w.upgrade; ahead = ahead.prev {
		if conflicts[w.mode].has(ahead.mode) && (!yield(ahead.holding.owner) || ahead.mode == X) {
			return
		}
	}
}
