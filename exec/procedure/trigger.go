package procedure

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	rowNotUpdatable sqlerr.Code = 1362
	noSuchRow       sqlerr.Code = 1363
)

// Trigger is a compiled trigger. Each column of NEW and OLD that it names is a variable.
type Trigger struct {
	Procedure
	triggerRow
}

type triggerRow struct {
	spec    *ast.TriggerSpec
	columns sql.Schema
	places  map[rowColumn]int
	// Needs are the privileges that it needs on its own table.
	Needs []sql.PrivilegeType
}

type rowColumn struct {
	isNew    bool
	position int
}

// CompileTrigger compiles the body of a CREATE TRIGGER, whose tree it changes, for a table with some columns.
func CompileTrigger(stmt *parse.Statement, spec *ast.TriggerSpec, columns sql.Schema, collation sql.CollationID) (*Trigger, error) {
	t := &Trigger{triggerRow: triggerRow{spec: spec, columns: columns, places: map[rowColumn]int{}, Needs: []sql.PrivilegeType{sql.PrivilegeType_Trigger}}}
	c := &compiler{procedure: &t.Procedure, source: stmt.Source, collation: collation, scope: &scope{}, row: &t.triggerRow}
	t.body = c.statement(spec.Body)
	return t, c.err
}

// rowVariable returns the variable of a column of NEW or OLD.
func (c *compiler) rowVariable(column *ast.ColName) (at int, ok bool) {
	row := strings.ToUpper(column.Qualifier.Name.String())
	if c.row == nil || row != "NEW" && row != "OLD" || !column.Qualifier.DbQualifier.IsEmpty() || strings.EqualFold(row, c.rowAlias) {
		return 0, false
	}
	key := rowColumn{row == "NEW", c.row.columns.IndexOfColName(column.Name.String())}
	switch event := strings.ToUpper(c.row.spec.Event); {
	case event == "DELETE" && key.isNew, event == "INSERT" && !key.isNew:
		c.fail(noSuchRow, "There is no %s row in on %s trigger", row, event)
	case key.position < 0:
		c.fail(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", column.Name, row)
	}
	if at, ok = c.row.places[key]; !ok && c.err == nil {
		at, c.procedure.variables = len(c.procedure.variables), append(c.procedure.variables, c.row.columns[key.position].Type)
		c.row.places[key] = at
	}
	return at, true
}

func (c *compiler) isAssignable(variable *ast.ColName) bool {
	return variable.Qualifier.IsEmpty() || strings.EqualFold(variable.Qualifier.Name.String(), "new") && strings.EqualFold(c.row.spec.Time, ast.BeforeStr)
}

func (c *compiler) checkAssignable(variable *ast.ColName) {
	if !c.isAssignable(variable) {
		c.fail(rowNotUpdatable, "Updating of %s row is not allowed in %s trigger", strings.ToUpper(variable.Qualifier.Name.String()), c.row.spec.Time)
	} else if !variable.Qualifier.IsEmpty() {
		c.row.need(sql.PrivilegeType_Update)
	}
}

func (r *triggerRow) need(privilege sql.PrivilegeType) {
	if !slices.Contains(r.Needs, privilege) {
		r.Needs = append(r.Needs, privilege)
	}
}

// Fire runs the trigger for one row, and sets in the new one what it changes.
func (t *Trigger) Fire(ctx *sql.Context, host Host, old, coming sql.Row) error {
	f := newFrame(ctx, host, &t.Procedure)
	defer f.close()
	for column, at := range t.places {
		if column.isNew {
			f.values[at].Value.Value = coming[column.position]
		} else {
			f.values[at].Value.Value = old[column.position]
		}
	}
	err := t.body(f)
	for column, at := range t.places {
		if column.isNew {
			coming[column.position] = f.get(at).Value
		}
	}
	return err
}
