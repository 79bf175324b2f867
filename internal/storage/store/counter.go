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

// Draw is one use of a counter. Its JSON passes between nodes.
type Draw struct {
	// Above is an id that is in use: all that are drawn from now on are greater.
	Above uint64 `json:",omitzero"`
	// Count is how many ids to take, with none of anyone else's between them. Zero only looks.
	Count uint64 `json:",omitzero"`
	// The ids are Offset plus multiples of Step. Zero stands for 1 in both.
	Step, Offset uint64 `json:",omitzero"`
	// UnusedTo gives back the ids after Above up to this one, unless later ones have been drawn.
	UnusedTo uint64 `json:",omitzero"`
}

// After returns the least of the draw's ids that is greater than id, or else the highest id.
func (d Draw) After(id uint64) uint64 {
	step, offset := max(d.Step, 1), max(d.Offset, 1)
	if id < offset {
		return offset
	}
	return saturatingAdd(id, step-(id-offset)%step)
}

// Last returns the last id of the draw that began with first.
func (d Draw) Last(first uint64) uint64 { return saturatingAdd(first, (d.Count-1)*max(d.Step, 1)) }

// end returns the highest id that is used once the draw has been made after used.
func (d Draw) end(used uint64) uint64 {
	if used = max(used, d.Above); d.Count == 0 {
		return used
	}
	return d.Last(d.After(used))
}

// Next returns a new id.
func (c *Counter) Next(ctx context.Context) (uint64, error) { return c.Draw(ctx, Draw{Count: 1}) }

// Draw returns the first id of a draw, or of one that takes none, what that would have been.
func (c *Counter) Draw(ctx context.Context, d Draw) (first uint64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case d.UnusedTo != 0:
		if c.used == d.UnusedTo {
			c.used = d.Above
		}
	case d.end(c.used) > c.reserved:
		err = c.reserve(ctx, d)
	case d.Count == 0 && d.Above == 0 && c.used == c.reserved:
		stored, err := ReadNumber(ctx, c.store, c.key)
		if err != nil {
			return 0, fmt.Errorf("read the id counter: %w", err)
		}
		return d.After(stored), nil
	}
	used := max(c.used, d.Above)
	if err == nil && d.Count > 0 && used == math.MaxUint64 {
		err = ErrCounterExhausted
	}
	if err != nil {
		return 0, err
	}
	c.used = d.end(used)
	return d.After(used), nil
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

// reserve makes room for a draw, and a block beyond it.
func (c *Counter) reserve(ctx context.Context, d Draw) error {
	if time.Since(c.reservedAt) < blockLife {
		c.block = min(max(c.block*2, minBlock), maxBlock)
	} else {
		c.block = max(c.block/2, minBlock)
	}
	var used uint64
	reserved, err := UpdateNumber(ctx, c.store, c.key, func(stored uint64) uint64 {
		if used = stored; stored == c.reserved { // nobody has reserved since, so what is left of the old block joins the new
			used = c.used
		}
		return saturatingAdd(d.end(used), c.block-1)
	})
	if err != nil {
		return fmt.Errorf("reserve ids: %w", err)
	}
	c.used, c.reserved, c.reservedAt = used, reserved, time.Now()
	return nil
}

func saturatingAdd(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
