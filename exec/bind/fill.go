package bind

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// findFill returns a query without the window that stands for FILL, and the beginning of the step that does that.
func (b *binder) findFill(query *ast.Select) (*ast.Select, *plan.Fill) {
	if len(query.Window) == 0 || !query.Window[0].Name.EqualString(parse.FillMarker) || len(query.Window[0].PartitionBy) != 1 {
		return query, nil
	}
	rest, clause, n := *query, query.Window[0], &plan.Fill{Kind: syntax.FillConstant}
	rest.Window = rest.Window[1:]
	kind := clause.PartitionBy[0]
	if enclosed, ok := kind.(*ast.ParenExpr); ok {
		kind = enclosed.Expr
	}
	_, isName := kind.(*ast.ColName)
	switch {
	case isCallOf(kind, parse.FillMarker+"_PREVIOUS"):
		n.Kind = syntax.FillPrevious
	case isCallOf(kind, parse.FillMarker+"_LINEAR"):
		n.Kind = syntax.FillLinear
	case !isName:
		n.Constant = b.scalar(&scope{clause: inFrom}, kind)
	}
	if n.Kind == syntax.FillConstant && (isName || !isWrittenOut(n.Constant)) {
		b.fail(sqlerr.Syntax, "You have an error in your SQL: FILL takes PREVIOUS, LINEAR or a constant")
	}
	for _, order := range clause.OrderBy {
		length, err := calendar.ParseDuration(b.nameOf(&ast.AliasedExpr{Expr: order.Expr}))
		if n.For = &length; err != nil {
			b.fail(sqlerr.WrongArguments, "FILL FOR: %v", err)
		}
	}
	return &rest, n
}

// filled adds FILL above the groups. It takes in HAVING, as a bucket that this removes is not empty.
func (b *binder) filled(q *selection, groups plan.Node, where, having []sql.Expression) plan.Node {
	n, order := q.fill, b.keysOfFill(q)
	if b.err != nil {
		return groups
	}
	for _, condition := range where {
		if c := boundOf(condition, function.BucketedBy(n.Bucket), q.local); c != nil {
			n.Bounds = append(n.Bounds, c)
		}
	}
	for _, a := range q.aggregates {
		a.Column.Nullable = true
		n.Values.Add(a.Column.ID)
	}
	isValue := func(it *item) bool { return it.aggregated && !it.windowed }
	groups = b.computed(q, groups, isValue)
	for _, it := range q.items {
		if isValue(it) {
			it.Nullable = true
			n.Values.Add(it.ID)
		}
	}
	var kept computation
	if len(having) > 0 {
		condition := b.must(plan.Replace(b.ctx, function.And(having...), func(e sql.Expression) sql.Expression {
			if at := slices.IndexFunc(q.items, func(it *item) bool { return it.value != nil && sql.Expression(it.Column) == e }); at >= 0 {
				return q.items[at].value // whose column comes only after the rows that are added
			}
			return nil
		}))
		n.Kept = kept.column(b, function.Is(condition, true), plan.ColumnSet{})
	}
	n.Input = &plan.Sort{Input: kept.over(groups), Order: order}
	return n
}

// keysOfFill tells its bucket from its series, and returns the order that it needs.
func (b *binder) keysOfFill(q *selection) (order []plan.Order) {
	n := q.fill
	at := slices.IndexFunc(q.keys, func(key sql.Expression) bool {
		by := function.BucketedBy(key)
		return by != nil && types.IsTime(by.Type(b.ctx)) && plan.Reads(slices.Delete(slices.Clone(key.Children()), 1, 2)...).Empty()
	})
	if at < 0 || q.rollup {
		b.fail(sqlerr.WrongArguments, "FILL gives a row to each empty bucket, so it needs buckets: write GROUP BY time(1h) or TIME_BUCKET of a time, without ROLLUP")
		return nil
	}
	n.Bucket, n.Time = q.keys[at], q.keyColumns[at]
	for i, key := range q.keyColumns {
		switch {
		case key.ID == n.Time.ID:
		case plan.Reads(q.keys[i]).Intersects(plan.Reads(n.Bucket)):
			b.fail(sqlerr.WrongArguments, "With FILL only the bucket may group by the time, and %.100s does too: compute that from the bucket in the select list", q.keys[i])
		default:
			n.Series, order = append(n.Series, key), append(order, plan.Order{Column: key})
		}
	}
	return append(order, plan.Order{Column: n.Time})
}

// boundOf returns a condition as a comparison of a time with something that is the same for all rows, or nil.
func boundOf(condition, time sql.Expression, local plan.ColumnSet) *function.Comparison {
	c, ok := condition.(*function.Comparison)
	if ok && !plan.Equal(function.Unconverted(c.Left), time) {
		c = c.Turned()
	}
	if !ok || !plan.Equal(function.Unconverted(c.Left), time) || !types.IsTime(c.As) || plan.Reads(c.Right).Intersects(local) || plan.IsVolatile(c.Right) {
		return nil
	}
	return c
}
