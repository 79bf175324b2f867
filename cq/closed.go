package cq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// A bucket is closed once rows that it was computed from have been purged. It then stays as it is.

// scene is the store and its schema at one moment.
type scene struct {
	reader store.Reader
	tables *schema.Schema
}

func (s scene) table(database, name string) (*schema.Table, error) {
	def, found := schema.Find[*schema.Table](s.tables, database, name)
	if !found {
		return nil, sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database, name)
	}
	return def, nil
}

// timed returns a table and the position of its time column.
func (s scene) timed(t timedTable) (*schema.Table, int, error) {
	def, err := s.table(t.Schema, t.Name)
	if err != nil {
		return nil, 0, err
	}
	column := def.ColumnNamed(t.Time.Name)
	if column < 0 {
		return nil, 0, sql.ErrTableColumnNotFound.New(t.String(), t.Time.Name)
	}
	return def, column, nil
}

// beginning is before every bucket.
var beginning = time.Time{}

// purged returns the time in which a bucket is closed if it has any part.
func (q *query) purged(ctx context.Context, s scene) (stretches, error) {
	end, err := q.cutOf(ctx, s, q.Source)
	if err != nil || !q.hasLedger() {
		return stretches{}.with(interval(beginning, end)), err
	}
	// What retention has taken from the target is not brought back.
	ofTarget, err := q.cutOf(ctx, s, q.Target)
	end = later(end, ofTarget)
	for i := 0; i < len(q.Joined) && err == nil; i++ {
		var p table.Purge
		switch p, err = table.PurgeOf(ctx, s.reader, q.Joined[i].ID); {
		case p.Through.IsZero():
		case q.Joined[i].ID == q.Source.ID: // the next bucket has most likely looked back at that one
			p.Through, err = q.shift(p.Through, cmp.Or(q.schedule.Step, q.schedule.Every), 1)
			end = later(end, justAfter(p.Through))
		default: // a row, such as a tariff, may have borne on the time after its own
			end = later(end, p.Before)
		}
	}
	// Retention spares the open window, so a cut past that is of stray rows from before the query.
	open, openErr := q.schedule.Window(q.next)
	truncated, truncatedErr := q.truncated(ctx, s.reader)
	return truncated.with(interval(beginning, earlier(end, later(later(q.Began, q.Ahead), open.Start)))), errors.Join(err, openErr, truncatedErr)
}

// cutOf returns the end of the time in which retention has removed rows of the source or the target.
func (q *query) cutOf(ctx context.Context, s scene, t timedTable) (time.Time, error) {
	def, column, err := s.timed(t)
	if err != nil {
		return beginning, err
	}
	cut, isCut, err := table.Cut(ctx, s.reader, def, column)
	if !isCut {
		return beginning, err
	}
	return q.endOf(t, cut-1), err
}

// endOf returns the instant that parts a stored time from those after it.
func (q *query) endOf(t timedTable, stored int64) time.Time {
	if q.body.Aggregates {
		return justAfter(t.Time.Instant(stored))
	}
	return t.Time.Instant(stored + 1)
}

func (q *query) truncated(ctx context.Context, reader store.Reader) (stretches, error) {
	all, _, err := store.ReadRecord[stretches](ctx, reader, "what was truncated under a continuous query", q.key().truncations())
	return all, err
}

// whole returns the buckets that are not closed. A copy has no buckets, only rows, and those outside purged are all there.
func (q *query) whole(buckets bucketList, purged stretches) (open bucketList) {
	for _, bucket := range buckets {
		if !q.body.Aggregates {
			open = append(open, purged.gapsIn(bucket)...)
		} else if !purged.overlap(bucket) {
			open = append(open, bucket)
		}
	}
	return open
}

// isClosed reports whether a bucket that holds t is closed.
func (q *query) isClosed(t time.Time, purged stretches) (bool, error) {
	if len(purged) == 0 || !q.body.Aggregates {
		return purged.hold(t), nil
	}
	around, err := q.around(t)
	return purged.overlap(around), err
}

// Watch warns a statement, once for each query, that it writes into a closed bucket.
func (m *Manager) Watch(def *schema.Table, rows *schema.Rows) func(context.Context, []byte) error {
	var watches []*closedWatch
	for _, q := range m.knownReaders(def.ID) {
		if column := def.ColumnNamed(q.Source.Time.Name); q.followsAll() && q.Source.ID == def.ID && column >= 0 {
			open, _ := q.around(m.Now()) // if that fails, so do its runs
			watches = append(watches, &closedWatch{query: q, field: rows.Layout.Field(column), openFrom: q.Source.Time.From(open.Start)})
		}
	}
	if len(watches) == 0 {
		return nil
	}
	return func(ctx context.Context, row []byte) (err error) {
		for i := 0; i < len(watches) && row != nil && err == nil; i++ {
			err = watches[i].see(ctx, row)
		}
		return err
	}
}

type closedWatch struct {
	*query
	field    *codec.Field
	openFrom int64 // no row from this stored time on is of interest
	isRead   bool
	closed   stretches
	harmless calendar.Interval
}

func (c *closedWatch) see(ctx context.Context, row []byte) error {
	if c.field.IsNull(row) || int64(c.field.Bits(row)) >= c.openFrom {
		return nil
	}
	if !c.isRead {
		if err := c.read(ctx); err != nil || len(c.closed) == 0 {
			c.openFrom = math.MinInt64
			return err
		}
	}
	t := c.Source.Time.Instant(int64(c.field.Bits(row)))
	if holds(c.harmless, t) {
		return nil
	}
	closed, err := c.isClosed(t, c.closed)
	if session, ok := ctx.(*sql.Context); ok && closed {
		session.Warn(int(sqlerr.WrongArguments), "The bucket of %s is closed, as rows of it have been purged: continuous query %s will not take this change into %s",
			calendar.FormatInstant(t.In(c.schedule.Zone)), c.query, c.Target)
		c.openFrom = math.MinInt64
	} else if c.body.Aggregates && err == nil {
		c.harmless, err = c.around(t)
	}
	return err
}

func (c *closedWatch) read(ctx context.Context) error {
	c.isRead = true
	access, err := catalog.AccessOf(ctx)
	if err != nil {
		return err
	}
	tables, err := access.Schema(ctx)
	if err != nil {
		return err
	}
	view, err := access.Statement.Latest(ctx)
	if err != nil {
		return err
	}
	// The query is as its runner last saw it, and may be gone. Its progress is not known.
	current := *c.query
	current.Began = latest
	if c.closed, err = current.purged(ctx, scene{view, tables}); sqlerr.Is(err, sqlerr.NoSuchTable) || sql.ErrTableColumnNotFound.Is(err) {
		return nil
	}
	return err
}
