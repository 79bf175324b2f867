package cqsql

import (
	"context"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/kill"
)

// Job is a Go function that runs as a compute job.
type Job struct{ job *jobs.Job }

// Submit queues a function as a job that belongs to root. It shows under name in
// sys.COMPUTE_JOBS, and so do the statements that it runs with its context in
// sys.SQL_QUERIES. That context ends when ctx does, on KILL COMPUTE, and on Close.
func (e *Engine) Submit(ctx context.Context, name string, run func(ctx context.Context) error) (*Job, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	leave, err := kill.Join(ctx, cancel)
	if err != nil {
		cancel()
		return nil, err
	}
	submitted := make(chan *jobs.Job, 1)
	job, err := e.exec.Jobs.Submit(jobs.Spec{Kind: "FUNCTION", Subject: name, Owner: account.Root}, func(own context.Context) error {
		err := run(jobContext{own, ctx})
		if err != nil && ctx.Err() != nil { // its statement may have heard first: that is no failure
			(<-submitted).Kill()
		}
		return err
	})
	if err != nil {
		leave()
		cancel()
		return nil, err
	}
	submitted <- job
	go func() { // ends with the job, which Close waits for
		select {
		case <-ctx.Done():
			job.Kill()
		case <-job.Done():
		}
		<-job.Done()
		leave()
		cancel()
	}()
	return &Job{job}, nil
}

// jobContext is a job's context, with the values of the one that it was submitted in.
type jobContext struct {
	context.Context
	submitted context.Context
}

func (c jobContext) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.submitted.Value(key)
}

// ID returns the id that sys.COMPUTE_JOBS shows and KILL COMPUTE takes.
func (j *Job) ID() string { return j.job.ID().String() }

// Wait returns the job's error once it has ended. If ctx ends first, it returns that error, and the job goes on.
func (j *Job) Wait(ctx context.Context) error { return j.job.Wait(ctx) }

// Kill asks the job to stop, and reports false if it has ended already.
func (j *Job) Kill() bool { return j.job.Kill() }

// SetProgress sets, from 0 to 1, the PROGRESS of the job that ctx belongs to.
func SetProgress(ctx context.Context, fraction float64) {
	if job := jobs.FromContext(ctx); job != nil {
		job.SetProgress(fraction)
	}
}
