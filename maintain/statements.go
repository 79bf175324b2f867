package maintain

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

func (m *Manager) handleStatements() {
	m.handleTableCommands()
	exec.Handle(m.Engine, exec.Handler[*syntax.SetMaintenance]{Effect: parse.Defines, Run: m.setPolicy})
	exec.Handle(m.Engine, exec.Handler[*syntax.MaintainTable]{
		Effect: parse.Defines, Columns: sql.Schema{{Name: "JOB_ID", Type: exec.IDType}}, Run: m.maintain,
	})
}

// alterable returns a stored table that the account may alter.
func alterable(st *exec.Statement, tables *schema.Schema, name syntax.Name) (*schema.Table, error) {
	database, err := st.Database(name.Schema)
	if err == nil {
		err = st.Require(sql.PrivilegeType_Alter, database, name.Name)
	}
	if err != nil {
		return nil, err
	}
	def, found := schema.Find[*schema.Table](tables, database, name.Name)
	_, isView := schema.Find[*schema.View](tables, database, name.Name)
	switch {
	case st.Catalog().IsTemporary(database, name.Name), isView:
		return nil, refuse("%s.%s is a view or a temporary table, and those have none", database, name.Name)
	case !found:
		return nil, sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database, name.Name)
	}
	return def, nil
}

func (m *Manager) setPolicy(st *exec.Statement, stmt *syntax.SetMaintenance) error {
	tables, err := st.Catalog().Schema(st.Context())
	if err != nil {
		return err
	}
	def, err := alterable(st, tables, stmt.Table)
	if err != nil {
		return err
	}
	table, err := st.Catalog().TableOf(def)
	if err != nil {
		return err
	}
	p, err := amended(def, table.Rows(), stmt, st.Session().Zone().Location().String())
	if err == nil && !p.Retention.IsZero() && (stmt.Retention != nil || stmt.TimeColumn != "" || stmt.TimeUnit != 0) {
		if err = st.Require(sql.PrivilegeType_Delete, def.Database, def.Name); err == nil {
			err = cmp.Or(checkNoChildren(tables, def), m.warnOfReprieve(st, def))
		}
	}
	if err != nil {
		return err
	}
	st.Store().MarkEssential()
	return table.SetPolicy(st.Context(), p)
}

func (m *Manager) maintain(st *exec.Statement, stmt *syntax.MaintainTable) error {
	// Not the statement's own schema, whose snapshot would keep what the jobs delete from being compacted.
	tables, err := m.Engine.Catalog.Schema(st.Context())
	if err != nil {
		return err
	}
	def, err := alterable(st, tables, stmt.Table)
	if err != nil {
		return err
	}
	if err := st.RefuseUnderTableLocks(); err != nil && !stmt.NoWait {
		return err
	}
	if !stmt.Before.IsZero() {
		return m.retainBefore(st, tables, def, stmt)
	}
	asked, retains := activities, !def.Maintenance.Retention.IsZero()
	if stmt.Activity != "" {
		asked = []activity{activity(stmt.Activity)}
	}
	if activity(stmt.Activity) == retain || retains && stmt.Activity == "" {
		if err := st.Require(sql.PrivilegeType_Delete, def.Database, def.Name); err != nil {
			return err
		}
		switch {
		case !retains:
			st.Warn(sqlerr.WrongArguments, "The retention of %s is off, so no row is removed", def.FullName())
		case stmt.Activity == "":
			err = m.warnOfReprieve(st, def)
		default:
			err = m.liftReprieve(st.Context(), def.ID)
		}
		if retains && !stmt.NoWait && err == nil {
			err = m.Consumers.CatchUpReaders(st.Context(), def, st.Session().Account())
		}
	}
	ids := map[activity]kill.ID{}
	for _, a := range []activity{retain, settle, expire, cleanup, compact, analyze} { // each may leave work for the next
		if slices.Contains(asked, a) && err == nil {
			ids[a], err = m.demand(st.Context(), def, a, st.Session().Account(), !stmt.NoWait)
		}
	}
	for i := 0; i < len(asked) && err == nil; i++ {
		err = st.AddRow(sql.Row{ids[asked[i]].String()})
	}
	return err
}

const lookAgain = 50 * time.Millisecond // at a claim of another node's

// demand runs an activity, after any job that is in flight. Without wait, it returns that job instead.
func (m *Manager) demand(ctx context.Context, def *schema.Table, a activity, by kill.Account, wait bool) (kill.ID, error) {
	for {
		f, found, err := m.start(ctx, def, a, request{by: &by})
		switch {
		case err != nil:
			return kill.ID{}, err
		case f != nil && wait:
			return f.job.ID(), f.await(ctx)
		case f != nil:
			return f.job.ID(), nil
		}
		var ended <-chan struct{}
		if found.Claim != nil {
			if ours := m.flights.find(found.Claim.Key); ours != nil {
				ended, found.Job = ours.ended, ours.job.ID()
			}
			if !wait && !found.Job.IsZero() {
				return found.Job, nil
			}
		}
		select {
		case <-ended:
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return kill.ID{}, context.Cause(ctx)
		}
	}
}

// await stops the job if the statement that waits for it is stopped.
func (f *flight) await(ctx context.Context) error {
	err := f.job.Wait(ctx)
	f.job.Kill()
	<-f.ended
	return err
}
