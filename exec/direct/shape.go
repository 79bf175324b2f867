package direct

import (
	"slices"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

// The longest texts that are split: for an INSERT's rows, and for all else.
const longestInsert, longestShape = 4 << 20, 4 << 10

// Shape is a statement with a ? in place of each constant.
type Shape struct {
	// Text has only the first row of an INSERT.
	Text      string
	Constants []Constant // of all rows
	Rows      int        // of an INSERT, and else 1
	Writes    bool
}

// Split returns the shape of a statement that may have a plan.
func Split(text string, mode syntax.Mode) (Shape, bool) {
	s := splitter{lexer: syntax.NewLexer(text, mode), text: text, mode: mode}
	s.Rows = 1
	first, ok := s.lexer.Next(), false
	switch s.Writes = !first.Is("SELECT"); {
	case first.Is("INSERT"):
		ok = len(text) <= longestInsert && s.insert()
	case first.Is("SELECT"), first.Is("UPDATE"), first.Is("DELETE"):
		ok = len(text) <= longestShape && s.whole()
	}
	// A comment can hold a hint, or code.
	return s.Shape, ok && len(s.Text) <= longestShape && !strings.Contains(s.Text, "/*+") && !strings.Contains(s.Text, "/*!")
}

type splitter struct {
	Shape
	lexer  syntax.Lexer
	text   string
	mode   syntax.Mode
	params int32
}

// whole takes out each constant that follows a comparison or a keyword. So a minus sign is a constant's only there.
func (s *splitter) whole() bool {
	var shape strings.Builder
	shape.Grow(len(s.text))
	copied, previous := 0, syntax.Token{}
	for token := s.lexer.Next(); token.Kind != syntax.EOF; previous, token = token, s.lexer.Next() {
		signed := token.Is("-") && (previous.Is("=") || previous.Is("<") || previous.Is(">") || previous.Is("AND") || previous.Is("BETWEEN"))
		if !signed && token.Kind != syntax.Number && token.Kind != syntax.String && token.Kind != syntax.Placeholder {
			continue
		}
		end, ok := s.constant(token)
		if !ok {
			return false
		}
		shape.WriteString(s.text[copied:token.Start])
		shape.WriteByte('?')
		copied, token = end, syntax.Token{}
	}
	shape.WriteString(s.text[copied:])
	s.Text = shape.String()
	return len(s.Constants) > 0
}

func (s *splitter) insert() bool {
	token := s.lexer.Next()
	for ; !token.Is("VALUES") && !token.Is("VALUE"); token = s.lexer.Next() {
		if token.Kind != syntax.Word && token.Kind != syntax.Identifier && token.Kind != syntax.Symbol || token.End > longestShape {
			return false
		}
	}
	head := s.text[:token.End]
	if strings.Contains(s.text[token.End:], "/*!") || !s.row() {
		return false
	}
	width := len(s.Constants)
	s.Constants = slices.Grow(s.Constants, min(width*strings.Count(s.text, "),"), len(s.text)/2))
	for token = s.lexer.Next(); token.Is(","); token = s.lexer.Next() {
		if s.Rows++; !s.row() || len(s.Constants) != s.Rows*width {
			return false
		}
	}
	if token.Is(";") {
		token = s.lexer.Next()
	}
	s.Text = head + " (" + strings.Repeat("?,", width-1) + "?)"
	return token.Kind == syntax.EOF
}

func (s *splitter) row() bool {
	token := s.lexer.Next()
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

// constant notes the constant that begins with a token, and returns where it ends.
func (s *splitter) constant(token syntax.Token) (end int, ok bool) {
	c := Constant{text: token.Text}
	switch {
	case token.Kind == syntax.Number:
		c.kind = number
	case token.Kind == syntax.String:
		c.kind, c.text = text, s.mode.Unquote(token)
	case token.Kind == syntax.Placeholder:
		c.kind, c.param = parameter, s.params
		s.params++
	case token.Is("NULL"):
		c.kind = null
	case token.Is("-"):
		digits := s.lexer.Next()
		if digits.Kind != syntax.Number || digits.Start != token.End {
			return 0, false
		}
		c.kind, c.text, token = number, s.text[token.Start:digits.End], digits
	default:
		return 0, false
	}
	s.Constants = append(s.Constants, c)
	return token.End, true
}

// HasParameters reports whether the statement itself was written with a ?.
func (s *Shape) HasParameters() bool {
	for i := range s.Constants {
		if s.Constants[i].kind == parameter {
			return true
		}
	}
	return false
}
