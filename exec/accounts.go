package exec

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/exec/parse"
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

// onPrivateGrants makes an account statement change a copy of the grant tables.
func (st *Statement) onPrivateGrants(node sql.Node, stmt *parse.Statement) (sql.Node, error) {
	grants, err := st.access.EditGrants(st.ctx)
	if err != nil {
		return nil, err
	}
	if revoke, ok := node.(*plan.Revoke); ok {
		if node, err = st.revokeWide(revoke, stmt, grants); err != nil {
			return nil, err
		}
	}
	editor, ok := changeDynamic(node, grants).(sql.Databaser)
	if !ok {
		return nil, fmt.Errorf("%T does not say which grant tables it changes", node)
	}
	return editor.WithDatabase(grants)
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
	return Credential{Account: kill.Account{User: u.User, Host: u.Host}, Plugin: u.Plugin, Hash: u.AuthString}, true, nil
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

func hostMatches(pattern, host string) bool {
	if strings.EqualFold(pattern, "localhost") && (host == "127.0.0.1" || host == "::1") {
		return true
	}
	wildcards := strings.NewReplacer("%", ".*", "_", ".")
	matched, err := regexp.MatchString("(?is)^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", host)
	return err == nil && matched
}

// exactness ranks a host pattern by how much comes before its first wildcard.
func exactness(pattern string) int {
	const noWildcard = 1 << 10
	if at := strings.IndexAny(pattern, "%_"); at >= 0 {
		return at
	}
	return noWildcard
}
