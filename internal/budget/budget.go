// Package budget counts the memory that queries hold, so that one that wants too
// much fails alone. It serves the server and is not a supported API.
package budget

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Pool is the memory that all queries share.
type Pool struct {
	limit int64
	used  atomic.Int64
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Used returns the bytes that queries hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// Budget is one query's share of a pool. It is safe for concurrent use. A nil
// Budget allows everything.
type Budget struct {
	pool  *Pool
	limit int64
	used  atomic.Int64
}

// NewBudget returns a budget of at most limit bytes.
func (p *Pool) NewBudget(limit int64) *Budget { return &Budget{pool: p, limit: limit} }

// Key is the context key under which a statement offers its *Budget.
type Key struct{}

// Of returns the budget of the statement that ctx belongs to, or nil.
func Of(ctx context.Context) *Budget {
	b, _ := ctx.Value(Key{}).(*Budget)
	return b
}

// allowance is what a budget gets even from an empty pool, so that the queries
// which find and kill the one that emptied it can run.
const allowance = 512 << 10

// Reserve counts n more bytes, or fails with an error that names the limit.
func (b *Budget) Reserve(n int64) error {
	if b == nil {
		return nil
	}
	own, all := b.used.Add(n), b.pool.used.Add(n)
	if own <= b.limit && (all <= b.pool.limit || own <= allowance) {
		return nil
	}
	b.Release(n)
	if own > b.limit {
		return sqlerr.New(sqlerr.MemoryLimit,
			"The query needs more than its %d MiB of memory: see query_memory_limit (--query-memory-limit)", b.limit>>20)
	}
	return sqlerr.New(sqlerr.MemoryLimit,
		"Queries, transactions and sessions need more than the %d MiB of memory that they share: see --memory-limit", b.pool.limit>>20)
}

// Allows fails if n more bytes could not be reserved. It is for what is held only for a moment.
func (b *Budget) Allows(n int64) error {
	err := b.Reserve(n)
	if err == nil {
		b.Release(n)
	}
	return err
}

// Share returns what a holder that can spill may keep while memory is short: so little that several fit beside the rest.
func (b *Budget) Share() int64 {
	const holders, least = 16, 64 << 10
	switch {
	case b == nil:
		return math.MaxInt64
	case b.pool.isCrowded():
		return max(min(b.limit, b.pool.limit-b.pool.Used())/holders, least)
	}
	return max(b.limit/holders, least)
}

func (p *Pool) isCrowded() bool { return p.Used() > p.limit/4*3 }

// Release gives back n reserved bytes.
func (b *Budget) Release(n int64) {
	if b != nil {
		b.used.Add(-n)
		b.pool.used.Add(-n)
	}
}

// Used returns the bytes reserved.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used.Load()
}

// Close gives back all that is still reserved.
func (b *Budget) Close() { b.Release(b.Used()) }

// Spare returns what is left of the pool.
func (b *Budget) Spare() int64 { return max(b.pool.limit-b.pool.Used(), 0) }
