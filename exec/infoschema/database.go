// Package infoschema is information_schema and the SHOW statements that read it,
// with MySQL's columns, types and values. The engine's own have wrong lengths,
// keys and defaults, and show estimates for row counts. It serves the server and
// is not a supported API.
package infoschema

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/information_schema"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// Sources are what the tables read, beside the statement's own schema.
type Sources struct {
	Catalog   *analyzer.Catalog
	Watermark func() tso.TSO
	// Bind binds a query, whatever the session's privileges.
	Bind func(ctx *sql.Context, text string) (*plan.Statement, error)
	// Privileges returns those that a statement has.
	Privileges func(context.Context) account.Privileges
	// Status returns the values of SHOW STATUS.
	Status func(*sql.Context) map[string]string
}

// Database is information_schema: our tables, and the engine's for the rest.
type Database struct {
	sql.Database
	sources Sources
	own     map[string]*definition
}

// New returns a database to take the place of the one in sources.Catalog.
func New(sources Sources) *Database {
	d := &Database{Database: sources.Catalog.InfoSchema, sources: sources, own: map[string]*definition{}}
	for _, def := range []*definition{
		schemata, tables, views, columns, statistics, tableConstraints, keyColumnUsage,
		referentialConstraints, checkConstraints, triggers, routines, parameters,
	} {
		d.own[def.name] = def
	}
	return d
}

// GetTableInsensitive returns a table for one mention of it in a statement.
func (d *Database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	if def, ok := d.own[strings.ToUpper(name)]; ok {
		return &table{definition: def, sources: &d.sources}, true, nil
	}
	found, ok, err := d.Database.GetTableInsensitive(ctx, name)
	if shared, isShared := found.(*information_schema.InformationSchemaTable); isShared {
		private := *shared // the engine writes to the table that it is given
		if private.TableName == information_schema.EventsTableName {
			private.Reader = nil // there are none, which the engine takes for an error
		}
		return &private, true, nil
	}
	return found, ok, err
}

// GetTableNames returns the names in upper case, as MySQL has them.
func (d *Database) GetTableNames(ctx *sql.Context) ([]string, error) {
	names, err := d.Database.GetTableNames(ctx)
	for i, name := range names {
		names[i] = strings.ToUpper(name)
	}
	return names, err
}
