package exec

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Root is the account that a new store has.
var Root = kill.Account{User: "root", Host: "%"}

// CreateRoot gives a new store its first account. It does nothing to any other store.
func (e *Engine) CreateRoot(ctx context.Context, password string) error {
	if _, err := e.Catalog.Schema(ctx); err != nil || e.Catalog.Accounts().Exist() {
		return err
	}
	s, err := e.NewSession(Login{Account: Root})
	if err != nil {
		return err
	}
	defer s.Close()
	err = s.Do(ctx, "CREATE USER root", func(st *Statement) error {
		grants, err := st.access.EditGrants(st.ctx)
		if err != nil {
			return err
		}
		editor := grants.Editor()
		defer editor.Close()
		if len(editor.GetUsersByUsername(Root.User)) > 0 {
			return nil // another node was quicker
		}
		grants.AddSuperUser(editor, Root.User, Root.Host, password)
		return grants.Persist(st.ctx, editor)
	})
	if err == nil {
		_, err = e.Catalog.Schema(ctx) // loads the accounts
	}
	return err
}

const grantsSchema = "mysql"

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

// Credential returns the account that user is when it connects from host: of
// those that match, the one that names the host most exactly.
func (e *Engine) Credential(ctx context.Context, user, host string) (Credential, bool, error) {
	if _, err := e.Catalog.Schema(ctx); err != nil { // brings the accounts up to date
		return Credential{}, false, err
	}
	reader := e.Catalog.Accounts().Grants.Reader()
	defer reader.Close()
	matching := slices.DeleteFunc(reader.GetUsersByUsername(user), func(u *mysql_db.User) bool {
		return u.IsRole || !hostMatches(u.Host, host)
	})
	if len(matching) == 0 {
		return Credential{}, false, nil
	}
	u := slices.MaxFunc(matching, func(a, b *mysql_db.User) int {
		return cmp.Or(cmp.Compare(exactness(a.Host), exactness(b.Host)), strings.Compare(a.Host, b.Host))
	})
	return Credential{Account: accountOf(u), Plugin: u.Plugin, Hash: u.AuthString}, true, nil
}

// RootHasPassword reports whether every account named root has a password.
func (e *Engine) RootHasPassword() bool {
	reader := e.Catalog.Accounts().Grants.Reader()
	defer reader.Close()
	return !slices.ContainsFunc(reader.GetUsersByUsername(Root.User), func(u *mysql_db.User) bool { return u.AuthString == "" })
}

// CheckLogin refuses an account, whose password is right, that is locked or needs an encrypted connection.
func (e *Engine) CheckLogin(account kill.Account, encrypted bool) error {
	reader := e.Catalog.Accounts().Grants.Reader()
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
