package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// programs is what a session remembers of stored programs.
type programs struct {
	triggers   map[*schema.Trigger]*parsedTrigger
	definers   map[schema.Definer]*authority
	definersAt uint64 // the revision of the accounts that those are of
}

// chooseDefiner tells the catalog whose the view, trigger or procedure is that a statement creates.
func (st *Statement) chooseDefiner(stmt *parse.Statement, create *ast.DDL) error {
	if create.ViewSpec == nil && create.TriggerSpec == nil && create.ProcedureSpec == nil {
		return nil
	}
	if err := st.session.requireKnownAccount(); err != nil {
		return err
	}
	own := st.session.Account()
	definer, exists := own, true
	user, host, isNamed := parse.DefinerOf(create)
	if create.ViewSpec != nil {
		old, err := st.alteredView(stmt, create.ViewSpec.ViewName)
		if err != nil {
			return err
		}
		if old != nil && !isNamed && !stmt.Has("DEFINER", "=", "CURRENT_USER") {
			user, host = old.DefinerUser, old.DefinerHost
		}
	}
	// A namesake that does not exist is the likes of root@localhost, in a dump from elsewhere.
	if named, found := st.session.engine.authorityOf(user, host); user != "" && (found || user != own.User) {
		definer, exists = named.account, found
	}
	if definer != own {
		if err := st.RequireGlobal(); err != nil {
			return err
		}
	}
	if !exists {
		st.note(sqlerr.NoSuchDefiner, "%s", errNoDefiner(definer).Message)
	}
	st.access.Definer = schema.Definer{DefinerUser: definer.User, DefinerHost: definer.Host}
	return nil
}

// requireKnownAccount keeps a program with no known definer from leaving behind work that would run as its caller.
func (s *Session) requireKnownAccount() error {
	if s.acting.guess == nil {
		return nil
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied to a program with no known definer: create it again")
}

func errNoDefiner(definer kill.Account) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoSuchDefiner, "The user specified as a definer ('%s'@'%s') does not exist", definer.User, definer.Host)
}

// definerAuthority returns the authority of a stored definer, which the session remembers until the grants change.
func (s *Session) definerAuthority(definer schema.Definer) (*authority, error) {
	revision := s.engine.Catalog.Accounts().Revision()
	if a := s.definers[definer]; a != nil && s.definersAt == revision {
		return a, nil
	}
	a, exists := s.engine.authorityOf(definer.DefinerUser, definer.DefinerHost)
	if !exists {
		return nil, errNoDefiner(a.account)
	}
	if s.definersAt != revision || s.definers == nil {
		s.definers, s.definersAt = map[schema.Definer]*authority{}, revision
	}
	s.definers[definer] = a
	return a, nil
}

// Earlier releases stored no definer for a program, and let anybody write any DEFINER in its text. Such a
// program has the privileges that all accounts share which could create it, and a procedure no more than its caller's.
// Those are the accounts as that release left them: dropping one must give it no more, and making one no less.

func (s *Session) triggerAuthority(t *schema.Trigger) (*authority, error) {
	if t.IsKnown() {
		return s.definerAuthority(t.Definer)
	}
	return s.guessAuthority(sql.PrivilegeType_Trigger, t.Database, t.Table), nil
}

func (s *Session) procedureAuthority(p *schema.Procedure, asInvoker bool) (*authority, error) {
	switch {
	case asInvoker:
		return s.acting, nil
	case p.IsKnown():
		as, err := s.definerAuthority(p.Definer)
		if err == nil && !as.current(s.engine.Catalog.Accounts()).AllowsProcedure(sql.PrivilegeType_Execute, p.Database, p.Name) {
			err = as.deniedOnProcedure(sql.PrivilegeType_Execute, p.Database, p.Name)
		}
		return as, err
	}
	return s.guessAuthority(sql.PrivilegeType_CreateRoutine, p.Database, "", s.privileges()), nil
}

func (s *Session) guessAuthority(toCreate sql.PrivilegeType, database, table string, limits ...catalog.Privileges) *authority {
	return &authority{account: s.Account(), guess: func(grants *mysql_db.Reader) catalog.Privileges {
		each := slices.Clone(limits)
		then := grants
		if inherited := s.engine.Catalog.Accounts().Inherited(); inherited != nil {
			then = inherited.Reader()
			defer then.Close()
		}
		then.VisitUsers(func(user *mysql_db.User) {
			p := catalog.PrivilegesOf(then, user)
			if user.IsRole || !p.Allows(toCreate, database, table) && !p.Has(sql.PrivilegeType_Super) {
				return
			}
			each = append(each, p)
			if now := findAccount(grants, user.User, user.Host); now != nil && accountOf(now) == accountOf(user) {
				each = append(each, catalog.PrivilegesOf(grants, now))
			}
		})
		return catalog.Shared(each...)
	}}
}

// within has run run as a part of a stored program.
func (s *Session) within(database, sqlMode string, as *authority, run func() error) error {
	defer s.SetCurrentDatabase(*s.database.Load())
	s.SetCurrentDatabase(database)
	defer s.actAs(s.actAs(as))
	mode := s.sqlMode
	defer func() {
		if s.sqlMode != mode {
			_ = s.Set("sql_mode", mode) // it has had that value
		}
	}()
	if sqlMode != mode {
		if err := s.Set("sql_mode", sqlMode); err != nil {
			return err
		}
	}
	return run()
}

// checkNotDefiner lets only SUPER drop an account that something stored runs as, or create one that would inherit such things.
func (st *Statement) checkNotDefiner(user, host string) error {
	stored, err := st.access.Schema(st.ctx)
	if err != nil {
		return err
	}
	var definers []schema.Definer
	for view := range schema.All[*schema.View](stored) {
		definers = append(definers, view.Definer)
	}
	for trigger := range schema.All[*schema.Trigger](stored) {
		definers = append(definers, trigger.Definer)
	}
	for procedure := range schema.All[*schema.Procedure](stored) {
		definers = append(definers, procedure.Definer)
	}
	if st.RequireGlobal() != nil && slices.ContainsFunc(definers, func(d schema.Definer) bool { return d.DefinerUser == user && strings.EqualFold(d.DefinerHost, host) }) {
		return sqlerr.New(sqlerr.AccountIsDefiner, "'%s'@'%s' is the definer of a view, trigger or procedure: to create or drop it needs SUPER", user, host)
	}
	return nil
}
