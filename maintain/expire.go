package maintain

import (
	"context"
	"errors"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// expire drops the history that is old enough, and that no continuous query needs.
func (f *flight) expire(ctx context.Context) error {
	w, err := f.measureWear(ctx) // which could not be done afterwards
	if err != nil {
		return err
	}
	var last tso.TSO
	err = store.View(ctx, f.Store, func(from store.Reader) error {
		needed, by, err := f.Consumers.ChangesNeeded(ctx, from, f.table.ID)
		if err != nil {
			return err
		}
		if last, err = changelog.LastBelow(ctx, from, f.table.ID, min(w.Until, tso.FromTime(f.policy.ago(f.Now(), f.policy.history))+1)); last >= needed {
			f.HeldBy, f.Unfinished = by, true
			last, err = changelog.LastBelow(ctx, from, f.table.ID, needed)
		}
		return err
	})
	if err != nil || last == 0 {
		return err
	}
	if err := tso.Forget(ctx, f.Store, last); err != nil {
		return err
	}
	batch := f.guarded()
	changelog.Expire(batch, f.table.ID, last)
	if err := f.commit(ctx, batch); err != nil {
		return err
	}
	// The span starts at the beginning, so it has what earlier runs found too little to compact.
	expired := changelog.SpanBelow(f.table.ID, last+1)
	dead, deadErr := f.Store.Size(ctx, expired)
	all, allErr := f.Store.Size(ctx, changelog.TableSpan(f.table.ID))
	if err := errors.Join(deadErr, allErr); err != nil || !f.forced && dead < max(all/10, worthCompacting) {
		return err
	}
	return f.Store.Compact(ctx, expired)
}
