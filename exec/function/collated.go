package function

import (
	"slices"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// comparedBy returns the collation by which strings are compared.
func comparedBy(ctx *sql.Context, strings ...sql.Expression) sql.CollationID {
	if slices.ContainsFunc(strings, func(e sql.Expression) bool { return types.IsJSON(e.Type(ctx)) }) {
		return sql.Collation_utf8mb4_0900_bin
	}
	collation, _ := collationOf(ctx, strings...)
	if slices.ContainsFunc(strings, func(e sql.Expression) bool { return isNoText(ctx, e) }) {
		return sql.Collation_binary
	}
	return collation
}

// isNoText finds a geometry, or a literal whose bytes are no characters.
func isNoText(ctx *sql.Context, e sql.Expression) bool {
	literal, ok := e.(*expression.Literal)
	if !ok {
		return types.IsGeometry(e.Type(ctx))
	}
	data, _ := literal.Val.([]byte)
	text, _ := literal.Val.(string)
	return !utf8.Valid(data) || !utf8.ValidString(text)
}

func bindElt(s *signature) (sql.Type, evaluator) {
	var longest int64
	for i := 1; i < len(s.args); i++ {
		longest = max(longest, s.length(i))
	}
	return s.textType(longest, s.args[1:]...), func(a *operands) Value {
		if n := a.integer(0); n >= 1 && n < int64(a.count()) {
			return a.text(int(n))
		}
		return nil
	}
}

func bindStrcmp(s *signature) (sql.Type, evaluator) {
	collator := s.collation(s.args...).collator
	return types.Int32, func(a *operands) Value { return int32(collator.Compare(a.text(0), a.text(1))) }
}
