package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/machine"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

const (
	maxQueued = 10_000
	// A scheduled job that takes longer than patience stops counting against
	// the workers, as long as there are fewer than overflowPerWorker each.
	patience          = 200 * time.Millisecond
	overflowPerWorker = 8
	// storeTimeout bounds each of the pool's own calls to the store.
	storeTimeout = 10 * time.Second
)

var errQueueFull = fmt.Errorf("%w: the limit is %d", ErrQueueFull, maxQueued)

// Config is what a Pool needs.
type Config struct {
	Store    store.Store
	Registry *kill.Registry
	// Nodes defaults to this one alone.
	Nodes *nodes.Group
	// Workers is how many scheduled jobs run at once, and how many others.
	// The default is the number of processors.
	Workers int
	Log     zerolog.Logger
	// OnEnd, if set, is told of each job that ends. It must not block.
	OnEnd func(Info)
	// Now gives the times in the rows. The default is time.Now.
	Now func() time.Time
}

// Pool runs jobs. It is safe for concurrent use.
type Pool struct {
	cfg                 Config
	scheduled, onDemand *lane
	ledger              ledger
	find                nodes.Method[kill.ID, *Info]
	gather              func(context.Context) ([]Info, error)

	mu     sync.Mutex
	closed bool
	jobs   sync.WaitGroup
}

// Open starts a pool. The jobs that an earlier process left unfinished become FAILED.
func Open(ctx context.Context, cfg Config) (*Pool, error) {
	if cfg.Workers <= 0 {
		cfg.Workers = machine.Cores()
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Nodes == nil {
		cfg.Nodes = nodes.New(cfg.Registry.Node(), nil)
	}
	p := &Pool{
		cfg:       cfg,
		scheduled: newLane(cfg.Workers, overflowPerWorker*cfg.Workers, patience),
		onDemand:  newLane(cfg.Workers, 0, 0),
		ledger:    ledger{bySubject: map[string][]ledgerEntry{}},
	}
	p.find, p.gather = nodes.Define(cfg.Nodes, "job", p.findHere), nodes.DefineList(cfg.Nodes, "jobs", p.running)
	cfg.Nodes.OnReset(func() {
		for _, job := range kill.List[*Job](cfg.Registry, kill.Job) {
			job.stopIfGivenUp()
		}
	})
	if err := p.loadHistory(ctx); err != nil {
		return nil, fmt.Errorf("load the history of jobs: %w", err)
	}
	return p, nil
}

// Close cancels the jobs, with cause ErrClosed, and waits for them. A second
// call does nothing.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	for _, job := range kill.List[*Job](p.cfg.Registry, kill.Job) {
		job.stop(ErrClosed)
	}
	p.jobs.Wait()
}

// Submit queues run, which must return soon after its context ends. Unless the
// job is Scheduled, its row is on disk when Submit returns.
func (p *Pool) Submit(spec Spec, run func(ctx context.Context) error) (*Job, error) {
	ctx, job := newJob(p, spec)
	if err := p.register(job); err != nil {
		job.cancel(err)
		return nil, err
	}
	lane := p.onDemand
	if spec.Scheduled {
		lane = p.scheduled
	}
	ticket, err := lane.join(spec.Subject)
	if err == nil {
		if err = p.saveUnfinished(job); err != nil {
			lane.leave(ticket)
		}
	}
	if err != nil {
		p.retire(job, err)
		return nil, fmt.Errorf("submit a job: %w", err)
	}
	job.stepAside = func() { lane.outstay(ticket) }
	go func() {
		growStack(0)
		err := errors.New("the job's goroutine exited")
		defer func() {
			lane.leave(ticket)
			p.finish(job, err)
		}()
		err = p.execute(ctx, job, ticket, run)
	}()
	return job, nil
}

// growStack gives a new goroutine the stack that the SQL parser needs, while there are few frames to copy.
// Growing it later takes a twelfth of a short job's time.
//
//go:noinline
func growStack(at int) byte {
	var frame [40 << 10]byte
	frame[at]++
	return frame[at/2]
}

// register makes Close stop the job and wait for its retirement.
func (p *Pool) register(job *Job) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return ErrClosed
	}
	p.jobs.Add(1)
	p.cfg.Registry.Add(kill.Job, job.id, job)
	return nil
}

func (p *Pool) retire(job *Job, err error) {
	p.cfg.Registry.Remove(kill.Job, job.id)
	job.cancel(err)
	job.err = err
	close(job.done)
	p.jobs.Done()
}

func (p *Pool) execute(ctx context.Context, job *Job, t *ticket, run func(context.Context) error) (err error) {
	select {
	case <-t.admitted:
	case <-ctx.Done():
	}
	if err := job.start(); err != nil {
		return err
	}
	if err := p.saveUnfinished(job); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the job panicked: %v", cause)
			p.cfg.Log.Error().Err(err).Stringer("job", job.id).Bytes("stack", debug.Stack()).Msg("a job panicked")
		}
	}()
	return run(ctx)
}

func (p *Pool) finish(job *Job, err error) {
	info, err := job.end(err)
	if !p.completedInStore(job, info) {
		job.expired = append(job.expired, p.ledger.admit(info, info.FinishTime)...)
		if err := p.save(info, job.expired); err != nil {
			p.cfg.Log.Error().Err(err).Stringer("job", job.id).Stringer("status", info.Status).Msg("a job's end was not recorded")
		}
	}
	if p.cfg.OnEnd != nil {
		p.cfg.OnEnd(info)
	}
	job.publish(info)
	p.retire(job, err)
}

// completedInStore reports whether the row that CompleteIn wrote stands.
func (p *Pool) completedInStore(job *Job, info Info) bool {
	if !job.selfRecorded || info.Status != Completed {
		return false
	} else if job.committed.Load() {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	stored, found, err := readRecord(ctx, p.cfg.Store, job.id)
	return err == nil && found && stored.Status == Completed
}

func (p *Pool) saveUnfinished(job *Job) error {
	if info := job.Info(); !info.Scheduled {
		return p.save(info, nil)
	}
	return nil
}

func (p *Pool) save(info Info, expired []kill.ID) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	var w batchWriter
	if err := writeRecord(&w, info, expired); err != nil {
		return err
	}
	if err := w.commit(ctx, p.cfg.Store); err != nil {
		return fmt.Errorf("store the job's row: %w", err)
	}
	return nil
}
