package exec

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/exec/parse"
)

// revokeWide does the two kinds of REVOKE that the engine gets wrong, and returns what is
// left of the statement. Its REVOKE ALL of everything takes only global privileges, and its
// REVOKE on a database takes those on the tables too.
func (st *Statement) revokeWide(revoke *plan.Revoke, stmt *parse.Statement, grants *mysql_db.MySQLDb) (*plan.Revoke, error) {
	level, everything := revoke.PrivilegeLevel, !stmt.Has("ON")
	if !everything && (level.Database == "*" || level.TableRoutine != "*") {
		return revoke, nil
	}
	editor := grants.Editor()
	defer editor.Close()
	for _, name := range revoke.Users {
		switch user := grants.GetUser(editor, name.Name, name.Host, false); {
		case user == nil: // the statement fails next
		case everything:
			user.PrivilegeSet.ClearAll()
		default:
			if err := revokeOnDatabase(revoke, user, cmp.Or(level.Database, st.ctx.GetCurrentDatabase())); err != nil {
				return nil, err
			}
		}
	}
	rest := *revoke
	rest.Privileges = []plan.Privilege{{Type: plan.PrivilegeType_Usage}}
	return &rest, nil
}

func revokeOnDatabase(revoke *plan.Revoke, user *mysql_db.User, database string) error {
	before := user.PrivilegeSet.Copy().Database(database)
	if err := revoke.HandleDatabasePrivileges(user, database); err != nil {
		return err
	}
	for _, table := range before.GetTables() {
		user.PrivilegeSet.AddTable(before.Name(), table.Name(), table.ToSlice()...)
	}
	for _, routine := range before.GetRoutines() {
		user.PrivilegeSet.AddRoutine(before.Name(), routine.RoutineName(), routine.RoutineType() == "PROCEDURE", routine.ToSlice()...)
	}
	return nil
}
