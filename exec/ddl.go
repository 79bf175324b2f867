package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// define runs DDL, and does the parts of it that the engine cannot.
func (st *Statement) define(stmt *parse.Statement, args []sql.Expression) error {
	if err := stmt.RefuseIgnored(st.session.Mode()); err != nil {
		return err
	}
	if moves := st.session.renames(stmt.AST); acrossDatabases(moves) {
		return st.moveTables(stmt.AST, moves)
	}
	if drop, ok := stmt.AST.(*ast.DDL); ok && drop.Action == ast.DropStr && len(drop.FromTables)+len(drop.FromViews) > 0 {
		return missingToDrop(drop, st.dropByDatabase(stmt, drop))
	}
	if create, ok := stmt.AST.(*ast.DDL); ok && create.Action == ast.CreateStr && (create.TableSpec != nil || create.OptLike != nil) {
		return st.createTable(stmt, create, args)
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

// flush has nothing to do: no log needs to be reopened, and the grant tables are always as stored.
func (st *Statement) flush(stmt *parse.Statement, flush *ast.Flush) error {
	if err := st.authorize(stmt, flush); err != nil {
		return err
	}
	if flush.Option.ReadLock { // a client's is one of our own statements
		return sqlerr.New(sqlerr.NotInProcedure, "FLUSH TABLES WITH READ LOCK is not allowed in stored procedures")
	}
	if strings.EqualFold(flush.Option.Name, "status") {
		return sqlerr.New(sqlerr.NotSupported, "FLUSH STATUS is not supported: the counters only rise")
	}
	st.SetAffected(0)
	return nil
}
