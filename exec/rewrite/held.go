package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/operator"
)

// The engine keeps any number of rows for a join, a subquery or a JSON text. These mends
// count them against the statement's memory.

// The bytes that the engine takes for one row, beside the row, with room to grow.
const (
	listEntry = 16
	setEntry  = 48
	hashEntry = 96
)

func countHeldRows(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	holding := operator.Holding{Overhead: setEntry}
	switch n := node.(type) {
	case *plan.CachedResults:
		holding = operator.Holding{Row: true, Overhead: listEntry}
	case *plan.HashLookup:
		_, counted := n.Child.(*plan.CachedResults)
		holding = operator.Holding{Row: !counted, Overhead: hashEntry}
	case *plan.UpdateJoin: // it remembers each row that it has changed
		transform.InspectWithOpaque(ctx, n, func(_ *sql.Context, under sql.Node) bool {
			if locking, ok := under.(*operator.LockRows); ok {
				locking.Remember(setEntry)
			}
			return true
		})
		return node, same, nil
	case *plan.JSONTable:
		counted := *n
		counted.DataExpr = operator.NewJSONText(n.DataExpr)
		return &counted, changed, nil
	case *plan.Concat:
	case *plan.JoinNode:
		if !n.Op.IsFullOuter() {
			return node, same, nil
		}
	default:
		return node, same, nil
	}
	return eachChild(ctx, node, func(_ *sql.Context, child sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return operator.NewHeld(child, holding), changed, nil
	})
}

// countHeldValues takes each subquery to be for one value, until it meets the IN above it.
func countHeldValues(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e := e.(type) {
	case *plan.Subquery:
		return holdIn(e, operator.Holding{Row: true, Single: true}), changed, nil
	case *expression.Convert:
		if types.IsJSON(e.Type(ctx)) {
			cast, err := e.WithChildren(ctx, operator.NewJSONText(e.Child))
			return cast, changed, err
		}
	case *plan.InSubquery:
		if subquery, ok := e.RightChild.(*plan.Subquery); ok {
			return plan.NewInSubquery(ctx, e.LeftChild, holdIn(subquery, operator.Holding{Row: true, Overhead: setEntry})), changed, nil
		}
	}
	return e, same, nil
}

func holdIn(subquery *plan.Subquery, holding operator.Holding) *plan.Subquery {
	query := subquery.Query
	if held, ok := query.(*operator.Held); ok {
		query = held.Child
	}
	return subquery.WithQuery(operator.NewHeld(query, holding))
}
