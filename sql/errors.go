package sql

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// syntaxError places problem at a token of text.
func syntaxError(text string, at Token, problem string) error {
	before := text[:at.Start]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	near, _, _ := strings.Cut(text[at.Start:], "\n")
	switch at.Kind {
	case EOF:
		near = ", where the statement ends"
	case Unclosed: // not quoted back, as it may be a password
		near, problem = "", "a quote or comment is never closed"
	default:
		near = fmt.Sprintf(" near '%.40s'", near)
	}
	return sqlerr.New(sqlerr.Syntax, "You have an error in your SQL syntax at line %d, position %d%s: %s", line, column, near, problem)
}

// refusal is the error for a statement that parses but makes no sense.
func refusal(format string, args ...any) error {
	return sqlerr.New(sqlerr.WrongArguments, format, args...)
}
