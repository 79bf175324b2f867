package exec

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/kill"
)

// authority is whose privileges a session's statements have: its own account's, or a stored program's definer's.
//
// The engine keeps a set of privileges too, by which it hides databases and tables. It is lent
// ours, as it would take an account for any other of that name whose host is a wider pattern.
type authority struct {
	account kill.Account
	// guess, unless nil, gives the privileges in place of the account's, for a program whose definer is unknown.
	guess func(*mysql_db.Reader) catalog.Privileges

	revision   uint64 // of the accounts, when privileges were read
	privileges catalog.Privileges
}

// current returns the privileges, as the grants now stand.
func (a *authority) current(accounts *catalog.Accounts) catalog.Privileges {
	if revision := accounts.Revision(); revision != a.revision || revision == 0 {
		grants := accounts.Grants.Reader()
		defer grants.Close()
		a.revision, a.privileges = revision, a.read(grants)
		a.privileges.AddDatabase(SystemSchema, sql.PrivilegeType_Select) // its views show each account only what it may see
	}
	return a.privileges
}

func (a *authority) read(grants *mysql_db.Reader) catalog.Privileges {
	if a.guess != nil {
		return a.guess(grants)
	}
	if user := findAccount(grants, a.account.User, a.account.Host); user != nil && accountOf(user) == a.account {
		return catalog.PrivilegesOf(grants, user)
	}
	return catalog.Shared() // it has been dropped
}

// Account returns whose privileges the session has at the moment. Only its own goroutine may ask.
func (s *Session) Account() kill.Account { return s.acting.account }

func (s *Session) privileges() catalog.Privileges {
	return s.acting.current(s.engine.Catalog.Accounts())
}

// actAs gives the session an authority, and returns the one that it had.
func (s *Session) actAs(a *authority) (before *authority) {
	before, s.acting = s.acting, a
	s.SetClient(sql.Client{User: a.account.User, Address: a.account.Host, Capabilities: s.Client().Capabilities})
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
func (s *Session) guard() { s.lend(s.privileges().PrivilegeSet) }

// seesEverything is never changed.
var seesEverything = mysql_db.NewPrivilegeSetWithAllPrivileges()

// unguard lets the planner find what a statement does not name, such as a foreign key's other table.
func (s *Session) unguard() { s.lend(seesEverything) }

// guardAfresh is guard for the start of a statement, when the grants may have changed.
func (s *Session) guardAfresh(ctx *sql.Context) {
	s.guard()
	s.engine.Catalog.Accounts().Grants.UserActivePrivilegeSet(ctx) // the first answer of a version is the engine's own
}

// authorityOf returns the authority of the account that now has a name. If there is none, it has no privileges.
func (e *Engine) authorityOf(user, host string) (_ *authority, exists bool) {
	grants := e.Catalog.Accounts().Grants.Reader()
	defer grants.Close()
	if found := findAccount(grants, user, host); found != nil {
		return &authority{account: accountOf(found)}, true
	}
	return &authority{account: kill.Account{User: user, Host: host}}, false
}

func privilegesIn(ctx context.Context) catalog.Privileges {
	if q, ok := ctx.Value(queryKey{}).(*query); ok {
		return q.session.privileges()
	}
	return catalog.Shared()
}
