package operator

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/function"
)

// NewStep returns a statement, for the body of a trigger, that calls do.
func NewStep(name string, do func(*sql.Context)) sql.Node { return &step{name: name, do: do} }

type step struct {
	plan.Nothing
	name string
	do   func(*sql.Context)
}

func (s *step) String() string { return s.name }

func (s *step) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	s.do(ctx)
	return sql.RowsToRowIter(), nil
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
