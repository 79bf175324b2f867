package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// errSessionEnded means that a session, and all that was granted in it, is over.
var errSessionEnded = errors.New("the session with the leader has ended")

// leader is the lock table and the timestamp service of one term.
type leader struct {
	node       *Node
	term       term
	locks      *lock.Table
	timestamps *tso.Service
	counters   *store.Counters
	ctx        context.Context
	depose     context.CancelCauseFunc
	// commits counts those that have ended. It rises before their locks and timestamps are released.
	commits atomic.Uint64

	mu       sync.Mutex
	sessions []*session
	ending   sync.WaitGroup
}

// takeOver begins a new term, unless another node does or the old leader renews its lease. n.mu is held.
func (n *Node) takeOver(ctx context.Context, r *roster) error {
	l := &leader{node: n, term: term{Number: r.term.Number + 1, Leader: n.self.ID}, locks: lock.NewTable(), counters: store.NewCounters(n.config.Store)}
	l.locks.Watcher = n.config.LockWatcher
	encoded, err := store.EncodeRecord(l.term)
	if err != nil {
		return err
	}
	batch := &store.Batch{Essential: true}
	batch.Expect(termKey, r.encodedTerm)
	if r.term.Leader != n.self.ID {
		batch.Expect(memberKey(r.term.Leader), r.member(r.term.Leader).encoded)
	}
	batch.Put(termKey, encoded)
	if err := n.config.Store.Commit(ctx, batch); err != nil {
		if errors.Is(err, store.ErrGuardFailed) {
			n.kick() // to learn who has won
			return nil
		}
		return fmt.Errorf("begin a term as the leader: %w", err)
	}
	l.ctx, l.depose = context.WithCancelCause(n.ctx)
	// This fences all that earlier leaders have issued, and they can no longer raise the ceiling.
	l.timestamps, err = tso.Open(ctx, tso.Config{Store: termStore{n.config.Store, l, encoded}, Now: n.config.Clock, Log: n.config.Log})
	if err != nil {
		l.depose(errSessionEnded)
		return err
	}
	n.leading.Store(l)
	n.config.Log.Info().Uint64("term", l.term.Number).Msg("this node leads")
	if r, err = n.readRoster(ctx); err == nil {
		n.coordinator.follow(r)
	}
	return err
}

// stepDown ends this node's term, if it has one. n.mu is held.
func (n *Node) stepDown() {
	l := n.leading.Swap(nil)
	if l == nil {
		return
	}
	l.mu.Lock() // no session opens after this
	l.depose(errSessionEnded)
	l.mu.Unlock()
	l.ending.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), n.patience()/4)
	defer cancel()
	_ = l.counters.Release(ctx) // failing to costs only gaps in AUTO_INCREMENT
	if err := l.timestamps.Close(); err != nil && !errors.Is(err, errSessionEnded) {
		n.config.Log.Warn().Err(err).Msg("the next leader's timestamps will start ahead of the clock")
	}
}

// termStore takes batches only while a term lasts.
type termStore struct {
	Store
	leader  *leader
	encoded []byte
}

func (s termStore) Commit(ctx context.Context, batch *store.Batch) error {
	batch.Expect(termKey, s.encoded)
	err := s.Store.Commit(ctx, batch)
	if !errors.Is(err, store.ErrGuardFailed) {
		return err
	}
	if stored, _, readErr := store.Get(ctx, s.Store, termKey); readErr != nil || slices.Equal(stored, s.encoded) {
		return err
	}
	s.leader.depose(errSessionEnded)
	return store.NotCommitted(errSessionEnded)
}

// upkeep ends the sessions of nodes that have lost their leases or fallen silent.
func (l *leader) upkeep(r *roster) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.sessions {
		if s.openedAfter < r.read && !r.isAlive(s.node) || time.Since(*s.heard.Load()) > 2*l.node.patience() {
			s.end()
		}
	}
}

// open begins a session, which lasts until ctx ends at the latest.
func (l *leader) open(ctx context.Context, node kill.NodeID) (*session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return nil, errSessionEnded
	}
	s := newSession(l, node)
	forget := context.AfterFunc(ctx, s.end)
	l.sessions = append(l.sessions, s)
	l.ending.Go(func() {
		<-s.ctx.Done()
		forget()
		s.free()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.sessions = slices.DeleteFunc(l.sessions, func(other *session) bool { return other == s })
		l.resetAll() // it may have committed something, and told nobody
	})
	l.resetAll()
	return s, nil
}

// resetAll needs l.mu.
func (l *leader) resetAll() {
	for _, s := range l.sessions {
		s.inbox.reset()
	}
}
