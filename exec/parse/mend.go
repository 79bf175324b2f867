package parse

import (
	"cmp"
	"context"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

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

// nameAsWritten gives the columns of a mended text the names that the text as written would.
func (es edits) nameAsWritten(stmt ast.Statement, text string) {
	var visit Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		if item, ok := node.(*ast.AliasedExpr); ok && item.InputExpression != "" {
			start, end := es.original(item.StartParsePos), es.original(item.EndParsePos)
			if end-start != item.EndParsePos-item.StartParsePos && 0 <= start && start < end && end <= len(text) {
				item.InputExpression = strings.Trim(text[start:end], spaces)
			}
		}
		EachChild(node, visit)
		return nil
	}
	visit(stmt)
}

// mender finds the edits that put a text in the engine's grammar.
type mender struct {
	statement  *Statement
	mode       syntax.Mode
	quoteNames bool
	found      edits
	err        error

	lexer          syntax.Lexer
	before         [2]syntax.Token // the nearer one last
	beforeVariable syntax.Token
	escapes        braces
	callers        []syntax.Token // what came before each open parenthesis
	inFirst        bool           // statement of the text
	inserts        bool           // the statement is an INSERT
	valuesDepth    int            // one more than that of the last VALUES ROW
	ofIndex        bool           // the statement is CREATE INDEX or DROP INDEX
	inGroups       map[int]bool   // by the number of open parentheses, whether the query there is past its GROUP BY
	inSet          bool           // where := is the engine's own
}

// RollupMarker is the function whose call, at the end of a GROUP BY, stands for WITH ROLLUP.
const RollupMarker = "CQ_ROLLUP"

// ChangesMarker is the function whose call, after AS OF, stands for @incr(...). It takes each key and then its value.
const ChangesMarker = "CQ_INCR"

const changesSuffix = "@incr"

func (m *mender) readsChanges(variable syntax.Token) bool {
	table, ahead := m.before[1], m.lexer
	return strings.EqualFold(variable.Text, changesSuffix) && (table.Kind == syntax.Word || table.Kind == syntax.Identifier) && ahead.Next().Is("(")
}

func (s *Statement) findMends(ctx context.Context, text string, mode syntax.Mode, quoteNames bool) (edits, error) {
	m := &mender{statement: s, mode: mode, quoteNames: quoteNames, lexer: syntax.NewLexer(text, mode), inFirst: true}
	for token := m.lexer.Next(); token.Kind != syntax.EOF && ctx.Err() == nil; token = m.lexer.Next() {
		if m.before[1].End == 0 {
			m.mendStart(token)
		}
		switch token.Kind {
		case syntax.Symbol:
			m.mendSymbol(token)
		case syntax.String:
			if misreadsBackslash(token.Text, mode) {
				m.replace(token, syntax.QuoteString(mode.Unquote(token)))
			}
		case syntax.Variable:
			if m.beforeVariable = m.before[1]; m.readsChanges(token) {
				m.replace(token, " AS OF "+ChangesMarker)
			}
		case syntax.Word, syntax.Identifier:
			m.mendWord(token)
		}
		m.before = [2]syntax.Token{m.before[1], token}
	}
	slices.Reverse(m.found) // of two insertions at one place, the later closes what is inside
	slices.SortStableFunc(m.found, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	return m.found, cmp.Or(context.Cause(ctx), m.err)
}

func (m *mender) replace(token syntax.Token, text string) {
	m.found = append(m.found, edit{token.Start, token.End, text})
}

func (m *mender) insert(at int, text string) { m.found = append(m.found, edit{at, at, text}) }

func (m *mender) mendSymbol(token syntax.Token) {
	switch token.Text {
	case ";":
		m.inFirst, m.inSet, m.inserts, m.callers = false, false, false, nil
	case "(":
		m.callers = append(m.callers, m.before[1])
	case ")":
		m.callers = m.callers[:max(len(m.callers)-1, 0)]
	case "{":
		m.found.add(m.escapes.open(token, &m.lexer))
	case "}":
		m.found.add(m.escapes.close(token))
	case "=":
		if m.before[1].Is(":") && m.before[0].Kind == syntax.Variable {
			m.mendAssignment(m.before[0], token)
		} else if len(m.callers) > 0 && strings.EqualFold(m.callers[len(m.callers)-1].Text, changesSuffix) {
			m.replace(token, ",")
		}
	}
}

func (m *mender) mendWord(token syntax.Token) {
	ahead := m.lexer
	switch m.noteClause(token); {
	case m.mendSeries(token):
	case isOneOf(token, "SET SELECT WHERE") && len(m.callers) == 0:
		if m.inSet = token.Is("SET"); m.inSet && m.inserts {
			m.mendInsertSet(token)
		}
	case token.Is("INSERT") && !ahead.Next().Is("("):
		m.inserts = true
	case isOneOf(token, "FROM FOR") && len(m.callers) > 0 && isOneOf(m.callers[len(m.callers)-1], "SUBSTRING SUBSTR MID"):
		m.replace(token, ",")
	case token.Is("FOR"):
		if e, asUpdate, ok := mendForShare(token, m.lexer); ok {
			m.found, m.statement.ForShare = append(m.found, e), m.statement.ForShare || asUpdate && m.inFirst
		}
	case token.Is("WITH"):
		if next := ahead.Next(); next.Is("ROLLUP") && !isOneOf(ahead.Next(), "AS (") {
			m.found = append(m.found, edit{token.Start, next.End, ", " + RollupMarker + "()"})
		}
	case token.Is("INTERVAL") && ahead.Next().Is("(") && hasList(ahead):
		m.replace(token, "CQ_INTERVAL")
	case isOneOf(token, literalTypes):
		m.mendTypedLiteral(token)
	case m.mendClause(token), m.mendQueryWord(token):
	case m.quoteNames && needsQuotes(m.before, token, m.lexer):
		m.replace(token, "`"+token.Text+"`")
	}
}

// hasList reports whether a comma follows the next expression.
func hasList(ahead syntax.Lexer) bool {
	for end := endOfExpression(ahead); ; {
		if token := ahead.Next(); token.Start >= end || token.Kind == syntax.EOF {
			return token.Is(",")
		}
	}
}

// mendAssignment makes a call of @name := value, unless that is a clause of SET.
func (m *mender) mendAssignment(variable, equals syntax.Token) {
	end := endOfExpression(m.lexer)
	if end == 0 || m.inSet && len(m.callers) == 0 && isOneOf(m.beforeVariable, "SET ,") {
		return
	}
	m.found = append(m.found, edit{variable.Start, equals.End, "CQ_ASSIGN(" + syntax.QuoteString(strings.Trim(variable.Text, "@`'\"")) + ","})
	m.insert(end, ")")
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
