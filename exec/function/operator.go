package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// These bind the forms that are not written as a name and its arguments.

// Operation returns "left symbol right", for arithmetic, bits and XOR. Either side may be an INTERVAL.
func Operation(ctx *sql.Context, symbol string, left, right sql.Expression) (sql.Expression, error) {
	if by, ok := left.(*expression.Interval); ok && symbol == "+" {
		return newShift(ctx, right, 1, by)
	}
	if by, ok := right.(*expression.Interval); ok && (symbol == "+" || symbol == "-") {
		return newShift(ctx, left, 1-2*truth(symbol == "-"), by)
	}
	d, ok := operators[strings.ToLower(symbol)]
	if !ok {
		return nil, sqlerr.New(sqlerr.NotSupported, "The operator %s is not supported", symbol)
	}
	return d.apply(ctx, left, right)
}

// Negation returns -e.
func Negation(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	return negation.apply(ctx, e)
}

// Case returns a CASE of its subject if it has one, each WHEN and THEN, and the ELSE.
func Case(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args)%2 == 0 {
		return simpleCase.apply(ctx, args...)
	}
	return searchedCase.apply(ctx, args...)
}

// Like returns a LIKE of a text, a pattern and perhaps an escape.
func Like(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	return like.apply(ctx, args...)
}

// Extract returns EXTRACT(unit FROM e).
func Extract(ctx *sql.Context, unit string, e sql.Expression) (sql.Expression, error) {
	return extraction.apply(ctx, expression.NewLiteral(unit, types.LongText), e)
}

// Difference returns TIMESTAMPDIFF(unit, from, to).
func Difference(ctx *sql.Context, unit string, from, to sql.Expression) (sql.Expression, error) {
	return difference.apply(ctx, expression.NewLiteral(unit, types.LongText), from, to)
}

// Cast returns CAST(e AS typeName), for a type that takes no length.
func Cast(ctx *sql.Context, e sql.Expression, typeName string) (sql.Expression, error) {
	return target{name: typeName}.apply(ctx, e)
}

// Collate returns e COLLATE collation.
func Collate(ctx *sql.Context, e sql.Expression, collation sql.CollationID) (sql.Expression, error) {
	return (&definition{"COLLATE", 1, 1, func(s *signature) (sql.Type, evaluator) {
		if own, _ := collationOf(s.ctx, s.args[0]); own.CharacterSet() != collation.CharacterSet() && s.class(0) == textual && !types.IsJSON(s.types[0]) {
			s.fail(sqlerr.CollationMismatch, "COLLATION '%s' is not valid for CHARACTER SET '%s'", collation.Name(), own.CharacterSet().Name())
		}
		s.coercibility = 0
		return textOfLength(s.length(0), collation), func(a *operands) Value { return a.text(0) }
	}, nullIfArgIs, func(args []string) string { return "(" + args[0] + " COLLATE " + collation.Name() + ")" }}).apply(ctx, e)
}

// Moved returns key plus or minus the offset of a RANGE frame, in a type that can hold any key too.
func Moved(ctx *sql.Context, key, offset sql.Expression, back bool) (_ sql.Expression, err error) {
	_, isInterval := offset.(*expression.Interval)
	switch class := classOf(key.Type(ctx)); {
	case class == textual || isInterval != (class >= date):
		return nil, sqlerr.New(badRangeFrame, "A RANGE frame needs an INTERVAL with a time to order by, or a number with a number")
	case class <= unsigned: // which may not pass their ends
		if key, err = (target{name: "DECIMAL", length: 20, hasLength: true}).apply(ctx, key); err != nil {
			return nil, err
		}
	}
	return Operation(ctx, map[bool]string{false: "+", true: "-"}[back], key, offset)
}
