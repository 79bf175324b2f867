package cq

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// reshapeTarget makes a target that the query has made suit a new result.
func (c *creation) reshapeTarget(target *catalog.Table, names []string, results []result) error {
	s, err := c.shapeOf(names, results)
	if err != nil {
		return err
	}
	def, old := target.Definition(), c.old
	var clauses []string
	if !strings.EqualFold(old.Target.Time.Name, names[0]) && def.ColumnNamed(names[0]) < 0 {
		clauses = append(clauses, renameClause(old.Target.Time.Name, names[0]))
	}
	var dropped []string
	for _, name := range old.Columns {
		if name != "" && !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) }) {
			dropped = append(dropped, name)
		}
	}
	if len(dropped) > 0 && !c.regrids {
		if final, err := c.firstFinalRow(); err != nil {
			return err
		} else if final.Before(latest) {
			c.st.Warn(sqlerr.WrongArguments, "%s keeps the columns %v, which the query no longer fills, for the rows that cannot be computed again", old.Target, dropped)
			dropped = nil
		}
	}
	changesKey := c.regrids && !hasIndexOn(def, s)
	if own := c.ownIndex(def); changesKey && own != "" {
		clauses = append(clauses, own)
	}
	clauses = append(clauses, c.columnClauses(target, s)...)
	for _, name := range dropped {
		clauses = append(clauses, "DROP COLUMN "+syntax.QuoteName(name))
	}
	if changesKey {
		clauses = append(clauses, "ADD "+s.index())
	}
	return c.alterTarget(old.Target, clauses)
}

func (c *creation) alterTarget(target timedTable, clauses []string) error {
	for _, clause := range clauses {
		if err := c.st.Alter("ALTER TABLE " + target.quoted() + " " + clause); err != nil {
			return err
		}
	}
	return nil
}

func renameClause(from, to string) string {
	return "RENAME COLUMN " + syntax.QuoteName(from) + " TO " + syntax.QuoteName(to)
}

func namesOf(def *schema.Table, index schema.Index) (names []string) {
	for _, column := range index.Columns {
		names = append(names, def.Columns[def.ColumnWithID(column.ID)].Name)
	}
	return names
}

func hasIndexOn(def *schema.Table, s shape) bool {
	indexes := def.Indexes
	if s.identity == "PRIMARY KEY" {
		indexes = []schema.Index{def.Primary}
	}
	return slices.ContainsFunc(indexes, func(index schema.Index) bool {
		return index.Unique == (s.identity != "KEY") && slices.EqualFunc(namesOf(def, index), s.key, strings.EqualFold)
	})
}

// ownIndex returns the clause that drops the index with which the target was made.
func (c *creation) ownIndex(def *schema.Table) string {
	if len(def.Primary.Columns) > 0 {
		return "DROP PRIMARY KEY"
	}
	if len(def.Indexes) > 0 && strings.EqualFold(namesOf(def, def.Indexes[0])[0], c.old.Target.Time.Name) {
		return "DROP INDEX " + syntax.QuoteName(def.Indexes[0].Name)
	}
	return ""
}

// columnClauses add the columns that the target lacks, and widen those that are too narrow.
func (c *creation) columnClauses(target *catalog.Table, s shape) (clauses []string) {
	def := target.Definition()
	for i, column := range s.columns[1:] {
		at := def.ColumnNamed(column.name)
		if at < 0 {
			clauses = append(clauses, "ADD COLUMN "+column.String()+" AFTER "+syntax.QuoteName(s.columns[i].name))
			continue
		}
		has, nullable := target.Rows().Types[at].SQL, def.Columns[at].Nullable
		column.kind = union(has, column.kind)
		if !c.regrids {
			column.notNull = !nullable && (column.notNull || !column.isKey)
		}
		if declaration(column.kind) == declaration(has) && column.notNull != nullable {
			continue
		}
		if key := def.Primary.Columns; !c.regrids && !column.notNull && slices.ContainsFunc(key, func(k schema.KeyColumn) bool { return k.ID == def.Columns[at].ID }) {
			clauses = append(clauses, "DROP PRIMARY KEY", "ADD "+s.index()) // which cannot hold NULL
		}
		c.rekeyed = c.rekeyed || column.isKey && !types.IsInteger(column.kind) && !sameCollation(has, column.kind)
		clauses = append(clauses, "MODIFY "+column.String()+keptAttributes(def.Columns[at]))
	}
	return clauses
}

// keptAttributes returns what an owner may have added to a column.
func keptAttributes(column schema.Column) (text string) {
	if column.Default != nil {
		text += " DEFAULT " + *column.Default
	}
	if column.Comment != "" {
		text += " COMMENT " + syntax.QuoteString(column.Comment)
	}
	return text
}

func sameCollation(a, b sql.Type) bool {
	x, isText := a.(sql.StringType)
	y, alsoText := b.(sql.StringType)
	return isText && alsoText && x.Collation() == y.Collation()
}

// union returns a type for both the values that a column has and those that it is to get.
func union(has, wanted sql.Type) sql.Type {
	const maxDigits = 65
	hasWhole, hasScale, hasExact := digitsOf(has)
	whole, scale, exact := digitsOf(wanted)
	switch {
	case hasExact && exact && whole <= hasWhole && scale <= hasScale && (types.IsUnsigned(wanted) || !types.IsUnsigned(has)):
		return has
	case hasExact && exact && (whole < hasWhole || scale < hasScale || types.IsUnsigned(wanted) && !types.IsUnsigned(has)):
		scale = max(scale, hasScale)
		return types.MustCreateColumnDecimalType(min(max(whole, hasWhole)+scale, maxDigits), scale)
	case types.IsFloat(has) && (types.IsFloat(wanted) && has.Equals(types.Float64) || exact):
		return types.Float64
	}
	return longerOf(has, wanted)
}

// longerOf is union for texts and times.
func longerOf(has, wanted sql.Type) sql.Type {
	if x, ok := has.(sql.StringType); ok {
		if y, ok := wanted.(sql.StringType); ok && x.MaxCharacterLength() > y.MaxCharacterLength() && types.IsBinaryType(x) == types.IsBinaryType(y) {
			if longer, err := types.CreateString(x.Type(), x.MaxCharacterLength(), y.Collation()); err == nil && !sameCollation(x, y) {
				return longer
			}
			return has
		}
	}
	if x, ok := has.(sql.DatetimeType); ok {
		if y, ok := wanted.(sql.DatetimeType); ok && x.Precision() >= y.Precision() && (x.Type() == y.Type() || y.Type() == sqltypes.Date) {
			return has
		}
	}
	return wanted
}

// digitsOf returns how many an exact number has on each side of its point.
func digitsOf(t sql.Type) (whole, scale uint8, exact bool) {
	if decimal, ok := t.(sql.DecimalType); ok {
		return decimal.Precision() - decimal.Scale(), decimal.Scale(), true
	}
	// An unsigned type is counted a digit wider where it has no more, so that it is not taken to fit the signed one.
	whole, exact = map[querypb.Type]uint8{
		sqltypes.Int8: 3, sqltypes.Uint8: 4, sqltypes.Int16: 5, sqltypes.Uint16: 6, sqltypes.Int24: 7, sqltypes.Uint24: 8,
		sqltypes.Int32: 10, sqltypes.Uint32: 11, sqltypes.Int64: 19, sqltypes.Uint64: 20,
	}[t.Type()]
	return whole, 0, exact
}
