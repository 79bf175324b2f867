package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

// A block doubles when it lasted less than blockLife, and halves otherwise. So
// a busy counter seldom waits for the disk, and a crash costs a quiet one few ids.
const (
	minBlock  = 16
	maxBlock  = 1 << 20
	blockLife = time.Second
)

// ErrCounterExhausted is returned by Next after the highest 64-bit id.
var ErrCounterExhausted = errors.New("the id counter has no ids left")

// Counter hands out ids from 1 up, never the same one twice, whatever crashes
// and however many Counters share the key. It is safe for concurrent use.
//
// The store holds the highest id that anyone has reserved. The ids in
// (used, reserved] belong to this Counter alone.
type Counter struct {
	store Store
	key   []byte

	mu         sync.Mutex // held while reserving: whoever waits for it needs that block
	used       uint64
	reserved   uint64
	block      uint64
	reservedAt time.Time
}

// NewCounter returns the counter kept under key. It reads nothing yet.
func NewCounter(s Store, key []byte) *Counter { return &Counter{store: s, key: bytes.Clone(key)} }

// Next returns a new id.
func (c *Counter) Next(ctx context.Context) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used == c.reserved {
		if err := c.reserve(ctx, 0); err != nil {
			return 0, err
		}
	}
	if c.used == math.MaxUint64 {
		return 0, ErrCounterExhausted
	}
	c.used++
	return c.used, nil
}

// Peek returns what Next would, without using it up. An exhausted counter
// gives the highest id.
func (c *Counter) Peek(ctx context.Context) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used < c.reserved {
		return c.used + 1, nil
	}
	stored, err := ReadNumber(ctx, c.store, c.key)
	if err != nil {
		return 0, fmt.Errorf("read the id counter: %w", err)
	}
	return saturatingAdd(stored, 1), nil
}

// RaisePast makes every later id of this Counter, and of any made later, greater than id.
func (c *Counter) RaisePast(ctx context.Context, id uint64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id > c.reserved {
		return c.reserve(ctx, id)
	}
	c.used = max(c.used, id)
	return nil
}

// Skip gives up the reserved ids up to id, past which another Counter has been raised.
func (c *Counter) Skip(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = max(c.used, min(id, c.reserved))
}

// Reset makes next the next id, even if it was handed out before. The caller
// sees to it that nobody else holds a block.
func (c *Counter) Reset(ctx context.Context, next uint64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used, c.reserved, c.block = 0, 0, 0
	if _, err := UpdateNumber(ctx, c.store, c.key, func(uint64) uint64 { return max(next, 1) - 1 }); err != nil {
		return fmt.Errorf("reset the id counter: %w", err)
	}
	return nil
}

// Release gives the unused ids back, unless someone has reserved beyond them
// or deleted the key. The Counter stays usable.
func (c *Counter) Release(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used == c.reserved {
		return nil
	}
	batch := swapNumber(c.key, c.reserved, c.used)
	c.reserved = c.used // even if the answer is lost, the ids may be ours no more
	if err := c.store.Commit(ctx, batch); err != nil && !errors.Is(err, ErrGuardFailed) {
		return fmt.Errorf("release unused ids: %w", err)
	}
	return nil
}

// reserve takes a new block that lies above floor.
func (c *Counter) reserve(ctx context.Context, floor uint64) error {
	if time.Since(c.reservedAt) < blockLife {
		c.block = min(max(c.block*2, minBlock), maxBlock)
	} else {
		c.block = max(c.block/2, minBlock)
	}
	var used uint64
	reserved, err := UpdateNumber(ctx, c.store, c.key, func(stored uint64) uint64 {
		used = max(stored, floor)
		return saturatingAdd(used, c.block)
	})
	if err != nil {
		return fmt.Errorf("reserve ids: %w", err)
	}
	c.used, c.reserved, c.reservedAt = used, reserved, time.Now()
	return nil
}

func saturatingAdd(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
