package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Viewer is an account looking at running work.
type Viewer struct {
	Account  kill.Account
	SeesAll  bool // PROCESS
	KillsAll bool // SUPER or CONNECTION_ADMIN

	privileges catalog.Privileges
}

// Sees reports whether the viewer may see the work of owner.
func (v Viewer) Sees(owner kill.Account) bool { return v.SeesAll || v.Account == owner }

// Has reports whether the viewer has a privilege on a table, or on a database if table is empty.
func (v Viewer) Has(privilege sql.PrivilegeType, database, table string) bool {
	return v.privileges.Allows(privilege, database, table)
}

// Viewer returns what the session's account may see and kill.
func (s *Session) Viewer() Viewer { return newViewer(s.Account(), s.privileges()) }

// Viewer returns what an account may see and kill.
func (e *Engine) Viewer(account kill.Account) Viewer {
	a, _ := e.authorityOf(account.User, account.Host)
	return newViewer(a.account, a.current(e.Catalog.Accounts()))
}

func newViewer(account kill.Account, privileges catalog.Privileges) Viewer {
	return Viewer{
		Account:  account,
		SeesAll:  privileges.Has(sql.PrivilegeType_Process),
		KillsAll: privileges.AllowsDynamic("connection_admin"),

		privileges: privileges,
	}
}

// ViewerOf returns the viewer of the statement that ctx belongs to.
func ViewerOf(ctx *sql.Context) Viewer {
	if s, ok := ctx.Session.(*Session); ok {
		return s.Viewer()
	}
	return Viewer{}
}

// Require fails unless the account has a privilege on a table, or on a database if table is empty.
func (st *Statement) Require(privilege sql.PrivilegeType, database, table string) error {
	if st.session.privileges().Allows(privilege, database, table) {
		return nil
	}
	return st.denied(privilege.String(), database, table)
}

func (st *Statement) denied(privilege, database, table string) error {
	if table == "" {
		return sqlerr.New(sqlerr.DatabaseAccessDenied, "Access denied for %s to database '%s': it needs the %s privilege", st.who(), database, privilege)
	}
	return sqlerr.New(sqlerr.TableAccessDenied, "%s command denied to %s for table '%s'", privilege, st.who(), table)
}

func (a *authority) deniedOnProcedure(privilege sql.PrivilegeType, database, name string) error {
	return sqlerr.New(sqlerr.RoutineAccessDenied, "%s command denied to %s for routine '%s.%s'", privilege, a, database, name)
}

func (st *Statement) who() string { return st.session.acting.String() }

// String names the authority in a refusal.
func (a *authority) String() string {
	if a.guess != nil {
		return "a program with no known definer (create it again)"
	}
	return "user '" + a.account.User + "'@'" + a.account.Host + "'"
}

// RequireGlobal fails unless the account has one of some privileges. Unless one of them is static, SUPER will do.
func (st *Statement) RequireGlobal(names ...string) error {
	privileges := st.session.privileges()
	needsSuper := true
	for _, name := range names {
		static, isStatic := sql.PrivilegeTypeFromString(name)
		if isStatic && privileges.Has(static) || privileges.HasDynamic(name) {
			return nil
		}
		needsSuper = needsSuper && !isStatic
	}
	if needsSuper {
		if privileges.Has(sql.PrivilegeType_Super) {
			return nil
		}
		names = append(slices.Clip(names), "SUPER")
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need (at least one of) the %s privilege(s) for this operation", strings.Join(names, " or "))
}
