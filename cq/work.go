package cq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

var errStale = errors.New("the continuous query was dropped, replaced, paused or run elsewhere meanwhile")

// work is a session in which one version of a query is run, as its definer.
type work struct {
	*Manager
	planned *query
	body    *syntax.Body
	session *exec.Session
}

// withWork calls do with a session. That of a query which runs often is kept for its next job.
func (r *runner) withWork(q *query, do func(*work) error) (err error) {
	const often = time.Minute
	w := r.spare.Swap(nil)
	if w == nil || w.planned.Token != q.Token {
		w.close()
		if w, err = r.newWork(q); err != nil {
			return err
		}
	}
	w.planned = q
	err = do(w)
	if every := q.schedule.Every; err == nil && !every.IsCalendar() && every.Fixed <= often {
		w = r.spare.Swap(w)
	}
	w.close()
	return err
}

func (m *Manager) newWork(q *query) (*work, error) {
	body, err := q.parseBody()
	if err != nil {
		return nil, err
	}
	session, err := m.Engine.NewBackgroundSession(exec.Login{Account: q.Definer})
	if err != nil {
		return nil, err
	}
	session.SetCurrentDatabase(q.Schema)
	if err := errors.Join(session.Set("time_zone", q.Zone), session.Set("sql_mode", q.SQLMode)); err != nil {
		session.Close()
		return nil, err
	}
	return &work{Manager: m, planned: q, body: body, session: session}, nil
}

func (w *work) close() {
	if w != nil {
		w.session.Close()
	}
}

// transact runs do in a transaction that has first locked the query's record
// and checked its token. The writer has the record as it is then.
func (w *work) transact(ctx context.Context, purpose string, do func(*writer) error) error {
	buckets := &function.Buckets{}
	ctx = context.WithValue(context.WithValue(ctx, function.BucketsKey{}, buckets), coltype.AnyInstantKey{}, true)
	shown := fmt.Sprintf("/* %s of continuous query %s */ %s", purpose, w.planned, w.planned.Body)
	return w.session.Do(ctx, shown, func(st *exec.Statement) error {
		q, err := lockQuery(st.Context(), st.Store(), w.planned.key())
		if sqlerr.Is(err, sqlerr.NoSuchQuery) || err == nil && q.Token != w.planned.Token {
			return errStale
		}
		// With the lock held this sees every node that has written the query's buckets, so older rules never follow newer.
		if err == nil {
			err = w.CheckZoneRules(st.Context())
		}
		if err != nil {
			return err
		}
		return do(&writer{query: q, st: st, body: w.body, buckets: buckets})
	})
}

// isStale reports whether err, as a session returns it, is errStale.
func isStale(err error) bool { return err != nil && err.Error() == errStale.Error() }

// checkPrivileges is for work that may find nothing to do. The statements check them too.
func (w *writer) checkPrivileges() error {
	if _, err := w.st.Catalog().Schema(w.st.Context()); err != nil { // brings the grants up to date
		return err
	}
	return cmp.Or(
		w.st.Require(sql.PrivilegeType_Select, w.Source.Schema, w.Source.Name),
		w.st.Require(sql.PrivilegeType_Insert, w.Target.Schema, w.Target.Name),
		w.st.Require(sql.PrivilegeType_Delete, w.Target.Schema, w.Target.Name),
	)
}

// open returns a table and the position of its time column.
func (w *writer) open(t table) (*catalog.Table, int, error) {
	w.st.Catalog().ReadLatest()
	opened, err := w.st.Catalog().Table(w.st.Context(), t.Schema, t.Name)
	if err != nil {
		return nil, 0, err
	}
	if opened == nil || opened.Definition().ColumnNamed(t.Time.Name) < 0 {
		return nil, 0, sql.ErrTableColumnNotFound.New(t.String(), t.Time.Name)
	}
	return opened, opened.Definition().ColumnNamed(t.Time.Name), nil
}

// firstTime returns the time of a table's first row not before from, or latest.
// If that would cost a scan and the answer is not worth one, it returns from.
func (w *writer) firstTime(t table, from time.Time, worthScan bool) (time.Time, error) {
	opened, column, err := w.open(t)
	if err != nil || !worthScan && !opened.IsIndexed(column) {
		return from, err
	}
	least, found, err := opened.Least(w.st.Context(), column, t.Time.From(from))
	if !found {
		return latest, err
	}
	return t.Time.Instant(least), err
}

// skipEmpty returns the windows from the first that has a source or a target row.
func (w *writer) skipEmpty(due windows, worthScan bool) (windows, error) {
	window, err := w.schedule.Window(due.First)
	if err != nil {
		return due, err
	}
	first := latest
	for _, t := range []table{w.Source, w.Target} {
		if first.Before(window.End) {
			break
		}
		at, err := w.firstTime(t, window.Start, worthScan)
		if err != nil {
			return due, err
		}
		if at.Before(first) {
			first = at
		}
	}
	n, err := w.schedule.FirstEndingAfter(first)
	return windows{min(max(due.First, n), due.Last+1), due.Last}, err
}

// complete stores the progress, and makes the job's success a part of the same commit.
func (w *writer) complete(rows int64) error {
	if err := w.save(w.st.Store()); err != nil {
		return err
	}
	job := jobs.FromContext(w.st.Context())
	job.AddRows(rows)
	return job.CompleteIn(w.st.Store())
}

// pace decides how many windows or pieces one transaction takes.
type pace struct {
	size int64
	idle bool // the last batch wrote nothing
}

const (
	firstBatch      = 16
	maxBatchBuckets = 50_000
	batchRows       = 200_000 // that a batch should write at most
)

func newPace() pace { return pace{size: firstBatch} }

// take returns the first windows of due.
func (p *pace) take(q *query, due windows) windows {
	p.size = max(min(p.size, maxBatchBuckets/max(q.schedule.MaxBuckets(), 1)), 1)
	return windows{due.First, min(due.Last, due.First+p.size-1)}
}

// learn adjusts the size to how a batch went. It reports whether one that failed is worth trying in smaller parts.
func (p *pace) learn(taken, rows int64, err error) (smaller bool) {
	const factor = 4
	tooLarge := sqlerr.Is(err, sqlerr.TransactionTooLarge) || sqlerr.Is(err, sqlerr.MemoryLimit)
	switch p.idle = rows == 0; {
	case err != nil || rows > batchRows:
		p.size = max(taken/factor, 1)
	case rows < batchRows/factor && taken >= p.size:
		p.size *= factor
	}
	return tooLarge && taken > 1
}
