package cq

import (
	"context"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/store"
)

// checkChain refuses a second writer of a target, and a cycle.
func (c *creation) checkChain() error {
	view, err := c.st.Store().Latest(c.ctx)
	if err != nil {
		return err
	}
	q := c.q
	others, err := users(c.ctx, view, q.Target.ID, writes)
	switch {
	case err != nil:
		return err
	case len(others) > 0:
		return refuse("%s is already the target of continuous query %s; write INTO another table", q.Target, others[0])
	case slices.Contains(q.Tables, q.Target.ID):
		return refuse("it would read its own target, %s, which is a cycle; write INTO another table", q.Target)
	}
	for upstream := q; ; {
		if upstream, err = writerOf(c.ctx, view, upstream.Source.ID); upstream == nil {
			return err
		}
		if slices.Contains(upstream.Tables, q.Target.ID) {
			return refuse("its target, %s, leads to its own source through %s, which is a cycle", q.Target, upstream)
		}
	}
}

func (c *creation) warnOfLateUpstream() error {
	view, err := c.st.Store().Latest(c.ctx)
	if err != nil {
		return err
	}
	upstream, err := writerOf(c.ctx, view, c.q.Source.ID)
	if upstream == nil {
		return err
	}
	began := upstream.next
	if upstream.Covered != nil {
		began = min(began, upstream.Covered.First)
	}
	theirs, err := upstream.schedule.Window(began)
	if err != nil {
		return err
	}
	if ours, err := c.q.schedule.Window(c.q.next); err == nil && theirs.Start.After(ours.Start) {
		c.st.Warn(sqlerr.WrongArguments, "Upstream %[1]s began at %[2]s, later than this query's first window, which starts at %[3]s; fill the gap with REFRESH CQ %[1]s",
			upstream, calendar.FormatInstant(theirs.Start), calendar.FormatInstant(ours.Start))
	}
	return nil
}

// sourceComplete returns how far another query has finished writing q's source, or latest if none writes it.
func (q *query) sourceComplete(ctx context.Context, reader store.Reader) (time.Time, error) {
	upstream, err := writerOf(ctx, reader, q.Source.ID)
	if upstream == nil {
		return latest, err
	}
	last, err := upstream.schedule.Window(upstream.next - 1)
	return last.End, err
}

// lastReady returns the last window that has run or can run. One that has ended may still wait for its source.
func (w *writer) lastReady(now time.Time) (int64, error) {
	view, err := w.st.Store().Latest(w.st.Context())
	if err != nil {
		return 0, err
	}
	complete, err := w.sourceComplete(w.st.Context(), view)
	if err != nil {
		return 0, err
	}
	last, err := lastEnded(w.schedule, earlier(now, complete))
	if w.Covered != nil {
		last = max(last, w.Covered.Last)
	}
	return last, err
}
