package cq

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// task is a kind of work that a query needs.
type task uint8

const (
	running task = iota
	repairingLate
	previewingOpen
	backfilling // which shares the setbacks of repairingLate
	refreshing
	awaiting
	summarizing
	scheduling // deciding on the others; never a job
	taskCount
)

// String returns the KIND of the task's jobs.
func (t task) String() string {
	return [...]string{"CQ_RUN", "CQ_REPAIR", "CQ_PARTIAL", "CQ_BACKFILL", "CQ_REFRESH", "CQ_WAIT", "CQ_SUMMARY", "scheduling"}[t]
}

func (t task) isAskedFor() bool { return t == refreshing || t == awaiting }

// jobFilter picks the jobs that a statement cancels.
type jobFilter string

const (
	allJobs       jobFilter = "all"
	scheduledJobs jobFilter = "scheduled"
)

// submit starts a job that suspend can find. It returns nil while the runner is suspended.
func (r *runner) submit(t task, spec jobs.Spec, q *query, do func(context.Context, *work) error) (*jobs.Job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.suspended > 0 && !t.isAskedFor() {
		return nil, nil
	}
	spec.Kind, spec.Subject, spec.Scheduled = t.String(), q.String(), !t.isAskedFor()
	job, err := r.Engine.Jobs.Submit(spec, func(ctx context.Context) error {
		return r.withWork(q, func(w *work) error { return do(ctx, w) })
	})
	if err != nil {
		return nil, err
	}
	for other := range r.jobs {
		if other.Info().Status.Finished() {
			delete(r.jobs, other)
		}
	}
	if r.jobs[job] = t; t != summarizing {
		r.lastJob, r.lastJobAt = job.ID(), r.Now()
	}
	return job, nil
}

// perform runs a job to its end, and notes how it went.
func (r *runner) perform(ctx context.Context, t task, spec jobs.Spec, q *query, do func(context.Context, *work) error) (succeeded bool) {
	spec.Owner = q.Definer
	job, err := r.submit(t, spec, q, do)
	if job != nil {
		err = job.Wait(ctx)
	}
	if job == nil && err == nil || ctx.Err() != nil || errors.Is(err, errStale) {
		return false
	}
	kind := t
	if t == backfilling {
		t = repairingLate
	}
	r.setBack(t, func(s setback) setback {
		switch {
		case err == nil:
			return setback{}
		case r.suspended > 0: // cancelled by PAUSE, DROP or REPLACE
			return s
		case errors.Is(err, jobs.ErrKilled) || sqlerr.Is(err, sqlerr.Interrupted):
			return s.wasKilled(err, q.schedule, r.Now())
		}
		r.Log.Warn().Err(err).Stringer("query", q).Stringer("kind", kind).Msg("continuous query failed")
		return s.failed(err, sqlerr.Is(err, sqlerr.StatementTimeout), r.Now())
	})
	return err == nil
}

func (r *runner) setback(t task) setback {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.setbacks[t]
}

func (r *runner) setBack(t task, change func(setback) setback) setback {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setbacks[t] = change(r.setbacks[t])
	return r.setbacks[t]
}

// forgive forgets the failures, so that what is owed is tried at once.
func (r *runner) forgive() {
	r.forget(func(setback) bool { return true })
	r.signal()
}

func (r *runner) forget(which func(setback) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for t, s := range r.setbacks {
		if which(s) {
			r.setbacks[t] = setback{}
		}
	}
}

// suspend kills some jobs, and starts no scheduled one until resume is called.
func (r *runner) suspend(which jobFilter) (resume func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.suspended++
	var killed []*jobs.Job
	for job, t := range r.jobs {
		if (which == allJobs || t != refreshing) && job.Kill() {
			killed = append(killed, job)
		}
	}
	return sync.OnceFunc(func() {
		for _, job := range killed {
			<-job.Done()
		}
		r.mu.Lock()
		r.suspended--
		r.mu.Unlock()
		if len(killed) > 0 {
			r.forgive()
		}
		r.signal()
	})
}

func (r *runner) isSuspended() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.suspended > 0
}

// awaitSuspended waits until the runner is suspended, or is not. It returns false if ctx ends first.
func (r *runner) awaitSuspended(ctx context.Context, suspended bool) bool {
	const interval = 20 * time.Millisecond
	for r.isSuspended() != suspended && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
	return ctx.Err() == nil
}
