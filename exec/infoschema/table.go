package infoschema

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// table is one mention of a definition in a statement.
type table struct {
	*definition
	sources    *Sources
	focus      focus
	projection []string // nil for all columns
	projected  []heading
}

var _ sql.ProjectedTable = (*table)(nil)

func (t *table) Name() string               { return t.name }
func (t *table) String() string             { return t.name }
func (t *table) Collation() sql.CollationID { return sql.Collation_Information_Schema_Default }
func (t *table) Projections() []string      { return t.projection }

func (t *table) Schema(*sql.Context) sql.Schema { return t.schemaOf(t.wanted()) }

func (t *table) wanted() []heading {
	if t.projection != nil {
		return t.projected
	}
	return t.columns
}

func (t *table) schemaOf(columns []heading) sql.Schema {
	schema := make(sql.Schema, len(columns))
	for i, c := range columns {
		schema[i] = &sql.Column{Name: c.name, Type: c.kind, Nullable: c.nullable, Source: t.name, DatabaseSource: sql.InformationSchemaDatabaseName}
	}
	return schema
}

func (t *table) columnNamed(name string) int {
	return slices.IndexFunc(t.columns, func(h heading) bool { return strings.EqualFold(h.name, name) })
}

func (t *table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	narrow := *t
	narrow.projected, narrow.projection = nil, append([]string{}, names...)
	for _, name := range names {
		at := t.columnNamed(name)
		if at < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.name, name)
		}
		narrow.projected = append(narrow.projected, t.columns[at])
	}
	return &narrow, nil
}

type whole struct{}

func (whole) Key() []byte { return nil }

func (t *table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(whole{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	r, err := newReading(ctx, t.sources, t.focus)
	if err != nil {
		return nil, err
	}
	return &rowIter{reading: r, columns: t.wanted(), rows: t.list(r)}, r.err
}

type rowIter struct {
	reading *reading
	columns []heading
	rows    []lazyRow
}

func (i *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	if len(i.rows) == 0 {
		return nil, io.EOF
	}
	row := make(sql.Row, len(i.columns))
	for n, column := range i.columns {
		row[n] = i.rows[0](column.place)
		if enum, ok := column.kind.(sql.EnumType); ok && row[n] != nil {
			row[n] = uint16(enum.IndexOf(row[n].(string))) //nolint:errcheck,forcetypeassert // the fields give members by name
		}
	}
	i.rows = i.rows[1:]
	return row, cmp.Or(i.reading.err, ctx.Err())
}

func (i *rowIter) Close(*sql.Context) error { return nil }

// NameIn says which columns name the database and the relation that a row is about.
func (t *table) NameIn(column int) int { return int(t.columns[column].names) - int(theDatabase) }

// Focused returns a table that neither counts nor describes the relations that are not wanted.
func (t *table) Focused(wanted func(names [2]string) (bool, error)) sql.Table {
	narrow := *t
	narrow.focus.wanted = wanted
	return &narrow
}
