package cq

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/changelog"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// debt is what some changes of the source have made stale.
type debt struct {
	pieces  []piece
	span    calendar.Interval // of them all
	covered windows           // when it was worked out
	changes int
	space   codec.SpaceID // of the source's rows, which a TRUNCATE replaces
}

// debt reads the source's changes in [from, to). With justOne it stops at the first that is owed a repair.
// Otherwise a TRUNCATE, even one after to, cancels all that came before it: the rows to recompute from are gone.
func (w *writer) debt(from, to tso.TSO, now time.Time, justOne bool) (d debt, err error) {
	ctx := w.st.Context()
	source, column, err := w.open(w.Source)
	if err != nil {
		return d, err
	}
	view, err := w.st.Store().Latest(ctx)
	if err != nil {
		return d, err
	}
	stale, err := w.newStaleSet(now)
	if err != nil {
		return d, err
	}
	times := timeReader{table: source.Definition(), column: source.Definition().Columns[column].ID}
	end := tso.TSO(math.MaxUint64)
	if justOne {
		end = to
	}
	changes := changelog.Read(ctx, view, w.Source.ID, from, end)
	defer func() { err = errors.Join(err, changes.Err(), changes.Close()) }()
	for (!justOne || stale.isEmpty()) && changes.Next() {
		change := changes.Entry()
		if change.Truncate {
			stale.clear()
		}
		if change.TSO >= to {
			continue
		}
		d.changes++
		for _, image := range [][]byte{change.Before, change.After} {
			stored, ok, err := times.read(image)
			if ok {
				err = stale.add(ctx, stored)
			}
			if err = errors.Join(err, context.Cause(ctx)); err != nil {
				return d, err
			}
		}
	}
	d.covered, d.space = stale.covered, source.Definition().Primary.Space
	if d.pieces, err = stale.pieces(ctx); len(d.pieces) > 0 {
		last := d.pieces[len(d.pieces)-1].buckets
		d.span = calendar.Interval{Start: d.pieces[0].start(), End: last[len(last)-1].End}
	}
	return d, err
}

// checkStillOwed fails if the source may have been truncated since d was worked out.
// It comes after the writing, as nothing keeps a TRUNCATE out meanwhile.
func (w *writer) checkStillOwed(d *debt) error {
	w.st.Catalog().ForgetSchema()
	source, _, err := w.open(w.Source)
	if err == nil && source.Definition().Primary.Space != d.space {
		return errStale
	}
	return err
}

// timeReader reads the time column of rows in any layout that their table has had.
type timeReader struct {
	table  *schema.Table
	column schema.ColumnID

	number uint32
	layout *codec.Layout
	field  *codec.Field // nil if the layout lacks the column
}

func (r *timeReader) read(row []byte) (stored int64, ok bool, err error) {
	if row == nil {
		return 0, false, nil
	}
	number, err := codec.LayoutNumber(row)
	if err != nil {
		return 0, false, err
	}
	if r.layout == nil || number != r.number {
		then, rows, err := r.table.RowsOfLayout(number)
		if err != nil {
			return 0, false, err
		}
		r.number, r.layout, r.field = number, rows.Layout, nil
		if at := then.ColumnWithID(r.column); at >= 0 {
			r.field = rows.Layout.Field(at)
		}
	}
	if err := r.layout.Check(row); err != nil || r.field == nil || r.field.IsNull(row) {
		return 0, false, err
	}
	return int64(r.field.Bits(row)), true, nil
}

// staleSet gathers the buckets, or for FILL the windows, that hold some times.
type staleSet struct {
	cutter
	column  timecol.Column
	covered windows
	repairs wallclock.Span // the stored times that can be in a covered window
	oldest  time.Time      // a bucket that has ended by then is too old
	known   wallclock.Span // stored times that would add nothing
	buckets bucketSet
	windows map[int64]struct{}
}

func (w *writer) newStaleSet(now time.Time) (s *staleSet, err error) {
	s = &staleSet{cutter: cutter{Schedule: w.schedule, body: w.body}, column: w.Source.Time, buckets: bucketSet{}, windows: map[int64]struct{}{}}
	if w.Covered == nil {
		return s, nil
	}
	s.covered = *w.Covered
	if within := w.Repair.Within; within != nil {
		if s.oldest, err = w.shift(now, *within, -1); err != nil {
			s.oldest = time.Time{} // before all times
		}
	}
	if s.lastEnded, err = w.lastReady(now); err != nil {
		return nil, err
	}
	span, err := s.span(s.covered)
	if err != nil {
		return nil, err
	}
	s.repairs = s.column.Span(span)
	cut, err := w.cut(false)
	s.repairs.Start = max(s.repairs.Start, cut)
	return s, err
}

func (s *staleSet) isEmpty() bool { return len(s.buckets)+len(s.windows) == 0 }

func (s *staleSet) clear() {
	clear(s.buckets)
	clear(s.windows)
	s.known = wallclock.Span{}
}

func (s *staleSet) add(ctx context.Context, stored int64) error {
	if !s.repairs.Holds(stored) || s.known.Holds(stored) {
		return nil
	}
	t := s.column.Instant(stored)
	first, err := s.FirstEndingAfter(t)
	if err != nil {
		return err
	}
	past, err := s.FirstStartingFrom(t.Add(time.Nanosecond))
	s.known = wallclock.Span{Start: stored, End: stored + 1}
	for n := max(first, s.covered.First); n < past && n <= s.covered.Last && err == nil; n++ {
		err = s.addIn(ctx, n, t)
	}
	return err
}

// addIn adds what holds t in window n.
func (s *staleSet) addIn(ctx context.Context, n int64, t time.Time) error {
	buckets, err := s.Buckets(n)
	if err != nil {
		return err
	}
	from, to, err := buckets.Holding(t)
	if from == to || err != nil {
		return err
	}
	last, err := buckets.At(to - 1)
	if err != nil {
		return err
	}
	if span, err := s.StartOffset.Sub(s.EndOffset); err == nil && span == s.Every && s.Step == s.Width {
		s.known = s.column.Span(last) // nothing overlaps, so no other bucket holds these
	}
	if !last.End.After(s.oldest) {
		return nil
	}
	if s.body.Fill.Kind != syntax.NoFill {
		s.windows[n] = struct{}{}
		return nil
	}
	return s.collect(ctx, s.buckets, n, buckets, from, to)
}

// pieces returns the stale buckets in runs that are near enough to be read together.
func (s *staleSet) pieces(ctx context.Context) ([]piece, error) {
	if s.body.Fill.Kind != syntax.NoFill {
		all := bucketSet{}
		for n := range s.windows {
			if err := s.collectWindow(ctx, all, n); err != nil {
				return nil, err
			}
		}
		return s.byWindow(all)
	}
	const maxRun = 256
	var pieces []piece
	var run *bucketList // of the last piece
	for _, bucket := range s.buckets.sorted() {
		switch {
		case !bucket.End.After(s.oldest):
		case run == nil || len(*run) == maxRun || (*run)[len(*run)-1].End.Before(bucket.Start):
			pieces = append(pieces, piece{buckets: bucketList{bucket}})
			run = &pieces[len(pieces)-1].buckets
		case s.body.Aggregates:
			*run = append(*run, bucket)
		default: // the ranges of a copy must not overlap
			(*run)[0].End = later((*run)[0].End, bucket.End)
		}
	}
	return pieces, nil
}
