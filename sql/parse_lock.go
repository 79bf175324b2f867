package sql

// LockTables is LOCK TABLES, or FLUSH TABLES with names and WITH READ LOCK.
type LockTables struct {
	placeholders
	Tables []TableLock
	Flush  bool
}

// TableLock is one table of a LockTables.
type TableLock struct {
	Table Name
	Write bool
}

// UnlockTables is UNLOCK TABLES.
type UnlockTables struct{ placeholders }

// FlushTables is any other FLUSH TABLES.
type FlushTables struct {
	placeholders
	ReadLock bool
}

// recognizeLocking is recognize for the statements above, with l just past the verb.
func recognizeLocking(verb Token, l Lexer) rule {
	switch {
	case verb.Is("LOCK") && l.Next().isAny("TABLE", "TABLES"):
		return (*parser).lockTables
	case verb.Is("UNLOCK") && l.Next().isAny("TABLE", "TABLES"):
		return (*parser).unlockTables
	case verb.Is("FLUSH") && flushesTables(l):
		return (*parser).flushTables
	}
	return nil
}

func (p *parser) lockTables() Statement {
	p.next()
	p.next()
	s := &LockTables{}
	for more := true; more; more = p.accept(",") {
		table := p.name("the name of a table")
		if p.accept("AS") || p.token.isName() && !p.token.isAny("READ", "WRITE", "LOW_PRIORITY") {
			p.next() // a locked table may be used under any alias
		}
		p.accept("LOW_PRIORITY") // which has no effect in MySQL either
		write := p.token.Is("WRITE")
		if p.oneOf("READ", "WRITE"); !write {
			p.accept("LOCAL")
		}
		s.Tables = append(s.Tables, TableLock{table, write})
	}
	return s
}

func (p *parser) unlockTables() Statement {
	p.next()
	p.next()
	return &UnlockTables{}
}

func flushesTables(l Lexer) bool {
	next := l.Next()
	if next.isAny("LOCAL", "NO_WRITE_TO_BINLOG") {
		next = l.Next()
	}
	return next.isAny("TABLE", "TABLES")
}

func (p *parser) flushTables() Statement {
	for !p.next().isAny("TABLE", "TABLES") { //nolint:revive // flushesTables has seen the words
	}
	named := &LockTables{Flush: true}
	for more := !p.token.endsStatement() && !p.token.Is("WITH"); more; more = p.accept(",") {
		named.Tables = append(named.Tables, TableLock{Table: p.name("the name of a table")})
	}
	locks := p.accept("WITH")
	if locks {
		p.oneOf("READ")
		p.oneOf("LOCK")
	}
	if locks && named.Tables != nil {
		return named
	}
	return &FlushTables{ReadLock: locks}
}
