package jobs

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
)

// Job is one run of a function. It is safe for concurrent use, but CompleteIn
// is for that function alone.
type Job struct {
	pool      *Pool
	id        kill.ID
	submitted time.Time // by this machine's clock
	cancel    context.CancelCauseFunc
	done      chan struct{}
	err       error // set before done is closed

	stepAside    func()      // lets another job have its worker
	selfRecorded bool        // CompleteIn was called
	committed    atomic.Bool // and what it wrote is known to have landed
	expired      []kill.ID   // the rows to delete along with writing the final one

	mu      sync.Mutex
	info    Info
	stopped error // why it was told to stop
	sealed  bool
}

var _ kill.Target = (*Job)(nil)

type contextKey struct{}

func newJob(p *Pool, spec Spec) (context.Context, *Job) {
	j := &Job{pool: p, id: p.cfg.Registry.NewID(), done: make(chan struct{}), submitted: time.Now()}
	j.info = Info{ID: j.id, Spec: spec, Status: Queued, CreateTime: p.cfg.Now()}
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), contextKey{}, j))
	j.cancel = cancel
	return ctx, j
}

// FromContext returns the job that ctx belongs to, or nil.
func FromContext(ctx context.Context) *Job {
	job, _ := ctx.Value(contextKey{}).(*Job)
	return job
}

// ID returns the id that KILL COMPUTE takes.
func (j *Job) ID() kill.ID { return j.id }

// Owner implements kill.Target.
func (j *Job) Owner() kill.Account { return j.Info().Owner }

// Done implements kill.Target. By then the job's final row is stored.
func (j *Job) Done() <-chan struct{} { return j.done }

// Kill implements kill.Target. A job that it stops ends CANCELED, whatever its
// function returns, so one that commits must Seal first.
func (j *Job) Kill() bool { return j.stop(ErrKilled) }

func (j *Job) stop(cause error) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sealed {
		return false
	}
	if j.stopped == nil {
		j.stopped, j.info.Status = cause, Canceling
		j.cancel(cause)
	}
	return true
}

// stopIfGivenUp stops a job that other nodes may have shown as FAILED.
func (j *Job) stopIfGivenUp() {
	if j.pool.cfg.Nodes.LapsedSince(j.submitted) && !j.Info().Scheduled {
		j.stop(errLapsed)
	}
}

// Seal puts the job past stopping, or returns why it has been stopped already.
func (j *Job) Seal() error {
	j.stopIfGivenUp()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sealed = j.sealed || j.stopped == nil
	return j.stopped
}

// Wait returns the job's error once it has ended, or the cause of ctx. Giving
// up does not stop the job.
func (j *Job) Wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Info returns the job's row as it is now.
func (j *Job) Info() Info {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.info
}

// AddRows adds to ROWS_WRITTEN.
func (j *Job) AddRows(n int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.RowsWritten += n
}

// SetProgress sets PROGRESS, to a fraction kept within 0 and 1.
func (j *Job) SetProgress(fraction float64) {
	if math.IsNaN(fraction) {
		fraction = 0
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.Progress = min(max(fraction, 0), 1)
}

// SetRange sets RANGE_START and RANGE_END.
func (j *Job) SetRange(start, end time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.RangeStart, j.info.RangeEnd = start, end
}

// CompleteIn seals the job, and writes its COMPLETED row and the trimming of
// the history into the caller's transaction, to be committed next. If that does
// not commit, or the function then fails, the pool stores the row itself.
func (j *Job) CompleteIn(w *txn.Statement) error {
	if err := j.Seal(); err != nil {
		return err
	}
	info, _ := j.end(nil)
	j.selfRecorded = true
	w.AfterCommit(func(tso.TSO) { j.committed.Store(true) })
	j.stepAside() // all that is left is to wait for the disk, which many can do at once
	j.expired = append(j.expired, j.pool.ledger.admit(info, info.FinishTime)...)
	return writeRecord(w, info, j.expired)
}

func (j *Job) start() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stopped == nil {
		j.info.Status, j.info.StartTime = Executing, j.pool.cfg.Now()
	}
	return j.stopped
}

// end puts the job past stopping, and returns the row and the error that it
// has if its function returned err.
func (j *Job) end(err error) (Info, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sealed = true
	info := j.info
	info.FinishTime = j.pool.cfg.Now()
	switch {
	case errors.Is(j.stopped, errLapsed):
		info.Status, err = Failed, j.stopped
	case j.stopped != nil:
		info.Status, err = Canceled, j.stopped
	case err != nil:
		info.Status = Failed
	default:
		info.Status, info.Progress = Completed, 1
	}
	if err != nil {
		info.Error = err.Error()
	}
	return info, err
}

func (j *Job) publish(final Info) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info = final
}
