package parse

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

var errUncheckedGeometry = sqlerr.New(sqlerr.NotSupported, "A spatial type is supported only for a new column of a table, "+
	"and its default or generated value must be a call of POINT or an ST_ function")

// checkGeometry refuses the places where the engine would decode a geometry from
// bytes of any size. Its decoder recurses, and running out of stack ends the process.
func checkGeometry(node ast.SQLNode) error {
	var unchecked bool
	switch n := node.(type) {
	case *ast.DDL:
		converts := n.ColumnAction == ast.ModifyStr || n.ColumnAction == ast.ChangeStr
		unchecked = n.TableSpec != nil && slices.ContainsFunc(n.TableSpec.Columns, func(c *ast.ColumnDefinition) bool {
			return isSpatial(c.Type) && (converts || !givesGeometry(c.Type.Default) || !givesGeometry(c.Type.GeneratedExpr))
		})
	case *ast.Declare:
		unchecked = n.Variables != nil && isSpatial(n.Variables.VarType)
	case *ast.JSONTableExpr:
		unchecked = hasSpatialColumn(n.Spec)
	}
	if unchecked {
		return errUncheckedGeometry
	}
	return nil
}

// mayDefineTypes reports whether even a short statement must go through checkGeometry.
func mayDefineTypes(stmt ast.Statement, text string) bool {
	switch stmt.(type) {
	case *ast.DDL, *ast.AlterTable:
		return true
	}
	return strings.Contains(text, "_") && strings.Contains(strings.ToUpper(text), "JSON_TABLE")
}

func hasSpatialColumn(spec *ast.JSONTableSpec) bool {
	return spec != nil && slices.ContainsFunc(spec.Columns, func(c *ast.JSONTableColDef) bool {
		return isSpatial(c.Type) || hasSpatialColumn(c.Spec)
	})
}

func isSpatial(t ast.ColumnType) bool {
	name := strings.TrimPrefix(strings.ToLower(t.Type), "multi")
	return strings.HasPrefix(name, "geom") || name == "point" || name == "linestring" || name == "polygon"
}

func givesGeometry(e ast.Expr) bool {
	switch e := e.(type) {
	case nil, *ast.NullVal:
		return true
	case *ast.ParenExpr:
		return givesGeometry(e.Expr)
	case *ast.FuncExpr:
		return e.Name.Lowered() == "point" || strings.HasPrefix(e.Name.Lowered(), "st_")
	}
	return false
}
