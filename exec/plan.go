package exec

import (
	"errors"
	"io"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/rowexec"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/ddl"
	"github.com/cqsql/cqsql/exec/lineage"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/budget"
)

// execute runs one of the engine's statements. A plain read streams its rows.
// Any other holds them back, as it may yet run again or fail to commit.
func (st *Statement) execute(stmt *parse.Statement, args []sql.Expression) error {
	if load, ok := stmt.AST.(*ast.Load); ok {
		if err := rewrite.RefusePartitions(load); err != nil {
			return err
		}
		return st.loadData(stmt, load)
	}
	switch node := stmt.AST.(type) {
	case *ast.DDL, *ast.AlterTable, *ast.DBDDL:
		return st.define(stmt, args)
	case *ast.Flush:
		return st.flush(stmt, node)
	}
	if stmt.Discards {
		return st.planAndRun(stmt, args, &Collector{}, func(sql.Row) error { return nil })
	}
	if st.effect != parse.Reads || stmt.Locking() != nil {
		return st.executeStrictly(stmt, args)
	}
	st.streamed = true
	return st.planAndRun(stmt, args, st.sink, st.sendRow)
}

// sendRow counts a large row while it is sent: it may have one value many times over, which the sink writes out.
func (st *Statement) sendRow(row sql.Row) error {
	st.access.Unrepeatable = true
	if size := budget.RowSize(row); size > budget.Large {
		if err := st.query.budget.Reserve(2 * size); err != nil {
			return err
		}
		defer st.query.budget.Release(2 * size)
	}
	return st.sink.Row(st.ctx, row)
}

func (st *Statement) executeHeld(stmt *parse.Statement, args []sql.Expression) error {
	st.access.ReadLatest()
	return st.planAndRun(stmt, args, &st.held, st.AddRow)
}

func (st *Statement) planAndRun(stmt *parse.Statement, args []sql.Expression, sink Sink, addRow func(sql.Row) error) error {
	node, err := st.plan(stmt, args)
	if err != nil {
		return err
	}
	if st.query.enter(Execution); st.effect == parse.Defines {
		st.access.Defining()
	}
	if node, err = st.takeOver(node, stmt); err != nil {
		return err
	}
	return st.runPlan(st.ctx, node, sink, addRow)
}

// bind resolves a statement's names and checks its privileges.
func (st *Statement) bind(stmt *parse.Statement, args []sql.Expression) (sql.Node, *sql.QueryFlags, error) {
	if err := st.parts.Add(stmt.Extent.Bytes); err != nil {
		return nil, nil, err
	}
	defer st.session.restoreDatabase()
	st.session.guardAfresh(st.ctx)
	tree, catalog, err := st.treeToBind(stmt)
	if err != nil {
		return nil, nil, err
	}
	if args, err = rewrite.BeforeBinding(tree, args); err != nil {
		return nil, nil, err
	}
	if err := st.Authorize(stmt, tree); err != nil {
		return nil, nil, err
	}
	if database, ok := ddl.DatabaseToBindIn(tree, st.session.GetCurrentDatabase()); ok {
		st.session.BaseSession.SetCurrentDatabase(database)
	}
	tree = st.withBindableBody(tree)
	builder := planbuilder.New(st.ctx, catalog, nil)
	if len(args) > 0 {
		bindings := make(map[string]sql.Expression, len(args))
		for i, arg := range args {
			if text, ok := arg.(*expression.Literal); ok && text.Typ == sql.Type(types.LongText) { // as if it were written there
				arg = expression.NewLiteral(text.Val, types.CreateLongText(st.ctx.GetCollation()))
			}
			bindings["v"+strconv.Itoa(i+1)] = arg
		}
		builder.SetBindingsWithExpr(bindings)
	}
	return builder.BindOnly(tree, stmt.Source, nil)
}

// treeToBind adds to a statement what the engine would leave out.
func (st *Statement) treeToBind(stmt *parse.Statement) (ast.Statement, sql.Catalog, error) {
	tree, err := variable.WithNamedCollation(stmt, st.session.Mode())
	if err != nil {
		return nil, nil, err
	}
	return st.session.engine.infoSchema.Translate(st.ctx, st.withSelectLimit(tree))
}

// plan returns a statement's plan, ready to run.
func (st *Statement) plan(stmt *parse.Statement, args []sql.Expression) (sql.Node, error) {
	defer st.session.restoreDatabase()
	node, flags, err := st.bind(stmt, args)
	if err != nil {
		return nil, err
	}
	st.session.unguard()
	defer st.session.guard()
	if st.sink == st.query.sink {
		st.session.origins = lineage.Of(st.ctx, node)
	}
	if st.load != nil {
		node = st.load.Attach(st.ctx, node)
	}
	if node, err = rewrite.BeforeAnalysis(st.ctx, node); err != nil {
		return nil, err
	}
	if node, err = rewrite.WithRanges(st.ctx, st.session.engine.analyzer, node); err != nil {
		return nil, err
	}
	st.access.Bound()
	if !st.needsNoAnalysis(node) {
		if node, err = st.session.engine.analyzer.Analyze(st.ctx, node, nil, flags); err != nil {
			return nil, err
		}
	}
	if err := st.checkJoinSize(stmt.AST, node); err != nil {
		return nil, err
	}
	if stmt.Effect() == parse.Writes {
		if err := st.checkSafeUpdate(stmt.AST, node); err != nil {
			return nil, err
		}
		if node, err = rewrite.WithTriggers(st.ctx, st.session.engine.analyzer, st.triggersFor, node); err != nil {
			return nil, err
		}
	}
	return rewrite.AfterAnalysis(st.ctx, node, stmt, st.guard, func(table *catalog.Table) (bool, error) { return st.checks.MayLock(st.Acting(), table) })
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
	iter = rowexec.AddExpressionCloser(ctx, node, plan.AddTrackedRowIter(ctx, node, iter))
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
