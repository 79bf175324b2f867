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

	privileges mysql_db.PrivilegeSet
}

// Sees reports whether the viewer may see the work of owner.
func (v Viewer) Sees(owner kill.Account) bool { return v.SeesAll || v.Account == owner }

// Has reports whether the viewer has a privilege on a table, or on a database if table is empty.
func (v Viewer) Has(privilege sql.PrivilegeType, database, table string) bool {
	p := v.privileges
	return p.Has(sql.PrivilegeType_Super) || p.Has(privilege) || p.Database(database).Has(privilege) ||
		p.Database(database).Table(table).Has(privilege)
}

// Viewer returns what the session's account may see and kill.
func (s *Session) Viewer() Viewer {
	return newViewer(s.Account(), s.privileges(s.newContext(context.Background())))
}

// Viewer returns what an account may see and kill.
func (e *Engine) Viewer(account kill.Account) Viewer {
	session := sql.NewBaseSessionWithClientServer("", sql.Client{User: account.User, Address: account.Host}, 0)
	ctx := sql.NewContext(context.Background(), sql.WithSession(session), ownCaches)
	return newViewer(account, e.Catalog.Accounts().Grants.UserActivePrivilegeSet(ctx))
}

func newViewer(account kill.Account, privileges mysql_db.PrivilegeSet) Viewer {
	super := privileges.Has(sql.PrivilegeType_Super)
	return Viewer{
		Account:  account,
		SeesAll:  super || privileges.Has(sql.PrivilegeType_Process),
		KillsAll: super || privileges.HasDynamic("connection_admin"),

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

func (s *Session) privileges(ctx *sql.Context) mysql_db.PrivilegeSet {
	return s.engine.Catalog.Accounts().Grants.UserActivePrivilegeSet(ctx)
}

// Require fails unless the account has a privilege on a table, or on a database if table is empty.
func (st *Statement) Require(privilege sql.PrivilegeType, database, table string) error {
	if st.session.Viewer().Has(privilege, database, table) {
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

// RequireGlobal fails unless the account has SUPER or one of the other privileges.
func (st *Statement) RequireGlobal(others ...string) error {
	privileges := st.session.privileges(st.ctx)
	for _, name := range append(others, "SUPER") {
		if static, ok := sql.PrivilegeTypeFromString(name); ok && privileges.Has(static) || privileges.HasDynamic(name) {
			return nil
		}
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need (at least one of) the %s privilege(s) for this operation",
		strings.Join(append(others, "SUPER"), " or "))
}
