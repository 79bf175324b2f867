package table

import (
	"cmp"
	"context"
	"errors"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// tally is how many rows a space had after a table's change.
type tally struct {
	rows   uint64
	change tso.TSO
}

// Count is how many rows a table has.
type Count struct{ Loose, Settled uint64 }

// count reads the loose ones.
func count(ctx context.Context, snap *chunk.Snapshot, def *schema.Table) (n Count, _ error) {
	all := store.PrefixSpan(def.Primary.Space.Prefix())
	rows := snap.Select(ctx, chunk.Selection{Span: all, AnyOrder: true}, snap.Snapshot.Scan(ctx, all, store.Forward))
	for rows.Next() {
		if n.Settled += uint64(rows.To - rows.From); rows.Chunk == nil {
			n.Loose++
		}
	}
	return n, cmp.Or(rows.Err(), rows.Close())
}

// CountRows returns how many rows are committed, outside any transaction. It
// counts them only if the table has changed since it last did.
func (t *Table) CountRows(ctx context.Context, watermark tso.TSO) (rows uint64, err error) {
	a, err := accessOf(ctx)
	if err != nil {
		return 0, err
	}
	e, err := a.engine.estimateOf(ctx, t.def)
	if err != nil {
		return 0, err
	}
	snapshot, err := a.engine.Chunks.Store.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	change, err := changelog.Latest(ctx, snapshot, t.def.ID)
	if err != nil {
		return 0, err
	}
	if last := e.counted.Load(); last != nil && last.change == change {
		return last.rows, nil
	}
	counted, err := count(ctx, a.engine.Chunks.Over(snapshot), t.def)
	if err != nil {
		return 0, err
	}
	rows = counted.Loose + counted.Settled
	a.RowsRead.Add(int64(counted.Loose))
	// At or above the watermark, an earlier change could still land unnoticed.
	if change != 0 && change < watermark {
		e.counted.Store(&tally{rows, change})
	}
	return rows, nil
}

// LastChange returns when the table's rows last changed, or zero if its history does not say.
func (t *Table) LastChange(ctx context.Context) (tso.TSO, error) {
	a, err := accessOf(ctx)
	if err != nil {
		return 0, err
	}
	view, err := a.Statement.Latest(ctx)
	if err != nil {
		return 0, err
	}
	return changelog.Latest(ctx, view.Committed(), t.def.ID)
}
