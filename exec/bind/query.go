package bind

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func nothing() relation { return relation{node: plan.OneRow()} }

// query binds any kind of query, in a scope of its own.
func (b *binder) query(s *scope, query ast.SelectStatement) relation {
	if !b.ok(b.ctx.Err()) {
		return nothing()
	}
	switch query := query.(type) {
	case *ast.Select:
		return b.selectQuery(s, query)
	case *ast.ParenSelect:
		return b.query(s, query.Select)
	case *ast.SetOp:
		return b.setOperation(s, query)
	}
	b.fail(sqlerr.NotSupported, "%.100s is not supported", ast.String(query))
	return nothing()
}

// values binds VALUES ROW(...), ...
func (b *binder) values(s *scope, rows ast.Values) (r relation) {
	s = &scope{outer: s, clause: inFields}
	node := &plan.Values{}
	for i, row := range rows {
		if node.Lines = append(node.Lines, b.scalars(s, row...)); len(row) != len(rows[0]) || len(row) == 0 {
			b.fail(sqlerr.ValueCount, "Column count doesn't match value count at row %d", i+1)
			return nothing()
		}
	}
	all := make([]sql.Expression, len(rows))
	for at := range rows[0] {
		for i, line := range node.Lines {
			all[i] = line[at]
		}
		column := b.unite(fmt.Sprint("column_", at), all)
		for i, line := range node.Lines {
			line[at] = all[i]
		}
		node.Columns, r.fields = append(node.Columns, column), append(r.fields, field{Column: column, name: column.Name})
	}
	r.node = node
	return r
}

// unite returns a column that can hold each of some expressions, which it converts in place.
func (b *binder) unite(name string, all []sql.Expression) *plan.Column {
	column := b.columnFor(name, all[0])
	if slices.ContainsFunc(all, func(e sql.Expression) bool { return !e.Type(b.ctx).Equals(column.SQL) }) {
		if t, err := function.CommonType(b.ctx, all...); b.ok(err) {
			column.SQL = t
		}
	}
	for i, e := range all {
		_, coercibility := sql.GetCoercibility(b.ctx, e)
		column.Nullable, column.Coercibility = column.Nullable || e.IsNullable(b.ctx), min(column.Coercibility, coercibility)
		if !e.Type(b.ctx).Equals(column.SQL) {
			all[i] = b.must(function.Convert(b.ctx, e, column.SQL))
		}
	}
	return column
}

// limited applies a LIMIT, if there is one.
func (b *binder) limited(input plan.Node, limit *ast.Limit, countsAll bool) plan.Node {
	if limit == nil {
		return input
	}
	return &plan.Limit{Input: input, Offset: b.count(limit.Offset), Count: b.count(limit.Rowcount), CountsAll: countsAll}
}

// count binds a number of rows, as an int64.
func (b *binder) count(e ast.Expr) sql.Expression {
	if e == nil {
		return expression.NewLiteral(int64(0), types.Int64)
	}
	bound := b.scalar(&scope{}, e)
	if p, ok := bound.(*plan.Parameter); ok && p.Given.Typ == types.Int64 {
		if n, _ := p.Given.Val.(int64); n >= 0 {
			return p
		}
	}
	text := "0"
	if _, isUnbound := bound.(*expression.BindVar); !isUnbound {
		literal, ok := function.LiteralOf(bound)
		if !ok {
			return b.fail(sqlerr.Syntax, "You have an error in your SQL: LIMIT takes whole numbers")
		} else if literal.Val != nil {
			text, _ = function.Text(b.ctx, literal.Val, literal.Typ)
		}
	}
	n, err := strconv.ParseFloat(text, 64) // some drivers send every number as a double, or as text
	switch {
	case err != nil || n != math.Trunc(n):
		return b.fail(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE: LIMIT takes whole numbers")
	case n < 0:
		return b.fail(sqlerr.ValueOutOfRange, "unsigned integer value is out of range in 'EXECUTE'")
	}
	return expression.NewLiteral(int64(min(n, 1<<61)), types.Int64)
}

// position returns which of so many columns an ORDER BY or a GROUP BY names by its number, or -1 if it is no number.
func (b *binder) position(e ast.Expr, columns int, in clause) int {
	number, ok := e.(*ast.SQLVal)
	if !ok || number.Type != ast.IntVal || number.Val[0] == '-' {
		return -1
	}
	n, _ := strconv.Atoi(string(number.Val))
	if n < 1 || n > columns {
		b.fail(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", number.Val, in)
		return -1
	}
	return n - 1
}

func isDescending(order *ast.Order) bool { return strings.EqualFold(order.Direction, ast.DescScr) }

// sorted orders rows by some expressions. Those that are the same for all rows are left out.
func (b *binder) sorted(input plan.Node, keys []sql.Expression, by ast.OrderBy) plan.Node {
	var computed computation
	var order []plan.Order
	local := plan.Defined(input)
	for i, key := range keys {
		if plan.Reads(key).Intersects(local) || plan.IsVolatile(key) {
			order = append(order, plan.Order{Column: computed.column(b, key, local), Descending: isDescending(by[i])})
		}
	}
	if len(order) == 0 {
		return input
	}
	return &plan.Sort{Input: computed.over(input), Order: order}
}

// distinct returns the rows that differ in some columns, with any value of others.
func (b *binder) distinct(input plan.Node, keys []*plan.Column, others ...*plan.Column) plan.Node {
	group := &plan.Group{Input: input, Keys: plan.Among(keys, plan.SetOf(keys...))}
	b.carry(group, plan.Among(others, plan.SetOf(others...).Difference(plan.SetOf(keys...))))
	return group
}
