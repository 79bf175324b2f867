package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/parse"
)

// These mends keep large statements from the steps of the planner that take
// their size squared, or worse. What is skipped would only have made them faster.

// bundleConditions makes one condition of all but the first few hundred in a
// WHERE, as the engine compares each with each. Those that may join tables stay apart.
func bundleConditions(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	const keptApart = 256
	filter, ok := node.(*plan.Filter)
	if !ok {
		return node, same, nil
	}
	var room [8]sql.Expression
	conditions := conjuncts(filter.Expression, room[:0])
	if len(conditions) <= keptApart {
		return node, same, nil
	}
	var joining, others []sql.Expression
	for _, condition := range conditions {
		if joinsColumns(condition) {
			joining = append(joining, condition)
		} else {
			others = append(others, condition)
		}
	}
	sorted := slices.Concat(joining, others)
	bundle := parse.Boundary(allOf(sorted[keptApart:]))
	node, err := filter.WithExpressions(ctx, expression.NewAnd(allOf(sorted[:keptApart]), bundle))
	return node, changed, err
}

func joinsColumns(condition sql.Expression) bool {
	equals, ok := condition.(*expression.Equals)
	if !ok {
		return false
	}
	_, left := equals.Left().(*expression.GetField)
	_, right := equals.Right().(*expression.GetField)
	return left && right
}

func allOf(conditions []sql.Expression) sql.Expression {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return expression.NewAnd(allOf(conditions[:len(conditions)/2]), allOf(conditions[len(conditions)/2:]))
}

// literalInsert spares an INSERT of constants the planner's many walks over
// them. The engine does that itself, but not if one is NULL or a checkpoint.
func literalInsert(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	insert, ok := node.(*plan.InsertInto)
	if !ok || insert.LiteralValueSource || insert.OnDupExprs != nil {
		return node, same, nil
	}
	values, ok := insert.Source.(*plan.Values)
	if !ok {
		return node, same, nil
	}
	for _, tuple := range values.ExpressionTuples {
		for _, e := range tuple {
			if _, isLiteral := e.(*expression.Literal); !isLiteral {
				return node, same, nil
			}
		}
	}
	literal := *insert
	literal.LiteralValueSource = true
	return &literal, changed, nil
}

// withoutSwelling undoes the move of a filter into a derived table if that has
// made it huge. Each column becomes its expression, which at every level can double it.
func withoutSwelling(pushDown analyzer.RuleFunc) analyzer.RuleFunc {
	const largestFilter = 4096
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		pushed, identity, err := pushDown(ctx, a, node, scope, selector, flags)
		if err != nil || identity == same {
			return pushed, identity, err
		}
		swollen := false
		transform.InspectWithOpaque(ctx, pushed, func(_ *sql.Context, n sql.Node) bool {
			if filter, ok := n.(*plan.Filter); ok && roomAfter(filter.Expression, largestFilter) < 0 {
				swollen = true
			}
			return !swollen
		})
		if swollen {
			return node, same, nil
		}
		return pushed, changed, nil
	}
}

// roomAfter takes the nodes of an expression from room, until there is none left.
func roomAfter(e sql.Expression, room int) int {
	if left, list := inList(e); list != nil {
		return roomAfter(left, room-1)
	}
	room--
	for _, child := range e.Children() {
		if room >= 0 && child != nil {
			room = roomAfter(child, room)
		}
	}
	return room
}

// unless skips a rule for the plans that are too large for it.
func unless(tooLarge func(*sql.Context, sql.Node, *sql.QueryFlags) bool, rule analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if tooLarge(ctx, node, flags) {
			return node, same, nil
		}
		return rule(ctx, a, node, scope, selector, flags)
	}
}

func readsManyRanges(ctx *sql.Context, node sql.Node, _ *sql.QueryFlags) (many bool) {
	transform.InspectWithOpaque(ctx, node, func(ctx *sql.Context, n sql.Node) bool {
		if access, ok := n.(*plan.IndexedTableAccess); ok && access.IsStatic() {
			lookup, _, err := access.GetLookup(ctx, nil)
			many = many || err == nil && lookup.Ranges != nil && lookup.Ranges.Len() > maxRanges
		}
		return !many
	})
	return many
}

// hasHugeList finds a list of numbers or texts, which the engine would hash for nothing: ours takes its place.
func hasHugeList(ctx *sql.Context, node sql.Node, _ *sql.QueryFlags) (huge bool) {
	const longest = 10_000
	transform.InspectWithOpaque(ctx, node, func(ctx *sql.Context, n sql.Node) bool {
		if filter, ok := n.(*plan.Filter); ok {
			huge = huge || slices.ContainsFunc(conjuncts(filter.Expression, nil), func(e sql.Expression) bool {
				if not, ok := e.(*expression.Not); ok {
					e = not.Child
				}
				left, list := inList(e)
				return len(list) > longest && (types.IsNumber(left.Type(ctx)) || types.IsText(left.Type(ctx)))
			})
		}
		return !huge
	})
	return huge
}

func nestsDeeply(ctx *sql.Context, node sql.Node, flags *sql.QueryFlags) bool {
	const levels = 6
	return flags.SubqueryIsSet() && nestsDeeper(ctx, node, levels)
}

func nestsDeeper(ctx *sql.Context, node sql.Node, levels int) (deeper bool) {
	transform.InspectExpressions(ctx, node, func(ctx *sql.Context, e sql.Expression) bool {
		if subquery, ok := e.(*plan.Subquery); ok && !deeper {
			deeper = levels == 0 || nestsDeeper(ctx, subquery.Query, levels-1)
		}
		return !deeper
	})
	return deeper
}
