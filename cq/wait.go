package cq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// WAIT FOR does the work itself, in a job for each query. So it waits out no rest and no retry, works on any node, and meets the cause of a failure.

func (m *Manager) waitFor(st *exec.Statement, stmt *syntax.WaitForCQ) error {
	k, denied := authorize(st, stmt.Name)
	if k == "" {
		return denied
	}
	q, err := m.current(st.Context(), k)
	if denied != nil && (q == nil || st.Require(sql.PrivilegeType_Select, q.Target.Schema, q.Target.Name) != nil) {
		return denied
	}
	if err = cmp.Or(err, st.RefuseUnderTableLocks()); err != nil {
		return err
	}
	if err := m.catchUp(st.Context(), k, st.Session().Account(), true); err != nil {
		return err
	}
	if _, err := q.parseBody(); err == nil {
		_, _ = m.runnerOf(k).summarize(st.Context(), q, false) // which only makes readers quicker
	}
	return context.Cause(st.Context())
}

// CatchUpReaders has the queries that read a table pay what they owe. One that cannot goes on holding its rows.
func (m *Manager) CatchUpReaders(ctx context.Context, def *schema.Table, by kill.Account) error {
	var keys []key
	err := store.View(ctx, m.Store, func(reader store.Reader) (err error) {
		keys, err = users(ctx, reader, def.ID, reads)
		return err
	})
	for _, k := range keys {
		_ = m.catchUp(ctx, k, by, false)
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (m *Manager) current(ctx context.Context, k key) (q *query, err error) {
	err = store.View(ctx, m.Store, func(reader store.Reader) (err error) {
		q, err = load(ctx, reader, k)
		return err
	})
	return q, err
}

// catchUp brings a query and those that feed it up to now. If patient, it waits for the runs that an end offset puts off.
func (m *Manager) catchUp(ctx context.Context, k key, by kill.Account, patient bool) error {
	for until := m.Now(); ; {
		var chain []*query
		err := store.View(ctx, m.Store, func(reader store.Reader) error {
			q, err := load(ctx, reader, k)
			if err == nil {
				chain, err = q.feeders(ctx, reader)
			}
			chain = append(chain, q)
			return err
		})
		var againAt time.Time
		for i := 0; i < len(chain) && err == nil && againAt.IsZero(); i++ {
			againAt, err = m.catchUpOne(ctx, chain[i], by, until)
		}
		if err != nil || againAt.IsZero() || !patient {
			return err
		}
		const longest = 5 * time.Second // as it may be paused or replaced meanwhile
		select {
		case <-time.After(min(againAt.Sub(m.Now()), longest)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// catchUpOne returns when to begin again, or zero if the query has caught up.
func (m *Manager) catchUpOne(ctx context.Context, q *query, by kill.Account, until time.Time) (againAt time.Time, err error) {
	const moment = 20 * time.Millisecond
	if q.Paused {
		return againAt, sqlerr.New(sqlerr.WrongArguments, "Continuous query %[1]s is paused: ALTER CQ %[1]s RESUME", q)
	}
	r, c := m.runnerOf(q.key()), &catchingUp{settlement: newSettlement(), until: until, pace: newPace(), since: math.MaxUint64}
	job, err := r.submit(awaiting, jobs.Spec{Owner: by}, q, c.do)
	if err != nil {
		return againAt, err
	}
	if err = job.Wait(ctx); err == nil {
		r.forgive()
		m.peers.redefined(string(q.key()), 0)
		return c.againAt, nil
	}
	job.Kill() // if it is the statement that was stopped
	<-job.Done()
	if ctx.Err() != nil {
		return againAt, err
	}
	if errors.Is(err, errStale) || r.isSuspended() {
		return m.Now().Add(moment), nil
	}
	if now, _ := m.current(ctx, q.key()); now == nil || now.Token != q.Token || now.Paused {
		return m.Now().Add(moment), nil
	}
	failure := engineerr.Explain(err)
	return againAt, sqlerr.New(failure.Code, "Continuous query %s cannot catch up: %s", q, failure.Message)
}

// catchingUp is the job that brings one query up to an instant.
type catchingUp struct {
	*settlement
	until   time.Time
	pace    pace
	since   tso.TSO // the debts of later changes are not its concern
	againAt time.Time
}

func (c *catchingUp) do(ctx context.Context, w *work) error {
	for ran := true; ran; {
		var batch windows
		var written, rows int64
		err := w.transact(ctx, "wait", func(wr *writer) error {
			o, err := wr.currentOutlook(wr.st.Context(), wr.reader, wr.now)
			if ran = o.due.count() > 0 && !o.execution.After(later(c.until, c.lastRun(wr))); !ran || err != nil {
				return err
			}
			batch, err = (&scheduledRun{due: o.due, pace: c.pace}).write(wr, w.Now, nil)
			if written, rows = wr.written, wr.computed; err != nil {
				return err
			}
			return wr.store()
		})
		if !c.pace.learn(batch.count(), rows, err) && err != nil {
			return err
		}
		if ran && err == nil {
			jobs.FromContext(ctx).AddRows(written)
			w.wakeReaders(w.planned.Target.ID)
		}
	}
	for done := false; !done; {
		var turn turn
		err := w.transact(ctx, "wait", func(wr *writer) (err error) {
			if turn, err = c.pay(wr); err != nil {
				return err
			}
			if done = turn.isLast; done {
				return wr.complete()
			}
			return c.keep(wr)
		})
		if err == nil {
			c.since = min(c.since, *turn.position())
		}
		if err = c.learn(ctx, w, turn, err); err != nil {
			return err
		}
	}
	return nil
}

// lastRun returns when the last window that has ended by the instant is due. The error is the outlook's too.
func (c *catchingUp) lastRun(w *writer) time.Time {
	n, _ := lastEnded(w.schedule, c.until)
	at, _ := w.schedule.Execution(n)
	return at
}

func (c *catchingUp) pay(w *writer) (turn, error) {
	complete, err := w.sourceComplete(w.st.Context(), w.reader)
	if err != nil {
		return turn{}, err
	}
	until := earlier(c.until, complete)
	if c.since == math.MaxUint64 && c.carried == nil {
		if err := errors.Join(w.takeChanges(), w.coverEnded(until)); err != nil {
			return turn{}, err
		}
	}
	t, err := c.takeTurn(w, false, func(d debt) bool { return d.Since <= c.since })
	if err != nil || !t.isLast {
		return t, err
	}
	if behind, err := w.upstreamCanPay(c.until); err != nil || behind {
		c.againAt = w.now // it has been replaced since it caught up
		return t, err
	}
	last, err := lastEnded(w.schedule, until)
	if err == nil && last >= w.next && !w.followsAll() {
		c.againAt, err = w.schedule.Execution(w.next)
	}
	return t, err
}

// upstreamCanPay reports whether the query that writes the source owes history before an instant, and need not wait for its own source.
func (w *writer) upstreamCanPay(until time.Time) (bool, error) {
	upstream, err := writerOf(w.st.Context(), w.reader, w.Source.ID)
	if upstream == nil {
		return false, err
	}
	ready, err := upstream.payableUntil(w.st.Context(), w.reader)
	return upstream.Owed.first(missing).Before(earlier(until, ready)), err
}
