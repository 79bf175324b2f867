package lock

import (
	"context"
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	"github.com/cqsql/cqsql/kill"
)

// Table holds the locks of one node. It is safe for concurrent use.
//
// A key is known by a 62-bit hash with a random seed. Two keys that collide
// merely share a lock, which can cost a wait but never safety.
type Table struct {
	Watcher Watcher // may be set before the first Acquire

	seed      maphash.Seed
	bulkAfter int // how many keys of one object an owner keeps in queues

	mu      sync.Mutex
	owners  map[kill.ID]*owner
	objects map[uint64]*object
}

// Watcher is told when a wait begins, and returns what is told of its outcome. Neither may block.
type Watcher func() (ended func(error))

// owner is a transaction that holds or awaits something.
type owner struct {
	Owner
	holdings []*holding
	waiting  *waiter
}

// NewTable returns an empty lock table.
func NewTable() *Table {
	return &Table{
		seed:      maphash.MakeSeed(),
		bulkAfter: 2048,
		owners:    map[kill.ID]*owner{},
		objects:   map[uint64]*object{},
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
	h := t.holding(who, req.Object)
	if req.Key == nil {
		return t.acquireObject(ctx, h, req.Mode, &req)
	}
	intention := IS
	if req.Mode == X {
		intention = IX
	}
	if err := t.acquireObject(ctx, h, intention, &req); err != nil || h.modes.covers(req.Mode) {
		return err
	}
	return t.acquireKey(ctx, h, hashKey(maphash.Bytes(t.seed, req.Key)), &req)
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
		if h.bulk != nil {
			t.wakeKeyWaiters(h.object)
		}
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

func (t *Table) acquireObject(ctx context.Context, h *holding, mode Mode, req *Request) error {
	if h.modes.covers(mode) {
		return nil
	}
	return t.enter(ctx, &h.object.whole, h, mode, req)
}

func (t *Table) acquireKey(ctx context.Context, h *holding, key uint64, req *Request) error {
	obj := h.object
	q := obj.keys[key]
	if q == nil {
		if len(h.keys) >= t.bulkAfter && !obj.bulkBlocks(h, key, req.Mode) {
			h.grantInBulk(key, req.Mode)
			return nil
		}
		q = obj.newKeyQueue(key)
	}
	defer q.dropIfUnused()
	if q.heldBy(h).covers(req.Mode) {
		return nil
	}
	return t.enter(ctx, q, h, req.Mode, req)
}

// enter grants the lock now, or waits its turn with t.mu released.
func (t *Table) enter(ctx context.Context, q *queue, h *holding, mode Mode, req *Request) error {
	upgrade := q.heldBy(h) != 0
	if !q.holdersBlock(h, mode) && (upgrade || !q.waitersBlock(mode)) {
		q.grant(h, mode)
		return nil
	}
	if req.NoWait {
		return ErrWouldWait
	}
	w := q.enqueue(h, mode, upgrade)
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

// wakeKeyWaiters follows the release of bulk locks, which no queue knows of.
func (t *Table) wakeKeyWaiters(obj *object) {
	for _, o := range t.owners {
		if w := o.waiting; w != nil && w.queue.object == obj {
			w.queue.wake()
		}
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
