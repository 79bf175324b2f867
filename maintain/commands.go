package maintain

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	syntax "github.com/cqsql/cqsql/sql"
)

// handleTableCommands serves CHECK, ANALYZE and OPTIMIZE TABLE.
func (m *Manager) handleTableCommands() {
	var columns sql.Schema
	for _, name := range []string{"Table", "Op", "Msg_type", "Msg_text"} {
		columns = append(columns, &sql.Column{Name: name, Type: types.Text})
	}
	exec.Handle(m.Engine, exec.Handler[*syntax.TableCommand]{Columns: columns, Run: func(st *exec.Statement, command *syntax.TableCommand) error {
		st.Catalog().ReadLatest()
		for _, name := range command.Tables {
			if err := m.runTableCommand(st, command.Verb, name); err != nil {
				return err
			}
		}
		return nil
	}})
}

// runTableCommand reports what is wrong with a table in rows, as MySQL does, so that the next table is still done.
func (m *Manager) runTableCommand(st *exec.Statement, verb syntax.TableVerb, name syntax.Name) error {
	database, err := st.Database(name.Schema)
	if err == nil {
		err = st.Require(sql.PrivilegeType_Select, database, name.Name)
	}
	if err == nil && verb != syntax.Check {
		err = st.Require(sql.PrivilegeType_Insert, database, name.Name)
	}
	if err != nil {
		return err
	}
	fullName := database + "." + name.Name
	report := func(kind, text string) error { return st.AddRow(sql.Row{fullName, string(verb), kind, text}) }
	table, err := st.Catalog().Table(st.Context(), database, name.Name)
	switch {
	case err != nil:
		return err
	case table == nil:
		return errors.Join(report("Error", "Table '"+fullName+"' doesn't exist"), report("status", "Operation failed"))
	}
	switch err := m.applyVerb(st, verb, table); {
	case errors.Is(err, codec.ErrCorrupt):
		return errors.Join(report("Error", err.Error()), report("error", "Corrupt"))
	case err != nil:
		return err
	}
	return report("status", "OK")
}

func (m *Manager) applyVerb(st *exec.Statement, verb syntax.TableVerb, table *catalog.Table) error {
	switch verb {
	case syntax.Check:
		return table.Verify(st.Context())
	case syntax.Optimize:
		if !table.Temporary {
			if err := m.settleTable(st.Context(), table.Definition(), chunk.OneRun, nil); err != nil && !errors.Is(err, chunk.ErrUnreadable) {
				return err
			}
		}
		if err := m.Engine.Catalog.Tables.Compact(st.Context(), table.Definition()); err != nil {
			return err
		}
	}
	return table.Analyze(st.Context())
}
