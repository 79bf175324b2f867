package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// operation is something that a node asks of the leader.
type operation string

const (
	opLock      operation = "lock"
	opIssue     operation = "issue" // a timestamp for a transaction, whose last one is settled
	opFinish    operation = "finish"
	opWatermark operation = "watermark"
	opWaitPast  operation = "wait-past"
	opFresh     operation = "fresh"
	opDraw      operation = "draw"
	opForget    operation = "forget" // a counter
	opPublish   operation = "publish"
	opListen    operation = "listen" // for the others' notices
)

const leaderTooOld = "the leader is too old to know the call"

type request struct {
	Op      operation
	Owner   lock.Owner     `json:",omitzero"`
	Lock    lock.Request   `json:",omitzero"`
	TSO     tso.TSO        `json:",omitzero"`
	Notices []nodes.Notice `json:",omitzero"`
	Counter []byte         `json:",omitzero"`
	Draw    store.Draw     `json:",omitzero"`
}

type answer struct {
	Watermark tso.TSO
	Commits   uint64
	TSO       tso.TSO        `json:",omitzero"`
	Notices   []nodes.Notice `json:",omitzero"`
	Drawn     uint64         `json:",omitzero"`
	Reset     bool           `json:",omitzero"`
}

// session is what the leader has granted one node.
type session struct {
	leader      *leader
	node        kill.NodeID
	openedAfter uint64 // readings of the roster up to this one may not know of the node
	ctx         context.Context
	end         func()
	inbox       *mailbox
	heard       atomic.Pointer[time.Time]

	serving sync.RWMutex // read-locked by each request
	mu      sync.Mutex
	owners  map[kill.ID]tso.TSO // the transactions that may hold something, and their timestamps
}

func newSession(l *leader, node kill.NodeID) *session {
	ctx, cancel := context.WithCancelCause(l.ctx)
	s := &session{
		leader: l, node: node, openedAfter: l.node.reads.Load(), inbox: newMailbox(), owners: map[kill.ID]tso.TSO{},
		ctx: ctx, end: func() { cancel(errSessionEnded) },
	}
	s.heard.Store(new(time.Now()))
	return s
}

// serve answers a request. Those of one transaction come one at a time.
func (s *session) serve(ctx context.Context, r request) (a answer, err error) {
	if !s.serving.TryRLock() {
		return a, errSessionEnded
	}
	defer s.serving.RUnlock()
	if !s.admit(r.Owner.ID) {
		return a, errSessionEnded
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	if err = s.perform(ctx, r, &a); s.ctx.Err() != nil {
		return answer{}, errSessionEnded
	}
	a.Watermark = s.leader.timestamps.Watermark()
	a.Commits = s.leader.commits.Load() // last, so that it counts all that the rest of the answer implies
	return a, err
}

func (s *session) admit(owner kill.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	if _, known := s.owners[owner]; !known && !owner.IsZero() {
		s.owners[owner] = 0
	}
	return true
}

func (s *session) perform(ctx context.Context, r request, a *answer) (err error) {
	switch l := s.leader; r.Op {
	case opLock:
		return l.locks.Acquire(ctx, r.Owner, r.Lock)
	case opIssue:
		a.TSO, err = l.timestamps.Issue(ctx)
		s.replace(r.Owner.ID, a.TSO)
	case opFinish:
		s.finish(r.Owner.ID)
	case opWatermark:
	case opWaitPast:
		return l.timestamps.WaitPast(ctx, r.TSO)
	case opFresh:
		if l.node.LapsedSince(time.Now()) {
			return errSessionEnded // another leader may have issued later ones
		}
		a.TSO, err = l.timestamps.Fresh(ctx)
	case opDraw:
		if l.node.LapsedSince(time.Now()) {
			return errSessionEnded // another leader may have let a row have one of these values
		}
		a.Drawn, err = l.counters.Draw(ctx, r.Counter, r.Draw)
	case opForget:
		l.counters.Forget(r.Counter)
	case opPublish:
		s.publish(r.Notices)
	case opListen:
		s.heard.Store(new(time.Now()))
		ctx, cancel := context.WithTimeout(ctx, l.node.patience()/2)
		defer cancel()
		a.Notices, a.Reset = s.inbox.take(ctx)
	default:
		return fmt.Errorf("%s %q", leaderTooOld, r.Op)
	}
	return err
}

// replace releases a transaction's timestamp, whose commit is settled, and notes its next.
func (s *session) replace(owner kill.ID, next tso.TSO) {
	s.mu.Lock()
	settled := s.owners[owner]
	s.owners[owner] = next
	s.mu.Unlock()
	if settled != 0 {
		s.leader.commits.Add(1)
		s.leader.timestamps.Release(settled)
	}
}

func (s *session) finish(owner kill.ID) {
	s.replace(owner, 0)
	s.leader.locks.Release(owner)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.owners, owner)
}

func (s *session) publish(notices []nodes.Notice) {
	s.leader.mu.Lock()
	defer s.leader.mu.Unlock()
	for _, other := range s.leader.sessions {
		if other != s {
			other.inbox.put(notices...)
		}
	}
}

// free gives up all that an ended session holds, once none of its commits can land.
func (s *session) free() {
	s.serving.Lock()
	defer s.serving.Unlock()
	var highest tso.TSO
	for _, ts := range s.owners {
		highest = max(highest, ts)
	}
	for l := s.leader; highest != 0 && l.node.config.Store.AdvanceFence(l.ctx, uint64(highest)) != nil; {
		if !pause(l.ctx, retryInterval) {
			return // the next leader fences them
		}
	}
	for owner := range s.owners {
		s.finish(owner)
	}
}
