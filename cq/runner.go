package cq

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// All times are between these. A runner that has nothing to wait for sleeps until the latest.
var earliest, latest = timecol.Earliest, timecol.Latest

// runner does one query's background work, one job at a time. Each query has
// its own, so none waits for another. It holds nothing that a restart would
// miss: the record says what is owed, and a signal is only a hint to read that.
type runner struct {
	*Manager
	key   key
	woken chan struct{}
	known atomic.Pointer[query] // as last seen, with its body parsed; set under the Manager's mutex

	memo atomic.Pointer[memo]

	changedAt atomic.Uint64 // the TSO of its tables' last commit that it has heard of
	restart   atomic.Bool   // it may have missed some
	listening atomic.Bool   // the next such commit should wake it

	spare      atomic.Pointer[work]
	passed     atomic.Pointer[passed]
	settling   atomic.Bool // a job is paying what is owed
	unfinished atomic.Bool // the last one did not succeed, so the changes that it was started for are still new
	rest       rest
	summary    summaryState

	token string // of the query that the rest is about
	pace  pace
	late  lateState

	mu        sync.Mutex // after the Manager's
	jobs      map[*jobs.Job]task
	suspended int
	lastJob   kill.ID
	lastJobAt time.Time
	setbacks  [taskCount]setback
}

func newRunner(m *Manager, k key) *runner {
	return &runner{Manager: m, key: k, woken: make(chan struct{}, 1), jobs: map[*jobs.Job]task{}}
}

func (r *runner) signal() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

func (r *runner) sourceChanged(at tso.TSO) {
	r.rest.heard()
	for last := r.changedAt.Load(); last < uint64(at) && !r.changedAt.CompareAndSwap(last, uint64(at)); {
		last = r.changedAt.Load()
	}
	r.summarizeIn(summaryInterval)
	if r.listening.Load() && r.listening.Swap(false) {
		r.signal()
	}
}

func (r *runner) loop(ctx context.Context) {
	defer func() { r.spare.Swap(nil).close() }()
	for ctx.Err() == nil {
		select {
		case <-r.woken: // the pass is about to see whatever this was for
		default:
		}
		wakeAt, err := r.pass(ctx)
		switch {
		case sqlerr.Is(err, sqlerr.NoSuchQuery):
			if r.retire(r) {
				return
			}
			wakeAt = latest
		case err != nil && ctx.Err() == nil:
			wakeAt = r.setBack(scheduling, func(s setback) setback { return s.failed(err, false, r.Now()) }).retryAt
		default:
			r.setBack(scheduling, func(setback) setback { return setback{} })
		}
		r.sleep(ctx, wakeAt)
	}
}

func (r *runner) sleep(ctx context.Context, until time.Time) {
	if wait := until.Sub(r.Now()); wait > 0 {
		select {
		case <-time.After(wait):
		case <-r.woken:
		case <-ctx.Done():
		}
	}
}

// pass does one piece of what is owed, and returns when to look again: at once if it has done any.
func (r *runner) pass(ctx context.Context) (wakeAt time.Time, err error) {
	var q *query
	var o outlook
	var promotable bool
	err = store.View(ctx, r.Store, func(reader store.Reader) (err error) {
		if q, err = r.loadOwn(ctx, reader); err != nil {
			return err
		}
		promotable = r.canPromote(ctx, reader, q)
		o, err = q.currentOutlook(ctx, reader, r.Now())
		return err
	})
	if q == nil {
		return latest, err
	}
	if known := r.known.Load(); known == nil || known.Token != q.Token {
		r.know(r, q)
	}
	if !r.Engine.Nodes.Owns(string(r.key)) {
		r.token = ""
		r.listening.Store(false)
		r.forget(func(setback) bool { return true })
		return latest, nil
	}
	if r.restart.Swap(false) || q.Token != r.token {
		return time.Time{}, r.begin(ctx, q)
	}
	if err != nil || q.Paused || r.isSuspended() {
		return latest, err
	}
	if promotable {
		return time.Time{}, r.promote(ctx, q)
	}
	if wakeAt = o.execution; o.waiting {
		wakeAt = latest
	}
	if o.due.count() > 0 {
		if wakeAt = r.setback(running).retryAt; !wakeAt.After(r.Now()) {
			return time.Time{}, r.runDue(ctx, q, o.due)
		}
	}
	lateAt, err := r.follow(ctx, q, o)
	return earlier(wakeAt, lateAt), err
}

// begin forgets what the runner knew. It is watching the tables, so its next pass misses nothing.
func (r *runner) begin(ctx context.Context, q *query) error {
	r.token, r.pace, r.late = "", newPace(), lateState{}
	now, err := r.Watermarks.Fresh(ctx)
	if err != nil {
		return err
	}
	r.sourceChanged(now)
	r.forget(func(s setback) bool { return s.err != nil && isOutage(s.err) })
	r.token = q.Token
	return nil
}

// isOutage reports whether a failure was the cluster's, and not the query's.
func isOutage(err error) bool {
	return errors.Is(err, store.ErrUnavailable) || sqlerr.Is(err, sqlerr.StorageFailed) || sqlerr.Is(err, sqlerr.Deadlock) || sqlerr.Is(err, sqlerr.CommitFailed) ||
		sqlerr.Is(err, sqlerr.ZoneRulesBehind)
}

func (q *query) currentOutlook(ctx context.Context, reader store.Reader, now time.Time) (outlook, error) {
	complete, err := q.sourceComplete(ctx, reader)
	if err != nil {
		return outlook{}, err
	}
	o, err := q.outlook(now, complete)
	if len(q.Owed) > 0 && err == nil {
		var ready time.Time
		ready, err = q.payableUntil(ctx, reader)
		o.payable = q.Owed.first().Before(ready)
		o.blocked = !o.payable
	}
	return o, err
}
