package cq

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	syntax "github.com/cqsql/cqsql/sql"
)

// hold returns a stored table, or nil, and keeps it from being redefined until the query is stored.
func (c *creation) hold(name syntax.Name) (*catalog.Table, error) {
	t, err := c.st.Catalog().Table(c.ctx, cmp.Or(name.Schema, c.q.Schema), name.Name)
	if t == nil {
		return nil, err
	}
	if t.IsTemporary() {
		return nil, refuse("%s is a temporary table, which its runs could not see", name)
	}
	return t, t.Hold(c.ctx, lock.IS)
}

func (c *creation) findTables() error {
	body := c.stmt.Body
	if _, err := c.describe(""); err != nil { // says first if a table is missing, or not the account's to read
		return c.explain(err)
	}
	for i, name := range body.Tables {
		t, err := c.hold(name)
		switch {
		case err != nil:
			return err
		case t == nil && i == 0:
			return refuse("its source, %s, must be a stored table, not a view", name)
		case i == 0:
			c.source = t
		case t == nil:
			continue
		}
		c.q.Tables = append(c.q.Tables, t.Definition().ID)
	}
	c.q.Source = tableOf(c.source)
	return nil
}

// holdUnderViews adds the views that the body reads, and the tables under them.
func (c *creation) holdUnderViews(named catalog.Named) error {
	for _, v := range named.Views {
		if err := c.st.Catalog().HoldView(c.ctx, v); err != nil {
			return err
		}
		if view := (storedView{viewName(v), v.Select, v.SQLMode}); !slices.Contains(c.q.Views, view) {
			c.q.Views = append(c.q.Views, view)
		}
	}
	for _, t := range named.Tables {
		if err := t.Hold(c.ctx, lock.IS); err != nil {
			return err
		}
		if id := t.Definition().ID; !slices.Contains(c.q.Tables, id) {
			c.q.Tables = append(c.q.Tables, id)
		}
	}
	return nil
}

func viewName(v *schema.View) string { return v.Database + "." + v.Name }

func tableOf(t *catalog.Table) timedTable {
	def := t.Definition()
	return timedTable{ID: def.ID, Schema: def.Database, Name: def.Name}
}

// describe plans the body, and returns the columns of its result. With no time column it only tries the tables.
func (c *creation) describe(timeName string) (sql.Schema, error) {
	if timeName == "" {
		return c.st.Describe("SELECT 1 FROM " + c.stmt.Body.Source.String())
	}
	session := c.st.Session()
	own, err := session.GetSessionVariable(c.ctx, concatLimit) // which gives GROUP_CONCAT its type
	if err = cmp.Or(err, session.Set(concatLimit, longestConcat)); err != nil {
		return nil, err
	}
	var columns sql.Schema
	named := c.st.Catalog().NamedBy(func() {
		columns, err = c.st.Describe(c.stmt.Body.Select(syntax.Rewrite{Stamp: "(0)", TimeColumn: timeName}))
	})
	if err = cmp.Or(err, session.Set(concatLimit, own)); err != nil {
		return nil, c.explain(err)
	}
	return columns[1:], c.holdUnderViews(named)
}

// explain puts an error in planning the body in terms of what the user wrote.
func (c *creation) explain(err error) error {
	switch failure := engineerr.Explain(err); failure.Code {
	case sqlerr.TableAccessDenied: // the engine names neither privilege nor table
		for _, name := range c.stmt.Body.Tables {
			if denied := c.st.Require(sql.PrivilegeType_Select, cmp.Or(name.Schema, c.q.Schema), name.Name); denied != nil {
				return denied
			}
		}
	case sqlerr.NotInGroupBy: // it has counted the stamp
		const start = "Expression #%d of SELECT list"
		var n int
		if _, unmatched := fmt.Sscanf(failure.Message, start, &n); unmatched == nil {
			return sqlerr.New(failure.Code, start+"%s", n-1, strings.TrimPrefix(failure.Message, fmt.Sprintf(start, n)))
		}
	}
	return err
}

func (c *creation) findTimeColumn() error {
	at, err := c.chooseTimeColumn()
	if err != nil {
		return err
	}
	t, column := c.source.Rows().Types[at], &c.q.Source.Time
	kind, isTime := timecol.KindOf(t)
	*column = timecol.Column{Name: c.source.Definition().Columns[at].Name, Kind: kind, Unit: c.stmt.Unit}
	switch {
	case !isTime:
		return refuse("time column %s is a %s; it must be a TIMESTAMP, DATETIME, DATE or integer", column.Name, t.SQL)
	case c.source.Definition().Columns[at].Virtual:
		return refuse("time column %s is virtual; make it STORED", column.Name)
	case kind == timecol.Counted && column.Unit == 0:
		return refuse("time column %[1]s is an integer; say what it counts, as in TIME COLUMN %[1]s UNIT ms", column.Name)
	case kind != timecol.Counted && column.Unit != 0:
		return refuse("UNIT is for an integer time column, and %s is a %s; leave it out", column.Name, t.SQL)
	case kind != timecol.Local && c.stmt.StoredIn != "":
		return refuse("STORED IN is for a DATETIME or DATE time column, and %s is a %s; leave it out", column.Name, t.SQL)
	case c.stmt.Body.WhereMentions(column.Name) && c.stmt.Body.WhereReadsClock():
		return refuse("WHERE has both time column %s and the present time, so a bucket would depend on when it is computed; leave that out, as the server adds each window's own condition", column.Name)
	case kind == timecol.Local:
		column.StoredIn = cmp.Or(c.stmt.StoredIn, c.q.Zone)
		if old := c.old; old != nil && c.stmt.StoredIn+c.stmt.TimeZone == "" && old.Source.ID == c.q.Source.ID && old.Source.Time.Name == column.Name {
			column.StoredIn = cmp.Or(old.Source.Time.StoredIn, c.q.Zone)
		}
	}
	c.tick = cmp.Or(column.Unit, time.Microsecond)
	if types.IsDateType(t.SQL) {
		c.tick = 24 * time.Hour
	}
	if err := column.Resolve(); err != nil {
		return refuse("STORED IN: %v", err)
	}
	return nil
}

// chooseTimeColumn returns the named column, or else the only time in the primary key, or else in the table.
func (c *creation) chooseTimeColumn() (int, error) {
	def, rows := c.source.Definition(), c.source.Rows()
	if name := c.stmt.TimeColumn; name != "" {
		at := def.ColumnNamed(name)
		if at < 0 {
			return 0, refuse("TIME COLUMN: table %s has no column %s", def.FullName(), name)
		}
		return at, nil
	}
	found := timecol.Candidates(def, rows)
	switch len(found) {
	case 1:
		return def.ColumnNamed(found[0]), nil
	case 0:
		return 0, refuse("table %s has no TIMESTAMP, DATETIME or DATE column; for an integer, write TIME COLUMN name UNIT s", def.FullName())
	}
	return 0, refuse("table %s has several time columns (%s); choose one with TIME COLUMN", def.FullName(), strings.Join(found, ", "))
}

// choosePass keeps each local day's rows in that day's bucket.
func (c *creation) choosePass() error {
	s, column := c.q.schedule, &c.q.Source.Time
	step := cmp.Or(s.Step, s.Every)
	column.SecondPass = column.Kind == timecol.Local && c.q.hasLedger() && c.q.body.Aggregates && step.Fixed == 0
	return nil
}
