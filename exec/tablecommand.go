package exec

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	syntax "github.com/cqsql/cqsql/sql"
)

func (e *Engine) handleTableCommands() {
	var columns sql.Schema
	for _, name := range []string{"Table", "Op", "Msg_type", "Msg_text"} {
		columns = append(columns, &sql.Column{Name: name, Type: types.Text})
	}
	Handle(e, Handler[*syntax.TableCommand]{Columns: columns, Run: func(st *Statement, command *syntax.TableCommand) error {
		st.access.ReadLatest()
		for _, name := range command.Tables {
			if err := st.runTableCommand(command.Verb, name); err != nil {
				return err
			}
		}
		return nil
	}})
}

// runTableCommand reports what is wrong with a table in rows, as MySQL does, so that the next table is still done.
func (st *Statement) runTableCommand(verb syntax.TableVerb, name syntax.Name) error {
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
	table, err := st.access.Table(st.ctx, database, name.Name)
	switch {
	case err != nil:
		return err
	case table == nil:
		return errors.Join(report("Error", "Table '"+fullName+"' doesn't exist"), report("status", "Operation failed"))
	}
	switch err := st.applyVerb(verb, table); {
	case errors.Is(err, codec.ErrCorrupt):
		return errors.Join(report("Error", err.Error()), report("error", "Corrupt"))
	case err != nil:
		return err
	}
	return report("status", "OK")
}

func (st *Statement) applyVerb(verb syntax.TableVerb, table *catalog.Table) error {
	switch verb {
	case syntax.Check:
		return table.Verify(st.ctx)
	case syntax.Optimize:
		if err := st.session.engine.Catalog.Tables.Compact(st.ctx, table.Definition()); err != nil {
			return err
		}
	}
	return table.Analyze(st.ctx)
}
