package parse

import (
	"reflect"
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// longChain is the length from which a chain is balanced. The parser makes it as
// deep as it is long, and the planner then takes that length squared.
const longChain = 32

// balance returns a long chain of AND, OR or UNION as a shallow tree with its
// operands in the same order. For anything else it returns nil.
func balance(node, parent ast.SQLNode) ast.SQLNode {
	if union, ok := node.(*ast.SetOp); ok {
		return balanceUnion(union)
	}
	if reflect.TypeOf(node) == reflect.TypeOf(parent) {
		return nil // a part of a chain that has been seen
	}
	if and, ok := node.(*ast.AndExpr); ok {
		return balanceLogic(and, func(e *ast.AndExpr) (_, _ ast.Expr) { return e.Left, e.Right },
			func(left, right ast.Expr) ast.Expr { return &ast.AndExpr{Left: left, Right: right} })
	}
	or, _ := node.(*ast.OrExpr)
	return balanceLogic(or, func(e *ast.OrExpr) (_, _ ast.Expr) { return e.Left, e.Right },
		func(left, right ast.Expr) ast.Expr { return &ast.OrExpr{Left: left, Right: right} })
}

func balanceLogic[Link ast.Expr](last Link, split func(Link) (left, right ast.Expr), join func(left, right ast.Expr) ast.Expr) ast.SQLNode {
	operands := make([]ast.Expr, 0, longChain)
	var rest ast.Expr = last
	for link, ok := last, true; ok; link, ok = rest.(Link) {
		left, right := split(link)
		rest, operands = left, append(operands, right)
	}
	if operands = append(operands, rest); len(operands) < longChain {
		return nil
	}
	slices.Reverse(operands)
	return halve(operands, join)
}

func halve[T any](operands []T, join func(left, right T) T) T {
	if len(operands) == 1 {
		return operands[0]
	}
	middle := (len(operands) + 1) / 2
	return join(halve(operands[:middle], join), halve(operands[middle:], join))
}

// balanceUnion goes by this: the last UNION DISTINCT removes the duplicates of all before it.
func balanceUnion(last *ast.SetOp) ast.SQLNode {
	var all, distinct []ast.SelectStatement // from the last on
	operands := &all
	var rest ast.SelectStatement = last
	for link := last; link != nil && isUnion(link) && (link == last || isBare(link)); link, _ = rest.(*ast.SetOp) {
		if link.Type != ast.UnionAllStr {
			operands = &distinct
		}
		rest, *operands = link.Left, append(*operands, link.Right)
	}
	if *operands = append(*operands, rest); len(all)+len(distinct) < longChain {
		return nil
	}
	if len(distinct) > 0 {
		first := unionOf(distinct)
		first.Type = ast.UnionStr
		all = append(all, first)
	}
	top := unionOf(all)
	balanced := *last
	balanced.Type, balanced.Left, balanced.Right = top.Type, top.Left, top.Right
	return &balanced
}

// unionOf returns the UNION ALL of operands that are listed from the last on.
func unionOf(operands []ast.SelectStatement) *ast.SetOp {
	slices.Reverse(operands)
	union, _ := halve(operands, func(left, right ast.SelectStatement) ast.SelectStatement {
		return &ast.SetOp{Type: ast.UnionAllStr, Left: left, Right: right}
	}).(*ast.SetOp)
	return union
}

func isUnion(n *ast.SetOp) bool {
	return n.Type == ast.UnionStr || n.Type == ast.UnionAllStr || n.Type == ast.UnionDistinctStr
}

func isBare(n *ast.SetOp) bool {
	return n.With == nil && n.Limit == nil && n.Into == nil && len(n.OrderBy) == 0 && lockOf(n) == nil
}
