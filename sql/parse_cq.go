package sql

import "time"

func (p *parser) cqKeyword() {
	if !p.accept("CQ") && !p.phrase("CONTINUOUS", "QUERY") {
		p.expected("CQ or CONTINUOUS QUERY")
	}
}

func (p *parser) cqName() Name { return p.name("the name of the continuous query") }

// cqHead reads a verb, CQ and a name.
func (p *parser) cqHead(verb string) Name {
	p.expect(verb)
	p.cqKeyword()
	return p.cqName()
}

func (p *parser) createCQ() Statement {
	first := p.next()
	s := &CreateCQ{OrReplace: p.phrase("OR", "REPLACE")}
	p.cqKeyword()
	s.IfNotExists = p.phrase("IF", "NOT", "EXISTS")
	if p.token.Is("BEGIN") && p.peek().Is("SELECT") || p.token.Is("RESAMPLE") && p.peek().isAny("EVERY", "BOUNDARY", "RANGE") {
		p.expected("the name of the continuous query")
	}
	s.Name = p.cqName()
	for seen := (once{}); p.err == nil && !p.accept("BEGIN"); {
		p.cqClause(s, seen)
	}
	s.Body = p.bodyToEnd()
	if s.OrReplace && s.IfNotExists {
		p.fail(refusal("OR REPLACE and IF NOT EXISTS contradict each other; write one of them"))
	}
	if p.err == nil {
		s.Text = excerpt(p.lexer.text, first, p.previous)
	}
	return s
}

func (p *parser) cqClause(s *CreateCQ, seen once) {
	switch {
	case p.accept("RESAMPLE"):
		seen.note(p, "RESAMPLE")
		p.resample(s, seen)
	case p.phrase("TIMEOUT", "POLICY"):
		seen.note(p, "TIMEOUT POLICY")
		s.Policy = [...]TimeoutPolicy{Blocked, Discard}[p.oneOf("BLOCKED", "DISCARD")]
	case p.accept("TIME", "ZONE"):
		seen.note(p, "TIME ZONE")
		s.TimeZone = p.text(aZone)
	case p.accept("TIME", "COLUMN"):
		seen.note(p, "TIME COLUMN")
		p.timeColumn(s)
	case p.accept("TIME"):
		p.expected("ZONE or COLUMN")
	case p.phrase("LATE", "DATA"):
		seen.note(p, "LATE DATA")
		p.lateData(s)
	case p.phrase("PARTIAL", "RESULTS", "EVERY"):
		seen.note(p, "PARTIAL RESULTS")
		s.PartialEvery = p.duration()
	default:
		p.expected("RESAMPLE, TIMEOUT POLICY, TIME ZONE, TIME COLUMN, LATE DATA, PARTIAL RESULTS or BEGIN")
	}
}

func (p *parser) lateData(s *CreateCQ) {
	if s.IgnoreLate = p.oneOf("IGNORE", "REPAIR") == 0; s.IgnoreLate {
		return
	}
	if p.accept("WITHIN") {
		s.RepairWithin = p.duration()
	}
	for more := p.accept("EXCEPT"); more; more = p.accept(",") {
		if p.token.Is("BEGIN") {
			p.expected("the name of a table")
		}
		s.RepairExcept = append(s.RepairExcept, p.name("the name of a table"))
	}
}

const aZone = "a time zone in quotes, such as 'Europe/Berlin'"

func (p *parser) resample(s *CreateCQ, seen once) {
	for {
		switch {
		case p.accept("EVERY"):
			seen.note(p, "EVERY")
			s.Every = p.duration()
		case p.accept("BOUNDARY"):
			seen.note(p, "BOUNDARY")
			s.Boundary = p.boundary()
		case p.accept("RANGE"):
			seen.note(p, "RANGE")
			if s.StartOffset = p.duration(); p.accept(",") {
				s.EndOffset = p.duration()
			}
		default:
			return
		}
	}
}

func (p *parser) boundary() string {
	at, value := p.token, p.instant()
	if value.Kind == ParamValue || value.Kind == VariableValue {
		p.fail(refusal("a continuous query is stored, so its BOUNDARY cannot be a ? or a variable; write the instant itself"))
	} else if value.Text == "" {
		p.failAt(at, "expected "+anInstant)
	}
	return value.Text
}

func (p *parser) timeColumn(s *CreateCQ) {
	s.TimeColumn = p.identifier("the name of the source's time column")
	if p.accept("UNIT") {
		s.Unit = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[p.oneOf("s", "ms", "us", "ns")]
	} else if p.phrase("STORED", "IN") {
		s.StoredIn = p.text(aZone)
	}
}

// bodyToEnd reads the body and its END. That word also ends a CASE and may name
// a column, so the one that counts is known by what is next to it: it is the
// last word of the statement, or the first after the body's own semicolon.
func (p *parser) bodyToEnd() *Body {
	tokens := p.bodyTokens()
	switch last := len(tokens) - 1; {
	case p.token.Is(";") && p.peek().Is("END"):
		end := p.next()
		p.next()
		return p.body(tokens, end)
	case last >= 0 && tokens[last].Is("END"):
		return p.body(tokens[:last], tokens[last])
	default:
		p.expected("END; if your client cuts the statement at a semicolon, leave out the one before END")
		return nil
	}
}

func (p *parser) dropCQ() Statement {
	p.expect("DROP")
	p.cqKeyword()
	s := &DropCQ{IfExists: p.phrase("IF", "EXISTS")}
	s.Name = p.cqName()
	return s
}

func (p *parser) alterCQ() Statement {
	s := &AlterCQ{Name: p.cqHead("ALTER")}
	s.Pause = p.oneOf("PAUSE", "RESUME") == 0
	return s
}

func (p *parser) refreshCQ() Statement {
	s := &RefreshCQ{Name: p.cqHead("REFRESH")}
	if p.accept("FROM") {
		s.From = p.instant()
	}
	if p.accept("TO") {
		s.To = p.instant()
	}
	s.NoWait = p.noWait()
	return s
}

func (p *parser) waitForCQ() Statement {
	p.expect("WAIT")
	return &WaitForCQ{Name: p.cqHead("FOR")}
}

func (p *parser) explainCQ() Statement {
	s := &ExplainCQ{Name: p.cqHead("EXPLAIN")}
	if p.accept("FROM") {
		s.From = p.instant()
	}
	if p.accept("LIMIT") {
		if p.token.Kind == String {
			p.expected("a number")
		}
		s.Limit = p.value("a number")
	}
	return s
}

func (p *parser) showCQs() Statement {
	p.expect("SHOW")
	if p.token.Is("CREATE") {
		return &ShowCreateCQ{Name: p.cqHead("CREATE")}
	}
	if !p.accept("CQS") && !p.phrase("CONTINUOUS", "QUERIES") {
		p.expected("CQS or CONTINUOUS QUERIES")
	}
	return &ShowCQs{}
}
