package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
)

// sortsAgain finds a sort of rows that were sorted or counted off before. The
// engine would have an index give the outer order, and lose what the inner one chose.
func sortsAgain(ctx *sql.Context, node sql.Node, _ *sql.QueryFlags) (found bool) {
	transform.InspectWithOpaque(ctx, node, func(ctx *sql.Context, node sql.Node) bool {
		sort, isSort := node.(*plan.Sort)
		if !isSort {
			return !found
		}
		transform.InspectWithOpaque(ctx, sort.Child, func(_ *sql.Context, node sql.Node) bool {
			switch node.(type) {
			case *plan.Sort, *plan.TopN, *plan.Limit, *plan.Offset:
				found = true
			}
			return !found
		})
		return false
	})
	return found
}

// keepProjection gives a derived table or a view back its select list where that is all the
// columns of another. The engine drops it, and then prunes columns that the outer one still has.
func keepProjection(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	derived, ok := node.(*plan.SubqueryAlias)
	if !ok {
		return node, same, nil
	}
	query, identity, err := projectDerived(ctx, derived.Child)
	if identity == same || err != nil {
		return node, same, err
	}
	return derived.WithChild(query), changed, nil
}

func projectDerived(ctx *sql.Context, query sql.Node) (sql.Node, transform.TreeIdentity, error) {
	switch inner := query.(type) {
	case *plan.Limit, *plan.Offset, *plan.Distinct:
		return eachChild(ctx, query, projectDerived)
	case *plan.SubqueryAlias:
		return plan.NewProject(ctx, columnsOf(ctx, inner, inner.Id()), inner), changed, nil
	}
	return query, same, nil
}

// keepComputed stops a subquery that computes its value from becoming a join,
// whose condition would compute it again from columns that are no longer there.
func keepComputed(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	subquery, ok := e.(*plan.Subquery)
	if !ok {
		return e, same, nil
	}
	query, identity, err := nameComputed(ctx, subquery.Query)
	return subquery.WithQuery(query), identity, err
}

func nameComputed(ctx *sql.Context, query sql.Node) (sql.Node, transform.TreeIdentity, error) {
	switch query.(type) {
	case *plan.Limit, *plan.Offset, *plan.Distinct:
		return eachChild(ctx, query, nameComputed)
	case *plan.Project:
		return withExpressions(ctx, query, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			switch e.(type) {
			case *expression.GetField, *expression.Alias, *expression.Literal:
				return e, same, nil
			}
			return expression.NewAlias(ctx, e.String(), e).AsUnreferencable(), changed, nil
		})
	}
	return query, same, nil
}

// widenMembers gives the subquery of an IN the type that its values are compared in.
// The engine converts what is looked for to their type, so that 1.25 is found among integers.
func widenMembers(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	in, subquery, ok := inOneColumn(ctx, e)
	if !ok {
		return e, same, nil
	}
	member, differs, err := function.AsCompared(ctx, in.LeftChild, valuesOf(ctx, subquery.Query)[0])
	if !differs || err != nil {
		return e, same, err
	}
	return plan.NewInSubquery(ctx, in.LeftChild, selecting(ctx, subquery, member)), changed, nil
}

// inOneColumn returns the parts of x IN (subquery), if x is no row.
func inOneColumn(ctx *sql.Context, e sql.Expression) (in *plan.InSubquery, subquery *plan.Subquery, ok bool) {
	if in, ok = e.(*plan.InSubquery); ok {
		subquery, ok = in.RightChild.(*plan.Subquery)
	}
	return in, subquery, ok && in.Resolved() && types.NumColumns(in.LeftChild.Type(ctx)) == 1 && len(subquery.Query.Schema(ctx)) == 1
}

// selecting returns a subquery that gives an expression of another's column.
func selecting(ctx *sql.Context, subquery *plan.Subquery, e sql.Expression) *plan.Subquery {
	return subquery.WithQuery(plan.NewProject(ctx, []sql.Expression{expression.NewAlias(ctx, e.String(), e).AsUnreferencable()}, subquery.Query))
}

// deriveOnce keeps the rows of a derived table that calls the likes of RAND or := in a join.
// The engine would compute them again for each row of the other side.
func deriveOnce(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	join, ok := node.(*plan.JoinNode)
	if !ok || join.Op.IsLateral() {
		return node, same, nil
	}
	derived, ok := join.Right().(*plan.SubqueryAlias)
	if !ok || derived.IsLateral || !derived.Volatile || !derived.Correlated.Empty() {
		return node, same, nil
	}
	node, err := join.WithChildren(ctx, join.Left(), plan.NewCachedResults(derived))
	return node, changed, err
}
