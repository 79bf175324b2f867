package cq

import (
	"context"
	"sync"
	"time"

	"github.com/cqsql/cqsql/internal/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/tso"
)

// runDue runs the first of the windows that are due, or as many as the pace allows.
func (r *runner) runDue(ctx context.Context, q *query, due windows) error {
	execution, err := q.schedule.Execution(due.Last)
	if err != nil {
		return err
	}
	if err := r.Watermarks.WaitPast(ctx, tso.FromTime(execution)); err != nil {
		return err
	}
	if due.count() > firstBatch { // else many queries that are a little late would queue, and never catch up
		defer r.queueInBacklog(ctx)()
	}
	span, err := cutter{Schedule: q.schedule}.span(r.pace.take(q, due))
	if err != nil {
		return err
	}
	run := &scheduledRun{due: due, pace: r.pace, setback: r.setback(running)}
	if r.perform(ctx, running, jobs.Spec{RangeStart: span.Start, RangeEnd: span.End}, q, run.do) {
		r.wakeReaders(q.Target.ID)
	}
	if ctx.Err() == nil { // else the job may still be running
		r.pace = run.pace
	}
	return nil
}

// queueInBacklog waits for a turn to catch up, so that backlogs leave cores for
// the clients. A slow catch-up loses its place, and so holds up no other.
func (r *runner) queueInBacklog(ctx context.Context) (leave func()) {
	const longestTurn = 250 * time.Millisecond
	select {
	case r.backlog <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	free := sync.OnceFunc(func() { <-r.backlog })
	timer := time.AfterFunc(longestTurn, free)
	return func() {
		timer.Stop()
		free()
	}
}

// scheduledRun is one job of the schedule.
type scheduledRun struct {
	due     windows
	pace    pace
	setback setback
}

func (s *scheduledRun) do(ctx context.Context, w *work) error {
	for {
		var batch windows
		var rows int64
		ctx, cancel := context.WithCancelCause(ctx)
		err := w.transact(ctx, "run", func(wr *writer) (err error) {
			batch, rows, err = s.write(wr, w.Now, cancel)
			return err
		})
		cancel(nil)
		if !s.pace.learn(batch.count(), rows, err) {
			return err
		}
	}
}

// write writes a batch of windows and the progress past them.
func (s *scheduledRun) write(w *writer, now func() time.Time, cancel context.CancelCauseFunc) (batch windows, rows int64, err error) {
	if w.next != s.due.First || w.Paused {
		return batch, 0, errStale
	}
	if err := w.checkPrivileges(); err != nil {
		return batch, 0, err
	}
	if batch, err = w.skipEmpty(s.due, s.pace.idle && s.due.count() > s.pace.size); err != nil {
		return batch, 0, err
	}
	if batch = s.pace.take(w.query, batch); batch.count() > 0 {
		if rows, err = s.writeInTime(w, batch, cancel); err != nil {
			return batch, 0, err
		}
	}
	ran := windows{s.due.First, batch.Last}
	span, err := cutter{Schedule: w.schedule}.span(ran)
	if err != nil {
		return batch, 0, err
	}
	jobs.FromContext(w.st.Context()).SetRange(span.Start, span.End)
	if w.next, err = w.Policy.next(w.schedule, ran.Last, now()); err != nil {
		return batch, 0, err
	}
	w.Discarded += w.next - ran.Last - 1
	w.cover(ran)
	return batch, rows, w.complete(rows)
}

func (s *scheduledRun) writeInTime(w *writer, batch windows, cancel context.CancelCauseFunc) (int64, error) {
	timeout, err := s.setback.timeout(w.schedule, batch)
	if err != nil {
		return 0, err
	}
	timer := time.AfterFunc(timeout, func() {
		cancel(sqlerr.New(sqlerr.StatementTimeout, "The run timed out after %s; the next try gets twice as long", timeout))
	})
	defer timer.Stop()
	pieces, err := cutter{w.schedule, w.body, batch.Last}.pieces(w.st.Context(), batch)
	if err != nil {
		return 0, err
	}
	return w.write(pieces...)
}
