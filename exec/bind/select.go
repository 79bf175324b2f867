package bind

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// selection is a SELECT while it is bound. Its plan is, from below:
//
//	FROM, WHERE, steps, groups, early items, HAVING, FILL, windows, DISTINCT, ORDER BY, LIMIT
//
// and each other item is computed as late as it can be.
type selection struct {
	*ast.Select
	local  plan.ColumnSet // the columns of its FROM
	items  []*item
	byName map[string][]*item
	fill   *plan.Fill // may be nil
	grouping
	stepping
	windowing
}

// item is one of the select list.
type item struct {
	field
	value                sql.Expression // nil until it is bound
	written              ast.Expr
	aggregated, windowed bool
	early, sorts         bool // HAVING or a window reads its column, or ORDER BY does
}

func (b *binder) selectQuery(outer *scope, query *ast.Select) relation {
	b.refuseSetVar(query.Comments)
	if len(query.QueryOpts.DistinctOn) > 0 {
		b.fail(sqlerr.Syntax, "You have an error in your SQL: DISTINCT takes no ON")
	}
	if query.Into != nil && !outer.isStatement {
		b.fail(misplacedInto, "Misplaced INTO clause, INTO is not allowed inside subqueries")
	}
	q := &selection{}
	q.Select, q.fill = b.findFill(query)
	s := &scope{outer: b.with(outer, query.With), locking: outer.locking}
	if query.Lock != nil && query.Lock.Type != "" {
		s.locking = b.lockingOf(query.Lock)
	}
	from := b.from(s, query.From)
	b.checkLocked(s, query.Lock)
	s.selection, q.local = q, plan.Defined(from)
	r := relation{where: b.conditions(s, inWhere, query.Where)}
	node := plan.Filtered(from, r.where)
	groupBy := q.findRollup()
	if q.rollup {
		s.tables = s.orNull()
	}
	b.selectList(s)
	b.groupBy(s, groupBy)
	having := b.conditions(s, inHaving, query.Having)
	order := b.orderBy(s)
	b.bindWindows(s)
	if b.err != nil {
		return nothing()
	}
	if q.isGrouped() {
		node = b.group(q, b.withSteps(q, node), having, order)
	}
	if q.fill != nil {
		node, having = b.filled(q, node, r.where, having), nil
	}
	r.node = b.finish(q, node, having, order, outer.isStatement)
	for _, it := range q.items {
		if r.fields = append(r.fields, it.field); q.isGrouped() && (q.rollup || len(q.keys) == 0) && it.origin.Column != nil {
			r.fields[len(r.fields)-1].Column = it.OrNull()
		}
	}
	if !q.isGrouped() && !query.QueryOpts.Distinct {
		r.visible = s.tables
	}
	if !q.isGrouped() && len(q.calls) == 0 && !query.QueryOpts.Distinct && query.Limit == nil && query.Having == nil && len(s.sources) > 0 {
		r.sources = s.sources
	}
	return r
}

var setVar = regexp.MustCompile(`(?is)^/\*\+.*\bSET_VAR\s*\(`)

func (b *binder) refuseSetVar(comments ast.Comments) {
	if slices.ContainsFunc(comments, setVar.Match) {
		b.fail(sqlerr.NotSupported, "The hint SET_VAR is not supported: SET the variable before the statement")
	}
}

func (b *binder) selectList(s *scope) {
	q := s.selection
	s.clause, q.items = inFields, b.items(s, q.SelectExprs)
	for _, it := range q.items {
		if it.value == nil {
			aggregates, windows := q.mentions, len(q.calls)
			b.bindItem(s, it)
			it.aggregated, it.windowed = q.mentions > aggregates, len(q.calls) > windows
		}
	}
}

// items names a list and expands its stars. The others have yet to be bound.
func (b *binder) items(s *scope, list ast.SelectExprs) (items []*item) {
	for _, e := range list {
		switch e := e.(type) {
		case *ast.AliasedExpr:
			items = append(items, &item{field: field{name: b.nameOf(e), isAliased: !e.As.IsEmpty()}, written: e.Expr})
		case *ast.StarExpr:
			for _, f := range b.star(s, e) {
				if b.mentioned.Add(f.ID); !f.hidden {
					items = append(items, &item{field: f, value: f.Column})
				}
			}
		}
	}
	return items
}

func (b *binder) bindItem(s *scope, it *item) {
	bare := it.written
	for enclosed, ok := bare.(*ast.ParenExpr); ok; enclosed, ok = bare.(*ast.ParenExpr) {
		bare = enclosed.Expr
	}
	it.value = b.scalar(s, bare)
	if isCallOf(bare, "pi") && s.outer.isStatement && !b.Internal { // MySQL shows only so many of its places
		it.value = b.apply("ROUND", it.value, smallest(6))
	}
	it.origin.Expression = it.value
	if name, ok := bare.(*ast.ColName); ok {
		if found := s.find(name); len(found) == 1 {
			if it.Column, it.origin = found[0].Column, found[0].origin; found[0].keepsName && !it.isAliased {
				it.name = found[0].name
			}
		}
	}
}

func (b *binder) star(s *scope, star *ast.StarExpr) []field {
	if len(s.sources) == 0 && star.TableName.IsEmpty() {
		b.fail(noTablesUsed, "No tables used")
	}
	if star.TableName.IsEmpty() {
		return s.all
	}
	if at := slices.IndexFunc(s.sources, func(t *source) bool { return t.isCalled(star.TableName) }); at >= 0 {
		return s.sources[at].fields
	}
	b.fail(sqlerr.UnknownTable, "Unknown table '%s'", star.TableName.Name)
	return nil
}

func (b *binder) nameOf(e *ast.AliasedExpr) string {
	const longest = 255
	bare := e.Expr
	for enclosed, ok := bare.(*ast.ParenExpr); ok; enclosed, ok = bare.(*ast.ParenExpr) {
		bare = enclosed.Expr
	}
	if !e.As.IsEmpty() {
		return e.As.String()
	}
	switch bare := bare.(type) {
	case *ast.ColName:
		if strings.HasPrefix(bare.Qualifier.Name.String(), "@") {
			return spelled(bare)
		}
		return bare.Name.String()
	case *ast.SQLVal:
		if bare.Type == ast.StrVal {
			return strings.ToValidUTF8(string(bare.Val[:min(len(bare.Val), longest)]), "")
		}
	case *ast.NullVal:
		return "NULL"
	case *ast.FuncExpr:
		if args := expressionsOf(bare.Exprs); bare.Name.EqualString("name_const") && len(args) == 2 {
			return b.nameOf(&ast.AliasedExpr{Expr: args[0]})
		}
	}
	name := e.InputExpression
	if source := b.within.source; name == "" && e.StartParsePos < e.EndParsePos && e.EndParsePos <= len(source) {
		name = strings.TrimSpace(source[e.StartParsePos:e.EndParsePos])
	} else if name == "" {
		name = ast.String(e.Expr)
	}
	name = strings.TrimLeft(name, ", \t\r\n") // the engine's parser leaves in a comma that has a space before it
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}

// named returns the item of a name. One that is not a plain column comes before those that are.
func (q *selection) named(b *binder, name *ast.ColName, in clause) (found *item) {
	if !name.Qualifier.IsEmpty() {
		return nil
	}
	if q.byName == nil {
		q.byName = make(map[string][]*item, len(q.items))
		for _, it := range q.items {
			q.byName[strings.ToLower(it.name)] = append(q.byName[strings.ToLower(it.name)], it)
		}
	}
	for _, it := range q.byName[name.Name.Lowered()] {
		if _, isColumn := it.value.(*plan.Column); !isColumn || it.aggregated || it.windowed {
			return it
		}
		if found != nil && in != "" && !plan.Equal(found.value, it.value) {
			b.fail(sqlerr.AmbiguousColumn, "Column '%s' in %s is ambiguous", name.Name, in)
		}
		found = it
	}
	return found
}

// offers reports whether HAVING may read one of some columns: only if it is selected.
func (q *selection) offers(columns []field) bool {
	return slices.ContainsFunc(q.items, func(it *item) bool {
		return slices.ContainsFunc(columns, func(f field) bool { return plan.Equal(it.value, f.Column) })
	})
}

// columnOf returns the column of an item, for an expression that comes after it.
func (q *selection) columnOf(b *binder, it *item, early bool) sql.Expression {
	if c, ok := it.value.(*plan.Column); ok {
		return c
	}
	if it.Column == nil {
		it.Column = b.columnFor(it.name, it.value)
	}
	it.early, it.sorts = it.early || early, true
	return it.Column
}

func (b *binder) orderBy(s *scope) (keys []sql.Expression) {
	q := s.selection
	s.clause = inOrder
	wasGrouped := q.isGrouped()
	for i, order := range q.OrderBy {
		var it *item
		if at := b.position(order.Expr, len(q.items), inOrder); at >= 0 {
			it = q.items[at]
		} else if name, ok := order.Expr.(*ast.ColName); ok {
			it = q.named(b, name, inOrder)
		}
		if it == nil {
			key := b.scalar(s, order.Expr)
			if at := slices.IndexFunc(q.items, func(it *item) bool { return plan.Equal(it.value, key) }); at >= 0 {
				it = q.items[at]
			} else {
				keys = append(keys, key)
			}
		}
		if it != nil {
			keys = append(keys, q.columnOf(b, it, false))
		}
		if !wasGrouped && q.isGrouped() {
			b.fail(aggregateInOrder, "Expression #%d of ORDER BY contains aggregate function and applies to the result of a non-aggregated query", i+1)
		}
	}
	return keys
}

// computed gives their columns to those items that lack one and are of a kind.
func (b *binder) computed(q *selection, input plan.Node, is func(*item) bool) plan.Node {
	var items computation
	var given plan.ColumnSet
	for _, it := range q.items {
		if it.value == nil || !is(it) {
			continue
		}
		c, isColumn := it.value.(*plan.Column)
		if isColumn && given.Empty() {
			given = plan.Defined(input)
		}
		switch {
		case isColumn && given.Contains(c.ID) && (it.Column == nil || it.ID == c.ID):
			it.Column = c
		case it.Column == nil || isColumn && it.ID == c.ID:
			it.Column = items.add(b.columnFor(it.name, it.value), it.value)
		default:
			it.Nullable = it.value.IsNullable(b.ctx)
			items.add(it.Column, it.value)
		}
		it.value = nil
	}
	return items.over(input)
}

// finish adds all that comes after the groups.
func (b *binder) finish(q *selection, node plan.Node, having, order []sql.Expression, isStatement bool) plan.Node {
	node = plan.Filtered(b.computed(q, node, func(it *item) bool { return it.early }), having)
	node = b.windows(q, node)
	all := func(*item) bool { return true }
	if q.QueryOpts.Distinct {
		node = b.selectDistinct(q, b.computed(q, node, all), order)
	} else if *b.assigns { // which must go from left to right
		node = b.computed(q, node, func(*item) bool { return slices.ContainsFunc(q.items, func(it *item) bool { return it.sorts }) })
	}
	node = b.computed(q, node, func(it *item) bool { return it.sorts })
	node = b.limited(b.sorted(node, order, q.OrderBy), q.Limit, q.QueryOpts.SQLCalcFoundRows && isStatement)
	return b.computed(q, node, all)
}

func (b *binder) selectDistinct(q *selection, node plan.Node, order []sql.Expression) plan.Node {
	keys := make([]*plan.Column, len(q.items))
	for i, it := range q.items {
		keys[i] = it.Column
	}
	others := plan.Reads(order...).Difference(plan.SetOf(keys...))
	carried := plan.Among(plan.Visible(node), others)
	for i, key := range order {
		if missing := plan.Among(carried, checkedReads(key)); len(missing) > 0 && b.sqlMode().ModeEnabled("ONLY_FULL_GROUP_BY") {
			b.fail(orderNotInDistinct, "Expression #%d of ORDER BY clause is not in SELECT list, references column '%s' which is not in SELECT list; this is incompatible with DISTINCT", i+1, missing[0].Name)
		}
	}
	return b.distinct(node, keys, carried...)
}

func (b *binder) sqlMode() *sql.SqlMode {
	if b.mode == nil {
		b.mode = sql.LoadSqlMode(b.ctx)
	}
	return b.mode
}
