package bind

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// withoutAsOf returns the condition of a join without the marker that it begins with, if it is that of an ASOF JOIN.
func withoutAsOf(on ast.Expr) (_ ast.Expr, isAsOf bool) {
	switch e := on.(type) {
	case *ast.AndExpr:
		if isCallOf(e.Left, parse.AsOfMarker) {
			return e.Right, true
		}
		if left, isAsOf := withoutAsOf(e.Left); isAsOf {
			return &ast.AndExpr{Left: left, Right: e.Right}, true
		}
	case *ast.OrExpr:
		if left, isAsOf := withoutAsOf(e.Left); isAsOf {
			return &ast.OrExpr{Left: left, Right: e.Right}, true
		}
	}
	return on, false
}

func (b *binder) asOfJoin(s *scope, how string, left, right joined, on []sql.Expression) joined {
	const advice = "the ON of an ASOF JOIN has any number of equalities and one of <, <=, > and >= between its two tables, and may filter the second"
	n := &plan.Nearest{Left: left.node, KeepsLeft: strings.Contains(how, "left")}
	ofLeft, ofRight := plan.Defined(left.node), plan.Defined(right.node)
	var filter, times []sql.Expression
	for _, condition := range on {
		c := across(condition, ofLeft, ofRight)
		switch {
		case !plan.Reads(condition).Intersects(ofLeft):
			filter = append(filter, condition)
			continue
		case c == nil || c.NullSafe || c.Operator == coltype.Less|coltype.Greater || c.Operator != coltype.Equal && times != nil:
			b.fail(sqlerr.WrongArguments, "%.100s cannot be used: %s", condition, advice)
			continue
		}
		first, second, err := c.Keys(b.ctx)
		if b.ok(err); c.Operator == coltype.Equal {
			n.LeftKeys, n.RightKeys = append(n.LeftKeys, first), append(n.RightKeys, second)
		} else {
			n.Operator, times = c.Operator, []sql.Expression{first, second}
		}
	}
	switch {
	case strings.Contains(how, "right") || strings.Contains(how, "full") || plan.Outer(right.node).Intersects(ofLeft) || s.changes:
		b.fail(sqlerr.NotSupported, "An ASOF JOIN is an inner or a LEFT join in a query, and is not LATERAL")
	case times == nil:
		b.fail(sqlerr.WrongArguments, "There is no time to go by: %s", advice)
	}
	if b.err != nil {
		return joined{plan.OneRow(), tables{}}
	}
	if n.KeepsLeft {
		right.tables = right.orNull()
	}
	n.Right, n.LeftKeys, n.RightKeys = plan.Filtered(right.node, filter), append(n.LeftKeys, times[0]), append(n.RightKeys, times[1])
	return joined{n, left.with(right.tables)}
}

// across returns a condition as a comparison of something of one table with something of another, or nil.
func across(condition sql.Expression, first, second plan.ColumnSet) *function.Comparison {
	c, ok := condition.(*function.Comparison)
	if ok && plan.Reads(c.Left).Intersects(second) {
		c = c.Turned()
	}
	if !ok || plan.Reads(c.Left).Intersects(second) || plan.Reads(c.Right).Intersects(first) || !plan.Reads(c.Right).Intersects(second) {
		return nil
	}
	return c
}
