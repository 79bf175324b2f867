package lock

import (
	"context"
	"slices"
	"time"
)

// wish is one lock that an owner asks for.
type wish struct {
	holding *holding
	queue   *queue // nil for a range, and for an entry that only ranges conflict with
	claim   claim
	mode    Mode
	upgrade bool // it waits only for the queue's holders
	brief   bool
}

func (w *wish) isFree() bool {
	q := w.queue
	return (q == nil || !q.holdersBlock(w.holding, w.mode) && (w.upgrade || !q.waitersBlock(w.mode))) && !w.holding.spanBlocked(w.claim, nil)
}

func (w *wish) grant() {
	if w.brief {
		return
	}
	if w.queue != nil && !w.queue.heldBy(w.holding).covers(w.mode) {
		w.queue.grant(w.holding, w.mode)
	}
	if w.claim.End != nil {
		w.holding.note(w.claim)
	}
}

// waiter is a wish that could not be granted at once.
type waiter struct {
	wish
	jumps      bool          // the object's line, to get out of a deadlock
	prev, next *waiter       // in the queue
	decided    chan struct{} // closed once it has left, with err set
	err        error
}

func (w wish) wait() *waiter {
	waiting, obj := &waiter{wish: w, decided: make(chan struct{})}, w.holding.object
	if w.queue != nil {
		w.queue.enqueue(waiting)
	}
	if w.claim.End != nil {
		waiting.claim.Span, obj.line = new(arena).copyOf(w.claim.Span), append(obj.line, waiting)
	}
	if w.claim.kind.isRange() {
		obj.rangesAwaited++
	}
	w.holding.owner.waiting = waiting
	return waiting
}

func (w *waiter) succeed() {
	w.grant()
	w.leave(nil)
}

// fail ends a wait, which may clear the way for those behind it.
func (w *waiter) fail(err error) {
	obj := w.holding.object
	hadRanges := obj.hasRanges()
	w.leave(err)
	if w.queue != nil {
		w.queue.wake()
	}
	if hadRanges {
		obj.wakeLine()
	}
}

// leave unlinks the waiter but keeps its own links, so that wake can walk on.
func (w *waiter) leave(err error) {
	obj := w.holding.object
	if w.queue != nil {
		*w.linkFromPrev(), *w.linkFromNext() = w.next, w.prev
	}
	if at := slices.Index(obj.line, w); at >= 0 {
		obj.line = slices.Delete(obj.line, at, at+1)
	}
	if w.claim.kind.isRange() {
		obj.rangesAwaited--
	}
	w.holding.owner.waiting = nil
	w.err = err
	close(w.decided)
}

// holders yields the owners whose locks are in w's way, some perhaps twice.
func (w *waiter) holders(yield func(*owner) bool) {
	if w.queue != nil {
		for o := range w.queue.conflictingHolders(w.holding, w.mode) {
			if !yield(o) {
				return
			}
		}
	}
	if w.claim.End != nil {
		w.holding.spanHolders(w.claim)(yield)
	}
}

// blockers yields the owners that w waits for, holders first. It stops at a
// waiter for X in its queue, who in turn waits for all before it.
func (w *waiter) blockers(yield func(*owner) bool) {
	for o := range w.holders {
		if !yield(o) {
			return
		}
	}
	for o := range w.inLineBehind {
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

func (w *waiter) inLineBehind(yield func(*owner) bool) {
	if w.claim.End != nil {
		w.holding.spanWaiters(w.claim, w)(yield)
	}
}

// sleep returns nil when the request is decided, or why the owner gave up on it.
func (w *waiter) sleep(ctx context.Context, timeout time.Duration) error {
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case <-w.decided:
		return nil
	case <-expired:
		return ErrTimeout
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
