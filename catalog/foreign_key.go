package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

var _ sql.ForeignKeyTable = (*Table)(nil)

// GetDeclaredForeignKeys returns the keys of which the table is the child.
func (t *Table) GetDeclaredForeignKeys(ctx *sql.Context) ([]sql.ForeignKeyConstraint, error) {
	return t.foreignKeys(ctx, func(k *schema.ForeignKey) bool { return t.isNamed(k.Database, k.Table) })
}

// GetReferencedForeignKeys returns the keys of which the table is the parent.
func (t *Table) GetReferencedForeignKeys(ctx *sql.Context) ([]sql.ForeignKeyConstraint, error) {
	return t.foreignKeys(ctx, func(k *schema.ForeignKey) bool { return t.isNamed(k.ParentDatabase, k.ParentTable) })
}

func (t *Table) isNamed(database, name string) bool {
	return strings.EqualFold(name, t.Definition().Name) && strings.EqualFold(database, t.Definition().Database)
}

func (t *Table) foreignKeys(ctx context.Context, wanted func(*schema.ForeignKey) bool) ([]sql.ForeignKeyConstraint, error) {
	_, s, err := schemaOf(ctx)
	if err != nil || t.Temporary {
		return nil, err
	}
	var keys []sql.ForeignKeyConstraint
	for k := range schema.All[*schema.ForeignKey](s) {
		if !wanted(k) {
			continue
		}
		// Were this stored, the engine would change the schema from within DML to set it.
		_, resolved := schema.Find[*schema.Table](s, k.ParentDatabase, k.ParentTable)
		keys = append(keys, sql.ForeignKeyConstraint{
			Name: k.Name, Database: k.Database, Table: k.Table, Columns: slices.Clone(k.Columns),
			ParentDatabase: k.ParentDatabase, ParentTable: k.ParentTable, ParentColumns: slices.Clone(k.ParentColumns),
			OnUpdate: sql.ForeignKeyReferentialAction(k.OnUpdate), OnDelete: sql.ForeignKeyReferentialAction(k.OnDelete),
			IsResolved: resolved,
		})
	}
	return keys, nil
}

// CreateIndexForForeignKey adds the index that a key needs.
func (t *Table) CreateIndexForForeignKey(ctx *sql.Context, index sql.IndexDef) error {
	if err := t.ownedBeforeReading(ctx); err != nil { // or the index would be built twice
		return err
	}
	return t.CreateIndex(ctx, index)
}

// AddForeignKey stores a key that the engine has tried on the rows.
func (t *Table) AddForeignKey(ctx *sql.Context, key sql.ForeignKeyConstraint) error {
	if err := t.ownedBeforeReading(ctx); err != nil {
		return err
	}
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	if parent, ok := schema.Find[*schema.Table](s, key.ParentDatabase, key.ParentTable); ok && !parent.Maintenance.Retention.IsZero() {
		return sqlerr.New(sqlerr.WrongArguments, "A foreign key cannot refer to %s, whose retention would remove the parents", parent.FullName())
	}
	taken := func(name string) bool {
		_, exists := schema.Find[*schema.ForeignKey](s, t.Definition().Database, name)
		return exists
	}
	if key.Name == "" {
		key.Name = unusedName(t.Definition().Name+"_ibfk_", taken)
	} else if taken(key.Name) {
		return sql.ErrForeignKeyDuplicateName.New(key.Name)
	}
	return a.putForeignKey(ctx, key)
}

func (a *Access) putForeignKey(ctx context.Context, k sql.ForeignKeyConstraint) error {
	record := &schema.ForeignKey{
		Name: k.Name, Database: k.Database, Table: k.Table, Columns: k.Columns,
		ParentDatabase: k.ParentDatabase, ParentTable: k.ParentTable, ParentColumns: k.ParentColumns,
		OnUpdate: string(k.OnUpdate), OnDelete: string(k.OnDelete),
	}
	if err := a.touchRelatives(ctx, record); err != nil {
		return err
	}
	return a.put(ctx, record)
}

func (a *Access) touchRelatives(ctx context.Context, k *schema.ForeignKey) error {
	if err := a.touchTable(ctx, k.ParentDatabase, k.ParentTable); err != nil {
		return err
	}
	return a.touchTable(ctx, k.Database, k.Table)
}

// DropForeignKey removes a key.
func (t *Table) DropForeignKey(ctx *sql.Context, name, _, _ string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	record, ok := schema.Find[*schema.ForeignKey](s, t.Definition().Database, name)
	if !ok || !t.isNamed(record.Database, record.Table) {
		return sql.ErrForeignKeyNotFound.New(name, t.Name())
	}
	if err := a.touchRelatives(ctx, record); err != nil {
		return err
	}
	return a.remove(ctx, record)
}

// UpdateForeignKey follows the renaming of a table or a column.
func (t *Table) UpdateForeignKey(ctx *sql.Context, name string, key sql.ForeignKeyConstraint) error {
	if err := t.DropForeignKey(ctx, name, "", ""); err != nil {
		return err
	}
	a, err := AccessOf(ctx)
	if err != nil {
		return err
	}
	return a.putForeignKey(ctx, key)
}

// GetForeignKeyEditor returns an editor that can also look for a row's relatives.
func (t *Table) GetForeignKeyEditor(*sql.Context) sql.ForeignKeyEditor {
	return relativeEditor{t.upserter()}
}

type relativeEditor struct{ *editor }

func (e relativeEditor) GetIndexes(ctx *sql.Context) ([]sql.Index, error) {
	return e.table.GetIndexes(ctx)
}

func (e relativeEditor) PreciseMatch() bool { return true }

func (e relativeEditor) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable {
	relative := *e.table.mention
	relative.OwnWrites, relative.Role = true, table.Child
	return &Table{mention: &relative}
}

// SetReferenceCheck says that the table is read for a row's parent, not for its children.
func (t *Table) SetReferenceCheck() error {
	t.Role = table.Parent
	return nil
}
