package operator

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// Comparison is a condition of the form: column operator constant.
type Comparison struct {
	Column   *expression.GetField
	Operator sql.IndexScanOp
	Value    coltype.Value
	Type     sql.Type // of the value
}

// AsComparison returns a condition as a Comparison, if it is one, whichever side the column is on.
func AsComparison(ctx *sql.Context, condition sql.Expression) (Comparison, bool) {
	operator, ok := OperatorOf(condition)
	if !ok {
		return Comparison{}, false
	}
	sides := []sql.Expression{function.Uncollated(condition.Children()[0]), function.Uncollated(condition.Children()[1])}
	if IsConstant(ctx, sides[0]) {
		sides, operator = []sql.Expression{sides[1], sides[0]}, operator.Swap()
	}
	column, isColumn := sides[0].(*expression.GetField)
	if !isColumn || !IsConstant(ctx, sides[1]) {
		return Comparison{}, false
	}
	value, err := sides[1].Eval(ctx, nil) // if it fails, it will again when the plan runs
	return Comparison{Column: column, Operator: operator, Value: value, Type: sides[1].Type(ctx)}, err == nil
}

// OperatorOf returns which of =, <, <=, > and >= a condition is.
func OperatorOf(condition sql.Expression) (sql.IndexScanOp, bool) {
	switch condition.(type) {
	case *expression.Equals:
		return sql.IndexScanOpEq, true
	case *expression.LessThan:
		return sql.IndexScanOpLt, true
	case *expression.LessThanOrEqual:
		return sql.IndexScanOpLte, true
	case *expression.GreaterThan:
		return sql.IndexScanOpGt, true
	case *expression.GreaterThanOrEqual:
		return sql.IndexScanOpGte, true
	}
	return 0, false
}

// IsConstant reports whether e has one value for the whole statement.
func IsConstant(ctx *sql.Context, e sql.Expression) bool {
	return IsRepeatable(ctx, e) && !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		_, isColumn := e.(*expression.GetField)
		return isColumn
	})
}

// IsRepeatable reports whether e depends, within one statement, on nothing but its row.
func IsRepeatable(ctx *sql.Context, e sql.Expression) bool {
	return !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		switch e := e.(type) {
		case *plan.Subquery, *expression.BindVar, *expression.ProcedureParam, sql.WindowAdaptableExpression:
			return true
		case sql.FunctionExpression:
			return function.Varies(e)
		}
		return false
	})
}

// Restrict adds the comparison to a restriction of its column, if the column's order is the one that it goes by.
func (c Comparison) Restrict(ctx *sql.Context, r coltype.Restriction) (coltype.Restriction, bool) {
	if !ComparesAsStored(c.Column.Type(ctx), c.Type) {
		return r, false
	}
	if wall, ok := c.Value.(time.Time); ok && !types.IsTimestampType(c.Type) {
		c.Value = wall.Round(time.Microsecond) // only two TIMESTAMPs compare as instants
	}
	return r.And(ctx, c.Operator, c.Value)
}

// ComparesAsStored reports whether a constant of one type is compared with a column as a value of the column's class.
func ComparesAsStored(column, constant sql.Type) bool {
	switch {
	case types.IsTime(column):
		return types.IsTime(constant)
	case types.IsTextOnly(column):
		return types.IsTextOnly(constant)
	case types.IsFloat(column):
		return types.IsInteger(constant) || types.IsDecimal(constant) || types.IsFloat(constant)
	case types.IsDecimal(column):
		return types.IsInteger(constant) || types.IsDecimal(constant)
	}
	return types.IsInteger(column) && types.IsInteger(constant)
}
