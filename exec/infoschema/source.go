package infoschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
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
	stmt, err := parse.Only(r.ctx, create, options)
	if !r.ok(err) {
		return source{}
	}
	ddl, ok := stmt.AST.(*ast.DDL)
	if !ok {
		r.ok(fmt.Errorf("the stored definition %.80q defines nothing", create))
		return source{}
	}
	// The parser's position of the body may be just before its first word, or inside that.
	lexer := syntax.NewLexer(stmt.Source, options.Mode)
	first := lexer.Next()
	for first.End <= ddl.SubStatementPositionStart && first.Kind != syntax.EOF {
		first = lexer.Next()
	}
	body := stmt.Source[first.Start:]
	return source{withoutDatabase(stmt.Source[:first.Start], options.Mode) + body, body, ddl}
}

// withoutDatabase unqualifies the names that come before a program's body, so that a dump can be loaded into any database.
func withoutDatabase(head string, mode syntax.Mode) string {
	var plain strings.Builder
	lexer, done := syntax.NewLexer(head, mode), 0
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		ahead := lexer
		name, dot := ahead.Next(), ahead.Next()
		if dot.Is(".") && slices.ContainsFunc([]string{"TRIGGER", "PROCEDURE", "EXISTS", "ON"}, token.Is) {
			plain.WriteString(head[done:name.Start])
			done = dot.End
		}
	}
	return plain.String() + head[done:]
}

// withoutComments has a space for each comment. mysqldump puts a view inside one, which another would end.
func withoutComments(text string, mode syntax.Mode) string {
	var plain strings.Builder
	lexer, end := syntax.NewLexer(text, mode), 0
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		gap := text[end:token.Start]
		if strings.TrimSpace(gap) != "" {
			gap = " "
		}
		plain.WriteString(gap)
		plain.WriteString(token.Text)
		end = token.End
	}
	return strings.TrimSpace(plain.String())
}

// definerName returns user@host, or nothing if that is unknown.
func definerName(definer schema.Definer) string {
	if !definer.IsKnown() {
		return ""
	}
	return definer.DefinerUser + "@" + definer.DefinerHost
}

// definerClause keeps what a dump holds from running as whoever loads it. That is
// harmless only if it was root's, whose host the server that it is loaded into may lack.
func definerClause(definer schema.Definer) string {
	if !definer.IsKnown() || definerName(definer) == "root@%" || definerName(definer) == "root@localhost" {
		return ""
	}
	return "DEFINER=" + syntax.QuoteName(definer.DefinerUser) + "@" + syntax.QuoteName(definer.DefinerHost) + " "
}

// withDefiner returns a program's text with its true definer in place of any that was written.
func (s source) withDefiner(definer schema.Definer) string {
	lexer := syntax.NewLexer(s.text, syntax.Mode{})
	token := lexer.Next()
	for token.Kind != syntax.EOF && !token.Is("TRIGGER") && !token.Is("PROCEDURE") {
		token = lexer.Next()
	}
	return "CREATE " + definerClause(definer) + s.text[token.Start:]
}

// textFields say how a definition's text is encoded: always in UTF-8, whatever its client spoke.
func textFields[T any]() []field[T] {
	return []field[T]{
		constant[T]("CHARACTER_SET_CLIENT", nameType, sql.Collation_Default.CharacterSet().Name()),
		constant[T]("COLLATION_CONNECTION", nameType, sql.Collation_Default.Name()),
	}
}
