package table

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/chunk"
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

// measure counts the settled rows, and the loose ones if they are few. More it judges by their size, or takes from the statistics.
func (e *Engine) measure(ctx context.Context, def *schema.Table) (rows int64, stored *statistics, err error) {
	const sampleRows = 10_000
	var loose, bytes int64
	all := store.PrefixSpan(def.Primary.Space.Prefix())
	err = e.Chunks.View(store.WithNeed(ctx, store.Urgent), func(snap *chunk.Snapshot) (err error) {
		if stored, err = readStatistics(ctx, snap, def); err != nil {
			return err
		}
		if d, _ := snap.Directory(ctx, def.Primary.Space); d != nil { // an error is for the statement that reads it to report
			rows = d.Rows
		}
		return store.Each(ctx, snap.Snapshot, all, func(_, row []byte) error {
			if rows, loose, bytes = rows+int64(2*min(len(row), 1)-1), loose+1, bytes+int64(len(row)); loose == sampleRows {
				return errEnough
			}
			return nil
		})
	})
	switch rows = max(rows, 0); {
	case errors.Is(err, codec.ErrCorrupt):
		return rows, stored, nil
	case !errors.Is(err, errEnough):
		return rows, stored, err
	case stored != nil && stored.Rows >= rows:
		return stored.Rows, stored, nil
	}
	size, err := e.store.Size(ctx, all)
	return rows + max(int64(size)/max(bytes/loose, 16)-loose, 0), stored, err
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
