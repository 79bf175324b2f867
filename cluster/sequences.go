package cluster

import (
	"context"
	"errors"
	"strings"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// Draw is that of store.Counters, on the leader's.
func (c *Coordinator) Draw(ctx context.Context, key []byte, d store.Draw) (uint64, error) {
	a, err := c.askAny(ctx, request{Op: opDraw, Counter: key, Draw: d})
	if err == nil || !strings.HasPrefix(err.Error(), leaderTooOld) {
		return a.Drawn, err
	}
	// During an upgrade, the store alone keeps the nodes' values apart.
	counter := store.NewCounter(c.node.config.Store, key)
	first, err := counter.Draw(ctx, d)
	return first, errors.Join(err, counter.Release(ctx))
}

// Forget is that of store.Counters. If the leader misses it, it keeps a few bytes until its term ends.
func (c *Coordinator) Forget(key []byte) {
	if b, _ := c.current(); b != nil {
		go c.ask(b.ctx, b, request{Op: opForget, Counter: key}, nil) //nolint:errcheck // see above
	}
}
