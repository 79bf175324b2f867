package parse

import (
	"strings"
	"unicode"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// The markers for the syntax of time series.
const (
	BucketMarker = "CQ_TIME"  // a call with the width as text, for time(5m)
	FillMarker   = "CQ_FILL"  // a window, partitioned by the constant or a call of the kind, and ordered by the text of FOR
	AsOfMarker   = "CQ_ASOF"  // a call, before the conditions of an ASOF JOIN
	KnownMarker  = "CQ_KNOWN" // a call around the first argument, for IGNORE NULLS
	OverMarker   = "CQ_OVER"  // a call around one of our aggregates, inside a MAX that takes its OVER clause
	NameMarker   = "CQ_NAMED" // a last argument, around the column that a table function's alias names
)

// mayHaveSeriesSyntax looks for what the engine would take for something else: ASOF for an alias, and the 5m of time(5m) for a column.
func mayHaveSeriesSyntax(text string) bool {
	for i := 0; i+4 < len(text); i++ {
		switch first := text[i] | 0x20; {
		case first == 'a' && text[i+1]|0x20 == 's' && strings.EqualFold(text[i:i+4], "asof"):
			return true
		case first == 't' && text[i+1]|0x20 == 'i' && strings.EqualFold(text[i:i+4], "time"):
			inside := strings.TrimLeft(text[i+4:], spaces+`('"`)
			if unit := strings.TrimLeft(inside, "0123456789 "); len(unit) < len(inside) && unit != "" && isWordByte(unit[0]) {
				return true
			}
		}
	}
	return false
}

// isWidth also takes one in quotes, which is no time of day.
func (m *mender) isWidth(token syntax.Token) bool {
	if token.Kind != syntax.String {
		return token.IsDuration()
	}
	text := m.mode.Unquote(token)
	_, err := calendar.ParseSpelled(text)
	return err == nil && strings.ContainsFunc(text, unicode.IsLetter)
}

// mendSeries respells the syntax of time series, and reports whether word begins some.
func (m *mender) mendSeries(word syntax.Token) bool {
	ahead, previous := m.lexer, m.before[1]
	next := ahead.Next()
	switch inside := ahead; {
	case word.Kind != syntax.Word:
		return false
	case word.Is("TIME") && next.Is("(") && m.isWidth(inside.Next()):
		m.mendBucket(word, ahead)
	case word.Is("FILL") && next.Is("(") && m.inGroups[len(m.callers)]:
		m.mendFill(word, ahead)
	case word.Is("ASOF") && isOneOf(next, "JOIN LEFT INNER RIGHT FULL") && !isOneOf(previous, "AS FROM JOIN , ("):
		m.mendAsOf(word)
	case isOneOf(word, "LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE") && next.Is("("):
		m.mendNullTreatment(next, ahead)
	case next.Is("(") && syntax.IsOwnAggregate(word.Text):
		if end := closer(&ahead, "(", ")"); ahead.Next().Is("OVER") {
			m.insert(word.Start, "MAX("+OverMarker+"(")
			m.insert(end.End, "))")
		}
	case word.Is("GENERATE_SERIES") && next.Is("("):
		m.mendColumnAlias(ahead)
	default:
		return false
	}
	return true
}

// noteClause keeps track of where FILL is a keyword.
func (m *mender) noteClause(word syntax.Token) {
	if isOneOf(word, "GROUP SELECT ORDER") {
		if m.inGroups == nil {
			m.inGroups = map[int]bool{}
		}
		m.inGroups[len(m.callers)] = word.Is("GROUP")
	}
}

func (m *mender) mendBucket(word syntax.Token, ahead syntax.Lexer) {
	m.replace(word, BucketMarker)
	for token := ahead.Next(); token.IsDuration() || token.Is(","); token = ahead.Next() {
		if token.IsDuration() {
			m.replace(token, syntax.QuoteString(token.Text))
		}
	}
}

func (m *mender) mendFill(word syntax.Token, ahead syntax.Lexer) {
	inside := ahead
	first, last := inside.Next(), closer(&ahead, "(", ")")
	m.replace(word, "WINDOW "+FillMarker+" AS (PARTITION BY ")
	if isOneOf(first, "PREVIOUS LINEAR") {
		m.replace(first, FillMarker+"_"+first.Text+"()")
	}
	rest, after := ")", ahead
	if keyword, length := after.Next(), after.Next(); keyword.Is("FOR") && length.IsDuration() {
		rest, last.End, ahead = " ORDER BY "+syntax.QuoteString(length.Text)+")", length.End, after
	}
	m.replace(last, ")"+rest)
	if window := ahead.Next(); window.Is("WINDOW") {
		m.replace(window, ",")
	}
}

func (m *mender) mendAsOf(word syntax.Token) {
	ahead, joins := m.lexer, 0
	for token := ahead.Next(); !endsStatement(token) && !isOneOf(token, ") , USING WHERE") && joins < 2; token = ahead.Next() {
		switch {
		case token.Is("("):
			closer(&ahead, "(", ")")
		case token.Is("JOIN"):
			joins++
		case token.Is("ON"):
			m.replace(word, " ")
			m.replace(token, "ON "+AsOfMarker+"() AND ")
			return
		}
	}
	m.err = sqlerr.New(sqlerr.Syntax, "You have an error in your SQL: ASOF JOIN needs an ON, such as a.k = b.k AND a.ts >= b.ts")
}

// mendNullTreatment takes IGNORE NULLS after the call, as the standard has it, or at the end of an argument.
func (m *mender) mendNullTreatment(open syntax.Token, ahead syntax.Lexer) {
	endOfFirst := endOfExpression(ahead)
	for isInside := true; ; {
		token := ahead.Next()
		switch after := ahead; {
		case isOneOf(token, "IGNORE RESPECT") && after.Next().Is("NULLS"):
			m.replace(token, " ")
			if m.replace(ahead.Next(), " "); token.Is("IGNORE") && endOfFirst > 0 {
				m.insert(open.End, KnownMarker+"(")
				m.insert(endOfFirst, ")")
			}
			return
		case !isInside || endsStatement(token):
			return
		case token.Is("("):
			closer(&ahead, "(", ")")
		case token.Is(")"):
			isInside = false
		}
	}
}

func (m *mender) mendColumnAlias(ahead syntax.Lexer) {
	end, alias := closer(&ahead, "(", ")"), ahead.Next()
	if alias.Is("AS") {
		alias = ahead.Next()
	}
	open, column, closing := ahead.Next(), ahead.Next(), ahead.Next()
	if (alias.Kind == syntax.Identifier || alias.Kind == syntax.Word && !isOneOf(alias, "ON USING WHERE JOIN HAVING UNION")) && open.Is("(") && closing.Is(")") {
		m.insert(end.Start, ", "+NameMarker+"("+syntax.QuoteString(m.mode.Unquote(column))+")")
		m.found = append(m.found, edit{open.Start, closing.End, " "})
	}
}
