package sql

import (
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// namesTables looks at what follows CHECK, ANALYZE or OPTIMIZE.
func namesTables(l Lexer) bool {
	return l.Next().isAny("TABLE", "TABLES", "LOCAL", "NO_WRITE_TO_BINLOG")
}

func (p *parser) tableCommand() Statement {
	s := &TableCommand{Verb: TableVerb(strings.ToLower(p.next().Text))}
	if p.token.isAny("LOCAL", "NO_WRITE_TO_BINLOG") {
		p.next()
	}
	p.oneOf("TABLE", "TABLES")
	for more := true; more; more = p.accept(",") {
		s.Tables = append(s.Tables, p.name("the name of a table"))
	}
	for s.Verb == Check && p.token.isAny("QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED", "FOR", "UPGRADE") {
		p.next() // every check is the full one
	}
	if p.token.isAny("UPDATE", "DROP") {
		p.fail(sqlerr.New(sqlerr.NotSupported, "Histograms are not supported: write ANALYZE TABLE alone"))
	}
	return s
}
