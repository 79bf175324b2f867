package cq

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/timecol"
	syntax "github.com/cqsql/cqsql/sql"
)

// shape is the table that suits a result.
type shape struct {
	columns  []plannedColumn // the stamp first
	identity string          // the kind of index on key
	key      []string
}

type plannedColumn struct {
	name    string
	kind    sql.Type
	notNull bool
	isKey   bool
}

func (c plannedColumn) String() string {
	line := syntax.QuoteName(c.name) + " " + declaration(c.kind)
	if c.notNull {
		line += " NOT NULL"
	}
	return line
}

func (s shape) index() string {
	quoted := make([]string, len(s.key))
	for i, name := range s.key {
		quoted[i] = syntax.QuoteName(name)
	}
	return s.identity + " (" + strings.Join(quoted, ", ") + ")"
}

// targetDefinition returns the CREATE TABLE of a missing target.
func (c *creation) targetDefinition(name syntax.Name, names []string, results []result) (string, error) {
	s, err := c.shapeOf(names, results)
	var lines strings.Builder
	for _, column := range s.columns {
		lines.WriteString(column.String() + ", ")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s%s)", name, &lines, s.index()), err
}

func (c *creation) shapeOf(names []string, results []result) (shape, error) {
	stampType := sql.Type(types.TimestampMaxPrecision)
	if c.q.Source.Time.Kind == timecol.Counted {
		stampType = types.Int64
	} else if c.copiesSkippedTimes() {
		stampType = types.DatetimeMaxPrecision
	}
	if !c.stmt.Body.Aggregates {
		c.markSourceKey(results)
	}
	s := shape{[]plannedColumn{{names[0], stampType, true, true}}, "PRIMARY KEY", []string{names[0]}}
	for i, r := range results {
		if names[i+1] == "" {
			continue
		}
		if err := catalog.CheckName(names[i+1]); err != nil {
			return s, refuse("select item %s cannot be the name of a column; give it one with AS", r.name)
		}
		if r.kind == types.Null {
			return s, refuse("select item %s has no type; give it one with CAST", r.name)
		}
		if s.columns = append(s.columns, plannedColumn{names[i+1], columnType(r), r.key && c.isNeverNull(r), r.key}); r.key {
			s.key, s.identity = append(s.key, names[i+1]), c.weaken(s.identity, r)
		}
	}
	if s.identity == "KEY" || !c.stmt.Body.Aggregates && !c.copiesSourceKey(results) {
		s.identity, s.key = "KEY", s.key[:1]
	}
	return s, nil
}

// copiesSkippedTimes reports whether a row may keep a local time that the clocks skip. No instant is that
// time's own: wherever it is moved to, it meets another row's.
func (c *creation) copiesSkippedTimes() bool {
	source := c.q.Source.Time
	return !c.stmt.Body.Aggregates && source.Kind == timecol.Local && !source.Zone().IsFixed() && c.tick < 24*time.Hour
}

// weaken returns the strongest kind of index, no stronger than identity, that can hold a key column.
func (c *creation) weaken(identity string, r result) string {
	switch {
	case types.IsTextBlob(r.kind) || types.IsJSON(r.kind) || types.IsGeometry(r.kind):
		return "KEY"
	case identity == "PRIMARY KEY" && !c.isNeverNull(r):
		return "UNIQUE KEY"
	}
	return identity
}

func (c *creation) isNeverNull(r result) bool {
	return r.source >= 0 && !c.source.Definition().Columns[r.source].Nullable
}

// columnType returns a type for all of a result's values. The engine gives a computed integer the narrowest that it has seen.
func columnType(r result) sql.Type {
	if r.source < 0 && types.IsInteger(r.kind) && !r.kind.Equals(types.Uint64) {
		return types.Int64
	}
	return r.kind
}

// declaration names the collation of a text. Under the database's, two groups might be one key.
func declaration(t sql.Type) string {
	if text, ok := t.(sql.TypeWithCollation); ok && text.Collation() != sql.Collation_binary && !types.IsJSON(t) {
		return text.StringWithTableCollation(text.Collation()) + " COLLATE " + text.Collation().Name()
	}
	return t.String()
}

// markSourceKey makes a copy's key the source's.
func (c *creation) markSourceKey(results []result) {
	for _, part := range c.source.Rows().Primary.Parts {
		if at := slices.IndexFunc(results, func(r result) bool { return r.source == part.Position }); at >= 0 {
			results[at].key = true
		}
	}
}

// copiesSourceKey reports whether the source's primary key tells a copy's rows apart.
func (c *creation) copiesSourceKey(results []result) bool {
	parts, timeAt := c.source.Rows().Primary.Parts, c.source.Definition().ColumnNamed(c.q.Source.Time.Name)
	for _, part := range parts {
		if part.Position != timeAt && !slices.ContainsFunc(results, func(r result) bool { return r.source == part.Position }) {
			return false
		}
	}
	return len(parts) > 0 && len(c.stmt.Body.Tables) == 1 // a join can repeat a row
}

// isAsIfMade reports whether a target is just what the query would have made, as one from a dump or an earlier release is.
func (c *creation) isAsIfMade(target *catalog.Table, names []string, results []result) bool {
	s, err := c.shapeOf(names, results)
	def := target.Definition()
	if err != nil || len(def.Columns) != len(s.columns) || !hasIndexOn(def, s) || !target.IsPlain(c.ctx) {
		return false
	}
	for i, column := range s.columns {
		has, _, _ := strings.Cut(declaration(target.Rows().Types[i].SQL), " COLLATE ")
		wanted, _, _ := strings.Cut(declaration(column.kind), " COLLATE ")
		if def.Columns[i].Name != column.name || has != wanted {
			return false
		}
	}
	return true
}
