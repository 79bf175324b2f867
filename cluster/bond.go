package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	retryInterval = 50 * time.Millisecond
	// publishInterval lets the notices of a busy node gather.
	publishInterval = 10 * time.Millisecond
)

// bond is this node's side of its session with the leader.
type bond struct {
	term   term
	remote bool
	ctx    context.Context // ends with the session
	end    func()
	// send waits for the leader's answer even if it has passed on a cancellation, so nothing is granted unseen.
	send    func(context.Context, request) (answer, error)
	commits uint64 // the leader's count as last heard; guarded by the Coordinator's mutex
}

// keepBond keeps a session with whoever leads.
func (c *Coordinator) keepBond() {
	n := c.node
	for failingSince := time.Now(); n.ctx.Err() == nil; {
		b, err := n.bind(n.roster.Load())
		if err != nil {
			c.unbound.Store(&err)
			if time.Since(failingSince) > 3*n.patience() {
				n.config.Log.Error().Err(err).Msg("the node cannot reach a leader, and keeps trying")
				failingSince = time.Now().Add(time.Minute)
			}
			n.kick()
			pause(n.ctx, retryInterval)
			continue
		}
		n.config.Store.MarkStale()
		c.setBond(b)
		var publishing sync.WaitGroup
		publishing.Go(func() { c.publish(b) })
		c.listen(b)
		b.end()
		c.setBond(nil)
		publishing.Wait()
		failingSince = time.Now()
	}
}

// bind opens a session with the leader that a roster names.
func (n *Node) bind(r *roster) (*bond, error) {
	if l := n.leading.Load(); l != nil {
		s, err := l.open(n.ctx, n.config.ID)
		if err != nil {
			return nil, err
		}
		return &bond{term: l.term, ctx: s.ctx, end: s.end, send: s.serve}, nil
	}
	if !r.isAlive(r.term.Leader) || r.term.Leader == n.config.ID || !r.isAlive(n.config.ID) {
		return nil, errors.New("there is no leader, or this node has no lease")
	}
	l, err := n.dial(n.ctx, r.member(r.term.Leader), r.term.Number)
	if err != nil {
		return nil, err
	}
	return &bond{term: r.term, remote: true, ctx: l.ctx, end: l.close, send: func(ctx context.Context, r request) (a answer, err error) {
		body, err := json.Marshal(r)
		if err == nil {
			body, err = l.callToEnd(ctx, string(r.Op), body)
		}
		if errors.Is(err, errLinkBroken) {
			return a, errSessionEnded
		}
		if err == nil {
			err = json.Unmarshal(body, &a)
		}
		return a, err
	}}, nil
}

func (c *Coordinator) setBond(b *bond) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bond = b
	close(c.rebound)
	c.rebound = make(chan struct{})
}

// follow ends a session whose leader has been replaced, which a frozen one would not do.
func (c *Coordinator) follow(r *roster) {
	if b, _ := c.current(); b != nil && b.term.Number < r.term.Number {
		b.end()
	}
}

// current returns the session, or nil, and a channel that is closed when there is another answer.
func (c *Coordinator) current() (*bond, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bond == nil || c.bond.ctx.Err() != nil {
		return nil, c.rebound
	}
	return c.bond, c.rebound
}

func (c *Coordinator) errNoLeader() error {
	cause := cmp.Or(c.node.trouble.Load(), c.unbound.Load(), &errSessionEnded)
	return fmt.Errorf("%w: this node cannot reach a leader: %s", store.ErrUnavailable, (*cause).Error())
}

// await returns the session, and waits for one for as long as a takeover may take.
func (c *Coordinator) await(ctx context.Context) (*bond, error) {
	b, changed := c.current()
	if b != nil {
		return b, nil
	}
	for deadline := time.After(3 * c.node.patience()); b == nil; b, changed = c.current() {
		select {
		case <-changed:
		case <-deadline:
			return nil, c.errNoLeader()
		case <-c.node.ctx.Done():
			return nil, c.errNoLeader()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return b, nil
}

// ask sends a request, and calls done, if it is set, once the leader is through with it: perhaps after a cancelled ask has returned.
func (c *Coordinator) ask(ctx context.Context, b *bond, r request, done func()) (answer, error) {
	type result struct {
		answer
		err error
	}
	exchange := func() (got result) {
		if got.answer, got.err = b.send(ctx, r); got.err == nil {
			c.note(b, got.answer)
		} else if errors.Is(got.err, errSessionEnded) {
			b.end()
		} else if ctx.Err() != nil {
			got.err = context.Cause(ctx)
		}
		if done != nil {
			done()
		}
		return got
	}
	if !b.remote {
		got := exchange()
		return got.answer, got.err
	}
	results := make(chan result, 1)
	go func() { results <- exchange() }()
	select {
	case got := <-results:
		return got.answer, got.err
	case <-ctx.Done():
	}
	select { // so that a killed wait has mostly left the lock table when it is reported
	case <-results:
	case <-time.After(10 * time.Millisecond):
	}
	return answer{}, context.Cause(ctx)
}

// note makes stale the snapshots that lack a commit which an answer implies.
func (c *Coordinator) note(b *bond, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.Commits > b.commits {
		c.node.config.Store.MarkStale()
		b.commits = a.Commits
	}
	c.watermark = max(c.watermark, a.Watermark)
}

// listen passes on notices until the session ends. The leader answers often enough to show that it is there.
func (c *Coordinator) listen(b *bond) {
	for {
		ctx, cancel := context.WithTimeout(b.ctx, 2*c.node.patience())
		a, err := c.ask(ctx, b, request{Op: opListen}, nil)
		if cancel(); err != nil {
			return
		}
		for _, notice := range a.Notices {
			c.node.group.Hear(notice)
		}
		if a.Reset {
			c.node.kick()
			c.node.group.Reset()
		}
	}
}

// publish sends this node's notices. If some are lost the session ends, which resets every node.
func (c *Coordinator) publish(b *bond) {
	defer b.end()
	for pause(b.ctx, publishInterval) {
		notices, _ := c.outbox.take(b.ctx)
		if _, err := c.ask(b.ctx, b, request{Op: opPublish, Notices: notices}, nil); err != nil {
			return
		}
	}
}
