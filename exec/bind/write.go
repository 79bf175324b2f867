package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// route is the way from a name in a statement to a table: the views, and last the table itself.
type route []*source

func (r route) scan() *plan.Scan { return r[len(r)-1].scan }

// routes returns the ways to the tables that can be changed through a source.
func routes(t *source) (all []route) {
	if t.scan != nil {
		return []route{{t}}
	}
	for i := 0; t.view != nil && i < len(t.view.sources); i++ {
		for _, rest := range routes(t.view.sources[i]) {
			all = append(all, append(route{t}, rest...))
		}
	}
	return all
}

func (b *binder) refuseChange(t *source, verb string) {
	switch {
	case strings.EqualFold(t.database, account.GrantsSchema):
		b.ok(b.lacks(t.stored, sql.PrivilegeType_Update))
		b.fail(sqlerr.NotSupported, "Table mysql.%s cannot be changed directly: use CREATE USER, GRANT and the like", t.name)
	case t.view == nil && t.stored != nil && account.IsOpenSchema(t.database):
		b.fail(sqlerr.DatabaseAccessDenied, "Access denied for %s to database '%s'", t.stored.as, t.database)
	case verb == "INSERT" && t.view != nil:
		b.fail(notInsertable, "The target table %s of the INSERT is not insertable-into", t.name)
	default:
		b.fail(sqlerr.NotUpdatable, "The target table %s of the %s is not updatable", t.name, verb)
	}
}

// need checks some privileges all along a route.
func (b *binder) need(r route, privileges ...sql.PrivilegeType) {
	for _, t := range r {
		for _, privilege := range privileges {
			b.ok(b.lacks(t.stored, privilege))
		}
	}
}

// target returns the table of a route, which is added to those that are changed unless it is there.
func (b *binder) target(r route) *plan.Target {
	scan := r.scan()
	if at := slices.IndexFunc(b.Write.Targets, func(t *plan.Target) bool { return t.Columns[0] == scan.Columns[0] }); at >= 0 {
		return b.Write.Targets[at]
	}
	t := &plan.Target{Source: scan.Source, Columns: scan.Columns}
	cascades := false
	for _, through := range r[:len(r)-1] {
		if v := through.view; cascades || v.check != ast.ViewCheckOptionUnspecified {
			t.View, t.Within, cascades = cmp.Or(t.View, r[0].view.name), append(t.Within, v.where...), cascades || v.check == ast.ViewCheckOptionCascaded
		}
	}
	if b.Write.Kind == plan.Updates || b.Write.Kind == plan.Deletes {
		scan.Key, scan.Row = b.newColumn("key", types.LongBlob, true), b.newColumn("row", types.LongBlob, true)
		scan.Locks, t.Key, t.Row = &table.RowLocks{Mode: lock.X, ByCommitted: b.Write.Kind == plan.Updates}, scan.Key, scan.Row
	}
	b.Write.Targets = append(b.Write.Targets, t)
	return t
}

// columnToChange returns the table's column that a name means, and the way there.
func (b *binder) columnToChange(s *scope, name *ast.ColName, verb string) (route, int) {
	found := s.find(name)
	switch {
	case len(found) == 0:
		b.fail(sqlerr.UnknownColumn, "Unknown column '%s' in 'field list'", spelled(name))
	case len(found) > 1:
		b.fail(sqlerr.AmbiguousColumn, "Column '%s' in field list is ambiguous", name.Name)
	}
	for _, t := range s.sources {
		if f, ok := t.field(name.Name.String()); b.err != nil || !ok || f.ID != found[0].ID {
			continue
		}
		all, from := routes(t), b.origins[found[0].ID]
		if at := slices.IndexFunc(all, func(r route) bool { return r.scan() == from.scan }); at >= 0 {
			return all[at], from.position
		}
		if len(all) > 0 {
			b.fail(columnNotUpdatable, "Column '%s' is not updatable", name.Name)
		}
		b.refuseChange(t, verb)
	}
	return nil, 0
}

// value binds what is given to a column, which is nil for DEFAULT.
func (b *binder) value(s *scope, e ast.Expr, target *plan.Target, position int) sql.Expression {
	if d, ok := e.(*ast.Default); ok && (d.ColName == "" || strings.EqualFold(d.ColName, target.Table.Columns[position].Name)) {
		return nil
	}
	return b.given(b.scalar(s, e), target, position)
}

func (b *binder) given(e sql.Expression, target *plan.Target, position int) sql.Expression {
	if c := target.Table.Columns[position]; c.Generated != nil {
		b.fail(sqlerr.GeneratedValue, "The value specified for generated column '%s' in table '%s' is not allowed.", c.Name, target.Name)
	}
	if _, isFed := e.(*plan.Parameter); isFed && b.Fed {
		return e
	}
	return b.assigned(e, target.Columns[position].SQL)
}

func (b *binder) returning(s *scope, list ast.SelectExprs) {
	s.clause = inFields
	var fields []field
	for _, it := range b.items(s, list) {
		if it.value == nil {
			b.bindItem(s, it)
		}
		it.Column = b.columnFor(it.name, it.value)
		b.Write.Returning, fields = append(b.Write.Returning, it.value), append(fields, it.field)
	}
	b.describe(fields)
}

// goThrough sets the rows that the write is done for.
func (b *binder) goThrough(node plan.Node) {
	b.Query = &plan.Query{Root: node}
	if columns := plan.Visible(node); len(columns) > 0 {
		b.Query.Columns = plan.Among(columns, plan.Reads(b.Write.Evaluated()...))
	}
}

// change binds what an UPDATE and a DELETE have in common.
type change struct {
	with      *ast.With
	from      ast.TableExprs
	where     *ast.Where
	order     ast.OrderBy
	limit     *ast.Limit
	returning ast.SelectExprs
	verb      string
}

func (b *binder) change(c change, targets func(*scope)) {
	s := &scope{outer: b.with(&scope{}, c.with), changes: true}
	node := b.from(s, c.from)
	if b.err != nil {
		return
	}
	if len(s.sources) > 1 && (len(c.order) > 0 || c.limit != nil) {
		b.fail(wrongUsage, "Incorrect usage of %s and %s", c.verb, map[bool]string{true: "ORDER BY", false: "LIMIT"}[len(c.order) > 0])
	}
	s.clause = inFields
	targets(s)
	where := b.conditions(s, inWhere, c.where)
	s.clause = inOrder
	var keys []sql.Expression
	for _, order := range c.order {
		keys = append(keys, b.scalar(s, order.Expr))
	}
	if b.returning(s, c.returning); b.err != nil {
		return
	}
	plan.Walk(node, func(n plan.Node) { _, joins := n.(*plan.Join); b.Write.Repeats = b.Write.Repeats || joins })
	node = b.limited(b.sorted(plan.Filtered(node, where), keys, c.order), c.limit, false)
	b.checkReads(s)
	b.checkSubqueries()
	b.goThrough(node)
}

// checkReads has a table that is changed need SELECT only if one of its columns is read.
func (b *binder) checkReads(s *scope) {
	for _, t := range s.sources {
		refusal := b.lacks(t.stored, sql.PrivilegeType_Select)
		if refusal == nil || b.Unseen {
			continue
		}
		if !slices.ContainsFunc(routes(t), func(r route) bool { return r.scan().Key != nil }) {
			b.ok(refusal)
		}
		if slices.ContainsFunc(t.fields, func(f field) bool { return b.mentioned.Contains(f.ID) }) {
			if len(s.sources) > 1 && b.Write.Kind == plan.Deletes { // MySQL's number differs there
				b.ok(refusal)
			}
			b.denyColumns(t)
		}
	}
}

func (b *binder) denyColumns(t *source) {
	b.fail(sqlerr.ColumnAccessDenied, "SELECT command denied to %s for the columns of table '%s'", t.stored.as, t.stored.name)
}

// checkSubqueries refuses, as MySQL does, one that reads a changed table other than by way of a derived table.
func (b *binder) checkSubqueries() {
	for _, target := range b.Write.Targets {
		if slices.Contains(b.inSubqueries, target.Table) {
			b.fail(targetInSubquery, "You can't specify target table '%s' for update in FROM clause", target.Name)
		}
	}
}

func (b *binder) update(e *ast.Update) {
	b.refuseSetVar(e.Comments)
	b.Write = &plan.Write{Kind: plan.Updates, Ignore: e.Ignore != ""}
	privilege := sql.PrivilegeType_Update
	if b.Unseen { // in place of a DELETE and an INSERT
		privilege = sql.PrivilegeType_Delete
	}
	b.change(change{e.With, e.TableExprs, e.Where, e.OrderBy, e.Limit, e.Returning, "UPDATE"}, func(s *scope) {
		if len(s.sources) == 1 {
			b.need(s.sources, privilege)
		}
		through := map[*source]*plan.Scan{}
		for _, set := range e.Exprs {
			r, position := b.columnToChange(s, set.Name, "UPDATE")
			if r == nil {
				return
			}
			if other := through[r[0]]; other != nil && other != r.scan() {
				b.fail(severalTablesOfView, "Can not modify more than one base table through a join view '%s'", r[0].view.name)
			}
			b.need(r, privilege)
			target := b.target(r)
			through[r[0]], target.Assignments = r.scan(), append(target.Assignments, plan.Assignment{Position: position, Value: b.value(s, set.Expr, target, position)})
		}
	})
}

func (b *binder) delete(e *ast.Delete) {
	if b.refuseSetVar(e.Comments); len(e.Partitions) > 0 {
		b.ok(parse.ErrPartitions)
	}
	b.Write = &plan.Write{Kind: plan.Deletes, Ignore: slices.ContainsFunc(e.Comments, func(c []byte) bool { return string(c) == parse.IgnoreMarker })}
	b.change(change{e.With, e.TableExprs, e.Where, e.OrderBy, e.Limit, e.Returning, "DELETE"}, func(s *scope) {
		chosen := s.sources
		if len(e.Targets) > 0 {
			chosen = nil
		} else if len(chosen) != 1 {
			b.fail(sqlerr.Syntax, "You have an error in your SQL: a DELETE with a join must name the tables to delete from")
		}
		for _, name := range e.Targets {
			at := slices.IndexFunc(s.sources, func(t *source) bool { return t.isCalled(name) })
			switch {
			case at < 0:
				b.fail(sqlerr.UnknownTarget, "Unknown table '%s' in MULTI DELETE", name.Name)
			case slices.Contains(chosen, s.sources[at]):
				b.fail(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", name.Name)
			default:
				chosen = append(chosen, s.sources[at])
			}
		}
		for _, t := range chosen {
			b.need(route{t}, sql.PrivilegeType_Delete)
			switch all := routes(t); {
			case len(all) == 0:
				b.refuseChange(t, "DELETE")
			case slices.ContainsFunc(all[0], func(t *source) bool { return t.view != nil && len(t.view.sources) > 1 }):
				b.fail(deleteFromJoinView, "Can not delete from join view '%s'", t.view.name)
			default:
				b.need(all[0], sql.PrivilegeType_Delete)
				b.target(all[0])
			}
		}
	})
}
