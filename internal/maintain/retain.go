package maintain

import (
	"context"
	"slices"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/jobs"
	"github.com/cqsql/cqsql/internal/tso"
)

// retain removes the rows that are older than the table's retention, a transaction for each batch.
func (f *flight) retain(ctx context.Context) error {
	if f.policy.Retention.IsZero() {
		return nil
	}
	if f.Unfinished = f.isReprieved(); f.Unfinished {
		return nil
	}
	session, err := f.Engine.NewBackgroundSession(exec.Login{Account: owner})
	if err != nil {
		return err
	}
	defer session.Close()
	var done retention
	for first := true; first || done.Next != nil; first = false {
		var next retention
		watermark := f.Engine.Timestamps.Watermark() // before the batch's snapshot
		err := session.Do(ctx, "/* retention of "+f.table.FullName()+" */", func(st *exec.Statement) (err error) {
			next, err = f.retireBatch(st, done)
			return err
		})
		if err != nil {
			return err
		}
		jobs.FromContext(ctx).AddRows(next.Removed - done.Removed)
		done, done.since = next, watermark
	}
	f.HeldBy, f.Unfinished = done.HeldBy, done.HeldBy != "" || done.Skipped
	return nil
}

// retention is how far a run has come.
type retention struct {
	catalog.Sweep
	holds []catalog.Hold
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
	if err != nil || p.Retention.IsZero() {
		r.Next = nil
		return r, err
	}
	table, err := access.TableOf(def)
	if err == nil {
		err = checkNoChildren(tables, def)
	}
	if err != nil {
		return r, err
	}
	column, err := timeColumn(def, table.Rows(), p.Policy)
	if err != nil {
		return r, err
	}
	holds, err := f.Consumers.RowsNeeded(st, def, r.since)
	if err != nil {
		return r, err
	}
	r.holds = lowest(slices.Concat(r.holds, holds))
	st.Store().Expect(stateKey(def.ID, retain), f.encoded)
	r.Sweep, err = table.Retire(ctx, r.Sweep, column.From(p.ago(f.now, p.Retention)), r.holds)
	return r, err
}

// lowest keeps, for each column, the hold that spares the most.
func lowest(holds []catalog.Hold) (kept []catalog.Hold) {
	for _, hold := range holds {
		switch at := slices.IndexFunc(kept, func(k catalog.Hold) bool { return k.Column == hold.Column }); {
		case at < 0:
			kept = append(kept, hold)
		case hold.From < kept[at].From:
			kept[at] = hold
		}
	}
	return kept
}
