package jobs_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/kill"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBroken = errors.New("broken")

// rig is a pool of one worker, with a clock that ticks once for each look at it.
type rig struct {
	*jobs.Pool
	t        *testing.T
	store    store.Store
	registry *kill.Registry
	millis   atomic.Int64
}

func newRig(t *testing.T, s store.Store) *rig {
	r := &rig{t: t, store: s, registry: kill.NewRegistry(1)}
	now := func() time.Time { return time.UnixMilli(r.millis.Add(1)).UTC() }
	var err error
	r.Pool, err = jobs.Open(t.Context(), jobs.Config{Store: s, Registry: r.registry, Workers: 1, Log: zerolog.Nop(), Now: now})
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) submit(spec jobs.Spec, run func(context.Context) error) *jobs.Job {
	job, err := r.Submit(spec, run)
	require.NoError(r.t, err)
	return job
}

// occupy returns a job that is executing, and returns what it is sent or its context's error.
func (r *rig) occupy(spec jobs.Spec) (*jobs.Job, chan<- error) {
	started, result := make(chan struct{}), make(chan error, 1)
	job := r.submit(spec, func(ctx context.Context) error {
		close(started)
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	<-started
	return job, result
}

func (r *rig) row(job *jobs.Job) jobs.Info {
	info, found, err := r.Find(r.t.Context(), job.ID())
	require.NoError(r.t, err)
	require.True(r.t, found)
	return info
}

func (r *rig) list() []jobs.Info {
	list, err := r.List(r.t.Context())
	require.NoError(r.t, err)
	return list
}

func succeed(context.Context) error { return nil }

func TestOutcomes(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	for _, c := range []struct {
		run    func(context.Context) error
		status jobs.Status
		error  string
	}{
		{func(context.Context) error { return errBroken }, jobs.Failed, "broken"},
		{func(context.Context) error { panic("boom") }, jobs.Failed, "the job panicked: boom"},
		{func(context.Context) error { runtime.Goexit(); return nil }, jobs.Failed, "the job's goroutine exited"},
		{succeed, jobs.Completed, ""},
	} {
		job := r.submit(jobs.Spec{}, c.run)
		require.Equal(t, c.error == "", job.Wait(t.Context()) == nil)
		require.Equal(t, job.Info(), r.row(job))
		require.Equal(t, c.status, job.Info().Status)
		require.Equal(t, c.error, job.Info().Error)
		require.False(t, job.Kill())
	}
	require.Nil(t, jobs.FromContext(t.Context()))
}

func TestKill(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	started, cause, goOn := make(chan struct{}), make(chan error), make(chan struct{})
	running := r.submit(jobs.Spec{}, func(ctx context.Context) error {
		close(started)
		<-ctx.Done()
		cause <- context.Cause(ctx)
		<-goOn
		return nil
	})
	<-started
	queued := r.submit(jobs.Spec{}, func(context.Context) error { panic("a killed job ran") })
	require.Equal(t, []jobs.Info{running.Info(), queued.Info()}, r.list())
	require.Equal(t, jobs.Queued, r.row(queued).Status)

	target, _ := r.registry.Find(kill.Job, queued.ID())
	require.True(t, target.Kill())
	require.ErrorIs(t, queued.Wait(t.Context()), jobs.ErrKilled)
	require.Equal(t, jobs.Canceled, r.row(queued).Status)
	require.Zero(t, r.row(queued).StartTime)

	require.True(t, running.Kill())
	require.ErrorIs(t, <-cause, jobs.ErrKilled)
	require.Equal(t, jobs.Canceling, r.row(running).Status)
	require.ErrorIs(t, running.Seal(), jobs.ErrKilled)
	close(goOn)
	<-running.Done()
	require.Equal(t, jobs.Canceled, r.row(running).Status)
	require.Empty(t, kill.List[*jobs.Job](r.registry, kill.Job))
}

func TestSealedJobCannotBeKilled(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	job, result := r.occupy(jobs.Spec{})
	require.NoError(t, job.Seal())
	require.False(t, job.Kill())
	result <- nil
	require.NoError(t, job.Wait(t.Context()))
}

func TestSubjectsTakeTurns(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	_, result := r.occupy(jobs.Spec{})
	var order []string
	var submitted []*jobs.Job
	for _, name := range []string{"a1", "a2", "a3", "b1", "b2", "c1"} {
		submitted = append(submitted, r.submit(jobs.Spec{Subject: name[:1]}, func(context.Context) error {
			order = append(order, name)
			return nil
		}))
	}
	result <- nil
	for _, job := range submitted {
		<-job.Done()
	}
	require.Equal(t, []string{"a1", "b1", "c1", "a2", "b2", "a3"}, order)
}

func TestLongJobsDoNotHoldUpScheduledOnes(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	r.occupy(jobs.Spec{Subject: "refresh"})
	r.occupy(jobs.Spec{Subject: "slow", Scheduled: true})
	require.NoError(t, r.submit(jobs.Spec{Subject: "quick", Scheduled: true}, succeed).Wait(t.Context()))
}

func TestCloseCancelsAndRefuses(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	running, _ := r.occupy(jobs.Spec{})
	queued := r.submit(jobs.Spec{}, func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	})
	r.Close()
	for _, job := range []*jobs.Job{running, queued} {
		require.Equal(t, jobs.Canceled, r.row(job).Status)
		require.ErrorIs(t, job.Wait(t.Context()), jobs.ErrClosed)
	}
	_, err := r.Submit(jobs.Spec{}, succeed)
	require.ErrorIs(t, err, jobs.ErrClosed)
}
