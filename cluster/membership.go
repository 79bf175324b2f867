package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

const (
	beatsPerLease = 5
	// maxSlots keeps connection ids within the signed 32 bits that some drivers read.
	maxSlots = 200
)

// The refusals of Drop.
var (
	ErrNotRegistered = errors.New("no such node is registered")
	ErrAlive         = errors.New("the node is alive")
)

// register adds this node to the roster. Only one that is starting takes a name from a live node.
func (n *Node) register(ctx context.Context, starting bool) error {
	if err := errors.Join(n.config.Admit(ctx), n.setClock(ctx)); err != nil {
		return err
	}
	err := store.ErrGuardFailed
	for errors.Is(err, store.ErrGuardFailed) {
		err = n.tryToRegister(ctx, starting)
	}
	if err != nil {
		return fmt.Errorf("register the node: %w", err)
	}
	// What was stored until now did not know of this node. What is stored from now on does.
	if err := n.config.Admit(ctx); err != nil {
		batch := &store.Batch{Essential: true}
		batch.Delete(memberKey(n.self.ID))
		return errors.Join(err, n.config.Store.Commit(ctx, batch))
	}
	_, err = n.readRoster(ctx)
	return err
}

func (n *Node) tryToRegister(ctx context.Context, starting bool) error {
	r, err := n.readRoster(ctx)
	if err != nil {
		return err
	}
	batch := &store.Batch{Essential: true}
	namesake := r.first(func(m Member) bool { return m.Name == n.self.Name })
	if namesake.State == nodes.Alive && !starting {
		return fmt.Errorf("node %s has taken the name %s: give each node its own --node-name", namesake.ID, n.self.Name)
	}
	if namesake.encoded != nil {
		batch.Delete(memberKey(namesake.ID))
	}
	isFree := func(slot uint32) bool {
		return r.first(func(m Member) bool { return m.Slot == slot && m.ID != namesake.ID }).encoded == nil
	}
	// Slots go round, so that the connection id in a late cancel names nobody.
	for i := uint64(0); starting && i < maxSlots && (i == 0 || !isFree(n.self.Slot)); i++ {
		n.self.Slot = uint32((r.joins+i)%maxSlots) + 1
	}
	if !isFree(n.self.Slot) {
		return fmt.Errorf("no range of connection ids is free: at most %d nodes can be registered; use DROP NODE, and start this one again", maxSlots)
	}
	joins, err := store.EncodeRecord(r.joins + 1)
	if err != nil {
		return err
	}
	batch.Expect(joinsKey, r.encodedJoins)
	batch.Put(joinsKey, joins)
	return n.renew(ctx, batch, nil)
}

// renew commits a batch with a new lease in place of a stored registration.
func (n *Node) renew(ctx context.Context, batch *store.Batch, stored []byte) error {
	n.self.Renewed = n.Now().UTC()
	n.self.Expiry = n.self.Renewed.Add(n.config.Lease)
	encoded, err := store.EncodeRecord(n.self)
	if err != nil {
		return err
	}
	batch.Expect(memberKey(n.self.ID), stored)
	batch.Put(memberKey(n.self.ID), encoded)
	if err := n.config.Store.Commit(ctx, batch); err != nil {
		return err
	}
	next := tenure{n.tenure.Load().began, n.self.Expiry}
	if n.LapsedSince(time.Now()) {
		next.began = time.Now()
	}
	n.tenure.Store(&next)
	return nil
}

// tenure is a run of leases with no gap.
type tenure struct {
	began  time.Time // by this machine's clock
	expiry time.Time // by the store's
}

// LapsedSince implements nodes.Transport.
func (n *Node) LapsedSince(moment time.Time) bool {
	t := n.tenure.Load()
	return t.began.After(moment) || n.Now().After(t.expiry)
}

func (n *Node) leave(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	stored, found, err := store.Get(ctx, n.config.Store, memberKey(n.self.ID))
	if !found {
		return err
	}
	n.self.Stopped = true
	return n.renew(ctx, &store.Batch{Essential: true}, stored)
}

// Drop forgets a node that is not alive.
func (n *Node) Drop(ctx context.Context, id kill.NodeID) error {
	r, err := n.readRoster(ctx)
	if err != nil {
		return err
	}
	m := r.member(id)
	switch {
	case m.encoded == nil:
		return ErrNotRegistered
	case m.State == nodes.Alive:
		return ErrAlive
	}
	batch := &store.Batch{Essential: true}
	batch.Expect(memberKey(id), m.encoded)
	batch.Delete(memberKey(id))
	if err = n.config.Store.Commit(ctx, batch); errors.Is(err, store.ErrGuardFailed) {
		return n.Drop(ctx, id)
	}
	return err
}

// setClock follows the store's clock, but for differences that the round trip may account for.
func (n *Node) setClock(ctx context.Context) error {
	asked := time.Now()
	theirs, err := n.config.Store.Now(ctx)
	if err != nil {
		return err
	}
	trip := time.Since(asked)
	if offset := theirs.Sub(asked.Add(trip / 2)); (offset - time.Duration(n.offset.Load())).Abs() > trip+time.Millisecond {
		n.offset.Store(int64(offset))
	}
	return nil
}

func (n *Node) kick() { signal(n.kicks) }

func (n *Node) keepBeating() {
	ticker := time.NewTicker(n.config.Lease / beatsPerLease)
	defer ticker.Stop()
	for n.ctx.Err() == nil {
		err, failing := n.beat(), n.trouble.Load() != nil
		switch {
		case err != nil && !failing && n.ctx.Err() == nil:
			n.config.Log.Error().Err(err).Msg("the node cannot renew its lease, and keeps trying")
		case err == nil && failing:
			n.config.Log.Info().Msg("the node has its lease again")
		}
		if err == nil {
			n.trouble.Store(nil)
		} else {
			n.trouble.Store(&err)
		}
		select {
		case <-ticker.C:
		case <-n.kicks:
		case <-n.ctx.Done():
		}
	}
}

// beat renews the lease, and acts on what has become of the others.
func (n *Node) beat() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	ctx, cancel := context.WithTimeout(n.ctx, 2*n.patience())
	defer cancel()
	if err := n.setClock(ctx); err != nil {
		return err
	}
	r, err := n.readRoster(ctx)
	if err != nil {
		return err
	}
	n.coordinator.follow(r)
	n.links.closeDead(r)
	stored := r.member(n.self.ID)
	if l := n.leading.Load(); l != nil && (l.term != r.term || l.ctx.Err() != nil || stored.encoded == nil) {
		n.config.Log.Warn().Uint64("term", l.term.Number).Msg("this node no longer leads")
		n.stepDown()
	}
	if stored.encoded == nil {
		n.tenure.Store(&tenure{})
		return n.register(ctx, false)
	}
	if err := n.renew(ctx, &store.Batch{Essential: true}, stored.encoded); err != nil {
		return err
	}
	switch l := n.leading.Load(); {
	case stored.State != nodes.Alive:
		// The store may have been away for all: the others get a beat's time to renew their leases.
		_, err = n.readRoster(ctx)
	case l != nil:
		l.upkeep(r)
	case r.term.Leader == n.self.ID || !r.isAlive(r.term.Leader):
		err = n.takeOver(ctx, r)
	}
	return err
}
