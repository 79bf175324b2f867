package function

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	builtin "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// MendFunction stands around an operator, or another form that the engine binds
// without asking for a function, and gives ours in its place. It does so while
// the statement is bound, because aliases, derived tables and aggregates take
// their types then.
const MendFunction = "CQ_MEND"

var mendFunction = define(MendFunction, 1, 1, func(ctx *sql.Context, c call) (sql.Expression, error) { return mend(ctx, c.args[0]) })

func mend(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	switch e := e.(type) {
	case expression.ArithmeticOp:
		return mendArithmetic(ctx, e)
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
		if IsPrefixSearch(ctx, e) {
			return e, nil
		}
		return NewLike(ctx, e)
	case *expression.Not:
		mended, err := mend(ctx, e.Child)
		return expression.NewNot(mended), err
	case *expression.Literal:
		return mendLiteral(e), nil
	}
	return e, nil
}

func mendArithmetic(ctx *sql.Context, e expression.ArithmeticOp) (sql.Expression, error) {
	symbol, left, right := strings.ToLower(e.Operator()), e.Left(), e.Right()
	if by, ok := left.(*expression.Interval); ok {
		return newShift(ctx, right, 1, by)
	}
	if by, ok := right.(*expression.Interval); ok {
		return newShift(ctx, left, 1-2*truth(symbol == "-"), by)
	}
	if symbol == "div" && isEpochStep(left, right) {
		return e, nil
	}
	return operators[symbol].apply(ctx, left, right)
}

func mendLiteral(literal *expression.Literal) sql.Expression {
	if _, ok := literal.Val.(string); ok {
		return CasedText{literal}
	}
	return Widened(literal)
}

// Widened gives a decimal literal a type wider than any column's. The engine
// rounds a narrower one to the type of the column that it is compared with.
func Widened(e sql.Expression) sql.Expression {
	literal, isLiteral := e.(*expression.Literal)
	if !isLiteral {
		return e
	}
	t, isDecimal := literal.Typ.(sql.DecimalType)
	if !isDecimal {
		return e
	}
	return expression.NewLiteral(literal.Val, types.CreateLiteralDecimalType(max(t.Precision(), types.DecimalTypeMaxPrecision+2), t.Scale()))
}

// CasedText is a literal that the engine can tell from one that differs only in
// case. It takes expressions for the same if their text is, in lower case.
type CasedText struct{ *expression.Literal }

// Children has the literal, as the engine takes any other leaf for a column.
func (c CasedText) Children() []sql.Expression { return []sql.Expression{c.Literal} }

// WithChildren keeps the literal.
func (c CasedText) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return c, nil
}

func (c CasedText) String() string {
	text := c.Literal.String()
	return fmt.Sprintf("%s/*%x*/", text, crc32.ChecksumIEEE([]byte(text)))
}

// Unmarked returns a DATETIME that one of our functions gives without the mark
// of a repeated hour. The engine would compare that too.
func Unmarked(e sql.Expression) (_ sql.Expression, changed bool) {
	if s, ours := e.(*scalar); ours && s.typ.Type() == sqltypes.Datetime {
		return unmarking{s}, true
	}
	return e, false
}

type unmarking struct{ *scalar }

func (u unmarking) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	v, err := u.scalar.Eval(ctx, row)
	if wall, ok := v.(time.Time); ok {
		v = unmarked(wall)
	}
	return v, err
}

func (u unmarking) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	e, err := u.scalar.WithChildren(ctx, children...)
	e, _ = Unmarked(e)
	return e, err
}

// AsClock returns e as the engine's own TIME, which is the only type that it compares as one.
func AsClock(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	return engineClock.apply(ctx, e)
}

var engineClock = definition{"TIME", 1, 1, returns(types.Time, func(a *operands) Value { return a.asTime(a.moment(0).clock) }), 0, nil}

// NewCast returns CAST(e AS typeName), for a type that takes no length.
func NewCast(ctx *sql.Context, e sql.Expression, typeName string) (sql.Expression, error) {
	return target{name: typeName}.apply(ctx, e)
}
