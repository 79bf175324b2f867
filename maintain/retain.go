package maintain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// retain removes the rows that are older than the table's retention, a transaction for each batch.
func (f *flight) retain(ctx context.Context) error {
	if f.Unfinished = f.isReprieved(); f.purge == nil && (f.Unfinished || f.policy.Retention.IsZero()) {
		return nil
	}
	session, err := f.Engine.NewBackgroundSession(exec.Login{Account: owner})
	if err != nil {
		return err
	}
	defer session.Close()
	var done retention
	for !done.IsOver {
		var next retention
		watermark := f.Engine.Timestamps.Watermark() // before the batch's snapshot
		err := session.Do(ctx, "/* retention of "+f.table.FullName()+" */", func(st *exec.Statement) (err error) {
			next, err = f.retireBatch(st, done)
			return err
		})
		if errors.Is(err, store.ErrGuardFailed) { // settling has changed a run meanwhile, unless the claim is lost
			next, err, watermark = done, f.commit(ctx, f.guarded()), done.since
		}
		if err != nil {
			return err
		}
		jobs.FromContext(ctx).AddRows(next.Removed - done.Removed)
		done, done.since = next, watermark
	}
	if f.purge != nil {
		f.purge.outcome = done
		return nil
	}
	f.HeldBy, f.Unfinished = done.HeldBy, done.HeldBy != "" || done.Skipped
	return nil
}

// purge is one RETAIN BEFORE.
type purge struct {
	column  timecol.Column
	before  time.Time
	outcome retention
}

// retention is how far a run has come.
type retention struct {
	table.Sweep
	edge  time.Time // at which it cuts
	holds []table.Hold
	since tso.TSO // they include the repairs owed for the changes before it
}

func (f *flight) retireBatch(st *exec.Statement, r retention) (_ retention, err error) {
	ctx, access := st.Context(), st.Catalog()
	access.ReadLatest()
	tables, err := access.Schema(ctx)
	if err != nil {
		return r, err
	}
	def, _ := schema.Find[*schema.Table](tables, f.table.Database, f.table.Name)
	if def == nil || def.ID != f.table.ID {
		return r, errTableGone
	}
	p, err := f.policyOf(def) // as it is now, so that turning retention off stops the run
	if err != nil || p.Retention.IsZero() && f.purge == nil {
		r.IsOver = true
		return r, err
	}
	table, err := access.TableOf(def)
	if err == nil {
		err = checkNoChildren(tables, def)
	}
	if err != nil {
		return r, err
	}
	goal := f.purge
	if goal == nil {
		goal = &purge{before: p.ago(f.now, p.Retention)}
		goal.column, err = timeColumn(def, table.Rows(), p.Policy)
	} else if def.ColumnNamed(goal.column.Name) < 0 {
		err = refuse("table %s no longer has a column %s", def.FullName(), goal.column.Name)
	}
	if err != nil {
		return r, err
	}
	edge, holds, err := f.Consumers.RowsNeeded(st, def, goal.column, goal.before, r.since)
	if err != nil {
		return r, err
	}
	r.edge, r.holds = edge, lowest(slices.Concat(r.holds, holds))
	st.Store().Expect(stateKey(def.ID, retain), f.encoded)
	r.Sweep, err = table.Retire(ctx, r.Sweep, goal.column, edge, r.holds)
	return r, err
}

// lowest keeps, for each column, the hold that spares the most.
func lowest(holds []table.Hold) (kept []table.Hold) {
	for _, hold := range holds {
		switch at := slices.IndexFunc(kept, func(k table.Hold) bool { return k.Column == hold.Column }); {
		case at < 0:
			kept = append(kept, hold)
		case hold.From < kept[at].From:
			kept[at] = hold
		}
	}
	return kept
}
