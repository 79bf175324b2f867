package cq

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// RowsNeeded returns the last edge of the queries' buckets that is not after cutoff, and the rows of the table that they have yet
// to read or write: those from a next window on, and those of what is owed. It looks only at the changes from since on.
func (m *Manager) RowsNeeded(st *exec.Statement, def *schema.Table, by timecol.Column, cutoff time.Time, since tso.TSO) (edge time.Time, holds []table.Hold, err error) {
	ctx := st.Context()
	var s scene
	if s.tables, err = st.Catalog().Schema(ctx); err != nil {
		return edge, nil, err
	}
	if s.reader, err = st.Store().Latest(ctx); err != nil {
		return edge, nil, err
	}
	readers, readersErr := loadUsers(ctx, s.reader, def.ID, reads)
	writers, err := loadUsers(ctx, s.reader, def.ID, writes)
	if err = errors.Join(err, readersErr); err != nil {
		return edge, nil, err
	}
	readers = slices.DeleteFunc(readers, func(q *query) bool { return !slices.Contains(q.watched(), def.ID) })
	for _, q := range slices.Concat(readers, slices.DeleteFunc(writers, func(q *query) bool { return !q.followsAll() })) {
		oldest, err := q.oldestNeeded(ctx, s, since, m.Now(), q.Target.ID != def.ID)
		unread, unreadErr := q.unreadHistory(st, s)
		if err = errors.Join(err, unreadErr); err != nil {
			return edge, nil, err
		}
		oldest = earlier(oldest, unread)
		column := by
		if q.Source.ID == def.ID {
			column = q.Source.Time
		}
		holds = append(holds, table.Hold{Column: def.Columns[def.ColumnNamed(column.Name)].ID, From: column.From(commonEdge(readers, def.ID, column, oldest)), By: q.String()})
	}
	return commonEdge(readers, def.ID, by, cutoff), holds, nil
}

// commonEdge returns the last instant, not after t, that lies inside no bucket of some queries. Where there is none, as
// when buckets overlap, it is the start of those that hold t. Both are as by reads the table, which may be in another zone than a query does.
func commonEdge(queries []*query, read codec.TableID, by timecol.Column, t time.Time) time.Time {
	const enough = 200 // weeks and months meet within some thirty steps
	var first time.Time
	for step, edge := 0, t; step < enough; step++ {
		lower := edge
		for _, q := range queries {
			own := q.Source.Time
			convert := func(t time.Time, from, to timecol.Column) time.Time {
				if q.Source.ID != read || own.Name != by.Name || own.StoredIn == by.StoredIn {
					return t
				}
				return to.Instant(from.From(t))
			}
			if bucket, found := q.split(convert(edge, by, own)); found && q.body.Aggregates {
				lower = earlier(lower, convert(bucket.Start, own, by))
			}
		}
		if lower.Equal(edge) {
			return edge
		}
		if edge = lower; step == 0 {
			first = lower
		}
	}
	return first
}

func (q *query) oldestNeeded(ctx context.Context, s scene, since tso.TSO, now time.Time, withNext bool) (time.Time, error) {
	oldest := latest
	if withNext {
		next, err := q.schedule.Window(q.next)
		if oldest = next.Start; err != nil || q.Repair == nil {
			return oldest, err
		}
	}
	changes := &survey{query: q, scene: s, now: now, from: cursor{position: max(*q.position(), since), seen: q.Seen}}
	if err := changes.run(ctx); err != nil {
		return oldest, err
	}
	err := changes.apply(ctx)
	return earlier(oldest, q.Owed.first(changed, missing)), err
}

// ChangesNeeded returns the TSO from which on a repairing query has yet to read a table's changes, and that query.
func (m *Manager) ChangesNeeded(ctx context.Context, reader store.Reader, table codec.TableID) (from tso.TSO, by string, err error) {
	queries, err := loadUsers(ctx, reader, table, reads)
	from = math.MaxUint64
	for _, q := range queries {
		if q.Repair != nil && q.Repair.Position < from && slices.Contains(q.watched(), table) {
			from, by = q.Repair.Position, q.String()
		}
	}
	return from, by, err
}

// TimeColumnOf returns the time column of the queries whose source a table is, if they have the same, or else of the one that writes it.
func (m *Manager) TimeColumnOf(ctx context.Context, reader store.Reader, table codec.TableID) (column *timecol.Column, err error) {
	queries, err := loadUsers(ctx, reader, table, reads)
	for _, q := range queries {
		switch {
		case q.Source.ID != table:
		case column != nil && timeClause(*column) != timeClause(q.Source.Time):
			return nil, nil
		default:
			column = &q.Source.Time
		}
	}
	if column != nil || err != nil {
		return column, err
	}
	writer, err := writerOf(ctx, reader, table)
	if writer == nil {
		return nil, err
	}
	return &writer.Target.Time, nil
}
