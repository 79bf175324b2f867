package rewrite

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
)

// preferAliases has a name in HAVING mean the item that it is the alias of, unless it is a column
// of the GROUP BY. The engine would take a column of that name which some aggregate reads.
func preferAliases(query *ast.Select) {
	if query.Having == nil {
		return
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch e := node.(type) {
		case *ast.Subquery:
			return nil
		case *ast.ColName:
			return shadowedItem(query, e)
		}
		if e, ok := node.(ast.Expr); !ok || !isAggregate(e) && !isCallOf(e, function.MendFunction) {
			parse.EachChild(node, visit)
		}
		return nil
	}
	parse.EachChild(query.Having, visit)
}

// shadowedItem returns what to put in the place of a name, or nil if the engine reads it rightly.
func shadowedItem(query *ast.Select, name *ast.ColName) ast.SQLNode {
	item := aliased(query, name)
	if item == nil || slices.ContainsFunc(query.GroupBy, func(key ast.Expr) bool { return sameExpression(key, name) }) {
		return nil
	}
	readsIt := func(node ast.SQLNode) bool { return isAggregate(node) && mentions(node, name) }
	switch {
	case !contains(query.SelectExprs, readsIt) && !contains(query.Having, readsIt) && !contains(query.OrderBy, readsIt):
		return nil
	case contains(item.Expr, isAggregate):
		return callOf(function.MendFunction, &ast.ParenExpr{Expr: item.Expr})
	}
	return callOf("ANY_VALUE", item.Expr)
}

// mentions reports whether a column is in a tree, outside its subqueries.
func mentions(root ast.SQLNode, column ast.Expr) bool {
	return contains(root, func(node ast.SQLNode) bool {
		name, ok := node.(*ast.ColName)
		return ok && sameExpression(name, column)
	})
}
