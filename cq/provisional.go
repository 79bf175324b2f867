package cq

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store"
	syntax "github.com/cqsql/cqsql/sql"
)

// A query that needs a ledger is provisional if it is created while some node could not read one. It runs by the
// older rules until all can, and then catches up. The mark is on its token, as such nodes drop fields that they do not know.
const provisionalMark = "+ledger"

func (q *query) isProvisional() bool { return strings.HasSuffix(q.Token, provisionalMark) }

// chooseFormat takes the newest that every node can read.
func (c *creation) chooseFormat() (err error) {
	q := c.q
	var lacking string
	if q.Format, lacking, err = c.newestFormat(c.st); err != nil || q.hasLedger() {
		return err
	}
	switch fill := q.body.Fill; {
	case q.Format == fixedFormat && !q.fitsFormat1():
		return refuse("calendar durations need %s", lacking)
	case c.stmt.RepairExcept != nil || fill.For != nil:
		return refuse("EXCEPT and FILL FOR need %s", lacking)
	case q.Repair != nil || fill.Kind != syntax.NoFill:
		q.Token += provisionalMark
		c.st.Warn(sqlerr.WrongArguments, "History, joined tables and FILL across windows wait for %s", lacking)
	}
	return nil
}

// newestFormat also says what the next one lacks. The statement commits only if no node that lacks more joins meanwhile.
func (m *Manager) newestFormat(st *exec.Statement) (format int, lacking string, err error) {
	view, err := st.Store().Latest(st.Context())
	if err != nil {
		return 0, "", err
	}
	for i, capability := range []string{CalendarCapability, LedgerCapability} {
		nodes, unchanged, err := m.Lacking(st.Context(), view, capability)
		if err != nil || len(nodes) > 0 {
			return fixedFormat + i, "capability " + capability + ", which these nodes lack: " + strings.Join(nodes, ", "), err
		}
		for _, guard := range unchanged {
			st.Store().Expect(guard.Key, guard.Value)
		}
	}
	return ledgerFormat, "", nil
}

// canPromote reports whether a query need be provisional no longer.
func (m *Manager) canPromote(ctx context.Context, reader store.Reader, q *query) bool {
	return q.isProvisional() && !slices.ContainsFunc([]string{CalendarCapability, LedgerCapability}, func(capability string) bool {
		nodes, _, err := m.Lacking(ctx, reader, capability)
		return err != nil || len(nodes) > 0
	})
}

// promote gives a provisional query its ledger, with all of history owed.
func (r *runner) promote(ctx context.Context, q *query) error {
	return ignoreStale(r.withWork(q, func(w *work) error {
		return w.transact(ctx, "upgrade", func(wr *writer) (err error) {
			q := wr.query
			c := &creation{Manager: r.Manager, st: wr.st, ctx: wr.st.Context(), q: q, old: new(*q)}
			began, beganErr := q.firstCovered()
			if q.Format, _, err = r.newestFormat(wr.st); err != nil || beganErr != nil || !q.hasLedger() {
				return errors.Join(err, beganErr)
			}
			q.Token, q.Fixed, q.Began = rand.Text(), nil, wr.now.UTC()
			_, err = c.rewrite(q.Body)
			if err = errors.Join(err, c.keepRecords()); err == nil && q.followsAll() {
				err = errors.Join(c.oweHistory(wr), c.findJoined())
				q.Inherited = stretches{interval(beginning, began)}
			}
			if err != nil {
				return err
			}
			r.announce(wr.st.Store(), q.key(), c.old, q)
			return q.save(wr.st.Store())
		})
	}))
}

// firstCovered returns the start of the first window that has run, or else of the next.
func (q *query) firstCovered() (time.Time, error) {
	first := q.next
	if q.Covered != nil {
		first = min(first, q.Covered.First)
	}
	window, err := q.schedule.Window(first)
	return window.Start, err
}

// unreadHistory returns the time of the oldest row that a provisional query will read once it is promoted, or latest.
func (q *query) unreadHistory(st *exec.Statement, s scene) (time.Time, error) {
	if !q.isProvisional() || q.Repair == nil {
		return latest, nil
	}
	began, beganErr := q.firstCovered()
	oldest, err := (&writer{query: q, scene: s, st: st}).firstTime(q.Source, earliest, true)
	if !oldest.Before(began) {
		oldest = latest
	}
	return oldest, errors.Join(err, beganErr)
}
