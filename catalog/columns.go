package catalog

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// VirtualExtra is all that tells a VIRTUAL column from a STORED one while a statement is planned. Both
// are stored, as the planner wraps a table that has a virtual column in one that hides its checks.
const VirtualExtra = "VIRTUAL GENERATED"

// engineColumns returns a table's columns as the engine describes them. They
// are new at each call, as the engine changes them in place.
func engineColumns(def *schema.Table, rows *schema.Rows, zone *wallclock.Zone, defining bool) sql.Schema {
	backing := make([]sql.Column, len(def.Columns))
	columns := make(sql.Schema, len(def.Columns))
	for i := range def.Columns {
		c := &def.Columns[i]
		backing[i] = sql.Column{
			Name: c.Name, Source: def.Name, DatabaseSource: def.Database, Type: rows.Types[i].SQL, Nullable: c.Nullable,
			Default: unresolved(shownDefault(c, zone)), OnUpdate: unresolved(c.OnUpdate), Generated: unresolved(c.Generated),
			Virtual: c.Virtual && defining, AutoIncrement: c.AutoIncrement, Hidden: c.Invisible, HiddenSystem: c.ForIndex,
			Comment: c.Comment, Extra: c.Extra,
		}
		if columns[i] = &backing[i]; c.Virtual {
			columns[i].Extra = VirtualExtra
		} else if c.Generated != nil {
			columns[i].Extra = "STORED GENERATED"
		}
	}
	for _, part := range rows.Primary.Parts {
		columns[part.Position].PrimaryKey = true
	}
	return columns
}

func unresolved(text *string) *sql.ColumnDefaultValue {
	if text == nil {
		return nil
	}
	return sql.NewUnresolvedColumnDefaultValue(*text)
}

// ExpressionText returns a default or a generated value as SQL, or nil for none.
func ExpressionText(value *sql.ColumnDefaultValue) *string {
	if value == nil {
		return nil
	}
	if stored, ok := value.Expr.(*sql.UnresolvedColumnDefault); ok {
		return &stored.ExprString
	}
	if literal, ok := value.Expr.(*expression.Literal); ok && value.Literal {
		if clock, isClock := literal.Typ.(coltype.Clock); isClock { // whose value the engine writes without quotes
			span, _ := literal.Val.(types.Timespan)
			return new("'" + wallclock.ClockText(span.AsTimeDuration(), clock.Digits) + "'")
		}
	}
	return new(value.String())
}

func storedColumn(id schema.ColumnID, c *sql.Column) (schema.Column, error) {
	t, err := coltype.Of(c.Type)
	if err != nil {
		return schema.Column{}, err
	}
	return schema.Column{
		ID: id, Name: c.Name, Type: t.Spec(), Nullable: c.Nullable,
		Default: ExpressionText(c.Default), OnUpdate: ExpressionText(c.OnUpdate), Generated: ExpressionText(c.Generated),
		Virtual: c.Virtual || c.Extra == VirtualExtra, AutoIncrement: c.AutoIncrement, Invisible: c.Hidden, ForIndex: c.HiddenSystem,
		Comment: c.Comment, Extra: c.Extra,
	}, nil
}

// setColumns gives def new columns and a new primary key. A column keeps its id
// if def has one of its name, or of the old name that renamed gives for it.
// Indexes lose the columns that are gone.
func setColumns(def *schema.Table, columns sql.PrimaryKeySchema, key []sql.IndexColumn, renamed map[string]string) error {
	stored := make([]schema.Column, len(columns.Schema))
	for i, c := range columns.Schema {
		oldName, wasRenamed := renamed[c.Name]
		if !wasRenamed {
			oldName = c.Name
		}
		id := def.LastColumnID + 1
		if at := def.ColumnNamed(oldName); at >= 0 {
			id = def.Columns[at].ID
		}
		def.LastColumnID = max(def.LastColumnID, id)
		var err error
		if stored[i], err = storedColumn(id, c); err != nil {
			return err
		}
	}
	old := def.Edit()
	def.Columns = stored
	def.Layout++
	def.Primary.Columns = primaryKey(def, columns.PkOrdinals, key)
	if old.Layout > 0 {
		def.EarlierLayouts = append(def.EarlierLayouts, schema.EarlierLayout{Number: old.Layout, Columns: old.Columns, Rekeyed: !sameKeys(old, def)})
	}
	pruneIndexes(def)
	return checkKeys(def)
}

func sameKeys(a, b *schema.Table) bool {
	return slices.EqualFunc(a.Primary.Columns, b.Primary.Columns, func(x, y schema.KeyColumn) bool {
		was, wasErr := a.Columns[a.ColumnWithID(x.ID)].Type.Type()
		is, isErr := b.Columns[b.ColumnWithID(y.ID)].Type.Type()
		return x == y && wasErr == nil && isErr == nil && is.KeysLike(was)
	})
}

// primaryKey makes the columns at those positions the key. Prefix lengths come
// from key, or else from the key that def had.
func primaryKey(def *schema.Table, positions []int, key []sql.IndexColumn) []schema.KeyColumn {
	var columns []schema.KeyColumn
	for _, at := range positions {
		if at < 0 {
			continue // dropped
		}
		def.Columns[at].Nullable = false
		column := schema.KeyColumn{ID: def.Columns[at].ID}
		for _, old := range def.Primary.Columns {
			if old.ID == column.ID {
				column = old
			}
		}
		for _, written := range key {
			if strings.EqualFold(written.Name, def.Columns[at].Name) {
				column.Prefix = int(written.Length)
			}
		}
		columns = append(columns, column)
	}
	return columns
}

func pruneIndexes(def *schema.Table) {
	for i := range def.Indexes {
		def.Indexes[i].Columns = slices.DeleteFunc(slices.Clone(def.Indexes[i].Columns), func(c schema.KeyColumn) bool {
			return def.ColumnWithID(c.ID) < 0
		})
	}
	def.Indexes = slices.DeleteFunc(def.Indexes, func(index schema.Index) bool { return len(index.Columns) == 0 })
}

// checkKeys refuses a key on a column that has no order, and drops the prefix
// length of one that is not a string.
func checkKeys(def *schema.Table) error {
	indexes := []*schema.Index{&def.Primary}
	for i := range def.Indexes {
		indexes = append(indexes, &def.Indexes[i])
	}
	for _, index := range indexes {
		index.Columns = slices.Clone(index.Columns)
		for i, key := range index.Columns {
			column := def.Columns[def.ColumnWithID(key.ID)]
			t, err := column.Type.Type()
			switch {
			case err != nil:
				return err
			case column.Virtual && index == &def.Primary:
				return sql.ErrVirtualColumnPrimaryKey.New()
			case t.Class == coltype.Document:
				return sqlerr.New(sqlerr.NotSupported, "Column '%s' of type %s cannot be in an index", column.Name, t.SQL)
			case t.Class != coltype.Text && t.Class != coltype.Binary:
				index.Columns[i].Prefix = 0
			}
		}
	}
	return nil
}
