package cq

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// summaryQueue is the runners whose summaries may be behind. One goroutine looks at them in turn.
type summaryQueue struct {
	mu      sync.Mutex
	waiting []*runner
	woken   chan struct{}
}

// summaryState is what a runner knows of its summary.
type summaryState struct {
	isQueued    atomic.Bool // or it is about to be
	behindSince time.Time   // for the queue's goroutine alone
}

const (
	// summaryInterval is how long changes gather, and summaryPatience how long a few of them are left to the readers.
	summaryInterval, summaryPatience = 250 * time.Millisecond, time.Minute
	// summaryRest is how many times as long as it has worked the queue rests, up to longestSummaryRest.
	summaryRest, longestSummaryRest = 10, 5 * time.Second
)

// summarizeIn has the summary looked at after a while, unless that is arranged already.
func (r *runner) summarizeIn(delay time.Duration) {
	if r.summary.isQueued.Load() || r.summary.isQueued.Swap(true) {
		return
	}
	time.AfterFunc(delay, func() {
		q := &r.summaries
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.waiting = append(q.waiting, r); len(q.waiting) == 1 {
			select {
			case q.woken <- struct{}{}:
			default:
			}
		}
	})
}

func (q *summaryQueue) take() (all []*runner) {
	q.mu.Lock()
	defer q.mu.Unlock()
	all, q.waiting = q.waiting, nil
	return all
}

func (m *Manager) keepSummaries() {
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-m.summaries.woken:
		}
		for _, r := range m.summaries.take() {
			began := time.Now()
			r.tendSummary(m.ctx)
			select {
			case <-m.ctx.Done():
				return
			case <-time.After(min(summaryRest*time.Since(began), longestSummaryRest)):
			}
		}
	}
}

func (r *runner) tendSummary(ctx context.Context) {
	state, q := &r.summary, r.known.Load()
	if q == nil || !r.Engine.Nodes.Owns(string(r.key)) {
		state.isQueued.Store(false)
		return
	}
	changedAt := r.changedAt.Load()
	isBehind, err := r.summarize(ctx, q, !state.behindSince.IsZero() && time.Since(state.behindSince) > summaryPatience)
	state.isQueued.Store(false)
	switch {
	case err != nil && !errors.Is(err, errStale) && !sqlerr.Is(err, sqlerr.NoSuchQuery):
		r.Log.Debug().Err(err).Stringer("query", q).Msg("a summary was not renewed, and its readers read more rows")
		r.summarizeIn(summaryPatience)
	case r.changedAt.Load() != changedAt:
		r.summarizeIn(summaryInterval)
	case isBehind:
		time.AfterFunc(summaryPatience, func() {
			if r.changedAt.Load() == changedAt {
				r.summarizeIn(0)
			}
		})
	}
	if !isBehind {
		state.behindSince = time.Time{}
	} else if state.behindSince.IsZero() {
		state.behindSince = time.Now()
	}
}

// summarize brings a summary up to date if it lacks enough changes, or with isDue any. It reports whether it has left some.
func (r *runner) summarize(ctx context.Context, q *query, isDue bool) (isBehind bool, _ error) {
	least := int64(r.Engine.Catalog.Tables.Chunks.Rows)
	var behind int64
	err := r.Engine.Catalog.Tables.Chunks.View(ctx, func(reader *chunk.Snapshot) (err error) {
		behind, err = r.summaryLag(ctx, reader, q, least)
		return err
	})
	remakes := errors.Is(err, rollup.ErrOutdated)
	if !remakes && (err != nil || behind == 0 || behind < least/2 && !isDue) {
		return behind > 0, err
	}
	if err := r.Watermarks.WaitPast(ctx, tso.TSO(r.changedAt.Load())); err != nil {
		return true, err
	}
	if !remakes {
		w, err := r.newWork(q)
		if err != nil {
			return true, err
		}
		defer w.close()
		if err := w.renewSummary(ctx, false); !errors.Is(err, rollup.ErrOutdated) {
			return false, err
		}
	}
	job, err := r.submit(summarizing, jobs.Spec{Owner: q.Definer}, q, func(ctx context.Context, w *work) error { return w.renewSummary(ctx, true) })
	if job == nil {
		return true, err
	}
	return false, job.Wait(ctx)
}

// summaryLag counts the changes that a summary lacks. It takes as up to date that of a paused query, and one that is yet to be made of a table of few rows.
func (r *runner) summaryLag(ctx context.Context, reader store.Reader, q *query, few int64) (int64, error) {
	summary, err := rollup.Read(ctx, reader, q.Source.ID, q.summaryName())
	if summary == nil {
		return 0, err
	}
	if stored, err := r.loadOwn(ctx, reader); err != nil || stored.Paused || stored.Token != q.Token {
		return 0, err
	}
	s, err := r.sceneOf(ctx, reader)
	if err != nil {
		return 0, err
	}
	def, _, err := s.timed(q.Source)
	if err != nil {
		return 0, err
	}
	if summary.Holds(def) {
		return summary.Behind(ctx, reader, def)
	}
	rows := reader.Scan(ctx, store.PrefixSpan(def.Primary.Space.Prefix()), store.Forward)
	for ; few > 0 && rows.Next(); few-- {
		continue
	}
	if err = errors.Join(rows.Err(), rows.Close()); err == nil && few == 0 {
		err = rollup.ErrOutdated
	}
	return 0, err
}

// resummarize is for a change of a table that no commit to it tells of.
func (m *Manager) resummarize(table codec.TableID) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for r := range m.byTable[table] {
		r.summarizeIn(summaryInterval)
	}
}
