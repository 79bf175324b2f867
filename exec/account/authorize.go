package account

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
)

// authorizer checks the privileges of a statement that is no query or change of rows. The engine's own checks miss much.
type authorizer struct {
	asker
	stmt    *parse.Statement
	visitor parse.Visitor
	err     error // the first refusal
}

// WithoutChecks takes the engine's checks of statements out of its handler. It still hides what an account has no privilege on.
type WithoutChecks struct{ sql.AuthorizationHandler }

// HandleAuth allows everything.
func (WithoutChecks) HandleAuth(*sql.Context, sql.AuthorizationQueryState, ast.AuthInformation) error {
	return nil
}

// Authorize returns the first refusal of a part of a statement.
func Authorize(st Statement, stmt *parse.Statement, tree ast.SQLNode) error {
	if stmt.Implied {
		return nil
	}
	a := &authorizer{asker: askerOf(st), stmt: stmt}
	a.visitor = a.visit
	a.visit(tree)
	return a.err
}

func (a *authorizer) check(err error) { a.err = cmp.Or(a.err, err) }

func (a *authorizer) visit(node ast.SQLNode) ast.SQLNode {
	switch n := node.(type) {
	case *ast.SQLVal:
		return nil
	case ast.SelectStatement: // which is checked as it is bound
		return nil
	case *ast.DDL:
		if a.define(n); n.TriggerSpec != nil || n.ProcedureSpec != nil {
			return nil // the body is checked when it runs
		}
	case *ast.ForeignKeyDefinition:
		if !n.ReferencedTable.IsEmpty() {
			a.needOnStored(n.ReferencedTable, sql.PrivilegeType_References)
		}
	case ast.Statement:
		a.statement(n)
	}
	if a.err == nil {
		parse.EachChild(node, a.visitor)
	}
	return nil
}

func (a *authorizer) statement(stmt ast.Statement) {
	switch n := stmt.(type) {
	case *ast.AlterTable:
		a.alterTable(n)
	case *ast.DBDDL:
		a.needOnDatabase(n.DBName, map[string]sql.PrivilegeType{
			ast.CreateStr: sql.PrivilegeType_Create, ast.DropStr: sql.PrivilegeType_Drop, ast.AlterStr: sql.PrivilegeType_Alter,
		}[n.Action])
	case *ast.Call:
		a.needOnProcedure(n.ProcName, sql.PrivilegeType_Execute)
	case *ast.Show:
		if n.Auth.AuthType == ast.AuthType_REPLICATION_CLIENT {
			a.check(a.RequireGlobal("REPLICATION CLIENT", "SUPER"))
		}
	case *ast.ShowGrants:
		if n.For != nil && !a.isOwn(*n.For) {
			a.needOnDatabase(GrantsSchema, sql.PrivilegeType_Select)
		}
	case *ast.StartReplica, *ast.StopReplica, *ast.ChangeReplicationSource, *ast.ChangeReplicationFilter:
		a.check(a.RequireGlobal("REPLICATION_SLAVE_ADMIN"))
	case *ast.Flush, *ast.ResetReplica:
		a.check(a.RequireGlobal("RELOAD"))
	case *ast.CreateUser:
		a.check(a.requireAccountManager(sql.PrivilegeType_Insert))
	case *ast.DropUser:
		a.check(a.requireAccountManager(sql.PrivilegeType_Delete))
	case *ast.RenameUser:
		a.check(a.requireAccountManager(sql.PrivilegeType_Update))
	case *ast.CreateRole:
		a.check(a.RequireGlobal("CREATE ROLE", "CREATE USER"))
	case *ast.DropRole:
		a.check(a.RequireGlobal("DROP ROLE", "CREATE USER"))
	case *ast.GrantPrivilege, *ast.RevokePrivilege, *ast.GrantRole, *ast.RevokeRole: // what they need depends on the grants that they change
	case *ast.Set, *ast.Use, *ast.ShowPrivileges, *ast.Signal, *ast.Resignal:
	default:
		a.check(a.RequireGlobal())
	}
}

func (a *authorizer) define(ddl *ast.DDL) {
	creates := ddl.Action == ast.CreateStr
	switch {
	case ddl.TriggerSpec != nil && creates:
		a.needOnStored(ddl.Table, sql.PrivilegeType_Trigger)
	case ddl.TriggerSpec != nil:
		a.dropTrigger(ddl.TriggerSpec.TrigName)
	case ddl.ProcedureSpec != nil && creates:
		a.needOnDatabase(ddl.ProcedureSpec.ProcName.Qualifier.String(), sql.PrivilegeType_CreateRoutine)
	case ddl.ProcedureSpec != nil:
		a.needOnProcedure(ddl.ProcedureSpec.ProcName, sql.PrivilegeType_AlterRoutine)
	case ddl.EventSpec != nil:
		a.needOnDatabase(ddl.EventSpec.EventName.Qualifier.String(), sql.PrivilegeType_Event)
	case ddl.ViewSpec != nil:
		if a.needOnStored(ddl.ViewSpec.ViewName, sql.PrivilegeType_CreateView); ddl.OrReplace {
			a.needOnStored(ddl.ViewSpec.ViewName, sql.PrivilegeType_Drop)
		}
	case !ddl.User.IsEmpty():
		if !a.isOwn(ddl.User) {
			a.check(a.requireAccountManager(sql.PrivilegeType_Update))
		}
	case creates:
		a.createTable(ddl)
	case ddl.Action == ast.TruncateStr:
		a.need(ddl.Table, sql.PrivilegeType_Drop)
	case ddl.Action == ast.DropStr:
		for _, view := range ddl.FromViews {
			a.needOnStored(view, sql.PrivilegeType_Drop)
		}
		for _, table := range ddl.FromTables {
			if !ddl.Temporary {
				a.need(table, sql.PrivilegeType_Drop)
			}
		}
	case ddl.Action == ast.RenameStr:
		for i, from := range ddl.FromTables {
			a.needOnStored(from, sql.PrivilegeType_Alter, sql.PrivilegeType_Drop)
			a.needOnStored(ddl.ToTables[i], sql.PrivilegeType_Create, sql.PrivilegeType_Insert)
		}
	}
	if creates && a.err == nil {
		a.check(a.chooseDefiner(a.stmt, ddl))
	}
}

func (a *authorizer) createTable(ddl *ast.DDL) {
	switch {
	case ddl.Temporary:
		a.needOnDatabase(ddl.Table.DbQualifier.String(), sql.PrivilegeType_CreateTempTable)
	case ddl.OptSelect != nil:
		a.needOnStored(ddl.Table, sql.PrivilegeType_Create, sql.PrivilegeType_Insert)
	default:
		a.needOnStored(ddl.Table, sql.PrivilegeType_Create)
	}
	for _, model := range cmp.Or(ddl.OptLike, &ast.OptLike{}).LikeTables {
		a.need(model, sql.PrivilegeType_Select)
	}
}

// alterTable is also for CREATE INDEX and DROP INDEX, which have the same tree.
func (a *authorizer) alterTable(alter *ast.AlterTable) {
	if len(alter.Statements) == 1 && alter.Statements[0].Auth.AuthType == ast.AuthType_INDEX && !a.stmt.Begins("ALTER") {
		a.need(alter.Table, sql.PrivilegeType_Index)
	} else {
		a.need(alter.Table, sql.PrivilegeType_Alter)
	}
}

func (a *authorizer) dropTrigger(name ast.TriggerName) {
	database, err := a.Database(name.Qualifier.String())
	if a.check(err); err != nil {
		return
	}
	stored, err := a.access.Schema(a.ctx)
	if a.check(err); err != nil {
		return
	}
	if trigger, ok := schema.Find[*schema.Trigger](stored, database, name.Name.String()); ok {
		a.check(a.Require(sql.PrivilegeType_Trigger, database, trigger.Table))
	}
}

// requireAccountManager needs CREATE USER, or the privilege that would make the same change in the grant tables.
func (st asker) requireAccountManager(onTables sql.PrivilegeType) error {
	if st.Privileges().Allows(onTables, GrantsSchema, "") {
		return nil
	}
	return st.RequireGlobal("CREATE USER")
}

func (a *authorizer) isOwn(name ast.AccountName) bool {
	named, _ := AuthorityOf(a.accounts, name.Name, name.Host)
	return a.guess == nil && named.account == a.Account()
}

// need is for a name that may be a temporary table's, with which its session may do anything.
func (a *authorizer) need(name ast.TableName, privileges ...sql.PrivilegeType) {
	if err := a.lacks(name, privileges...); err != nil && !isTemporary(a, name) {
		a.check(err)
	}
}

func (a *authorizer) needOnStored(name ast.TableName, privileges ...sql.PrivilegeType) {
	a.check(a.lacks(name, privileges...))
}

func (a *authorizer) lacks(name ast.TableName, privileges ...sql.PrivilegeType) error {
	database, err := a.Database(name.DbQualifier.String())
	if err != nil || IsOpenSchema(database) && slices.Equal(privileges, []sql.PrivilegeType{sql.PrivilegeType_Select}) {
		return err
	}
	for _, privilege := range privileges {
		err = cmp.Or(err, a.Require(privilege, database, name.Name.String()))
	}
	return err
}

// isTemporary reports whether a name means a temporary table. The engine looks for a view first.
func isTemporary(st Statement, name ast.TableName) bool {
	table, _ := st.FindTable(name) // any error comes again when it is bound
	if table == nil || !table.IsTemporary() {
		return false
	}
	stored, err := st.Catalog().Schema(st.Context())
	if err != nil {
		return false
	}
	_, isView := schema.Find[*schema.View](stored, table.Definition().Database, table.Name())
	return !isView
}

func (a *authorizer) needOnDatabase(name string, privilege sql.PrivilegeType) {
	database, err := a.Database(name)
	a.check(cmp.Or(err, a.Require(privilege, database, "")))
}

func (a *authorizer) needOnProcedure(name ast.ProcedureName, privilege sql.PrivilegeType) {
	database, err := a.Database(name.Qualifier.String())
	if err == nil && !a.Privileges().AllowsProcedure(privilege, database, name.Name.String()) {
		err = a.deniedOnProcedure(privilege, database, name.Name.String())
	}
	a.check(err)
}
