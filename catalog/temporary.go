package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Temporary is one session's temporary tables. Their definitions are here, and
// their rows in the store like any others. The zero value has none.
type Temporary struct{ tables *schema.Schema }

var (
	_ sql.TemporaryTableCreator  = (*Database)(nil)
	_ sql.TemporaryTableDatabase = (*Database)(nil)
)

// maxTemporary bounds the definitions that one session keeps in memory.
const maxTemporary = 1000

var noTables = schema.Empty()

func (a *Access) temporaryTables() *schema.Schema {
	switch {
	case a.draft.temporary != nil:
		return a.draft.temporary
	case a.Temporary.tables != nil:
		return a.Temporary.tables
	}
	return noTables
}

// IsTemporary reports whether the session has a temporary table of that name.
func (a *Access) IsTemporary(database, name string) bool {
	_, found := schema.Find[*schema.Table](a.temporaryTables(), database, name)
	return found
}

// CreateTemporaryTable creates a table that only its session sees.
func (d *Database) CreateTemporaryTable(ctx *sql.Context, name string, columns sql.PrimaryKeySchema, collation sql.CollationID) error {
	a, err := AccessOf(ctx)
	if err != nil {
		return err
	}
	if a.Txn.Options().ReadOnly {
		return txn.ErrReadOnly
	}
	if err := CheckName(name); err != nil {
		return err
	}
	def, err := a.defineTable(ctx, d.Name(), name, columns, nil, collation)
	if err != nil {
		return err
	}
	return a.putTemporary(nil, def)
}

func (a *Access) putTemporary(before, after *schema.Table) error {
	tables := a.temporaryTables()
	if before != nil {
		tables = tables.With(schema.Change{Key: schema.KeyFor(before)})
	}
	if _, exists := schema.Find[*schema.Table](tables, after.Database, after.Name); exists {
		return sql.ErrTableAlreadyExists.New(after.Name)
	}
	if len(slices.Collect(schema.All[*schema.Table](tables))) >= maxTemporary {
		return sqlerr.New(sqlerr.TooManyTables, "A session can have at most %d temporary tables: drop some", maxTemporary)
	}
	a.draft.temporary = tables.With(schema.Change{Key: schema.KeyFor(after), Record: after})
	return nil
}

func (a *Access) dropTemporary(ctx context.Context, def *schema.Table) {
	a.draft.temporary = a.temporaryTables().With(schema.Change{Key: schema.KeyFor(def)})
	for _, space := range def.Spaces() {
		a.DropSpace(ctx, space)
	}
}

// GetAllTemporaryTables returns the session's temporary tables in this database.
func (d *Database) GetAllTemporaryTables(ctx *sql.Context) ([]sql.Table, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	var tables []sql.Table
	for def := range schema.In[*schema.Table](a.temporaryTables(), d.Name()) {
		table, err := a.newTable(def, true)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// DropTemporary removes the tables of a session that has ended.
func (c *Catalog) DropTemporary(t *Temporary) {
	if t.tables == nil {
		return
	}
	for def := range schema.All[*schema.Table](t.tables) {
		c.Tables.DiscardSpaces(def.Spaces())
		c.sequences.Forget(sequenceKey(def.Sequence))
	}
	c.setTemporary(t, nil)
}

// IsEmpty reports whether the session has none.
func (t *Temporary) IsEmpty() bool {
	for range schema.All[*schema.Table](cmp.Or(t.tables, noTables)) {
		return false
	}
	return true
}
