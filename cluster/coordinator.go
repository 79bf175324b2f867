package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// Coordinator gives transactions the leader's locks and timestamps. It is safe for concurrent use.
type Coordinator struct {
	node    *Node
	outbox  *mailbox
	unbound atomic.Pointer[error] // why a session last failed to open

	mu        sync.Mutex
	bond      *bond
	rebound   chan struct{}
	watermark tso.TSO
	claims    map[kill.ID]*claim
}

func newCoordinator(n *Node) *Coordinator {
	return &Coordinator{node: n, outbox: newMailbox(), rebound: make(chan struct{}), watermark: 1, claims: map[kill.ID]*claim{}}
}

// claim is what one transaction has asked of the leader.
type claim struct {
	turn    chan struct{} // holds a token while the leader has one of its requests
	bond    *bond
	objects map[uint64]*holding // that it has been granted locks on or under
	locking bool                // it has asked for a lock, and so will call Release
	gate    lock.Gate           // of a request that was answered here, for the next that is sent
}

// holding is what a claim knows of its locks on one object.
type holding struct {
	modes []lock.Mode
	asked int             // for keys
	owned map[string]bool // the first keys that it holds in mode X, and whether it may insert them
}

func (h *holding) covers(mode lock.Mode) bool {
	for i := 0; h != nil && i < len(h.modes); i++ {
		if h.modes[i].Covers(mode) {
			return true
		}
	}
	return false
}

// has reports whether a request needs no more than the leader has granted.
func (h *holding) has(req *lock.Request) bool {
	if h == nil || req.Key == nil {
		return h.covers(req.Mode) && (req.IsWhole() || req.Mode != lock.IX) || h.covers(lock.X)
	}
	insertable, owned := h.owned[string(req.Key)]
	return h.covers(req.Mode) || owned && (insertable || req.Existing || req.Mode == lock.S)
}

func (h *holding) note(req *lock.Request, remote bool) {
	own := func(key []byte) {
		if key != nil && len(h.owned) < escalateAfter {
			h.owned[string(key)] = h.owned[string(key)] || !req.Existing
		}
	}
	switch {
	case req.Brief:
	case req.IsWhole():
		h.modes = append(h.modes, req.Mode)
	case req.Mode == lock.X && remote:
		own(req.Key)
		for _, key := range req.Keys {
			own(key)
		}
	}
}

func (c *Coordinator) claimOf(id kill.ID) *claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claims[id] == nil {
		c.claims[id] = &claim{turn: make(chan struct{}, 1), objects: map[uint64]*holding{}}
	}
	return c.claims[id]
}

// askFor sends a transaction's request in the session that granted its locks. With no locks, any session will do.
func (c *Coordinator) askFor(ctx context.Context, cl *claim, r request) (a answer, err error) {
	for {
		if cl.bond == nil {
			if cl.bond, err = c.await(ctx); err != nil {
				return a, err
			}
		}
		select {
		case cl.turn <- struct{}{}:
		case <-ctx.Done():
			return a, context.Cause(ctx)
		}
		if a, err = c.ask(ctx, cl.bond, r, func() { <-cl.turn }); !errors.Is(err, errSessionEnded) {
			return a, err
		}
		if len(cl.objects) > 0 {
			return a, lock.ErrLost
		}
		cl.bond = nil
	}
}

// escalateAfter is how many keys or ranges of one object a follower locks, at a round trip each, before it tries for the whole.
const escalateAfter = 5000

// Acquire is that of lock.Table. It fails with lock.ErrLost if the transaction's earlier locks are gone.
func (c *Coordinator) Acquire(ctx context.Context, who lock.Owner, req lock.Request) error {
	cl := c.claimOf(who.ID)
	cl.locking = true
	held := cl.objects[req.Object.ID]
	if cl.gate = max(cl.gate, req.Gate); held.has(&req) {
		if cl.bond.ctx.Err() != nil {
			return lock.ErrLost
		}
		return nil
	}
	if held != nil && (req.Key != nil || req.Range != nil && !req.Brief) && cl.bond.remote {
		if held.asked++; held.asked%escalateAfter == 0 {
			if err := c.Acquire(ctx, who, lock.Request{Object: req.Object, Mode: req.Mode, NoWait: true}); !errors.Is(err, lock.ErrWouldWait) {
				return err
			}
		}
	}
	req.Gate = cl.gate
	if _, err := c.askFor(ctx, cl, request{Op: opLock, Owner: who, Lock: req}); err != nil {
		return err
	}
	if held == nil {
		held = &holding{owned: map[string]bool{}}
		cl.objects[req.Object.ID] = held
	}
	cl.gate = lock.NoGate
	held.note(&req, cl.bond.remote)
	return nil
}

// Release frees a transaction's locks, and its timestamp. It does not wait long for a leader that is frozen.
func (c *Coordinator) Release(id kill.ID) {
	c.mu.Lock()
	cl := c.claims[id]
	delete(c.claims, id)
	c.mu.Unlock()
	if cl == nil || cl.bond == nil {
		return
	}
	finish := func() {
		cl.turn <- struct{}{}
		if _, err := c.ask(context.Background(), cl.bond, request{Op: opFinish, Owner: lock.Owner{ID: id}}, nil); err != nil {
			cl.bond.end() // which frees them too
		}
	}
	if !cl.bond.remote {
		finish()
		return
	}
	released := make(chan struct{})
	go func() {
		finish()
		close(released)
	}()
	select {
	case <-released:
	case <-time.After(c.node.patience() / 4):
	}
}

// List returns the cluster's locks if this node leads, and else none.
func (c *Coordinator) List() []lock.Info {
	if l := c.node.leading.Load(); l != nil {
		return l.locks.List()
	}
	return nil
}
