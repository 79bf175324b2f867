package table

import (
	"context"
	"errors"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// tally is how many rows a space had after a table's change.
type tally struct {
	rows   uint64
	change tso.TSO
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
	snapshot, err := a.engine.store.Snapshot(ctx)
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
	scan, err := scanCommitted(t.def, snapshot)
	if err == nil {
		err = scan.Each(ctx, func(_, _ []byte) error { rows++; a.RowsRead.Add(1); return nil })
	}
	if err != nil {
		return 0, err
	}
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

// IndexLength returns about how many bytes the secondary indexes take in the store.
func (t *Table) IndexLength(ctx context.Context) (length uint64, err error) {
	a, err := accessOf(ctx)
	if err != nil {
		return 0, err
	}
	for _, index := range t.rows.Indexes {
		size, err := a.engine.Size(ctx, index.Space)
		if err != nil {
			return 0, err
		}
		length += size
	}
	return length, nil
}
