package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func kindOf(op *ast.SetOp) (kind string, all bool) {
	kind, _, _ = strings.Cut(strings.ToLower(op.Type), " ")
	return kind, strings.HasSuffix(strings.ToLower(op.Type), " all")
}

func (b *binder) setOperation(s *scope, op *ast.SetOp) relation {
	countsAll := s.isStatement && firstCountsAll(op)
	s = b.with(s, op.With)
	if enclosed, ok := op.Left.(*ast.ParenSelect); ok { // as in MySQL, a set operation that another goes on from lends that its common tables
		if first, ok := enclosed.Select.(*ast.SetOp); ok {
			s = b.with(s, first.With)
		}
	}
	if op.Lock != nil && op.Lock.Type != "" {
		s = &scope{outer: s, locking: b.lockingOf(op.Lock)}
	}
	var r relation
	if kind, all := kindOf(op); kind == ast.UnionStr {
		r = b.union(b.operands(s, op, !all))
		if !all {
			r.node = b.distinct(r.node, r.columns())
		}
	} else {
		r = b.difference(b.query(&scope{outer: s, locking: s.locking}, op.Left), b.query(&scope{outer: s, locking: s.locking}, op.Right), kind == ast.IntersectStr, all)
	}
	r = b.orderedResult(s, r, op.OrderBy, op.Limit)
	if limit, ok := r.node.(*plan.Limit); ok && op.Limit != nil {
		limit.CountsAll = countsAll
	}
	return r
}

func firstCountsAll(query ast.SelectStatement) bool {
	switch query := query.(type) {
	case *ast.SetOp:
		return firstCountsAll(query.Left)
	case *ast.ParenSelect:
		return firstCountsAll(query.Select)
	case *ast.Select:
		return query.QueryOpts.SQLCalcFoundRows
	}
	return false
}

// operands binds the queries of a chain of unions, whose types are all settled together.
func (b *binder) operands(s *scope, op *ast.SetOp, distinct bool) (all []relation) {
	for _, side := range []ast.SelectStatement{op.Left, op.Right} {
		if inner, ok := side.(*ast.SetOp); ok && inner.With == nil && inner.Limit == nil && len(inner.OrderBy) == 0 {
			if kind, keepsAll := kindOf(inner); kind == ast.UnionStr && (keepsAll || distinct) {
				all = append(all, b.operands(s, inner, distinct)...)
				continue
			}
		}
		all = append(all, b.query(&scope{outer: s, locking: s.locking}, side))
	}
	return all
}

func (b *binder) union(operands []relation) (r relation) {
	first := operands[0].fields
	if slices.ContainsFunc(operands, func(r relation) bool { return len(r.fields) != len(first) }) {
		b.fail(sqlerr.SelectColumnCount, "The used SELECT statements have a different number of columns")
	}
	if b.err != nil {
		return nothing()
	}
	node := &plan.Union{From: make([][]*plan.Column, len(operands))}
	converted, all := make([]computation, len(operands)), make([]sql.Expression, len(operands))
	for at, f := range first {
		for i, operand := range operands {
			all[i] = operand.fields[at].Column
		}
		column := b.unite(f.name, all)
		for i, e := range all {
			node.From[i] = append(node.From[i], converted[i].column(b, e, plan.SetOf(operands[i].fields[at].Column)))
		}
		node.Columns, r.fields = append(node.Columns, column), append(r.fields, field{Column: column, name: f.name})
	}
	for i, operand := range operands {
		node.Inputs = append(node.Inputs, converted[i].over(operand.node))
	}
	r.node = node
	return r
}

// difference binds INTERSECT and EXCEPT, by counting how often each row is on each side.
func (b *binder) difference(left, right relation, intersects, all bool) relation {
	sides := []relation{left, right}
	for i := range sides {
		var marks computation
		sides[i].fields = slices.Clone(sides[i].fields)
		for _, mark := range [][]sql.Expression{{smallest(1), null}, {null, smallest(1)}}[i] {
			sides[i].fields = append(sides[i].fields, field{Column: marks.add(b.columnFor("side", mark), mark)})
		}
		sides[i].node = marks.over(sides[i].node)
	}
	both := b.union(sides)
	if b.err != nil {
		return nothing()
	}
	columns, width := both.columns(), len(left.fields)
	group := &plan.Group{Input: both.node, Keys: columns[:width]}
	for i, name := range []string{"left rows", "right rows"} {
		f, err := aggregate.Bind(b.ctx, "COUNT", columns[width+i])
		b.ok(err)
		group.Aggregates = append(group.Aggregates, plan.Aggregate{Function: f, Column: b.newColumn(name, f.Type, false), Inputs: columns[width+i:][:1]})
	}
	first, second := group.Aggregates[0].Column, group.Aggregates[1].Column
	r := relation{fields: both.fields[:width]}
	switch {
	case all:
		times := b.must(function.Operation(b.ctx, "-", first, second))
		if intersects {
			times = b.apply("LEAST", first, second)
		}
		var count computation
		column := count.column(b, times, plan.ColumnSet{})
		r.node = &plan.Repeat{Input: count.over(group), Times: column}
	case intersects:
		r.node = plan.Filtered(group, []sql.Expression{first, second})
	default:
		r.node = plan.Filtered(group, []sql.Expression{b.compare(coltype.Equal, false, second, smallest(0))})
	}
	return r
}

// orderedResult applies the ORDER BY and the LIMIT that follow a whole query.
func (b *binder) orderedResult(outer *scope, r relation, by ast.OrderBy, limit *ast.Limit) relation {
	result := &source{fields: r.fields}
	s := &scope{outer: outer, tables: tables{[]*source{result, {}}, r.fields}, clause: inOrder}
	keys := make([]sql.Expression, len(by))
	for i, order := range by {
		if name, ok := order.Expr.(*ast.ColName); ok && !name.Qualifier.IsEmpty() {
			b.fail(tableInGlobalOrder, "Table '%s' from one of the SELECTs cannot be used in global ORDER clause", name.Qualifier.Name)
		}
		if at := b.position(order.Expr, len(r.fields), inOrder); at >= 0 {
			keys[i] = r.fields[at].Column
		} else {
			keys[i] = b.scalar(s, order.Expr)
		}
	}
	r.node = b.limited(b.sorted(r.node, keys, by), limit, false)
	return r
}
