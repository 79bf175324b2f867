package lock

import (
	"context"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/cqsql/cqsql/kill"
)

// Table holds the locks of one node. It is safe for concurrent use.
//
// A key is known by a 62-bit hash with a random seed. Two keys that collide
// merely share a lock, which can cost a wait but never safety.
type Table struct {
	Watcher Watcher // may be set before the first Acquire

	seed          maphash.Seed
	bulkAfter     int // how many keys of one object an owner keeps in queues
	escalateAfter int64

	mu      sync.Mutex
	owners  map[kill.ID]*owner
	objects map[uint64]*object
	keyEnd  []byte // scratch
}

// Watcher is told when a wait begins, and returns what is told of its outcome. Neither may block.
type Watcher func() (ended func(error))

// owner is a transaction that holds or awaits something.
type owner struct {
	Owner
	holdings []*holding
	waiting  *waiter
	under    *owner // see Owner.Under
	agent    *owner // the last that was under this one
}

// acting returns whose wait holds this owner up: a session unlocks no table while its statement waits.
func (o *owner) acting() *owner {
	if o.waiting == nil && o.agent != nil {
		return o.agent
	}
	return o
}

// EscalateAfter is how many keys of one object an owner locks one by one. From then on it locks the ranges in which they lie.
const EscalateAfter = 1 << 20

// NewTable returns an empty lock table.
func NewTable() *Table {
	return &Table{
		seed:          maphash.MakeSeed(),
		bulkAfter:     2048,
		escalateAfter: EscalateAfter,
		owners:        map[kill.ID]*owner{},
		objects:       map[uint64]*object{},
	}
}

// Acquire returns once who holds the lock, or a stronger one. A wait that ctx
// ends returns the context's cause.
func (t *Table) Acquire(ctx context.Context, who Owner, req Request) error {
	if req.Key != nil && req.Mode < S {
		return fmt.Errorf("a key cannot be locked in mode %s", req.Mode)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if req.Gate != NoGate {
		if err := t.acquireObject(ctx, t.holding(who, Writes), IX, req.Gate == PassGate, &req); err != nil {
			return err
		}
	}
	h := t.holding(who, req.Object)
	if req.IsWhole() {
		return t.acquireObject(ctx, h, req.Mode, req.Brief, &req)
	}
	err := t.acquireObject(ctx, h, req.Mode.Intention(), false, &req)
	switch {
	case err != nil || h.modes.has(X) || req.Mode == S && h.modes.has(S):
		return err
	case req.Range != nil:
		return t.enter(ctx, wish{holding: h, claim: claim{Span: *req.Range, kind: kindOf(&req)}, mode: req.Mode, brief: req.Brief}, &req)
	case req.Key != nil:
		return t.acquireKey(ctx, h, req.Key, &req)
	}
	for i := 0; i < len(req.Keys) && err == nil; i++ {
		err = t.acquireKey(ctx, h, req.Keys[i], &req)
	}
	return err
}

// Release frees all the locks of a transaction, which must not be waiting.
func (t *Table) Release(id kill.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.owners[id]
	if o == nil {
		return
	}
	delete(t.owners, id)
	for _, h := range o.holdings {
		h.release()
		if h.object.holdings--; h.object.holdings == 0 {
			delete(t.objects, h.object.id)
		}
	}
}

// holding finds or makes the record of what who has under an object.
func (t *Table) holding(who Owner, target Object) *holding {
	o := t.owners[who.ID]
	if o == nil {
		o = &owner{Owner: who}
		if under := t.owners[who.Under]; under != nil && !who.Under.IsZero() {
			o.under, under.agent = under, o
		}
		t.owners[who.ID] = o
	}
	for _, h := range o.holdings {
		if h.object.id == target.ID {
			return h
		}
	}
	obj := t.objects[target.ID]
	if obj == nil {
		obj = newObject(target.ID)
		t.objects[target.ID] = obj
	}
	obj.holdings++
	h := &holding{owner: o, object: obj, name: target.Name}
	o.holdings = append(o.holdings, h)
	return h
}

func (t *Table) acquireObject(ctx context.Context, h *holding, mode Mode, brief bool, req *Request) error {
	if h.modes.covers(mode) {
		return nil
	}
	passes := h.modes != 0 || brief || h.owner.under != nil
	return t.enter(ctx, wish{holding: h, queue: &h.object.whole, mode: mode, upgrade: passes, brief: brief}, req)
}

func (t *Table) acquireKey(ctx context.Context, h *holding, key []byte, req *Request) error {
	t.keyEnd = append(append(t.keyEnd[:0], key...), 0)
	w := wish{holding: h, claim: claim{Span{Start: key, End: t.keyEnd}, kindOf(req), req.Mode != IX}, mode: req.Mode}
	if req.Mode == IX {
		return t.enter(ctx, w, req)
	}
	obj, hash := h.object, hashKey(maphash.Bytes(t.seed, key))
	if w.queue = obj.keys[hash]; w.queue == nil {
		if len(h.keys) >= t.bulkAfter && !obj.bulkBlocks(h, hash, req.Mode) && !h.spanBlocked(w.claim, nil) {
			h.grantInBulk(hash, req.Mode)
			if h.note(w.claim); h.isTooLarge(t.escalateAfter) {
				h.escalate()
			}
			return nil
		}
		w.queue = obj.newKeyQueue(hash)
	}
	defer w.queue.dropIfUnused()
	held := w.queue.heldBy(h)
	if held.covers(req.Mode) && w.claim.kind != insertKey && h.holdsKey(w.claim) {
		return nil
	}
	w.upgrade = held != 0 || h.hasRangeOver(w.claim.Span)
	return t.enter(ctx, w, req)
}

// enter grants the lock now, or waits its turn with t.mu released.
func (t *Table) enter(ctx context.Context, wanted wish, req *Request) error {
	if wanted.isFree() {
		wanted.grant()
		return nil
	}
	if req.NoWait {
		return ErrWouldWait
	}
	w, h := wanted.wait(), wanted.holding
	if t.Watcher != nil {
		ended := t.Watcher()
		defer func() { ended(w.err) }()
	}
	breakDeadlocks(h.owner)

	t.mu.Unlock()
	gaveUp := w.sleep(ctx, req.Timeout)
	t.mu.Lock()
	if h.owner.waiting == w {
		w.fail(gaveUp)
	}
	return w.err
}
