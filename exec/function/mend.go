package function

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	builtin "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// MendFunction stands around an operator in a table's definition, which the engine binds for DDL, and gives ours in its place.
const MendFunction = "CQ_MEND"

var mendFunction = define(MendFunction, 1, 1, func(ctx *sql.Context, c call) (sql.Expression, error) { return mend(ctx, c.args[0]) })

func mend(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	switch e := e.(type) {
	case expression.ArithmeticOp:
		return Operation(ctx, e.Operator(), e.Left(), e.Right())
	case *expression.BitOp:
		return operators[e.Op].apply(ctx, e.Children()...)
	case *expression.UnaryMinus:
		return negation.apply(ctx, e.Child)
	case *expression.Case:
		return newCase(ctx, e)
	case *builtin.DateAdd:
		return newShift(ctx, e.Date, 1, e.Interval)
	case *builtin.Extract:
		return extraction.apply(ctx, e.Children()...)
	case *builtin.TimestampDiff:
		return difference.apply(ctx, e.Children()...)
	case *builtin.Substring:
		return substringForm.apply(ctx, e.Children()...)
	case *builtin.RegexpLike:
		return regexpLike.apply(ctx, e.Children()...)
	case *expression.Like:
		if e.Escape == nil {
			return Like(ctx, e.LeftChild, e.RightChild)
		}
		return Like(ctx, e.LeftChild, e.RightChild, e.Escape)
	case *expression.Not:
		mended, err := mend(ctx, e.Child)
		return expression.NewNot(mended), err
	case *expression.Literal:
		return widened(e), nil
	}
	return e, nil
}

// widened gives a decimal literal a type wider than any column's. The engine
// rounds a narrower one to the type of the column that it is compared with.
func widened(literal *expression.Literal) sql.Expression {
	t, isDecimal := literal.Typ.(sql.DecimalType)
	if !isDecimal {
		return literal
	}
	return expression.NewLiteral(literal.Val, types.CreateLiteralDecimalType(max(t.Precision(), types.DecimalTypeMaxPrecision+2), t.Scale()))
}
