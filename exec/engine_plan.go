package exec

import (
	"cmp"
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	engineplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/rowexec"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/ddl"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/exec/variable"
)

// What follows runs the statements that are left to go-mysql-server: definitions, accounts, SET and a few SHOWs.

func (st *Statement) runByEngine(stmt *parse.Statement, args []sql.Expression) error {
	node, err := st.enginePlan(stmt, args)
	if err != nil {
		return err
	}
	if st.query.enter(Execution); st.effect == parse.Defines {
		st.access.Defining()
	}
	if node, err = st.takeOver(node, stmt); err != nil {
		return err
	}
	return st.runPlan(st.ctx, node, &st.held, st.AddRow)
}

func (st *Statement) enginePlan(stmt *parse.Statement, args []sql.Expression) (sql.Node, error) {
	s := st.session
	defer func() { s.BaseSession.SetCurrentDatabase(*s.database.Load()) }()
	s.guardAfresh(st.ctx)
	tree, err := variable.WithNamedCollation(stmt, s.Mode())
	if err = cmp.Or(err, st.parts.Add(stmt.Extent.Bytes)); err != nil {
		return nil, err
	}
	if set, ok := tree.(*ast.Set); ok {
		tree, err = st.withValues(stmt, set, args)
	} else {
		err = rewrite.BeforeBinding(tree)
	}
	if err = cmp.Or(err, st.Authorize(stmt, tree)); err != nil {
		return nil, err
	}
	if database, ok := ddl.DatabaseToBindIn(tree, s.GetCurrentDatabase()); ok {
		s.BaseSession.SetCurrentDatabase(database)
	}
	node, flags, err := planbuilder.New(st.ctx, s.engine.analyzer.Catalog, nil).BindOnly(withoutBody(tree), stmt.Source, nil)
	if err != nil {
		return nil, err
	}
	s.unguard()
	defer s.guard()
	if err := rewrite.BeforeAnalysis(st.ctx, node); err != nil {
		return nil, err
	}
	if node, err = s.engine.analyzer.Analyze(st.ctx, node, nil, flags); err != nil {
		return nil, err
	}
	return st.guard(st.ctx, node)
}

// withoutBody keeps from the engine what a new trigger does.
func withoutBody(stmt ast.Statement) ast.Statement {
	create, ok := stmt.(*ast.DDL)
	if !ok || create.TriggerSpec == nil || create.TriggerSpec.Body == nil {
		return stmt
	}
	bare, spec := *create, *create.TriggerSpec
	bare.TriggerSpec, spec.Body = &spec, &ast.BeginEndBlock{}
	return &bare
}

// runPlan runs a plan to its end.
func (st *Statement) runPlan(ctx *sql.Context, node sql.Node, sink Sink, addRow func(sql.Row) error) (err error) {
	iter, err := st.session.engine.analyzer.ExecBuilder.Build(ctx, node, nil)
	if err != nil {
		return err
	}
	iter, columns := rowexec.AddAccumulatorIter(ctx, iter)
	if columns == nil {
		columns = node.Schema(ctx)
	}
	iter = rowexec.AddExpressionCloser(ctx, node, engineplan.AddTrackedRowIter(ctx, node, iter))
	defer func() {
		if closeErr := iter.Close(ctx); err == nil {
			err = closeErr
		}
	}()

	// The first row comes before the columns, so that an early error is the whole answer.
	row, err := iter.Next(ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(columns) == 0 || types.IsOkResultSchema(columns) || types.IsOkResult(row) {
		return sendOK(ctx, iter, row, err, sink)
	}
	if err := sink.Columns(ctx, columns); err != nil {
		return err
	}
	for ; err == nil; row, err = iter.Next(ctx) {
		if err := addRow(row); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// sendOK finishes a statement that returns no rows, from its first answer on.
func sendOK(ctx *sql.Context, iter sql.RowIter, row sql.Row, err error, sink Sink) error {
	var result types.OkResult
	for ; err == nil; row, err = iter.Next(ctx) {
		if types.IsOkResult(row) {
			result = types.GetOkResult(row)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	sink.OK(result)
	return nil
}
