// Package cluster makes one database of the nodes that share a store.
//
// The store decides every race. Each node keeps a registration there under a lease,
// and one is named leader for a term. The leader runs the lock table and the timestamp
// service, which the others use through a session with it. Safety never rests on a
// lease: a commit needs a timestamp from the session that granted its locks, and
// whoever frees those locks first fences the timestamps of that session.
//
// A new leader fences everything up to the stored ceiling, which bounds all timestamps and which only the current
// term can raise. Every answer of the leader counts the commits that have ended, and a rise marks the node's snapshots
// stale: that is how a writer knows to read a locked row again. Hints, such as that a table has changed, go through the
// leader too. When some may have been lost, every node is reset, and reads the store afresh.
//
// It serves the server and is not a supported API.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

// Store is a store that several nodes can share.
type Store interface {
	store.Store
	store.Peeker
	// Now reads the clock by which leases are judged.
	Now(ctx context.Context) (time.Time, error)
	// MarkStale tells the snapshots taken so far that another node may have committed since.
	MarkStale()
}

// Config is what a node needs in order to join.
type Config struct {
	Store Store
	ID    kill.NodeID
	Name  string
	// Listen is the address for other nodes' calls, and Advertise, if set, the one that they are to use.
	Listen, Advertise string
	Version           string
	ZoneRules         string
	Capabilities      []string
	// Admit refuses a store that this node cannot serve.
	Admit func(context.Context) error
	Lease time.Duration
	// Clock gives the timestamps. The default is the store's.
	Clock func() time.Time
	// LockWatcher is told of the whole cluster's waits while this node leads.
	LockWatcher lock.Watcher
	Log         zerolog.Logger
}

// Node is this process's place in the cluster. It is safe for concurrent use.
type Node struct {
	config      Config
	group       *nodes.Group
	coordinator *Coordinator
	tls         *tls.Config
	listener    net.Listener
	links       links

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	kicks   chan struct{} // asks for a heartbeat ahead of its time

	offset  atomic.Int64 // of the store's clock from this machine's
	roster  atomic.Pointer[roster]
	reads   atomic.Uint64 // of the roster, begun so far
	leading atomic.Pointer[leader]
	tenure  atomic.Pointer[tenure]
	trouble atomic.Pointer[error] // why the last heartbeat failed; nil if it did not

	mu   sync.Mutex // held through a heartbeat
	self Member
}

// Join registers a node, and returns once it has a leader, which may be itself.
func Join(ctx context.Context, config Config) (_ *Node, err error) {
	n := &Node{config: config, kicks: make(chan struct{}, 1), links: links{byNode: map[kill.NodeID]*link{}}}
	if n.config.Clock == nil {
		n.config.Clock = n.Now
	}
	n.group, n.coordinator = nodes.New(config.ID, n), newCoordinator(n)
	n.roster.Store(&roster{})
	n.tenure.Store(&tenure{})
	if n.tls, err = sharedTLS(ctx, config.Store); err != nil {
		return nil, err
	}
	if n.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", config.Listen); err != nil {
		return nil, fmt.Errorf("%w: choose another address with --peer-listen", err)
	}
	n.ctx, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	n.self = Member{ID: config.ID, Name: config.Name, Version: config.Version, ZoneRules: config.ZoneRules, Capabilities: config.Capabilities}
	if n.self.PeerAddress, err = advertised(config.Advertise, n.listener.Addr()); err == nil {
		err = n.register(ctx, true)
	}
	if err != nil {
		n.stop()
		return nil, errors.Join(err, n.listener.Close())
	}
	n.running.Go(n.accept)
	n.running.Go(n.keepBeating)
	n.running.Go(n.coordinator.keepBond)
	if _, err := n.coordinator.askAny(ctx, request{Op: opWatermark}); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Group returns the nodes as the server's parts see them.
func (n *Node) Group() *nodes.Group { return n.group }

// Coordinator returns the cluster's locks and timestamps.
func (n *Node) Coordinator() *Coordinator { return n.coordinator }

// Slot returns a small number that no other registered node has.
func (n *Node) Slot() uint32 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.self.Slot
}

// Now returns the time by the store's clock.
func (n *Node) Now() time.Time { return time.Now().Add(time.Duration(n.offset.Load())) }

// SetSQLAddress registers where clients connect.
func (n *Node) SetSQLAddress(address string) {
	n.mu.Lock()
	n.self.SQLAddress = address
	n.mu.Unlock()
	if n.beat() != nil {
		n.kick()
	}
}

// Close ends this node's lease, so that the others need not wait for that. It stays registered.
func (n *Node) Close() error {
	n.stop()
	err := n.listener.Close()
	n.mu.Lock() // no term begins after this
	n.stepDown()
	n.mu.Unlock()
	n.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), min(n.patience(), 2*time.Second))
	defer cancel()
	if failure := n.leave(ctx); failure != nil {
		n.config.Log.Warn().Err(failure).Msg("the other nodes will wait for this one's lease to end")
	}
	return err
}

// patience bounds a call that should take no time.
func (n *Node) patience() time.Duration { return max(n.config.Lease, time.Second) }

// pause waits, and reports false if ctx has ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// signal leaves a token in a channel of capacity one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
