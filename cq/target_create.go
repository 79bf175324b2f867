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

// targetDefinition returns the CREATE TABLE of a missing target.
func (c *creation) targetDefinition(name syntax.Name, names []string, results []result) (string, error) {
	stampType := "TIMESTAMP(6)"
	if c.q.Source.Time.Kind == timecol.Counted {
		stampType = "BIGINT"
	} else if c.copiesSkippedTimes() {
		stampType = "DATETIME(6)"
	}
	if !c.stmt.Body.Aggregates {
		c.markSourceKey(results)
	}
	stamp := syntax.QuoteName(names[0])
	lines, key := []string{stamp + " " + stampType + " NOT NULL"}, []string{stamp}
	identity := "PRIMARY KEY"
	for i, r := range results {
		if names[i+1] == "" {
			continue
		}
		if err := catalog.CheckName(names[i+1]); err != nil {
			return "", refuse("select item %s cannot be the name of a column; give it one with AS", r.name)
		}
		if r.kind == types.Null {
			return "", refuse("select item %s has no type; give it one with CAST", r.name)
		}
		column := syntax.QuoteName(names[i+1])
		line := column + " " + declaration(columnType(r))
		if r.key {
			key, identity = append(key, column), c.weaken(identity, r)
		}
		if r.key && c.isNeverNull(r) {
			line += " NOT NULL"
		}
		lines = append(lines, line)
	}
	if identity == "KEY" || !c.stmt.Body.Aggregates && !c.copiesSourceKey(results) {
		identity, key = "KEY", key[:1]
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, %s (%s))", name, strings.Join(lines, ", "), identity, strings.Join(key, ", ")), nil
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
