package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

const (
	generatedDependency sqlerr.Code = 3108
	noSuchCheck         sqlerr.Code = 3821
	indexDependency     sqlerr.Code = 3837
)

// alter runs ALTER TABLE.
func (st run) alter(stmt *parse.Statement, alter *ast.AlterTable, args []sql.Expression) error {
	if err := rewrite.BeforeBinding(alter); err != nil {
		return err
	}
	if err := st.Authorize(stmt, alter); err != nil {
		return err
	}
	rest, name := *alter, alter.Table
	var later []*ast.DDL
	rest.Statements = nil
	for _, clause := range alter.Statements {
		if len(clause.ToTables) > 0 {
			name = clause.ToTables[0]
		}
		if clause.ColumnAction != "" && clause.TableSpec != nil { // the engine forgets most constraints in a column's definition
			bare, spec := *clause, *clause.TableSpec
			later = append(later, takeConstraints(&spec)...)
			bare.TableSpec, bare.ConstraintAction, clause = &spec, "", &bare
		}
		rest.Statements = append(rest.Statements, clause)
	}
	var def *schema.Table
	if table, _ := st.FindTable(alter.Table); table != nil { // any error comes again
		def = table.Definition()
	}
	if err := cmp.Or(checkOldNames(def, rest.Statements), st.checkGeneratedSources(alter)); err != nil {
		return err
	}
	for _, clauses := range inParts(def, rest.Statements) {
		part := rest
		part.Statements = clauses
		result, err := st.RunPart(withTree(stmt, &part), args)
		if err != nil {
			return err
		}
		st.SetResult(result)
	}
	if err := st.alterEach(name, later); err != nil {
		return err
	}
	if err := st.hideIndexes(name, hiddenIndexes(alter.Statements...)); err != nil {
		return err
	}
	for _, clause := range stmt.AlterClauses(st.Mode()) {
		if err := st.alterForgotten(name, clause); err != nil {
			return err
		}
	}
	return nil
}

// alterForgotten does a clause that the engine's grammar accepts and forgets.
func (st run) alterForgotten(name ast.TableName, clause parse.Clause) error {
	mode := st.Mode()
	if rest, ok := clause.After("ALTER", "INDEX"); ok {
		return st.setVisible(name, hiddenIndex{name: mode.Unquote(rest[0])}, rest[1].Is("VISIBLE"))
	}
	if rest, ok := clause.After("ALTER"); ok && (rest[0].Is("CHECK") || rest[0].Is("CONSTRAINT")) {
		return st.enforceCheck(name, mode.Unquote(rest[1]), rest[2].Is("ENFORCED"))
	}
	if _, ok := clause.After("CONVERT", "TO"); !ok {
		return nil
	}
	return st.redefine(name, func(ctx *sql.Context, table *catalog.Table) error { // the engine has changed only its default
		return table.ModifyStoredCollation(ctx, table.Collation())
	})
}

// redefine changes a table in a step of its own. A statement that has steps must change nothing itself:
// its version of the schema would lack their changes.
func (st run) redefine(name ast.TableName, change func(*sql.Context, *catalog.Table) error) error {
	return st.Step(func(step Statement) error {
		table, err := runOf(step).existingTable(name)
		if err != nil {
			return err
		}
		return change(step.Context(), table)
	})
}

func withTree(stmt *parse.Statement, tree ast.Statement) *parse.Statement {
	part := *stmt
	part.AST = tree
	return &part
}

func (st run) enforceCheck(name ast.TableName, check string, enforced bool) error {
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
	if err := st.Alter(alter + " DROP CHECK " + check); err != nil {
		return err
	}
	return st.Alter(add)
}

// checkGeneratedSources refuses to drop or rename a column that another is computed from, unless that is redefined too.
func (st run) checkGeneratedSources(alter *ast.AlterTable) error {
	table, err := st.FindTable(alter.Table)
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
