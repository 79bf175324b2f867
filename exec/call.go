package exec

import (
	"context"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/budget"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// call runs a stored procedure as a script: each of its statements is a query
// and a statement of its own, and is retried, committed or undone alone.
func (q *query) call(stmt *parse.Statement, args []sql.Expression) error {
	node, err := q.planCall(stmt, args)
	if err != nil {
		return err
	}
	q.procedure = strings.ToLower(node.Database().Name() + "." + node.Name)
	for caller := q.parent; caller != nil; caller = caller.parent {
		if caller.procedure == q.procedure {
			return errRecursion(node.Name)
		}
	}
	q.beginScript()
	s := q.session
	database := s.GetCurrentDatabase()
	s.SetCurrentDatabase(node.Database().Name())
	defer s.SetCurrentDatabase(database)

	st := &Statement{query: q, session: s, ctx: s.newContext(q)}
	err = q.protect(func() error { return st.runPlan(st.ctx, node, &st.held, st.AddRow) })
	if err == nil {
		err = q.seal()
	}
	if err != nil {
		return err
	}
	if err := st.held.sendTo(st.ctx, q.sink); err != nil || st.held.Schema == nil || q.parent != nil && q.parent.procedure != "" {
		return err
	}
	// Clients expect a procedure's rows to be followed by the CALL's own result.
	err = q.sink.End(s.warnings)
	q.sink.OK(types.OkResult{})
	return err
}

func errRecursion(procedure string) error {
	return sqlerr.New(sqlerr.RecursionLimit, "Recursive limit 0 was exceeded for routine %s: a procedure cannot call itself", procedure)
}

// planCall plans a CALL and evaluates its arguments, which may read tables.
func (q *query) planCall(stmt *parse.Statement, args []sql.Expression) (call *plan.Call, err error) {
	planning := q.session.begin(q, stmt.Text, &Collector{})
	defer planning.end()
	err = planning.transact(parse.Reads, func(st *Statement) error {
		node, err := st.plan(stmt, args)
		if err != nil {
			return err
		}
		var ok bool
		if call, ok = node.(*plan.Call); !ok {
			return errors.New("the plan of a CALL is not a call")
		}
		return evaluateArguments(st.ctx, call)
	})
	return call, err
}

func evaluateArguments(ctx *sql.Context, call *plan.Call) error {
	for i, param := range call.Params {
		switch param.(type) {
		case *expression.UserVar, *expression.SystemVar, *expression.ProcedureParam:
			continue // may be written to
		}
		value, err := param.Eval(ctx, nil)
		if err != nil {
			return err
		}
		call.Params[i] = expression.NewLiteral(value, param.Type(ctx))
	}
	return nil
}

// unhandleable is a panic that carries an error past a procedure's handlers,
// which would otherwise swallow a kill and loop for ever.
type unhandleable struct{ err error }

// procedureRunner runs the statements of stored procedures for the engine's interpreter.
type procedureRunner struct{}

func (procedureRunner) QueryWithBindings(ctx *sql.Context, _ string, node ast.Statement, _ map[string]ast.Expr, _ *sql.QueryFlags) (sql.Schema, sql.RowIter, *sql.QueryFlags, error) {
	q, ok := ctx.Value(queryKey{}).(*query)
	if !ok {
		return nil, nil, nil, errors.New("a procedure ran outside a statement")
	}
	result, err := q.runForProcedure(&parse.Statement{AST: node, Text: ast.String(node)})
	if cause := context.Cause(q); cause != nil {
		panic(unhandleable{cause})
	}
	if err != nil {
		if failure := q.explain(err); failure.Code == sqlerr.Interrupted || failure.Code == sqlerr.RecursionLimit {
			panic(unhandleable{failure})
		}
		return nil, nil, nil, err
	}
	if result.Schema == nil {
		return types.OkResultSchema, sql.RowsToRowIter(sql.Row{result.Result}), nil, nil
	}
	return result.Schema, sql.RowsToRowIter(result.Rows...), nil, nil
}

// maxTriggerCalls bounds procedures that reach themselves through a trigger.
const maxTriggerCalls = 32

func (q *query) runForProcedure(stmt *parse.Statement) (*Collector, error) {
	if q.statement == nil {
		result := &budgetedCollector{budget: q.budget}
		defer func() { q.budget.Release(result.reserved) }()
		return &result.Collector, q.runChild(stmt, result)
	}
	// A trigger has called the procedure, which is then a part of the trigger's statement.
	if q.session.controlOf(stmt) != nil || stmt.Effect() == parse.Defines {
		return nil, sqlerr.New(sqlerr.CommitInTrigger, "Explicit or implicit commit is not allowed in stored function or trigger")
	}
	if q.triggerCalls++; q.triggerCalls > maxTriggerCalls {
		return nil, errRecursion("called by a trigger")
	}
	defer func() { q.triggerCalls-- }()
	return q.statement.nested(stmt, nil)
}

// budgetedCollector is a Collector whose rows count against a budget.
type budgetedCollector struct {
	Collector
	budget   *budget.Budget
	reserved int64
}

func (c *budgetedCollector) Row(ctx *sql.Context, row sql.Row) error {
	size := budget.RowSize(row)
	if err := c.budget.Reserve(size); err != nil {
		return err
	}
	c.reserved += size
	return c.Collector.Row(ctx, row)
}
