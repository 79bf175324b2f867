package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// dynamicPrivileges are those that can be granted. The last two are for statements that are refused anyway.
var dynamicPrivileges = []string{"backup_admin", "connection_admin", "system_variables_admin", "flush_tables", "clone_admin", "replication_slave_admin"}

// privilegeChange is the engine's GRANT or REVOKE.
type privilegeChange interface {
	HandleGlobalPrivileges(*mysql_db.User) error
	HandleDatabasePrivileges(user *mysql_db.User, database string) error
	HandleTablePrivileges(user *mysql_db.User, database, table string) error
	HandleRoutinePrivileges(user *mysql_db.User, database, name string, isProcedure bool) error
}

// level is what privileges are granted on.
type level struct {
	database, name string // empty for all
	isProcedure    bool
}

func (st asker) levelOf(on plan.PrivilegeLevel, kind plan.ObjectType) (l level, err error) {
	if on.TableRoutine != "*" {
		l.name = on.TableRoutine
	}
	switch l.isProcedure = kind == plan.ObjectType_Procedure; {
	case kind == plan.ObjectType_Function:
		return l, sqlerr.New(sqlerr.NotSupported, "Stored functions are not supported")
	case l.isProcedure && l.name == "":
		return l, sql.ErrGrantRevokeIllegalPrivilege.New()
	case on.Database != "*":
		l.database, err = st.Database(on.Database)
	}
	return l, err
}

func (l level) apply(change privilegeChange, user *mysql_db.User) error {
	switch {
	case l.database == "":
		return change.HandleGlobalPrivileges(user)
	case l.name == "":
		return change.HandleDatabasePrivileges(user, l.database)
	case l.isProcedure:
		return change.HandleRoutinePrivileges(user, l.database, l.name, true)
	}
	return change.HandleTablePrivileges(user, l.database, l.name)
}

// given returns the privileges that a set has at exactly this level.
func (l level) given(set mysql_db.PrivilegeSet) []sql.PrivilegeType {
	switch {
	case l.database == "":
		return set.ToSlice()
	case l.name == "":
		return set.Database(l.database).ToSlice()
	case l.isProcedure:
		return set.Database(l.database).Routine(l.name, true).ToSlice()
	}
	return set.Database(l.database).Table(l.name).ToSlice()
}

func (l level) allowedBy(p Privileges, privilege sql.PrivilegeType) bool {
	if l.isProcedure {
		return p.AllowsProcedure(privilege, l.database, l.name)
	}
	return p.Allows(privilege, l.database, l.name)
}

// splitDynamic takes the names of the dynamic privileges out of a list.
func splitDynamic(all []plan.Privilege, on level) (static []plan.Privilege, dynamic []string, err error) {
	for _, privilege := range all {
		switch {
		case len(privilege.Columns) > 0:
			return nil, nil, sqlerr.New(sqlerr.NotSupported, "Privileges on columns are not supported: grant SELECT on a view of them")
		case privilege.Type == plan.PrivilegeType_Dynamic && on.database == "":
			dynamic = append(dynamic, privilege.Dynamic)
		default:
			static = append(static, privilege)
		}
	}
	return static, dynamic, nil
}

// checkGrantor fails unless the session has some privileges, and may hand them on. It returns the static ones by their types.
func (e *accountEditor) checkGrantor(on level, static []plan.Privilege, dynamic []string) ([]sql.PrivilegeType, error) {
	sample := &mysql_db.User{PrivilegeSet: mysql_db.NewPrivilegeSet()}
	if err := on.apply(&plan.Grant{Privileges: static}, sample); err != nil {
		return nil, err
	}
	own, named := e.Privileges(), on.given(sample.PrivilegeSet)
	for _, privilege := range append(slices.Clip(named), sql.PrivilegeType_GrantOption) {
		switch {
		case len(static) == 0 || on.allowedBy(own, privilege):
		case on.database == "":
			return nil, sqlerr.New(sqlerr.AccessDenied, "Access denied for %s: it needs the %s privilege", e.Authority, privilege)
		case on.isProcedure:
			return nil, e.deniedOnProcedure(privilege, on.database, on.name)
		default:
			return nil, e.denied(privilege.String(), on.database, on.name)
		}
	}
	for _, name := range dynamic {
		if !own.Has(sql.PrivilegeType_Super, sql.PrivilegeType_GrantOption) && !slices.ContainsFunc(own.ToSliceDynamic(true), func(held string) bool { return strings.EqualFold(held, name) }) {
			return nil, sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need %s WITH GRANT OPTION for this operation", strings.ToUpper(name))
		}
	}
	return named, nil
}

func (e *accountEditor) grant(grant *plan.Grant) error {
	on, err := e.levelOf(grant.PrivilegeLevel, grant.ObjectType)
	switch {
	case err != nil:
		return err
	case grant.As != nil:
		return sqlerr.New(sqlerr.NotSupported, "GRANT ... AS is not supported")
	case strings.Contains(on.database, "%"):
		return sqlerr.New(sqlerr.NotSupported, "Wildcards in a GRANT's database are not supported: name each one")
	}
	static, dynamic, err := splitDynamic(grant.Privileges, on)
	if err == nil {
		_, err = e.checkGrantor(on, static, dynamic)
	}
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(dynamic, func(name string) bool { return !slices.Contains(dynamicPrivileges, name) }); at >= 0 {
		return sqlerr.New(sqlerr.NotSupported, "The privilege %s is not supported", strings.ToUpper(dynamic[at]))
	}
	for _, name := range grant.Users {
		user := e.find(name)
		if user == nil {
			return sql.ErrGrantUserDoesNotExist.New()
		}
		err = on.apply(&plan.Grant{Privileges: static}, user)
		if err == nil && grant.WithGrantOption && len(static) > 0 {
			err = on.apply(&plan.Grant{Privileges: []plan.Privilege{{Type: plan.PrivilegeType_GrantOption}}}, user)
		}
		if err != nil {
			return err
		}
		user.PrivilegeSet.AddGlobalDynamic(grant.WithGrantOption, dynamic...)
	}
	return nil
}

func (e *accountEditor) revoke(revoke *plan.Revoke, stmt *parse.Statement) error {
	on, err := e.levelOf(revoke.PrivilegeLevel, revoke.ObjectType)
	if err != nil {
		return err
	}
	take, err := e.revoker(revoke, on, stmt)
	if err != nil {
		return err
	}
	for _, name := range revoke.Users {
		switch user := e.find(name); {
		case user != nil:
			if err = e.checkRank(user); err == nil {
				err = take(user)
			}
		case revoke.IgnoreUnknownUser:
			e.Warn(sqlerr.NoSuchAccount, "Authorization ID %s does not exist.", name.String("'"))
		default:
			err = on.errNoGrant(name.Name, cmp.Or(name.Host, "%"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// revoker returns what a REVOKE does to each account, if the session may do that.
func (e *accountEditor) revoker(revoke *plan.Revoke, on level, stmt *parse.Statement) (func(*mysql_db.User) error, error) {
	if !stmt.Has("ON") { // of everything, at every level
		return func(user *mysql_db.User) error {
			user.PrivilegeSet.ClearAll()
			return nil
		}, e.requireAccountManager(sql.PrivilegeType_Update)
	}
	static, dynamic, err := splitDynamic(revoke.Privileges, on)
	if err != nil {
		return nil, err
	}
	named, err := e.checkGrantor(on, static, dynamic)
	return func(user *mysql_db.User) error {
		user.PrivilegeSet.RemoveGlobalDynamic(dynamic...)
		isNamed := func(held sql.PrivilegeType) bool { return slices.Contains(named, held) || stmt.Has("REVOKE", "ALL") }
		if on.database != "" && !slices.ContainsFunc(on.given(user.PrivilegeSet), isNamed) && len(named) > 0 && !stmt.Has("IF", "EXISTS") {
			return on.errNoGrant(user.User, user.Host)
		}
		if on.database != "" && on.name == "" {
			defer keepParts(user.PrivilegeSet, user.PrivilegeSet.Copy().Database(on.database))
		}
		return on.apply(&plan.Revoke{Privileges: static}, user)
	}, err
}

// errNoGrant is for a REVOKE that would take nothing, and perhaps leave the privilege at another level.
func (l level) errNoGrant(user, host string) error {
	code := sqlerr.NoSuchGrant
	if l.isProcedure {
		code = sqlerr.NoSuchRoutineGrant
	} else if l.name != "" {
		code = sqlerr.NoSuchTableGrant
	}
	return sqlerr.New(code, "There is no such grant defined for user '%s' on host '%s' on '%s.%s'", user, host, cmp.Or(l.database, "*"), cmp.Or(l.name, "*"))
}

// keepParts gives back the privileges on a database's tables and procedures, which the engine revokes with the database's own.
func keepParts(set mysql_db.PrivilegeSet, before sql.PrivilegeSetDatabase) {
	for _, table := range before.GetTables() {
		set.AddTable(before.Name(), table.Name(), table.ToSlice()...)
	}
	for _, routine := range before.GetRoutines() {
		set.AddRoutine(before.Name(), routine.RoutineName(), routine.RoutineType() == "PROCEDURE", routine.ToSlice()...)
	}
}
