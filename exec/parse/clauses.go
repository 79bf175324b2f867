package parse

import (
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

// The functions whose call, on the right of a comparison, stands for ANY or ALL and its subquery.
const (
	AnyMarker = "CQ_ANY"
	AllMarker = "CQ_ALL"
)

// mendClause respells the rarer clauses that the engine's grammar lacks, and reports whether word begins one.
func (m *mender) mendClause(word syntax.Token) bool {
	const odbcUnit = "SQL_TSI_"
	ahead, previous := m.lexer, m.before[1]
	switch {
	case previous.Kind == syntax.Symbol && strings.ContainsAny(previous.Text, "<=>") && isOneOf(word, "ANY SOME ALL") && ahead.Next().Is("("):
		marker := AnyMarker
		if word.Is("ALL") {
			marker = AllMarker
		}
		m.replace(word, marker+"(")
		m.insert(closer(&ahead, "(", ")").End, ")")
	case word.Is("ADD") && len(m.callers) == 0:
		if columns := ahead; follows(&columns, "COLUMN") {
			ahead = columns
		}
		m.addOneByOne(ahead)
	case word.Is("DEFINER") && isOneOf(previous, "CREATE REPLACE ALTER UNDEFINED MERGE TEMPTABLE"):
		m.mendDefiner(word)
	case previous.Is("THAN") && word.Is("MAXVALUE"):
		m.replace(word, "(MAXVALUE)")
	case previous.Is("EACH") && word.Is("ROW"):
		m.mendTriggerBody(ahead)
	case previous.Is("(") && isOneOf(m.before[0], "TIMESTAMPADD TIMESTAMPDIFF") && strings.HasPrefix(strings.ToUpper(word.Text), odbcUnit):
		m.replace(word, word.Text[len(odbcUnit):])
	default:
		return m.mendIndexManner(word)
	}
	return true
}

// mendIndexManner takes ALGORITHM and LOCK out of CREATE INDEX and DROP INDEX. Statement.Manner finds them in the text.
func (m *mender) mendIndexManner(word syntax.Token) bool {
	isFirst := m.before[0].End == 0 || m.before[0].Is(";")
	if word.Is("ALTER") || word.Is("INDEX") && (isFirst && isOneOf(m.before[1], "CREATE DROP") || m.before[0].Is("CREATE")) {
		m.ofIndex = word.Is("INDEX")
	}
	if !m.ofIndex || !isOneOf(word, "ALGORITHM LOCK") {
		return false
	}
	ahead := m.lexer
	value := ahead.Next()
	if value.Is("=") {
		value = ahead.Next()
	}
	if !isOneOf(value, "DEFAULT INSTANT INPLACE COPY NONE SHARED EXCLUSIVE") {
		return false
	}
	m.lexer, word.End = ahead, value.End
	m.replace(word, " ")
	return true
}

// addOneByOne gives each column of ADD (a, b) a clause of its own.
func (m *mender) addOneByOne(ahead syntax.Lexer) {
	token := ahead.Next()
	if !token.Is("(") {
		return
	}
	m.replace(token, " ")
	for token = ahead.Next(); !endsStatement(token); token = ahead.Next() {
		switch {
		case token.Is("("):
			closer(&ahead, "(", ")")
		case token.Is(","):
			m.replace(token, ", ADD ")
		case token.Is(")"):
			m.replace(token, " ")
			return
		}
	}
}

// mendTriggerBody puts a SIGNAL or an IF in a block, outside which the engine's triggers cannot have them.
func (m *mender) mendTriggerBody(ahead syntax.Lexer) {
	first := ahead.Next()
	if isOneOf(first, "FOLLOWS PRECEDES") {
		ahead.Next()
		first = ahead.Next()
	}
	if !isOneOf(first, "SIGNAL IF") {
		return
	}
	last, openIfs := first, 0
	if first.Is("IF") {
		openIfs++
	}
	for token := ahead.Next(); token.Kind != syntax.EOF && (openIfs > 0 || !token.Is(";")); last, token = token, ahead.Next() {
		switch {
		case token.Is("IF") && last.Is("END"):
			openIfs--
		case token.Is("IF") && isOneOf(last, "; THEN ELSE BEGIN DO LOOP REPEAT"):
			openIfs++
		}
	}
	m.insert(first.Start, "BEGIN ")
	m.insert(last.End, "; END")
}
