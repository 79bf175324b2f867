package bind

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// inner binds a query within an expression.
func (b *binder) inner(s *scope, subquery *ast.Subquery) relation {
	defer func(outer bool) { b.inSubquery = outer }(b.inSubquery)
	query, _ := subquery.Select.(*ast.Select)
	b.inSubquery = (b.inSubquery || s.changes || s.inserted != nil) && (query == nil || query.Limit == nil || s.clause != inWhere)
	return b.query(&scope{outer: s}, subquery.Select)
}

func (b *binder) newQuery(node plan.Node, columns []*plan.Column) *plan.Query {
	b.queries++
	return plan.NewQuery(b.queries, node, columns)
}

func (b *binder) scalarSubquery(s *scope, subquery *ast.Subquery) sql.Expression {
	r := b.inner(s, subquery)
	if b.err != nil {
		return null
	}
	return valuesOf(b.newQuery(r.node, r.columns()))
}

// valuesOf returns the one row of a query, or its one value.
func valuesOf(q *plan.Query) sql.Expression {
	row := make(expression.Tuple, len(q.Columns))
	for i := range row {
		row[i] = &plan.Subquery{Query: q, At: i}
	}
	if len(row) == 1 {
		return row[0]
	}
	return row
}

// unordered drops what changes neither which values a query has, nor whether it has any.
func unordered(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Sort:
		return unordered(n.Input)
	case *plan.Compute:
		n.Input = unordered(n.Input)
	}
	return node
}

func (b *binder) exists(s *scope, subquery *ast.Subquery) sql.Expression {
	node := b.inner(s, subquery).node
	for b.err == nil {
		switch n := node.(type) {
		case *plan.Compute:
			node = n.Input
			continue
		case *plan.Sort:
			node = n.Input
			continue
		case *plan.Limit:
			if offset, count := constantCount(n.Offset), constantCount(n.Count); offset == 0 && count > 0 {
				node = n.Input
				continue
			}
		}
		return &plan.Subquery{Query: b.newQuery(node, nil), Kind: plan.Exists}
	}
	return null
}

func constantCount(e sql.Expression) int64 {
	literal, _ := function.LiteralOf(e)
	n, _ := coltype.AsInt64(literal.Val)
	return n
}

// matched returns a value or a row, and a query with as many columns, each pair in the one type that they are compared in.
func (b *binder) matched(s *scope, left sql.Expression, subquery *ast.Subquery) (operands []sql.Expression, node plan.Node, columns []*plan.Column) {
	r := b.inner(s, subquery)
	if operands = []sql.Expression{left}; width(left) > 1 {
		operands = append([]sql.Expression(nil), left.Children()...)
	}
	if len(r.fields) != len(operands) {
		b.wrongWidth(len(operands))
	}
	var keys computation
	for i := 0; i < len(operands) && b.err == nil; i++ {
		equal, _ := b.compare(coltype.Equal, false, operands[i], r.fields[i].Column).(*function.Comparison)
		if equal == nil {
			break
		}
		operand, key, err := equal.Keys(b.ctx)
		if b.ok(err) {
			operands[i], columns = operand, append(columns, keys.column(b, key, plan.Defined(r.node)))
		}
	}
	return operands, keys.over(unordered(r.node)), columns
}

func (b *binder) member(s *scope, left sql.Expression, subquery *ast.Subquery) sql.Expression {
	operands, node, columns := b.matched(s, left, subquery)
	if b.err != nil {
		return null
	}
	return &plan.Subquery{Query: b.newQuery(node, columns), Kind: plan.Member, Operands: operands}
}

// quantified binds ANY and ALL. A value compares so with all of a query's if it does with their extremes.
func (b *binder) quantified(s *scope, left sql.Expression, symbol string, call *ast.FuncExpr) sql.Expression {
	const everyOutcome = coltype.Less | coltype.Equal | coltype.Greater
	var subquery *ast.Subquery
	if args := expressionsOf(call.Exprs); len(args) == 1 {
		subquery, _ = args[0].(*ast.Subquery)
	}
	operator, isAny := operators[symbol], call.Name.EqualString(parse.AnyMarker)
	if subquery == nil || symbol == ast.NullSafeEqualStr {
		return b.fail(sqlerr.Syntax, "You have an error in your SQL: ANY and ALL go between a comparison and a subquery")
	}
	if isAny { // which is true unless the opposite is of all
		operator ^= everyOutcome
	}
	if operator == coltype.Less|coltype.Greater {
		return negatedIf(!isAny, b.member(s, left, subquery))
	}
	if width(left) > 1 {
		return b.wrongWidth(1)
	}
	operands, node, columns := b.matched(s, left, subquery)
	if b.err != nil {
		return null
	}
	totals := &plan.Group{Input: node}
	for _, name := range []string{"", "COUNT", "MIN", "MAX"} {
		inputs := columns[:min(len(name), 1)]
		f, err := aggregate.Bind(b.ctx, cmp.Or(name, "COUNT"), plan.Expressions(inputs)...)
		if !b.ok(err) {
			return null
		}
		totals.Aggregates = append(totals.Aggregates, plan.Aggregate{Function: f, Column: b.newColumn(f.Name, f.Type, true), Inputs: inputs})
	}
	of := valuesOf(b.newQuery(totals, plan.Visible(totals))).Children()
	rows, values, least, greatest := of[0], of[1], of[2], of[3]
	return negatedIf(isAny, b.once(operands[0], func(x sql.Expression) sql.Expression {
		terms := []sql.Expression{function.Or(b.compare(coltype.Equal, false, rows, values), null)}
		if operator&coltype.Greater == 0 {
			terms = append(terms, b.compare(operator, false, x, least))
		}
		if operator&coltype.Less == 0 {
			terms = append(terms, b.compare(operator, false, x, greatest))
		}
		return function.Or(function.Not(rows), function.And(terms...))
	}))
}
