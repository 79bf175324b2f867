package sql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// spell writes each token as a letter for its kind, a colon and its text.
func spell(text string, mode Mode) string {
	letters := [...]string{
		Word: "w", Identifier: "i", String: "s", Number: "n", Placeholder: "p",
		Variable: "v", SystemVariable: "g", Symbol: "", Unclosed: "u",
	}
	var tokens []string
	lexer := NewLexer(text, mode)
	for t := lexer.Next(); t.Kind != EOF; t = lexer.Next() {
		tokens = append(tokens, strings.TrimPrefix(letters[t.Kind]+":"+text[t.Start:t.End], ":"))
	}
	return strings.Join(tokens, " ")
}

func TestLexer(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "",
		"a<=b":                       "w:a < = w:b",
		"1 1.5 .5 1. 1e3 1.5E-3 1e":  "n:1 n:1.5 n:.5 n:1. n:1e3 n:1.5E-3 w:1e",
		"1mo 3d1mo 0x1F 0x1G 0b1 0b": "w:1mo w:3d1mo n:0x1F w:0x1G n:0b1 w:0b",
		"t.from t.1e3 `t`.5 t. end":  "w:t . i:from w:t . i:1e3 i:`t` . i:5 w:t . w:end",
		"größe $a _b":                "w:größe w:$a w:_b",
		`'a''b' 'a\'b' "a""b" x'41'`: `s:'a''b' s:'a\'b' s:"a""b" w:x s:'41'`,
		"`a``b` `a\\`":               "i:`a``b` i:`a\\`",
		"? @a.b @'a b' @@global.x":   "p:? v:@a.b v:@'a b' g:@@global.x",
		"a -- b\nc # d\ne /* f */ g": "w:a w:c w:e w:g",
		"1--2 --":                    "n:1 - - n:2",
		"a /*+ hint */ /**/ b":       "w:a w:b",
		"a /*! b */ /*!50000c*/ d":   "w:a w:b w:c w:d",
		"/*!1 */ 2*/*! 3 */":         "n:1 n:2 * n:3",
		"/*!99999 a */ /*!999999 */": "",
		"/*! a /* b */ '*/' */ c":    "w:a s:'*/' w:c",
		"a 'b":                       "w:a u:'b",
		`a 'b\`:                      `w:a u:'b\`,
		"a /*/":                      "w:a u:/*/",
		"@`a":                        "u:@`a",
		"/*! a":                      "w:a u:",
	} {
		require.Equal(t, want, spell(text, Mode{}), text)
	}
	require.Equal(t, `i:"a\" s:'b'`, spell(`"a\" 'b'`, Mode{AnsiQuotes: true}))
	require.Equal(t, `s:'a\' s:"b\"`, spell(`'a\' "b\"`, Mode{NoBackslashEscapes: true}))
}

func TestLexerDoesNotAllocate(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		lexer := NewLexer("SELECT /*!50000 a.b, */ 'x''y', 1.5e3, @`v` -- c\n FROM t", Mode{})
		for t := lexer.Next(); t.Kind != EOF; t = lexer.Next() {
			t.Is("from")
		}
	}))
}

func unquoteFirst(text string, mode Mode) string {
	lexer := NewLexer(text, mode)
	return mode.Unquote(lexer.Next())
}

func TestUnquote(t *testing.T) {
	require.Equal(t, "\x00\b\n\r\t\x1a\\'\"q\\%\\_'", unquoteFirst(`'\0\b\n\r\t\Z\\\'\"\q\%\_'''`, Mode{}))
	require.Equal(t, `a\n""'`, unquoteFirst(`'a\n""'''`, Mode{NoBackslashEscapes: true}))
	require.Equal(t, `a\n"`, unquoteFirst(`"a\n"""`, Mode{AnsiQuotes: true}))
	require.Equal(t, "a b", unquoteFirst("@`a b`", Mode{}))
}

// awkwardText draws text that is hard to quote.
func awkwardText() *rapid.Generator[string] {
	return rapid.StringOfN(rapid.SampledFrom([]rune("ab '\"`\\%_n0;#-/*?@\n\r\t\x00\x1aé😀")), 0, 8, -1)
}

func TestQuotingReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText().Draw(t, "text")
		require.Equal(t, text, unquoteFirst(QuoteString(text), Mode{}))
		require.Equal(t, text, unquoteFirst(QuoteName(text), Mode{}))
	})
}
