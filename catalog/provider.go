package catalog

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

var _ sql.CollatedDatabaseProvider = (*Catalog)(nil)

// Database returns a stored database, named in any case.
func (c *Catalog) Database(ctx *sql.Context, name string) (sql.Database, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	database, err := a.StoredDatabase(ctx, name)
	if err != nil {
		return nil, err
	}
	return database, nil
}

// StoredDatabase returns a database, whatever the account may see.
func (a *Access) StoredDatabase(ctx context.Context, name string) (*Database, error) {
	s, err := a.Schema(ctx)
	if err != nil {
		return nil, err
	}
	record, ok := schema.Find[*schema.Database](s, name, "")
	if !ok {
		return nil, sql.ErrDatabaseNotFound.New(name)
	}
	return &Database{record: record}, nil
}

// HasDatabase reports whether Database would find name.
func (c *Catalog) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := c.Database(ctx, name)
	return err == nil
}

// AllDatabases returns the stored databases by name. An error is left in the Access.
func (c *Catalog) AllDatabases(ctx *sql.Context) []sql.Database {
	_, s, err := schemaOf(ctx)
	if err != nil {
		return nil
	}
	var all []sql.Database
	for record := range schema.All[*schema.Database](s) {
		all = append(all, &Database{record: record})
	}
	return all
}

// CreateDatabase creates a database with the default collation.
func (c *Catalog) CreateDatabase(ctx *sql.Context, name string) error {
	return c.CreateCollatedDatabase(ctx, name, sql.Collation_Default)
}

// CreateCollatedDatabase creates a database.
func (c *Catalog) CreateCollatedDatabase(ctx *sql.Context, name string, collation sql.CollationID) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if c.HasDatabase(ctx, name) {
		return sql.ErrDatabaseExists.New(name)
	}
	a, err := AccessOf(ctx)
	if err != nil {
		return err
	}
	return a.put(ctx, &schema.Database{Name: name, Collation: collation.Name()})
}

// DropDatabase removes a database and all that is in it.
func (c *Catalog) DropDatabase(ctx *sql.Context, name string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	record, ok := schema.Find[*schema.Database](s, name, "")
	if !ok {
		return sql.ErrDatabaseNotFound.New(name)
	}
	if err := a.own(ctx, record); err != nil {
		return err
	}
	if c.dependents != nil {
		if err := c.dependents.DropDatabase(ctx, name); err != nil {
			return err
		}
	}
	for view := range schema.In[*schema.View](s, name) {
		if err := a.dropView(ctx, view); err != nil {
			return err
		}
	}
	for _, record := range slices.Concat(
		records(schema.In[*schema.Procedure](s, name)), records(schema.In[*schema.ForeignKey](s, name)),
	) {
		if err := a.remove(ctx, record); err != nil {
			return err
		}
	}
	for def := range schema.In[*schema.Table](s, name) {
		if err := a.dropTable(ctx, def); err != nil {
			return err
		}
	}
	return a.remove(ctx, record)
}

// own locks a database against anything being made in it, and restarts the
// statement if the schema has changed at all, as something may have been.
func (a *Access) own(ctx context.Context, database *schema.Database) error {
	if err := a.claim(ctx, schema.KeyFor(database), lock.X); err != nil {
		return err
	}
	return a.Fail(a.Statement.Validate(ctx, schema.VersionKey))
}

func records[R schema.Record](typed iter.Seq[R]) (all []schema.Record) {
	for record := range typed {
		all = append(all, record)
	}
	return all
}

// CheckName refuses what MySQL refuses as the name of an object.
func CheckName(name string) error {
	const maxLen = 64
	switch {
	case utf8.RuneCountInString(name) > maxLen:
		return sqlerr.New(sqlerr.NameTooLong, "Identifier name '%s' is too long: the most is %d characters", name, maxLen)
	case name == "" || strings.HasSuffix(name, " ") || strings.ContainsRune(name, 0) || !utf8.ValidString(name):
		return sqlerr.New(sqlerr.WrongName, "Incorrect name %q", name)
	}
	return nil
}
