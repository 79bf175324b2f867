package sql

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/cqsql/cqsql/cq/calendar"
)

const maxNameLength = 64

// parser reads one statement from left to right. The first error sticks, and
// from then on the text looks ended, so that callers need not check each step.
type parser struct {
	lexer    Lexer
	token    Token // the next to be read
	previous Token
	params   int
	err      error
}

// parserAt returns a parser whose next token is the next of lexer.
func parserAt(lexer Lexer) parser {
	token := lexer.Next()
	return parser{lexer: lexer, token: token}
}

// next consumes a token and returns it.
func (p *parser) next() Token {
	if p.token.Kind == Unclosed {
		p.expected("a closing quote")
	}
	if p.err != nil {
		return p.token
	}
	if p.token.Kind == Placeholder {
		p.params++
	}
	p.previous, p.token = p.token, p.lexer.Next()
	return p.previous
}

// peek returns the token after the next.
func (p *parser) peek() Token {
	ahead := p.lexer
	return ahead.Next()
}

// accept consumes the given keywords or symbols if they all come next.
func (p *parser) accept(words ...string) bool {
	if !p.token.Is(words[0]) {
		return false
	}
	ahead := p.lexer
	for _, word := range words[1:] {
		if !ahead.Next().Is(word) {
			return false
		}
	}
	for range words {
		p.next()
	}
	return true
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			p.expected(word)
		}
	}
}

// oneOf consumes one of words, and returns its index.
func (p *parser) oneOf(words ...string) int {
	for i, word := range words {
		if p.accept(word) {
			return i
		}
	}
	last := len(words) - 1
	p.expected(strings.Join(words[:last], ", ") + " or " + words[last])
	return 0
}

// phrase consumes words if the first comes next, and then demands the rest.
func (p *parser) phrase(words ...string) bool {
	if !p.token.Is(words[0]) {
		return false
	}
	p.expect(words...)
	return true
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.token = err, Token{}
	}
}

func (p *parser) failAt(at Token, problem string) {
	if p.err == nil {
		p.fail(syntaxError(p.lexer.text, at, problem))
	}
}

func (p *parser) expected(what string) { p.failAt(p.token, "expected "+what) }

func (p *parser) unquote(t Token) string { return p.lexer.mode.Unquote(t) }

func (p *parser) identifier(what string) string {
	if !p.token.isName() {
		p.expected(what)
	}
	at := p.next()
	name := p.unquote(at)
	if name == "" || strings.HasSuffix(name, " ") || strings.Contains(name, "\x00") ||
		!utf8.ValidString(name) || utf8.RuneCountInString(name) > maxNameLength {
		p.failAt(at, "a name has 1 to 64 characters and does not end with a space")
	}
	return name
}

func (p *parser) name(what string) Name {
	first := p.identifier(what)
	if !p.accept(".") {
		return Name{Name: first}
	}
	return Name{Schema: first, Name: p.identifier(what)}
}

// text reads a string that is not empty.
func (p *parser) text(what string) string {
	if p.token.Kind != String || len(p.token.Text) == len("''") {
		p.expected(what)
	}
	return p.unquote(p.next())
}

// duration reads a duration, bare or in quotes.
func (p *parser) duration() *calendar.Duration {
	at := p.token
	d, err := calendar.ParseDuration(p.durationText())
	if errors.Is(err, calendar.ErrOverflow) {
		p.fail(refusal("%v", err))
	} else if err != nil {
		p.failAt(at, err.Error())
	}
	return &d
}

// durationText takes in a sign or a fraction too, so that the error can name it.
func (p *parser) durationText() string {
	if p.token.Kind == String {
		return p.unquote(p.next())
	}
	if !p.token.startsWithDigit() && p.token.Kind != Number && !p.token.isAny("-", "+") {
		p.expected("a duration such as 1mo or 30s")
	}
	first := p.next()
	for p.token.Start == p.previous.End && (p.token.Kind == Word || p.token.Kind == Number) {
		p.next()
	}
	if p.err != nil {
		return ""
	}
	return p.lexer.text[first.Start:p.previous.End]
}

// value reads a string, a whole number, a placeholder or a variable.
func (p *parser) value(what string) Value {
	switch t := p.token; {
	case t.Kind == String:
		return Value{Kind: TextValue, Text: p.unquote(p.next())}
	case t.isInteger():
		return Value{Kind: NumberValue, Text: p.next().Text}
	case t.Kind == Variable && t.Text != "@":
		return Value{Kind: VariableValue, Text: p.unquote(p.next())}
	case t.Kind == Placeholder:
		p.next()
		return Value{Kind: ParamValue, Index: p.params - 1}
	default:
		p.expected(what)
		return Value{}
	}
}

const anInstant = "an instant such as '2024-01-31 09:00:00'"

// instant reads a value, which may also be a bare date or time. Whether it is
// a real one is for the calendar to say, once the zone is known.
func (p *parser) instant() Value {
	if !p.token.startsWithDigit() && !p.token.Is("-") {
		return p.value(anInstant)
	}
	var text strings.Builder
	for p.token.startsWithDigit() || p.token.Kind == Number || p.token.isAny("-", "+", ":", "Z") {
		if text.Len() > 0 && p.token.Start > p.previous.End {
			text.WriteByte(' ')
		}
		text.WriteString(p.next().Text)
	}
	value := Value{Kind: TextValue, Text: text.String()}
	if digits := strings.TrimPrefix(value.Text, "-"); digits != "" && skip(digits, 0, isDigit) == len(digits) {
		value.Kind = NumberValue
	}
	return value
}

// once keeps track of the clauses that a statement may have only one of.
type once map[string]bool

func (seen once) note(p *parser, clause string) {
	if seen[clause] {
		p.failAt(p.previous, clause+" may be written only once")
	}
	seen[clause] = true
}
