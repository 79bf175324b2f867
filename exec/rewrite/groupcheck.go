package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// onlyOfColumns mends the check of ONLY_FULL_GROUP_BY, which takes a variable,
// a subquery or any other leaf for a column. It tries again without those.
func onlyOfColumns(check analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if _, _, err := check(ctx, a, node, scope, selector, flags); err == nil {
			return node, same, nil
		}
		bare, _, err := transform.NodeWithOpaque(ctx, node, leafRemover{}.inNode)
		if err == nil {
			_, _, err = check(ctx, a, bare, scope, selector, flags)
		}
		return node, same, err
	}
}

// leafRemover holds the aggregates that it has met. The check looks for them by their text, and misses some.
type leafRemover map[sql.ColumnId]bool

func (r leafRemover) inNode(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	return withExpressions(ctx, node, r.inExpression)
}

func (r leafRemover) inExpression(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch typed := e.(type) {
	case nil, *expression.Literal, *sql.ColumnDefaultValue:
		return e, same, nil
	case sql.Aggregation:
		r[typed.Id()] = true
		return e, same, nil
	case *expression.GetField:
		if !r[typed.Id()] {
			return e, same, nil
		}
	case *plan.InSubquery:
		left, _, err := r.inExpression(ctx, typed.LeftChild)
		return left, changed, err
	case *plan.ExistsSubquery:
	default:
		if len(e.Children()) > 0 {
			return withChildren(ctx, e, r.inExpression)
		}
	}
	return expression.NewLiteral(nil, types.Null), changed, nil
}
