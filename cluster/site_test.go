package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/kill"
)

// longLease never ends by itself, so tests move the store's clock and call beat.
const longLease = time.Hour

// site is a store in memory, with a clock, that nodes join over loopback.
type site struct {
	store.Store
	t     *testing.T
	ahead atomic.Int64
	last  kill.NodeID
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return &site{Store: storetest.InMemory(t), t: t}
}

func (s *site) outlastLeases() { s.ahead.Add(int64(2 * longLease)) }

// commitAt reports how the store answers a commit with that timestamp.
func (s *site) commitAt(ts uint64) error {
	batch := &store.Batch{TSO: ts}
	batch.Put([]byte("d"), []byte("row"))
	return s.Commit(s.t.Context(), batch)
}

type testNode struct {
	*Node
	access *access
	leave  func() error
}

func (s *site) join(name string, capabilities ...string) testNode {
	s.t.Helper()
	s.last++
	a := &access{site: s}
	n, err := Join(s.t.Context(), Config{
		Store: a, ID: s.last, Name: name, Listen: "127.0.0.1:0", Capabilities: capabilities, Lease: longLease,
		Admit: func(context.Context) error { return nil },
	})
	require.NoError(s.t, err)
	leave := sync.OnceValue(n.Close)
	s.t.Cleanup(func() { require.NoError(s.t, leave()) })
	return testNode{n, a, leave}
}

// freeze stops the node's heartbeats, and returns when none is under way.
func (n testNode) freeze() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.access.frozen.Store(true)
}

// access is one node's Store.
type access struct {
	*site
	frozen atomic.Bool
}

func (a *access) Now(context.Context) (time.Time, error) {
	if a.frozen.Load() {
		return time.Time{}, store.ErrUnavailable
	}
	return time.Now().Add(time.Duration(a.ahead.Load())), nil
}

func (*access) MarkStale() {}

func (a *access) Peek() store.Glimpse { return glimpse{a.Store} }

// glimpse takes a snapshot for each read, as its callers do not close it.
type glimpse struct{ from store.Store }

func (g glimpse) Get(ctx context.Context, key []byte) ([]byte, bool, error) {
	return store.Get(ctx, g.from, key)
}

func (g glimpse) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	snapshot, err := g.from.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	return snapshot.GetMany(ctx, keys)
}

func (g glimpse) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	snapshot, err := g.from.Snapshot(ctx)
	if err != nil {
		return store.FailedIterator(err)
	}
	return lastScan{snapshot.Scan(ctx, span, dir), snapshot}
}

func (glimpse) Stale() bool  { return true }
func (glimpse) Close() error { return nil }

type lastScan struct {
	store.Iterator
	snapshot store.Snapshot
}

func (s lastScan) Close() error { return errors.Join(s.Iterator.Close(), s.snapshot.Close()) }
