package cq

import (
	"math"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func sameSchedule(a, b calendar.Schedule) bool {
	return a.Anchor.Equal(b.Anchor) && a.Zone.String() == b.Zone.String() &&
		a.Every == b.Every && a.StartOffset == b.StartOffset && a.EndOffset == b.EndOffset
}

// takeOver keeps what still holds of a replaced query's state, and warns of what does not.
func (c *creation) takeOver(old *query) error {
	q := c.q
	q.Paused = old.Paused
	if q.Repair != nil && old.Repair != nil && q.Source.ID == old.Source.ID {
		q.Repair.Position = old.Repair.Position
	}
	if sameSchedule(old.schedule, q.schedule) {
		q.Covered = old.Covered
	} else {
		if err := c.warnOfSkippedTime(old); err != nil {
			return err
		}
		if err := c.carryCoverage(old); err != nil {
			return err
		}
	}
	if old.Covered == nil {
		return nil
	}
	if loss := c.repairsLost(old); loss != "" {
		c.st.Warn(sqlerr.WrongArguments, "%s; bring them up to date with REFRESH CQ %s", loss, q)
	}
	return nil
}

// warnOfSkippedTime warns if the new schedule begins after the old one has stopped.
func (c *creation) warnOfSkippedTime(old *query) error {
	s := c.q.schedule
	done, err := old.schedule.Window(old.next - 1)
	if err != nil {
		return err
	}
	first, err := s.Window(c.q.next)
	if err != nil || !done.End.Before(first.Start) {
		return err
	}
	n, err := s.FirstEndingAfter(done.End)
	if err != nil {
		return err
	}
	missed, err := s.Window(n)
	if err != nil {
		return err
	}
	c.st.Warn(sqlerr.WrongArguments, "The new schedule skips the time from %s to %s; fill it with REFRESH CQ %s FROM '%s'",
		calendar.FormatInstant(done.End.In(s.Zone)), calendar.FormatInstant(first.Start), c.q, calendar.FormatInstant(missed.Start))
	return nil
}

// carryCoverage covers the time that old has run with windows of the new schedule. It does not
// if their buckets differ, as a repair would then put rows of a new shape among the old ones.
func (c *creation) carryCoverage(old *query) error {
	if old.Covered == nil {
		return nil
	}
	s := c.q.schedule
	span, err := cutter{Schedule: old.schedule}.span(*old.Covered)
	if err != nil {
		return err
	}
	first, err := lastStarted(s, span.Start)
	if err != nil {
		return err
	}
	last, err := s.FirstEndingAfter(span.End.Add(-time.Nanosecond))
	if err != nil {
		return err
	}
	last = min(last, c.q.next-1) // the others are yet to run
	covered := windows{min(first, last), last}
	same, err := c.sameBuckets(old, covered.First, covered.First+1, covered.Last)
	if same {
		c.q.Covered = &covered
	}
	return err
}

// sameBuckets reports whether some new windows are cut into buckets that old has too.
func (c *creation) sameBuckets(old *query, samples ...int64) (bool, error) {
	s, was := c.q.schedule, old.schedule
	if !c.stmt.Body.Aggregates {
		return old.isCopy(), nil
	}
	if s.Width.IsZero() || s.Width != was.Width || s.Step != was.Step {
		return false, nil
	}
	for _, n := range samples {
		window, err := s.Window(n)
		if err != nil {
			return false, err
		}
		holder, err := lastStarted(was, window.Start)
		if err != nil {
			return false, err
		}
		if _, found, err := (cutter{Schedule: was}).bucketAt(holder, window.Start); !found {
			return false, err
		}
	}
	return true, nil
}

// repairsLost says which changes to the windows that old has run will not be repaired, or nothing.
func (c *creation) repairsLost(old *query) string {
	switch q := c.q; {
	case q.Repair == nil && old.Repair != nil && c.isOwedRepairs(old):
		return "The buckets that are owed a repair will not get it"
	case q.Repair == nil:
		return ""
	case q.Covered == nil:
		return "The buckets have changed, so the windows that have already run will not be repaired"
	case old.Repair == nil:
		return "Late data has been ignored until now, so the windows that have already run may be stale"
	case q.Source.ID != old.Source.ID:
		return "The source has changed, and the windows that have already run are from the old one"
	case old.Repair.Within != nil && (q.Repair.Within == nil || q.Repair.Within.Compare(*old.Repair.Within) == calendar.Greater):
		return "Late data older than the former WITHIN has been ignored, so those windows may be stale"
	}
	return ""
}

// isOwedRepairs errs on the side of yes: a query that cannot run must still be replaceable.
func (c *creation) isOwedRepairs(old *query) bool {
	body, err := old.parseBody()
	if err != nil {
		return true
	}
	owed, err := (&writer{query: old, st: c.st, body: body}).debt(old.Repair.Position, math.MaxUint64, c.Now(), true)
	return err != nil || len(owed.pieces) > 0
}
