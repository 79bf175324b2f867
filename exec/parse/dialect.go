package parse

import (
	"slices"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"
)

// The markers that stand for what the engine's grammar lacks.
const (
	RowMarker    = "CQ_ROW"          // the function, for ROW(a, b)
	SoundsMarker = "CQ_SOUNDS"       // a call, in "a LIKE CQ_SOUNDS() | b", for a SOUNDS LIKE b
	IgnoreMarker = "/* CQ_IGNORE */" // the comment, for DELETE IGNORE
	NumberUnit   = "DAY_MICROSECOND" // of an INTERVAL that has no text, for a frame's bound that is no integer
)

// scheduling are the modifiers that say only how MySQL's own engines are to go about a statement.
const scheduling = "HIGH_PRIORITY LOW_PRIORITY DELAYED SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT"

// mayHaveModifier looks for those that the engine would take for a column with an alias.
func mayHaveModifier(text string) bool {
	return len(text) <= shortText && slices.ContainsFunc([]string{"_RESULT", "_result", "_PRIORITY", "_priority", "DISTINCTROW", "distinctrow"}, func(part string) bool { return strings.Contains(text, part) })
}

// mendQueryWord respells the parts of queries and changes that the engine's grammar lacks, and reports whether word begins one.
func (m *mender) mendQueryWord(word syntax.Token) bool {
	ahead, previous := m.lexer, m.before[1]
	next := ahead.Next()
	switch {
	case m.mendModifier(word, next):
	case word.Is("ROW") && next.Is("("):
		m.mendRow(word)
	case word.Is("SOUNDS") && next.Is("LIKE"):
		m.found = append(m.found, edit{word.Start, next.End, "LIKE " + SoundsMarker + "() |"})
	case isOneOf(word, "LEADING TRAILING BOTH") && next.Is("FROM"):
		m.insert(word.End, " ' '")
	case isOneOf(word, "SIGNED UNSIGNED") && next.Is("INT"):
		m.replace(next, "INTEGER")
	case isOneOf(word, "PRECEDING FOLLOWING") && (previous.Kind == syntax.Placeholder || previous.Kind == syntax.Number && strings.ContainsAny(previous.Text, ".eE")):
		m.insert(previous.Start, "INTERVAL ")
		m.insert(previous.End, " "+NumberUnit)
	case isOneOf(word, "USE IGNORE FORCE") && isOneOf(next, "INDEX KEY"):
		m.mendIndexHints(word)
	default:
		return false
	}
	return true
}

func (m *mender) mendModifier(word, next syntax.Token) bool {
	previous := m.before[1]
	isModifier := isOneOf(previous, "SELECT INSERT REPLACE UPDATE DELETE ALL DISTINCT DISTINCTROW STRAIGHT_JOIN SQL_NO_CACHE SQL_CALC_FOUND_ROWS "+scheduling)
	switch {
	case isModifier && isOneOf(word, scheduling), word.Is("QUICK") && isOneOf(previous, "DELETE LOW_PRIORITY") && isOneOf(next, "FROM IGNORE"):
		m.replace(word, "")
	case isModifier && word.Is("DISTINCTROW"):
		m.replace(word, "DISTINCT")
	case word.Is("FROM") && (previous.Is("DELETE") || previous.Is("IGNORE") && m.before[0].Is("DELETE")):
		m.mendDeleteAlias(word)
	case word.Is("IGNORE") && (previous.Is("DELETE") || next.Is("FROM") && isOneOf(previous, "QUICK LOW_PRIORITY")):
		m.replace(word, IgnoreMarker)
	default:
		return false
	}
	return true
}

// mendRow leaves the rows of VALUES as they are.
func (m *mender) mendRow(word syntax.Token) {
	switch previous := m.before[1]; {
	case isOneOf(previous, "VALUES VALUE"):
		m.valuesDepth = len(m.callers) + 1
	case previous.Is("EACH"), m.valuesDepth == len(m.callers)+1 && previous.Is(",") && m.before[0].Is(")"):
	default:
		m.replace(word, RowMarker)
	}
}

// mendIndexHints makes one hint of all that a table has. Each index that they name must exist, but the planner goes by its costs.
func (m *mender) mendIndexHints(first syntax.Token) {
	var names []string
	var end int
	for ahead := m.lexer; ; {
		token := ahead.Next()
		for !endsStatement(token) && !token.Is("(") {
			token = ahead.Next()
		}
		for token = ahead.Next(); !endsStatement(token) && !token.Is(")"); token = ahead.Next() {
			if !token.Is(",") {
				names = append(names, syntax.QuoteName(m.mode.Unquote(token)))
			}
		}
		m.lexer, end = ahead, token.End
		if !isOneOf(ahead.Next(), "USE IGNORE FORCE") {
			break
		}
	}
	hint := ""
	if names != nil {
		hint = "USE INDEX (" + strings.Join(names, ", ") + ")"
	}
	m.found = append(m.found, edit{first.Start, end, hint})
}

// mendInsertSet respells INSERT ... SET as VALUES if it has a row alias, which the engine's grammar allows only there.
func (m *mender) mendInsertSet(set syntax.Token) {
	var names []string
	var removed edits
	for ahead := m.lexer; ; {
		name, equals := ahead.Next(), ahead.Next()
		end := endOfExpression(ahead)
		if !equals.Is("=") || end == 0 {
			return
		}
		names, removed = append(names, name.Text), append(removed, edit{name.Start, equals.End, ""})
		next := ahead.Next()
		for next.Start < end {
			next = ahead.Next()
		}
		if next.Is("AS") {
			m.replace(set, "("+strings.Join(names, ", ")+") VALUES (")
			m.found = append(m.found, removed...)
			m.insert(end, ")")
		}
		if !next.Is(",") {
			return
		}
	}
}

// mendDeleteAlias respells a DELETE of one table that has an alias as one of several.
func (m *mender) mendDeleteAlias(from syntax.Token) {
	ahead := m.lexer
	ahead.Next()
	alias := ahead.Next()
	if alias.Is(".") {
		ahead.Next()
		alias = ahead.Next()
	}
	if alias.Is("AS") {
		alias = ahead.Next()
	}
	isName := (alias.Kind == syntax.Word || alias.Kind == syntax.Identifier) && !isOneOf(alias, "WHERE ORDER LIMIT USING PARTITION RETURNING")
	if next := ahead.Next(); isName && (next.Is("WHERE") || endsStatement(next)) {
		m.insert(from.Start, alias.Text+" ")
	}
}
