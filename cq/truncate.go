package cq

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Truncating closes the ended buckets from the table's oldest row to its newest. But if a query
// writes the table, that fills it again, and only what it cannot compute is lost.
func (m *Manager) Truncating(ctx *sql.Context, t *catalog.Table) error {
	access, err := catalog.AccessOf(ctx)
	if err != nil {
		return err
	}
	access.Statement.Refresh()
	var s scene
	if s.tables, err = access.Schema(ctx); err != nil {
		return err
	}
	if s.reader, err = access.Statement.Latest(ctx); err != nil {
		return err
	}
	id := t.Definition().ID
	readers, err := loadUsers(ctx, s.reader, id, reads)
	if err != nil {
		return err
	}
	regained, err := m.oweTargetAgain(ctx, access.Statement, s, id)
	for _, q := range readers {
		if err == nil && q.hasLedger() && q.Source.ID == id {
			err = q.closeAllOf(ctx, access.Statement, t, regained, m.Now())
		}
	}
	return err
}

// oweTargetAgain has the query that writes a table, if it follows all, owe its history. It returns the time in which the rows will come back.
func (m *Manager) oweTargetAgain(ctx context.Context, st *txn.Statement, s scene, target codec.TableID) (stretches, error) {
	q, err := writerOf(ctx, s.reader, target)
	if q == nil || !q.followsAll() {
		return nil, err
	}
	m.suspend(ctx, q.key(), allJobs)
	if q, err = lockQuery(ctx, st, q.key()); err != nil {
		return nil, err
	}
	if _, err := q.parseBody(); err != nil || !q.followsAll() || q.Target.ID != target {
		return nil, err
	}
	closed, closedErr := q.purged(ctx, s)
	covered, err := q.coveredUntil()
	if err = errors.Join(err, closedErr); err != nil {
		return nil, err
	}
	regained := closed.with(q.Inherited...).gapsIn(interval(beginning, latest))
	q.Owed, q.Inherited = ledger{{Stamps: interval(earlier(q.Oldest, covered), covered), Cause: missing}}, nil
	q.Owed = slices.DeleteFunc(q.Owed, func(d debt) bool { return isEmpty(d.Stamps) })
	m.announce(st, q.key())
	return regained, q.save(st)
}

// closeAllOf takes no lock on the query, as a run that could miss this finds that its table has moved.
func (q *query) closeAllOf(ctx *sql.Context, st *txn.Statement, source *catalog.Table, regained stretches, now time.Time) error {
	column := source.Definition().ColumnNamed(q.Source.Time.Name)
	oldest, found, err := source.Least(ctx, column, math.MinInt64)
	if !found {
		return err
	}
	newest, _, newestErr := source.Greatest(ctx, column)
	open, openErr := q.around(now)
	view, viewErr := st.Latest(ctx)
	if err := errors.Join(err, newestErr, openErr, viewErr); err != nil {
		return err
	}
	all, err := q.truncated(ctx, view)
	if err != nil {
		return err
	}
	if len(q.Owed) > 0 && regained == nil {
		ctx.Warn(int(sqlerr.WrongArguments), "Continuous query %[1]s had yet to read some of these rows; WAIT FOR CQ %[1]s before a TRUNCATE", q)
	}
	return q.storeClosed(st, all.with(regained.gapsIn(interval(q.Source.Time.Instant(oldest), earlier(q.endOf(q.Source, newest), open.Start)))...))
}

// storeClosed keeps the time that is closed for another reason than the retention of the tables that the query now reads.
func (q *query) storeClosed(st *txn.Statement, closed stretches) error {
	encoded, err := store.EncodeRecord(closed)
	return errors.Join(err, st.Put(q.key().truncations(), encoded))
}
