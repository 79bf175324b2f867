package kill

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
)

// Kind is the sort of thing that an ID names.
type Kind uint8

// The kinds, one for each form of KILL.
const (
	Query Kind = iota
	Transaction
	Job
	kindCount
)

func (k Kind) String() string { return [...]string{"query", "transaction", "job"}[k] }

// Account is a SQL account, as the grant tables name it.
type Account struct {
	User string `json:"user"`
	Host string `json:"host"`
	// Serial tells it from the accounts that have had its name before.
	Serial uint64 `json:"serial,omitempty"`
}

func (a Account) String() string { return a.User + "@" + a.Host }

// Target is something running that can be stopped.
type Target interface {
	// Owner is the account that may see and kill the target without privileges.
	Owner() Account
	// Kill asks the target to stop and does not wait. It reports false if the
	// target has ended or is past stopping, as a commit under way is.
	Kill() bool
	// Done is closed once the target has ended, freed all that it held and
	// left the registry.
	Done() <-chan struct{}
}

// Registry knows what is running on one node. It is safe for concurrent use.
type Registry struct {
	node  NodeID
	kinds [kindCount]targets
}

type targets struct {
	mu   sync.Mutex
	byID map[ID]Target
}

// NewRegistry returns the empty registry of a node.
func NewRegistry(node NodeID) *Registry {
	r := &Registry{node: node}
	for i := range r.kinds {
		r.kinds[i].byID = map[ID]Target{}
	}
	return r
}

// Node returns the node that the registry serves.
func (r *Registry) Node() NodeID { return r.node }

// NewID returns an id that this node owns.
func (r *Registry) NewID() ID {
	var id ID
	binary.BigEndian.PutUint32(id[0:], uint32(r.node))
	binary.BigEndian.PutUint32(id[4:], rand.Uint32())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	id[6] = id[6]&0x0f | 0x80 // version 8
	id[8] = id[8]&0x3f | 0x80 // RFC 9562 variant
	return id
}

// Add makes a target visible and killable until Remove.
func (r *Registry) Add(kind Kind, id ID, target Target) {
	k := &r.kinds[kind]
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byID[id] = target
}

// Remove forgets a target. Its owner calls this before closing Done.
func (r *Registry) Remove(kind Kind, id ID) {
	k := &r.kinds[kind]
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byID, id)
}

// Find returns the running target with that id.
func (r *Registry) Find(kind Kind, id ID) (Target, bool) {
	k := &r.kinds[kind]
	k.mu.Lock()
	defer k.mu.Unlock()
	target, ok := k.byID[id]
	return target, ok
}

// List returns the running targets of a kind that have type T, in no order.
func List[T Target](r *Registry, kind Kind) []T {
	k := &r.kinds[kind]
	k.mu.Lock()
	defer k.mu.Unlock()
	found := make([]T, 0, len(k.byID))
	for _, target := range k.byID {
		if t, ok := target.(T); ok {
			found = append(found, t)
		}
	}
	return found
}
