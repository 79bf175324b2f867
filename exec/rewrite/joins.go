package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/parse"
)

// The engine tries every order for a join of up to 15 tables, which takes
// seconds and gigabytes, and cannot be stopped. It leaves a longer join in the
// order written, and still picks its indexes and hash tables. There is no setting
// for that length, so a join is padded to it while it is planned.
const (
	longestSearched = 7
	shortestLeft    = 16
	// firstPadID is near the greatest id that a table can have.
	firstPadID = 60_000
)

func withoutLongSearches(planJoins analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		padded, identity, err := padJoins(ctx, node)
		if err != nil {
			return nil, same, err
		}
		if identity == same {
			return planJoins(ctx, a, node, scope, selector, flags)
		}
		if node, _, err = planJoins(ctx, a, padded, scope, selector, flags); err != nil {
			return nil, same, err
		}
		node, _, err = transform.Node(ctx, node, removePad)
		return node, changed, err
	}
}

func padJoins(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if sql.IsOpaque(node) {
		return node, same, nil
	}
	if _, isJoin := node.(*plan.JoinNode); !isJoin {
		return eachChild(ctx, node, padJoins)
	}
	tables := countTables(node)
	if tables > parse.MaxTables { // subqueries have become joins
		return nil, same, parse.ErrTooManyTables
	}
	node, identity, err := transform.Node(ctx, node, sealAlternatives)
	if err != nil || tables <= longestSearched && !mixesJoins(node) || tables >= shortestLeft {
		return node, identity, err
	}
	for ; tables < shortestLeft; tables++ {
		node = plan.NewCrossJoin(ctx, node, new(plan.EmptyTable).WithId(sql.TableId(firstPadID+tables)))
	}
	return node, changed, nil
}

// mixesJoins finds both an inner and an outer join, which must stay in their order too: in
// moving one past the other, the engine drops the inner one's conditions on the optional table.
func mixesJoins(node sql.Node) bool {
	var inner, outer bool
	transform.Inspect(node, func(node sql.Node) bool {
		if join, ok := node.(*plan.JoinNode); ok {
			inner, outer = inner || join.Op.IsInner(), outer || join.Op.IsLeftOuter() || join.Op.IsRightOuter() || join.Op.IsFullOuter()
		}
		return !sql.IsOpaque(node)
	})
	return inner && outer
}

// sealAlternatives hides a long OR in a join's condition, for each part of which the engine would plan a lookup.
func sealAlternatives(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	join, ok := node.(*plan.JoinNode)
	if !ok || join.Filter == nil || rangesOf(join.Filter) <= maxRanges {
		return node, same, nil
	}
	conditions := conjuncts(join.Filter, nil)
	for i, condition := range conditions {
		if rangesOf(condition) > maxRanges {
			conditions[i] = parse.Boundary(condition)
		}
	}
	node, err := join.WithExpressions(ctx, allOf(conditions))
	return node, changed, err
}

func countTables(node sql.Node) (tables int) {
	if _, isTable := node.(plan.TableIdNode); isTable {
		return 1
	}
	for _, child := range node.Children() {
		tables += countTables(child)
	}
	return tables
}

func removePad(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if join, ok := node.(*plan.JoinNode); ok && isPad(join.Right()) {
		return join.Left(), changed, nil
	}
	return node, same, nil
}

func isPad(node sql.Node) bool {
	if lookup, ok := node.(*plan.HashLookup); ok {
		node = lookup.Child
	}
	empty, ok := node.(*plan.EmptyTable)
	return ok && empty.Id() >= firstPadID
}
