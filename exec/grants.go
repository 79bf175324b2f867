package exec

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// dynamicPrivileges are those that we honour and the engine's GRANT does not know.
var dynamicPrivileges = []string{"backup_admin", "connection_admin", "system_variables_admin"}

// changeDynamic grants or revokes our dynamic privileges, and returns the statement without them.
func changeDynamic(node sql.Node, grants *mysql_db.MySQLDb) sql.Node {
	switch n := node.(type) {
	case *plan.Grant:
		rest := *n
		rest.Privileges = takeDynamic(grants, n.PrivilegeLevel, n.Privileges, n.Users, func(set mysql_db.PrivilegeSet, name string) {
			set.AddGlobalDynamic(n.WithGrantOption, name)
		})
		return &rest
	case *plan.Revoke:
		rest := *n
		rest.Privileges = takeDynamic(grants, n.PrivilegeLevel, n.Privileges, n.Users, func(set mysql_db.PrivilegeSet, name string) {
			set.RemoveGlobalDynamic(name)
		})
		return &rest
	}
	return node
}

// takeDynamic applies change for each of our privileges, and leaves USAGE in its place.
func takeDynamic(grants *mysql_db.MySQLDb, level plan.PrivilegeLevel, privileges []plan.Privilege, users []plan.UserName,
	change func(mysql_db.PrivilegeSet, string),
) []plan.Privilege {
	editor := grants.Editor()
	defer editor.Close()
	privileges = slices.Clone(privileges)
	for i, privilege := range privileges {
		if level.Database != "*" || !slices.Contains(dynamicPrivileges, privilege.Dynamic) {
			continue
		}
		privileges[i] = plan.Privilege{Type: plan.PrivilegeType_Usage}
		for _, name := range users {
			if user := grants.GetUser(editor, name.Name, name.Host, false); user != nil { // else the statement fails next
				change(user.PrivilegeSet, privilege.Dynamic)
			}
		}
	}
	return privileges
}
