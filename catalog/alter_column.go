package catalog

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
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
		!holdsAllOf(column.Type, old.Type)
}

// holdsAllOf reports whether the values of narrow are stored the same in wide.
func holdsAllOf(wide, narrow sql.Type) bool {
	w, isString := wide.(types.StringType)
	n, wasString := narrow.(types.StringType)
	if isString && wasString && w.Type() == sqltypes.VarChar && n.Type() == sqltypes.VarChar {
		return w.Collation() == n.Collation() && w.Length() >= n.Length()
	}
	return wide.Equals(narrow) && wide.String() == narrow.String()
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

// RewriteInserter returns an inserter that copies the table into new spaces.
// The engine reads each row through t, and then inserts its new form.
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
	if err := errors.Join(a.noteUpgrade(ctx, t.Definition(), def, after.Schema), moveToNewSpaces(ctx, def)); err != nil {
		return nil, err
	}
	if !t.Temporary {
		if err := a.checkDependents(ctx, t.Definition(), def); err != nil { // before the work, not after it
			return nil, err
		}
	}
	build, err := a.newBuild(def, def.Spaces()...)
	if err != nil {
		return nil, err
	}
	r := &rewriter{table: t, build: build, cells: make([]codec.Cell, len(def.Columns))}
	if old != nil && column != nil {
		if r.generator, err = a.newGenerator(ctx, def, build.rows); err != nil {
			return nil, err
		}
	}
	for _, c := range def.Columns {
		from := t.Definition().ColumnWithID(c.ID)
		if from >= 0 && (!reflect.DeepEqual(c.Type, t.Definition().Columns[from].Type) || column != nil && c.Name == column.Name ||
			r.generator != nil && c.Generated != nil) {
			from = -1
		}
		r.sources = append(r.sources, from)
	}
	return r, nil
}

// inOrderOf puts the columns for a change of the primary key in the table's order. The engine's is not that after ADD ... FIRST.
func inOrderOf(def *schema.Table, columns sql.PrimaryKeySchema) sql.PrimaryKeySchema {
	ordered := sql.PrimaryKeySchema{Schema: slices.Clone(columns.Schema)}
	slices.SortStableFunc(ordered.Schema, func(a, b *sql.Column) int { return def.ColumnNamed(a.Name) - def.ColumnNamed(b.Name) })
	for _, at := range columns.PkOrdinals {
		ordered.PkOrdinals = append(ordered.PkOrdinals, slices.Index(ordered.Schema, columns.Schema[at]))
	}
	return ordered
}

// rewriter takes the engine's rows to a build.
type rewriter struct {
	table     *Table
	build     *build
	sources   []int // for each column, the old one to copy, or -1 to take the engine's value
	generator generator
	cells     []codec.Cell
	discarded bool
}

func (r *rewriter) Insert(ctx *sql.Context, values sql.Row) (err error) {
	source, rows := r.table.LastHandedOver(), r.build.rows
	if err := r.generator.fill(ctx, rows, values); err != nil {
		return err
	}
	for i, from := range r.sources {
		if from >= 0 {
			// A copy is exact, where the engine's value has lost its pass of a repeated hour.
			r.cells[i] = r.table.Rows().Layout.Field(from).Cell(source.Row())
		} else if r.cells[i], err = r.changedCell(ctx, i, values[i]); err != nil {
			return err
		}
		if column := &r.build.def.Columns[i]; r.cells[i].Null && !column.Nullable {
			return sql.ErrInsertIntoNonNullableProvidedNull.New(column.Name)
		}
	}
	var hiddenKey []byte
	if r.table.Rows().IsKeyless() {
		hiddenKey = schema.PrimaryKey(source.Key())
	}
	return r.build.addRow(ctx, hiddenKey, rows.Layout.Encode(nil, r.cells))
}

// changedCell copies a SET by its members, where the engine would keep their numbers.
func (r *rewriter) changedCell(ctx *sql.Context, column int, v coltype.Value) (_ codec.Cell, err error) {
	old, to := r.table.Rows(), r.build.rows.Types[column]
	if from := r.table.Definition().ColumnWithID(r.build.def.Columns[column].ID); from >= 0 && v != nil && types.IsSet(old.Types[from].SQL) && types.IsSet(to.SQL) {
		if v, err = retype(ctx, old.Layout.Field(from).Bits(r.table.LastHandedOver().Row()), old.Types[from], to); err != nil {
			return codec.Cell{}, err
		}
	}
	return r.newCell(ctx, column, v)
}

// newCell stores the engine's value for a column that is added or changed.
func (r *rewriter) newCell(ctx *sql.Context, column int, v coltype.Value) (_ codec.Cell, err error) {
	t, added := r.build.rows.Types[column], r.table.Definition().ColumnWithID(r.build.def.Columns[column].ID) < 0
	switch index, isIndex := v.(uint16); {
	case added && isIndex && index == 0 && types.IsEnum(t.SQL):
		v = uint16(1) // its first member, where the engine gives none of them
	case v != nil && (t.Class == coltype.Text || added && types.IsTime(t.SQL)):
		if v, err = t.Convert(ctx.WithContext(context.WithValue(ctx.Context, types.ColumnNameKey, r.build.def.Columns[column].Name)), v); err != nil {
			return codec.Cell{}, err
		}
	}
	return t.Cell(ctx, v, r.build.access.Zone)
}

func (r *rewriter) StatementBegin(*sql.Context)          {}
func (r *rewriter) StatementComplete(*sql.Context) error { return nil }

func (r *rewriter) DiscardChanges(*sql.Context, error) error {
	r.discarded = true
	return nil
}

func (r *rewriter) Close(ctx *sql.Context) error {
	if r.discarded {
		return nil
	}
	if err := r.build.finish(ctx); err != nil {
		return err
	}
	return r.table.replace(ctx, r.build.access, r.build.def)
}
