package exec

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/kill"
)

// The engine keeps a set of privileges too, by which it hides databases and tables. It is lent
// ours, as it would take an account for any other of that name whose host is a wider pattern.

// Account returns whose privileges the session has at the moment. Only its own goroutine may ask.
func (s *Session) Account() kill.Account { return s.acting.Account() }

// actAs gives the session an authority, and returns the one that it had.
func (s *Session) actAs(a *account.Authority) (before *account.Authority) {
	before, s.acting = s.acting, a
	s.SetClient(sql.Client{User: a.Account().User, Address: a.Account().Host, Capabilities: s.Client().Capabilities})
	s.guard()
	return before
}

// SetPrivilegeSet keeps our privileges when the engine has read its own from a new version of the grants.
func (s *Session) SetPrivilegeSet(privileges sql.PrivilegeSet, version uint64) {
	if ours, known := s.GetPrivilegeSet(); version != known && ours != nil {
		privileges = ours
	}
	s.BaseSession.SetPrivilegeSet(privileges, version)
}

func (s *Session) lend(privileges mysql_db.PrivilegeSet) {
	_, version := s.GetPrivilegeSet()
	s.BaseSession.SetPrivilegeSet(privileges, version)
}

// guard has the engine hide what the session has no privilege on.
func (s *Session) guard() { s.lend(s.acting.Privileges().PrivilegeSet) }

// seesEverything is never changed.
var seesEverything = mysql_db.NewPrivilegeSetWithAllPrivileges()

// unguard lets the planner find what a statement does not name, such as a foreign key's other table.
func (s *Session) unguard() { s.lend(seesEverything) }

// guardAfresh is guard for the start of a statement, when the grants may have changed.
func (s *Session) guardAfresh(ctx *sql.Context) {
	s.guard()
	s.engine.Catalog.Accounts().Grants.UserActivePrivilegeSet(ctx) // the first answer of a version is the engine's own
}

func privilegesIn(ctx context.Context) account.Privileges {
	if q, ok := ctx.Value(queryKey{}).(*query); ok {
		return q.session.acting.Privileges()
	}
	return account.Shared()
}

// Viewer returns what the session's account may see and kill.
func (s *Session) Viewer() account.Viewer { return s.acting.Viewer() }

// Viewer returns what an account may see and kill.
func (e *Engine) Viewer(who kill.Account) account.Viewer {
	a, _ := account.AuthorityOf(e.Catalog.Accounts(), who.User, who.Host)
	return a.Viewer()
}

// ViewerOf returns the viewer of the statement that ctx belongs to.
func ViewerOf(ctx *sql.Context) account.Viewer {
	if s, ok := ctx.Session.(*Session); ok {
		return s.Viewer()
	}
	return account.Viewer{}
}

// Acting returns whose privileges the statement has at the moment.
func (st *Statement) Acting() *account.Authority { return st.session.acting }

// Require fails unless the account has a privilege on a table, or on a database if table is empty.
func (st *Statement) Require(privilege sql.PrivilegeType, database, table string) error {
	return st.session.acting.Require(privilege, database, table)
}

// Authorize checks the privileges that a part of a statement needs.
func (st *Statement) Authorize(stmt *parse.Statement, tree ast.SQLNode) error {
	return account.Authorize(st, stmt, tree)
}
