package sql

import (
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/kill"
)

func (p *parser) noWait() bool { return p.accept("NOWAIT") || p.phrase("NO", "WAIT") }

func (p *parser) kill() Statement {
	p.expect("KILL")
	s := &Kill{}
	switch {
	case p.accept("QUERY"):
		if p.token.Kind == Number {
			return &KillConnection{ID: p.value("a connection's number"), QueryOnly: true}
		}
		s.Kind = kill.Query
	case p.accept("TRANSACTION"):
		s.Kind = kill.Transaction
	case p.accept("COMPUTE"):
		s.Kind = kill.Job
	case p.accept("CONNECTION"):
		return &KillConnection{ID: p.value("a connection's number")}
	default:
		return &KillConnection{ID: p.value("QUERY, TRANSACTION, COMPUTE, CONNECTION or a connection's number")}
	}
	s.ID = p.value("the id of the " + s.Kind.String() + ", in quotes")
	s.NoWait = p.noWait()
	return s
}

func (p *parser) dropNode() Statement {
	p.expect("DROP", "NODE")
	return &DropNode{ID: p.value("the id of the node, in quotes")}
}

func (p *parser) backup() Statement {
	p.expect("BACKUP", "TO", "CLIENT")
	return &Backup{}
}

func (p *parser) submitJob() Statement {
	p.expect("SUBMIT", "JOB")
	first := p.token
	switch {
	case first.endsStatement():
		p.expected("the statement to run")
	case first.Is("SUBMIT"):
		p.fail(refusal("a job cannot submit a job; write SUBMIT JOB once"))
	case first.Is("CREATE") && createsCQ(p.lexer):
		p.createCQ()
	default:
		p.skipStatement()
	}
	if p.err != nil {
		return nil
	}
	return &SubmitJob{Statement: excerpt(p.lexer.text, first, p.previous)}
}

// skipStatement skips one of MySQL's statements. A routine has semicolons of its
// own, between BEGIN and END.
func (p *parser) skipStatement() {
	routine := p.token.Is("CREATE") && definesRoutine(p.lexer)
	for depth := 0; p.token.Kind != EOF && (depth > 0 || !p.token.Is(";")); {
		switch t := p.next(); {
		case !routine:
		case t.isAny("BEGIN", "CASE"):
			depth++
		case t.Is("END") && !p.token.isAny("IF", "LOOP", "WHILE", "REPEAT"):
			p.accept("CASE")
			depth--
		}
	}
}

// definesRoutine looks at what follows CREATE.
func definesRoutine(l Lexer) bool {
	t := l.Next()
	for !t.endsStatement() && !t.isAny("TABLE", "VIEW", "INDEX") {
		if t.isAny("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT") {
			return true
		}
		t = l.Next()
	}
	return false
}

func (p *parser) maintainTable() Statement {
	p.expect("MAINTAIN", "TABLE")
	s := &MaintainTable{Table: p.name("the name of a table")}
	if !p.token.endsStatement() && !p.token.isAny("NO", "NOWAIT") {
		activities := []string{"COMPACT", "EXPIRE", "CLEANUP", "ANALYZE", "RETAIN", "SETTLE"}
		s.Activity = activities[p.oneOf(activities...)]
	}
	if s.Activity == "RETAIN" && p.accept("BEFORE") {
		s.Before = p.instant()
	}
	s.NoWait = p.noWait()
	return s
}

func (p *parser) setMaintenance() Statement {
	p.expect("ALTER", "TABLE")
	s := &SetMaintenance{Table: p.name("the name of a table")}
	p.expect("SET", "MAINTENANCE", "(")
	seen := once{}
	for more := true; more; more = p.accept(",") {
		p.maintenanceOption(s, seen)
	}
	p.expect(")")
	return s
}

var timeUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

func (p *parser) maintenanceOption(s *SetMaintenance, seen once) {
	const options = "retention, history, min_interval, time_column or time_unit"
	option := strings.ToLower(p.nameOrText(options))
	seen.note(p, option)
	p.expect("=")
	switch option {
	case "retention":
		s.Retention = p.retention()
	case "history":
		s.History = p.optionDuration(option)
	case "min_interval":
		s.MinInterval = p.optionDuration(option)
	case "time_column":
		s.TimeColumn = p.nameOrText("the name of a column")
	case "time_unit":
		if s.TimeUnit = timeUnits[strings.ToLower(p.nameOrText("s, ms, us or ns"))]; s.TimeUnit == 0 {
			p.fail(refusal("time_unit must be s, ms, us or ns"))
		}
	default:
		p.fail(refusal("there is no maintenance option '%.64s'; write %s", option, options))
	}
}

func (p *parser) nameOrText(what string) string {
	if p.token.Kind == String {
		return p.text(what)
	}
	return p.identifier(what)
}

func (p *parser) retention() *calendar.Duration {
	if strings.EqualFold(p.unquote(p.token), "off") {
		p.next()
		return &calendar.Duration{}
	}
	d := p.optionDuration("retention")
	if d.IsZero() {
		p.fail(refusal("a retention of zero would delete every row; write 'off' to keep them all"))
	}
	return d
}

func (p *parser) optionDuration(option string) *calendar.Duration {
	d, err := calendar.ParseAge(p.durationText())
	if err != nil {
		p.fail(refusal("%s: %v", option, err))
	}
	return &d
}
