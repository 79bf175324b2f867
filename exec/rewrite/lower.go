package rewrite

import (
	"math"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
)

// lower returns a call of one of our functions to put in a node's place, if the
// engine's version of it is faulty. Each function names the faults.
func lower(node ast.SQLNode) ast.SQLNode {
	switch e := node.(type) {
	case *ast.ConvertExpr:
		return lowerCast(e)
	case ast.Expr:
		if arrow, ok := e.(*ast.BinaryExpr); ok && arrow.Operator == ast.JSONExtractOp {
			return callOf("JSON_EXTRACT", arrow.Left, arrow.Right)
		} else if ok && arrow.Operator == ast.JSONUnquoteExtractOp {
			return callOf("JSON_UNQUOTE", callOf("JSON_EXTRACT", arrow.Left, arrow.Right))
		}
		if inverse, ok := e.(*ast.UnaryExpr); ok && inverse.Operator == ast.TildaStr {
			e = &ast.BinaryExpr{Operator: ast.BitXorStr, Left: inverse.Expr, Right: ast.NewIntVal([]byte(strconv.FormatUint(math.MaxUint64, 10)))}
		}
		if needsMend(e) {
			return callOf(function.MendFunction, e)
		}
	}
	return nil
}

var (
	arithmeticOperators = []string{
		ast.PlusStr, ast.MinusStr, ast.MultStr, ast.DivStr, ast.IntDivStr, ast.ModStr,
		ast.BitAndStr, ast.BitOrStr, ast.BitXorStr, ast.ShiftLeftStr, ast.ShiftRightStr,
	}
	patternOperators = []string{ast.LikeStr, ast.NotLikeStr, ast.RegexpStr, ast.NotRegexpStr}
)

func needsMend(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return slices.Contains(arithmeticOperators, strings.ToLower(e.Operator))
	case *ast.ComparisonExpr:
		return slices.Contains(patternOperators, strings.ToLower(e.Operator))
	case *ast.UnaryExpr:
		_, ofLiteral := e.Expr.(*ast.SQLVal)
		return e.Operator == ast.UMinusStr && !ofLiteral
	case *ast.CaseExpr, *ast.ExtractFuncExpr, *ast.TimestampFuncExpr, *ast.SubstrExpr:
		return true
	}
	return false
}

func callOf(name string, args ...ast.Expr) *ast.FuncExpr {
	call := &ast.FuncExpr{Name: ast.NewColIdent(name), Exprs: make(ast.SelectExprs, len(args))}
	for i, arg := range args {
		call.Exprs[i] = &ast.AliasedExpr{Expr: arg}
	}
	return call
}

// mended returns what lower has wrapped, if a call is such a wrapping.
func mended(call *ast.FuncExpr) (ast.Expr, bool) {
	if len(call.Exprs) == 1 && call.Name.String() == function.MendFunction {
		if arg, ok := call.Exprs[0].(*ast.AliasedExpr); ok {
			return arg.Expr, true
		}
	}
	return nil, false
}

func lowerCast(e *ast.ConvertExpr) ast.Expr {
	if !function.Casts(e.Type.Type) {
		return e
	}
	number := func(n *ast.SQLVal) ast.Expr {
		if n == nil {
			return &ast.NullVal{}
		}
		return n
	}
	return callOf(function.CastFunction, e.Expr, ast.NewStrVal([]byte(strings.ToUpper(e.Type.Type))), number(e.Type.Length), number(e.Type.Scale))
}
