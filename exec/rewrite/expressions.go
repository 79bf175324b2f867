package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
)

// inConditions applies mends to the conditions by which the planner picks indexes
// and joins. All other expressions must wait until it is done, as it finds an
// aggregate by its text.
func inConditions(mends ...transform.ExprFunc) transform.NodeFunc {
	return func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		switch node.(type) {
		case *plan.Filter, *plan.JoinNode:
			return transform.OneNodeExpressions(ctx, node, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
				return chain(ctx, e, mends...)
			})
		}
		return node, same, nil
	}
}

// plainLiteral gives back a literal that binding had to tell from its twin.
func plainLiteral(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	if cased, ok := e.(function.CasedText); ok {
		return cased.Literal, changed, nil
	}
	return e, same, nil
}

// ownExpressions replaces the faulty expressions that had to stay the engine's for its planner.
func ownExpressions(ctx *sql.Context, e sql.Expression) (_ sql.Expression, _ transform.TreeIdentity, err error) {
	switch typed := e.(type) {
	case *expression.Like:
		e, err = function.NewLike(ctx, typed)
	case *expression.DistinctExpression:
		e = function.NewDistinct(typed.Child)
	case *aggregation.CountDistinct:
		if typed.Window() != nil {
			return e, same, nil
		}
		e = aggregation.NewCount(function.NewDistinct(typed.Children()...)).WithId(typed.Id())
	case *expression.InTuple, *expression.HashInTuple:
		x := e.Children()[0]
		list, isList := e.Children()[1].(expression.Tuple)
		if t := x.Type(ctx); !isList || !types.IsText(t) && !types.IsNumber(t) && !isClock(t) || slices.ContainsFunc(list, isRow) {
			return e, same, nil
		}
		e, err = function.NewIn(ctx, x, list)
	default:
		return e, same, nil
	}
	return e, changed, err
}

func isRow(e sql.Expression) bool {
	_, ok := e.(expression.Tuple)
	return ok
}
