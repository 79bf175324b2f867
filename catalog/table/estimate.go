package table

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// estimate is about how many rows a space has: measured once, then moved by each commit.
type estimate struct {
	rows       atomic.Int64
	measuredAt atomic.Int64               // in Unix seconds
	counted    atomic.Pointer[tally]      // see CountRows
	statistics atomic.Pointer[statistics] // nil until the table is analyzed
}

// EstimatedRows returns about how many rows the table has.
func (t *Table) EstimatedRows(ctx context.Context) (uint64, error) {
	a, err := accessOf(ctx)
	if err != nil {
		return 0, err
	}
	e, err := a.engine.estimateOf(ctx, t.def)
	if err != nil {
		return 0, err
	}
	return uint64(max(e.rows.Load()+a.Statement.ToBeAdded(&e.rows), 0)), nil
}

// StoredLength returns about how many bytes the rows take in the store.
func (t *Table) StoredLength(ctx context.Context) (uint64, error) {
	a, err := accessOf(ctx)
	if err != nil {
		return 0, err
	}
	return a.engine.Size(ctx, t.def.Primary.Space)
}

func (e *Engine) estimateOf(ctx context.Context, def *schema.Table) (*estimate, error) {
	space := def.Primary.Space
	e.mu.Lock()
	known, ok := e.estimates[space]
	e.mu.Unlock()
	if ok && (!e.shared || !known.claimMeasuring()) {
		return known, nil
	}
	rows, stored, err := e.measure(ctx, def)
	if err != nil {
		return nil, err
	}
	if !ok {
		known = e.setEstimate(space, rows)
	}
	known.rows.Store(rows)
	known.statistics.Store(stored)
	return known, nil
}

// claimMeasuring tells one caller every few seconds to measure again, as other nodes' commits do not move an estimate.
func (e *estimate) claimMeasuring() bool {
	const life = 10
	last, now := e.measuredAt.Load(), time.Now().Unix()
	return now-last > life && e.measuredAt.CompareAndSwap(last, now)
}

// measure counts a small table's rows. A larger one's it judges by their size, or takes from its statistics.
func (e *Engine) measure(ctx context.Context, def *schema.Table) (rows int64, stored *statistics, err error) {
	const sampleRows = 10_000
	snapshot, err := store.Peek(ctx, e.store)
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	if stored, err = readStatistics(ctx, snapshot, def); err != nil {
		return 0, nil, err
	}
	scan, err := scanCommitted(def, snapshot)
	if err != nil {
		return 0, nil, err
	}
	var bytes int64
	err = scan.Each(ctx, func(_, row []byte) error {
		if rows, bytes = rows+1, bytes+int64(len(row)); rows == sampleRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, codec.ErrCorrupt) { // for the statement that reads that row to report
		return rows, stored, nil
	}
	if err != nil || rows < sampleRows {
		return rows, stored, err
	}
	if stored != nil && stored.Rows >= rows {
		return stored.Rows, stored, nil
	}
	size, err := e.Size(ctx, def.Primary.Space)
	return max(rows, int64(size)/(bytes/rows)), stored, err
}

func (e *Engine) setEstimate(space codec.SpaceID, rows int64) *estimate {
	known := &estimate{}
	known.measuredAt.Store(time.Now().Unix())
	known.rows.Store(rows)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.estimates[space] = known
	return known
}

func (e *Engine) forgetEstimate(space codec.SpaceID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.estimates, space)
}
