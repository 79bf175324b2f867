package parse

import (
	"fmt"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

const literalTypes = "DATE TIME TIMESTAMP"

// mayHaveTypedLiteral looks for the likes of DATE '2024-02-10', which the engine takes for a plain string.
func mayHaveTypedLiteral(text string) bool {
	for before := range strings.SplitSeq(text, "'") {
		before = strings.TrimRight(before, spaces)
		if last := len(before) - 1; last < 0 || before[last]|0x20 != 'e' && before[last]|0x20 != 'p' {
			continue
		}
		for name := range strings.FieldsSeq(literalTypes) {
			if start := len(before) - len(name); start >= 0 && strings.EqualFold(before[start:], name) && (start == 0 || !isWordByte(before[start-1])) {
				return true
			}
		}
	}
	return false
}

// castOfLiteral returns the type that a literal's text is to be cast to.
func castOfLiteral(typeName, text string) (string, error) {
	typeName = strings.ToUpper(typeName)
	_, valid := wallclock.Parse(text)
	if typeName == "TIME" {
		_, rest, ok := wallclock.ParseClock(strings.TrimSpace(text))
		valid = ok && rest == ""
	}
	switch {
	case !valid:
		return "", sqlerr.New(sqlerr.WrongValue, "Incorrect %s value: '%.128s'", typeName, text)
	case typeName == "DATE":
		return typeName, nil
	case typeName == "TIMESTAMP":
		typeName = "DATETIME"
	}
	_, fraction, _ := strings.Cut(text, ".")
	return fmt.Sprintf("%s(%d)", typeName, min(skipWhile(fraction, 0, func(c byte) bool { return c-'0' <= 9 }), 6)), nil
}

func (m *mender) mendTypedLiteral(typeName syntax.Token) {
	ahead := m.lexer
	text := ahead.Next()
	if text.Kind != syntax.String || isOneOf(m.before[1], "DEFAULT AS") {
		return
	}
	cast, err := castOfLiteral(typeName.Text, m.mode.Unquote(text))
	if m.replace(typeName, "CAST("); err != nil && m.inFirst {
		m.err = err
	}
	m.insert(text.End, " AS "+cast+")")
}
