package store

import (
	"context"
	"errors"
	"sync"
)

// Counters is the one Counter of each key. It is safe for concurrent use.
type Counters struct {
	store Store

	mu    sync.Mutex
	byKey map[string]*Counter
}

// NewCounters returns the counters kept in a store.
func NewCounters(s Store) *Counters { return &Counters{store: s, byKey: map[string]*Counter{}} }

// Draw is that of the Counter under key.
func (c *Counters) Draw(ctx context.Context, key []byte, d Draw) (uint64, error) {
	c.mu.Lock()
	counter := c.byKey[string(key)]
	if counter == nil {
		counter = NewCounter(c.store, key)
		c.byKey[string(key)] = counter
	}
	c.mu.Unlock()
	return counter.Draw(ctx, d)
}

// Forget frees the Counter of a key that has been deleted.
func (c *Counters) Forget(key []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byKey, string(key))
}

// Release is that of every Counter.
func (c *Counters) Release(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, counter := range c.byKey {
		errs = append(errs, counter.Release(ctx))
	}
	return errors.Join(errs...)
}
