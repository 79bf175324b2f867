package rewrite

import (
	"math"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// compareExactly mends the operands of a comparison. The comparison stays the
// engine's, for its planner to find indexes and joins by.
func compareExactly(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e := e.(type) {
	case *expression.Between:
		halves := []sql.Expression{expression.NewGreaterThanOrEqual(e.Val, e.Lower), expression.NewLessThanOrEqual(e.Val, e.Upper)}
		if halves, identity, err := each(ctx, halves, compareExactly); err != nil || identity == changed {
			return expression.JoinAnd(halves...), changed, err
		}
	case *expression.Equals, *expression.NullSafeEquals, *expression.LessThan, *expression.LessThanOrEqual,
		*expression.GreaterThan, *expression.GreaterThanOrEqual:
		if exact, err := compareWithMarked(ctx, e); exact != nil || err != nil {
			return exact, changed, err
		}
		return chain(ctx, e, mendOperands, widerFirst)
	}
	return e, same, nil
}

// compareWithMarked compares a TIMESTAMP by its instant with a constant such as
// NOW() or FROM_UNIXTIME(n) that lies in a repeated hour. Else it returns nil.
func compareWithMarked(ctx *sql.Context, comparison sql.Expression) (sql.Expression, error) {
	sides := comparison.Children()
	for i, side := range sides {
		if _, isCall := side.(sql.FunctionExpression); !isCall || side.Type(ctx).Type() != sqltypes.Datetime ||
			!types.IsTimestampType(sides[1-i].Type(ctx)) || wallclock.ZoneOf(ctx).IsFixed() || !isMarking(ctx, side) {
			continue
		}
		v, err := side.Eval(ctx, nil)
		if wall, ok := v.(time.Time); ok && err == nil && wallclock.IsMarked(wall) {
			return compareWithInstant(ctx, comparison, i, wall)
		}
	}
	return nil, nil
}

func isMarking(ctx *sql.Context, e sql.Expression) bool {
	return operator.IsConstant(ctx, e) && !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		_, isVariable := e.(*expression.UserVar)
		return isVariable
	})
}

func mendOperands(ctx *sql.Context, comparison sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	sides, identity := comparison.Children(), same
	for i := range sides {
		side, err := inCommonType(ctx, sides[i], sides[1-i])
		if err != nil {
			return nil, same, err
		}
		if side != nil {
			sides[i], identity = side, changed
		}
		if side, differs := function.Unmarked(sides[i]); differs {
			sides[i], identity = side, changed
		}
	}
	if identity == same {
		return comparison, same, nil
	}
	mended, err := comparison.WithChildren(ctx, sides...)
	return mended, changed, err
}

// inCommonType returns one side of a comparison in the type that MySQL would
// compare it in, or nil if the engine does that.
//
// The engine compares a DECIMAL with a DOUBLE or text as decimals, and a BIGINT
// with a BIGINT UNSIGNED or text as doubles.
func inCommonType(ctx *sql.Context, side, other sql.Expression) (sql.Expression, error) {
	own, others := side.Type(ctx), other.Type(ctx)
	literal, isLiteral := side.(*expression.Literal)
	_, otherIsLiteral := other.(*expression.Literal)
	_, isColumn := side.(*expression.GetField)
	_, otherIsColumn := other.(*expression.GetField)
	switch {
	case isClock(others) && becomesClock(own, others, isColumn):
		return function.AsClock(ctx, side)
	case !isLiteral && function.IsBytes(ctx, side) && types.IsNumber(others):
		return function.NewCast(ctx, side, "DOUBLE")
	case isLiteral && isBigint(others):
		return asInteger(literal, others), nil
	case isLiteral && types.IsDecimal(others) && comparesAsDouble(own) && !otherIsLiteral:
		if exact := asDecimal(literal); exact != nil {
			return exact, nil
		}
		return function.NewCast(ctx, side, "DOUBLE")
	case types.IsDecimal(own) && comparesAsDouble(others):
		if l, ok := other.(*expression.Literal); ok && !isLiteral && asDecimal(l) != nil {
			return nil, nil
		}
		return function.NewCast(ctx, side, "DOUBLE")
	case isBigint(own) && isBigint(others) && own.Type() != others.Type() && (!isColumn || otherIsColumn && own == types.Uint64) && !otherIsLiteral:
		return expression.NewConvert(side, expression.ConvertToDecimal), nil
	}
	return nil, nil
}

func comparesAsDouble(t sql.Type) bool { return types.IsFloat(t) || types.IsTextOnly(t) }

// becomesClock reports whether a value is converted to be compared with a TIME. Of two TIME columns, only one is.
func becomesClock(own, clock sql.Type, isColumn bool) bool {
	return own != types.Time && !own.Equals(clock) && !types.IsTime(own) && (!isColumn || !isClock(own) || own.String() < clock.String())
}

func isClock(t sql.Type) bool {
	_, ours := t.(coltype.Clock)
	return ours
}

func isBigint(t sql.Type) bool { return t == types.Int64 || t == types.Uint64 }

// asInteger returns a literal in another integer type, or as a DECIMAL if it does not fit. It is nil for no integer.
func asInteger(literal *expression.Literal, t sql.Type) sql.Expression {
	text, isText := literal.Val.(string)
	switch {
	case isText:
	case literal.Val != nil && types.IsInteger(literal.Typ) && types.IsUnsigned(literal.Typ) != types.IsUnsigned(t):
		text = literal.String()
	default:
		return nil
	}
	signed, signedErr := strconv.ParseInt(text, 10, 64)
	unsigned, unsignedErr := strconv.ParseUint(text, 10, 64)
	switch {
	case t == types.Int64 && signedErr == nil:
		return expression.NewLiteral(signed, t)
	case t == types.Uint64 && unsignedErr == nil:
		return expression.NewLiteral(unsigned, t)
	case signedErr == nil || unsignedErr == nil:
		return asDecimal(expression.NewLiteral(text, types.LongText))
	}
	return nil
}

// asDecimal returns a DOUBLE or a text as the DECIMAL that is written the same, or nil.
func asDecimal(literal *expression.Literal) sql.Expression {
	const wholeDigits = types.DecimalTypeMaxPrecision - types.DecimalTypeMaxScale
	text, _ := literal.Val.(string)
	if x, ok := literal.Val.(float64); ok && !math.IsInf(x, 0) {
		text = strconv.FormatFloat(x, 'f', -1, 64)
	}
	if len(text) > wholeDigits {
		return nil
	}
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite || d.Exponent > 0 || -d.Exponent > types.DecimalTypeMaxScale {
		return nil
	}
	return expression.NewLiteral(d, types.InternalDecimalType)
}

// widerFirst turns a comparison of two decimals round if the second has more
// places, as the engine rounds both to the first one's type if that is a column's.
func widerFirst(ctx *sql.Context, comparison sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	sides := comparison.Children()
	if !roundsAway(ctx, sides[0], sides[1]) || roundsAway(ctx, sides[1], sides[0]) {
		return comparison, same, nil
	}
	switch comparison.(type) {
	case *expression.LessThan:
		return expression.NewGreaterThan(sides[1], sides[0]), changed, nil
	case *expression.LessThanOrEqual:
		return expression.NewGreaterThanOrEqual(sides[1], sides[0]), changed, nil
	case *expression.GreaterThan:
		return expression.NewLessThan(sides[1], sides[0]), changed, nil
	case *expression.GreaterThanOrEqual:
		return expression.NewLessThanOrEqual(sides[1], sides[0]), changed, nil
	}
	turned, err := comparison.WithChildren(ctx, sides[1], sides[0])
	return turned, changed, err
}

// roundsAway reports whether a comparison in the type of x may drop places of y.
func roundsAway(ctx *sql.Context, x, y sql.Expression) bool {
	own, isDecimal := x.Type(ctx).(sql.DecimalType)
	others, otherIsDecimal := y.Type(ctx).(sql.DecimalType)
	if !isDecimal || !otherIsDecimal || !isColumnType(own) {
		return false
	}
	return !isColumnType(others) || others.Scale() > own.Scale()
}

// isColumnType finds out whether a DECIMAL is one that rounds, which the engine does not tell.
func isColumnType(t sql.DecimalType) bool {
	d, err := t.ConvertToDecimal(apd.New(1, -types.DecimalTypeMaxScale-1))
	return err == nil && d.IsZero()
}
