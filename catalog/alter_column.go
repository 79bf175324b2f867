package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

var (
	_ sql.RewritableTable          = (*Table)(nil)
	_ sql.PrimaryKeyAlterableTable = (*Table)(nil)
)

var errNeedsRewrite = errors.New("the engine tried to change a table's rows in place")

// AddColumn is done by RewriteInserter.
func (t *Table) AddColumn(*sql.Context, *sql.Column, *sql.ColumnOrder) error { return errNeedsRewrite }

// DropColumn is done by RewriteInserter.
func (t *Table) DropColumn(*sql.Context, string) error { return errNeedsRewrite }

// CreatePrimaryKey is done by RewriteInserter.
func (t *Table) CreatePrimaryKey(*sql.Context, []sql.IndexColumn) error { return errNeedsRewrite }

// DropPrimaryKey is done by RewriteInserter.
func (t *Table) DropPrimaryKey(*sql.Context) error { return errNeedsRewrite }

// ShouldRewriteTable is false only for a change of one column that leaves every stored row right.
func (t *Table) ShouldRewriteTable(_ *sql.Context, before, after sql.PrimaryKeySchema, old, column *sql.Column) bool {
	return old == nil || column == nil ||
		before.IndexOfColName(old.Name) != after.IndexOfColName(column.Name) ||
		old.Generated != nil || column.Generated != nil || column.AutoIncrement && !old.AutoIncrement ||
		!isStoredAlike(column.Type, old.Type)
}

func isStoredAlike(wide, narrow sql.Type) bool {
	to, toErr := coltype.Of(wide)
	from, fromErr := coltype.Of(narrow)
	return toErr == nil && fromErr == nil && to.Form == codec.Bytes && to.KeysLike(from) || wide.Equals(narrow) && wide.String() == narrow.String()
}

// ModifyColumn changes a column without touching the rows.
func (t *Table) ModifyColumn(ctx *sql.Context, name string, column *sql.Column, _ *sql.ColumnOrder) error {
	return t.redefine(ctx, func(def *schema.Table) (err error) {
		at := def.ColumnNamed(name)
		if at < 0 {
			return sql.ErrTableColumnNotFound.New(def.Name, name)
		}
		id := def.Columns[at].ID
		if def.Columns[at], err = storedColumn(id, column); err != nil {
			return err
		}
		if slices.ContainsFunc(def.Primary.Columns, func(c schema.KeyColumn) bool { return c.ID == id }) {
			def.Columns[at].Nullable = false
		}
		return nil
	})
}

// RewriteInserter gives the table new columns or a new primary key. It empties the scan of t by which the engine would copy the rows.
func (t *Table) RewriteInserter(ctx *sql.Context, _, after sql.PrimaryKeySchema, old, column *sql.Column, key []sql.IndexColumn) (sql.RowInserter, error) {
	a, err := t.own(ctx)
	if err != nil {
		return nil, err
	}
	def, renamed := t.Definition().Edit(), map[string]string{}
	if old != nil && column != nil {
		renamed[column.Name] = old.Name
	} else if len(after.Schema) == len(def.Columns) {
		after = inOrderOf(def, after)
	}
	if err := setColumns(def, after, key, renamed); err != nil {
		return nil, err
	}
	if err := checkOneChange(t.Definition(), def, old, column); err != nil {
		return nil, err
	}
	if err := a.noteUpgrade(ctx, t.Definition(), def, after.Schema); err != nil {
		return nil, err
	}
	err = t.reshape(ctx, a, def)
	t.skipNextScan = err == nil
	return noRows{}, err
}

// checkOneChange fails if the engine has planned a clause on other columns than the table has by now, which would lose the values of some.
func checkOneChange(before, after *schema.Table, old, column *sql.Column) error {
	for _, c := range before.Columns {
		if after.ColumnWithID(c.ID) < 0 && (column != nil || old == nil || !strings.EqualFold(old.Name, c.Name)) {
			return sqlerr.New(sqlerr.NotSupported, "These changes around column '%s' are not supported in one ALTER TABLE: make them in several", c.Name)
		}
	}
	return nil
}

// noRows takes the rows of a scan that has been emptied.
type noRows struct{ statementAtomic }

func (noRows) Insert(*sql.Context, sql.Row) error {
	return errors.New("the engine tried to copy a table's rows")
}
func (noRows) Close(*sql.Context) error { return nil }

// inOrderOf puts the columns for a change of the primary key in the table's order. The engine's is not that after ADD ... FIRST.
func inOrderOf(def *schema.Table, columns sql.PrimaryKeySchema) sql.PrimaryKeySchema {
	ordered := sql.PrimaryKeySchema{Schema: slices.Clone(columns.Schema)}
	slices.SortStableFunc(ordered.Schema, func(a, b *sql.Column) int { return def.ColumnNamed(a.Name) - def.ColumnNamed(b.Name) })
	for _, at := range columns.PkOrdinals {
		ordered.PkOrdinals = append(ordered.PkOrdinals, slices.Index(ordered.Schema, columns.Schema[at]))
	}
	return ordered
}
