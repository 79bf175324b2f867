package sql

import "strings"

var stringEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

// QuoteName returns name in backticks.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteString returns a string literal for value, to be read with backslash
// escapes on.
func QuoteString(value string) string { return "'" + stringEscapes.Replace(value) + "'" }

// Unquote returns the value of a String, the name of an Identifier or Variable,
// and the text of any other token that was read in this mode.
func (m Mode) Unquote(t Token) string {
	text := t.Text
	if t.Kind == Variable {
		text = text[len("@"):]
	}
	if text == "" || !isQuote(text[0]) || t.Kind == Unclosed {
		return text
	}
	return m.unescape(text[1:len(text)-1], text[0])
}

func (m Mode) unescape(inside string, quote byte) string {
	escapes := m.hasEscapes(quote)
	if strings.IndexByte(inside, quote) < 0 && (!escapes || !strings.Contains(inside, `\`)) {
		return inside
	}
	value := make([]byte, 0, len(inside))
	for i := 0; i < len(inside); i++ {
		switch c := inside[i]; {
		case c == '\\' && escapes && i+1 < len(inside):
			i++
			value = appendEscaped(value, inside[i])
		case c == quote:
			i++
			value = append(value, c)
		default:
			value = append(value, c)
		}
	}
	return string(value)
}

// appendEscaped appends what c stands for after a backslash.
func appendEscaped(value []byte, c byte) []byte {
	const letters, meanings = "0bnrtZ", "\x00\b\n\r\t\x1a"
	if i := strings.IndexByte(letters, c); i >= 0 {
		return append(value, meanings[i])
	}
	if c == '%' || c == '_' { // left for LIKE to read
		value = append(value, '\\')
	}
	return append(value, c)
}

func (m Mode) quotesName(quote byte) bool { return quote == '`' || quote == '"' && m.AnsiQuotes }
func (m Mode) hasEscapes(quote byte) bool { return !m.NoBackslashEscapes && !m.quotesName(quote) }
