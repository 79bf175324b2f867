// Package nodes lets a part of the server work with its likes on the other nodes,
// without knowing how they are reached, or whether there are any.
//
// It serves the server and is not a supported API.
package nodes

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"sync"
	"time"

	"github.com/cqsql/cqsql/kill"
)

var (
	// ErrGone means that a node is not registered, or that its lease has ended.
	ErrGone = errors.New("the node is gone")
	// ErrUnreachable means that a call of a node that holds its lease got no answer.
	ErrUnreachable = errors.New("a call between nodes failed")
)

// State is how a registered node is.
type State string

// The states.
const (
	Alive   State = "ALIVE"
	Stopped State = "STOPPED" // it has shut down
	Dead    State = "DEAD"    // its lease has ended, though it may only be paused
)

// Peer is a registered node.
type Peer struct {
	ID    kill.NodeID
	Name  string
	State State
	// Slot is a small number that no other has. It sets its connection ids apart.
	Slot   uint32
	Leader bool
	// ZoneRules is the version of its time zone rules, or empty if it does not say.
	ZoneRules string
}

// Transport reaches the other nodes.
type Transport interface {
	// Peers returns all registered nodes as they were a moment ago, this one included.
	Peers() []Peer
	// LapsedSince reports whether this node has been without its lease at any time since a moment.
	LapsedSince(time.Time) bool
	// Refresh brings Peers up to date, if it can.
	Refresh(ctx context.Context)
	// Call has another node's Group serve a request.
	Call(ctx context.Context, to kill.NodeID, method string, request []byte) ([]byte, error)
	// Publish has every other node's Group hear a notice, or else be reset. It does not block.
	Publish(Notice)
}

// Group is the nodes as one of them sees them. It is safe for concurrent use.
//
// Methods and topics are defined before Start, and serve from then on.
type Group struct {
	self      kill.NodeID
	transport Transport // nil if there can be no others

	started chan struct{}
	methods map[string]func(context.Context, []byte) ([]byte, error)
	topics  map[string]func(key string, value uint64)
	resets  []func()
	start   sync.Once
}

// New returns the group of a node, which is alone if transport is nil.
func New(self kill.NodeID, transport Transport) *Group {
	return &Group{
		self: self, transport: transport, started: make(chan struct{}),
		methods: map[string]func(context.Context, []byte) ([]byte, error){}, topics: map[string]func(string, uint64){},
	}
}

// Start lets the other nodes' calls and notices in.
func (g *Group) Start() { g.start.Do(func() { close(g.started) }) }

func (g *Group) isStarted() bool {
	select {
	case <-g.started:
		return true
	default:
		return false
	}
}

// Self returns this node.
func (g *Group) Self() kill.NodeID { return g.self }

// Alone reports whether there can be no other nodes.
func (g *Group) Alone() bool { return g.transport == nil }

// LapsedSince reports whether the others may have taken this node for dead at any time since a moment.
func (g *Group) LapsedSince(moment time.Time) bool {
	return !g.Alone() && g.transport.LapsedSince(moment)
}

// Peers returns the registered nodes as they were a moment ago, this one included.
func (g *Group) Peers() []Peer {
	if g.Alone() {
		return []Peer{{ID: g.self, State: Alive, Leader: true}}
	}
	return g.transport.Peers()
}

// Find returns a live node that matches.
func (g *Group) Find(ctx context.Context, matches func(Peer) bool) (Peer, bool) {
	for _, refresh := range []bool{false, true} {
		if refresh && !g.Alone() {
			g.transport.Refresh(ctx)
		}
		for _, p := range g.Peers() {
			if p.State == Alive && matches(p) {
				return p, true
			}
		}
	}
	return Peer{}, false
}

// Owns reports whether the background work named by key falls to this node. Little
// of it moves when a node comes or goes. For a moment two nodes, or none, may say yes.
//
// Such work goes by calendars, so a node leaves it all to those with newer zone rules.
// One that does not say which it has will take its share regardless.
func (g *Group) Owns(key string) bool {
	if g.Alone() {
		return true
	}
	own, peers, newest := claim(g.self, key), g.Peers(), ""
	for _, p := range peers {
		if p.State == Alive {
			newest = max(newest, p.ZoneRules)
		}
	}
	for _, p := range peers {
		behind := p.ZoneRules != "" && p.ZoneRules < newest
		if behind && p.ID == g.self || !behind && p.State == Alive && claim(p.ID, key) > own {
			return false
		}
	}
	return true
}

// claim is a node's score in rendezvous hashing.
func claim(node kill.NodeID, key string) uint64 {
	hash := fnv.New64a()
	hash.Write(binary.BigEndian.AppendUint32([]byte(key), uint32(node)))
	x := hash.Sum64() // whose high bits hardly depend on the last bytes
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	return x ^ x>>29
}
