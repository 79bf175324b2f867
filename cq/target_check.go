package cq

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// matchTarget checks that runs can write the target, and notes the columns that they write.
func (c *creation) matchTarget(target *catalog.Table, names []string, results []result) error {
	def, q := target.Definition(), c.q
	for i, name := range names {
		at := def.ColumnNamed(name)
		switch {
		case name == "":
			continue
		case at < 0:
			return refuse("target %s has no column %s; rename a select item with AS, or list the columns after INTO, the time first", q.Target, name)
		case def.Columns[at].Generated != nil:
			return refuse("column %s of target %s is generated, and cannot be written", name, q.Target)
		case i > 0 && !canHold(target.Rows().Types[at].SQL, results[i-1].kind):
			return refuse("column %s of target %s is a %s, which cannot hold the %s of select item %s",
				name, q.Target, target.Rows().Types[at].SQL, results[i-1].kind, results[i-1].name)
		}
		if names[i] = def.Columns[at].Name; i > 0 && rounds(target.Rows().Types[at].SQL, results[i-1].kind) {
			c.st.Warn(sqlerr.WrongArguments, "Column %s of target %s is a %s, so the %s that is computed for it will be rounded", name, q.Target, target.Rows().Types[at].SQL, results[i-1].kind)
		}
	}
	q.Target.Time.Name, q.Columns = names[0], names[1:]
	if name, ok := unwritten(def, q); ok {
		return refuse("column %s of target %s is NOT NULL and has no default, but no select item fills it", name, q.Target)
	}
	return cmp.Or(c.checkUniqueKeys(def, results), c.checkFill(def, results), c.matchTime(target.Rows().Types[def.ColumnNamed(names[0])]))
}

func rounds(column, value sql.Type) bool {
	_, places, isExact := digitsOf(column)
	_, computed, _ := digitsOf(value)
	return isExact && (computed > places || types.IsFloat(value))
}

func canHold(column, value sql.Type) bool {
	isNumber := func(t sql.Type) bool { return types.IsInteger(t) || types.IsFloat(t) || types.IsDecimal(t) }
	return (!isNumber(column) || !types.IsTime(value)) && (!types.IsTime(column) || !isNumber(value))
}

// unwritten returns a column that needs a value which the query's runs do not give it.
func unwritten(target *schema.Table, q *query) (string, bool) {
	for _, column := range target.Columns {
		needsValue := !column.Nullable && column.Default == nil && column.Generated == nil && !column.AutoIncrement
		if needsValue && column.Name != q.Target.Time.Name && !slices.Contains(q.Columns, column.Name) {
			return column.Name, true
		}
	}
	return "", false
}

// checkUniqueKeys refuses a key that the rows of two buckets, or of two groups, would share.
func (c *creation) checkUniqueKeys(target *schema.Table, results []result) error {
	if !c.stmt.Body.Aggregates {
		return nil
	}
	identity := []string{c.q.Target.Time.Name}
	for i, r := range results {
		if r.key {
			identity = append(identity, c.q.Columns[i])
		}
	}
	if index, names := narrowerKey(target, identity); index != "" {
		return refuse("key %s of target %s is unique on %v, but its rows differ only by all of %v", index, c.q.Target, names, identity)
	}
	return nil
}

// narrowerKey returns a unique key that has only some of the identity's columns, and those.
func narrowerKey(t *schema.Table, identity []string) (name string, columns []string) {
	isOther := func(name string) bool { return !slices.Contains(identity, name) }
	for _, index := range uniqueKeys(t) {
		var names []string
		for _, column := range index.Columns {
			names = append(names, t.Columns[t.ColumnWithID(column.ID)].Name)
		}
		if len(names) < len(identity) && !slices.ContainsFunc(names, isOther) {
			return index.Name, names
		}
	}
	return "", nil
}

func uniqueKeys(t *schema.Table) []schema.Index {
	return slices.DeleteFunc(append([]schema.Index{t.Primary}, t.Indexes...), func(i schema.Index) bool { return !i.Unique || len(i.Columns) == 0 })
}

func (c *creation) checkFill(target *schema.Table, results []result) error {
	fill := c.stmt.Body.Fill
	for i, r := range results {
		if r.key || fill.Kind == syntax.NoFill {
			continue
		}
		column := target.Columns[target.ColumnNamed(c.q.Columns[i])]
		if (fill.Kind != syntax.FillConstant || fill.Constant == "NULL") && !column.Nullable {
			return refuse("FILL can give NULL, which column %s of target %s cannot hold", column.Name, c.q.Target)
		}
	}
	if fill.Kind != syntax.FillConstant {
		return nil
	}
	constant, err := fillConstant(c.st, fill)
	for i := 0; i < len(results) && err == nil; i++ {
		if r := results[i]; !r.key {
			held, _, err := coltype.Strict(columnType(r)).Convert(c.ctx, constant)
			if _, _, isExact := digitsOf(columnType(r)); err != nil || isExact && !isSameNumber(held, constant) {
				return refuse("FILL (%s) is no value for select item %s, which is a %s", fill.Constant, r.name, r.kind)
			}
		}
	}
	return err
}

func isSameNumber(a, b coltype.Value) bool {
	x, xErr := types.InternalDecimalType.ConvertToDecimal(a)
	y, yErr := types.InternalDecimalType.ConvertToDecimal(b)
	return a == nil || xErr == nil && yErr == nil && x.Cmp(y) == 0
}

// matchTime checks that the target's time column can tell all stamps apart.
func (c *creation) matchTime(t *coltype.Type) error {
	source, column := c.q.Source.Time, &c.q.Target.Time
	kind, isTime := timecol.KindOf(t)
	switch column.Kind = kind; {
	case !isTime, kind == timecol.Counted && source.Kind != timecol.Counted:
		return refuse("time column %s of target %s is a %s; make it a TIMESTAMP(6)", column.Name, c.q.Target, t.SQL)
	case kind == timecol.Counted:
		column.Unit = source.Unit
		return nil
	case kind == timecol.Local:
		column.StoredIn, column.SecondPass = cmp.Or(source.StoredIn, c.q.Zone), source.SecondPass
	case c.copiesSkippedTimes():
		c.st.Warn(sqlerr.WrongArguments, "Time column %s of target %s is a %s, in which all the local times that %s skips at a clock change become one; make it a DATETIME(6)",
			column.Name, c.q.Target, t.SQL, source.StoredIn)
	}
	if err := column.Resolve(); err != nil {
		return err
	}
	if !c.holdsStamps(tickOf(t.SQL)) {
		return refuse("time column %s of target %s is a %s, which cannot hold each row's time exactly; make it a TIMESTAMP(6), or for nanoseconds a BIGINT",
			column.Name, c.q.Target, t.SQL)
	}
	return nil
}

func tickOf(t sql.Type) time.Duration {
	if datetime, ok := t.(sql.DatetimeType); ok && !types.IsDateType(t) {
		return time.Duration(math.Pow10(9 - datetime.Precision()))
	}
	return 24 * time.Hour
}

// holdsStamps reports whether the target's time column, with that resolution, holds every stamp exactly.
func (c *creation) holdsStamps(tick time.Duration) bool {
	s, source, target := c.q.schedule, c.q.Source.Time, c.q.Target.Time
	repeats := target.Kind == timecol.Local && !target.Zone().IsFixed() // an hour, which it cannot tell from the one before
	if !c.stmt.Body.Aggregates {
		sourceType := c.source.Rows().Types[c.source.Definition().ColumnNamed(source.Name)].SQL
		return cmp.Or(source.Unit, tickOf(sourceType))%tick == 0 && (!repeats || source.Kind == timecol.Local)
	}
	anchor := s.Anchor.UnixMicro()
	if target.Kind == timecol.Local {
		anchor = target.From(s.Anchor)
	}
	for _, fixed := range []time.Duration{s.Every.Fixed, s.StartOffset.Fixed, s.Step.Fixed} {
		const day = 24 * time.Hour
		if fixed%tick != 0 || repeats && fixed != 0 && (tick == day || fixed%day != 0 && source.Kind != timecol.Local) {
			return false
		}
	}
	sameCalendar := tick < 24*time.Hour || target.StoredIn == c.q.Zone || target.Zone().IsFixed() && wallclock.NewZone(s.Zone).IsFixed()
	return anchor%tick.Microseconds() == 0 && s.Anchor.Nanosecond()%int(time.Microsecond) == 0 && sameCalendar
}
