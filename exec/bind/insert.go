package bind

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func (b *binder) insert(e *ast.Insert) {
	b.refuseSetVar(e.Comments)
	b.Write = &plan.Write{Kind: plan.Inserts, Ignore: e.Ignore != ""}
	privileges := []sql.PrivilegeType{sql.PrivilegeType_Insert}
	switch {
	case len(e.Partitions) > 0:
		b.ok(parse.ErrPartitions)
	case e.Action == ast.ReplaceStr && (e.Ignore != "" || len(e.OnDup) > 0):
		b.fail(sqlerr.Syntax, "You have an error in your SQL: REPLACE takes neither IGNORE nor ON DUPLICATE KEY UPDATE")
	case e.Action == ast.ReplaceStr:
		b.Write.Kind, privileges = plan.Replaces, append(privileges, sql.PrivilegeType_Delete)
	case len(e.OnDup) > 0:
		privileges = append(privileges, sql.PrivilegeType_Update)
	}
	outer := b.with(&scope{}, e.With)
	s := &scope{outer: outer, changes: true}
	t, _ := b.named(s, &ast.AliasedTableExpr{}, e.Table, e.Table.Name.String())
	if b.err != nil {
		return
	}
	s.tables = tables{[]*source{t}, t.fields}
	b.need(route{t}, privileges...)
	r := b.insertedColumns(s, e)
	if b.need(r, privileges...); b.err != nil {
		return
	}
	target, others := b.target(r), tables{}
	var node plan.Node = plan.OneRow()
	switch rows := e.Rows.(type) {
	case *ast.AliasedValues:
		b.lines(s, rows.Values, target, len(e.Columns) == 0)
	case ast.Values:
		b.lines(s, rows, target, len(e.Columns) == 0)
	case ast.SelectStatement:
		node, others = b.selectedLine(outer, rows, target)
	}
	b.mentioned = plan.ColumnSet{}
	b.onDuplicate(s, e, target, others)
	b.returning(s, e.Returning)
	if b.lacks(t.stored, sql.PrivilegeType_Select) != nil && (len(e.Returning) > 0 || b.mentioned.Intersects(plan.SetOf(slices.Concat(target.Columns, target.Inserted)...))) {
		b.denyColumns(t)
	}
	if b.err == nil {
		b.goThrough(node)
	}
}

// insertedColumns sets the positions of the columns that are given, and returns the way to their table.
func (b *binder) insertedColumns(s *scope, e *ast.Insert) (r route) {
	t, names := s.sources[0], e.Columns
	if all := routes(t); len(all) == 0 {
		b.refuseChange(t, "INSERT")
	} else if r = all[0]; len(all) > 1 && len(names) == 0 {
		b.fail(joinViewNeedsColumns, "Can not insert into join view '%s' without fields list", t.view.name)
	}
	for _, f := range t.fields {
		if len(e.Columns) == 0 && !f.hidden {
			names = append(names, ast.NewColIdent(f.name))
		}
		if t.view != nil && b.origins[f.ID].scan == nil && len(e.Columns) == 0 {
			b.refuseChange(t, "INSERT")
		}
	}
	var seen plan.ColumnSet
	for i := 0; i < len(names) && b.err == nil; i++ {
		own, position := b.columnToChange(s, &ast.ColName{Name: names[i]}, "INSERT")
		switch {
		case own == nil:
		case i > 0 && own.scan() != r.scan():
			b.fail(severalTablesOfView, "Can not modify more than one base table through a join view '%s'", t.view.name)
		case seen.Contains(position):
			b.fail(sqlerr.ColumnTwice, "Column '%s' specified twice", names[i])
		}
		seen.Add(position)
		r, b.Write.Positions = own, append(b.Write.Positions, position)
	}
	return r
}

func (b *binder) lines(s *scope, rows ast.Values, target *plan.Target, mayBeEmpty bool) {
	w := b.Write
	if mayBeEmpty && len(rows) > 0 && len(rows[0]) == 0 {
		w.Positions = nil
	}
	all := make([]sql.Expression, 0, len(rows)*len(w.Positions))
	for i, row := range rows {
		if len(row) != len(w.Positions) || !b.ok(b.ctx.Err()) {
			b.fail(sqlerr.ValueCount, "Column count doesn't match value count at row %d", i+1)
			return
		}
		for at, e := range row {
			all = append(all, b.value(s, e, target, w.Positions[at]))
		}
		w.Lines = append(w.Lines, all[len(all)-len(row):])
	}
	b.noteFirstUUID(target)
	w.ReadsRow = b.mentioned.Intersects(plan.SetOf(target.Columns...))
	b.checkSubqueries()
}

// selectedLine also returns the tables of the query that ON DUPLICATE KEY UPDATE may read.
func (b *binder) selectedLine(outer *scope, query ast.SelectStatement, target *plan.Target) (plan.Node, tables) {
	r := b.query(&scope{outer: outer}, query)
	if len(r.fields) != len(b.Write.Positions) {
		b.fail(sqlerr.ValueCount, "Column count doesn't match value count at row 1")
		return r.node, tables{}
	}
	line := make([]sql.Expression, len(r.fields))
	for i, f := range r.fields {
		line[i] = b.given(f.Column, target, b.Write.Positions[i])
	}
	b.Write.Lines = [][]sql.Expression{line}
	return r.node, r.visible
}

func (b *binder) onDuplicate(s *scope, e *ast.Insert, target *plan.Target, others tables) {
	if len(e.OnDup) == 0 || b.err != nil {
		return
	}
	inner := &scope{outer: s.outer, tables: s.with(others), clause: inFields, inserted: map[int]*plan.Column{}}
	for _, c := range target.Columns {
		inner.inserted[c.ID] = b.newColumn("VALUES("+c.Name+")", c.SQL, true)
		target.Inserted = append(target.Inserted, inner.inserted[c.ID])
	}
	if rows, ok := e.Rows.(*ast.AliasedValues); ok && !rows.As.IsEmpty() {
		var given relation
		for _, at := range b.Write.Positions {
			given.fields = append(given.fields, field{Column: target.Inserted[at], name: target.Table.Columns[at].Name})
		}
		alias := derived(rows.As.String(), "", b.renamed(given, rows.Columns))
		if inner.tables = inner.with(tables{[]*source{alias}, alias.fields}); s.sources[0].isCalled(ast.TableName{Name: rows.As}) {
			b.fail(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", rows.As)
		}
	}
	inner.target = s
	for _, set := range e.OnDup {
		r, position := b.columnToChange(s, set.Name, "UPDATE")
		if r == nil || r.scan().Columns[0] != target.Columns[0] {
			b.fail(severalTablesOfView, "Can not modify more than one base table through a join view")
			return
		}
		target.Assignments = append(target.Assignments, plan.Assignment{Position: position, Value: b.value(inner, set.Expr, target, position)})
	}
}

// insertedValue binds VALUES(column), which is NULL outside ON DUPLICATE KEY UPDATE.
func (b *binder) insertedValue(s *scope, name *ast.ColName) sql.Expression {
	for at := s; at != nil; at = at.outer {
		if at.inserted == nil {
			continue
		}
		if found := at.target.find(name); len(found) == 1 && at.inserted[found[0].ID] != nil {
			b.mentioned.Add(found[0].ID)
			return at.inserted[found[0].ID]
		}
		return b.fail(sqlerr.UnknownColumn, "Unknown column '%s' in 'field list'", spelled(name))
	}
	b.column(s, name)
	return null
}

// noteFirstUUID has LAST_INSERT_UUID() give the first that the lines make for a key.
func (b *binder) noteFirstUUID(target *plan.Target) {
	for _, line := range b.Write.Lines {
		for i, value := range line {
			if plan.Contains(value, isUUID) && slices.ContainsFunc(target.Primary.Columns, func(c schema.KeyColumn) bool { return c.ID == target.Table.Columns[b.Write.Positions[i]].ID }) {
				line[i] = b.notingUUID(value)
				return
			}
		}
	}
}
