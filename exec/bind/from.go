package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// joined is a part of a FROM.
type joined struct {
	node plan.Node
	tables
}

// from binds a FROM, and gives the scope its tables.
func (b *binder) from(s *scope, from ast.TableExprs) plan.Node {
	if len(from) == 0 || len(from) == 1 && isDual(from[0]) && !strings.Contains(strings.ToLower(b.within.source), "`dual`") {
		return plan.OneRow()
	}
	all := b.tableList(s, from, tables{})
	for i, t := range all.sources {
		if slices.ContainsFunc(all.sources[:i], func(other *source) bool {
			return strings.EqualFold(other.name, t.name) && strings.EqualFold(other.database, t.database)
		}) {
			b.fail(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", t.name)
		}
	}
	if s.tables = all.tables; len(all.sources) > parse.MaxTables {
		b.ok(parse.ErrTooManyTables)
	}
	return all.node
}

func isDual(e ast.TableExpr) bool {
	table, _ := e.(*ast.AliasedTableExpr)
	if table == nil {
		return false
	}
	name, _ := table.Expr.(ast.TableName)
	return name.DbQualifier.IsEmpty() && strings.EqualFold(name.Name.String(), "dual")
}

// tableList binds tables with commas between them. A lateral one may read those that came before.
func (b *binder) tableList(s *scope, list ast.TableExprs, before tables) joined {
	all := b.tableExpr(s, list[0], before)
	for _, e := range list[1:] {
		next := b.tableExpr(s, e, before.with(all.tables))
		all = joined{join(plan.Inner, all.node, next.node, nil), all.with(next.tables)}
	}
	return all
}

func join(kind plan.JoinKind, left, right plan.Node, on []sql.Expression) plan.Node {
	_, isTable := right.(*plan.Scan)
	return &plan.Join{Kind: kind, Left: left, Right: right, On: on, Lateral: !isTable && plan.Outer(right).Intersects(plan.Defined(left))}
}

func (b *binder) tableExpr(s *scope, e ast.TableExpr, before tables) joined {
	var t *source
	var node plan.Node
	switch e := e.(type) {
	case *ast.ParenTableExpr:
		return b.tableList(s, e.Exprs, before)
	case *ast.JoinTableExpr:
		return b.join(s, e, before)
	case *ast.AliasedTableExpr:
		t, node = b.aliased(s, e, before)
	case *ast.JSONTableExpr:
		t, node = b.jsonTable(&scope{outer: s.outer, tables: before, clause: inFrom}, e)
	case *ast.TableFuncExpr:
		t, node = b.generateSeries(&scope{outer: s.outer, tables: before, clause: inFrom}, e)
	default:
		b.fail(sqlerr.NotSupported, "%.100s is not supported as a table", ast.String(e))
	}
	if b.err != nil {
		return joined{plan.OneRow(), tables{}}
	}
	return joined{node, tables{[]*source{t}, t.fields}}
}

func (b *binder) aliased(s *scope, e *ast.AliasedTableExpr, before tables) (*source, plan.Node) {
	if len(e.Partitions) > 0 {
		b.ok(parse.ErrPartitions)
	}
	inner := &scope{outer: s.outer}
	defer func(outer bool) { b.inSubquery = outer }(b.inSubquery)
	direct := b.inSubquery
	b.inSubquery = false
	if e.Lateral {
		inner.outer = &scope{outer: s.outer, tables: before, clause: inFrom}
	}
	var r relation
	alias := e.As.String()
	switch table := e.Expr.(type) {
	case ast.TableName:
		c := s.common(table)
		if alias = cmp.Or(alias, table.Name.String()); c == nil || e.AsOf != nil {
			t, node := b.named(s, e, table, alias)
			if direct && t != nil && t.scan != nil {
				b.inSubqueries = append(b.inSubqueries, t.scan.Table)
			}
			return t, node
		}
		r = b.mention(c)
	case *ast.Subquery:
		r = b.renamed(b.query(inner, table.Select), table.Columns)
	case *ast.ValuesStatement:
		r = b.renamed(b.values(inner, table.Rows), table.Columns)
	}
	return derived(alias, "", r), r.node
}

// derived returns the rows of a query as a table.
func derived(alias, database string, r relation) *source {
	t := &source{name: alias, database: database, fields: slices.Clone(r.fields)}
	for i := range t.fields {
		t.fields[i].origin.Alias, t.fields[i].hidden, t.fields[i].keepsName = alias, false, database != ""
	}
	return t
}

func (b *binder) join(s *scope, e *ast.JoinTableExpr, before tables) joined {
	how := strings.ToLower(e.Join)
	left := b.tableExpr(s, e.LeftExpr, before)
	if !strings.Contains(how, "right") {
		before = before.with(left.tables)
	}
	right := b.tableExpr(s, e.RightExpr, before)
	var on []sql.Expression
	if written, isAsOf := withoutAsOf(e.Condition.On); written != nil {
		if on = b.conditions(&scope{outer: s.outer, tables: left.with(right.tables)}, inOn, &ast.Where{Expr: written}); isAsOf {
			return b.asOfJoin(s, how, left, right, on)
		}
	}
	first, second, kind := &left, &right, plan.Left
	switch {
	case strings.Contains(how, "right"):
		first, second = second, first
	case strings.Contains(how, "full"):
		kind = plan.Full
	case !strings.Contains(how, "left"):
		kind = plan.Inner
	}
	pairs := b.pairs(first.all, second.all, e.Condition.Using, strings.HasPrefix(how, "natural"))
	for _, pair := range pairs {
		b.mentioned.UnionWith(plan.SetOf(first.all[pair[0]].Column, second.all[pair[1]].Column))
		on = append(on, b.compare(coltype.Equal, false, first.all[pair[0]].Column, second.all[pair[1]].Column))
	}
	if kind != plan.Inner {
		second.tables = second.orNull()
	}
	if kind == plan.Full {
		first.tables = first.orNull()
	}
	both := joined{join(kind, first.node, second.node, on), left.with(right.tables)}
	if len(pairs) > 0 || strings.HasPrefix(how, "natural") {
		b.coalesce(&both, first.all, second.all, pairs, kind)
	}
	return both
}

// pairs returns the places of the columns that a join by names makes equal, in the order of the first table.
func (b *binder) pairs(first, second []field, using ast.Columns, natural bool) (pairs [][2]int) {
	place := func(fields []field, name string) int {
		is := func(f field) bool { return strings.EqualFold(f.name, name) && (!natural || !f.hidden) }
		at := slices.IndexFunc(fields, is)
		if at >= 0 && slices.ContainsFunc(fields[at+1:], is) {
			b.fail(sqlerr.AmbiguousColumn, "Column '%s' in from clause is ambiguous", name)
		}
		return at
	}
	for _, name := range using {
		if place(first, name.String()) < 0 || place(second, name.String()) < 0 {
			b.fail(sqlerr.UnknownColumn, "Unknown column '%s' in 'from clause'", name)
		}
	}
	for _, f := range first {
		if !natural && !slices.ContainsFunc(using, func(name ast.ColIdent) bool { return name.EqualString(f.name) }) || natural && f.hidden {
			continue
		}
		if other := place(second, f.name); other >= 0 {
			pairs = append(pairs, [2]int{place(first, f.name), other})
		}
	}
	return pairs
}

// coalesce leaves one of each pair of columns, and puts those first.
func (b *binder) coalesce(both *joined, first, second []field, pairs [][2]int, kind plan.JoinKind) {
	var either computation
	both.all = nil
	for _, pair := range pairs {
		f := first[pair[0]]
		if kind == plan.Full {
			f.Column = either.column(b, b.apply("COALESCE", f.Column, second[pair[1]].Column), plan.ColumnSet{})
		}
		both.all = append(both.all, f)
	}
	for side, fields := range [][]field{first, second} {
		for at, f := range fields {
			if !slices.ContainsFunc(pairs, func(pair [2]int) bool { return pair[side] == at }) {
				both.all = append(both.all, f)
			}
		}
	}
	both.node = either.over(both.node)
}

// generateSeries also lets its column be called as its table is, as PostgreSQL does.
func (b *binder) generateSeries(s *scope, e *ast.TableFuncExpr) (*source, plan.Node) {
	name, args := strings.ToLower(e.Name), e.Exprs
	if name != "generate_series" {
		b.fail(sqlerr.NotSupported, "%.100s is not supported as a table", ast.String(e))
		return nil, nil
	}
	alias := cmp.Or(e.Alias.String(), name)
	names := []string{name, alias}
	if written := expressionsOf(args); len(written) > 0 && isCallOf(written[len(written)-1], parse.NameMarker) {
		marker, _ := written[len(written)-1].(*ast.FuncExpr)
		names, args = []string{b.nameOf(&ast.AliasedExpr{Expr: append(expressionsOf(marker.Exprs), marker)[0]})}, args[:len(args)-1]
	}
	series, err := function.NewSeries(b.ctx, b.arguments(s, args)...)
	if !b.ok(err) {
		return nil, nil
	}
	t, node := &source{name: alias}, &plan.Generated{Series: series, Column: b.newColumn(alias+"."+names[0], series.Type, false)}
	for i, name := range slices.CompactFunc(names, strings.EqualFold) {
		t.fields = append(t.fields, field{Column: node.Column, name: name, hidden: i > 0, origin: plan.Origin{Alias: alias}})
	}
	return t, node
}

func (b *binder) jsonTable(s *scope, e *ast.JSONTableExpr) (*source, plan.Node) {
	node := &plan.JSONTable{Document: b.must(function.AsDocument(b.ctx, b.scalar(s, e.Data)))}
	var r relation
	node.Nest = b.jsonNest(e.Spec, &r)
	node.Columns = r.columns()
	return derived(e.Alias.String(), "", b.renamed(r, nil)), node
}

func (b *binder) jsonNest(spec *ast.JSONTableSpec, r *relation) *plan.JSONNest {
	path := func(text string) function.Path {
		path, err := function.ParsePath(text)
		b.ok(err)
		return path
	}
	fallback := func(fails bool, e ast.Expr) (f plan.JSONFallback) {
		if f.Fails = fails; e != nil {
			var err error
			f.Value, err = b.must(function.AsDocument(b.ctx, b.scalar(&scope{clause: inFrom}, e))).Eval(b.ctx, nil)
			b.ok(err)
		}
		return f
	}
	nest := &plan.JSONNest{Path: path(spec.Path)}
	for _, c := range spec.Columns {
		if c.Spec != nil {
			nest.Nested = append(nest.Nested, b.jsonNest(c.Spec, r))
			continue
		}
		t, err := coltype.Declared(&c.Type, b.ctx.GetCollation())
		if !b.ok(err) {
			break
		}
		f := plan.JSONField{At: len(r.fields), Exists: c.Opts.Exists, OnEmpty: fallback(c.Opts.ErrorOnEmpty, c.Opts.ValOnEmpty), OnError: fallback(c.Opts.ErrorOnError, c.Opts.ValOnError)}
		if !c.Type.Autoincrement { // which is how the tree says FOR ORDINALITY
			f.Path = new(path(c.Opts.Path))
		}
		nest.Fields, r.fields = append(nest.Fields, f), append(r.fields, field{Column: b.newColumn(c.Name.String(), t, true), name: c.Name.String()})
	}
	return nest
}
