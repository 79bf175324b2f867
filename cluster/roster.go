package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

// The roster's keys lie together, so that one scan reads them.
var (
	rosterSpan   = store.PrefixSpan([]byte{codec.PrefixNodes, 'r'})
	joinsKey     = []byte{codec.PrefixNodes, 'r', 'j'} // counts the registrations
	termKey      = []byte{codec.PrefixNodes, 'r', 'l'}
	memberPrefix = []byte{codec.PrefixNodes, 'r', 'm'}
)

func memberKey(id kill.NodeID) []byte {
	return binary.BigEndian.AppendUint32(bytes.Clone(memberPrefix), uint32(id))
}

// Member is a node's registration.
type Member struct {
	ID           kill.NodeID `json:"id"`
	Name         string      `json:"name"`
	Slot         uint32      `json:"slot"`
	SQLAddress   string      `json:"sqlAddress"`
	PeerAddress  string      `json:"peerAddress"`
	Version      string      `json:"version"`
	ZoneRules    string      `json:"zoneRules,omitempty"` // empty for a release that goes by its machine's
	Capabilities []string    `json:"capabilities"`
	nodes.Lease
	Stopped bool `json:"stopped,omitzero"`

	// These are as of the reading.
	State  nodes.State `json:"-"`
	Leader bool        `json:"-"`

	encoded []byte
}

func (m *Member) stateAt(now time.Time) nodes.State {
	switch {
	case m.Stopped:
		return nodes.Stopped
	case m.Holds(now):
		return nodes.Alive
	}
	return nodes.Dead
}

// term names the leader, who leads while its own lease holds.
type term struct {
	Number uint64      `json:"number"`
	Leader kill.NodeID `json:"leader"`
}

// roster is the membership as it was read once.
type roster struct {
	read    uint64 // the later it was begun, the higher
	members []Member
	peers   []nodes.Peer
	term    term
	joins   uint64

	encodedTerm, encodedJoins []byte
}

func readRoster(ctx context.Context, from store.Reader, now time.Time) (*roster, error) {
	r := &roster{}
	err := store.Each(ctx, from, rosterSpan, func(key, value []byte) (err error) {
		switch value = bytes.Clone(value); {
		case bytes.Equal(key, joinsKey):
			r.encodedJoins = value
			r.joins, err = store.DecodeRecord[uint64]("the count of registrations", value)
		case bytes.Equal(key, termKey):
			r.encodedTerm = value
			r.term, err = store.DecodeRecord[term]("the leader's term", value)
		case bytes.HasPrefix(key, memberPrefix):
			var m Member
			m, err = store.DecodeRecord[Member]("a node's registration", value)
			m.encoded, m.State = value, m.stateAt(now)
			m.Leader = m.ID == r.term.Leader && m.State == nodes.Alive
			r.members = append(r.members, m)
			r.peers = append(r.peers, nodes.Peer{ID: m.ID, Name: m.Name, State: m.State, Slot: m.Slot, Leader: m.Leader, ZoneRules: m.ZoneRules})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the list of nodes: %w", err)
	}
	slices.SortFunc(r.members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return r, nil
}

// member returns a registration, or the zero Member.
func (r *roster) member(id kill.NodeID) Member {
	return r.first(func(m Member) bool { return m.ID == id })
}

func (r *roster) first(matches func(Member) bool) Member {
	if at := slices.IndexFunc(r.members, matches); at >= 0 {
		return r.members[at]
	}
	return Member{}
}

func (r *roster) isAlive(id kill.NodeID) bool { return r.member(id).State == nodes.Alive }

// readRoster returns the membership as it is now, and keeps that unless a later reading has come first.
func (n *Node) readRoster(ctx context.Context) (*roster, error) {
	read := n.reads.Add(1)
	r, err := readRoster(ctx, n.config.Store.Peek(), n.Now())
	if err != nil {
		return nil, err
	}
	for r.read = read; ; {
		old := n.roster.Load()
		if old.read > read {
			return r, nil
		}
		if n.roster.CompareAndSwap(old, r) {
			if !slices.Equal(old.peers, r.peers) {
				n.group.Reset()
			}
			return r, nil
		}
	}
}

// Members returns the registered nodes, by name.
func (n *Node) Members(ctx context.Context) ([]Member, error) {
	r, err := n.readRoster(ctx)
	if err != nil {
		return nil, err
	}
	return r.members, nil
}

// Lacking returns the registered nodes that lack a capability, and a guard that holds until another registers.
func (n *Node) Lacking(ctx context.Context, from store.Reader, capability string) (names []string, _ store.Guard, err error) {
	r, err := readRoster(ctx, from, n.Now())
	if err != nil {
		return nil, store.Guard{}, err
	}
	for _, m := range r.members {
		if !slices.Contains(m.Capabilities, capability) {
			names = append(names, fmt.Sprintf("%s (%s)", m.Name, m.ID))
		}
	}
	return names, store.Guard{Key: joinsKey, Value: r.encodedJoins, Present: r.encodedJoins != nil}, nil
}

// NewerZoneRules returns a node that is registered now, alive or not, and has newer rules than this one; or nil.
func (n *Node) NewerZoneRules(ctx context.Context) (*Member, error) {
	members, err := n.Members(ctx)
	if at := slices.IndexFunc(members, func(m Member) bool { return m.ZoneRules > n.config.ZoneRules }); at >= 0 {
		return &members[at], nil
	}
	return nil, err
}
