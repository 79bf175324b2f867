package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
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
		if common == nil && st.isTemporary(name) {
			err = sqlerr.New(sqlerr.NotSupported, "View '%s' cannot be read while a temporary table hides its table '%s': give that another name", view.Name, name.Name)
		}
	})
	if err != nil {
		return err
	}
	if st.explains && cmp.Or(st.Require(sql.PrivilegeType_ShowView, view.Database, view.Name), st.authorize(stmt, query)) != nil {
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
		if as, err = s.definerAuthority(view.Definer); err != nil {
			return err
		}
	} else if last > 0 {
		as = st.views[last-1].as
	}
	if !slices.Contains(st.viewReaders, as) {
		st.viewReaders = append(st.viewReaders, as)
	}
	st.views[last].as, s.acting = as, as // not actAs, as the planner has its own reasons to see everything here
	defer func() { s.acting = reader }()
	if err = st.authorize(stmt, spec.ViewExpr); sqlerr.Is(err, sqlerr.TableAccessDenied) {
		return sqlerr.New(sqlerr.InvalidView, "View '%s.%s' reads a table that %s may not read", view.Database, view.Name, st.who())
	}
	return err
}

// restoreDatabase takes back the current database that mendView may have lent the planner.
func (s *Session) restoreDatabase() { s.BaseSession.SetCurrentDatabase(*s.database.Load()) }

// isOpenSchema reports whether every account may read a schema, and sees in it what is its own.
func isOpenSchema(name string) bool {
	return strings.EqualFold(name, SystemSchema) || strings.EqualFold(name, sql.InformationSchemaDatabaseName)
}

// alteredView returns what an ALTER VIEW changes, and nil for any other statement. The engine is given it as CREATE OR REPLACE.
func (st *Statement) alteredView(stmt *parse.Statement, name ast.TableName) (*schema.View, error) {
	if !stmt.Begins("ALTER") {
		return nil, nil
	}
	stored, err := st.access.Schema(st.ctx)
	if err != nil {
		return nil, err
	}
	database := cmp.Or(name.DbQualifier.String(), st.session.GetCurrentDatabase())
	view, exists := schema.Find[*schema.View](stored, database, name.Name.String())
	if !exists {
		return nil, sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database, name.Name)
	}
	return view, nil
}

// keepSecurity leaves a view that is read as its invoker so, unless the ALTER VIEW says otherwise.
func (st *Statement) keepSecurity(stmt *parse.Statement, create *plan.CreateView) error {
	old, err := st.alteredView(stmt, ast.TableName{DbQualifier: ast.NewTableIdent(create.Database().Name()), Name: ast.NewTableIdent(create.Name)})
	if old == nil || create.Security != "" {
		return err
	}
	before, _ := splitAtView(old.Create)
	if (&parse.Statement{Text: before}).Has("SECURITY", "INVOKER") {
		head, rest := splitAtView(create.CreateViewString)
		create.CreateViewString = head + "SQL SECURITY INVOKER " + rest
	}
	return nil
}

func splitAtView(create string) (options, rest string) {
	lexer := syntax.NewLexer(create, syntax.Mode{})
	token := lexer.Next()
	for token.Kind != syntax.EOF && !token.Is("VIEW") {
		token = lexer.Next()
	}
	return create[:token.Start], create[token.Start:]
}
