package rewrite

import (
	"fmt"
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// lowerWindow has our function compute a call with an OVER clause.
func lowerWindow(call *ast.FuncExpr) ast.Expr {
	if call.Over == nil || isCallOf(call, function.WindowFunction) {
		return call
	}
	name := call.Name.String()
	if call.Distinct {
		name = "DISTINCT " + name
	}
	lowered := callOf(function.WindowFunction, ast.NewStrVal([]byte(name)))
	for _, arg := range call.Exprs {
		if _, isStar := arg.(*ast.StarExpr); isStar && isCallOf(call, "COUNT") {
			arg = &ast.AliasedExpr{Expr: number(1)}
		}
		lowered.Exprs = append(lowered.Exprs, arg)
	}
	lowered.Over = call.Over
	return lowered
}

func isWindowCall(node ast.SQLNode) bool {
	call, ok := node.(*ast.FuncExpr)
	return ok && call.Over != nil
}

// contains reports whether a node of a kind is in a tree, outside its subqueries.
func contains(root ast.SQLNode, is func(ast.SQLNode) bool) (found bool) {
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		if _, isSubquery := node.(*ast.Subquery); !found && !isSubquery {
			if found = is(node); !found {
				parse.EachChild(node, visit)
			}
		}
		return nil
	}
	visit(root)
	return found
}

const groupsTable = "cq_groups"

// separateWindows moves the grouping of a SELECT that also has windows into a
// derived table, as the engine can do only one of the two in each. That gives
// every expression which has no window in it.
func separateWindows(query *ast.Select) error {
	has := func(is func(ast.SQLNode) bool) bool {
		return contains(query.SelectExprs, is) || contains(query.OrderBy, is)
	}
	if !has(isWindowCall) || len(query.GroupBy) == 0 && query.Having == nil && !has(isAggregate) {
		return nil
	}
	if hasStar(query) {
		return sqlerr.New(sqlerr.NotSupported, "SELECT * is not supported with both a window and a grouping: name the columns")
	}
	groups := &ast.Select{From: query.From, Where: query.Where, GroupBy: query.GroupBy, Having: query.Having, Comments: query.Comments}
	l := &lifter{query: query, groups: groups}
	for _, item := range items(query) { // in their places, as GROUP BY may go by those
		if keepName(item); contains(item.Expr, isWindowCall) {
			l.add(&ast.AliasedExpr{Expr: &ast.NullVal{}})
		} else {
			item.Expr = l.add(new(*item))
		}
	}
	for _, item := range items(query) {
		if contains(item.Expr, isWindowCall) {
			parse.EachChild(item, l.lift)
		}
	}
	for _, window := range query.Window {
		parse.EachChild(window, l.lift)
	}
	l.sorting = true
	parse.EachChild(query.OrderBy, l.lift)
	query.From = ast.TableExprs{derivedTable(groupsTable, &ast.Subquery{Select: groups, Columns: l.columns})}
	query.Where, query.GroupBy, query.Having, query.Comments = nil, nil, nil, nil
	return nil
}

type lifter struct {
	query, groups *ast.Select
	columns       ast.Columns
	sorting       bool // then a name may be an alias
}

// add makes an item a column of the groups.
func (l *lifter) add(item *ast.AliasedExpr) ast.Expr {
	column := columnOf(groupsTable, fmt.Sprint("cq_", len(l.columns)+1))
	l.groups.SelectExprs, l.columns = append(l.groups.SelectExprs, item), append(l.columns, column.Name)
	return column
}

func (l *lifter) lift(node ast.SQLNode) ast.SQLNode {
	isAlias := func(node ast.SQLNode) bool {
		e, _ := node.(ast.Expr)
		return l.sorting && aliased(l.query, e) != nil
	}
	switch e := node.(type) {
	case *ast.SQLVal, *ast.NullVal, *ast.Frame:
		return nil
	case *ast.IntervalExpr, ast.ValTuple: // which are no values
	case ast.Expr:
		if isAggregate(e) || !contains(e, isWindowCall) && !contains(e, isAlias) {
			return l.columnFor(e)
		}
	}
	parse.EachChild(node, l.lift)
	return nil
}

func (l *lifter) columnFor(e ast.Expr) ast.Expr {
	_, isColumn := e.(*ast.ColName)
	at := slices.IndexFunc(items(l.groups), func(item *ast.AliasedExpr) bool { return isColumn && sameExpression(item.Expr, e) })
	if at >= 0 {
		return columnOf(groupsTable, l.columns[at].String())
	}
	return l.add(&ast.AliasedExpr{Expr: e, As: ast.NewColIdent(fmt.Sprint("cq_", len(l.columns)+1))})
}

const misplacedWindow sqlerr.Code = 3593

// checkWindowPlaces refuses a window in the clauses that come before windows are computed.
func checkWindowPlaces(query *ast.Select) error {
	for _, clause := range [...]*ast.Where{query.Where, query.Having, {Expr: ast.ValTuple(query.GroupBy)}} {
		if clause != nil && contains(clause.Expr, isWindowCall) || contains(query.From, isWindowCall) {
			return sqlerr.New(misplacedWindow, "A window function can be only in the select list or ORDER BY: compute it in a derived table")
		}
	}
	return nil
}
