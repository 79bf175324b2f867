package operator

import (
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/iters"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/rowexec"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/budget"
)

// values evaluates all rows of a VALUES clause before it gives the first, so that none sees what an INSERT does with another.
func values(ctx *sql.Context, n *plan.Values, outer sql.Row) (sql.RowIter, error) {
	v := &valuesIter{rows: make([]sql.Row, len(n.ExpressionTuples)), account: budget.Open(ctx)}
	for i, tuple := range n.ExpressionTuples {
		row, err := evaluateTuple(ctx, tuple, outer)
		if err == nil {
			err = v.account.Add(budget.RowSize(row))
		}
		if err != nil {
			v.account.Clear()
			return nil, err
		}
		v.rows[i] = row
	}
	return v, nil
}

func evaluateTuple(ctx *sql.Context, tuple []sql.Expression, outer sql.Row) (_ sql.Row, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	row := make(sql.Row, len(tuple))
	if len(outer) == 0 {
		return rowexec.ProjectRow(ctx, tuple, row) // a DEFAULT may use the other values
	}
	for i := 0; i < len(tuple) && err == nil; i++ {
		row[i], err = tuple[i].Eval(ctx, outer)
	}
	return row, err
}

type valuesIter struct {
	rows    []sql.Row
	account budget.Account
}

func (v *valuesIter) Next(ctx *sql.Context) (sql.Row, error) {
	if len(v.rows) == 0 {
		return nil, io.EOF
	}
	row := v.rows[0]
	v.rows = v.rows[1:]
	return row, ctx.Err()
}

func (v *valuesIter) Close(*sql.Context) error {
	v.rows = nil
	v.account.Clear()
	return nil
}

// into reads two rows at most. The engine reads all before it finds that there are too many.
func (b Builder) into(ctx *sql.Context, n *plan.Into, outer sql.Row) (sql.RowIter, error) {
	rows, err := b.Engine.Build(ctx, n.Child, outer)
	if err != nil {
		return nil, err
	}
	node, err := n.WithChildren(ctx, &started{rows: &iters.LimitIter{ChildIter: variableValues{rows, n}, Limit: 2}})
	if err != nil {
		return nil, err
	}
	return unaided.Build(ctx, node, outer)
}

// started is a node whose iterator has been built already.
type started struct {
	plan.Nothing
	rows sql.RowIter
}

func (s *started) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) { return s.rows, nil }

// variableValues turns to text the dates and times that go into user variables, which keep no type for them.
type variableValues struct {
	sql.RowIter
	into *plan.Into
}

func (v variableValues) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := v.RowIter.Next(ctx)
	columns := v.into.Child.Schema(ctx)
	if err != nil || len(columns) != len(v.into.IntoVars) || len(row) < len(columns) {
		return row, err
	}
	row = row.Copy()
	values := row[len(row)-len(columns):]
	for i, target := range v.into.IntoVars {
		if _, ok := target.(*expression.UserVar); !ok {
			continue
		}
		value, err := function.AsAssigned(ctx, expression.NewLiteral(values[i], columns[i].Type), types.LongText)
		if err == nil {
			values[i], err = value.Eval(ctx, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return row, nil
}
