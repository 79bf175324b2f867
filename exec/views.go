package exec

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// mendView gives a view that the planner has just entered the meaning that it had when it was made,
// and checks its privileges. The engine would look for its tables in the reader's current database.
func (st *Statement) mendView(stmt *parse.Statement, ddl *ast.DDL) (err error) {
	s, view := st.session, st.access.LastView()
	if view == nil {
		return nil
	}
	ddl.ViewSpec.ViewName.DbQualifier = ast.NewTableIdent(view.Database)
	if s.GetCurrentDatabase() == "" { // without one the engine reads no view at all
		s.BaseSession.SetCurrentDatabase(sql.InformationSchemaDatabaseName)
	}
	query := ddl.ViewSpec.ViewExpr
	parse.Qualify(query, cmp.Or(view.Within, view.Database))
	parse.EachTable(query, func(_ *ast.AliasedTableExpr, name ast.TableName, common *ast.CommonTableExpr) {
		if common == nil && account.IsTemporary(st, name) {
			err = sqlerr.New(sqlerr.NotSupported, "View '%s' cannot be read while a temporary table hides its table '%s': give that another name", view.Name, name.Name)
		}
	})
	if err != nil {
		return err
	}
	if st.checks.Explains && cmp.Or(st.Require(sql.PrivilegeType_ShowView, view.Database, view.Name), st.Authorize(stmt, query)) != nil {
		return sqlerr.New(sqlerr.ExplainDenied, "EXPLAIN/SHOW can not be issued; lacking privileges for underlying table")
	}
	return st.authorizeView(view, stmt, ddl.ViewSpec)
}

// authorizeView checks the query of the innermost view as its definer, or else as whoever reads the view.
func (st *Statement) authorizeView(view *schema.View, stmt *parse.Statement, spec *ast.ViewSpec) (err error) {
	s, last := st.session, len(st.views)-1
	reader := s.acting
	as := reader
	if !strings.EqualFold(spec.Security, "invoker") {
		if as, err = s.definers.Of(s.acting, view.Definer); err != nil {
			return err
		}
	} else if last > 0 {
		as = st.views[last-1].as
	}
	st.checks.ReadsViewAs(as)
	st.views[last].as, s.acting = as, as // not actAs, as the planner has its own reasons to see everything here
	defer func() { s.acting = reader }()
	if err = st.Authorize(stmt, spec.ViewExpr); sqlerr.Is(err, sqlerr.TableAccessDenied) {
		return sqlerr.New(sqlerr.InvalidView, "View '%s.%s' reads a table that %s may not read", view.Database, view.Name, st.Acting())
	}
	return err
}

// restoreDatabase takes back the current database that mendView may have lent the planner.
func (s *Session) restoreDatabase() { s.BaseSession.SetCurrentDatabase(*s.database.Load()) }
