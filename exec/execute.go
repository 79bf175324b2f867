package exec

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/datafile"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/run"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// execute runs one of MySQL's statements.
func (st *Statement) execute(stmt *parse.Statement, args []sql.Expression) error {
	switch node := stmt.AST.(type) {
	case *ast.DDL, *ast.AlterTable, *ast.DBDDL:
		return st.define(stmt, args)
	case *ast.Load:
		return st.loadData(stmt, node)
	case *ast.Flush:
		return st.flush(stmt, node)
	case *ast.Explain:
		return st.explainPlan(stmt, node, args)
	case *ast.Show:
		return st.show(stmt, node, args)
	case ast.SelectStatement:
		return st.executeQuery(stmt, node, args)
	}
	return st.executeHeld(stmt, args)
}

// executeHeld runs a statement on the newest rows, and holds its result back, as it may yet run again or fail to commit.
func (st *Statement) executeHeld(stmt *parse.Statement, args []sql.Expression) error {
	if _, sets := stmt.AST.(*ast.Set); !sets || st.outer != nil {
		st.access.ReadLatest()
	}
	switch node := stmt.AST.(type) {
	case ast.SelectStatement:
		return st.executeQuery(stmt, node, args)
	case *ast.Insert, *ast.Update, *ast.Delete:
		var feed *run.Feed
		if st.outer == nil && st.query.rows != nil {
			feed = feedOf(st.query.rows)
		}
		p, err := st.planOf(stmt, args, feed != nil)
		if err != nil {
			return err
		}
		return st.change(stmt, p, valuesOf(args), feed)
	}
	return st.runByEngine(stmt, args)
}

func (st *Statement) executeQuery(stmt *parse.Statement, query ast.SelectStatement, args []sql.Expression) error {
	p, err := st.planOf(stmt, args, false)
	if err == nil {
		err = st.checkJoinSize(p.Statement)
	}
	if err != nil {
		return err
	}
	if p.Locks {
		st.access.ReadLatest()
	}
	read := func(visit func(sql.Row) error) error { return st.read(p, valuesOf(args), visit) }
	switch into := query.GetInto(); {
	case stmt.Discards:
		defer st.SetAffected(0)
		return read(func(sql.Row) error { return nil })
	case into == nil:
		return st.deliver(p, read)
	case len(into.Variables) > 0:
		return st.selectInto(into.Variables, p.Result, read)
	default:
		count, err := datafile.Export(st.ctx, into, p.Result, st.createFile, read)
		st.SetAffected(count)
		return err
	}
}

// read runs a query, and sets what ROW_COUNT() and FOUND_ROWS() are to say.
func (st *Statement) read(p *run.Program, args []coltype.Value, visit func(sql.Row) error) error {
	var rows int64
	st.query.enter(Execution)
	err := p.Read(st.ctx, st.access, args, func(row sql.Row) error {
		rows++
		return visit(row)
	})
	last := st.session.GetLastQueryInfo()
	last.RowCount.Store(-1)
	last.FoundRows.Store(*cmp.Or(p.Found, &rows))
	return err
}

// deliver streams the rows of a plain read, and holds back any others.
func (st *Statement) deliver(p *run.Program, read func(visit func(sql.Row) error) error) error {
	if st.held.Schema = p.Result; st.sink == st.query.sink {
		st.session.origins = p.Origins
	}
	if st.outer != nil || p.Locks {
		return read(st.AddRow)
	}
	return read(st.SendRow) // the columns come with the first row, so that an early error is the whole answer
}

// sendRow counts a large row while it is sent: it may have one value many times over, which the sink writes out.
func (st *Statement) sendRow(row sql.Row) error {
	if size := budget.RowSize(row); size > budget.Large {
		if err := st.query.budget.Reserve(2 * size); err != nil {
			return err
		}
		defer st.query.budget.Release(2 * size)
	}
	return st.sink.Row(st.ctx, row)
}

func (st *Statement) show(stmt *parse.Statement, show *ast.Show, args []sql.Expression) error {
	bound, err := st.bindShow(stmt, show, bind.Options{Args: args})
	if err == nil && bound == nil {
		return st.runByEngine(stmt, args)
	}
	p, err := st.optimize(bound, err)
	if err != nil {
		return err
	}
	return st.deliver(p, func(visit func(sql.Row) error) error { return st.read(p, valuesOf(args), visit) })
}

// bindShow returns nil for one that is left to the engine.
func (st *Statement) bindShow(stmt *parse.Statement, show *ast.Show, options bind.Options) (*plan.Statement, error) {
	st.session.guardAfresh(st.ctx)
	query, listing, err := st.session.engine.infoSchema.Translate(st.ctx, show)
	if query == nil {
		return nil, err
	}
	options.Listing = listing
	return st.bind(stmt, st.withSelectLimit(query), options)
}

var planColumns = sql.Schema{{Name: "plan", Type: types.LongText}}

func (st *Statement) explainPlan(stmt *parse.Statement, explain *ast.Explain, args []sql.Expression) error {
	if format := explain.ExplainFormat; format != "" && !strings.EqualFold(format, "tree") || !bind.Handles(explain.Statement) {
		return sqlerr.New(sqlerr.NotSupported, "EXPLAIN shows the plan of a query or a change of rows, and only with FORMAT=TREE")
	}
	p, err := st.optimize(st.bind(stmt, explain.Statement, bind.Options{Args: args, Explains: true}))
	var measured func(plan.Node) string
	if err == nil && explain.Analyze {
		if p.Measure(); p.Locks {
			st.access.ReadLatest()
		}
		if measured = p.Measured; p.Write != nil {
			err = st.change(stmt, p, valuesOf(args), nil)
		} else {
			err = st.read(p, valuesOf(args), func(sql.Row) error { return nil })
		}
	}
	if err != nil {
		return err
	}
	st.held = Collector{Schema: planColumns}
	for _, line := range plan.Explain(p.Statement, measured) {
		err = cmp.Or(err, st.AddRow(sql.Row{line}))
	}
	return err
}

// checkJoinSize keeps to max_join_size, which mysql --safe-updates sets.
func (st *Statement) checkJoinSize(query *plan.Statement) error {
	const tooBigSelect sqlerr.Code = 1104
	if s := st.session; s.bigSelects || plan.Examined(query.Query.Root) <= float64(s.maxJoinSize) {
		return nil
	}
	return sqlerr.New(tooBigSelect, "The SELECT would examine more than MAX_JOIN_SIZE rows; check your WHERE and use SET SQL_BIG_SELECTS=1 or SET MAX_JOIN_SIZE=# if the SELECT is okay")
}
