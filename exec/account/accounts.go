package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Root is the account that a new store has.
var Root = kill.Account{User: "root", Host: "%"}

// The schemas that no statement defines.
const (
	GrantsSchema = "mysql"
	SystemSchema = "sys" // of the system views
)

// IsOpenSchema reports whether every account may read a schema, and sees in it what is its own.
func IsOpenSchema(name string) bool {
	return strings.EqualFold(name, SystemSchema) || strings.EqualFold(name, sql.InformationSchemaDatabaseName)
}

// findAccount returns the account or role with exactly that name, or nil. No host means %.
func findAccount(grants mysql_db.UserFetcher, user, host string) *mysql_db.User {
	host = cmp.Or(host, "%")
	if found, ok := grants.GetUser(mysql_db.UserPrimaryKey{User: user, Host: host}); ok {
		return found
	}
	for _, namesake := range grants.GetUsersByUsername(user) {
		if strings.EqualFold(namesake.Host, host) {
			return namesake
		}
	}
	return nil
}

func accountOf(user *mysql_db.User) kill.Account {
	return kill.Account{User: user.User, Host: user.Host, Serial: catalog.SerialOf(user)}
}

// Credential is how an account logs in.
type Credential struct {
	Account      kill.Account
	Plugin, Hash string
}

// CredentialOf returns the account that user is when it connects from host: of
// those that match, the one that names the host most exactly.
func CredentialOf(accounts *catalog.Accounts, user, host string) (Credential, bool) {
	reader := accounts.Grants.Reader()
	defer reader.Close()
	matching := slices.DeleteFunc(reader.GetUsersByUsername(user), func(u *mysql_db.User) bool {
		return u.IsRole || !hostMatches(u.Host, host)
	})
	if len(matching) == 0 {
		return Credential{}, false
	}
	u := slices.MaxFunc(matching, func(a, b *mysql_db.User) int {
		return cmp.Or(cmp.Compare(exactness(a.Host), exactness(b.Host)), strings.Compare(a.Host, b.Host))
	})
	return Credential{Account: accountOf(u), Plugin: u.Plugin, Hash: u.AuthString}, true
}

// RootHasPassword reports whether every account named root has a password.
func RootHasPassword(accounts *catalog.Accounts) bool {
	reader := accounts.Grants.Reader()
	defer reader.Close()
	return !slices.ContainsFunc(reader.GetUsersByUsername(Root.User), func(u *mysql_db.User) bool { return u.AuthString == "" })
}

// CheckLogin refuses an account, whose password is right, that is locked or needs an encrypted connection.
func CheckLogin(accounts *catalog.Accounts, account kill.Account, encrypted bool) error {
	reader := accounts.Grants.Reader()
	defer reader.Close()
	u, ok := reader.GetUser(mysql_db.UserPrimaryKey{User: account.User, Host: account.Host})
	const denied = "Access denied for user '%s'@'%s'"
	switch {
	case !ok:
		return sqlerr.New(sqlerr.AccessDenied, denied, account.User, account.Host)
	case u.Locked:
		return sqlerr.New(sqlerr.AccountLocked, denied+". Account is locked.", account.User, account.Host)
	case u.SslType != "" && !encrypted:
		return sqlerr.New(sqlerr.AccessDenied, denied+": the account requires TLS", account.User, account.Host)
	}
	return nil
}
