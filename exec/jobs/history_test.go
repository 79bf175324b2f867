package jobs_test

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
	"github.com/cqsql/cqsql/kill"
)

var history = store.PrefixSpan([]byte("j"))

// watchedStore counts the pool's own commits, and can refuse them.
type watchedStore struct {
	store.Store
	commits atomic.Int64
	down    atomic.Bool
}

func (s *watchedStore) Commit(ctx context.Context, batch *store.Batch) error {
	if s.commits.Add(1); s.down.Load() {
		return storetest.ErrRefused
	}
	return s.Store.Commit(ctx, batch)
}

func TestStoredBytes(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	job := r.submit(jobs.Spec{Kind: "CQ", Subject: "db.q", Owner: kill.Account{User: "ann", Host: "%"}, Scheduled: true}, func(ctx context.Context) error {
		self := jobs.FromContext(ctx)
		self.AddRows(3)
		self.SetProgress(math.NaN())
		self.SetProgress(0.5)
		self.SetRange(time.Unix(60, 0).In(time.FixedZone("", 3600)), time.Date(12000, 1, 1, 0, 0, 0, 0, time.UTC))
		return errBroken
	})
	<-job.Done()
	id := job.ID()
	key := "j" + string(id[:])
	require.Equal(t, storetest.Model{key: "\x01" + `{"id":"` + id.String() + `","kind":"CQ","subject":"db.q","owner":{"user":"ann","host":"%"},` +
		`"rangeStart":"1970-01-01T00:01:00Z","rangeEnd":"9999-12-31T23:59:59Z","scheduled":true,"status":"FAILED",` +
		`"createTime":"1970-01-01T00:00:00.002Z","startTime":"1970-01-01T00:00:00.003Z","finishTime":"1970-01-01T00:00:00.004Z",` +
		`"rowsWritten":3,"progress":0.5,"error":"broken"}`}, storetest.ReadNewest(t, r.store, history))

	var newer store.Batch
	newer.Put([]byte(key), []byte{2})
	require.NoError(t, r.store.Commit(t.Context(), &newer))
	_, err := jobs.Open(t.Context(), jobs.Config{Store: r.store, Registry: r.registry})
	require.ErrorContains(t, err, "a job's row has format version 2")
}

func TestHistoryIsBoundedAndSurvivesARestart(t *testing.T) {
	r := newRig(t, storetest.InMemory(t))
	run := func(subject string, err error) *jobs.Job {
		job := r.submit(jobs.Spec{Subject: subject}, func(context.Context) error { return err })
		<-job.Done()
		return job
	}
	other, failure := run("other", nil), run("busy", errBroken)
	var all []jobs.Info
	for range 120 {
		all = append(all, run("busy", nil).Info())
	}
	want := append([]jobs.Info{other.Info(), failure.Info()}, all[20:]...)
	require.Equal(t, want, r.list())

	r.Close()
	r = newRig(t, r.store)
	require.Equal(t, want, r.list())
	r.millis.Add((25 * time.Hour).Milliseconds())
	all = append(all, run("busy", nil).Info())
	require.Equal(t, append([]jobs.Info{other.Info()}, all[21:]...), r.list())
}

func TestJobsOfADeadProcessShowFailed(t *testing.T) {
	disk := &watchedStore{Store: storetest.InMemory(t)}
	dead := newRig(t, disk)
	running, _ := dead.occupy(jobs.Spec{})
	queued := dead.submit(jobs.Spec{}, succeed)
	dead.occupy(jobs.Spec{Scheduled: true})
	disk.down.Store(true)
	_, err := dead.Submit(jobs.Spec{}, succeed)
	require.ErrorIs(t, err, storetest.ErrRefused)
	dead.Close()

	for _, r := range []*rig{dead, newRig(t, disk.Store)} {
		list := r.list()
		require.Len(t, list, 2)
		for i, job := range []*jobs.Job{running, queued} {
			require.Equal(t, job.ID(), list[i].ID)
			require.Equal(t, jobs.Failed, list[i].Status)
			require.Contains(t, list[i].Error, "the server stopped")
		}
	}
}

// completeIn is a run that records itself in a transaction, and then ends that as told.
func completeIn(env *txntest.Env, commit bool, result error) func(context.Context) error {
	return func(ctx context.Context) error {
		tx := env.Begin(txn.Options{})
		defer tx.Rollback()
		s, err := tx.BeginStatement(ctx, txn.StatementOptions{})
		if err != nil {
			return err
		}
		defer s.End()
		if err := jobs.FromContext(ctx).CompleteIn(s); err != nil {
			return err
		}
		if commit {
			_, result = tx.Commit(ctx)
		}
		return result
	}
}

func TestScheduledRunPaysNoCommitOfItsOwn(t *testing.T) {
	env := txntest.New(t)
	disk := &watchedStore{Store: env.Store}
	r := newRig(t, disk)
	disk.commits.Store(0)
	for range 110 {
		job := r.submit(jobs.Spec{Scheduled: true}, completeIn(env, true, nil))
		require.NoError(t, job.Wait(t.Context()))
		require.Equal(t, jobs.Completed, r.row(job).Status)
	}
	require.Zero(t, disk.commits.Load())
	require.Len(t, r.list(), 100)

	for result, status := range map[error]jobs.Status{nil: jobs.Completed, errBroken: jobs.Failed} {
		job := r.submit(jobs.Spec{Scheduled: true}, completeIn(env, false, result))
		<-job.Done()
		require.Equal(t, status, r.row(job).Status, fmt.Sprint("rolled back, with result ", result))
		require.Len(t, r.list(), 100)
	}
}
