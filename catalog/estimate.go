package catalog

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

var _ sql.StatisticsTable = (*Table)(nil)

// estimate is about how many rows a space has: measured once, then moved by each commit.
type estimate struct {
	rows       atomic.Int64
	measuredAt atomic.Int64               // in Unix seconds
	counted    atomic.Pointer[tally]      // see CountRows
	statistics atomic.Pointer[statistics] // nil until the table is analyzed
}

// RowCount returns an estimate for the planner. It never claims to be exact,
// or the engine would answer COUNT(*) with it.
func (t *Table) RowCount(ctx *sql.Context) (rows uint64, exact bool, err error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return 0, false, err
	}
	e, err := a.catalog.estimateOf(ctx, t.def)
	if err != nil {
		return 0, false, err
	}
	return uint64(max(e.rows.Load(), 0)), false, nil
}

// DataLength is asked for each index of each plan, and decides nothing, so it does not go to the store.
func (t *Table) DataLength(ctx *sql.Context) (uint64, error) {
	const typicalColumn = 8
	rows, _, err := t.RowCount(ctx)
	return rows * typicalColumn * uint64(len(t.def.Columns)), err
}

// StoredLength returns about how many bytes the rows take in the store.
func (t *Table) StoredLength(ctx context.Context) (uint64, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return 0, err
	}
	return a.catalog.store.Size(ctx, store.PrefixSpan(t.rows.Primary.Prefix))
}

func (c *Catalog) estimateOf(ctx context.Context, def *schema.Table) (*estimate, error) {
	space := def.Primary.Space
	c.mu.Lock()
	e, ok := c.estimates[space]
	c.mu.Unlock()
	if ok && (!c.shared || !e.claimMeasuring()) {
		return e, nil
	}
	rows, stored, err := c.measure(ctx, def)
	if err != nil {
		return nil, err
	}
	if !ok {
		e = c.setEstimate(space, rows)
	}
	e.rows.Store(rows)
	e.statistics.Store(stored)
	return e, nil
}

// claimMeasuring tells one caller every few seconds to measure again, as other nodes' commits do not move an estimate.
func (e *estimate) claimMeasuring() bool {
	const life = 10
	last, now := e.measuredAt.Load(), time.Now().Unix()
	return now-last > life && e.measuredAt.CompareAndSwap(last, now)
}

// measure counts a small table's rows. A larger one's it judges by their size, or takes from its statistics.
func (c *Catalog) measure(ctx context.Context, def *schema.Table) (rows int64, stored *statistics, err error) {
	const sampleRows = 10_000
	snapshot, err := store.Peek(ctx, c.store)
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	if stored, err = readStatistics(ctx, snapshot, def); err != nil {
		return 0, nil, err
	}
	span := store.PrefixSpan(def.Primary.Space.Prefix())
	sample, bytes := snapshot.Scan(ctx, span, store.Forward), int64(0)
	for ; rows < sampleRows && sample.Next(); rows++ {
		bytes += int64(len(sample.Value()))
	}
	if err := errors.Join(sample.Err(), sample.Close()); err != nil || rows < sampleRows {
		return rows, stored, err
	}
	if stored != nil && stored.Rows >= rows {
		return stored.Rows, stored, nil
	}
	size, err := c.store.Size(ctx, span)
	return max(rows, int64(size)/(bytes/rows)), stored, err
}

func (c *Catalog) setEstimate(space codec.SpaceID, rows int64) *estimate {
	e := &estimate{}
	e.measuredAt.Store(time.Now().Unix())
	e.rows.Store(rows)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.estimates[space] = e
	return e
}

func (c *Catalog) forgetEstimate(space codec.SpaceID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.estimates, space)
}
