package account

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
)

// Privileges are what an account may do. Unlike in the engine, SUPER implies no other static privilege.
type Privileges struct{ mysql_db.PrivilegeSet }

// Allows reports whether a privilege holds on a table, or on a database if table is empty.
func (p Privileges) Allows(privilege sql.PrivilegeType, database, table string) bool {
	if p.Has(privilege) {
		return true
	}
	within := p.Database(database)
	return within.Has(privilege) || within.Table(table).Has(privilege)
}

// AllowsProcedure reports whether a privilege holds on a procedure.
func (p Privileges) AllowsProcedure(privilege sql.PrivilegeType, database, name string) bool {
	return p.Allows(privilege, database, "") || p.Database(database).Routine(name, true).Has(privilege)
}

// AllowsDynamic reports whether a dynamic privilege holds, or SUPER, which stands for them all.
func (p Privileges) AllowsDynamic(name string) bool {
	return p.Has(sql.PrivilegeType_Super) || p.HasDynamic(name)
}

// PrivilegesOf returns a copy of an account's privileges, with those of its roles and of theirs.
func PrivilegesOf(grants *mysql_db.Reader, user *mysql_db.User) Privileges {
	all := mysql_db.NewPrivilegeSet()
	for reached, i := []*mysql_db.User{user}, 0; i < len(reached); i++ {
		all.UnionWith(reached[i].PrivilegeSet)
		for _, edge := range grants.GetToUserRoleEdges(mysql_db.RoleEdgesToKey{ToHost: reached[i].Host, ToUser: reached[i].User}) {
			if role, ok := grants.GetUser(mysql_db.UserPrimaryKey{User: edge.FromUser, Host: edge.FromHost}); ok && !slices.Contains(reached, role) {
				reached = append(reached, role)
			}
		}
	}
	return Privileges{all}
}

// Shared returns the privileges that each of some accounts has.
func Shared(each ...Privileges) Privileges {
	shared := mysql_db.NewPrivilegeSet()
	kept := func(some []sql.PrivilegeType, allows func(Privileges, sql.PrivilegeType) bool) []sql.PrivilegeType {
		return slices.DeleteFunc(some, func(privilege sql.PrivilegeType) bool {
			return slices.ContainsFunc(each, func(p Privileges) bool { return !allows(p, privilege) })
		})
	}
	for _, one := range each {
		shared.AddGlobalStatic(kept(one.ToSlice(), func(p Privileges, t sql.PrivilegeType) bool { return p.Has(t) })...)
		for _, database := range one.GetDatabases() {
			name := database.Name()
			shared.AddDatabase(name, kept(database.ToSlice(), func(p Privileges, t sql.PrivilegeType) bool { return p.Allows(t, name, "") })...)
			for _, table := range database.GetTables() {
				shared.AddTable(name, table.Name(),
					kept(table.ToSlice(), func(p Privileges, t sql.PrivilegeType) bool { return p.Allows(t, name, table.Name()) })...)
			}
			for _, routine := range database.GetRoutines() {
				shared.AddRoutine(name, routine.RoutineName(), true,
					kept(routine.ToSlice(), func(p Privileges, t sql.PrivilegeType) bool { return p.AllowsProcedure(t, name, routine.RoutineName()) })...)
			}
		}
	}
	return Privileges{shared}
}
