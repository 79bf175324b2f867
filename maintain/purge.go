package maintain

import (
	"cmp"
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store"
	syntax "github.com/cqsql/cqsql/sql"
)

// retainBefore runs retention once, up to an instant.
func (m *Manager) retainBefore(st *exec.Statement, tables *schema.Schema, def *schema.Table, stmt *syntax.MaintainTable) error {
	ctx, zone, by := st.Context(), st.Session().Zone().Location(), st.Session().Account()
	if err := cmp.Or(st.Require(sql.PrivilegeType_Delete, def.Database, def.Name), checkNoChildren(tables, def)); err != nil {
		return err
	}
	text, err := st.Text(stmt.Before)
	if err != nil {
		return err
	}
	goal := &purge{}
	if goal.column, err = m.columnToPurgeBy(ctx, def, zone); err != nil {
		return err
	}
	if goal.column.Kind == timecol.Local { // so that it compares as in a WHERE
		zone = goal.column.Zone().Location()
	}
	if goal.before, err = calendar.ParseInstant(text, zone); err != nil {
		return refuse("RETAIN BEFORE: %v", err)
	}
	if !stmt.NoWait {
		if err := m.Consumers.CatchUpReaders(ctx, def, by); err != nil {
			return err
		}
	}
	f, err := m.startAlone(ctx, def, request{by: &by, purge: goal})
	if err == nil && !stmt.NoWait {
		if err = f.await(ctx); err == nil {
			goal.warn(st, def)
		}
	}
	if err != nil {
		return err
	}
	return st.AddRow(sql.Row{f.job.ID().String()})
}

// startAlone waits for the RETAIN that is in flight, which goes by another instant.
func (m *Manager) startAlone(ctx context.Context, def *schema.Table, r request) (*flight, error) {
	for {
		if f, _, err := m.start(ctx, def, retain, r); f != nil || err != nil {
			return f, err
		}
		select {
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// columnToPurgeBy returns the policy's, or else that of a query, or else the only one.
func (m *Manager) columnToPurgeBy(ctx context.Context, def *schema.Table, zone *time.Location) (column timecol.Column, err error) {
	rows, err := def.Rows()
	if err != nil {
		return column, err
	}
	policy := def.Maintenance
	if def.ColumnWithID(policy.TimeColumn) >= 0 {
		return timeColumn(def, rows, policy)
	}
	var read *timecol.Column
	err = store.View(ctx, m.Store, func(reader store.Reader) (err error) {
		read, err = m.Consumers.TimeColumnOf(ctx, reader, def.ID)
		return err
	})
	if read != nil || err != nil {
		return *cmp.Or(read, &column), err
	}
	name, err := onlyTimeColumn(def, rows)
	if err != nil {
		return column, err
	}
	return timeColumn(def, rows, schema.Policy{TimeColumn: def.Columns[def.ColumnNamed(name)].ID, Zone: zone.String()})
}

// warn says why rows before the instant are left.
func (p *purge) warn(st *exec.Statement, def *schema.Table) {
	if edge := p.outcome.edge; edge.Before(p.before) {
		st.Warn(sqlerr.WrongArguments, "%s is cut at %s, as far as the buckets of its continuous queries allow", def.FullName(), calendar.FormatInstant(edge.In(p.before.Location())))
	}
	if by := p.outcome.HeldBy; by != "" {
		st.Warn(sqlerr.WrongArguments, "Some of the rows are left, as continuous query %s has yet to read them", by)
	}
	if p.outcome.Skipped {
		st.Warn(sqlerr.WrongArguments, "Some of the rows are left, as a transaction has them locked")
	}
}
