package cq

import (
	"context"
	"errors"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

var refreshColumns = sql.Schema{
	{Name: "JOB_ID", Type: exec.IDType},
	{Name: "WINDOWS", Type: types.Int64, Nullable: true},
	{Name: "ROWS", Type: types.Int64, Nullable: true},
}

func (m *Manager) refresh(st *exec.Statement, stmt *syntax.RefreshCQ) error {
	k, err := authorize(st, stmt.Name)
	if err != nil {
		return err
	}
	q, err := m.find(st, k)
	if err != nil {
		return err
	}
	if err := st.RefuseUnderTableLocks(); err != nil && !stmt.NoWait {
		return err
	}
	r := &refresh{pace: newPace(), now: m.Now()}
	if r.from, err = instantOf(st, q, "FROM", stmt.From, time.Time{}); err != nil {
		return err
	}
	if r.to, err = instantOf(st, q, "TO", stmt.To, r.now); err != nil {
		return err
	}
	if !stmt.From.IsZero() && !stmt.To.IsZero() && !r.from.Before(r.to) {
		return sqlerr.New(sqlerr.WrongArguments, "REFRESH: FROM must be before TO")
	}
	r.runner = m.runnerOf(k)
	job, err := r.runner.submit(refreshing, jobs.Spec{Owner: st.Session().Account()}, q, r.do)
	if err != nil {
		return err
	}
	if stmt.NoWait {
		if !r.from.IsZero() { // else it takes the job to find the first window
			if asked, err := r.windows(q.schedule); err == nil && asked.count() == 0 {
				warnOfNothing(st, q)
			}
		}
		return st.AddRow(sql.Row{job.ID().String(), nil, nil})
	}
	if err := job.Wait(st.Context()); err != nil {
		job.Kill() // if it is the statement that was stopped
		<-job.Done()
		return err
	}
	if !r.cutUntil.IsZero() {
		st.Warn(sqlerr.WrongArguments, "Rows of %s have been purged, so the buckets up to %s were left as they are",
			q.Source, r.cutUntil.In(q.schedule.Zone).Format(time.RFC3339))
	}
	if r.all.count() == 0 {
		warnOfNothing(st, q)
	}
	return st.AddRow(sql.Row{job.ID().String(), r.all.count(), r.rows})
}

func warnOfNothing(st *exec.Statement, q *query) {
	st.Warn(sqlerr.WrongArguments, "Nothing to refresh: no window of %s that has ended lies wholly in that time, or the source has no rows there", q)
}

// instantOf reads an argument as an instant in the query's zone.
func instantOf(st *exec.Statement, q *query, clause string, arg syntax.Value, otherwise time.Time) (time.Time, error) {
	if arg.IsZero() {
		return otherwise, nil
	}
	text, err := st.Text(arg)
	if err != nil {
		return time.Time{}, err
	}
	t, err := calendar.ParseInstant(text, q.schedule.Zone)
	if err != nil {
		return time.Time{}, sqlerr.New(sqlerr.WrongArguments, "%s: %v", clause, err)
	}
	return t, nil
}

// refresh is one REFRESH job.
type refresh struct {
	from, to, now time.Time // from is zero for the oldest source row
	runner        *runner
	pace          pace
	all           windows
	rows          int64     // that the buckets have
	cutUntil      time.Time // the end of the last bucket that it has left alone
}

func (r *refresh) do(ctx context.Context, w *work) error {
	if err := r.transact(ctx, w, r.findWindows); err != nil {
		return err
	}
	job := jobs.FromContext(ctx)
	for left := r.all; left.count() > 0; {
		var batch windows
		var rows, written int64
		err := r.transact(ctx, w, func(wr *writer) (err error) {
			batch, err = r.write(wr, left)
			rows, written, r.cutUntil = wr.computed, wr.written, later(r.cutUntil, wr.closedUntil)
			return err
		})
		if r.pace.learn(batch.count(), rows, err) {
			continue
		}
		if err != nil {
			return err
		}
		left.First, r.rows = batch.Last+1, r.rows+rows
		job.AddRows(written)
		job.SetProgress(1 - float64(left.count())/float64(r.all.count()))
	}
	r.runner.signal() // FILL may have left something owed
	return job.Seal()
}

// transact gives way to a statement that needs the query's record, such as PAUSE, and then does its work again.
func (r *refresh) transact(ctx context.Context, w *work, do func(*writer) error) error {
	for r.runner.awaitSuspended(ctx, false) {
		attempt, cancel := context.WithCancel(ctx)
		gaveWay := make(chan bool)
		go func() {
			suspended := r.runner.awaitSuspended(attempt, true)
			cancel()
			gaveWay <- suspended
		}()
		err := w.transact(attempt, "refresh", do)
		if cancel(); !<-gaveWay || err == nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *refresh) findWindows(w *writer) (err error) {
	if err := w.checkPrivileges(); err != nil {
		return err
	}
	if r.all, err = r.windows(w.schedule); err == nil && r.from.IsZero() {
		var oldest time.Time
		if oldest, err = w.firstTime(w.Source, earliest, true); err == nil {
			r.all.First, err = w.schedule.FirstEndingAfter(oldest)
		}
	}
	if err != nil || r.all.count() == 0 {
		return overflow(err)
	}
	span, err := w.cutter().span(r.all)
	if err != nil {
		return overflow(err)
	}
	jobs.FromContext(w.st.Context()).SetRange(span.Start, span.End)
	// The windows that a purge has emptied are passed over, and so never come to be written.
	if from, to := w.closed.meeting(span); from < to {
		r.cutUntil = earlier(w.closed[to-1].End, span.End)
	}
	return nil
}

// windows returns those that are asked for. Without a FROM, only the last is known.
func (r *refresh) windows(s calendar.Schedule) (asked windows, err error) {
	if asked.Last, err = lastEnded(s, earlier(r.to, r.now)); err == nil && !r.from.IsZero() {
		asked.First, err = s.FirstStartingFrom(r.from)
	}
	return asked, err
}

// write writes the next batch of the windows that are left.
func (r *refresh) write(w *writer, left windows) (batch windows, err error) {
	if err := w.passChanges(); err != nil {
		return batch, err
	}
	if batch, err = w.skipEmpty(left, beginning, r.pace.idle); err != nil {
		return batch, err
	}
	if batch = r.pace.take(w.query, batch); batch.count() > 0 {
		ready, err := w.lastReady()
		if err != nil {
			return batch, err
		}
		pieces, err := w.cutter().endedBy(max(ready, r.all.Last)).pieces(w.st.Context(), batch)
		if err == nil {
			err = w.write(nil, pieces...)
		}
		if err != nil {
			return batch, err
		}
	}
	if err := w.coverThrough(left.First - 1); err != nil {
		return batch, err
	}
	w.cover(windows{left.First, batch.Last})
	return batch, w.store()
}

// overflow gives an error of the calendar's its number.
func overflow(err error) error {
	if errors.Is(err, calendar.ErrOverflow) {
		return sqlerr.New(sqlerr.WrongArguments, "%v", err)
	}
	return err
}
