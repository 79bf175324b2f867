package maintain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// policy is a table's, with the server's defaults filled in.
type policy struct {
	schema.Policy
	history, minInterval, firstWait calendar.Duration
	zone                            *time.Location
}

func (m *Manager) policyOf(def *schema.Table) (p policy, err error) {
	// Half, so that a run is not put off for being a moment short of a whole interval after the last.
	usual := calendar.Duration{Fixed: m.Interval / 2}
	p = policy{Policy: def.Maintenance, zone: m.Engine.TimeZone, firstWait: usual}
	p.history, p.minInterval = *cmp.Or(p.History, &m.History), *cmp.Or(p.MinInterval, &usual)
	if !p.minInterval.IsCalendar() {
		p.firstWait.Fixed = min(usual.Fixed, p.minInterval.Fixed)
	}
	if p.Zone != "" {
		p.zone, err = calendar.LoadZone(p.Zone)
	}
	return p, err
}

// ago returns the time d before now, or if there is none, one before all others.
func (p *policy) ago(now time.Time, d calendar.Duration) time.Time {
	back, err := d.Mul(-1)
	if err == nil {
		now, err = calendar.Apply(now.In(p.zone), back)
	}
	if err != nil || now.Before(timecol.Earliest) {
		return timecol.Earliest
	}
	return now
}

// describe returns the options that bear on an activity, as SET MAINTENANCE takes them.
func (p *policy) describe(def *schema.Table, a activity) string {
	text := "min_interval = '" + p.minInterval.String() + "'"
	switch {
	case a == expire:
		return "history = '" + p.history.String() + "', " + text
	case a != retain:
		return text
	case p.Retention.IsZero():
		return "retention = 'off'"
	}
	column := "time_column = " + syntax.QuoteString(def.Columns[def.ColumnWithID(p.TimeColumn)].Name)
	if p.TimeUnit != 0 {
		column += ", time_unit = '" + strings.TrimPrefix(calendar.Duration{Fixed: p.TimeUnit}.String(), "1") + "'"
	}
	return fmt.Sprintf("retention = '%s', %s, %s /* %s */", p.Retention, column, text, p.Zone)
}

// timeColumn returns the column that retention goes by.
func timeColumn(def *schema.Table, rows *schema.Rows, p schema.Policy) (timecol.Column, error) {
	at := def.ColumnWithID(p.TimeColumn)
	kind, isTime := timecol.KindOf(rows.Types[at])
	column := timecol.Column{Name: def.Columns[at].Name, Kind: kind, Unit: p.TimeUnit, StoredIn: p.Zone}
	switch {
	case !isTime:
		return column, refuse("time_column %s is a %s; it must be a TIMESTAMP, DATETIME, DATE or integer", column.Name, rows.Types[at].SQL)
	case kind == timecol.Counted && p.TimeUnit == 0:
		return column, refuse("time_column %s is an integer; say what it counts, as in time_unit = 'ms'", column.Name)
	case kind != timecol.Counted && p.TimeUnit != 0:
		return column, refuse("time_unit is for an integer time_column, and %s is a %s; leave it out", column.Name, rows.Types[at].SQL)
	}
	return column, column.Resolve()
}

// amended returns a table's policy after a statement, given in a session with that zone.
func amended(def *schema.Table, rows *schema.Rows, stmt *syntax.SetMaintenance, zone string) (p schema.Policy, err error) {
	p = def.Maintenance
	p.History, p.MinInterval = cmp.Or(stmt.History, p.History), cmp.Or(stmt.MinInterval, p.MinInterval)
	if stmt.Retention != nil || p.Zone == "" {
		p.Retention, p.Zone = *cmp.Or(stmt.Retention, &p.Retention), zone
	}
	if _, err := calendar.Apply(timecol.Earliest, p.Retention); err != nil {
		return p, refuse("retention: %v", err)
	}
	name := stmt.TimeColumn
	if name == "" && def.ColumnWithID(p.TimeColumn) < 0 {
		if p.Retention.IsZero() && stmt.TimeUnit == 0 {
			return p, nil
		}
		if name, err = onlyTimeColumn(def, rows); err != nil {
			return p, err
		}
	}
	if name != "" {
		at := def.ColumnNamed(name)
		if at < 0 {
			return p, refuse("table %s has no column %s", def.FullName(), name)
		}
		p.TimeColumn, p.TimeUnit = def.Columns[at].ID, 0
	}
	if p.TimeUnit = cmp.Or(stmt.TimeUnit, p.TimeUnit); name != "" || stmt.TimeUnit != 0 || !p.Retention.IsZero() {
		_, err = timeColumn(def, rows, p)
	}
	return p, err
}

func onlyTimeColumn(def *schema.Table, rows *schema.Rows) (string, error) {
	switch found := timecol.Candidates(def, rows); len(found) {
	case 0:
		return "", refuse("table %s has no TIMESTAMP, DATETIME or DATE column; for an integer, give time_column and time_unit", def.FullName())
	case 1:
		return found[0], nil
	default:
		return "", refuse("table %s has several time columns (%s); choose one with time_column", def.FullName(), strings.Join(found, ", "))
	}
}

// checkNoChildren refuses retention that would leave rows without their parents.
func checkNoChildren(s *schema.Schema, def *schema.Table) error {
	for key := range schema.All[*schema.ForeignKey](s) {
		if strings.EqualFold(key.ParentDatabase+"."+key.ParentTable, def.FullName()) {
			return refuse("retention cannot remove rows of %s, to which foreign key %s of %s.%s refers", def.FullName(), key.Name, key.Database, key.Table)
		}
	}
	return nil
}

func refuse(format string, args ...any) error {
	return sqlerr.New(sqlerr.WrongArguments, "Maintenance: "+format, args...)
}
