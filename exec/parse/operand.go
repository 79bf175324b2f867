package parse

import (
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

func isOneOf(token syntax.Token, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if token.Is(word) {
			return true
		}
	}
	return false
}

func endsStatement(token syntax.Token) bool { return token.Kind == syntax.EOF || token.Is(";") }

// closer reads past the end of what the last token has opened, and returns the token that closes it.
func closer(ahead *syntax.Lexer, opening, closing string) syntax.Token {
	for depth := 1; ; {
		token := ahead.Next()
		if token.Is(opening) {
			depth++
		} else if token.Is(closing) {
			depth--
		}
		if depth == 0 || endsStatement(token) {
			return token
		}
	}
}

// endOfExpression returns where the expression that comes next ends: before the first token that cannot go on with it.
func endOfExpression(ahead syntax.Lexer) (end int) {
	const (
		prefixes  = "NOT BINARY EXISTS"
		operators = "AND OR XOR NOT IS IN LIKE ESCAPE BETWEEN DIV MOD REGEXP RLIKE COLLATE OVER"
	)
	afterOperand, openIntervals := false, 0
	for {
		token := ahead.Next()
		switch {
		case endsStatement(token) || token.Is(",") || token.Is(")") || token.Is("}"):
			return end
		case token.Is("("):
			token, afterOperand = closer(&ahead, "(", ")"), true
		case token.Is("CASE"):
			token, afterOperand = closer(&ahead, "CASE", "END"), true
		case token.Kind == syntax.Symbol || afterOperand && isOneOf(token, operators):
			afterOperand = false
		case token.Is("INTERVAL"):
			openIntervals++
		case !afterOperand:
			next := ahead
			afterOperand = !isOneOf(token, prefixes) && (!isOneOf(token, literalTypes) || next.Next().Kind != syntax.String)
		case openIntervals > 0: // its unit
			openIntervals--
		case token.Kind != syntax.String || token.Start != end: // as in x'41'
			return end
		}
		end = token.End
	}
}
