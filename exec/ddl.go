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

// define runs DDL, and does the parts of it that the engine cannot.
func (st *Statement) define(stmt *parse.Statement, args []sql.Expression) error {
	if hidesColumn(stmt) {
		return sqlerr.New(sqlerr.NotSupported, "Invisible columns are not supported: leave the column out of a view")
	}
	if moves := st.session.renames(stmt.AST); acrossDatabases(moves) {
		return st.moveTables(stmt.AST, moves)
	}
	if drop, ok := stmt.AST.(*ast.DDL); ok && drop.Action == ast.DropStr && len(drop.FromTables)+len(drop.FromViews) > 0 {
		return missingToDrop(drop, st.dropByDatabase(stmt, drop))
	}
	if create, ok := stmt.AST.(*ast.DDL); ok && create.TableSpec != nil && slices.ContainsFunc(create.TableSpec.Indexes, hasExpression) {
		return st.createThenIndex(stmt, create, args)
	}
	if alter, ok := stmt.AST.(*ast.AlterTable); ok {
		return missingToDrop(alter, st.alter(stmt, alter, args))
	}
	return st.executeHeld(stmt, args)
}

// dropByDatabase drops the tables or views of each database in turn. The engine looks for all in that of the first.
func (st *Statement) dropByDatabase(stmt *parse.Statement, drop *ast.DDL) error {
	if err := st.authorize(stmt, drop); err != nil {
		return err
	}
	var databases []string
	names := map[string]ast.TableNames{}
	for _, name := range slices.Concat(drop.FromTables, drop.FromViews) {
		database, err := st.Database(name.DbQualifier.String())
		database = strings.ToLower(database)
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(names[database], func(other ast.TableName) bool { return strings.EqualFold(other.Name.String(), name.Name.String()) }):
			return sqlerr.New(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", name.Name)
		case isOpenSchema(database) || database == grantsSchema:
			return sqlerr.New(sqlerr.DatabaseAccessDenied, "The system schema '%s' cannot be changed", database)
		case st.session.engine.Catalog.HasDatabase(st.ctx, database):
			if names[database] == nil {
				databases = append(databases, database)
			}
			names[database] = append(names[database], ast.TableName{DbQualifier: ast.NewTableIdent(database), Name: name.Name})
		case drop.IfExists:
			st.note(sqlerr.UnknownTable, "Unknown table '%s.%s'", database, name.Name)
		default:
			return sqlerr.New(sqlerr.UnknownTable, "Unknown table '%s.%s'", database, name.Name)
		}
	}
	for _, database := range databases {
		part := *drop
		if len(drop.FromViews) > 0 {
			part.FromViews = names[database]
		} else {
			part.FromTables = names[database]
		}
		if _, err := st.nested(withTree(stmt, &part), nil); err != nil {
			return err
		}
	}
	st.SetAffected(0)
	return nil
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
	if err = cmp.Or(err, st.authorize(stmt, create)); err != nil {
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
		if err := st.implied(createIndexText(create.Table, index)); err != nil {
			return err
		}
	}
	return nil
}

// implied runs a step of this statement, which needs no privileges of its own.
func (st *Statement) implied(text string) error {
	step, err := st.parse(text)
	if err == nil {
		step.Implied = true
		_, err = st.nested(step, nil)
	}
	return err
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
