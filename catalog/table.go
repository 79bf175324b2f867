package catalog

import (
	"io"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
)

// Table is one mention of a table in a statement.
type Table struct {
	*mention
	projection []string
	positions  []int // of the projected columns; nil for all
	projected  sql.Schema
}

// mention is what the engine's copies of a Table share.
type mention struct {
	table.Table
	columns func() sql.Schema // made when first asked for, as a plan that is kept needs none

	skipNextScan bool // see RewriteInserter
}

var (
	_ sql.ProjectedTable        = (*Table)(nil)
	_ sql.PrimaryKeyTable       = (*Table)(nil)
	_ sql.CommentedTable        = (*Table)(nil)
	_ sql.TemporaryTable        = (*Table)(nil)
	_ sql.IndexAddressableTable = (*Table)(nil)
	_ sql.IndexedTable          = (*Table)(nil)
)

func (a *Access) newTable(def *schema.Table, temporary bool) (*Table, error) {
	t := &Table{mention: &mention{Table: table.Table{Temporary: temporary}}}
	if err := t.use(a, def); err != nil {
		return nil, err
	}
	return t, nil
}

func (m *mention) use(a *Access, def *schema.Table) error {
	err := m.Use(def)
	if err == nil {
		rows, zone, defining := m.Rows(), a.Zone, a.defining
		m.columns = sync.OnceValue(func() sql.Schema { return engineColumns(def, rows, zone, defining) })
	}
	return err
}

// Name returns the name as it was created.
func (t *Table) Name() string { return t.Definition().Name }

func (t *Table) String() string { return t.Definition().Name }

// Collation returns the default collation of new columns.
func (t *Table) Collation() sql.CollationID { return collationNamed(t.Definition().Collation) }

// Comment returns the table's comment.
func (t *Table) Comment() string { return t.Definition().Comment }

// IsTemporary reports whether only one session sees the table.
func (t *Table) IsTemporary() bool { return t.Temporary }

// Schema returns the projected columns.
func (t *Table) Schema(*sql.Context) sql.Schema {
	if t.positions != nil {
		return t.projected
	}
	return t.columns()
}

// PrimaryKeySchema returns all columns, and which make the key.
func (t *Table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	positions := make([]int, len(t.Rows().Primary.Parts))
	for i, part := range t.Rows().Primary.Parts {
		positions[i] = part.Position
	}
	return sql.PrimaryKeySchema{Schema: t.columns(), PkOrdinals: positions}
}

// WithProjections returns a table that decodes only the named columns.
func (t *Table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	if slices.ContainsFunc(t.Definition().Columns, func(c schema.Column) bool { return c.ForIndex }) {
		return t, nil // the planner looks among the columns for the expressions that are indexed
	}
	narrow := *t
	narrow.projection = append([]string{}, names...)
	narrow.positions, narrow.projected = make([]int, len(names)), make(sql.Schema, len(names))
	for i, name := range names {
		at := t.Definition().ColumnNamed(name)
		if at < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.Name(), name)
		}
		narrow.positions[i], narrow.projected[i] = at, t.columns()[at]
	}
	return &narrow, nil
}

// Projections returns the names given to WithProjections, or nil.
func (t *Table) Projections() []string { return t.projection }

// Partitions returns the whole table as one partition.
func (t *Table) Partitions(ctx *sql.Context) (sql.PartitionIter, error) {
	if t.skipNextScan {
		t.skipNextScan = false
		return sql.PartitionsToPartitionIter(), nil
	}
	if err := t.settleToRead(ctx); err != nil {
		return nil, err
	}
	// One clause of an ALTER TABLE may read what an earlier one has changed.
	if a, err := AccessOf(ctx); err == nil && t.positions == nil && (len(a.draft.changes) > 0 || a.draft.temporary != nil) {
		if err := t.catchUp(ctx, a); err != nil {
			return nil, err
		}
	}
	return t.LookupPartitions(ctx, sql.IndexLookup{})
}

// LookupPartitions returns the rows of a lookup as one partition.
func (t *Table) LookupPartitions(ctx *sql.Context, lookup sql.IndexLookup) (sql.PartitionIter, error) {
	scan, err := t.Scan(ctx, lookup)
	if err != nil {
		return nil, err
	}
	return &onePartition{scan: scan}, nil
}

// PartitionRows reads a partition.
func (t *Table) PartitionRows(ctx *sql.Context, partition sql.Partition) (sql.RowIter, error) {
	p, ok := partition.(*onePartition)
	if !ok {
		return nil, sql.ErrPartitionNotFound.New(partition.Key())
	}
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	rows := &rowIter{table: t, access: a, cursor: p.scan.Open(ctx)}
	rows.access.open = append(rows.access.open, rows)
	return rows, nil
}

// IndexedAccess returns the table itself, which is given the lookup again when it is read.
func (t *Table) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable { return t }

// PreciseMatch is false, so that the engine's comparisons have the last word.
func (t *Table) PreciseMatch() bool { return false }

// GetIndexes returns the primary key, if there is one, and the secondary indexes.
func (t *Table) GetIndexes(*sql.Context) ([]sql.Index, error) {
	var indexes []sql.Index
	for _, keys := range t.Rows().All() {
		if len(keys.Parts) > 0 {
			indexes = append(indexes, newIndex(t.Definition(), keys))
		}
	}
	return indexes, nil
}

// onePartition is both a partition and the iterator that gives it.
type onePartition struct {
	scan  table.Scan
	given bool
}

func (p *onePartition) Key() []byte { return nil }

func (p *onePartition) Next(*sql.Context) (sql.Partition, error) {
	if p.given {
		return nil, io.EOF
	}
	p.given = true
	return p, nil
}

func (p *onePartition) Close(*sql.Context) error { return nil }

// rowIter decodes a cursor's rows for the engine.
type rowIter struct {
	table  *Table
	access *Access
	cursor *table.Cursor
}

func (i *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	if !i.cursor.Next() {
		if err := i.cursor.Err(); err != nil {
			return nil, i.access.Fail(err)
		}
		return nil, io.EOF
	}
	i.cursor.HandOver()
	return i.table.Rows().Values(ctx, i.cursor.Row(), i.table.positions, i.access.Zone)
}

func (i *rowIter) Close(*sql.Context) error {
	i.access.closed(i)
	return i.cursor.Close()
}

// TableOf returns the stored table with a definition, even if a temporary one hides it.
func (a *Access) TableOf(def *schema.Table) (*Table, error) { return a.newTable(def, false) }

// Mention returns a table for one more mention of it.
func (a *Access) Mention(def *schema.Table, temporary bool) (*Table, error) {
	return a.newTable(def, temporary)
}
