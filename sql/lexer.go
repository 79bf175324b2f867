package sql

import (
	"strconv"
	"strings"
)

// newestVersion is the last MySQL version whose /*!version */ comments are read.
const newestVersion = 90699

// Lexer splits text into tokens as MySQL does, without allocating. It skips
// spaces and comments, but reads what is inside /*! */. A copy of a Lexer goes
// on from the same place, which is how to look ahead.
type Lexer struct {
	text       string
	mode       Mode
	pos        int
	executable bool
	previous   TokenKind // of the token that ends at pos; EOF after a gap
	afterDot   bool      // that token is the dot of a qualified name
}

// NewLexer returns a lexer at the start of text.
func NewLexer(text string, mode Mode) Lexer { return Lexer{text: text, mode: mode} }

// Next returns the next token, and at the end an EOF each time.
func (l *Lexer) Next() Token {
	previousEnd := l.pos
	if l.skipGap(); l.pos > previousEnd {
		l.previous, l.afterDot = EOF, false
	}
	start := l.pos
	kind, end := l.scan()
	l.afterDot = kind == Symbol && l.text[start] == '.' && (l.previous == Word || l.previous == Identifier)
	l.pos, l.previous = end, kind
	return Token{Kind: kind, executable: l.executable, Start: start, End: end, Text: l.text[start:end]}
}

// skipGap stops at a token, or at a comment that is never closed.
func (l *Lexer) skipGap() {
	for l.pos < len(l.text) {
		switch c, rest := l.text[l.pos], l.text[l.pos:]; {
		case isSpace(c):
			l.pos++
		case c == '#', c == '-' && strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
			line, _, _ := strings.Cut(rest, "\n")
			l.pos += len(line)
		case c == '*' && l.executable && strings.HasPrefix(rest, "*/"):
			l.pos, l.executable = l.pos+len("*/"), false
		case c == '/' && strings.HasPrefix(rest, "/*"):
			if !l.skipComment(rest) {
				return
			}
		default:
			return
		}
	}
}

// skipComment skips a whole comment, or the opening of an executable one.
func (l *Lexer) skipComment(comment string) (closed bool) {
	if opening, executable := executableOpening(comment); executable && !l.executable {
		l.pos, l.executable = l.pos+opening, true
		return true
	}
	inside, _, closed := strings.Cut(comment[len("/*"):], "*/")
	if closed {
		l.pos += len("/*") + len(inside) + len("*/")
	}
	return closed
}

func executableOpening(comment string) (length int, executable bool) {
	const opening, versionDigits = "/*!", 5
	if !strings.HasPrefix(comment, opening) {
		return 0, false
	}
	digits := skip(comment, len(opening), isDigit) - len(opening)
	if digits < versionDigits {
		return len(opening), true
	}
	length = len(opening) + min(digits, versionDigits+1)
	version, _ := strconv.Atoi(comment[len(opening):length])
	return length, version <= newestVersion
}

func (l *Lexer) scan() (kind TokenKind, end int) {
	if l.pos == len(l.text) {
		if l.executable {
			l.executable = false
			return Unclosed, l.pos
		}
		return EOF, l.pos
	}
	switch c := l.text[l.pos]; {
	case isWordByte(c) && l.afterDot:
		return Identifier, skip(l.text, l.pos, isWordByte)
	case isDigit(c), c == '.' && isDigit(l.at(l.pos+1)) && l.previous != Word && l.previous != Identifier:
		return l.scanNumber()
	case isWordByte(c):
		return Word, skip(l.text, l.pos, isWordByte)
	case isQuote(c):
		return l.scanQuoted(l.pos)
	case c == '@':
		return l.scanVariable()
	case c == '?':
		return Placeholder, l.pos + 1
	case c == '/' && l.at(l.pos+1) == '*':
		l.executable = false
		return Unclosed, len(l.text)
	default:
		return Symbol, l.pos + 1
	}
}

func (l *Lexer) scanNumber() (kind TokenKind, end int) {
	word := skip(l.text, l.pos, isWordByte)
	if isHexOrBits(l.text[l.pos:word]) {
		return Number, word
	}
	whole := skip(l.text, l.pos, isDigit)
	end = whole
	if l.at(end) == '.' {
		end = skip(l.text, end+1, isDigit)
	}
	if l.at(end) == 'e' || l.at(end) == 'E' {
		exponent := end + 1
		if l.at(exponent) == '+' || l.at(exponent) == '-' {
			exponent++
		}
		if isDigit(l.at(exponent)) {
			end = skip(l.text, exponent, isDigit)
		}
	}
	if end == whole && word > whole {
		return Word, word
	}
	return Number, end
}

func isHexOrBits(word string) bool {
	if hex, ok := strings.CutPrefix(word, "0x"); ok {
		return hex != "" && strings.Trim(hex, "0123456789abcdefABCDEF") == ""
	}
	bits, ok := strings.CutPrefix(word, "0b")
	return ok && bits != "" && strings.Trim(bits, "01") == ""
}

func (l *Lexer) scanQuoted(start int) (kind TokenKind, end int) {
	quote := l.text[start]
	kind = String
	if l.mode.quotesName(quote) {
		kind = Identifier
	}
	escapes := l.mode.hasEscapes(quote)
	for i := start + 1; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == '\\' && escapes, c == quote && l.at(i+1) == quote:
			i++
		case c == quote:
			return kind, i + 1
		}
	}
	l.executable = false
	return Unclosed, len(l.text)
}

func (l *Lexer) scanVariable() (kind TokenKind, end int) {
	kind, end = Variable, l.pos+1
	if l.at(end) == '@' {
		kind, end = SystemVariable, end+1
	}
	if !isQuote(l.at(end)) {
		return kind, skip(l.text, end, func(c byte) bool { return isWordByte(c) || c == '.' })
	}
	quoted, end := l.scanQuoted(end)
	if quoted == Unclosed {
		return Unclosed, end
	}
	return kind, end
}

// at returns a byte of the text, or zero past its end.
func (l *Lexer) at(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

// skip returns the first offset from i on whose byte is not in class.
func skip(text string, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isQuote(c byte) bool { return c == '\'' || c == '"' || c == '`' }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
