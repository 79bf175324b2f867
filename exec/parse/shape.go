package parse

import (
	"slices"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

const (
	// LongestShape is the most bytes in the text of one.
	LongestShape  = 4 << 10
	longestInsert = 4 << 20 // with all its rows
)

// Shape is a statement with a ? in place of each constant that can be given to its plan.
type Shape struct {
	// Text has only the first row of an INSERT.
	Text      string
	Constants []Constant // of all rows
	Rows      int        // of an INSERT with VALUES, and else 0
}

// Constant is a value as it was written. It is NULL unless it is a number or a string.
type Constant struct {
	Text string
	Kind syntax.TokenKind
}

// Split returns the shape of a query or a change of rows.
func Split(text string, mode syntax.Mode) (Shape, bool) {
	s := splitter{lexer: syntax.NewLexer(text, mode), text: text, mode: mode}
	first, ok := s.lexer.Next(), false
	switch {
	case first.Is("INSERT"), first.Is("REPLACE"):
		ok = len(text) <= longestInsert && s.insert()
	case first.Is("SELECT"), first.Is("UPDATE"), first.Is("DELETE"):
		ok = len(text) <= LongestShape && s.whole(!first.Is("SELECT"))
	}
	return s.Shape, ok && len(s.Text) <= LongestShape && !strings.Contains(text, "/*!") // such a comment holds code
}

type splitter struct {
	Shape
	lexer syntax.Lexer
	text  string
	mode  syntax.Mode
}

// whole takes out the constants that are compared with something in the WHERE, and those of SET and LIMIT.
// Any other may be a part of a column's name, a position, or an expression that is known again by its text.
func (s *splitter) whole(isOpen bool) bool {
	var shape strings.Builder
	shape.Grow(len(s.text))
	var previous syntax.Token
	copied, depth, listDepth, innerDepth := 0, 0, -1, -1
	for token := s.lexer.Next(); token.Kind != syntax.EOF; previous, token = token, s.lexer.Next() {
		switch {
		case token.Kind == syntax.Placeholder:
			return false
		case token.Is("("):
			if depth++; previous.Is("IN") {
				listDepth = depth
			}
		case token.Is(")"):
			if depth--; depth < innerDepth {
				innerDepth = -1
			}
			listDepth = -1
		case token.Kind == syntax.Word && depth == 0:
			isOpen = isOneOf(token, "WHERE LIMIT") || isOpen && !isOneOf(token, "GROUP HAVING ORDER WINDOW SELECT RETURNING INTO")
		case token.Kind == syntax.Word:
			if innerDepth < 0 && isOneOf(token, "SELECT WITH") {
				innerDepth = depth
			}
		case isOpen && innerDepth < 0 && (depth == listDepth && isOneOf(previous, "( ,") || isOneOf(previous, "= < > AND BETWEEN LIMIT OFFSET")):
			if end, ok := s.constant(token); ok {
				shape.WriteString(s.text[copied:token.Start])
				shape.WriteByte('?')
				copied = end
			}
		}
	}
	shape.WriteString(s.text[copied:])
	s.Text = shape.String()
	return true
}

func (s *splitter) insert() bool {
	token := s.lexer.Next()
	for ; !token.Is("VALUES") && !token.Is("VALUE"); token = s.lexer.Next() {
		if token.Kind != syntax.Word && token.Kind != syntax.Identifier && token.Kind != syntax.Symbol || token.Is("SELECT") || token.End > LongestShape {
			return false
		}
	}
	head := s.text[:token.End]
	if !s.row() {
		return false
	}
	width := len(s.Constants)
	s.Constants = slices.Grow(s.Constants, min(width*strings.Count(s.text, "),"), len(s.text)/2))
	for token = s.lexer.Next(); token.Is(","); token = s.lexer.Next() {
		if !s.row() || len(s.Constants) != s.Rows*width {
			return false
		}
	}
	tail := s.text[token.Start:]
	s.Text = head + " (" + strings.Repeat("?,", width-1) + "?) " + tail
	return !strings.Contains(tail, "?") && (endsStatement(token) || isOneOf(token, "AS ON"))
}

func (s *splitter) row() bool {
	token := s.lexer.Next()
	s.Rows++
	for more := token.Is("("); more; more = token.Is(",") {
		if _, ok := s.constant(s.lexer.Next()); !ok {
			return false
		}
		if token = s.lexer.Next(); token.Is(")") {
			return true
		}
	}
	return false
}

// constant notes the constant that begins with a token, if one does, and returns where it ends.
func (s *splitter) constant(token syntax.Token) (end int, ok bool) {
	const mostDigits = 30
	if ahead := s.lexer; token.Is("-") {
		if digits := ahead.Next(); digits.Kind == syntax.Number && digits.Start == token.End {
			s.lexer, token.Kind, token.End, token.Text = ahead, syntax.Number, digits.End, s.text[token.Start:digits.End]
		}
	}
	switch {
	case token.Kind == syntax.String:
		token.Text = s.mode.Unquote(token)
	case token.Kind == syntax.Number && len(token.Text) <= mostDigits && !strings.ContainsAny(token.Text, "xXbBeE"), token.Is("NULL"):
	default:
		return 0, false
	}
	s.Constants = append(s.Constants, Constant{token.Text, token.Kind})
	return token.End, true
}
