package sql

// Parse reads the first statement of text. It returns that statement and the
// offset just past its semicolon, or the length of text if it has none.
//
// If the statement is not one of ours, Parse returns nil, 0 and nil, having read
// only its first few tokens and allocated nothing.
func Parse(text string, mode Mode) (stmt Statement, end int, err error) {
	lexer := NewLexer(text, mode)
	rule := recognize(lexer)
	if rule == nil {
		return nil, 0, nil
	}
	p := parserAt(lexer)
	stmt = rule(&p)
	if !p.token.endsStatement() {
		p.expected("the end of the statement")
	}
	if p.err != nil {
		return nil, 0, p.err
	}
	stmt.setParams(p.params)
	return stmt, p.token.End, nil
}

// rule reads one kind of statement, from its first token up to its semicolon.
type rule func(*parser) Statement

// recognize returns the rule for the statement that comes next, if it is ours.
func recognize(l Lexer) rule {
	switch verb := l.Next(); {
	case verb.Is("CREATE") && createsCQ(l):
		return (*parser).createCQ
	case verb.Is("DROP") && namesCQ(l):
		return (*parser).dropCQ
	case verb.Is("DROP") && l.Next().Is("NODE"):
		return (*parser).dropNode
	case verb.Is("ALTER") && namesCQ(l):
		return (*parser).alterCQ
	case verb.Is("ALTER") && setsMaintenance(l):
		return (*parser).setMaintenance
	case verb.Is("EXPLAIN") && explainsCQ(l):
		return (*parser).explainCQ
	case verb.Is("SHOW") && showsCQs(l):
		return (*parser).showCQs
	case verb.Is("REFRESH"):
		return (*parser).refreshCQ
	case verb.Is("WAIT"):
		return (*parser).waitForCQ
	case verb.Is("BACKUP"):
		return (*parser).backup
	case verb.Is("KILL"):
		return (*parser).kill
	case verb.Is("SUBMIT"):
		return (*parser).submitJob
	case verb.Is("MAINTAIN"):
		return (*parser).maintainTable
	case verb.isAny("CHECK", "ANALYZE", "OPTIMIZE") && namesTables(l):
		return (*parser).tableCommand
	default:
		return recognizeLocking(verb, l)
	}
}

func namesCQ(l Lexer) bool { return l.Next().isAny("CQ", "CONTINUOUS") }

func createsCQ(l Lexer) bool {
	return namesCQ(l) || l.Next().Is("OR") && l.Next().Is("REPLACE") && namesCQ(l)
}

// explainsCQ leaves EXPLAIN cq alone, which describes a table of that name.
func explainsCQ(l Lexer) bool {
	first, second := l.Next(), l.Next()
	return first.Is("CQ") && second.isName() || first.Is("CONTINUOUS") && second.Is("QUERY")
}

func showsCQs(l Lexer) bool {
	first := l.Next()
	return first.isAny("CQS", "CQ", "CONTINUOUS") || first.Is("CREATE") && namesCQ(l)
}

func setsMaintenance(l Lexer) bool {
	if !l.Next().Is("TABLE") || !l.Next().isName() {
		return false
	}
	after := l.Next()
	if after.Is(".") && l.Next().isName() {
		after = l.Next()
	}
	return after.Is("SET") && l.Next().Is("MAINTENANCE")
}
