package exec

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	engineplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/ddl"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// FollowAlters has follow called at the end of each ALTER TABLE of a stored table, with that as it was. Call it before the first statement.
func (e *Engine) FollowAlters(follow func(st *Statement, before *schema.Table) error) {
	e.followAlter = follow
}

func (st *Statement) define(stmt *parse.Statement, args []sql.Expression) error {
	var altered *catalog.Table
	if alter, ok := stmt.AST.(*ast.AlterTable); ok {
		altered, _ = st.FindTable(alter.Table) // any error comes again, after those of privileges
	}
	if altered == nil || st.access.Alteration != nil {
		return ddl.Run(defining{st}, stmt, args)
	}
	manner, err := ddl.MannerOf(stmt, st.Mode(), altered.IsTemporary())
	if err != nil {
		return err
	} else if altered.IsTemporary() {
		return ddl.Run(defining{st}, stmt, args)
	}
	alteration := st.access.BeginAlteration(altered, manner, st.outer == nil)
	defer alteration.Abandon()
	if err := ddl.Run(defining{st}, stmt, args); err != nil {
		return err
	}
	if err := alteration.End(st.ctx); err != nil || st.session.engine.followAlter == nil {
		return err
	}
	return st.session.engine.followAlter(st, altered.Definition())
}

func assign(ctx *sql.Context, from, to sql.Type) (sql.Expression, error) {
	return function.AsRetyped(ctx, expression.NewGetField(0, from, "", false), to)
}

// defining is a statement as package ddl sees it.
type defining struct{ *Statement }

func (d defining) RunWhole(stmt *parse.Statement, args []sql.Expression) error {
	return d.executeHeld(stmt, args)
}

func (d defining) RunPart(stmt *parse.Statement, args []sql.Expression) (types.OkResult, error) {
	result, err := d.nested(stmt, args)
	if err != nil {
		return types.OkResult{}, err
	}
	return result.Result, nil
}

func (d defining) Step(work func(ddl.Statement) error) error {
	defer d.access.ForgetSchema()
	_, err := d.query.attempt(d.access.Txn, d.effect, &Collector{}, func(step *Statement) error { return work(defining{step}) })
	return d.access.Adopt(err)
}

func (d defining) Columns(stmt *parse.Statement, query ast.SelectStatement, options bind.Options) (*plan.Statement, error) {
	return d.bind(stmt, query, options)
}

func (d defining) SetResult(result types.OkResult) { d.held.OK(result) }

// takeOver returns the plan to run for the statements that the engine must not run in its own way.
func (st *Statement) takeOver(node sql.Node, stmt *parse.Statement) (sql.Node, error) {
	switch e := st.session.engine; n := node.(type) {
	case *engineplan.CreateUser, *engineplan.AlterUser, *engineplan.DropUser, *engineplan.CreateRole, *engineplan.DropRole,
		*engineplan.Grant, *engineplan.GrantRole, *engineplan.Revoke, *engineplan.RevokeRole:
		if err := e.passwords.Check(stmt.AST); err != nil {
			return nil, err
		}
		return ddl.Done(0), account.Change(st, node, stmt)
	case *engineplan.ShowGrants:
		return account.ShowGrants(e.Catalog.Accounts(), n)
	case *engineplan.CreateTrigger:
		return node, st.checkNewTrigger(n)
	case *engineplan.DropTrigger:
		return node, st.checkTriggerDrop(n)
	case *engineplan.CreateProcedure:
		_, err := st.compile(&schema.Procedure{Program: schema.Program{Database: n.Database().Name(), Create: n.StoredProcDetails.CreateStatement, SQLMode: n.StoredProcDetails.SqlMode}})
		return node, err
	default:
		return ddl.TakeOver(defining{st}, e.provider, node)
	}
}

// flush has nothing to do: no log needs to be reopened, and the grant tables are always as stored.
func (st *Statement) flush(stmt *parse.Statement, flush *ast.Flush) error {
	if err := st.Authorize(stmt, flush); err != nil {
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
