package sql

import (
	"iter"
	"slices"
	"strings"
)

// span is a run of tokens.
type span []Token

// at returns token i, or an EOF if there is none.
func (s span) at(i int) Token {
	if i < 0 || i >= len(s) {
		return Token{}
	}
	return s[i]
}

func (s span) last() Token { return s.at(len(s) - 1) }

// outermost yields the indexes of the tokens that are in no parentheses,
// counting the outermost parentheses themselves.
func (s span) outermost() iter.Seq[int] {
	return func(yield func(int) bool) {
		depth := 0
		for i, t := range s {
			if t.Is(")") {
				depth--
			}
			if depth == 0 && !yield(i) {
				return
			}
			if t.Is("(") {
				depth++
			}
		}
	}
}

// list splits s at its outermost commas.
func (s span) list() []span {
	var items []span
	start := 0
	for i := range s.outermost() {
		if s[i].Is(",") {
			items, start = append(items, s[start:i]), i+1
		}
	}
	return append(items, s[start:])
}

// enclosed reports whether s is one pair of parentheses and what they hold.
func (s span) enclosed() bool {
	for i := range s.outermost() {
		if i > 0 {
			return s[0].Is("(") && i == len(s)-1
		}
	}
	return false
}

// bare returns s without the parentheses around it.
func (s span) bare() span {
	for s.enclosed() {
		s = s[1 : len(s)-1]
	}
	return s
}

// callsByTime reports whether token i is the name of a function that goes by the time column, such as FIRST(x).
func (s span) callsByTime(i int) bool {
	return s.at(i).isName() && s.at(i+1).Is("(") && !s.at(i-1).Is(".") && isByTime(strings.Trim(s[i].Text, "`\""))
}

func isByTime(function string) bool {
	return strings.EqualFold(function, "first") || strings.EqualFold(function, "last") || isStepping(function)
}

// isStepping reports whether a function follows a series from bucket to bucket.
func isStepping(function string) bool {
	return slices.Contains([]string{"INCREASE", "RATE", "TIME_WEIGHTED_AVG"}, strings.ToUpper(function))
}

// closing returns the index of the parenthesis that closes the one at i.
func (s span) closing(i int) int {
	for end := range s[i:].outermost() {
		if end > 0 {
			return i + end
		}
	}
	return len(s)
}

// spaced reports whether a space goes before token i: one was there, or the
// tokens would run together once their quotes are changed, or they would look
// like a comment to a lax lexer.
func (s span) spaced(i int) bool {
	previous, t := s.at(i-1), s[i]
	return i > 0 && (previous.End != t.Start ||
		t.Kind == previous.Kind && t.Kind != Symbol ||
		t.Kind == String && t.Text[0] == '"' ||
		t.Is("-") && previous.Is("-"))
}

// canonical returns t as it is written in the default mode.
func (m Mode) canonical(t Token) string {
	switch {
	case t.Kind == String:
		return QuoteString(m.Unquote(t))
	case t.Kind == Identifier && t.Text[0] == '"':
		return QuoteName(m.Unquote(t))
	default:
		return t.Text
	}
}
