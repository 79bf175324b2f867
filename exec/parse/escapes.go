package parse

import (
	"fmt"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

// braces mends ODBC's escapes, such as {fn ...} and {ts '...'}. It holds what is to close each open one.
type braces []string

// open returns the edit for a brace and the word after it.
func (b *braces) open(brace syntax.Token, ahead *syntax.Lexer) (e edit, ok bool) {
	peek := *ahead
	word := peek.Next()
	if word.Kind != syntax.Word {
		return edit{}, false
	}
	*ahead = peek
	opening, closing := "(", ")"
	switch value := peek.Next(); {
	case word.Is("oj"):
		opening, closing = " ", " "
	case value.Kind != syntax.String:
	case word.Is("d"):
		opening, closing = " CAST(", " AS DATE)"
	case word.Is("t"):
		opening, closing = " CAST(", " AS TIME)"
	case word.Is("ts"):
		_, fraction, _ := strings.Cut(value.Text[:len(value.Text)-1], ".")
		opening, closing = " CAST(", fmt.Sprintf(" AS DATETIME(%d))", min(len(fraction), 6))
	}
	*b = append(*b, closing)
	return edit{brace.Start, word.End, opening}, true
}

// close returns the edit for a closing brace.
func (b *braces) close(brace syntax.Token) (e edit, ok bool) {
	last := len(*b) - 1
	if last < 0 {
		return edit{}, false
	}
	e, *b = edit{brace.Start, brace.End, (*b)[last]}, (*b)[:last]
	return e, true
}
