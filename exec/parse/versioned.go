package parse

import (
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

// unwrapped blanks the marks of /*!version */ comments from a CREATE on. mysqldump
// writes definitions in several of those, and the engine would store a cut through them.
func unwrapped(text string, mode syntax.Mode) string {
	const head = 100
	lexer := syntax.NewLexer(text, mode)
	if first := lexer; !strings.Contains(text[:min(len(text), head)], "/*!") || !first.Next().Is("CREATE") {
		return text
	}
	plain, end := []byte(text), 0
	for {
		token := lexer.Next()
		if gap := text[end:token.Start]; strings.Contains(gap, "/*!") || strings.HasPrefix(strings.TrimLeft(gap, spaces), "*/") {
			copy(plain[end:], strings.Repeat(" ", len(gap)))
		}
		if end = token.End; token.Kind == syntax.EOF {
			return string(plain)
		}
	}
}
