package bind

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
)

// conditions binds a WHERE or a HAVING, as the terms that must all be true.
func (b *binder) conditions(s *scope, in clause, where *ast.Where) []sql.Expression {
	if s.clause = in; where == nil || where.Expr == nil {
		return nil
	}
	return function.TermsOf(b.scalar(s, where.Expr), false)
}

// condition returns nil if e is none.
func (b *binder) condition(s *scope, e ast.Expr) sql.Expression {
	switch e := e.(type) {
	case *ast.AndExpr:
		return function.And(b.scalars(s, e.Left, e.Right)...)
	case *ast.OrExpr:
		return function.Or(b.scalars(s, e.Left, e.Right)...)
	case *ast.XorExpr:
		return b.must(function.Operation(b.ctx, "xor", b.scalar(s, e.Left), b.scalar(s, e.Right)))
	case *ast.NotExpr:
		return function.Not(b.scalar(s, e.Expr))
	case *ast.ExistsExpr:
		return b.exists(s, e.Subquery)
	case *ast.IsExpr:
		x, operator := b.scalar(s, e.Expr), strings.ToLower(e.Operator)
		test := function.IsNull(x)
		if !strings.HasSuffix(operator, "null") {
			test = function.Is(x, strings.HasSuffix(operator, "true"))
		}
		return negatedIf(strings.Contains(operator, "not"), test)
	case *ast.RangeCond:
		return negatedIf(strings.EqualFold(e.Operator, ast.NotBetweenStr), b.once(b.scalar(s, e.Left), func(x sql.Expression) sql.Expression {
			return b.must(function.Between(b.ctx, x, b.scalar(s, e.From), b.scalar(s, e.To)))
		}))
	case *ast.ComparisonExpr:
		operator, negated := strings.CutPrefix(strings.ToLower(e.Operator), "not ")
		return negatedIf(negated, b.comparison(s, operator, e))
	}
	return nil
}

func negatedIf(negated bool, e sql.Expression) sql.Expression {
	if negated {
		return function.Not(e)
	}
	return e
}

// once has a volatile value evaluated once, for an expression that reads it several times.
func (b *binder) once(x sql.Expression, use func(sql.Expression) sql.Expression) sql.Expression {
	if _, isRow := x.(expression.Tuple); isRow || !plan.IsVolatile(x) || b.isRules {
		return use(x)
	}
	slot := b.columnFor(x.String(), x)
	return &plan.Let{Expression: use(slot), Slot: slot, Value: x}
}

var operators = map[string]coltype.Operator{
	ast.EqualStr: coltype.Equal, ast.NullSafeEqualStr: coltype.Equal, ast.NotEqualStr: coltype.Less | coltype.Greater,
	ast.LessThanStr: coltype.Less, ast.LessEqualStr: coltype.Less | coltype.Equal,
	ast.GreaterThanStr: coltype.Greater, ast.GreaterEqualStr: coltype.Greater | coltype.Equal,
}

func (b *binder) comparison(s *scope, operator string, e *ast.ComparisonExpr) sql.Expression {
	switch operator {
	case ast.LikeStr:
		if marked, ok := e.Right.(*ast.BinaryExpr); ok && isCallOf(marked.Left, parse.SoundsMarker) {
			return b.compare(coltype.Equal, false, b.apply("SOUNDEX", b.scalar(s, e.Left)), b.apply("SOUNDEX", b.scalar(s, marked.Right)))
		}
		return b.must(function.Like(b.ctx, b.scalars(s, e.Left, e.Right, e.Escape)...))
	case ast.RegexpStr:
		return b.apply("REGEXP_LIKE", b.scalars(s, e.Left, e.Right)...)
	case ast.InStr:
		return b.in(s, b.operand(s, e.Left), e.Right)
	}
	left := b.operand(s, e.Left)
	if call, ok := e.Right.(*ast.FuncExpr); ok && (call.Name.EqualString(parse.AnyMarker) || call.Name.EqualString(parse.AllMarker)) {
		return b.quantified(s, left, operator, call)
	}
	return b.compare(operators[operator], operator == ast.NullSafeEqualStr, left, b.operand(s, e.Right))
}

func width(e sql.Expression) int {
	row, _ := e.(expression.Tuple)
	return max(len(row), 1)
}

// compare takes two values, or two rows, which it compares column by column.
func (b *binder) compare(operator coltype.Operator, nullSafe bool, left, right sql.Expression) sql.Expression {
	first, isRow := left.(expression.Tuple)
	second, _ := right.(expression.Tuple)
	switch {
	case b.err != nil || width(left) != width(right):
		return b.wrongWidth(width(left))
	case !isRow:
		c, err := function.Compare(b.ctx, operator, left, right)
		if !b.ok(err) {
			return null
		}
		c.NullSafe = nullSafe
		return c
	case operator == coltype.Less|coltype.Greater:
		return function.Not(b.compare(coltype.Equal, false, left, right))
	case operator == coltype.Equal:
		terms := make([]sql.Expression, len(first))
		for i := range first {
			terms[i] = b.compare(operator, nullSafe, first[i], second[i])
		}
		return function.And(terms...)
	}
	last := len(first) - 1
	rest := b.compare(operator, false, first[last], second[last])
	for i := last - 1; i >= 0; i-- { // the first columns that differ decide, and a NULL before those makes it NULL
		rest = function.Or(b.compare(operator&^coltype.Equal, false, first[i], second[i]), function.And(b.compare(coltype.Equal, false, first[i], second[i]), rest))
	}
	return rest
}

func (b *binder) in(s *scope, left sql.Expression, right ast.Expr) sql.Expression {
	list, _ := right.(ast.ValTuple)
	if len(list) == 1 {
		if inner, ok := list[0].(*ast.Subquery); ok { // in more parentheses than it needs
			right = inner
		}
	}
	if subquery, ok := right.(*ast.Subquery); ok {
		return b.member(s, left, subquery)
	}
	if width(left) == 1 {
		return b.once(left, func(x sql.Expression) sql.Expression { return b.must(function.Among(b.ctx, x, b.scalars(s, list...))) })
	}
	terms := make([]sql.Expression, len(list))
	for i, member := range list {
		terms[i] = b.compare(coltype.Equal, false, left, b.operand(s, member))
	}
	return function.Or(terms...)
}

func isCallOf(e ast.Expr, name string) bool {
	call, ok := e.(*ast.FuncExpr)
	return ok && call.Name.EqualString(name)
}
