package rewrite

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// nameChanges renames the table of an incremental read, so that the planner takes
// no view or common table for it.
func nameChanges(table *ast.AliasedTableExpr) error {
	name, isNamed := table.Expr.(ast.TableName)
	if table.AsOf == nil || !isNamed || strings.HasSuffix(name.Name.String(), catalog.ChangesSuffix) {
		return nil
	}
	if call, ok := table.AsOf.Time.(*ast.FuncExpr); !ok || !call.Name.EqualString(parse.ChangesMarker) {
		return sqlerr.New(sqlerr.NotSupported, "AS OF is not supported: to read a table's changes, write %s@incr(...)", name.Name.String())
	}
	name.Name = ast.NewTableIdent(name.Name.String() + catalog.ChangesSuffix)
	table.Expr = name
	return nil
}

// changesAuthorizer sees through that name, where the engine looks at it again.
type changesAuthorizer struct{ sql.AuthorizationHandler }

func (a changesAuthorizer) CheckTable(ctx *sql.Context, state sql.AuthorizationQueryState, database, schema, table string) error {
	return a.AuthorizationHandler.CheckTable(ctx, state, database, schema, strings.TrimSuffix(table, catalog.ChangesSuffix))
}
