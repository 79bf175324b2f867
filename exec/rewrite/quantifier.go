package rewrite

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine has no ANY or ALL. A value compares so with all of a subquery's if it does with their extremes:
//
//	x > ALL (s)  ->  s is empty OR x > MAX(s) AND (s has a NULL ? NULL : TRUE)
//	x > ANY (s)  ->  NOT x <= ALL (s)
const membersTable, memberColumn = "cq_members", "cq_member"

var opposites = map[string]string{
	ast.EqualStr: ast.NotEqualStr, ast.NotEqualStr: ast.EqualStr,
	ast.LessThanStr: ast.GreaterEqualStr, ast.GreaterEqualStr: ast.LessThanStr,
	ast.GreaterThanStr: ast.LessEqualStr, ast.LessEqualStr: ast.GreaterThanStr,
}

func isQuantified(comparison *ast.ComparisonExpr) bool {
	return isCallOf(comparison.Right, parse.AnyMarker) || isCallOf(comparison.Right, parse.AllMarker)
}

func expandQuantifier(comparison *ast.ComparisonExpr) (*ast.ParenExpr, error) {
	call := comparison.Right
	var members *ast.Subquery
	if args := argumentsOf(call); len(args) == 1 {
		members, _ = args[0].(*ast.Subquery)
	}
	x, operator, isAny := comparison.Left, comparison.Operator, isCallOf(call, parse.AnyMarker)
	unchanged := &ast.ParenExpr{Expr: call}
	switch {
	case members == nil || opposites[operator] == "":
		return unchanged, sqlerr.New(sqlerr.Syntax, "You have an error in your SQL: ANY and ALL go between a comparison and a subquery")
	case isAny && operator == ast.EqualStr:
		return &ast.ParenExpr{Expr: &ast.ComparisonExpr{Operator: ast.InStr, Left: x, Right: members}}, nil
	case !isAny && operator == ast.NotEqualStr:
		return &ast.ParenExpr{Expr: &ast.ComparisonExpr{Operator: ast.NotInStr, Left: x, Right: members}}, nil
	case hasQuantifier(members) || hasQuantifier(x): // each level would triple the plan
		return unchanged, sqlerr.New(sqlerr.NotSupported, "ANY or ALL within another is not supported: compare with MIN or MAX")
	case isAny:
		return &ast.ParenExpr{Expr: &ast.NotExpr{Expr: compareWithAll(x, opposites[operator], members)}}, nil
	}
	return compareWithAll(x, operator, members), nil
}

func hasQuantifier(root ast.SQLNode) (found bool) {
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		if comparison, ok := node.(*ast.ComparisonExpr); ok && isQuantified(comparison) {
			found = true
		}
		parse.EachChild(node, visit)
		return nil
	}
	visit(root)
	return found
}

func compareWithAll(x ast.Expr, operator string, members *ast.Subquery) *ast.ParenExpr {
	member := columnOf(membersTable, memberColumn)
	rows := callOf("COUNT", ast.NewStrVal([]byte(membersTable))) // the engine would take COUNT(*) for one that the subquery selects
	total := func(e ast.Expr) ast.Expr {
		from := derivedTable(membersTable, &ast.Subquery{Select: members.Select, Columns: ast.Columns{member.Name}})
		return &ast.Subquery{Select: &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: e}}, From: ast.TableExprs{from}}}
	}
	equal := func(a, b ast.Expr) ast.Expr { return &ast.ComparisonExpr{Operator: ast.EqualStr, Left: a, Right: b} }
	holds := total(callOf("IF", equal(rows, callOf("COUNT", member)), number(1), &ast.NullVal{}))
	for _, extreme := range [...]struct{ function, needless string }{{"MIN", ">"}, {"MAX", "<"}} {
		if !strings.HasPrefix(operator, extreme.needless) {
			holds = &ast.AndExpr{Left: holds, Right: &ast.ComparisonExpr{Operator: operator, Left: x, Right: total(callOf(extreme.function, member))}}
		}
	}
	return &ast.ParenExpr{Expr: &ast.OrExpr{Left: equal(total(rows), number(0)), Right: holds}}
}
