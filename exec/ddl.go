package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// define runs DDL, and does the parts of it that the engine cannot.
func (st *Statement) define(stmt *parse.Statement, args []sql.Expression) error {
	if hidesColumn(stmt) {
		return sqlerr.New(sqlerr.NotSupported, "Invisible columns are not supported: leave the column out of a view")
	}
	if moves := st.session.renames(stmt.AST); acrossDatabases(moves) {
		return st.moveTables(stmt.AST, moves)
	}
	if create, ok := stmt.AST.(*ast.DDL); ok && create.TableSpec != nil && slices.ContainsFunc(create.TableSpec.Indexes, hasExpression) {
		return st.createThenIndex(stmt, create, args)
	}
	if alter, ok := stmt.AST.(*ast.AlterTable); ok {
		return missingToDrop(alter, st.alter(stmt, alter, args))
	}
	return missingToDrop(stmt.AST, st.executeHeld(stmt, args))
}

// hidesColumn finds INVISIBLE in the definition of a column, which the engine's grammar accepts and forgets.
func hidesColumn(stmt *parse.Statement) bool {
	var inIndex bool
	var previous syntax.Token
	lexer := syntax.NewLexer(stmt.Text, syntax.Mode{})
	for token := lexer.Next(); token.Kind != syntax.EOF && !token.Is("SELECT") && !token.Is("BEGIN"); previous, token = token, lexer.Next() {
		isName := previous.Is("(") || previous.Is(",") || previous.Is("COLUMN") || previous.Is("TABLE") || previous.Is("ADD")
		if inIndex = inIndex || token.Is("INDEX") || token.Is("KEY") && !previous.Is("PRIMARY"); token.Is("INVISIBLE") && !inIndex && !isName {
			return true
		}
	}
	return false
}

// missingToDrop gives a missing table or column the number that MySQL has for one that was to be dropped.
func missingToDrop(stmt ast.Statement, err error) error {
	if err == nil {
		return nil
	}
	failure := Explain(err)
	switch stmt := stmt.(type) {
	case *ast.DDL:
		if stmt.Action == ast.DropStr && failure.Code == sqlerr.NoSuchTable {
			return sqlerr.New(sqlerr.UnknownTable, "%s", failure.Message)
		}
	case *ast.AlterTable:
		if failure.Code == sqlerr.UnknownColumn && !slices.ContainsFunc(stmt.Statements, func(c *ast.DDL) bool { return c.ColumnAction != ast.DropStr }) {
			return sqlerr.New(sqlerr.CannotDrop, "%s", failure.Message)
		}
	}
	return err
}

func (st *Statement) findTable(name ast.TableName) (*catalog.Table, error) {
	database, err := st.Database(name.DbQualifier.String())
	if err != nil {
		return nil, err
	}
	return st.access.Table(st.ctx, database, name.Name.String())
}

func (st *Statement) existingTable(name ast.TableName) (*catalog.Table, error) {
	table, err := st.findTable(name)
	if table == nil && err == nil {
		err = sql.ErrTableNotFound.New(ast.String(name))
	}
	return table, err
}

func hasExpression(index *ast.IndexDefinition) bool {
	return slices.ContainsFunc(index.Fields, func(f *ast.IndexField) bool { return f.Expression != nil })
}

// createThenIndex adds the indexes on expressions afterwards, which is the only way that the engine knows.
func (st *Statement) createThenIndex(stmt *parse.Statement, create *ast.DDL, args []sql.Expression) error {
	existing, err := st.findTable(create.Table)
	if err != nil {
		return err
	}
	plain, bare, spec := *stmt, *create, *create.TableSpec
	spec.Indexes = slices.DeleteFunc(slices.Clone(spec.Indexes), hasExpression)
	plain.AST, bare.TableSpec = &bare, &spec
	if _, err := st.nested(&plain, args); err != nil || existing != nil && create.IfNotExists {
		return err
	}
	for _, index := range create.TableSpec.Indexes {
		if !hasExpression(index) {
			continue
		}
		if _, err := st.Query(createIndexText(create.Table, index)); err != nil {
			return err
		}
	}
	return nil
}

func createIndexText(table ast.TableName, index *ast.IndexDefinition) string {
	var parts []string
	for _, field := range index.Fields {
		switch {
		case field.Expression != nil:
			parts = append(parts, "("+ast.String(field.Expression)+")")
		case field.Length != nil:
			parts = append(parts, syntax.QuoteName(field.Column.String())+"("+string(field.Length.Val)+")")
		default:
			parts = append(parts, syntax.QuoteName(field.Column.String()))
		}
	}
	kind, name := "INDEX ", index.Info.Name.String()
	if index.Info.Unique {
		kind = "UNIQUE INDEX "
	}
	if name == "" {
		name = "functional_index"
	}
	return "CREATE " + kind + syntax.QuoteName(name) + " ON " + ast.String(table) + " (" + strings.Join(parts, ", ") + ")"
}

// checkAlteredView makes an ALTER VIEW, which the engine is given as CREATE OR REPLACE, need its view.
func (st *Statement) checkAlteredView(stmt *parse.Statement, database sql.Database, name string) error {
	lexer := syntax.NewLexer(stmt.Text, syntax.Mode{})
	views, ok := database.(sql.ViewDatabase)
	if !ok || !lexer.Next().Is("ALTER") {
		return nil
	}
	_, exists, err := views.GetViewDefinition(st.ctx, name)
	if err == nil && !exists {
		err = sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database.Name(), name)
	}
	return err
}
