package account

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/kill"
)

// Viewer is an account looking at running work.
type Viewer struct {
	Account  kill.Account
	SeesAll  bool // PROCESS
	KillsAll bool // SUPER or CONNECTION_ADMIN

	privileges Privileges
}

// Sees reports whether the viewer may see the work of owner.
func (v Viewer) Sees(owner kill.Account) bool { return v.SeesAll || v.Account == owner }

// Has reports whether the viewer has a privilege on a table, or on a database if table is empty.
func (v Viewer) Has(privilege sql.PrivilegeType, database, table string) bool {
	return v.privileges.Allows(privilege, database, table)
}

// Viewer returns what the authority may see and kill.
func (a *Authority) Viewer() Viewer {
	privileges := a.Privileges()
	return Viewer{
		Account:  a.account,
		SeesAll:  privileges.Has(sql.PrivilegeType_Process),
		KillsAll: privileges.AllowsDynamic("connection_admin"),

		privileges: privileges,
	}
}
