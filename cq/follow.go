package cq

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/tso"
)

// lookInterval lets the changes of a busy source gather into one repair.
const lookInterval = 200 * time.Millisecond

// lateState is how far a runner has followed its source's changes.
type lateState struct {
	repair, partial follower
	savedAt         time.Time // when the repair position was last stored
	unsaved         bool      // repair.position is ahead of the stored one
}

// follower is one use of the source's changes.
type follower struct {
	position tso.TSO   // the changes before it have been dealt with
	nextAt   time.Time // it does nothing before then
}

// followSource repairs or previews if the source has changed, and returns when to look again.
func (r *runner) followSource(ctx context.Context, q *query, o outlook) (wakeAt time.Time, err error) {
	r.listening.Store(q.Repair != nil || q.Partial != nil)
	changedAt, now, state := tso.TSO(r.changedAt.Load()), r.Now(), &r.late
	wakeAt = latest
	owesRepair := q.Repair != nil && changedAt >= state.repair.position
	owesPartial := q.Partial != nil && changedAt >= state.partial.position
	if (owesRepair || q.Repair == nil) && (owesPartial || q.Partial == nil) {
		r.listening.Store(false) // more news would change nothing
	}
	if owesRepair || state.unsaved {
		at := later(state.repair.nextAt, r.setback(repairingLate).retryAt)
		if !owesRepair {
			at = later(at, state.savedAt.Add(saveInterval))
		}
		if !at.After(now) {
			return time.Time{}, r.afterSettling(ctx, changedAt, q, r.repair)
		}
		wakeAt = at
	}
	if owesPartial && o.due.count() == 0 && !o.waiting {
		open, err := q.schedule.Window(q.next)
		if err != nil {
			return wakeAt, err
		}
		at := later(later(state.partial.nextAt, r.setback(previewingOpen).retryAt), open.Start)
		if !at.After(now) {
			return time.Time{}, r.afterSettling(ctx, changedAt, q, r.preview)
		}
		wakeAt = earlier(wakeAt, at)
	}
	return wakeAt, nil
}

// afterSettling calls follow with a watermark that has passed a change.
func (r *runner) afterSettling(ctx context.Context, changedAt tso.TSO, q *query, follow func(context.Context, *query, tso.TSO) error) error {
	if err := r.Watermarks.WaitPast(ctx, changedAt); err != nil {
		return err
	}
	return follow(ctx, q, r.Watermarks.Watermark())
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// shift returns t moved by a number of times d, by the query's calendar.
func (q *query) shift(t time.Time, d calendar.Duration, times int64) (time.Time, error) {
	d, err := d.Mul(times)
	if err != nil {
		return time.Time{}, err
	}
	return calendar.Apply(t.In(q.schedule.Zone), d)
}
