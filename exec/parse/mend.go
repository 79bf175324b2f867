package parse

import (
	"context"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

// edit replaces text[start:end].
type edit struct {
	start, end int
	text       string
}

// edits are in order and do not overlap.
type edits []edit

func (es *edits) add(e edit, ok bool) {
	if ok {
		*es = append(*es, e)
	}
}

func (es edits) apply(text string) string {
	if len(es) == 0 {
		return text
	}
	var mended strings.Builder
	done := 0
	for _, e := range es {
		mended.WriteString(text[done:e.start])
		mended.WriteString(e.text)
		done = e.end
	}
	mended.WriteString(text[done:])
	return mended.String()
}

// original returns the offset in the text as written of one in the mended text.
func (es edits) original(offset int) int {
	for _, e := range es {
		if offset <= e.start {
			break
		}
		offset -= len(e.text) - (e.end - e.start)
	}
	return offset
}

// findMends returns the edits that put text in the engine's grammar.
func (s *Statement) findMends(ctx context.Context, text string, mode syntax.Mode, quoteNames bool) edits {
	var (
		found   edits
		before  [2]syntax.Token
		escapes braces
	)
	first := true
	lexer := syntax.NewLexer(text, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF && ctx.Err() == nil; token = lexer.Next() {
		switch {
		case token.Is(";"):
			first = false
		case token.Is("FOR"):
			if e, asUpdate, ok := mendForShare(token, lexer); ok {
				found, s.ForShare = append(found, e), s.ForShare || asUpdate && first
			}
		case token.Is("{"):
			found.add(escapes.open(token, &lexer))
		case token.Is("}"):
			found.add(escapes.close(token))
		case token.Kind == syntax.String && misreadsBackslash(token.Text, mode):
			found = append(found, edit{token.Start, token.End, syntax.QuoteString(mode.Unquote(token))})
		case quoteNames && needsQuotes(before, token, lexer):
			found = append(found, edit{token.Start, token.End, "`" + token.Text + "`"})
		}
		before = [2]syntax.Token{before[1], token}
	}
	return found
}

// misreadsBackslash reports whether the engine's tokenizer would drop a backslash that
// MySQL keeps. It takes each one for an escape, even before LIKE's wildcards.
func misreadsBackslash(text string, mode syntax.Mode) bool {
	return strings.Contains(text, `\`) && (mode.NoBackslashEscapes || strings.Contains(text, `\_`) || strings.Contains(text, `\%`))
}

// mendForShare spells FOR SHARE the old way, or, as that takes no options, as FOR UPDATE.
func mendForShare(start syntax.Token, ahead syntax.Lexer) (e edit, asUpdate, ok bool) {
	share := ahead.Next()
	if !share.Is("SHARE") {
		return edit{}, false, false
	}
	if next := ahead.Next(); next.Is("OF") || next.Is("NOWAIT") || next.Is("SKIP") {
		return edit{share.Start, share.End, "UPDATE"}, true, true
	}
	return edit{start.Start, share.End, "LOCK IN SHARE MODE"}, false, true
}
