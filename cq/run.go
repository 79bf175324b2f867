package cq

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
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
	span, err := q.cutter().span(r.pace.take(q, due))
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
			batch, err = s.write(wr, w.Now, cancel)
			if rows = wr.computed; err != nil {
				return err
			}
			return wr.complete()
		})
		cancel(nil)
		if !s.pace.learn(batch.count(), rows, err) {
			return err
		}
	}
}

// write writes a batch of windows and the progress past them. With a nil cancel it may take any time.
func (s *scheduledRun) write(w *writer, now func() time.Time, cancel context.CancelCauseFunc) (batch windows, err error) {
	if w.next != s.due.First || w.Paused {
		return batch, errStale
	}
	if err := w.checkPrivileges(); err != nil {
		return batch, err
	}
	if err := errors.Join(w.passChanges(), w.coverThrough(w.next-1)); err != nil {
		return batch, err
	}
	if batch, err = w.skipEmpty(s.due, beginning, s.pace.idle && s.due.count() > s.pace.size); err != nil {
		return batch, err
	}
	if batch = s.pace.take(w.query, batch); batch.count() > 0 {
		if err = s.writeInTime(w, batch, cancel); err != nil {
			return batch, err
		}
	}
	ran := windows{s.due.First, batch.Last}
	span, err := w.cutter().span(ran)
	if err != nil {
		return batch, err
	}
	jobs.FromContext(w.st.Context()).SetRange(span.Start, span.End)
	if w.next, err = w.Policy.next(w.schedule, ran.Last, now()); err != nil {
		return batch, err
	}
	w.Discarded += w.next - ran.Last - 1
	w.cover(ran)
	return batch, w.coverThrough(w.next - 1)
}

func (s *scheduledRun) writeInTime(w *writer, batch windows, cancel context.CancelCauseFunc) error {
	timeout, err := s.setback.timeout(w.schedule, batch)
	if err != nil {
		return err
	}
	if cancel != nil {
		timer := time.AfterFunc(timeout, func() {
			cancel(sqlerr.New(sqlerr.StatementTimeout, "The run timed out after %s; the next try gets twice as long", timeout))
		})
		defer timer.Stop()
	}
	last := batch.Last
	if w.followsAll() { // a later window may have been computed ahead of its run
		last = max(last, w.Covered.Last)
	}
	pieces, err := w.cutter().endedBy(last).pieces(w.st.Context(), batch)
	if err != nil {
		return err
	}
	if !w.hasLedger() { // retention has spared these windows, or else had been there before the query
		w.closed = nil
	}
	return w.write(nil, pieces...)
}
