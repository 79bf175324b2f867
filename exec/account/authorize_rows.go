package account

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// What follows is the authorizer's part for statements that lock or change rows.

// StoredName returns the table or view that a part of FROM names, if it names one.
func StoredName(from ast.TableExpr) (name ast.TableName, ok bool) {
	table, ok := from.(*ast.AliasedTableExpr)
	if !ok {
		return name, false
	}
	if name, ok = table.Expr.(ast.TableName); !ok || rewrite.IsCommonTable(name) {
		return name, false
	}
	if table.AsOf != nil {
		name.Name = ast.NewTableIdent(strings.TrimSuffix(name.Name.String(), catalog.ChangesSuffix))
	}
	return name, true
}

func (a *authorizer) needOn(table *ast.AliasedTableExpr, privilege sql.PrivilegeType) {
	switch name, ok := StoredName(table); {
	case !ok:
	case table.AsOf != nil:
		a.needOnStored(name, privilege)
	default:
		a.need(name, privilege)
	}
}

// locks has FOR UPDATE need a privilege by which the account could keep others from those rows anyway.
func (a *authorizer) locks(query ast.SelectStatement, clause *ast.Lock) {
	if clause == nil || clause.Type == "" || clause.Type == ast.ShareModeStr || a.stmt.ForShare {
		return
	}
	for _, table := range lockedBy(query) {
		name, isStored := StoredName(table)
		if !isStored || len(clause.Tables) > 0 && !slices.ContainsFunc(clause.Tables, func(of ast.TableName) bool { return parse.Calls(table, of) }) {
			continue
		}
		database, err := a.Database(name.DbQualifier.String())
		if a.check(err); !IsTemporary(a, name) && !mayLock(a.Privileges(), database, name.Name.String()) {
			a.check(a.denied(lockingRead, database, name.Name.String()))
		}
		if stored, _ := a.FindTable(name); stored == nil {
			a.locksView = true
		}
	}
}

const lockingRead = "SELECT with locking clause"

func mayLock(p Privileges, database, table string) bool {
	return p.Allows(sql.PrivilegeType_Update, database, table) || p.Allows(sql.PrivilegeType_Delete, database, table) ||
		p.Allows(sql.PrivilegeType_LockTables, database, "")
}

// MayLock is for the tables that a FOR UPDATE reaches without naming them. One under a view needs the
// privilege of the view's definer. One in a derived table or another query may stay unlocked, as it does in MySQL.
func (c *Checks) MayLock(acting *Authority, table *catalog.Table) (bool, error) {
	def := table.Definition()
	allows := func(a *Authority) bool {
		return mayLock(a.Privileges(), def.Database, def.Name)
	}
	switch {
	case table.IsTemporary(), allows(acting), c.locksView && slices.ContainsFunc(c.viewReaders, allows):
		return true, nil
	case c.locksView:
		return false, acting.denied(lockingRead, def.Database, def.Name)
	}
	return false, nil
}

func lockedBy(query ast.SelectStatement) []*ast.AliasedTableExpr {
	switch q := query.(type) {
	case *ast.Select:
		return parse.Sources(q.From)
	case *ast.SetOp:
		return append(lockedBy(q.Left), lockedBy(q.Right)...)
	case *ast.ParenSelect:
		return lockedBy(q.Select)
	}
	return nil
}

func (a *authorizer) insert(insert *ast.Insert) {
	if a.need(insert.Table, sql.PrivilegeType_Insert); insert.Action == ast.ReplaceStr {
		a.need(insert.Table, sql.PrivilegeType_Delete)
	}
	if len(insert.OnDup) == 0 && len(insert.Returning) == 0 {
		return
	}
	if len(insert.OnDup) > 0 {
		a.need(insert.Table, sql.PrivilegeType_Update)
	}
	given := &ast.AliasedTableExpr{Expr: insert.Table}
	if values, ok := insert.Rows.(*ast.AliasedValues); ok {
		given.As = values.As
	}
	if a.lacks(insert.Table, sql.PrivilegeType_Select) != nil &&
		(len(insert.Returning) > 0 || a.reads(insert.OnDup, &ast.AliasedTableExpr{Expr: insert.Table}) || a.reads(insert.OnDup, given)) {
		a.deniedColumns(insert.Table)
	}
}

func (a *authorizer) deniedColumns(name ast.TableName) {
	if !IsTemporary(a, name) {
		a.check(sqlerr.New(sqlerr.ColumnAccessDenied, "SELECT command denied to %s for the columns of table '%s'", a.Authority, name.Name))
	}
}

func (a *authorizer) update(update *ast.Update) {
	sources := parse.Sources(update.TableExprs)
	privilege := sql.PrivilegeType_Update
	if ast.Statement(update) == a.Unseen { // in place of a DELETE and an INSERT
		privilege = sql.PrivilegeType_Delete
	}
	a.change(update, privilege, sources, func(table *ast.AliasedTableExpr) bool {
		return len(sources) == 1 || slices.ContainsFunc(update.Exprs, func(set *ast.AssignmentExpr) bool { return a.mayHave(table, set.Name) })
	})
}

func (a *authorizer) delete(del *ast.Delete) {
	a.change(del, sql.PrivilegeType_Delete, parse.Sources(del.TableExprs), func(table *ast.AliasedTableExpr) bool {
		return len(del.Targets) == 0 || slices.ContainsFunc(del.Targets, func(target ast.TableName) bool { return parse.Calls(table, target) })
	})
}

// change checks an UPDATE or a DELETE. A table that it changes needs SELECT only if one of its columns is read.
func (a *authorizer) change(stmt ast.Statement, privilege sql.PrivilegeType, sources []*ast.AliasedTableExpr, changes func(*ast.AliasedTableExpr) bool) {
	outer := a.visitor
	defer func() { a.visitor = outer }()
	a.visitor = func(node ast.SQLNode) ast.SQLNode {
		table, ok := node.(*ast.AliasedTableExpr)
		if !ok || !slices.Contains(sources, table) || !changes(table) {
			return a.visit(node)
		}
		name, isStored := StoredName(table)
		needsSelect := isStored && stmt != a.Unseen
		if a.needOn(table, privilege); needsSelect && a.lacks(name, sql.PrivilegeType_Select) != nil && a.reads(stmt, table) {
			if del, ok := stmt.(*ast.Delete); ok && len(del.Targets) > 0 { // MySQL's number differs there
				a.needOn(table, sql.PrivilegeType_Select)
			}
			a.deniedColumns(name)
		}
		parse.EachChild(table, a.visitor)
		return nil
	}
	parse.EachChild(stmt, a.visitor)
}

// reads reports whether anything under node may read a column of a table.
func (a *authorizer) reads(node ast.SQLNode, table *ast.AliasedTableExpr) (found bool) {
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.AssignmentExpr:
			return visit(n.Expr)
		case *ast.ColName:
			found = found || a.mayHave(table, n)
		case *ast.StarExpr:
			found = found || !n.TableName.IsEmpty() && parse.Calls(table, ast.TableName{Name: n.TableName.Name})
		case *ast.JoinTableExpr:
			found = found || len(n.Condition.Using) > 0 || strings.HasPrefix(n.Join, "natural")
		}
		parse.EachChild(node, visit)
		return nil
	}
	visit(node)
	return found
}

// mayHave reports whether a column can be a table's. It errs towards yes.
func (a *authorizer) mayHave(table *ast.AliasedTableExpr, column *ast.ColName) bool {
	if !column.Qualifier.IsEmpty() {
		return parse.Calls(table, ast.TableName{Name: column.Qualifier.Name})
	}
	name, isStored := StoredName(table)
	if !isStored {
		return false
	}
	stored, _ := a.FindTable(name) // any error comes again when it is bound
	return stored == nil || stored.Definition().ColumnNamed(column.Name.String()) >= 0
}

// NeededByTrigger returns the privileges that a trigger needs on its own table.
func NeededByTrigger(body ast.Statement) []sql.PrivilegeType {
	needed := []sql.PrivilegeType{sql.PrivilegeType_Trigger}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.SetVarExpr:
			if parse.IsOfTriggerRow(n.Name) {
				needed = append(needed, sql.PrivilegeType_Update)
			}
			return visit(n.Expr)
		case *ast.ColName:
			if parse.IsOfTriggerRow(n) {
				needed = append(needed, sql.PrivilegeType_Select)
			}
		}
		parse.EachChild(node, visit)
		return nil
	}
	visit(body)
	return needed
}
