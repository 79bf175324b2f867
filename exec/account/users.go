package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// accountEditor changes a statement's own copy of the grant tables. Each name means exactly one
// account, where the engine would settle for any that a client from that host could log in as.
type accountEditor struct {
	asker
	*mysql_db.Editor
	grants *mysql_db.MySQLDb
}

// Change runs an account statement.
func Change(st Statement, node sql.Node, stmt *parse.Statement) error {
	e := &accountEditor{asker: askerOf(st)}
	grants, err := e.access.EditGrants(e.ctx)
	if e.grants = grants; err != nil {
		return err
	}
	defer func() {
		if e.Editor != nil {
			e.Close()
		}
	}()
	e.Editor = grants.Editor()
	switch n := node.(type) {
	case *plan.CreateUser:
		err = e.createUsers(n)
	case *plan.CreateRole:
		err = e.createRoles(n)
	case *plan.AlterUser:
		err = e.alterUser(n)
	case *plan.DropUser:
		err = e.drop("DROP USER", n.Users, n.IfExists, true)
	case *plan.DropRole:
		err = e.drop("DROP ROLE", n.Roles, n.IfExists, e.RequireGlobal("CREATE USER") == nil)
	case *plan.Grant:
		err = e.grant(n)
	case *plan.Revoke:
		err = e.revoke(n, stmt)
	case *plan.GrantRole:
		err = e.grantRoles(n)
	case *plan.RevokeRole:
		err = e.revokeRoles(n)
	}
	if err != nil {
		return err
	}
	return grants.Persist(e.ctx, e.Editor)
}

func (e *accountEditor) find(name plan.UserName) *mysql_db.User {
	return findAccount(e.Editor, name.Name, name.Host)
}

func errFailedFor(operation string, name plan.UserName) error {
	return sqlerr.New(sqlerr.AccountOperationFailed, "Operation %s failed for %s", operation, name.String("'"))
}

// byEngine has the engine run a statement that it does by exact names.
func (e *accountEditor) byEngine(statement sql.Databaser) error {
	e.Close()
	e.Editor = nil
	node, err := statement.WithDatabase(e.grants)
	if err == nil {
		err = e.RunPlan(node, nil)
	}
	e.Editor = e.grants.Editor()
	return err
}

// create has the engine make an account, under the name as it is to be stored.
func (e *accountEditor) create(operation string, name plan.UserName, mayExist bool, statement func(plan.UserName) sql.Databaser) error {
	name = plan.UserName{Name: name.Name, Host: strings.ToLower(cmp.Or(name.Host, "%"))}
	switch {
	case name.Name == "":
		return sqlerr.New(sqlerr.NotSupported, "Anonymous accounts are not supported")
	case e.find(name) == nil:
	case mayExist:
		e.Note(sqlerr.AccountExists, "Authorization ID %s already exists.", name.String("'"))
		return nil
	default:
		return errFailedFor(operation, name)
	}
	if err := cmp.Or(checkHost(name.Host), e.checkNotDefiner(name.Name, name.Host)); err != nil {
		return err
	}
	if err := e.byEngine(statement(name)); err != nil {
		return err
	}
	e.access.Number(e.find(name))
	return nil
}

func (e *accountEditor) createUsers(create *plan.CreateUser) error {
	for _, user := range create.Users {
		if err := e.create("CREATE USER", user.UserName, create.IfNotExists, func(name plan.UserName) sql.Databaser {
			one := *create
			user.UserName = name
			one.Users = []plan.AuthenticatedUser{user}
			return &one
		}); err != nil {
			return err
		}
	}
	return nil
}

func (e *accountEditor) createRoles(create *plan.CreateRole) error {
	for _, role := range create.Roles {
		if err := e.create("CREATE ROLE", role, create.IfNotExists, func(name plan.UserName) sql.Databaser {
			return plan.NewCreateRole(false, []plan.UserName{name})
		}); err != nil {
			return err
		}
	}
	return nil
}

func (e *accountEditor) alterUser(alter *plan.AlterUser) error {
	user := e.find(alter.User.UserName)
	if user == nil {
		return e.missing("ALTER USER", alter.User.UserName, alter.IfExists)
	}
	if err := e.checkRank(user); err != nil {
		return err
	}
	exact := *alter
	exact.User.Host = user.Host
	return e.byEngine(&exact)
}

func (e *accountEditor) missing(operation string, name plan.UserName, mayBe bool) error {
	if !mayBe {
		return errFailedFor(operation, name)
	}
	e.Note(sqlerr.NoSuchAccount, "Authorization ID %s does not exist.", name.String("'"))
	return nil
}

// checkRank lets only SUPER change an account that has it, as MySQL does with SYSTEM_USER.
func (e *accountEditor) checkRank(user *mysql_db.User) error {
	if as, _ := AuthorityOf(e.accounts, user.User, user.Host); as.Privileges().Has(sql.PrivilegeType_Super) {
		return e.RequireGlobal()
	}
	return nil
}

func (e *accountEditor) drop(operation string, names []plan.UserName, ifExists, usersToo bool) error {
	for _, name := range names {
		user := e.find(name)
		if user == nil {
			if err := e.missing(operation, name, ifExists); err != nil {
				return err
			}
			continue
		}
		if !user.IsRole && !user.Locked && !usersToo {
			return e.RequireGlobal("CREATE USER")
		}
		if err := cmp.Or(e.checkRank(user), e.checkNotDefiner(user.User, user.Host)); err != nil {
			return err
		}
		e.RemoveUser(mysql_db.UserPrimaryKey{User: user.User, Host: user.Host})
		e.RemoveRoleEdgesFromKey(mysql_db.RoleEdgesFromKey{FromUser: user.User, FromHost: user.Host})
		e.RemoveRoleEdgesToKey(mysql_db.RoleEdgesToKey{ToUser: user.User, ToHost: user.Host})
	}
	return nil
}

// eachEdge shows change each role with each account, if the session may hand that role out.
func (e *accountEditor) eachEdge(roles, users []plan.UserName, skipRoles, skipUsers bool, change func(role, user *mysql_db.User)) error {
	own := e.Account()
	held := e.GetToUserRoleEdges(mysql_db.RoleEdgesToKey{ToUser: own.User, ToHost: own.Host})
	for _, roleName := range roles {
		role := e.find(roleName)
		if e.RequireKnown() != nil || role == nil || !slices.ContainsFunc(held, func(edge *mysql_db.RoleEdge) bool {
			return edge.WithAdminOption && edge.FromUser == role.User && edge.FromHost == role.Host
		}) {
			if err := e.RequireGlobal(); err != nil {
				return err
			}
		}
		for _, userName := range users {
			switch user := e.find(userName); {
			case role == nil && !skipRoles:
				return errUnknownID(roleName)
			case user == nil && !skipUsers:
				return errUnknownID(userName)
			case role != nil && user != nil:
				change(role, user)
			}
		}
	}
	return nil
}

func errUnknownID(name plan.UserName) error {
	return sqlerr.New(sqlerr.UnknownAuthorizationID, "Unknown authorization ID %s", name.String("`"))
}

func (e *accountEditor) grantRoles(grant *plan.GrantRole) error {
	return e.eachEdge(grant.Roles, grant.TargetUsers, false, false, func(role, user *mysql_db.User) {
		e.PutRoleEdge(&mysql_db.RoleEdge{FromUser: role.User, FromHost: role.Host, ToUser: user.User, ToHost: user.Host, WithAdminOption: grant.WithAdminOption})
	})
}

func (e *accountEditor) revokeRoles(revoke *plan.RevokeRole) error {
	return e.eachEdge(revoke.Roles, revoke.TargetUsers, revoke.IfExists, revoke.IgnoreUnknownUser, func(role, user *mysql_db.User) {
		e.RemoveRoleEdge(mysql_db.RoleEdgesPrimaryKey{FromUser: role.User, FromHost: role.Host, ToUser: user.User, ToHost: user.Host})
	})
}

// ShowGrants has the engine look in grant tables that hold the one account.
func ShowGrants(accounts *catalog.Accounts, show *plan.ShowGrants) (sql.Node, error) {
	all := accounts.Grants.Reader()
	defer all.Close()
	user := findAccount(all, show.For.Name, show.For.Host)
	if user == nil {
		return nil, sql.ErrShowGrantsUserDoesNotExist.New(show.For.Name, cmp.Or(show.For.Host, "%"))
	}
	shown := *user
	if len(show.Using) > 0 { // all its roles are active
		shown.PrivilegeSet = PrivilegesOf(all, user).PrivilegeSet
	}
	alone := mysql_db.CreateEmptyMySQLDb()
	editor := alone.Editor()
	defer editor.Close()
	editor.PutUser(&shown)
	for _, edge := range all.GetToUserRoleEdges(mysql_db.RoleEdgesToKey{ToUser: user.User, ToHost: user.Host}) {
		editor.PutRoleEdge(edge)
	}
	return &plan.ShowGrants{MySQLDb: alone, For: &plan.UserName{Name: user.User, Host: user.Host}}, nil
}
