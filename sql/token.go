package sql

import "strings"

// Mode holds the parts of sql_mode that change how text splits into tokens.
type Mode struct {
	AnsiQuotes         bool // "x" is a name, not a string
	NoBackslashEscapes bool
}

// TokenKind is the sort of a token.
type TokenKind uint8

// The kinds of token.
const (
	EOF            TokenKind = iota
	Word                     // a keyword or a bare name, which may start with digits, as 1mo does
	Identifier               // a name that cannot be a keyword: it is quoted, or follows a dot
	String                   // in quotes; a prefix, as in x'41' or _utf8mb4'a', is a Word before it
	Number                   // without its sign
	Placeholder              // ?
	Variable                 // @name, perhaps quoted
	SystemVariable           // @@name, with its scope
	Symbol                   // any other single byte, so that <= is two tokens
	Unclosed                 // a quote or comment that runs to the end of the text
)

// Token is one piece of SQL text.
type Token struct {
	Kind       TokenKind
	executable bool   // it is inside /*! */
	Start, End int    // byte offsets
	Text       string // as written, quotes included
}

// Is reports whether t is that keyword, in any letter case, or that symbol.
func (t Token) Is(text string) bool {
	return len(t.Text) == len(text) && (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

func (t Token) isAny(texts ...string) bool {
	for _, text := range texts {
		if t.Is(text) {
			return true
		}
	}
	return false
}

func (t Token) isName() bool { return t.Kind == Word || t.Kind == Identifier }

func (t Token) startsWithDigit() bool { return t.Text != "" && isDigit(t.Text[0]) }

func (t Token) isInteger() bool { return t.Kind == Number && skip(t.Text, 0, isDigit) == len(t.Text) }

// endsStatement reports whether t is a semicolon or the end of the text.
func (t Token) endsStatement() bool { return t.Kind == EOF || t.Is(";") }

// excerpt returns the text from one token through another. If that begins or
// ends inside an executable comment, it is completed so as to stand alone.
func excerpt(text string, first, last Token) string {
	text = text[first.Start:last.End]
	if first.executable {
		text = "/*! " + text
	}
	if last.executable {
		text += " */"
	}
	return text
}

// IsDuration reports whether it is a word that begins with a digit, as 5m does.
func (t Token) IsDuration() bool { return t.Kind == Word && t.Text[0] >= '0' && t.Text[0] <= '9' }
