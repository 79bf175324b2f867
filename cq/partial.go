package cq

import (
	"context"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// preview writes the windows that are still open, if the source has changed since it last did.
func (r *runner) preview(ctx context.Context, q *query, watermark tso.TSO) error {
	var lastChange tso.TSO
	err := store.View(ctx, r.Store, func(reader store.Reader) error {
		for _, table := range q.watched() {
			at, err := changelog.Latest(ctx, reader, table)
			if lastChange = max(lastChange, at); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if lastChange < q.Partial.Position {
		r.late.partial.position = watermark
		return nil
	}
	now := r.Now()
	last, err := q.schedule.FirstEndingAfter(now)
	if err != nil {
		return err
	}
	open := windows{q.next, max(q.next, last)}
	span, err := q.cutter().span(open)
	if err != nil {
		return err
	}
	succeeded := r.perform(ctx, previewingOpen, jobs.Spec{RangeStart: span.Start, RangeEnd: span.End}, q, func(ctx context.Context, w *work) error {
		return w.transact(ctx, "partial result", func(wr *writer) error { return wr.writeOpen(open, now, watermark) })
	})
	if succeeded {
		r.late.partial.position = watermark
		r.late.partial.nextAt, err = q.shift(now, q.Partial.Every, 1)
	}
	return err
}

// writeOpen writes those buckets of the open windows that have begun.
func (w *writer) writeOpen(open windows, now time.Time, watermark tso.TSO) error {
	if w.next != open.First || w.Paused {
		return errStale
	}
	pieces, err := w.cutter().endedBy(open.Last).pieces(w.st.Context(), open)
	if err != nil {
		return err
	}
	toCome := func(bucket calendar.Interval) bool { return bucket.Start.After(now) }
	for i, p := range pieces {
		pieces[i] = piece{slices.DeleteFunc(p.buckets, toCome), slices.DeleteFunc(p.window, toCome)}
	}
	if !w.hasLedger() {
		w.closed = nil
	}
	if err := w.write(nil, pieces...); err != nil {
		return err
	}
	w.Partial.Position = watermark
	return w.complete()
}
