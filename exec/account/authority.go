package account

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Authority is whose privileges a session's statements have: its own account's, or a stored program's definer's. It is for one goroutine.
type Authority struct {
	accounts *catalog.Accounts
	account  kill.Account
	// guess, unless nil, gives the privileges in place of the account's, for a program whose definer is unknown.
	guess func(*mysql_db.Reader) Privileges

	revision   uint64 // of the accounts, when privileges were read
	privileges Privileges
}

// AuthorityOf returns the authority of the account that now has a name. If there is none, it has no privileges.
func AuthorityOf(accounts *catalog.Accounts, user, host string) (_ *Authority, exists bool) {
	grants := accounts.Grants.Reader()
	defer grants.Close()
	if found := findAccount(grants, user, host); found != nil {
		return &Authority{accounts: accounts, account: accountOf(found)}, true
	}
	return &Authority{accounts: accounts, account: kill.Account{User: user, Host: host}}, false
}

// Account returns whose it is.
func (a *Authority) Account() kill.Account { return a.account }

// Privileges returns them as the grants now stand.
func (a *Authority) Privileges() Privileges {
	if revision := a.accounts.Revision(); revision != a.revision || revision == 0 {
		grants := a.accounts.Grants.Reader()
		defer grants.Close()
		a.revision, a.privileges = revision, a.read(grants)
		a.privileges.AddDatabase(SystemSchema, sql.PrivilegeType_Select) // its views show each account only what it may see
	}
	return a.privileges
}

func (a *Authority) read(grants *mysql_db.Reader) Privileges {
	if a.guess != nil {
		return a.guess(grants)
	}
	if user := findAccount(grants, a.account.User, a.account.Host); user != nil && accountOf(user) == a.account {
		return PrivilegesOf(grants, user)
	}
	return Shared() // it has been dropped
}

// Require fails unless the account has a privilege on a table, or on a database if table is empty.
func (a *Authority) Require(privilege sql.PrivilegeType, database, table string) error {
	if a.Privileges().Allows(privilege, database, table) {
		return nil
	}
	return a.denied(privilege.String(), database, table)
}

func (a *Authority) denied(privilege, database, table string) error {
	if table == "" {
		return sqlerr.New(sqlerr.DatabaseAccessDenied, "Access denied for %s to database '%s': it needs the %s privilege", a, database, privilege)
	}
	return sqlerr.New(sqlerr.TableAccessDenied, "%s command denied to %s for table '%s'", privilege, a, table)
}

func (a *Authority) deniedOnProcedure(privilege sql.PrivilegeType, database, name string) error {
	return sqlerr.New(sqlerr.RoutineAccessDenied, "%s command denied to %s for routine '%s.%s'", privilege, a, database, name)
}

// String names the authority in a refusal.
func (a *Authority) String() string {
	if a.guess != nil {
		return "a program with no known definer (create it again)"
	}
	return "user '" + a.account.User + "'@'" + a.account.Host + "'"
}

// RequireGlobal fails unless the account has one of some privileges. Unless one of them is static, SUPER will do.
func (a *Authority) RequireGlobal(names ...string) error {
	privileges := a.Privileges()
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

// RequireLocking has FOR UPDATE need a privilege by which the account could keep others from those rows anyway.
func (a *Authority) RequireLocking(database, table string) error {
	p := a.Privileges()
	if p.Allows(sql.PrivilegeType_Update, database, table) || p.Allows(sql.PrivilegeType_Delete, database, table) || p.Allows(sql.PrivilegeType_LockTables, database, "") {
		return nil
	}
	return a.denied("SELECT with locking clause", database, table)
}
