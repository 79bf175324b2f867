package sql

import "strings"

const (
	// secret stands where a password was, as in MySQL's logs.
	secret = "<secret>"
	// maxQuoting is how many strings deep a statement is looked for.
	maxQuoting = 4
)

// Redact returns text with <secret> in place of each password or password hash.
// It also finds them in statements that do not parse, and in statements inside
// strings, as in PREPARE. Other text comes back as it is, without allocation.
func Redact(text string, mode Mode) string { return redact(text, mode, maxQuoting) }

func redact(text string, mode Mode, quoting int) string {
	if !mayHoldPassword(text) {
		return text
	}
	r := redactor{lexer: NewLexer(text, mode), quoting: quoting}
	for r.advance(); r.token.Kind != EOF; r.advance() {
		switch {
		case r.atPassword():
			r.hidePassword()
		case r.token.Kind == String, r.token.Kind == Unclosed:
			r.redactString()
		}
	}
	if r.out == nil {
		return text
	}
	return string(append(r.out, text[r.copied:]...))
}

// mayHoldPassword looks for the start of IDENTIFIED or PASSWORD.
func mayHoldPassword(text string) bool {
	const (
		lowerCase = 0x20
		iden      = 'i'<<24 | 'd'<<16 | 'e'<<8 | 'n'
		pass      = 'p'<<24 | 'a'<<16 | 's'<<8 | 's'
	)
	var lastFour uint32
	for i := range len(text) {
		if lastFour = lastFour<<8 | uint32(text[i]|lowerCase); lastFour == iden || lastFour == pass {
			return true
		}
	}
	return false
}

// redactor knows a password by the tokens just before it, since the statement
// as a whole may not parse.
type redactor struct {
	lexer   Lexer
	quoting int
	token   Token
	before  [4]Token // the nearest first

	// What the current statement has shown itself to be.
	changesRows  bool // so SET password assigns to a column
	aboutAccount bool
	setsPassword bool

	out    []byte
	copied int // how much of the text is accounted for in out
}

func (r *redactor) advance() {
	copy(r.before[1:], r.before[:])
	r.before[0], r.token = r.token, r.lexer.Next()
	switch t, previous := r.token, r.before[0]; {
	case t.Is(";"):
		r.changesRows, r.aboutAccount, r.setsPassword = false, false, false
	case t.isAny("UPDATE", "INSERT", "REPLACE", "LOAD") && !previous.isAny("BEFORE", "AFTER", "OR"):
		r.changesRows = true
	case t.Is("PASSWORD") && previous.Is("SET") && !r.changesRows:
		r.aboutAccount, r.setsPassword = true, true
	case t.Is("GRANT"),
		t.isAny("USER", "SERVER") && previous.isAny("CREATE", "ALTER", "REPLACE"),
		t.isAny("REPLICATION", "MASTER", "REPLICA", "SLAVE", "GROUP_REPLICATION") && previous.isAny("CHANGE", "START"):
		r.aboutAccount = true
	}
}

func (r *redactor) atPassword() bool {
	t, b := r.token, &r.before
	quoted := t.Kind == String || t.Kind == Unclosed || t.Kind == Identifier && isQuote(t.Text[0])
	ahead := r.lexer
	switch {
	case t.Kind == Placeholder, t.Is(";"), t.Is("RANDOM") && ahead.Next().Is("PASSWORD"):
		return false
	case t.Is("PASSWORD") && ahead.Next().isStringOrCall(): // BY PASSWORD 'hash', = PASSWORD('x')
		return false
	case b[0].Is("BY") && b[1].Is("IDENTIFIED"),
		b[0].isAny("BY", "AS", "USING") && b[2].isAny("WITH", "VIA") && b[3].Is("IDENTIFIED"),
		b[0].Is("=") && r.setsPassword:
		return true
	case b[0].isAny("(", "="):
		return quoted && r.aboutAccount && namesPassword(b[1])
	default:
		return quoted && r.aboutAccount && b[0].isAny("BY", "IDENTIFIED", "PASSWORD", "REPLACE")
	}
}

func (t Token) isStringOrCall() bool { return t.Kind == String || t.Kind == Unclosed || t.Is("(") }

func namesPassword(t Token) bool {
	return t.isAny("PASSWORD", "OLD_PASSWORD", "SOURCE_PASSWORD", "MASTER_PASSWORD", "IDENTIFIED", "BY")
}

// hidePassword hides the rest of the text too, unless the password clearly ends
// with this token: its quotes may be missing, or it may hold one unescaped.
func (r *redactor) hidePassword() {
	ahead := r.lexer
	next := ahead.Next()
	whole := r.token.Kind == String || r.token.Kind == Identifier || isHexOrBits(r.token.Text)
	if !whole || !followsPassword(next) {
		r.token.End, r.lexer = len(r.lexer.text), Lexer{text: r.lexer.text, pos: len(r.lexer.text)}
	}
	r.replace(secret)
}

func followsPassword(t Token) bool {
	return t.endsStatement() || t.isAny(",", ")", "REPLACE", "RETAIN", "REQUIRE", "WITH", "PASSWORD", "ACCOUNT",
		"COMMENT", "ATTRIBUTE", "DEFAULT", "AND", "OR", "FOR", "FAILED_LOGIN_ATTEMPTS", "PASSWORD_LOCK_TIME")
}

// redactString looks into a string that holds a statement.
func (r *redactor) redactString() {
	t, mode := r.token, r.lexer.mode
	if r.quoting == 0 || t.Text == "" || !isQuote(t.Text[0]) || !mayHoldPassword(t.Text) {
		return
	}
	quote, inside := t.Text[:1], t.Text[1:]
	if t.Kind == String {
		inside = inside[:len(inside)-1]
	}
	start := NewLexer(inside, mode)
	prepared := r.before[0].Is("FROM") && r.before[2].Is("PREPARE")
	if !prepared && !start.Next().isAny("CREATE", "ALTER", "GRANT", "SET", "SUBMIT", "PREPARE", "CHANGE", "START") {
		return
	}
	statement := mode.unescape(inside, quote[0])
	if redacted := redact(statement, mode, r.quoting-1); redacted != statement {
		r.replace(quote + strings.ReplaceAll(redacted, quote, quote+quote) + quote)
	}
}

func (r *redactor) replace(with string) {
	r.out = append(append(r.out, r.lexer.text[r.copied:r.token.Start]...), with...)
	r.copied = r.token.End
}
