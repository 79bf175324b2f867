package rewrite

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/operator"
)

// keepDelete stops the engine from running a DELETE with no WHERE as TRUNCATE,
// which locks the whole table and leaves no changes in its history.
func keepDelete(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if del, ok := node.(*plan.DeleteFrom); ok {
		if table, ok := del.Child.(*plan.ResolvedTable); ok {
			node, err := del.WithChildren(ctx, plan.NewLimit(expression.NewLiteral(int64(math.MaxInt64), types.Int64), table))
			return node, changed, err
		}
	}
	return node, same, nil
}

// afterCommonTables keeps an UPDATE or a DELETE with a WITH from the engine's short way,
// which takes the numbers that it has given to columns for their places in the row.
func afterCommonTables(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	var isShort *bool
	switch n := node.(type) {
	case *plan.Update:
		isShort = &n.HasSingleRel
	case *plan.DeleteFrom:
		isShort = &n.RefsSingleRel
	default:
		return node, same, nil
	}
	transform.Inspect(node, func(node sql.Node) bool {
		if table, ok := node.(*plan.ResolvedTable); ok && !table.Columns().Contains(1) {
			*isShort = false
		}
		return *isShort
	})
	return node, same, nil
}

// hideIndexes keeps a table's invisible indexes from the planner.
func hideIndexes(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	whole, isTable := node.(*plan.ResolvedTable)
	if !isTable {
		return node, same, nil
	}
	read, ok := operator.TableReadBy(whole)
	if !ok || !slices.ContainsFunc(read.Table.Definition().Indexes, func(index schema.Index) bool { return index.Invisible }) {
		return node, same, nil
	}
	node, err := whole.WithTable(ctx, read.Table.ForPlans())
	return node, changed, err
}

// explainPlan makes a plain EXPLAIN show the plan, and not a row of placeholders.
func explainPlan(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	explain, ok := node.(*plan.DescribeQuery)
	if !ok || explain.Format.Plan {
		return node, same, nil
	}
	shown := *explain
	shown.Format.Plan = true
	return &shown, changed, nil
}

// InsertByName returns the plan that fills a new table from an analysed query. The columns that the query lacks get their defaults.
func InsertByName(ctx *sql.Context, table *plan.ResolvedTable, columns sql.Schema, source sql.Node) (sql.Node, error) {
	values, given := make([]sql.Expression, len(columns)), source.Schema(ctx)
	for i, c := range columns {
		values[i] = expression.NewLiteral(nil, types.Null)
		if at := given.IndexOfColName(c.Name); at >= 0 {
			values[i] = expression.NewGetField(at, given[at].Type, c.Name, given[at].Nullable)
		} else if value := cmp.Or(c.Default, c.Generated); value != nil {
			values[i] = value
		}
		if c.AutoIncrement {
			values[i], _ = expression.NewAutoIncrementForColumn(ctx, table.Table, c, values[i]) // ours are such tables
		}
	}
	insert := plan.NewInsertInto(table.Database(), table, plan.NewProject(ctx, values, source), false, nil, nil, false)
	insert.FirstGeneratedAutoIncRowIdx = -1
	node, _, err := strictInserts(ctx, insert)
	return node, err
}

// WithRanges turns BETWEEN and LIKE 'prefix%' into ranges in an UPDATE or a DELETE.
// For one of a single table the engine skips that step, and so reads every row.
func WithRanges(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node) (_ sql.Node, err error) {
	switch node.(type) {
	case *plan.Update, *plan.DeleteFrom:
	default:
		return node, nil
	}
	hasRange := false
	transform.InspectExpressions(ctx, node, func(_ *sql.Context, e sql.Expression) bool {
		switch e.(type) {
		case *expression.Between, *expression.Like:
			hasRange = true
		}
		return !hasRange
	})
	if hasRange {
		node, _, err = applyRule(ctx, a, "simplifyFilters", node)
	}
	return node, err
}

// applyRule applies one of the engine's rules out of its turn.
func applyRule(ctx *sql.Context, a *analyzer.Analyzer, name string, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	for _, batch := range a.Batches {
		for _, rule := range batch.Rules {
			if rule.Id.String() == name {
				return rule.Apply(ctx, a, node, nil, analyzer.DefaultRuleSelector, nil)
			}
		}
	}
	return nil, same, fmt.Errorf("plan the statement: the engine has no rule %s", name)
}
