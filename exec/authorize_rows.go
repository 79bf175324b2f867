package exec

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

// storedName returns the table or view that a part of FROM names, if it names one.
func storedName(from ast.TableExpr) (name ast.TableName, ok bool) {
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
	switch name, ok := storedName(table); {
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
		name, isStored := storedName(table)
		if !isStored || len(clause.Tables) > 0 && !slices.ContainsFunc(clause.Tables, func(of ast.TableName) bool { return parse.Calls(table, of) }) {
			continue
		}
		database, err := a.Database(name.DbQualifier.String())
		if a.check(err); !a.isTemporary(name) && !mayLock(a.session.privileges(), database, name.Name.String()) {
			a.check(a.denied(lockingRead, database, name.Name.String()))
		}
		if stored, _ := a.findTable(name); stored == nil {
			a.locksView = true
		}
	}
}

const lockingRead = "SELECT with locking clause"

func mayLock(p catalog.Privileges, database, table string) bool {
	return p.Allows(sql.PrivilegeType_Update, database, table) || p.Allows(sql.PrivilegeType_Delete, database, table) ||
		p.Allows(sql.PrivilegeType_LockTables, database, "")
}

// mayLockTable is for the tables that a FOR UPDATE reaches without naming them. One under a view needs the
// privilege of the view's definer. One in a derived table or another query may stay unlocked, as it does in MySQL.
func (st *Statement) mayLockTable(table *catalog.Table) (bool, error) {
	def := table.Definition()
	allows := func(a *authority) bool {
		return mayLock(a.current(st.session.engine.Catalog.Accounts()), def.Database, def.Name)
	}
	switch {
	case table.IsTemporary(), allows(st.session.acting), st.locksView && slices.ContainsFunc(st.viewReaders, allows):
		return true, nil
	case st.locksView:
		return false, st.denied(lockingRead, def.Database, def.Name)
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
	if !a.isTemporary(name) {
		a.check(sqlerr.New(sqlerr.ColumnAccessDenied, "SELECT command denied to %s for the columns of table '%s'", a.who(), name.Name))
	}
}

func (a *authorizer) update(update *ast.Update) {
	sources := parse.Sources(update.TableExprs)
	a.change(update, sql.PrivilegeType_Update, sources, func(table *ast.AliasedTableExpr) bool {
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
		name, isStored := storedName(table)
		needsSelect := isStored && stmt != a.unseen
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
	name, isStored := storedName(table)
	if !isStored {
		return false
	}
	stored, _ := a.findTable(name) // any error comes again when it is bound
	return stored == nil || stored.Definition().ColumnNamed(column.Name.String()) >= 0
}
