package infoschema

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	syntax "github.com/cqsql/cqsql/sql"
)

// source is the statement that made a view, a trigger or a procedure.
type source struct {
	text, body string
	ddl        *ast.DDL
}

// parseSource returns a source whose ddl is nil if the reading has failed.
func (r *reading) parseSource(create, sqlMode string) source {
	options := parse.ModeOf(sqlMode)
	options.MaxDepth = parse.DeepestNesting
	text := withoutComments(create, options.Mode, isVersionMark)
	stmt, err := parse.Only(r.ctx, text, options)
	if !r.ok(err) {
		return source{}
	}
	ddl, ok := stmt.AST.(*ast.DDL)
	if !ok {
		r.ok(fmt.Errorf("the stored definition %.80q defines nothing", text))
		return source{}
	}
	// The parser's position of the body may be just before its first word, or inside that.
	lexer := syntax.NewLexer(stmt.Source, options.Mode)
	first := lexer.Next()
	for first.End <= ddl.SubStatementPositionStart && first.Kind != syntax.EOF {
		first = lexer.Next()
	}
	return source{text, stmt.Source[first.Start:], ddl}
}

// withoutComments returns text with a space for each unwanted gap between its tokens.
// mysqldump puts a definition inside a comment, which one within it would end.
func withoutComments(text string, mode syntax.Mode, unwanted func(gap string) bool) string {
	var plain strings.Builder
	lexer, end := syntax.NewLexer(text, mode), 0
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		gap := text[end:token.Start]
		if unwanted(strings.TrimSpace(gap)) {
			gap = " "
		}
		plain.WriteString(gap)
		plain.WriteString(token.Text)
		end = token.End
	}
	return strings.TrimSpace(plain.String())
}

func isVersionMark(gap string) bool {
	return strings.Contains(gap, "/*!") || strings.HasPrefix(gap, "*/")
}
func isComment(gap string) bool { return gap != "" }

// account turns a DEFINER as it was written into user@host.
func account(definer string) string { return strings.NewReplacer("`", "", "'", "").Replace(definer) }

// textFields say how a definition's text is encoded: always in UTF-8, whatever its client spoke.
func textFields[T any]() []field[T] {
	return []field[T]{
		constant[T]("CHARACTER_SET_CLIENT", nameType, sql.Collation_Default.CharacterSet().Name()),
		constant[T]("COLLATION_CONNECTION", nameType, sql.Collation_Default.Name()),
	}
}
