package parse

import syntax "github.com/cqsql/cqsql/sql"

// The engine's grammar has no query in parentheses by itself, and none with a WITH after CREATE TABLE.
const selectAllFrom, queryAlias = " SELECT * FROM ", " AS cq_query "

// mendStart mends what only the first token of a statement can begin.
func (m *mender) mendStart(first syntax.Token) {
	ahead := m.lexer
	switch second := ahead.Next(); {
	case first.Is("("):
		m.mendQuery(first, m.lexer)
	case first.Is("DO") && m.inFirst:
		m.replace(first, "SELECT")
		m.statement.Discards = true
	case first.Is("ALTER") && isOneOf(second, "VIEW ALGORITHM DEFINER SQL"):
		m.replace(first, "CREATE OR REPLACE")
	case first.Is("SHOW"):
		m.mendShow()
	case first.Is("CREATE") && isOneOf(second, "TABLE TEMPORARY"):
		m.mendTableQuery(ahead)
	}
}

// mendShow puts the engine's words in place of their synonyms.
func (m *mender) mendShow() {
	ahead := m.lexer
	for token := ahead.Next(); !endsStatement(token) && !isOneOf(token, "WHERE LIKE FOR CREATE"); token = ahead.Next() {
		switch {
		case token.Is("IN"):
			m.replace(token, "FROM")
		case token.Is("SCHEMAS"):
			m.replace(token, "DATABASES")
		case token.Is("STORAGE"):
			m.replace(token, "")
		}
	}
}

// mendTableQuery looks for the query that fills a new table.
func (m *mender) mendTableQuery(ahead syntax.Lexer) {
	var previous syntax.Token
	for token := ahead.Next(); !endsStatement(token); previous, token = token, ahead.Next() {
		inside := ahead
		switch {
		case token.Is("SELECT"):
			if !previous.Is("AS") {
				m.insert(token.Start, "AS ")
			}
			return
		case token.Is("WITH"), token.Is("(") && isOneOf(inside.Next(), "SELECT WITH"):
			m.mendQuery(token, ahead)
			return
		case token.Is("("):
			closer(&ahead, "(", ")")
		}
	}
}

func (m *mender) mendQuery(first syntax.Token, ahead syntax.Lexer) {
	if first.Is("WITH") {
		last := first
		for token := first; !endsStatement(token); token = ahead.Next() {
			last = token
		}
		m.insert(first.Start, selectAllFrom+"(")
		m.insert(last.End, ")"+queryAlias)
		return
	}
	inside := ahead
	last, second := closer(&ahead, "(", ")"), inside.Next()
	switch next := ahead.Next(); {
	case !last.Is(")"):
	case endsStatement(next) && second.Is("SELECT"):
		m.replace(first, " ")
		m.replace(last, " ")
	case endsStatement(next) || isOneOf(next, "ORDER LIMIT"):
		m.insert(first.Start, selectAllFrom)
		m.insert(last.End, queryAlias)
	}
}
