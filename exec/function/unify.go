package function

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// CommonType returns the type that holds the values of all of some expressions.
func CommonType(ctx *sql.Context, all ...sql.Expression) (sql.Type, error) {
	s := newSignature(ctx, call{args: all})
	if s.err != nil {
		return nil, s.err
	}
	t, _ := s.commonType(s.all())
	return t, nil
}

// Convert returns e in a type that holds its values.
func Convert(ctx *sql.Context, e sql.Expression, t sql.Type) (sql.Expression, error) {
	coerce := coercionTo(t)
	if _, isText := t.(sql.StringType); classOf(t) == null || classOf(t) == textual && !isText {
		coerce = unchanged
	}
	return conversion(t, coerce).apply(ctx, e)
}

// ConversionName is the FunctionName of a conversion that nobody has written.
const ConversionName = "cq_convert"

func conversion(t sql.Type, coerce coercion) *definition {
	return &definition{ConversionName, 1, 1, func(s *signature) (sql.Type, evaluator) {
		s.coercibility = coercibilityOf(s.ctx, s.args[0])
		return t, func(a *operands) Value { return coerce(a, 0, a.value(0)) }
	}, 0, func(args []string) string { return args[0] }}
}

// Unconverted returns what a conversion is of, or else e.
func Unconverted(e sql.Expression) sql.Expression {
	if s, ok := e.(*scalar); ok && s.name == ConversionName {
		return s.args[0]
	}
	return e
}

// AsNumber returns e, cast to a number if it is none.
func AsNumber(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	switch s := newSignature(ctx, call{args: []sql.Expression{e}}); {
	case s.class(0) != null && s.class(0) < date:
		return e, nil
	case s.numberClass(0) == approximate:
		return target{name: "DOUBLE"}.apply(ctx, e)
	default:
		x := s.shape(0)
		return target{name: "DECIMAL", length: int64(x.whole + x.scale), scale: int64(x.scale), hasLength: true}.apply(ctx, e)
	}
}

// AsText returns e as text: in its collation if it has one, and else in the session's.
func AsText(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	s := newSignature(ctx, call{args: []sql.Expression{e}})
	if types.IsText(s.types[0]) {
		return e, nil
	}
	return Convert(ctx, e, s.textType(s.length(0), e))
}

// TextType returns that of so many characters, made of some expressions.
func TextType(ctx *sql.Context, length int64, from ...sql.Expression) sql.Type {
	return (&signature{ctx: ctx}).textType(length, from...)
}

// Text returns a value of type t, which is not NULL, as MySQL writes it.
func Text(ctx *sql.Context, v Value, t sql.Type) (string, error) { return toText(ctx, v, t) }

// Member returns a value of type t as a document holds it.
func Member(ctx *sql.Context, v Value, t sql.Type) (Value, error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case sql.JSONWrapper:
		return v.ToInterface(ctx)
	case time.Time, types.Timespan, []byte:
	default:
		if n, isWhole := wholeOf(v); isWhole && v != true && v != false && classOf(t) != textual {
			if types.IsUnsigned(t) || types.IsYear(t) {
				return n.size, nil
			}
			return n.clamped(), nil
		} else if classOf(t) != textual {
			return v, nil
		}
	}
	return toText(ctx, v, documentForm(t))
}

func toDocument(ctx *sql.Context, v Value, t sql.Type) (Value, error) {
	member, err := Member(ctx, v, t)
	return coltype.Comparable(types.JSONDocument{Val: member}), err
}

// documentForm returns the type as which a document shows a value: a time has all six digits.
func documentForm(t sql.Type) sql.Type {
	if classOf(t) == datetime {
		return types.DatetimeMaxPrecision
	}
	return t
}
