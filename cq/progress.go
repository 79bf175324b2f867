package cq

import (
	"crypto/rand"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// setProgress starts at the next occurrence, or goes on from where a replaced query was, and owes what comes before.
func (c *creation) setProgress() (err error) {
	q, old := c.q, c.old
	*q.position(), q.Began = c.Watermarks.Watermark(), c.Now().UTC()
	if q.next, err = q.schedule.FirstNotBefore(c.Now()); err != nil {
		return refuse("%v", err)
	}
	if old != nil {
		if q.Paused = old.Paused; sameSchedule(old.schedule, q.schedule) {
			q.next, q.Discarded = old.next, old.Discarded
		}
	}
	if err := c.keepRecords(); err != nil {
		return err
	}
	w, err := c.inspector(q)
	switch {
	case err != nil:
		return err
	case c.continuesOld() && old.followsAll() && q.followsAll() && c.computesTheSame():
		q.Covered, q.Ahead, q.Owed, q.Oldest, q.Inherited = old.Covered, old.Ahead, old.Owed, old.Oldest, old.Inherited
		q.Repair.Position, q.Seen, q.Ignored = old.Repair.Position, old.Seen, old.Ignored
		return nil
	case q.followsAll():
		err = c.oweHistory(w)
	case c.continuesOld():
		err = c.goOnIgnoring(w)
	}
	return errors.Join(err, c.warnOfLateUpstream())
}

// continuesOld reports whether the target's rows are those of the query that is replaced.
func (c *creation) continuesOld() bool { return c.old != nil && c.old.Target.ID == c.q.Target.ID }

func sameSchedule(a, b calendar.Schedule) bool {
	return a.Anchor.Equal(b.Anchor) && a.Zone.String() == b.Zone.String() &&
		a.Every == b.Every && a.StartOffset == b.StartOffset && a.EndOffset == b.EndOffset
}

// computesTheSame reports whether a replacement changes nothing that a bucket depends on, as when a script is run again.
func (c *creation) computesTheSame() bool {
	q, old := c.q, c.old
	text := func(q *query) string { return q.body.Select(syntax.Rewrite{}) }
	return !c.regrids && sameSchedule(q.schedule, old.schedule) && text(q) == text(old) && reflect.DeepEqual(q.body.Fill, old.body.Fill) &&
		q.SQLMode == old.SQLMode && slices.Equal(q.Columns, old.Columns) && timeClause(q.Source.Time) == timeClause(old.Source.Time) &&
		q.lateClause() == old.lateClause()
}

// keepRecords keeps or drops what the replaced query had beside its record.
func (c *creation) keepRecords() error {
	q, old := c.q, c.old
	goesOn := c.continuesOld() && !c.regrids
	if q.hasLedger() && q.body.Fill.Kind != syntax.NoFill {
		if q.Points = rand.Text(); goesOn && old.Points != "" && !c.rekeyed {
			q.Points = old.Points
		}
	}
	if q.body.Steps && goesOn {
		q.inheritTails(old)
	} else if q.body.Steps {
		q.inheritTails(nil)
	}
	if old != nil && old.Tails != q.Tails {
		old.dropTails(c.st.Store())
	}
	if old != nil && old.Points != q.Points {
		old.dropPoints(c.st.Store())
	}
	if !c.continuesOld() || old.Source.ID != q.Source.ID && (!goesOn || !q.hasLedger()) {
		return c.st.Store().Delete(q.key().truncations())
	}
	if old.Source.ID == q.Source.ID && (old.Joined == nil || !q.hasLedger()) {
		return nil
	}
	// The tables that were purged may be read no longer.
	w, err := c.inspector(old)
	if err != nil {
		return err
	}
	return q.storeClosed(c.st.Store(), w.closed)
}

// inspector returns a writer that can only look at a query's tables.
func (c *creation) inspector(q *query) (w *writer, err error) {
	w = &writer{query: q, st: c.st, now: c.Now()}
	c.st.Catalog().ForgetSchema()
	if w.tables, err = c.st.Catalog().Schema(c.ctx); err != nil {
		return nil, err
	}
	if w.reader, err = c.st.Store().Latest(c.ctx); err == nil {
		w.closed, err = q.purged(c.ctx, w.scene)
	}
	return w, err
}

// oweHistory owes every bucket that has ended, from the oldest row on.
func (c *creation) oweHistory(w *writer) error {
	q := c.q
	inSource, sourceErr := w.firstTime(q.Source, earliest, true)
	inTarget, targetErr := w.firstTime(q.Target, earliest, true)
	complete, completeErr := q.sourceComplete(c.ctx, w.reader)
	ended, endedErr := lastEnded(q.schedule, w.now)
	if err := errors.Join(sourceErr, targetErr, completeErr, endedErr); err != nil {
		return err
	}
	oldest := inSource
	if c.continuesOld() {
		oldest = earlier(oldest, inTarget)
		q.Inherited = c.unfollowed(inSource)
	} else if inTarget.Before(latest) {
		q.Inherited = stretches{interval(beginning, w.now)}
		c.st.Warn(sqlerr.WrongArguments, "Target %s has rows already. Those that differ from the query's are kept, and not repaired, until REFRESH CQ %s replaces them with what the source then gives", q.Target, q)
	}
	first, err := q.schedule.FirstEndingAfter(earlier(oldest, w.now))
	if err != nil {
		return err
	}
	last := min(q.next-1, ended)
	first = min(first, last+1)
	window, err := q.schedule.Window(first)
	q.Covered, q.Oldest = &windows{first, first - 1}, window.Start.UTC()
	if len(w.closed) > 0 && !c.continuesOld() {
		c.st.Warn(sqlerr.WrongArguments, "Rows up to %s have been purged, so the buckets up to then are closed, and will not be computed",
			w.closed[len(w.closed)-1].End.In(q.schedule.Zone).Format(time.RFC3339))
	}
	if err = errors.Join(err, q.coverThrough(last)); err != nil || !oldest.Before(w.now) {
		return err
	}
	return q.coverEnded(earlier(w.now, complete))
}

// unfollowed returns the time in which the replaced query's rows cannot be told from the source, whose oldest row is at a time.
// The owner of one that ignores changes may have purged with DELETE.
func (c *creation) unfollowed(oldest time.Time) stretches {
	if c.old.followsAll() && c.old.Repair.Within == nil || c.regrids {
		return c.old.Inherited
	}
	first, _ := c.old.around(earlier(oldest, c.Now())) // which cannot overflow
	return c.old.Inherited.with(interval(beginning, first.Start))
}

// goOnIgnoring owes only what a replacement that ignores changes would leave undone: the rows that it has deleted, or the time that it skips.
func (c *creation) goOnIgnoring(w *writer) error {
	q, old := c.q, c.old
	q.Ignored, q.Inherited = old.Ignored, old.Inherited
	if len(old.Owed) > 0 && !c.regrids {
		q.Owed = slices.DeleteFunc(slices.Clone(old.Owed), func(d debt) bool { return d.Cause == changed || !q.hasLedger() })
	}
	if old.Repair != nil && !c.regrids && c.isOwedRepairs() {
		c.st.Warn(sqlerr.WrongArguments, "The buckets that are owed a repair will not get it; bring them up to date with REFRESH CQ %s", q)
	}
	from, err := old.coveredUntil()
	if c.regrids {
		from, err = w.firstTime(q.Source, earliest, true)
	}
	first, firstErr := q.schedule.FirstEndingAfter(earlier(from, w.now))
	ended, endedErr := lastEnded(q.schedule, w.now)
	if err = errors.Join(err, firstErr, endedErr); err != nil {
		return err
	}
	if old.Covered != nil && !c.regrids {
		span, spanErr := old.cutter().span(*old.Covered)
		began, err := q.schedule.FirstEndingAfter(span.Start)
		if q.cover(windows{began, first - 1}); err != nil || spanErr != nil {
			return errors.Join(err, spanErr)
		}
	}
	skipped := windows{first, min(q.next-1, ended)}
	span, err := q.cutter().span(skipped)
	switch {
	case skipped.count() == 0 || err != nil:
	case q.hasLedger():
		q.cover(skipped)
		q.owe(debt{Stamps: span, Cause: missing})
	default:
		c.st.Warn(sqlerr.WrongArguments, "The time from %[1]s to %[2]s is not computed; fill it with REFRESH CQ %[3]s FROM '%[1]s'", calendar.FormatInstant(span.Start), calendar.FormatInstant(span.End), q)
	}
	return err
}

// isOwedRepairs errs on the side of yes: a query that cannot run must still be replaceable.
func (c *creation) isOwedRepairs() bool {
	w, err := c.inspector(c.old)
	if err != nil || c.old.Owed.first(changed).Before(latest) {
		return true
	}
	s := &survey{query: c.old, scene: w.scene, now: w.now, from: cursor{position: *c.old.position(), seen: c.old.Seen}, enough: func(s *survey) bool { return !s.stale.isEmpty() }}
	return s.run(c.ctx) != nil || !s.stale.isEmpty()
}
