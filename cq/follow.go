package cq

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

const (
	// lookInterval lets the changes of a busy source gather into one repair.
	lookInterval = 200 * time.Millisecond
	// readInterval is how often a query that rests reads the changes all the same, so that few are left when it must hurry.
	readInterval = time.Second
	// saveInterval is how often a position that has only passed over harmless changes is stored.
	saveInterval = 5 * time.Second
)

// lateState is how far a runner has followed its tables' changes.
type lateState struct {
	repair, partial follower
	readAt          time.Time // when changes were last read ahead
	savedAt         time.Time // when the position was last stored
	unsaved         bool      // the stored one is behind
}

// follower is one use of the changes.
type follower struct {
	position tso.TSO   // the changes before it have been dealt with
	nextAt   time.Time // it does nothing before then
}

// passed is a cursor that is ahead of the stored one.
type passed struct {
	cursor
	coverage
	from tso.TSO // the stored position then. Whoever has moved that has dealt with some of what is stale here
}

type coverage struct {
	token   string
	next    int64
	covered windows
	ahead   int64
}

func (q *query) coverage() coverage {
	return coverage{q.Token, q.next, *cmp.Or(q.Covered, &windows{}), q.Ahead.Unix() ^ int64(q.Ahead.Nanosecond())<<32}
}

// cursorOf returns from where changes are new to a query as it is stored.
func (r *runner) cursorOf(q *query) cursor {
	if p := r.passed.Load(); p != nil && p.coverage == q.coverage() && p.position > *q.position() && (p.stale == nil || p.from == *q.position()) {
		return p.cursor
	}
	return cursor{position: *q.position(), seen: q.Seen}
}

// follow starts a repair or a preview if one is called for, and returns when to look again.
func (r *runner) follow(ctx context.Context, q *query, o outlook) (wakeAt time.Time, err error) {
	r.listening.Store(true)
	changedAt, state := tso.TSO(r.changedAt.Load()), &r.late
	owesPartial := q.Partial != nil && (changedAt >= state.partial.position || q.Partial.Position == 0)
	if changedAt >= state.repair.position && (owesPartial || q.Partial == nil) {
		r.listening.Store(false) // more news would change nothing
	}
	if wakeAt, err = r.followChanges(ctx, q, o, changedAt); err != nil || !owesPartial || o.due.count() > 0 || o.waiting {
		return wakeAt, err
	}
	open, err := q.schedule.Window(q.next)
	if err != nil {
		return wakeAt, err
	}
	if at := later(later(state.partial.nextAt, r.setback(previewingOpen).retryAt), open.Start); at.After(r.Now()) {
		return earlier(wakeAt, at), nil
	}
	if err := r.Watermarks.WaitPast(ctx, changedAt); err != nil {
		return wakeAt, err
	}
	return time.Time{}, r.preview(ctx, q, r.Watermarks.Watermark())
}

func (r *runner) followChanges(ctx context.Context, q *query, o outlook, changedAt tso.TSO) (wakeAt time.Time, err error) {
	now, state, failure := r.Now(), &r.late, r.setback(repairingLate)
	if r.unfinished.Swap(false) {
		state.repair.position = 0
	}
	hasNews := changedAt >= state.repair.position
	switch {
	case r.settling.Load(), !hasNews && !state.unsaved && !o.payable && failure.err == nil: // the job's end wakes it
		return latest, nil
	case failure.retryAt.After(now):
		return failure.retryAt, nil
	case o.payable:
		r.settle(ctx, q)
		return latest, nil
	}
	at := state.savedAt.Add(saveInterval)
	if hasNews && q.Repair != nil || failure.err != nil {
		at = later(state.repair.nextAt, now.Add(r.rest.left()))
	}
	if at.After(now) {
		if at.Sub(now) > lookInterval/4 && hasNews && q.followsAll() && now.Sub(state.readAt) > readInterval {
			state.readAt = now
			return time.Time{}, r.readAhead(ctx, q)
		}
		return earlier(at, now.Add(saveInterval)), nil
	}
	if err := r.Watermarks.WaitPast(ctx, changedAt); err != nil {
		return latest, err
	}
	return time.Time{}, r.look(ctx, q)
}

// look reads the new changes. Most are in windows not yet run, and need neither a lock nor a job.
func (r *runner) look(ctx context.Context, q *query) error {
	now, state := r.Now(), &r.late
	state.repair.nextAt = now.Add(lookInterval)
	s := &survey{now: now, watermark: r.Watermarks.Watermark(), enough: (*survey).hasFound}
	if err := r.survey(ctx, q, s); err != nil {
		return ignoreStale(err)
	}
	if state.repair.position = s.watermark; !s.stale.isEmpty() {
		r.settle(ctx, q)
		return nil
	}
	r.setBack(repairingLate, func(setback) setback { return setback{} })
	if !s.hasFound() {
		r.passed.Store(&passed{s.to, s.coverage(), *s.position()})
	}
	state.unsaved = state.unsaved || s.changes > 0 || s.from.position == 0
	// A survey that stopped at a change to be ignored has not seen those behind it.
	if !state.unsaved || !s.hasFound() && state.savedAt.Add(saveInterval).After(now) {
		return nil
	}
	state.savedAt, state.unsaved = now, false
	return ignoreStale(r.withWork(q, func(w *work) error {
		return w.transact(ctx, "look for late data", func(wr *writer) error { return cmp.Or(wr.passChanges(), wr.store()) })
	}))
}

func (r *runner) survey(ctx context.Context, q *query, s *survey) error {
	return store.View(ctx, r.Store, func(reader store.Reader) (err error) {
		if s.query, err = r.loadOwn(ctx, reader); err != nil || s.Token != q.Token {
			return cmp.Or(err, errStale)
		}
		if s.scene, err = r.sceneOf(ctx, reader); err != nil {
			return err
		}
		if known := r.known.Load(); known != nil && known.Token == s.Token {
			s.body = known.body
		}
		s.from = r.cursorOf(s.query)
		return s.run(ctx)
	})
}

// readAhead keeps in memory the buckets that the changes so far have touched. It leaves anything else to the repair.
func (r *runner) readAhead(ctx context.Context, q *query) error {
	const mostBuckets = 10_000
	isTooMuch := func(s *survey) bool {
		return s.ignored > 0 || !s.stale.throughout.isEmpty() || len(s.stale.buckets) > mostBuckets
	}
	s := &survey{now: r.Now(), watermark: r.Watermarks.Watermark(), enough: isTooMuch}
	if err := r.survey(ctx, q, s); err != nil || isTooMuch(s) {
		return ignoreStale(err)
	}
	s.to.stale = s.stale.buckets
	r.passed.Store(&passed{s.to, s.coverage(), *s.position()})
	return nil
}

func ignoreStale(err error) error {
	if errors.Is(err, errStale) {
		return nil
	}
	return err
}

func (m *Manager) sceneOf(ctx context.Context, reader store.Reader) (scene, error) {
	tables, _, err := m.Engine.Catalog.SchemaIn(ctx, reader)
	return scene{reader, tables}, err
}

// settle starts a job that pays what is owed. The runner goes on with the schedule meanwhile.
func (r *runner) settle(ctx context.Context, q *query) {
	t := repairingLate
	if q.Owed.first(missing).Before(latest) {
		t = backfilling
	}
	_, _ = q.parseBody() // now, as the runner's other jobs share q; each of them reports an error
	r.settling.Store(true)
	r.running.Go(func() {
		defer r.signal()
		defer r.settling.Store(false)
		if t == backfilling {
			select {
			case r.backfills <- struct{}{}:
				defer func() { <-r.backfills }()
			case <-ctx.Done():
				return
			}
		}
		s, charge := newSettlement(), r.rest.begin()
		if !r.perform(ctx, t, jobs.Spec{}, q, s.do) {
			r.unfinished.Store(true)
		}
		if ctx.Err() == nil { // else the job may still be running
			charge(s.spent)
		}
	})
}
