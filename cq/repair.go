package cq

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/internal/jobs"
	"github.com/cqsql/cqsql/internal/tso"
)

// saveInterval is how often a position that has only passed over harmless changes is stored.
const saveInterval = 5 * time.Second

// repair recomputes the buckets that the source's changes before watermark have
// made stale. Most changes are in windows not yet run, so it looks before it starts a job.
func (r *runner) repair(ctx context.Context, q *query, watermark tso.TSO) error {
	now, state := r.Now(), &r.late
	job := &repairJob{from: max(q.Repair.Position, state.repair.position), to: watermark, now: now, pace: newPace()}
	save := !state.savedAt.Add(saveInterval).After(now)
	state.repair.nextAt = now.Add(lookInterval)
	var owed, behind bool
	err := r.withWork(q, func(w *work) error {
		return w.transact(ctx, "look for late data", func(wr *writer) error {
			d, err := wr.debt(job.from, job.to, now, true)
			owed, behind = len(d.pieces) > 0, d.changes > 0 || state.unsaved
			if err != nil || owed || !behind || !save {
				return err
			}
			wr.Repair.Position = job.to
			return wr.save(wr.st.Store())
		})
	})
	switch {
	case isStale(err):
		return nil
	case err != nil:
		return err
	case !owed:
		state.repair.position, state.unsaved = job.to, behind && !save
		r.setBack(repairingLate, func(setback) setback { return setback{} })
	case r.perform(ctx, repairingLate, jobs.Spec{}, q, job.do) && job.moved:
		state.repair.position, state.unsaved, save = job.to, false, true
	}
	if save {
		state.savedAt = now
	}
	return nil
}

// repairJob repairs what the changes in [from, to) have made stale.
type repairJob struct {
	from, to tso.TSO
	now      time.Time
	pace     pace
	moved    bool // it has stored the position
}

func (j *repairJob) do(ctx context.Context, w *work) error {
	var owed *debt
	for done := false; !done; {
		var taken, rows int64
		err := w.transact(ctx, "repair", func(wr *writer) (err error) {
			if wr.Paused {
				return errStale
			}
			if err := wr.checkPrivileges(); err != nil {
				return err
			}
			if owed == nil {
				d, err := wr.debt(j.from, j.to, j.now, false)
				if err != nil {
					return err
				}
				owed = &d
				jobs.FromContext(ctx).SetRange(d.span.Start, d.span.End)
			}
			taken = min(j.pace.size, int64(len(owed.pieces)))
			pieces, err := wr.uncut(owed.pieces[:taken], new(time.Time))
			if err != nil {
				return err
			}
			if rows, err = wr.write(pieces...); err != nil {
				return err
			}
			if err := wr.checkStillOwed(owed); err != nil || taken < int64(len(owed.pieces)) {
				return err
			}
			// A REFRESH in between has covered more windows, whose changes may have been passed over.
			if j.moved = wr.Covered != nil && *wr.Covered == owed.covered; j.moved {
				wr.Repair.Position = j.to
			}
			return wr.complete(rows)
		})
		if j.pace.learn(taken, rows, err) {
			continue
		}
		if err != nil {
			return err
		}
		if owed.pieces = owed.pieces[taken:]; len(owed.pieces) > 0 {
			jobs.FromContext(ctx).AddRows(rows)
		}
		done = len(owed.pieces) == 0
	}
	return nil
}
