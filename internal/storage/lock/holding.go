package lock

import "slices"

// object is all the locks on one Object and under it.
type object struct {
	id       uint64
	whole    queue
	keys     map[uint64]*queue // by hash; only those that someone holds or awaits
	bulk     []*holding        // the holdings that have bulk locks
	ranged   []*holding        // those that have ranges
	holdings int

	line          []*waiter // all who wait under the object, in order of arrival
	rangesAwaited int
}

func newObject(id uint64) *object {
	obj := &object{id: id}
	obj.whole.object = obj
	return obj
}

func (obj *object) newKeyQueue(key uint64) *queue {
	if obj.keys == nil {
		obj.keys = map[uint64]*queue{}
	}
	q := &queue{object: obj, key: key}
	q.grants = q.firstGrant[:0]
	obj.keys[key] = q
	return q
}

// bulkBlocks reports whether someone else's bulk lock on key conflicts with mode.
func (obj *object) bulkBlocks(h *holding, key uint64, mode Mode) bool {
	return slices.ContainsFunc(obj.bulk, func(other *holding) bool { return other != h && other.bulk.get(key).blocks(mode) })
}

// holding is what one owner has under one object.
//
// Its first key locks are grants in the object's queues. The rest, when nobody
// else holds or awaits them there, go to bulk: a set of its own with no pointers,
// which the collector skips and a release drops whole. The price is that others
// must look in it, and few transactions are that large at once. A key is held
// in a queue or in bulk, never both.
type holding struct {
	owner     *owner
	object    *object
	name      string
	modes     modeSet  // on the object itself
	keys      []*queue // where it has grants
	bulk      *keySet
	keyCount  [modeCount]int64 // by the strongest mode held
	spans     [kindCount]spanSet
	bounds    arena
	ranged    bool
	escalated bool // see escalate
}

func (h *holding) grantInBulk(key uint64, mode Mode) {
	if h.escalated {
		h.keyCount[mode]++
		return
	}
	if h.bulk == nil {
		h.bulk = new(keySet)
		h.object.bulk = append(h.object.bulk, h)
	}
	if held := h.bulk.get(key); !held.covers(mode) {
		h.countKey(held, mode)
		h.bulk.set(key, held.with(mode))
	}
}

// escalate forgets the keys in bulk, and has the spans that cover them keep others out in their place. So it never waits,
// and keys that are far from its own stay free. A key that it then asks for again is counted again.
func (h *holding) escalate() {
	obj := h.object
	h.escalated, h.bulk, obj.bulk = true, nil, slices.DeleteFunc(obj.bulk, func(other *holding) bool { return other == h })
	h.markRanged()
}

// isTooLarge allows more to one of several large holders, whose spans might well overlap though their keys do not.
func (h *holding) isTooLarge(most int64) bool {
	const beside = 8
	if len(h.object.bulk) > 1 {
		most *= beside
	}
	return !h.escalated && h.keyCount[S]+h.keyCount[X] >= most
}

func (h *holding) countKey(held modeSet, granted Mode) {
	if held.has(S) {
		h.keyCount[S]--
	}
	h.keyCount[granted]++
}

func (h *holding) release() {
	obj, isThis := h.object, func(other *holding) bool { return other == h }
	unqueued := h.bulk != nil || obj.hasRanges()
	obj.bulk, obj.ranged = slices.DeleteFunc(obj.bulk, isThis), slices.DeleteFunc(obj.ranged, isThis)
	h.spans = [kindCount]spanSet{}
	for _, q := range h.keys {
		q.revoke(h)
	}
	obj.whole.revoke(h)
	if unqueued {
		obj.wakeLine()
	}
}
