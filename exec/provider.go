package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// provider is the catalog, with the system schema and our functions.
type provider struct {
	*catalog.Catalog
	system    sql.Database
	functions *function.Provider
}

// SetSystemSchema supplies the system views. Call it before the first statement.
func (e *Engine) SetSystemSchema(views sql.Database) { e.provider.system = views }

func (p *provider) isSystem(name string) bool {
	return p.system != nil && strings.EqualFold(name, account.SystemSchema)
}

func (p *provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if p.isSystem(name) {
		return p.system, nil
	}
	return p.Catalog.Database(ctx, name)
}

func (p *provider) HasDatabase(ctx *sql.Context, name string) bool {
	return p.isSystem(name) || p.Catalog.HasDatabase(ctx, name)
}

func (p *provider) AllDatabases(ctx *sql.Context) []sql.Database {
	all := p.Catalog.AllDatabases(ctx)
	if p.system != nil {
		all = append(all, p.system)
	}
	slices.SortFunc(all, func(a, b sql.Database) int { return strings.Compare(a.Name(), b.Name()) })
	return all
}

func (p *provider) DropDatabase(ctx *sql.Context, name string) error {
	if p.isSystem(name) || strings.EqualFold(name, "mysql") || strings.EqualFold(name, sql.InformationSchemaDatabaseName) {
		return sqlerr.New(sqlerr.DatabaseAccessDenied, "The system schema '%s' cannot be dropped", name)
	}
	return p.Catalog.DropDatabase(ctx, name)
}

func (p *provider) Function(ctx *sql.Context, schema, name string) (sql.Function, bool) {
	return p.functions.Function(ctx, schema, name)
}
