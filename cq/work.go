package cq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
	syntax "github.com/cqsql/cqsql/sql"
)

var errStale = errors.New("the continuous query was dropped, replaced, paused or run elsewhere meanwhile")

const concatLimit, longestConcat = "group_concat_max_len", uint64(math.MaxInt32)

// work is a session in which one version of a query is run, as its definer.
type work struct {
	*Manager
	runner  *runner
	planned *query
	body    *syntax.Body
	session *exec.Session
	buckets function.Buckets // which the plans that the session keeps read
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
	w.planned, w.runner = q, r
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
	// Whatever the server's defaults, a run reads one snapshot, and cuts nothing short.
	for name, value := range map[string]coltype.Value{
		"time_zone": q.Zone, "sql_mode": strings.TrimPrefix(q.SQLMode+",STRICT_ALL_TABLES", ","), "transaction_isolation": "REPEATABLE-READ",
		concatLimit: longestConcat, "sql_select_limit": uint64(math.MaxUint64), "sql_safe_updates": "OFF", variable.UseRollups: "OFF",
	} {
		if err := session.Set(name, value); err != nil {
			session.Close()
			return nil, err
		}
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
	buckets := &w.buckets
	defer func() { *buckets = function.Buckets{} }()
	ctx = context.WithValue(context.WithValue(ctx, function.BucketsKey{}, buckets), coltype.AnyInstantKey{}, true)
	shown := fmt.Sprintf("/* %s of continuous query %s */ %s", purpose, w.planned, w.planned.Body)
	return w.session.Do(ctx, shown, func(st *exec.Statement) error {
		encoded, err := lockRecord(st.Context(), st.Store(), w.planned.key())
		if err != nil {
			return err
		}
		q, err := w.runner.decodeStored(encoded)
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
		q.body = w.body
		wr := &writer{query: q, runner: w.runner, st: st, buckets: buckets, now: w.Now(), watermark: w.Watermarks.Watermark(), start: w.runner.cursorOf(q)}
		if err := wr.fixScene(); err != nil {
			return err
		}
		return do(wr)
	})
}

// fixScene takes the snapshot that the transaction's SELECTs will read too.
func (w *writer) fixScene() (err error) {
	ctx := w.st.Context()
	w.st.Catalog().ForgetSchema()
	if w.tables, err = w.st.Catalog().Schema(ctx); err != nil {
		return err
	}
	if w.reader, err = w.st.Store().Consistent(ctx); err == nil {
		w.closed, err = w.purged(ctx, w.scene)
	}
	return err
}

// takeChanges owes what the changes so far have made stale, and counts those that are ignored. It comes
// before anything that covers more time, as a change to time that is not covered is passed over.
func (w *writer) takeChanges() error {
	s := &survey{query: w.query, scene: w.scene, now: w.now, watermark: w.watermark, from: w.start}
	if err := s.run(w.st.Context()); err != nil {
		return err
	}
	return s.apply(w.st.Context())
}

// passChanges is takeChanges for work that will not pay for them. Without a ledger, it leaves those that would be owed.
func (w *writer) passChanges() error {
	if w.hasLedger() || w.Repair == nil {
		return w.takeChanges()
	}
	s := &survey{query: w.query, scene: w.scene, now: w.now, watermark: w.watermark, from: w.start, enough: func(s *survey) bool { return !s.stale.isEmpty() }}
	if err := s.run(w.st.Context()); err != nil || !s.stale.isEmpty() {
		return err
	}
	return s.apply(w.st.Context())
}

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
func (w *writer) open(t timedTable) (*catalog.Table, int, error) {
	def, column, err := w.timed(t)
	if err != nil {
		return nil, 0, err
	}
	opened, err := w.st.Catalog().TableOf(def)
	return opened, column, err
}

// firstTime returns the time of a table's first row not before from, or latest.
// If that would cost a scan and the answer is not worth one, it returns from.
func (w *writer) firstTime(t timedTable, from time.Time, worthScan bool) (time.Time, error) {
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

// skipEmpty returns the windows from the first in which, from some time on, there may be a row to write or to delete.
func (w *writer) skipEmpty(due windows, from time.Time, worthScan bool) (windows, error) {
	window, err := w.schedule.Window(due.First)
	from, first := later(from, window.Start), latest
	finders := []func() (time.Time, error){
		func() (time.Time, error) { return w.firstTime(w.Source, from, worthScan) },
		func() (time.Time, error) { return w.firstTime(w.Target, from, worthScan) },
	}
	if w.Points != "" {
		finders = append(finders, func() (time.Time, error) { return w.firstFilled(from) })
	}
	if w.Tails != "" {
		finders = append(finders, func() (time.Time, error) { return w.firstTail(from) })
	}
	for i := 0; i < len(finders) && !first.Before(window.End) && err == nil; i++ {
		var at time.Time
		at, err = finders[i]()
		first = earlier(first, at)
	}
	if err != nil {
		return due, err
	}
	n, err := w.schedule.FirstEndingAfter(first)
	return windows{min(max(due.First, n), due.Last+1), due.Last}, err
}

// store saves the progress.
func (w *writer) store() error {
	if err := w.checkUnmoved(); err != nil {
		return err
	}
	encoded, err := w.encode()
	if err != nil {
		return err
	}
	w.runner.remember(w.query, encoded)
	return w.st.Store().Put(w.key().stored(), encoded)
}

// checkUnmoved has all done again if a table has been rebuilt since the snapshot, as its rows were then looked for in the wrong place.
func (w *writer) checkUnmoved() error {
	if w.target == nil {
		return nil
	}
	w.st.Catalog().ForgetSchema()
	now, err := w.st.Catalog().Schema(w.st.Context())
	if err == nil && now != w.tables && w.hasMoved(now) {
		return txn.ErrRestart
	}
	return err
}

func (w *writer) hasMoved(now *schema.Schema) bool {
	for then := range schema.All[*schema.Table](w.tables) {
		if then.ID == w.Target.ID || slices.Contains(w.Tables, then.ID) {
			if def, _ := schema.Find[*schema.Table](now, then.Database, then.Name); def == nil || !slices.Equal(def.Spaces(), then.Spaces()) {
				return true
			}
		}
	}
	return false
}

// complete stores the progress, and makes the job's success a part of the same commit.
func (w *writer) complete() error {
	if err := w.store(); err != nil {
		return err
	}
	job := jobs.FromContext(w.st.Context())
	job.AddRows(w.written)
	return job.CompleteIn(w.st.Store())
}

// pace decides how many windows or pieces one transaction takes.
type pace struct {
	size int64
	idle bool // the last batch wrote nothing
}

const (
	// longestTurn is how long work that is not scheduled tries to keep the record's lock at most.
	longestTurn     = 250 * time.Millisecond
	firstBatch      = 16
	maxBatchBuckets = 50_000
	batchRows       = 200_000 // that a batch should compute at most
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
