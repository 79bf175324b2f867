// Package rewrite mends the definitions that the engine is given, and its plans for them. Each mend
// names its fault, so that it can go when that does. It serves the server and is not a supported API.
package rewrite

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/transform"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
)

// BeforeBinding mends, in place, a statement whose names are yet to be resolved, so that
// our functions take the place of the engine's operators. Mending it again changes nothing.
func BeforeBinding(stmt ast.Statement) (err error) {
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		err = cmp.Or(err, refuseIgnored(node))
		switch n := node.(type) {
		case *ast.DDL:
			nameParents(n)
			if err = cmp.Or(err, checkTrigger(n), nameTriggerTable(n)); n.ViewSpec != nil || n.TriggerSpec != nil {
				return nil
			}
		case *ast.OptSelect:
			return nil
		case *ast.ColumnDefinition:
			err = cmp.Or(err, mendColumn(n))
		case *ast.ComparisonExpr:
			n.Left, n.Right = keepDigits(n.Left), keepDigits(n.Right)
		case *ast.UnaryExpr:
			if strings.HasPrefix(strings.TrimSpace(n.Operator), "_") {
				return nil // a character set's name must have a bare literal after it
			}
		case *ast.FuncExpr:
			if inner, done := mended(n); done {
				parse.EachChild(inner, visit)
				return nil
			}
		}
		parse.EachChild(node, visit)
		return lower(node)
	}
	visit(stmt)
	return err
}

// keepDigits stops the engine from rounding a number to the type of the column that it is compared with.
func keepDigits(side ast.Expr) ast.Expr {
	switch e := side.(type) {
	case *ast.ParenExpr:
		e.Expr = keepDigits(e.Expr)
	case *ast.SQLVal:
		if e.Type == ast.FloatVal {
			return callOf(function.MendFunction, e)
		}
	}
	return side
}

// BeforeAnalysis checks a plan whose names are resolved.
func BeforeAnalysis(ctx *sql.Context, node sql.Node) (err error) {
	transform.Inspect(node, func(node sql.Node) bool {
		err = cmp.Or(err, checkDefinitions(ctx, node))
		return err == nil
	})
	return err
}
