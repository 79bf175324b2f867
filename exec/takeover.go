package exec

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// takeOver returns the plan to run for the statements that the engine must not
// run in its own way.
func (st *Statement) takeOver(node sql.Node, stmt *parse.Statement) (sql.Node, error) {
	if alter, ok := stmt.AST.(*ast.AlterTable); ok {
		rewrite.ConvertAltered(st.ctx, node)
		return node, st.checkGeneratedSources(alter)
	}
	switch n := node.(type) {
	case *plan.CreateDB:
		return st.createDatabase(n)
	case *plan.DropDB:
		return st.dropDatabase(n)
	case *plan.CreateUser, *plan.AlterUser, *plan.DropUser, *plan.CreateRole, *plan.DropRole,
		*plan.Grant, *plan.GrantRole, *plan.Revoke, *plan.RevokeRole:
		return done(0), st.changeAccounts(node, stmt)
	case *plan.ShowGrants:
		return st.showGrants(n)
	case *plan.CreateTrigger:
		return node, st.checkTriggerOrder(n)
	case *plan.DropTrigger:
		return node, st.checkTriggerDrop(n)
	case *plan.CreateView:
		fixViewColumns(st.ctx, n, stmt.AST, st.session.Mode())
		return node, st.keepSecurity(stmt, n)
	case *plan.ShowCreateTable:
		showAsWritten(n)
		return st.showVisibility(n)
	case *plan.CreateProcedure:
		_, err := st.compile(&schema.Procedure{Program: schema.Program{Database: n.Database().Name(), Create: n.StoredProcDetails.CreateStatement, SQLMode: n.StoredProcDetails.SqlMode}})
		return node, err
	case *plan.TableCopier:
		return st.createFromSelect(n, stmt.AST)
	}
	return node, nil
}

// done is the plan of a statement whose work is over.
func done(affected int) sql.Node {
	return &finished{columns: types.OkResultSchema, row: sql.Row{types.NewOkResult(affected)}}
}

type finished struct {
	plan.Nothing
	columns sql.Schema
	row     sql.Row
}

func (f *finished) Schema(*sql.Context) sql.Schema { return f.columns }

func (f *finished) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) {
	return sql.RowsToRowIter(f.row), nil
}

// createDatabase and dropDatabase may wait for locks, which the engine would do holding a mutex that all statements need.
func (st *Statement) createDatabase(n *plan.CreateDB) (sql.Node, error) {
	if n.Catalog.HasDatabase(st.ctx, n.DbName) {
		if !n.IfNotExists {
			return nil, sql.ErrDatabaseExists.New(n.DbName)
		}
		st.note(sqlerr.DatabaseExists, "Can't create database '%s'; database exists", n.DbName)
		return done(1), nil
	}
	collation := n.Collation
	if collation == sql.Collation_Unspecified {
		collation = sql.Collation_Default
	}
	return done(1), st.session.engine.provider.CreateCollatedDatabase(st.ctx, n.DbName, collation)
}

func (st *Statement) dropDatabase(n *plan.DropDB) (sql.Node, error) {
	if !n.Catalog.HasDatabase(st.ctx, n.DbName) {
		missing := sqlerr.New(sqlerr.NoDatabaseToDrop, "Can't drop database '%s'; database doesn't exist", n.DbName)
		if !n.IfExists {
			return nil, missing
		}
		st.note(missing.Code, "%s", missing.Message)
		return done(0), nil
	}
	if err := st.session.engine.provider.DropDatabase(st.ctx, n.DbName); err != nil {
		return nil, err
	}
	st.leaveOnCommit(n.DbName)
	return done(1), nil
}

// leaveOnCommit leaves the session with no current database if that is the one dropped.
func (st *Statement) leaveOnCommit(database string) {
	st.Store().AfterCommit(func(tso.TSO) {
		if strings.EqualFold(st.session.GetCurrentDatabase(), database) {
			st.session.SetCurrentDatabase("")
		}
	})
}
