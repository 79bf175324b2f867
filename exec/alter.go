package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

const (
	generatedDependency sqlerr.Code = 3108
	noSuchCheck         sqlerr.Code = 3821
	indexDependency     sqlerr.Code = 3837
)

// alter runs ALTER TABLE.
func (st *Statement) alter(stmt *parse.Statement, alter *ast.AlterTable, args []sql.Expression) error {
	rest := *alter
	for n := clausesToRunFirst(rest.Statements); n > 0; n = clausesToRunFirst(rest.Statements) {
		first := rest
		first.Statements, rest.Statements = rest.Statements[:n], rest.Statements[n:]
		if _, err := st.nested(withTree(stmt, &first), args); err != nil {
			return err
		}
	}
	if err := st.executeHeld(withTree(stmt, &rest), args); err != nil {
		return err
	}
	if err := st.alterChecks(stmt, alter.Table); err != nil || !stmt.Has("CONVERT", "TO") {
		return err
	}
	// The engine takes CONVERT TO CHARACTER SET for a change of the default alone.
	table, err := st.existingTable(alter.Table)
	if err != nil {
		return err
	}
	return table.ModifyStoredCollation(st.ctx, table.Collation())
}

func withTree(stmt *parse.Statement, tree ast.Statement) *parse.Statement {
	part := *stmt
	part.AST = tree
	return &part
}

// clausesToRunFirst returns how many clauses must have run before the next is planned, or 0 if they can all go together.
// The engine plans a change of a column as if no earlier clause had said FIRST or AFTER.
func clausesToRunFirst(clauses []*ast.DDL) int {
	moved := false
	for i, clause := range clauses {
		if moved && clause.ColumnAction != "" {
			return i
		}
		moved = moved || clause.ColumnOrder != nil
	}
	return 0
}

// alterChecks does each ALTER CHECK name [NOT] ENFORCED, which the engine's grammar accepts and forgets.
func (st *Statement) alterChecks(stmt *parse.Statement, table ast.TableName) error {
	mode := st.session.Mode()
	lexer := syntax.NewLexer(stmt.Text, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		if !token.Is("ALTER") {
			continue
		}
		ahead := lexer
		if kind := ahead.Next(); kind.Is("CHECK") || kind.Is("CONSTRAINT") {
			name := ahead.Next()
			if err := st.enforceCheck(table, mode.Unquote(name), ahead.Next().Is("ENFORCED")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *Statement) enforceCheck(name ast.TableName, check string, enforced bool) error {
	table, err := st.existingTable(name)
	if err != nil {
		return err
	}
	checks, err := table.GetChecks(st.ctx)
	at := slices.IndexFunc(checks, func(c sql.CheckDefinition) bool { return strings.EqualFold(c.Name, check) })
	if at < 0 {
		return cmp.Or[error](err, sqlerr.New(noSuchCheck, "Check constraint '%s' is not found in the table.", check))
	}
	alter, check := "ALTER TABLE "+ast.String(name), syntax.QuoteName(checks[at].Name)
	add := alter + " ADD CONSTRAINT " + check + " CHECK (" + checks[at].CheckExpression + ")"
	if !enforced {
		add += " NOT ENFORCED"
	}
	if _, err = st.Query(alter + " DROP CHECK " + check); err == nil {
		_, err = st.Query(add)
	}
	return err
}

// checkGeneratedSources refuses to drop or rename a column that another is computed from, unless that is redefined too.
func (st *Statement) checkGeneratedSources(alter *ast.AlterTable) error {
	table, err := st.findTable(alter.Table)
	if table == nil {
		return err
	}
	for _, column := range table.Schema(st.ctx) {
		if column.Generated == nil || slices.ContainsFunc(alter.Statements, func(c *ast.DDL) bool {
			return c.Column.EqualString(column.Name) && c.ColumnAction != ast.RenameStr || column.HiddenSystem && c.IndexSpec != nil && c.IndexSpec.Action == ast.DropStr
		}) {
			continue
		}
		for _, clause := range alter.Statements {
			switch name := clause.Column.String(); {
			case !losesName(clause) || !namesColumn(*catalog.ExpressionText(column.Generated), name):
			case column.HiddenSystem:
				return sqlerr.New(indexDependency, "Column '%s' has a functional index dependency and cannot be dropped or renamed.", name)
			default:
				return sqlerr.New(generatedDependency, "Column '%s' has a generated column dependency.", name)
			}
		}
	}
	return nil
}

func losesName(clause *ast.DDL) bool {
	switch clause.ColumnAction {
	case ast.DropStr, ast.RenameStr:
		return true
	case ast.ChangeStr:
		return !clause.Column.Equal(clause.TableSpec.Columns[0].Name)
	}
	return false
}

func namesColumn(expression, column string) bool {
	var mode syntax.Mode
	lexer := syntax.NewLexer(expression, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		ahead := lexer
		if (token.Kind == syntax.Word || token.Kind == syntax.Identifier) && strings.EqualFold(mode.Unquote(token), column) && !ahead.Next().Is("(") {
			return true
		}
	}
	return false
}
