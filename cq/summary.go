package cq

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// summaryGrid is the buckets of a query's summary, by stored times. Those of a local time go by the face of the clock.
type summaryGrid struct {
	calendar.Grid
	call string // the same as SQL
}

// summaryGrid reports false for a query that can have no summary.
func (q *query) summaryGrid() (summaryGrid, bool) {
	s, column, body := q.schedule, q.Source.Time, q.body.Innermost()
	width, zone := cmp.Or(s.Width, s.Every), s.Zone
	first, err := s.Window(q.next)
	if err != nil || !q.hasLedger() || !body.Aggregates || column.Kind == timecol.Counted || s.Step != s.Width || width.Fixed%time.Microsecond != 0 {
		return summaryGrid{}, false
	}
	origin := s.Anchor
	if grid, err := calendar.NewGrid(width, zone, &origin); err == nil {
		if start, _, _ := grid.Bucket(first.Start); !start.Equal(first.Start) { // an offset has moved them
			first, _ = s.Window(0)
			origin = first.Start
		}
	}
	if origin = origin.Truncate(time.Microsecond); column.Kind == timecol.Local {
		origin, zone = time.UnixMicro(column.From(origin)).UTC(), time.UTC
	}
	grid, err := calendar.NewGrid(width, zone, &origin)
	return summaryGrid{grid, fmt.Sprintf("TIME_BUCKET('%s', #, %s, '%s')", width, syntax.QuoteString(zone.String()), calendar.FormatInstant(origin))}, err == nil
}

func (g summaryGrid) around(stored int64) (wallclock.Span, error) {
	if rollup.Unbucketed.Holds(stored) {
		return rollup.Unbucketed, nil
	}
	start, end, err := g.Bucket(time.UnixMicro(stored))
	return wallclock.Span{Start: start.UnixMicro(), End: end.UnixMicro()}, err
}

// summarizing binds the query's aggregates in a statement's session. It returns nil if they can have no summary.
func (q *query) summarizing(st *exec.Statement, now time.Time) (*exec.Summarizing, summaryGrid, error) {
	grid, ok := q.summaryGrid()
	if !ok {
		return nil, grid, nil
	}
	body, name := q.body.Innermost(), q.Source.Time.Name
	s, err := st.Summarize(body.Select(syntax.Rewrite{Stamp: strings.Replace(grid.call, "#", body.SourceColumn(name), 1), TimeColumn: name}))
	if s == nil {
		return nil, grid, err
	}
	s.Grid = grid.call
	for i := 0; i < len(s.Samples) && err == nil; i++ {
		s.Samples[i], err = grid.around(now.AddDate(0, -6*i, 0).UnixMicro())
	}
	return s, grid, err
}

func (q *query) summaryName() string { return q.Schema + "." + q.Name }

func (q *query) summaryKey() []byte { return rollup.Key(q.Source.ID, q.summaryName()) }

// lockSummary returns it as it then is, or nil.
func (q *query) lockSummary(ctx context.Context, st *txn.Statement) (*rollup.Summary, error) {
	if err := st.LockKey(ctx, recordsObject, q.summaryKey(), lock.X, txn.Block); err != nil {
		return nil, err
	}
	st.Refresh()
	encoded, _, err := st.Current(ctx, q.summaryKey())
	return rollup.Decode(encoded), err
}

// dropSummary does nothing to nil.
func (q *query) dropSummary(ctx context.Context, st *txn.Statement) error {
	if q == nil || !q.hasLedger() {
		return nil
	}
	s, err := q.lockSummary(ctx, st)
	if s == nil {
		return err
	}
	st.DeleteRangeOnCommit(s.Buckets())
	return st.Delete(q.summaryKey())
}

func (q *query) saveSummary(st *txn.Statement, s *rollup.Summary) error {
	encoded, err := store.EncodeRecord(s)
	if err != nil {
		return err
	}
	return st.Put(q.summaryKey(), encoded)
}

// beginSummary stores only what it is to hold, so that queries are planned for it at once.
func (c *creation) beginSummary() error {
	if err := c.old.dropSummary(c.ctx, c.st.Store()); err != nil {
		return err
	}
	s, _, err := c.q.summarizing(c.st, c.Now())
	if s == nil || err != nil {
		return err
	}
	return c.q.saveSummary(c.st.Store(), &rollup.Summary{Definition: *s.Definition, Query: c.q.summaryName(), ID: rand.Text()})
}

// renewal is one transaction that brings a summary up to date.
type renewal struct {
	*query
	st      *exec.Statement
	plan    *exec.Summarizing
	grid    summaryGrid
	summary *rollup.Summary
	bucket  rollup.Bucket
	rows    int64 // of that
	size    int
	written map[string]bool // the keys
}

// renewSummary makes it anew where the changes cannot bring it up to date, if it may. If not, it returns ErrOutdated.
func (w *work) renewSummary(ctx context.Context, mayRemake bool) error {
	return w.session.Do(ctx, fmt.Sprintf("/* summary of continuous query %s */ %s", w.planned, w.planned.Body), func(st *exec.Statement) (err error) {
		r := &renewal{query: w.planned, st: st, written: map[string]bool{}}
		if r.summary, err = r.lockSummary(st.Context(), st.Store()); r.summary == nil {
			return err
		}
		watermark := w.Watermarks.Watermark()
		st.Catalog().ForgetSchema()
		if r.plan, r.grid, err = r.summarizing(st, w.Now()); r.plan == nil || err != nil {
			return cmp.Or(err, r.dropSummary(st.Context(), st.Store()))
		}
		st.Store().Refresh()
		view, err := st.Store().Latest(st.Context())
		if err != nil {
			return err
		}
		if stored, err := load(st.Context(), view, r.key()); err != nil || stored.Token != r.Token {
			return errStale
		}
		if err = r.update(view.Committed()); errors.Is(err, rollup.ErrOutdated) && mayRemake {
			err = r.remake()
		}
		if err != nil {
			return err
		}
		return cmp.Or(r.summary.CatchUp(st.Context(), view.Committed(), r.Source.ID, watermark), r.saveSummary(st.Store(), r.summary))
	})
}

func (r *renewal) remake() error {
	r.st.Store().DeleteRangeOnCommit(r.summary.Buckets())
	r.summary = &rollup.Summary{Definition: *r.plan.Definition, Query: r.summaryName(), ID: rand.Text()}
	r.summary.MadeOf(r.plan.Table)
	return cmp.Or(r.plan.Read(nil, r.take), r.flush())
}

// update writes again the buckets that have had a change.
func (r *renewal) update(from store.Reader) error {
	if !r.summary.Equal(r.plan.Definition) {
		return rollup.ErrOutdated
	}
	ctx, rows := r.st.Context(), r.summary.Rows
	touched, last := map[wallclock.Span]bool{}, wallclock.Span{}
	purged, err := r.summary.EachChange(ctx, from, r.plan.Table, func(c rollup.Change) (err error) {
		if rows++; c.Row == nil {
			rows -= 2
		}
		if !last.Holds(c.Time) {
			last, err = r.grid.around(c.Time)
			touched[last] = true
		}
		return err
	})
	if purged != rollup.NoTime && err == nil {
		last, err = r.grid.around(purged - 1)
		touched[wallclock.Span{Start: rollup.NoTime, End: last.End}] = true
	}
	if err != nil || len(touched) == 0 {
		return err
	}
	within := wallclock.Union(slices.Collect(maps.Keys(touched)))
	if err := cmp.Or(r.plan.Read(&plan.Renewal{Summary: new(*r.summary), Within: within}, r.take), r.flush()); err != nil {
		return err
	}
	r.summary.Rows = rows
	for i := 0; i < len(within) && err == nil; i++ {
		err = store.Each(ctx, from, r.summary.Within(within[i]), func(key, _ []byte) error {
			if r.written[string(key)] {
				return nil
			}
			return r.st.Store().Delete(key)
		})
	}
	return err
}

// take gathers the groups of each bucket in turn.
func (r *renewal) take(b *vector.Batch) (err error) {
	const mostBytes = 16 << 20
	buckets, keys, states := b.Columns[0], b.Columns[1:1+len(r.summary.Keys)], b.Columns[1+len(r.summary.Keys):]
	for i := 0; i < len(b.Rows) && err == nil; i++ {
		row := int(b.Rows[i])
		if buckets.Nulls[row] {
			r.summary.Strays = true
			continue
		}
		if !r.bucket.Holds(buckets.Ints[row]) {
			if err = r.flush(); err == nil {
				r.bucket.Span, err = r.grid.around(buckets.Ints[row])
				r.bucket.Columns = make([][]byte, len(keys)+len(states))
			}
		}
		rows, _ := binary.Uvarint([]byte(states[0].Texts[row]))
		r.bucket.Groups, r.rows = r.bucket.Groups+1, r.rows+int64(rows)
		for c := 0; c < len(r.bucket.Columns) && err == nil; c++ {
			column := &r.bucket.Columns[c]
			if r.size -= len(*column); c < len(keys) {
				*column, err = vector.Encode(r.st.Context(), *column, keys[c:c+1], row)
			} else {
				*column = codec.AppendField(*column, []byte(states[c-len(keys)].Texts[row]))
			}
			r.size += len(*column)
		}
		if r.size > mostBytes {
			r.bucket.Columns = nil
		}
	}
	return err
}

// flush stores the bucket in hand. Of one with many groups of few rows each it stores only that it is there.
func (r *renewal) flush() error {
	const fewGroups, leastRows = 256, 8
	b := r.bucket
	if b.Groups > fewGroups && r.rows < leastRows*int64(b.Groups) {
		b.Columns = nil
	}
	r.summary.Rows += r.rows
	if r.bucket, r.rows, r.size = (rollup.Bucket{}), 0, 0; b.Groups == 0 {
		return nil
	}
	key, value := r.summary.Encode(&b)
	r.written[string(key)] = true
	return r.st.Store().Put(key, value)
}
