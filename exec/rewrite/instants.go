package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
)

// The engine orders times by the wall clock, which shuffles the two passes of a
// repeated hour. These mends order TIMESTAMP values by their instants.

func byInstant(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	if !types.IsTimestampType(e.Type(ctx)) {
		return e, same, nil
	}
	return function.NewByInstant(e), changed, nil
}

func conditionsByInstant(ctx *sql.Context, conditions sql.SortConditions) (sql.SortConditions, transform.TreeIdentity) {
	keys, identity, _ := each(ctx, conditions.ToExpressions(), byInstant)
	if identity == same {
		return conditions, same
	}
	conditions = slices.Clone(conditions)
	for i := range conditions {
		conditions[i].Expr = keys[i]
	}
	return conditions, changed
}

func sortByInstant(ctx *sql.Context, node sql.Node) (_ sql.Node, identity transform.TreeIdentity, _ error) {
	switch n := node.(type) {
	case *plan.Sort:
		sorted := *n
		sorted.SortConditions, identity = conditionsByInstant(ctx, n.SortConditions)
		return &sorted, identity, nil
	case *plan.TopN:
		sorted := *n
		sorted.SortConditions, identity = conditionsByInstant(ctx, n.SortConditions)
		return &sorted, identity, nil
	case *plan.SetOp:
		sorted := *n
		sorted.SortConditions, identity = conditionsByInstant(ctx, n.SortConditions)
		return &sorted, identity, nil
	}
	return node, same, nil
}

func compareByInstant(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	return chain(ctx, e, operandsByInstant, windowByInstant)
}

func operandsByInstant(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	operands := 2
	switch e.(type) {
	case *aggregation.Min, *aggregation.Max:
		operands = 1
	case *expression.Equals, *expression.NullSafeEquals, *expression.LessThan, *expression.LessThanOrEqual,
		*expression.GreaterThan, *expression.GreaterThanOrEqual:
	default:
		return e, same, nil
	}
	children := slices.Clone(e.Children())
	for i := range operands {
		if !types.IsTimestampType(children[i].Type(ctx)) {
			return e, same, nil
		}
		children[i] = function.NewByInstant(children[i])
	}
	e, err := e.WithChildren(ctx, children...)
	return e, changed, err
}

func windowByInstant(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	windowed, ok := e.(sql.WindowAdaptableExpression)
	if !ok || windowed.Window() == nil || measuresValues(windowed.Window().Frame) {
		return e, same, nil
	}
	window := *windowed.Window()
	order, identity := conditionsByInstant(ctx, window.OrderBy)
	if identity == same {
		return e, same, nil
	}
	window.OrderBy = order
	return windowed.WithWindow(ctx, &window), changed, nil
}

// measuresValues reports whether a frame is a RANGE with an offset, whose arithmetic needs the engine's own type.
func measuresValues(frame sql.WindowFrame) bool {
	if frame == nil {
		return false
	}
	offsets := []sql.Expression{frame.StartNPreceding(), frame.StartNFollowing(), frame.EndNPreceding(), frame.EndNFollowing()}
	return slices.ContainsFunc(offsets, func(offset sql.Expression) bool {
		_, isInterval := offset.(*expression.Interval)
		return isInterval
	})
}
