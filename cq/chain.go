package cq

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// feeders returns the queries that write what q reads, however indirectly, each after those that feed it.
func (q *query) feeders(ctx context.Context, reader store.Reader) (all []*query, err error) {
	visited := map[codec.TableID]bool{q.Target.ID: true}
	var visit func(*query) error
	visit = func(fed *query) error {
		for _, table := range fed.Tables {
			if visited[table] {
				continue
			}
			visited[table] = true
			feeder, err := writerOf(ctx, reader, table)
			if feeder != nil {
				err = visit(feeder)
				all = append(all, feeder)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err = visit(q)
	return all, err
}

// checkChain refuses a second writer of a target, a cycle, and buckets that do not nest.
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
	feeders, err := q.feeders(c.ctx, view)
	for _, feeder := range feeders {
		if err == nil && slices.Contains(feeder.Tables, q.Target.ID) {
			err = refuse("its target, %s, leads back to what it reads through %s, which is a cycle", q.Target, feeder)
		}
	}
	if err != nil {
		return err
	}
	inner, err := levelBefore(q, feeders)
	if q.body.Aggregates {
		err, inner = cmp.Or(err, c.checkNesting(inner, q)), q
	}
	if err != nil {
		return err
	}
	return c.checkLevelsAfter(view, q, inner)
}

// goesByStamps reports whether a query's time is the stamp of another's rows.
func (q *query) goesByStamps(of *query) bool {
	return q.Source.ID == of.Target.ID && q.Source.Time.Name == of.Target.Time.Name
}

// levelBefore returns the query whose buckets are the rows of q's source, perhaps through copies, or nil.
func levelBefore(q *query, feeders []*query) (*query, error) {
	at := slices.IndexFunc(feeders, q.goesByStamps)
	if at < 0 {
		return nil, nil
	}
	if body, err := feeders[at].parseBody(); err != nil || body.Aggregates {
		return feeders[at], err
	}
	return levelBefore(feeders[at], feeders)
}

// checkLevelsAfter checks those that read q's target, whose rows are inner's buckets.
func (c *creation) checkLevelsAfter(view store.Reader, q, inner *query) error {
	readers, err := loadUsers(c.ctx, view, q.Target.ID, reads)
	for _, reader := range readers {
		switch {
		case err != nil || !reader.goesByStamps(q):
		case reader.body.Aggregates:
			err = c.checkNesting(inner, reader)
		default:
			err = c.checkLevelsAfter(view, reader, inner)
		}
	}
	return err
}

func (c *creation) warnOfLateUpstream() error {
	view, err := c.st.Store().Latest(c.ctx)
	if err != nil {
		return err
	}
	upstream, err := writerOf(c.ctx, view, c.q.Source.ID)
	if upstream == nil || upstream.followsAll() || upstream.isProvisional() {
		return err
	}
	theirs, err := upstream.firstCovered()
	if err != nil {
		return err
	}
	if ours, err := c.q.schedule.Window(c.q.next); err == nil && theirs.After(ours.Start) {
		c.st.Warn(sqlerr.WrongArguments, "Upstream %[1]s began at %[2]s, later than this query's first window, which starts at %[3]s; fill the gap with REFRESH CQ %[1]s",
			upstream, calendar.FormatInstant(theirs), calendar.FormatInstant(ours.Start))
	}
	return nil
}

// sourceComplete returns how far another query has written q's source for the first time, or latest if none writes it.
func (q *query) sourceComplete(ctx context.Context, reader store.Reader) (time.Time, error) {
	upstream, err := writerOf(ctx, reader, q.Source.ID)
	if upstream == nil {
		return latest, err
	}
	covered, err := upstream.coveredUntil()
	return earlier(covered, upstream.Owed.first(missing)), err
}

// payableUntil returns the stamp before which owed buckets can be computed: a bucket waits while its source's history is filled in.
func (q *query) payableUntil(ctx context.Context, reader store.Reader) (time.Time, error) {
	complete, err := q.sourceComplete(ctx, reader)
	if err != nil || !q.hasLedger() || !complete.Before(latest) {
		return latest, err
	}
	if covered, err := q.coveredUntil(); err != nil || !complete.Before(covered) {
		return latest, err
	}
	open, err := q.around(complete)
	return open.Start, err
}

// lastReady returns the last window that has run or can run. One that has ended may still wait for its source.
func (w *writer) lastReady() (int64, error) {
	complete, err := w.sourceComplete(w.st.Context(), w.reader)
	if err != nil {
		return 0, err
	}
	last, err := lastEnded(w.schedule, earlier(w.now, complete))
	if w.Covered != nil {
		last = max(last, w.Covered.Last)
	}
	return last, err
}
