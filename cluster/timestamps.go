package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// Commit is that of tso.Service. The batch goes straight to the store, and only its timestamp comes from the leader.
func (c *Coordinator) Commit(ctx context.Context, p tso.Proposal) (tso.TSO, error) {
	i := issuer{c, p.Owner(), c.claimOf(p.Owner())}
	ts, err := tso.Commit(ctx, c.node.config.Store, i, p)
	if !errors.Is(err, tso.ErrUnknownOutcome) {
		i.settled()
	}
	if errors.Is(err, store.ErrFenced) {
		err = fmt.Errorf("%w: %w", lock.ErrLost, err) // only a leader that has been replaced keeps issuing such timestamps
	}
	return ts, err
}

// issuer is the tso.Issuer of one transaction.
type issuer struct {
	*Coordinator
	owner kill.ID
	claim *claim
}

func (i issuer) Issue(ctx context.Context) (tso.TSO, error) {
	a, err := i.askFor(ctx, i.claim, request{Op: opIssue, Owner: lock.Owner{ID: i.owner}})
	return a.TSO, err
}

// Release leaves that to the transaction's next request, which saves a round trip.
func (issuer) Release(tso.TSO) {}

func (i issuer) settled() {
	if !i.claim.locking {
		i.Coordinator.Release(i.owner)
	}
}

// Postpone keeps trying to settle a commit. Until then its timestamp holds the watermark back.
func (i issuer) Postpone(d tso.Doubt) {
	n := i.node
	go func() {
		for pause(n.ctx, retryInterval) {
			if outcome, err := d.Resolve(n.ctx, n.config.Store); err == nil {
				i.settled()
				d.Finish(outcome, n.config.Log)
				return
			}
		}
		i.claim.bond.end() // first, so that the leader fences the commit before it frees the locks
		d.Settled(0)
	}()
}

// askAny sends a request that any leader can answer.
func (c *Coordinator) askAny(ctx context.Context, r request) (answer, error) {
	for {
		b, err := c.await(ctx)
		if err != nil {
			return answer{}, err
		}
		if a, err := c.ask(ctx, b, r, nil); !errors.Is(err, errSessionEnded) {
			return a, err
		}
		if !pause(ctx, retryInterval) {
			return answer{}, context.Cause(ctx)
		}
	}
}

// Watermark returns the leader's, or while there is none to ask, the last that this node has heard.
func (c *Coordinator) Watermark() tso.TSO {
	ctx, cancel := context.WithTimeout(c.node.ctx, c.node.patience()/4)
	defer cancel()
	_, _ = c.askAny(ctx, request{Op: opWatermark})
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.watermark
}

// WaitPast is that of tso.Service.
func (c *Coordinator) WaitPast(ctx context.Context, ts tso.TSO) error {
	c.mu.Lock()
	passed := c.watermark > ts
	c.mu.Unlock()
	if passed {
		return nil
	}
	_, err := c.askAny(ctx, request{Op: opWaitPast, TSO: ts})
	return err
}

// Fresh is that of tso.Service.
func (c *Coordinator) Fresh(ctx context.Context) (tso.TSO, error) {
	a, err := c.askAny(ctx, request{Op: opFresh})
	return a.TSO, err
}
