package exec

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Viewer is an account looking at running work.
type Viewer struct {
	Account  kill.Account
	SeesAll  bool // PROCESS
	KillsAll bool // SUPER or CONNECTION_ADMIN
}

// Sees reports whether the viewer may see the work of owner.
func (v Viewer) Sees(owner kill.Account) bool { return v.SeesAll || v.Account == owner }

// Viewer returns what the session's account may see and kill.
func (s *Session) Viewer() Viewer {
	privileges := s.privileges(s.newContext(context.Background()))
	super := privileges.Has(sql.PrivilegeType_Super)
	return Viewer{
		Account:  s.Account(),
		SeesAll:  super || privileges.Has(sql.PrivilegeType_Process),
		KillsAll: super || privileges.HasDynamic("connection_admin"),
	}
}

// ViewerOf returns the viewer of the statement that ctx belongs to.
func ViewerOf(ctx *sql.Context) Viewer {
	if s, ok := ctx.Session.(*Session); ok {
		return s.Viewer()
	}
	return Viewer{}
}

func (s *Session) privileges(ctx *sql.Context) mysql_db.PrivilegeSet {
	return s.engine.Catalog.Accounts().Grants.UserActivePrivilegeSet(ctx)
}

// HasPrivilege reports whether the account of a statement has a privilege on a
// table, or on a database if table is empty.
func HasPrivilege(ctx *sql.Context, privilege sql.PrivilegeType, database, table string) bool {
	s, ok := ctx.Session.(*Session)
	subject := sql.PrivilegeCheckSubject{Database: database, Table: table}
	return ok && s.engine.Catalog.Accounts().Grants.UserHasPrivileges(ctx, sql.NewPrivilegedOperation(subject, privilege))
}

// Require fails unless HasPrivilege holds.
func (st *Statement) Require(privilege sql.PrivilegeType, database, table string) error {
	if HasPrivilege(st.ctx, privilege, database, table) {
		return nil
	}
	account := st.session.Account()
	if table == "" {
		return sqlerr.New(sqlerr.DatabaseAccessDenied, "Access denied for user '%s'@'%s' to database '%s': it needs the %s privilege",
			account.User, account.Host, database, privilege)
	}
	return sqlerr.New(sqlerr.TableAccessDenied, "%s command denied to user '%s'@'%s' for table '%s'",
		privilege, account.User, account.Host, table)
}

// requireGlobal fails unless the account has SUPER or one of the other privileges.
func (st *Statement) requireGlobal(others ...string) error {
	privileges := st.session.privileges(st.ctx)
	for _, name := range append(others, "SUPER") {
		if static, ok := sql.PrivilegeTypeFromString(name); ok && privileges.Has(static) || privileges.HasDynamic(name) {
			return nil
		}
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need (at least one of) the %s privilege(s) for this operation",
		strings.Join(append(others, "SUPER"), " or "))
}
