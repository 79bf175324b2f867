package variable

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// UsualCollation is MySQL's default.
const UsualCollation = sql.Collation_utf8mb4_0900_ai_ci

// ServerCollation returns the collation of a name, or if that is empty the usual one.
func ServerCollation(name string) (sql.CollationID, error) {
	collation, err := sql.ParseCollation("", cmp.Or(name, UsualCollation.Name()), false)
	if err != nil || collation.Sorter() == nil {
		return UsualCollation, sqlerr.New(sqlerr.UnknownCollation, "Unknown collation: '%s'", name)
	}
	return collation, nil
}

// CharsetNamed is for a value that checkCharset has passed.
func CharsetNamed(value coltype.Value) sql.CharacterSetID {
	if charset, err := sql.ParseCharacterSet(textOf(value)); err == nil && charset != sql.CharacterSet_Unspecified {
		return charset
	}
	return sql.CharacterSet_utf8mb4
}

// checkCharset returns the usual name of a character set that a client can speak.
func checkCharset(value coltype.Value) (coltype.Value, error) {
	charset, err := sql.ParseCharacterSet(textOf(value))
	switch {
	case err != nil || charset == sql.CharacterSet_Unspecified:
		return nil, sqlerr.New(sqlerr.UnknownCharset, "Unknown character set: '%v'", value)
	case charset.Encoder() == nil || charset == sql.CharacterSet_utf16 || charset == sql.CharacterSet_utf32:
		return nil, sqlerr.New(sqlerr.UnknownCharset, "Character set '%s' is not supported for clients: use utf8mb4 or latin1", charset.Name())
	}
	return charset.Name(), nil
}

// WithNamedCollation puts back the COLLATE of a SET NAMES, which the engine's grammar forgets.
func WithNamedCollation(stmt *parse.Statement, mode syntax.Mode) (ast.Statement, error) {
	set, ok := stmt.AST.(*ast.Set)
	if !ok {
		return stmt.AST, nil
	}
	at := slices.IndexFunc(set.Exprs, func(e *ast.SetVarExpr) bool { return strings.EqualFold(e.Name.String(), "names") })
	if at < 0 {
		return set, nil
	}
	charset, name, found := namedCollation(stmt.Text, mode)
	if !found {
		return set, nil
	}
	collation, err := sql.ParseCollation("", name, false)
	if err != nil {
		return nil, sqlerr.New(sqlerr.UnknownCollation, "Unknown collation: '%s'", name)
	}
	if _, err := checkCharset(charset); err != nil {
		return nil, err
	}
	if collation.CharacterSet() != CharsetNamed(charset) {
		return nil, sqlerr.New(sqlerr.CollationMismatch, "COLLATION '%s' is not valid for CHARACTER SET '%s'", name, charset)
	}
	whole := *set
	whole.Exprs = slices.Insert(slices.Clone(set.Exprs), at+1, &ast.SetVarExpr{
		Name: ast.NewColName("collation_connection"), Scope: ast.SetScope_Session, Expr: ast.NewStrVal([]byte(collation.Name())),
	})
	return &whole, nil
}

func namedCollation(text string, mode syntax.Mode) (charset, collation string, found bool) {
	lexer := syntax.NewLexer(text, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		if token.Is("NAMES") {
			charset, keyword, collation := lexer.Next(), lexer.Next(), lexer.Next()
			return mode.Unquote(charset), mode.Unquote(collation), keyword.Is("COLLATE") && !collation.Is("DEFAULT")
		}
	}
	return "", "", false
}

func textOf(v coltype.Value) string {
	text, _ := v.(string)
	return text
}
