package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	invalidOnUpdate     sqlerr.Code = 1294
	precisionTooBig     sqlerr.Code = 1426
	disallowedGenerated sqlerr.Code = 3763
	disallowedInCheck   sqlerr.Code = 3814
)

// mendColumn gives a TIME its digits, and refuses a default that the engine lets through by taking it for an expression.
func mendColumn(c *ast.ColumnDefinition) error {
	typeName := strings.ToLower(c.Type.Type)
	if call, ok := c.Type.Default.(*ast.FuncExpr); ok && typeName != "datetime" && typeName != "timestamp" &&
		slices.Contains([]string{"now", "current_timestamp", "localtime", "localtimestamp"}, call.Name.Lowered()) {
		return sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s': put %s in parentheses", c.Name, ast.String(call))
	}
	if typeName != "time" || c.Type.ResolvedType != nil {
		return mendNumber(c)
	}
	var clock coltype.Clock
	if c.Type.Length != nil {
		clock.Digits, _ = strconv.Atoi(string(c.Type.Length.Val)) // too large is the largest
	}
	if clock.Digits > types.MaxDatetimePrecision {
		return sqlerr.New(precisionTooBig, "Too-big precision %d specified for '%s'. Maximum is %d.", clock.Digits, c.Name, types.MaxDatetimePrecision)
	}
	c.Type.ResolvedType = clock
	return nil
}

// mendNumber refuses the attributes of a number that the engine would take and forget. MySQL deprecates them all.
func mendNumber(c *ast.ColumnDefinition) error {
	const floatBits = 24
	t := &c.Type
	name := strings.ToLower(t.Type)
	isFloat := name == "float" || name == "real" || strings.HasPrefix(name, "double")
	switch {
	case bool(t.Zerofill):
		return sqlerr.New(sqlerr.NotSupported, "ZEROFILL is not supported: make '%s' UNSIGNED, and show it with LPAD", c.Name)
	case bool(t.Unsigned) && (isFloat || slices.Contains([]string{"decimal", "dec", "numeric", "fixed"}, name)):
		return sqlerr.New(sqlerr.NotSupported, "UNSIGNED is supported only for integers: write CHECK (%s >= 0)", c.Name)
	case isFloat && t.Scale != nil:
		return sqlerr.New(sqlerr.NotSupported, "Digits for a FLOAT or DOUBLE are not supported: leave them out, or make '%s' a DECIMAL", c.Name)
	case name == "float" && t.Length != nil:
		if bits, _ := strconv.Atoi(string(t.Length.Val)); bits > floatBits && bits <= 53 {
			t.Type, t.Length = "double", nil
		}
	}
	return nil
}

// checkDefinitions checks the functions in a table's definition. The engine
// knows NOW only by its own Go type, and lets a generated column call anything.
func checkDefinitions(ctx *sql.Context, node sql.Node) error {
	var columns sql.Schema
	var checks sql.CheckConstraints
	switch n := node.(type) {
	case *plan.CreateTable:
		columns, checks = n.PkSchema().Schema, n.Checks()
	case *plan.AddColumn:
		columns = sql.Schema{n.Column()}
	case *plan.ModifyColumn:
		columns = sql.Schema{n.NewColumn()}
	case *plan.CreateCheck:
		checks = sql.CheckConstraints{n.Check}
		n.Check.IsNotValid = !n.Check.Enforced // or the engine would try it on the rows
	case *plan.Truncate:
		if view, ok := n.Child.(*plan.SubqueryAlias); ok { // the engine would empty the first table that it reads
			return sqlerr.New(sqlerr.NoSuchTable, "Table '%s' doesn't exist: it is a view", view.Name())
		}
	}
	for _, check := range checks {
		if name := unrepeatableCall(ctx, check.Expr); name != "" {
			return sqlerr.New(disallowedInCheck, "An expression of a check constraint contains disallowed function: %s.", name)
		}
	}
	for _, column := range columns {
		if err := checkColumn(ctx, column); err != nil {
			return err
		}
		describeOnUpdate(column)
	}
	return nil
}

// describeOnUpdate adds what the engine leaves out of SHOW COLUMNS and information_schema.
func describeOnUpdate(c *sql.Column) {
	if c.OnUpdate == nil {
		return
	}
	if c.Extra = "on update " + c.OnUpdate.String(); !c.Default.IsLiteral() {
		c.Extra = "DEFAULT_GENERATED " + c.Extra
	}
}

func checkColumn(ctx *sql.Context, c *sql.Column) error {
	switch {
	case hasOtherDigits(ctx, c.Default, c.Type):
		return sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s': CURRENT_TIMESTAMP must have the column's precision", c.Name)
	case hasOtherDigits(ctx, c.OnUpdate, c.Type):
		return sqlerr.New(invalidOnUpdate, "Invalid ON UPDATE clause for '%s' column: CURRENT_TIMESTAMP must have the column's precision", c.Name)
	case c.Default != nil && types.IsTime(c.Type) && c.Default.Literal && !isStorable(ctx, c.Default.Expr, c.Type):
		return sqlerr.New(sqlerr.InvalidDefault, "Invalid default value for '%s'", c.Name)
	case c.Generated == nil:
		return nil
	}
	if name := unrepeatableCall(ctx, c.Generated); name != "" {
		return sqlerr.New(disallowedGenerated, "Expression of generated column '%s' contains a disallowed function: %s.", c.Name, name)
	}
	return nil
}

func isStorable(ctx *sql.Context, e sql.Expression, t sql.Type) bool {
	literal, ok := e.(*expression.Literal)
	if !ok {
		return true
	}
	_, _, err := coltype.Strict(t).Convert(ctx, literal.Val)
	return err == nil
}

// hasOtherDigits reports whether value is NOW with a precision that is not its column's.
func hasOtherDigits(ctx *sql.Context, value *sql.ColumnDefaultValue, t sql.Type) bool {
	column, isTime := t.(sql.DatetimeType)
	if value == nil || !isTime || types.IsDateType(t) || !strings.HasPrefix(value.Expr.String(), "NOW(") {
		return false
	}
	now, isTime := value.Expr.Type(ctx).(sql.DatetimeType)
	return isTime && now.Precision() != column.Precision()
}

// unrepeatableCall returns the name of a function in e that can answer otherwise for the same row, if there is one.
func unrepeatableCall(ctx *sql.Context, e sql.Expression) (name string) {
	transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		if f, ok := e.(sql.FunctionExpression); ok && (function.Varies(f) || function.IsAmbient(f)) {
			name = f.FunctionName()
		}
		return name != ""
	})
	return name
}
