package exec

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

var noCheck = ast.AuthInformation{AuthType: ast.AuthType_IGNORE}

// mendView gives a view that the planner has just fetched and parsed the
// meaning that it had when it was made. The engine would check its tables
// against the reader's privileges, and in the reader's current database.
func (st *Statement) mendView(ddl *ast.DDL) error {
	view := st.access.LastView()
	if view == nil {
		return nil
	}
	ddl.Auth, ddl.ViewSpec.ViewName.DbQualifier = noCheck, ast.NewTableIdent(view.Database)
	if s := st.session; s.GetCurrentDatabase() == "" { // without one the engine reads no view at all
		s.BaseSession.SetCurrentDatabase(sql.InformationSchemaDatabaseName)
	}
	var tables []*ast.AliasedTableExpr
	common := map[string]bool{}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch node := node.(type) {
		case *ast.CommonTableExpr:
			common[strings.ToLower(node.As.String())] = true
		case *ast.AliasedTableExpr:
			tables = append(tables, node)
		}
		parse.EachChild(node, visit)
		return nil
	}
	visit(ddl.ViewSpec.ViewExpr)
	definer := st.session.engine.Viewer(kill.Account{User: view.DefinerUser, Host: view.DefinerHost})
	for _, table := range tables {
		name, isNamed := table.Expr.(ast.TableName)
		if !isNamed || name.DbQualifier.IsEmpty() && (common[strings.ToLower(name.Name.String())] || strings.EqualFold(name.Name.String(), "dual")) {
			continue
		}
		database := cmp.Or(name.DbQualifier.String(), view.Within, view.Database)
		name.DbQualifier = ast.NewTableIdent(database)
		table.Expr, table.Auth.TargetNames = name, []string{database, name.Name.String()}
		if hiding, _ := st.findTable(name); hiding != nil && hiding.IsTemporary() { // any error comes again when it is bound
			return sqlerr.New(sqlerr.NotSupported, "View '%s' cannot be read while a temporary table hides its table '%s': give that another name", view.Name, name.Name)
		}
		if strings.EqualFold(ddl.ViewSpec.Security, "invoker") || isOpenSchema(database) {
			continue
		}
		if table.Auth = noCheck; !definer.Has(sql.PrivilegeType_Select, database, name.Name.String()) {
			return errDefinerLacks(view)
		}
	}
	return nil
}

// restoreDatabase takes back the current database that mendView may have lent the planner.
func (s *Session) restoreDatabase() { s.BaseSession.SetCurrentDatabase(*s.database.Load()) }

// isOpenSchema reports whether every account may read a schema, and sees in it what is its own.
func isOpenSchema(name string) bool {
	return strings.EqualFold(name, SystemSchema) || strings.EqualFold(name, sql.InformationSchemaDatabaseName)
}

func errDefinerLacks(view *schema.View) error {
	return sqlerr.New(sqlerr.InvalidView, "View '%s.%s' reads a table that its definer, %s@%s, may no longer read",
		view.Database, view.Name, view.DefinerUser, view.DefinerHost)
}
