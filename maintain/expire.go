package maintain

import (
	"context"
	"errors"
	"math"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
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
	if filling, err := f.isBeingFilled(ctx); filling || err != nil {
		f.HeldBy, f.Unfinished = "ALTER TABLE", true
		return err
	}
	if err := tso.Forget(ctx, f.Store, last); err != nil {
		return err
	}
	batch := f.guarded()
	if err := store.View(ctx, f.Store, func(from store.Reader) error { return changelog.Expire(ctx, from, batch, f.table.ID, last) }); err != nil {
		return err
	}
	if err := f.commit(ctx, batch); err != nil {
		return err
	}

	// The spans start at the beginning, so they have what earlier runs found too little to compact.
	return errors.Join(
		f.reclaim(ctx, changelog.SpanBelow(f.table.ID, last+1), changelog.TableSpan(f.table.ID)),
		f.reclaim(ctx, changelog.StagedSpan(f.table.ID, 0, last), changelog.StagedSpan(f.table.ID, 0, math.MaxUint64)))
}

// reclaim compacts what has expired, if that is a good part of the whole.
func (f *flight) reclaim(ctx context.Context, expired, whole store.Span) error {
	dead, deadErr := f.Store.Size(ctx, expired)
	all, allErr := f.Store.Size(ctx, whole)
	if err := errors.Join(deadErr, allErr); err != nil || all == 0 || !f.forced && dead < max(all/10, worthCompacting) {
		return err
	}
	return f.Store.Compact(ctx, expired)
}

// isBeingFilled need not keep a fill from beginning: that starts from a later watermark than the history that is to go.
func (f *flight) isBeingFilled(ctx context.Context) (bool, error) {
	t := f.Engine.Txns.Begin(txn.Options{Owner: owner, Implicit: true})
	defer t.Rollback()
	statement, err := t.BeginStatement(ctx, txn.StatementOptions{})
	if err != nil {
		return false, err
	}
	defer statement.End()
	return table.IsBeingFilled(ctx, statement, f.table.ID)
}
