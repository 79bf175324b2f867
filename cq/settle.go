package cq

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/jobs"
)

// settlement is a job that pays what is owed, in transactions short enough for scheduled runs to come between them.
type settlement struct {
	paces map[cause]*pace
	total float64 // seconds of buckets that have been owed at most
	// carried is the last turn of a query without a ledger, whose position can be stored only when nothing is owed.
	carried *writer
	spent   time.Duration // on all but history
}

func newSettlement() *settlement {
	return &settlement{paces: map[cause]*pace{changed: new(newPace()), refill: new(newPace()), missing: new(newPace())}}
}

func (s *settlement) do(ctx context.Context, w *work) error {
	wasQuiet := w.runner.rest.isQuiet()
	for first, done := true, false; !done; first = false {
		var turn turn
		err := w.transact(ctx, "repair", func(wr *writer) (err error) {
			// Changes are taken in again only beside history, and once at their end, or a steady flow would never let the job rest.
			again := !wasQuiet && w.runner.rest.isQuiet()
			wasQuiet = wasQuiet || again
			if turn, err = s.takeTurn(wr, first || again || wr.Owed.first(missing).Before(latest), func(debt) bool { return true }); err != nil {
				return err
			}
			if done = turn.isLast; done {
				return wr.complete()
			}
			return s.keep(wr)
		})
		if err = s.learn(ctx, w, turn, err); err != nil {
			return err
		}
	}
	w.repaired(w.planned.Target.ID)
	return nil
}

// turn is what one transaction has done.
type turn struct {
	*writer
	pace   *pace // of the last part, which was of so many windows
	taken  int64
	isLast bool // nothing more can be paid
}

// learn returns the error of a turn, unless smaller parts may mend that.
func (s *settlement) learn(ctx context.Context, w *work, t turn, err error) error {
	if err != nil {
		if t.pace != nil && t.pace.learn(t.taken, 0, err) {
			return nil
		}
		return err
	}
	if w.wakeReaders(t.Target.ID); !t.hasLedger() {
		s.carried = t.writer
	}
	if job := jobs.FromContext(ctx); !t.isLast {
		left := t.Owed.seconds()
		job.AddRows(t.written)
		job.SetProgress(max(1-left/max(s.total, left, 1e-9), 0))
	}
	return nil
}

// keep stores the progress of a turn that is not the last.
func (s *settlement) keep(w *writer) error {
	if w.hasLedger() {
		return w.store()
	}
	return w.checkUnmoved()
}

// takeTurn pays some of the debts that are wanted: those of changes first, but always a part of history too.
func (s *settlement) takeTurn(w *writer, takesChanges bool, wanted func(debt) bool) (t turn, err error) {
	began := time.Now()
	if t.writer = w; w.Paused {
		return t, errStale
	}
	if err := w.checkPrivileges(); err != nil {
		return t, err
	}
	if err := s.resume(w, takesChanges); err != nil {
		return t, err
	}
	ready, err := w.payableUntil(w.st.Context(), w.reader)
	if err != nil {
		return t, err
	}
	if owed := w.Owed.where(wanted); s.total == 0 && len(owed) > 0 {
		jobs.FromContext(w.st.Context()).SetRange(owed[0].Start, owed[len(owed)-1].End)
	}
	s.total = max(s.total, w.Owed.seconds())
	next := func(causes ...cause) int {
		at := -1
		for i, d := range w.Owed {
			if slices.Contains(causes, d.Cause) && wanted(d) && d.Stamps.Start.Before(ready) && (at < 0 || d.Stamps.Start.Before(w.Owed[at].Stamps.Start)) {
				at = i
			}
		}
		return at
	}
	for _, causes := range [][]cause{{changed, refill}, {missing}} {
		for at, parts := next(causes...), 0; at >= 0 && err == nil; at, parts = next(causes...), parts+1 {
			if parts > 0 && (time.Since(began) > longestTurn || w.computed > batchRows) {
				break
			}
			err = s.payPart(&t, at, ready)
		}
		if causes[0] == changed {
			s.spent += time.Since(began)
		}
	}
	t.isLast = next(changed, refill, missing) < 0
	return t, err
}

func (s *settlement) resume(w *writer, takesChanges bool) error {
	if s.carried == nil {
		if !takesChanges {
			return nil
		}
		return w.takeChanges()
	}
	// A TRUNCATE cancels what came before it, so after one the changes are read again.
	if s.carried.hasMoved(w.tables) {
		return errStale
	}
	if w.Owed = slices.Clone(s.carried.Owed); *w.position() < *s.carried.position() && *w.Covered == *s.carried.Covered {
		*w.position(), w.Seen, w.Ignored = *s.carried.position(), s.carried.Seen, s.carried.Ignored
	}
	return nil
}

// payPart writes the first buckets of a debt, which start before ready, and takes them off it.
func (s *settlement) payPart(t *turn, at int, ready time.Time) error {
	w, d, began, before := t.writer, t.Owed[at], time.Now(), t.computed
	t.pace = s.paces[d.Cause]
	c, err := w.coveredCutter()
	if err != nil {
		return err
	}
	c.stamps = interval(d.Stamps.Start, earlier(d.Stamps.End, ready))
	batch, err := w.nextWindows(&c, t.pace)
	if err != nil {
		return err
	}
	if w.Owed[at].Stamps.Start = c.stamps.End.UTC(); isEmpty(w.Owed[at].Stamps) {
		w.Owed = slices.Delete(w.Owed, at, at+1)
	}
	if t.taken = batch.count(); t.taken == 0 {
		return nil
	}
	pieces, err := c.pieces(w.st.Context(), batch)
	if err == nil {
		err = w.write(&d, pieces...)
	}
	if err != nil {
		return err
	}
	source, column, err := w.open(w.Source)
	// Without an index each part reads the whole source, so that small ones would save no time.
	if took := time.Since(began); err == nil && source.IsIndexed(column) && took > longestTurn/4 {
		t.pace.size, t.pace.idle = max(int64(float64(t.taken)*float64(longestTurn)/float64(took)), 1), false
	} else {
		t.pace.learn(t.taken, w.computed-before, nil)
	}
	return err
}

// nextWindows returns those of a part of the cutter's stamps, and cuts the stamps off at its end.
func (w *writer) nextWindows(c *cutter, p *pace) (batch windows, err error) {
	var firstErr error
	batch.First, firstErr = w.schedule.FirstEndingAfter(c.stamps.Start)
	batch.Last, err = lastStarted(w.schedule, c.stamps.End.Add(-time.Nanosecond))
	if batch.Last = min(batch.Last, w.lastCovered()); !w.followsAll() {
		batch.First = max(batch.First, w.Covered.First)
	}
	if err = errors.Join(err, firstErr); err != nil || batch.count() == 0 {
		return batch, err
	}
	if batch.count() > p.size {
		if batch, err = w.skipEmpty(batch, c.stamps.Start, p.idle); err != nil {
			return batch, err
		}
	}
	// Where windows overlap, the earlier ones bring the part no further.
	started, err := lastStarted(w.schedule, c.stamps.Start)
	if last := p.take(w.query, windows{max(started, batch.First), batch.Last}).Last; last < batch.Last && err == nil {
		var following calendar.Interval
		following, err = w.schedule.Window(last + 1)
		batch.Last, c.stamps.End = last, following.Start
	}
	return batch, err
}

// lastCovered returns the last window that has a covered bucket.
func (q *query) lastCovered() int64 {
	if window, err := q.schedule.Window(q.Covered.Last); err == nil && q.Ahead.After(window.End) {
		return q.Covered.Last + 1
	}
	return q.Covered.Last
}

func (w *writer) coveredCutter() (cutter, error) {
	ready, err := w.lastReady()
	c := w.cutter().endedBy(max(ready, w.lastCovered()))
	if c.lastEnded > ready {
		c.until = w.Ahead
	}
	return c, err
}
