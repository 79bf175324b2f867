package ddl

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Run runs DDL.
func Run(statement Statement, stmt *parse.Statement, args []sql.Expression) error {
	st := runOf(statement)
	if err := stmt.RefuseIgnored(st.Mode()); err != nil {
		return err
	}
	if moves := renames(stmt.AST, st.ctx.GetCurrentDatabase()); acrossDatabases(moves) {
		return st.moveTables(stmt.AST, moves)
	}
	if drop, ok := stmt.AST.(*ast.DDL); ok && drop.Action == ast.DropStr && len(drop.FromTables)+len(drop.FromViews) > 0 {
		return missingToDrop(drop, st.dropByDatabase(stmt, drop))
	}
	if create, ok := stmt.AST.(*ast.DDL); ok && create.Action == ast.CreateStr {
		switch {
		case create.ViewSpec != nil:
			return st.createView(stmt, create)
		case create.OptSelect != nil:
			return st.createFromQuery(stmt, create, args)
		case create.TableSpec != nil || create.OptLike != nil:
			return st.createTable(stmt, create, args)
		}
	}
	if alter, ok := stmt.AST.(*ast.AlterTable); ok {
		return missingToDrop(alter, st.alter(stmt, alter, args))
	}
	return st.RunWhole(stmt, args)
}

// dropByDatabase drops the tables or views of each database in turn. The engine looks for all in that of the first.
func (st run) dropByDatabase(stmt *parse.Statement, drop *ast.DDL) error {
	if err := st.Authorize(stmt, drop); err != nil {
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
		case account.IsOpenSchema(database) || database == account.GrantsSchema:
			return sqlerr.New(sqlerr.DatabaseAccessDenied, "The system schema '%s' cannot be changed", database)
		case st.hasDatabase(database):
			if names[database] == nil {
				databases = append(databases, database)
			}
			names[database] = append(names[database], ast.TableName{DbQualifier: ast.NewTableIdent(database), Name: name.Name})
		case drop.IfExists:
			st.Note(sqlerr.UnknownTable, "Unknown table '%s.%s'", database, name.Name)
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
		if _, err := st.RunPart(withTree(stmt, &part), nil); err != nil {
			return err
		}
	}
	st.SetAffected(0)
	return nil
}

// missingToDrop gives a missing table or column the number that MySQL has for one that was to be dropped.
func missingToDrop(stmt ast.Statement, err error) error {
	if err == nil {
		return nil
	}
	failure := engineerr.Explain(err)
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

func (st run) existingTable(name ast.TableName) (*catalog.Table, error) {
	table, err := st.FindTable(name)
	if table == nil && err == nil {
		err = sql.ErrTableNotFound.New(ast.String(name))
	}
	return table, err
}
