package parse

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// EachTable shows visit each table that is named under node, with the common table that the name means there, or nil.
func EachTable(node ast.SQLNode, visit func(table *ast.AliasedTableExpr, name ast.TableName, common *ast.CommonTableExpr)) {
	var inScope []*ast.CommonTableExpr
	var continued []ast.SelectStatement // as in MySQL, a set operation that another goes on from lends that its common tables
	var walk Visitor
	walk = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.With: // its tables stay in scope until the end of what it belongs to
			for _, common := range n.Ctes {
				if n.Recursive {
					inScope = append(inScope, common)
				}
				walk(common.Expr)
				inScope = append(inScope, common)
			}
			return nil
		case *ast.SetOp:
			if enclosed, ok := n.Left.(*ast.ParenSelect); ok {
				if first, ok := enclosed.Select.(*ast.SetOp); ok {
					continued = append(continued, enclosed, first)
				}
			}
		case *ast.AliasedTableExpr:
			if name, ok := n.Expr.(ast.TableName); ok {
				visit(n, name, commonTable(inScope, name))
			}
		}
		outer := len(inScope)
		EachChild(node, walk)
		if query, ok := node.(ast.SelectStatement); !ok || !slices.Contains(continued, query) {
			inScope = inScope[:outer]
		}
		return nil
	}
	walk(node)
}

func commonTable(inScope []*ast.CommonTableExpr, name ast.TableName) *ast.CommonTableExpr {
	for _, common := range slices.Backward(inScope) {
		if name.DbQualifier.IsEmpty() && strings.EqualFold(common.As.String(), name.Name.String()) {
			return common
		}
	}
	return nil
}

// Qualify names a database for each table under node that has none.
func Qualify(node ast.SQLNode, database string) {
	EachTable(node, func(table *ast.AliasedTableExpr, name ast.TableName, common *ast.CommonTableExpr) {
		if common == nil && name.DbQualifier.IsEmpty() {
			name.DbQualifier = ast.NewTableIdent(database)
			table.Expr = name
		}
	})
}

// ErrPartitions is for a clause that names partitions.
var ErrPartitions = sqlerr.New(sqlerr.NotSupported, "Partitions are not supported: a table is stored whole, so choose its rows with WHERE")

// HasSubquery reports whether there is one under node.
func HasSubquery(node ast.SQLNode) bool {
	_, found := node.(*ast.Subquery)
	EachChild(node, func(child ast.SQLNode) ast.SQLNode {
		found = found || HasSubquery(child)
		return nil
	})
	return found
}
