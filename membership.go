package cqsql

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cluster"
	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
	"github.com/cqsql/cqsql/views"
)

// footing is what differs between a node that is alone and one in a cluster.
type footing struct {
	membership
	locks      txn.Locks
	timestamps interface {
		txn.Timestamps
		exec.Timestamps
	}
	sequences catalog.Sequences
	group     *nodes.Group
	slot      uint32
	now       func() time.Time
}

type membership interface {
	SetSQLAddress(address string)
	Drop(ctx context.Context, id kill.NodeID) error
	nodes(ctx context.Context) ([]views.Node, error)
	lacking(ctx context.Context, from store.Reader, capability string) ([]string, []store.Guard, error)
	checkZoneRules(ctx context.Context) error
}

// joined is the membership of a node in a cluster.
type joined struct{ *cluster.Node }

func (e *Engine) joinCluster(ctx context.Context, s cluster.Store, id kill.NodeID) (footing, error) {
	c := &e.config
	node, err := cluster.Join(ctx, cluster.Config{
		Store: s, ID: id, Name: c.NodeName, Listen: c.PeerListen, Advertise: c.PeerAdvertise, Version: Version(), ZoneRules: c.zoneRules,
		Capabilities: c.capabilities(), Lease: c.Lease, Clock: c.now, LockWatcher: e.events.LockWait, Log: c.Log,
		Admit: func(ctx context.Context) error { return c.admit(ctx, s) },
	})
	if err != nil {
		return footing{}, err
	}
	e.closers = append(e.closers, node.Close)
	f := footing{membership: joined{node}, locks: node.Coordinator(), timestamps: node.Coordinator(), group: node.Group(), slot: node.Slot(), now: c.now}
	f.sequences = node.Coordinator()
	if f.now == nil {
		f.now = node.Now
	}
	return f, nil
}

func (j joined) nodes(ctx context.Context) ([]views.Node, error) {
	members, err := j.Members(ctx)
	list := make([]views.Node, len(members))
	for i, m := range members {
		list[i] = views.Node{
			ID: m.ID, Name: m.Name, Leader: m.Leader, State: m.State, SQLAddress: m.SQLAddress,
			Version: m.Version, ZoneRules: m.ZoneRules, Capabilities: m.Capabilities, LastSeen: m.Renewed,
		}
	}
	return list, err
}

func (j joined) lacking(ctx context.Context, from store.Reader, capability string) ([]string, []store.Guard, error) {
	names, guard, err := j.Lacking(ctx, from, capability)
	return names, []store.Guard{guard}, err
}

func (j joined) checkZoneRules(ctx context.Context) error {
	newer, err := j.NewerZoneRules(ctx)
	if newer == nil {
		return err
	}
	return sqlerr.New(sqlerr.ZoneRulesBehind, "Only nodes with the newest time zone rules write the buckets of continuous queries, and node %s (%s) has newer ones, %s: "+
		"use such a node, upgrade this one, or DROP NODE that one if it is gone", newer.Name, newer.ID, newer.ZoneRules)
}

// alone is the membership of the one node of an embedded store.
type alone struct {
	now        func() time.Time
	self       views.Node
	sqlAddress atomic.Pointer[string]
}

func (e *Engine) standAlone(ctx context.Context, s store.Store, id kill.NodeID) (footing, error) {
	c := &e.config
	a := &alone{now: c.now, self: views.Node{ID: id, Name: c.NodeName, Leader: true, State: nodes.Alive, Version: Version(), ZoneRules: c.zoneRules, Capabilities: c.capabilities()}}
	if a.now == nil {
		a.now = time.Now
	}
	if err := c.admit(ctx, s); err != nil {
		return footing{}, err
	}
	timestamps, err := tso.Open(ctx, tso.Config{Store: s, Now: a.now, Log: c.Log})
	if err != nil {
		return footing{}, err
	}
	e.closers = append(e.closers, timestamps.Close)
	locks := lock.NewTable()
	locks.Watcher = e.events.LockWait
	sequences := store.NewCounters(s)
	e.closers = append(e.closers, func() error { return sequences.Release(context.Background()) }) // so that they go on without a gap
	return footing{membership: a, locks: locks, sequences: sequences, timestamps: timestamps, group: nodes.New(id, nil), now: a.now}, nil
}

func (a *alone) SetSQLAddress(address string) { a.sqlAddress.Store(&address) }

func (a *alone) Drop(_ context.Context, id kill.NodeID) error {
	if id == a.self.ID {
		return cluster.ErrAlive
	}
	return cluster.ErrNotRegistered
}

func (a *alone) nodes(context.Context) ([]views.Node, error) {
	self := a.self
	self.LastSeen = a.now()
	if address := a.sqlAddress.Load(); address != nil {
		self.SQLAddress = *address
	}
	return []views.Node{self}, nil
}

func (a *alone) lacking(_ context.Context, _ store.Reader, capability string) ([]string, []store.Guard, error) {
	if slices.Contains(a.self.Capabilities, capability) {
		return nil, nil, nil
	}
	return []string{a.self.Name}, nil, nil
}

func (*alone) checkZoneRules(context.Context) error { return nil }

// allCapabilities are those of this release.
var allCapabilities = []string{cq.CalendarCapability, cq.LedgerCapability, schema.PaddedKeysCapability, schema.MixedLayoutsCapability, changelog.StagingCapability, chunk.Capability}

func (c *Config) capabilities() []string {
	return slices.DeleteFunc(slices.Clone(allCapabilities), func(name string) bool { return slices.Contains(c.DisabledCapabilities, name) })
}

// admit refuses a store that needs a capability which this node withholds.
func (c *Config) admit(ctx context.Context, s store.Store) error {
	if len(c.DisabledCapabilities) == 0 {
		return nil
	}
	return cmp.Or(cq.RequireReadable(ctx, s, c.DisabledCapabilities), store.View(ctx, s, func(from store.Reader) error {
		for capability, isNeeded := range map[string]func(context.Context, store.Reader) (bool, error){
			changelog.StagingCapability: changelog.HasStaged, schema.MixedLayoutsCapability: schema.HasMixedLayouts, chunk.Capability: chunk.HasPacked,
		} {
			if !slices.Contains(c.DisabledCapabilities, capability) {
				continue
			}
			if needed, err := isNeeded(ctx, from); needed || err != nil {
				return cmp.Or[error](err, sqlerr.New(sqlerr.NotSupported, "The store holds data that needs capability %s", capability))
			}
		}
		return nil
	}))
}

func (e *Engine) dropNode(st *exec.Statement, stmt *syntax.DropNode) error {
	if err := st.Acting().RequireGlobal(); err != nil {
		return err
	}
	text, err := st.Text(stmt.ID)
	if err != nil {
		return err
	}
	id, err := strconv.ParseUint(text, 16, 32)
	if err != nil {
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to DROP NODE: %q is not a NODE_ID of sys.NODES", text)
	}
	switch err := e.membership.Drop(st.Context(), kill.NodeID(id)); {
	case errors.Is(err, cluster.ErrNotRegistered):
		return sqlerr.New(sqlerr.DoesNotExist, "NODE %s does not exist", text)
	case errors.Is(err, cluster.ErrAlive):
		return sqlerr.New(sqlerr.WrongArguments, "Node %s is alive: stop it, or wait for its lease to end", text)
	default:
		return err
	}
}
