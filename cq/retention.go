package cq

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/internal/tso"
)

// cut returns the stored time from which on the source has lost no row to retention.
func (w *writer) cut(hold bool) (int64, error) {
	source, column, err := w.open(w.Source)
	if err != nil {
		return 0, err
	}
	return source.Cut(w.st.Context(), column, hold)
}

// uncut returns pieces without the buckets that retention has cut into, and raises
// until to the end of those. Retention waits for the transaction from then on.
func (w *writer) uncut(pieces []piece, until *time.Time) ([]piece, error) {
	cut, err := w.cut(true)
	if err != nil || cut == math.MinInt64 {
		return pieces, err
	}
	whole := make([]piece, len(pieces))
	for i, p := range pieces {
		whole[i] = piece{w.after(cut, p.buckets, until), w.after(cut, p.window, new(time.Time))}
	}
	return whole, nil
}

// after returns the buckets that lie after a cut, and raises until to the end of the others.
func (w *writer) after(cut int64, buckets bucketList, until *time.Time) (whole bucketList) {
	column := w.Source.Time
	for _, bucket := range buckets {
		if column.From(bucket.Start) >= cut {
			whole = append(whole, bucket)
			continue
		}
		// A copy has no buckets, only rows, and those after the cut are all there.
		if intact := column.Instant(cut); !w.body.Aggregates && intact.Before(bucket.End) {
			whole = append(whole, bucket)
			whole[len(whole)-1].Start, bucket.End = intact, intact
		}
		*until = later(*until, bucket.End)
	}
	return whole
}

// sourcedFrom returns the queries whose source a table is.
func sourcedFrom(ctx context.Context, reader store.Reader, table codec.TableID) ([]*query, error) {
	keys, err := users(ctx, reader, table, reads)
	queries := make([]*query, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		queries[i], err = load(ctx, reader, keys[i])
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(queries, func(q *query) bool { return q.Source.ID != table }), nil
}

// RowsNeeded returns the rows of a table that queries have yet to read: those from a next
// window on, and those of the repairs that are owed for the changes from since on.
func (m *Manager) RowsNeeded(st *exec.Statement, def *schema.Table, since tso.TSO) ([]catalog.Hold, error) {
	view, err := st.Store().Latest(st.Context())
	if err != nil {
		return nil, err
	}
	queries, err := sourcedFrom(st.Context(), view, def.ID)
	holds := make([]catalog.Hold, len(queries))
	for i := 0; i < len(queries) && err == nil; i++ {
		q := queries[i]
		var oldest time.Time
		oldest, err = q.oldestNeeded(st, since, m.Now())
		holds[i] = catalog.Hold{Column: def.Columns[def.ColumnNamed(q.Source.Time.Name)].ID, From: q.Source.Time.From(oldest), By: q.String()}
	}
	return holds, err
}

func (q *query) oldestNeeded(st *exec.Statement, since tso.TSO, now time.Time) (time.Time, error) {
	next, err := q.schedule.Window(q.next)
	if err != nil || q.Repair == nil {
		return next.Start, err
	}
	body, err := q.parseBody()
	if err != nil {
		return next.Start, err
	}
	owed, err := (&writer{query: q, st: st, body: body}).debt(max(q.Repair.Position, since), math.MaxUint64, now, false)
	if len(owed.pieces) == 0 {
		return next.Start, err
	}
	return earlier(next.Start, owed.span.Start), err
}

// ChangesNeeded returns the TSO from which on a repairing query has yet to read a table's changes, and that query.
func (m *Manager) ChangesNeeded(ctx context.Context, reader store.Reader, table codec.TableID) (from tso.TSO, by string, err error) {
	queries, err := sourcedFrom(ctx, reader, table)
	from = math.MaxUint64
	for _, q := range queries {
		if q.Repair != nil && q.Repair.Position < from {
			from, by = q.Repair.Position, q.String()
		}
	}
	return from, by, err
}
