package cq

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

var (
	showColumns       = sql.Schema{{Name: "cq_id", Type: types.Text}, {Name: "query", Type: types.Text}, {Name: "state", Type: types.Text}}
	showCreateColumns = sql.Schema{{Name: "Continuous Query", Type: types.Text}, {Name: "Create Continuous Query", Type: types.Text}}
	explainColumns    = sql.Schema{
		{Name: "OCCURRENCE", Type: types.Int64},
		{Name: "EXECUTION_TIME", Type: types.Text},
		{Name: "RANGE_START", Type: types.Text},
		{Name: "RANGE_END", Type: types.Text},
		{Name: "TIMEOUT_MS", Type: types.Int64},
	}
)

// show lists the queries of the current database, or if there is none, of all.
func (m *Manager) show(st *exec.Statement, _ *syntax.ShowCQs) error {
	database := st.Session().GetCurrentDatabase()
	if database != "" {
		if err := st.Require(sql.PrivilegeType_Event, database, ""); err != nil {
			return err
		}
	}
	infos, err := m.List(st.Context(), st.Session().Viewer())
	err = exec.WarnOfSilence(st.Context(), err)
	for i := 0; i < len(infos) && err == nil; i++ {
		if info := infos[i]; database == "" {
			err = st.AddRow(sql.Row{info.Schema + "." + info.Name, info.Text, string(info.State)})
		} else if strings.EqualFold(database, info.Schema) {
			err = st.AddRow(sql.Row{info.Name, info.Text, string(info.State)})
		}
	}
	return err
}

func (m *Manager) findNamed(st *exec.Statement, name syntax.Name) (*query, error) {
	k, err := authorize(st, name)
	if err != nil {
		return nil, err
	}
	return m.find(st, k)
}

func (m *Manager) showCreate(st *exec.Statement, stmt *syntax.ShowCreateCQ) error {
	q, err := m.findNamed(st, stmt.Name)
	if err != nil {
		return err
	}
	return st.AddRow(sql.Row{q.Name, q.definition()})
}

// definition returns a CREATE that leaves nothing to the session's zone.
func (q *query) definition() string {
	s := q.schedule
	resample := "RESAMPLE EVERY " + s.Every.String()
	if q.explicitBoundary {
		resample += " BOUNDARY " + syntax.QuoteString(calendar.FormatInstant(s.Anchor))
	}
	if resample += " RANGE " + s.StartOffset.String(); !s.EndOffset.IsZero() {
		resample += ", " + s.EndOffset.String()
	}
	clauses := []string{
		"CREATE CONTINUOUS QUERY " + syntax.Name{Schema: q.Schema, Name: q.Name}.String(),
		resample,
		"TIMEOUT POLICY " + string(q.Policy),
		"TIME ZONE " + syntax.QuoteString(q.Zone),
		timeClause(q.Source.Time),
	}
	clauses = append(clauses, "LATE DATA "+q.lateClause())
	if q.Partial != nil {
		clauses = append(clauses, "PARTIAL RESULTS EVERY "+q.Partial.Every.String())
	}
	if note := q.olderRules(); note != "" {
		clauses = append(clauses, "/* stored in format "+strconv.Itoa(q.Format)+": "+note+" */")
	}
	return fmt.Sprintf("%s\nBEGIN\n  %s\nEND", strings.Join(clauses, "\n  "), strings.TrimSpace(q.Body))
}

// lateClause returns what follows LATE DATA.
func (q *query) lateClause() string {
	if q.Repair == nil {
		return "IGNORE"
	}
	clause, except := "REPAIR", q.Repair.Except
	if q.Repair.Within != nil {
		clause += " WITHIN " + q.Repair.Within.String()
	}
	if body, err := q.parseBody(); err == nil && !q.hasLedger() && !q.isProvisional() { // it follows its source alone
		for _, mention := range body.Mentions {
			if !slices.Contains(except, mention.Table) {
				except = append(except, mention.Table)
			}
		}
	}
	for i, name := range except {
		clause += map[bool]string{true: " EXCEPT ", false: ", "}[i == 0] + name.String()
	}
	return clause
}

// olderRules says what a query without a ledger does that no clause can.
func (q *query) olderRules() string {
	var rules []string
	if q.Repair != nil && !q.hasLedger() {
		rules = append(rules, "it fills in neither history nor holes, and TRUNCATE closes no bucket")
	}
	if _, err := q.parseBody(); err == nil && q.fillsByWindow() {
		rules = append(rules, "FILL sees one window at a time")
	}
	if q.isProvisional() {
		return strings.Join(rules, "; ") + ", until every node has " + LedgerCapability
	}
	return strings.Join(rules, "; ")
}

func timeClause(c timecol.Column) string {
	clause := "TIME COLUMN " + syntax.QuoteName(c.Name)
	switch c.Kind {
	case timecol.Counted:
		return clause + " UNIT " + strings.TrimPrefix(calendar.Duration{Fixed: c.Unit}.String(), "1")
	case timecol.Local:
		return clause + " STORED IN " + syntax.QuoteString(c.StoredIn)
	}
	return clause
}

func (m *Manager) explain(st *exec.Statement, stmt *syntax.ExplainCQ) error {
	q, err := m.findNamed(st, stmt.Name)
	if err != nil {
		return err
	}
	limit, err := limitOf(st, stmt.Limit)
	if err != nil {
		return err
	}
	n := q.next
	if !stmt.From.IsZero() {
		from, err := instantOf(st, q, "FROM", stmt.From, time.Time{})
		if err != nil {
			return err
		}
		if n, err = q.schedule.FirstNotBefore(from); err != nil {
			return overflow(err)
		}
	}
	for ; limit > 0 && err == nil; n, limit = n+1, limit-1 {
		var row sql.Row
		if row, err = occurrence(q.schedule, n); err == nil {
			err = cmp.Or(st.AddRow(row), context.Cause(st.Context()))
		}
	}
	return overflow(err)
}

func limitOf(st *exec.Statement, arg syntax.Value) (uint64, error) {
	const byDefault = 10
	if arg.IsZero() {
		return byDefault, nil
	}
	text, err := st.Text(arg)
	if err != nil {
		return 0, err
	}
	limit, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, sqlerr.New(sqlerr.WrongArguments, "LIMIT must be a whole number, not '%s'", text)
	}
	return limit, nil
}

func occurrence(s calendar.Schedule, n int64) (sql.Row, error) {
	execution, executionErr := s.Execution(n)
	window, windowErr := s.Window(n)
	timeout, timeoutErr := s.Timeout(n)
	format := calendar.FormatInstant
	return sql.Row{n, format(execution), format(window.Start), format(window.End), timeout.Milliseconds()}, cmp.Or(executionErr, windowErr, timeoutErr)
}
