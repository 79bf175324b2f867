package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
)

var (
	assignedText   = definition{"CQ_TEXT", 1, 1, returns(types.LongText, func(a *operands) Value { return a.text(0) }), 0, nil}
	assignedNumber = definition{"CQ_NUMBER", 1, 1, returns(types.InternalDecimalType, func(a *operands) Value { return a.decimal(0) }), 0, nil}
	assignedWhole  = definition{"CQ_WHOLE", 1, 1, returns(types.Int64, func(a *operands) Value { return a.integer(0) }), 0, nil}
)

// AsAssigned returns e as a column is to have it. The engine converts a value without its type: it gives
// a DATE a time, takes Unix seconds for its number, refuses a TIME, and takes an ENUM or a SET for its number.
func AsAssigned(ctx *sql.Context, e sql.Expression, column sql.Type) (sql.Expression, error) {
	switch own, kind := e.Type(ctx), column.Type(); {
	case own == nil:
	case isAssignedAsText(e, own, column):
		return assignedText.apply(ctx, e)
	case sqltypes.IsText(own.Type()) && sqltypes.IsBinary(kind) && !isUTF8(own):
		return Cast(ctx, e, "BINARY")
	case !NeedsType(own) || kind == sqltypes.Year:
	case sqltypes.IsIntegral(kind) && !coltype.HasMembers(own):
		return assignedWhole.apply(ctx, e)
	case sqltypes.IsIntegral(kind) || sqltypes.IsFloat(kind) || kind == sqltypes.Decimal:
		return assignedNumber.apply(ctx, e)
	}
	return e, nil
}

func isAssignedAsText(e sql.Expression, own, column sql.Type) bool {
	_, isLiteral := e.(*expression.Literal) // such as 0x10, which is a number where one is wanted
	switch kind := column.Type(); {
	case sqltypes.IsBinary(own.Type()):
		return !isLiteral && types.IsNumber(column) && kind != sqltypes.Bit
	case kind == sqltypes.TypeJSON:
		return coltype.HasMembers(own) || own.Type() == sqltypes.Time
	case coltype.HasMembers(column):
		return NeedsType(own) && !own.Equals(column)
	case NeedsType(column):
		return coltype.HasMembers(own)
	default:
		return NeedsType(own) && (sqltypes.IsText(kind) || sqltypes.IsBinary(kind))
	}
}

// AsRetyped is AsAssigned for a column that is given another type. MySQL then reads a fraction as a member's name, and a text as a BIT's number.
func AsRetyped(ctx *sql.Context, e sql.Expression, column sql.Type) (sql.Expression, error) {
	switch own := e.Type(ctx); {
	case coltype.HasMembers(column) && (types.IsFloat(own) || types.IsDecimal(own)):
		return assignedText.apply(ctx, e)
	case types.IsBit(column) && sqltypes.IsText(own.Type()):
		return AsStored(ctx, e, types.Uint64)
	}
	return AsAssigned(ctx, e, column)
}

// isUTF8 reports whether a text's bytes are those that we hold it in.
func isUTF8(t sql.Type) bool {
	text, ok := t.(sql.StringType)
	return !ok || strings.HasPrefix(text.CharacterSet().Name(), "utf8")
}

// NeedsType reports whether the values of a type do not say by themselves how they are written.
func NeedsType(t sql.Type) bool {
	return t != nil && (types.IsTime(t) || t.Type() == sqltypes.Time || coltype.HasMembers(t))
}

// AsStored returns the value that a column would have if it were given e.
func AsStored(ctx *sql.Context, e sql.Expression, column sql.Type) (sql.Expression, error) {
	return conversion(column, func(a *operands, _ int, v Value) Value {
		stored, _, err := coltype.Strict(column).Convert(a.ctx, v)
		a.check(err)
		return stored
	}).apply(ctx, e)
}
