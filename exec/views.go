package exec

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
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
	walkSelect(ddl.ViewSpec.ViewExpr, func(node ast.SQLNode) {
		switch node := node.(type) {
		case *ast.CommonTableExpr:
			common[strings.ToLower(node.As.String())] = true
		case *ast.AliasedTableExpr:
			tables = append(tables, node)
		}
	})
	definer := st.session.engine.Viewer(kill.Account{User: view.DefinerUser, Host: view.DefinerHost})
	for _, table := range tables {
		name, isNamed := table.Expr.(ast.TableName)
		if !isNamed || name.DbQualifier.IsEmpty() && (common[strings.ToLower(name.Name.String())] || strings.EqualFold(name.Name.String(), "dual")) {
			continue
		}
		database := cmp.Or(name.DbQualifier.String(), view.Within, view.Database)
		name.DbQualifier = ast.NewTableIdent(database)
		table.Expr, table.Auth.TargetNames = name, []string{database, name.Name.String()}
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

// walkSelect visits every node of a SELECT. The parser's own walk leaves out WITH.
func walkSelect(root ast.SQLNode, visit func(ast.SQLNode)) {
	seen := map[*ast.CommonTableExpr]bool{}
	var walk ast.Visit
	walk = func(node ast.SQLNode) (bool, error) {
		visit(node)
		var with *ast.With
		switch node := node.(type) {
		case *ast.Select:
			with = node.With
		case *ast.SetOp:
			with = node.With
		}
		for i := 0; with != nil && i < len(with.Ctes); i++ {
			if cte := with.Ctes[i]; !seen[cte] {
				seen[cte] = true
				visit(cte)
				_ = ast.Walk(walk, cte.Expr) // the visitor returns no error
			}
		}
		return true, nil
	}
	_ = ast.Walk(walk, root)
}
