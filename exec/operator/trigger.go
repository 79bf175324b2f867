package operator

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/function"
)

// NewTriggerBody returns a trigger's statements, which run by way of within.
func NewTriggerBody(statements []sql.Node, within func(run func() error) error) sql.Node {
	return triggerBlock(append([]sql.Node{&triggerStart{within: within}}, statements...))
}

func triggerBlock(statements []sql.Node) sql.Node {
	return plan.NewTriggerBeginEndBlock(plan.NewBeginEndBlock("", plan.NewBlock(statements)))
}

// triggerStart heads a trigger's statements. The engine knows a body by its type, so that cannot be ours.
type triggerStart struct {
	plan.Nothing
	within func(run func() error) error
}

func (*triggerStart) String() string { return "AsDefiner" }

// triggerBody runs a trigger for one row, and gives LAST_INSERT_ID() back its value.
func (b Builder) triggerBody(ctx *sql.Context, body *plan.TriggerBeginEndBlock, row sql.Row) (sql.RowIter, error) {
	statements := body.Children()
	if len(statements) == 0 {
		return nil, nil
	}
	start, ok := statements[0].(*triggerStart)
	if !ok {
		return nil, nil
	}
	insertID := &ctx.GetLastQueryInfo().LastInsertId
	defer insertID.Store(insertID.Load())
	err := start.within(func() error {
		rows, err := b.Engine.Build(ctx, triggerBlock(statements[1:]), row)
		if err != nil {
			return err
		}
		row, err = rows.Next(ctx)
		return cmp.Or(err, rows.Close(ctx))
	})
	return sql.RowsToRowIter(row), err
}

// passValues runs the upsert under a call of [function.PassFunction], with the values of its arguments in their places.
func (b Builder) passValues(ctx *sql.Context, branch *plan.IfConditional, row sql.Row) (sql.RowIter, error) {
	call, ok := branch.Condition.(sql.FunctionExpression)
	if !ok || !strings.EqualFold(call.FunctionName(), function.PassFunction) {
		return nil, nil
	}
	values := passedValues{}
	for _, arg := range call.Children() {
		value, err := arg.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		values[strings.ToLower(arg.String())] = expression.NewLiteral(value, arg.Type(ctx))
	}
	outsideTriggers := func(_ *sql.Context, c transform.Context) bool {
		_, inTrigger := c.Parent.(*plan.TriggerExecutor)
		return !inTrigger || c.ChildNum == 0
	}
	body, _, err := transform.NodeWithCtx(ctx, branch.Body, outsideTriggers, func(ctx *sql.Context, c transform.Context) (sql.Node, transform.TreeIdentity, error) {
		if _, isInsert := c.Node.(*plan.InsertInto); !isInsert {
			return c.Node, transform.SameTree, nil
		}
		return transform.OneNodeExpressions(ctx, c.Node, values.substitute)
	})
	if err != nil {
		return nil, err
	}
	return b.Engine.Build(ctx, body, row)
}

// passedValues are literals, by the lower case of the names that they stand for.
type passedValues map[string]sql.Expression

func (p passedValues) substitute(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e.(type) {
	case *expression.GetField, *expression.ProcedureParam:
		if value, ok := p[strings.ToLower(e.String())]; ok {
			return value, transform.NewTree, nil
		}
	}
	return e, transform.SameTree, nil
}
