package catalog

import (
	"context"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// Database is a stored database.
type Database struct{ record *schema.Database }

var (
	_ sql.CollatedDatabase    = (*Database)(nil)
	_ sql.TableCreator        = (*Database)(nil)
	_ sql.IndexedTableCreator = (*Database)(nil)
	_ sql.TableDropper        = (*Database)(nil)
	_ sql.TableRenamer        = (*Database)(nil)
)

// Name returns the name as it was created.
func (d *Database) Name() string { return d.record.Name }

// GetCollation returns the default collation of new tables.
func (d *Database) GetCollation(*sql.Context) sql.CollationID {
	return collationNamed(d.record.Collation)
}

// DatabaseCollation returns that of a database. It checks no privilege.
func (a *Access) DatabaseCollation(ctx context.Context, database string) (sql.CollationID, error) {
	s, err := a.Schema(ctx)
	if err != nil {
		return 0, err
	}
	record, ok := schema.Find[*schema.Database](s, database, "")
	if !ok {
		return 0, sql.ErrDatabaseNotFound.New(database)
	}
	return collationNamed(record.Collation), nil
}

// SetCollation changes the default collation of new tables.
func (d *Database) SetCollation(ctx *sql.Context, collation sql.CollationID) error {
	a, err := AccessOf(ctx)
	if err != nil {
		return err
	}
	d.record = &schema.Database{Name: d.Name(), Collation: collation.Name()}
	return a.put(ctx, d.record)
}

func collationNamed(name string) sql.CollationID {
	if collation, err := sql.ParseCollation("", name, false); err == nil {
		return collation
	}
	return sql.Collation_Default
}

// GetTableInsensitive returns a table for one mention of it in a statement.
func (d *Database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, false, err
	}
	table, err := a.Table(ctx, d.Name(), name)
	if table == nil {
		return nil, false, err
	}
	if a.named != nil {
		a.named.Tables = append(a.named.Tables, table)
	}
	return table, true, nil
}

// Table returns a table, or nil if there is none. It checks no privilege.
func (a *Access) Table(ctx context.Context, database, name string) (*Table, error) {
	if def, ok := schema.Find[*schema.Table](a.temporaryTables(), database, name); ok {
		return a.newTable(def, true)
	}
	s, err := a.Schema(ctx)
	if err != nil {
		return nil, err
	}
	if def, ok := schema.Find[*schema.Table](s, database, name); ok {
		return a.newTable(def, false)
	}
	return nil, nil
}

// GetTableNames returns the names of the stored tables, in order.
func (d *Database) GetTableNames(ctx *sql.Context) ([]string, error) {
	return list(ctx, d, func(t *schema.Table) string { return t.Name })
}

// list returns a database's records of one type, converted.
func list[R schema.Record, T any](ctx context.Context, d *Database, convert func(R) T) ([]T, error) {
	_, s, err := schemaOf(ctx)
	if err != nil {
		return nil, err
	}
	var all []T
	for record := range schema.In[R](s, d.Name()) {
		all = append(all, convert(record))
	}
	return all, nil
}

// CreateTable creates a table whose primary key, if any, holds whole columns.
func (d *Database) CreateTable(ctx *sql.Context, name string, columns sql.PrimaryKeySchema, collation sql.CollationID, comment string) error {
	return d.CreateIndexedTable(ctx, name, columns, sql.IndexDef{}, collation, comment)
}

// CreateIndexedTable creates a table.
func (d *Database) CreateIndexedTable(ctx *sql.Context, name string, columns sql.PrimaryKeySchema, primary sql.IndexDef, collation sql.CollationID, comment string) error {
	a, err := d.claimName(ctx, name)
	if err != nil {
		return err
	}
	def, err := a.defineTable(ctx, d.Name(), name, columns, primary.Columns, collation)
	if err != nil {
		return err
	}
	def.Comment = comment
	if err := a.put(ctx, def); err != nil {
		return err
	}
	a.MarkOwned(def.ID) // nobody else has seen it
	return a.HoldTable(ctx, def, lock.X)
}

func (a *Access) defineTable(ctx context.Context, database, name string, columns sql.PrimaryKeySchema, key []sql.IndexColumn, collation sql.CollationID) (*schema.Table, error) {
	space, err := a.newSpace(ctx)
	if err != nil {
		return nil, err
	}
	def := &schema.Table{
		ID: codec.TableID(space), Database: database, Name: name, Collation: collation.Name(), Created: time.Now().UTC(),
		Primary:  schema.Index{Name: schema.PrimaryName, Space: space, Unique: true},
		Sequence: schema.Sequence{ID: uint64(space), Start: 1},
	}
	if err := setColumns(def, columns, key, nil); err != nil {
		return nil, err
	}
	pinDefaults(def, a.Zone)
	a.catalog.Tables.Created(def)
	return def, nil
}

// claimName makes sure that a table or view can be given a name.
func (d *Database) claimName(ctx context.Context, name string) (*Access, error) {
	a, s, err := d.enter(ctx, name)
	if err != nil {
		return nil, err
	}
	// Tables and views share their names, so both lock the table's key.
	if err := a.claim(ctx, schema.KeyOf[*schema.Table](d.Name(), name), lock.X); err != nil {
		return nil, err
	}
	if err := a.verifyRecord(ctx, schema.KeyOf[*schema.View](d.Name(), name)); err != nil {
		return nil, err
	}
	_, isTable := schema.Find[*schema.Table](s, d.Name(), name)
	_, isView := schema.Find[*schema.View](s, d.Name(), name)
	if isTable || isView {
		return nil, sql.ErrTableAlreadyExists.New(name)
	}
	return a, nil
}

// enter keeps the database from being dropped while something is made in it.
func (d *Database) enter(ctx context.Context, newName string) (*Access, *schema.Schema, error) {
	if err := CheckName(newName); err != nil {
		return nil, nil, err
	}
	a, s, err := schemaOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	return a, s, a.HoldDatabase(ctx, d.Name())
}

// HoldDatabase keeps a database from being dropped until the transaction ends.
func (a *Access) HoldDatabase(ctx context.Context, name string) error {
	return a.claim(ctx, schema.KeyOf[*schema.Database](name, ""), lock.S)
}

// DropTable removes a table and its rows.
func (d *Database) DropTable(ctx *sql.Context, name string) error {
	a, table, err := d.existingTable(ctx, name)
	if err != nil {
		return err
	}
	if table.Temporary {
		a.dropTemporary(ctx, table.Definition())
		return nil
	}
	return a.dropTable(ctx, table.Definition())
}

func (a *Access) dropTable(ctx context.Context, def *schema.Table) error {
	if err := a.ownTable(ctx, def); err != nil {
		return err
	}
	if err := a.checkDependents(ctx, def, nil); err != nil {
		return err
	}
	for _, space := range def.Spaces() {
		a.DropSpace(ctx, space)
	}
	if err := a.dropSequence(def.Sequence); err != nil {
		return err
	}
	if err := a.dropTriggers(ctx, def); err != nil {
		return err
	}
	return a.remove(ctx, def)
}

func (a *Access) checkDependents(ctx context.Context, before, after *schema.Table) error {
	if a.catalog.dependents == nil {
		return nil
	}
	return a.catalog.dependents.CheckTableChange(ctx, before, after)
}

// RenameTable renames a table within its database.
func (d *Database) RenameTable(ctx *sql.Context, oldName, newName string) error {
	_, table, err := d.existingTable(ctx, oldName)
	if err != nil {
		return err
	}
	if !table.Temporary && !strings.EqualFold(oldName, newName) {
		if _, err := d.claimName(ctx, newName); err != nil {
			return err
		}
		if err := d.moveTriggers(ctx, oldName, newName); err != nil {
			return err
		}
	}
	return table.redefine(ctx, func(def *schema.Table) error {
		def.Name = newName
		return nil
	})
}

func (d *Database) existingTable(ctx context.Context, name string) (*Access, *Table, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	table, err := a.Table(ctx, d.Name(), name)
	if table == nil && err == nil {
		err = sql.ErrTableNotFound.New(name)
	}
	return a, table, err
}
