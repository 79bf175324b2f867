package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// chooseDefiner tells the catalog whose the view, trigger or procedure is that a statement creates.
func (st asker) chooseDefiner(stmt *parse.Statement, create *ast.DDL) error {
	if create.ViewSpec == nil && create.TriggerSpec == nil && create.ProcedureSpec == nil {
		return nil
	}
	if err := st.RequireKnown(); err != nil {
		return err
	}
	own := st.Account()
	definer, exists := own, true
	user, host, isNamed := parse.DefinerOf(create)
	if create.ViewSpec != nil {
		old, err := alteredView(st, stmt, create.ViewSpec.ViewName)
		if err != nil {
			return err
		}
		if old != nil && !isNamed && !stmt.Has("DEFINER", "=", "CURRENT_USER") {
			user, host = old.DefinerUser, old.DefinerHost
		}
	}
	// A namesake that does not exist is the likes of root@localhost, in a dump from elsewhere.
	if named, found := AuthorityOf(st.accounts, user, host); user != "" && (found || user != own.User) {
		definer, exists = named.account, found
	}
	if definer != own {
		if err := st.RequireGlobal(); err != nil {
			return err
		}
	}
	if !exists {
		st.Note(sqlerr.NoSuchDefiner, "%s", errNoDefiner(definer).Message)
	}
	st.access.Definer = schema.Definer{DefinerUser: definer.User, DefinerHost: definer.Host}
	return nil
}

// RequireKnown keeps a program with no known definer from leaving behind work that would run as its caller.
func (a *Authority) RequireKnown() error {
	if a.guess == nil {
		return nil
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied to a program with no known definer: create it again")
}

func errNoDefiner(definer kill.Account) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoSuchDefiner, "The user specified as a definer ('%s'@'%s') does not exist", definer.User, definer.Host)
}

// Definers remembers the authorities of stored definers until the grants change. Its zero value is ready.
type Definers struct {
	known    map[schema.Definer]*Authority
	revision uint64 // of the accounts
}

// Of returns the authority of a definer, among the same accounts as acting.
func (d *Definers) Of(acting *Authority, definer schema.Definer) (*Authority, error) {
	revision := acting.accounts.Revision()
	if a := d.known[definer]; a != nil && d.revision == revision {
		return a, nil
	}
	a, exists := AuthorityOf(acting.accounts, definer.DefinerUser, definer.DefinerHost)
	if !exists {
		return nil, errNoDefiner(a.account)
	}
	if d.revision != revision || d.known == nil {
		d.known, d.revision = map[schema.Definer]*Authority{}, revision
	}
	d.known[definer] = a
	return a, nil
}

// Earlier releases stored no definer for a program, and let anybody write any DEFINER in its text. Such a
// program has the privileges that all accounts share which could create it, and a procedure no more than its caller's.
// Those are the accounts as that release left them: dropping one must give it no more, and making one no less.

// OfTrigger returns whose privileges a trigger has that acting fires.
func (d *Definers) OfTrigger(acting *Authority, t *schema.Trigger) (*Authority, error) {
	if t.IsKnown() {
		return d.Of(acting, t.Definer)
	}
	return acting.guessed(sql.PrivilegeType_Trigger, t.Database, t.Table), nil
}

// OfProcedure returns whose privileges a procedure has that acting calls.
func (d *Definers) OfProcedure(acting *Authority, p *schema.Procedure, asInvoker bool) (*Authority, error) {
	switch {
	case asInvoker:
		return acting, nil
	case p.IsKnown():
		as, err := d.Of(acting, p.Definer)
		if err == nil && !as.Privileges().AllowsProcedure(sql.PrivilegeType_Execute, p.Database, p.Name) {
			err = as.deniedOnProcedure(sql.PrivilegeType_Execute, p.Database, p.Name)
		}
		return as, err
	}
	return acting.guessed(sql.PrivilegeType_CreateRoutine, p.Database, "", acting.Privileges()), nil
}

func (a *Authority) guessed(toCreate sql.PrivilegeType, database, table string, limits ...Privileges) *Authority {
	return &Authority{accounts: a.accounts, account: a.account, guess: func(grants *mysql_db.Reader) Privileges {
		each := slices.Clone(limits)
		then := grants
		if inherited := a.accounts.Inherited(); inherited != nil {
			then = inherited.Reader()
			defer then.Close()
		}
		then.VisitUsers(func(user *mysql_db.User) {
			p := PrivilegesOf(then, user)
			if user.IsRole || !p.Allows(toCreate, database, table) && !p.Has(sql.PrivilegeType_Super) {
				return
			}
			each = append(each, p)
			if now := findAccount(grants, user.User, user.Host); now != nil && accountOf(now) == accountOf(user) {
				each = append(each, PrivilegesOf(grants, now))
			}
		})
		return Shared(each...)
	}}
}

// checkNotDefiner lets only SUPER drop an account that something stored runs as, or create one that would inherit such things.
func (st asker) checkNotDefiner(user, host string) error {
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

// alteredView returns what an ALTER VIEW changes, and nil for any other statement. The engine is given it as CREATE OR REPLACE.
func alteredView(st Statement, stmt *parse.Statement, name ast.TableName) (*schema.View, error) {
	if !stmt.Begins("ALTER") {
		return nil, nil
	}
	stored, err := st.Catalog().Schema(st.Context())
	if err != nil {
		return nil, err
	}
	database := cmp.Or(name.DbQualifier.String(), st.Context().GetCurrentDatabase())
	view, exists := schema.Find[*schema.View](stored, database, name.Name.String())
	if !exists {
		return nil, sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database, name.Name)
	}
	return view, nil
}

// KeepSecurity returns the text to store of a view: one that is read as its invoker stays so, unless the ALTER VIEW says otherwise.
func KeepSecurity(st Statement, stmt *parse.Statement, view *ast.ViewSpec, create string) (string, error) {
	old, err := alteredView(st, stmt, view.ViewName)
	if old == nil || view.Security != "" {
		return create, err
	}
	before, _ := splitAtView(old.Create)
	if (&parse.Statement{Text: before}).Has("SECURITY", "INVOKER") {
		head, rest := splitAtView(create)
		create = head + "SQL SECURITY INVOKER " + rest
	}
	return create, nil
}

func splitAtView(create string) (options, rest string) {
	lexer := syntax.NewLexer(create, syntax.Mode{})
	token := lexer.Next()
	for token.Kind != syntax.EOF && !token.Is("VIEW") {
		token = lexer.Next()
	}
	return create[:token.Start], create[token.Start:]
}
