package rewrite

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/operator"
)

// DropFaultyRules takes out the engine's rule for MIN and MAX of a key, which
// gives no row at all for an empty table. extremeByIndex takes its place.
// Its rule for sql_select_limit goes too: the session adds a LIMIT itself.
func DropFaultyRules(a *analyzer.Analyzer) {
	for _, batch := range a.Batches {
		batch.Rules = slices.DeleteFunc(slices.Clone(batch.Rules), func(r analyzer.Rule) bool {
			return r.Id.String() == "replaceAgg" || r.Id.String() == "applyDefaultSelectLimit"
		})
	}
}

// extremeByIndex feeds a lone MIN or MAX just the first row in an index's order.
func extremeByIndex(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	groupBy, ok := node.(*plan.GroupBy)
	if !ok || len(groupBy.GroupByExprs) > 0 || len(groupBy.SelectDeps) != 1 {
		return node, same, nil
	}
	_, isMin := groupBy.SelectDeps[0].(*aggregation.Min)
	_, isMax := groupBy.SelectDeps[0].(*aggregation.Max)
	read, isRead := operator.TableReadBy(groupBy.Child)
	if !isRead || !isMin && !isMax || len(read.Table.Projections()) == 0 {
		return node, same, nil
	}
	column, ok := groupBy.SelectDeps[0].Children()[0].(*expression.GetField)
	if !ok || !read.Owns(column) || coltype.HasMembers(column.Type(ctx)) {
		return node, same, nil
	}
	lookup, ok := orderedLookup(ctx, read, column.Name())
	if !ok {
		return node, same, nil
	}
	lookup.IsReverse = isMax
	ordered, err := withLookup(ctx, groupBy.Child, read, lookup)
	if err != nil {
		return nil, same, err
	}
	read.Table.MayStopEarly()
	first := plan.NewLimit(expression.NewLiteral(int64(1), types.Int64),
		plan.NewFilter(ctx, expression.NewNot(expression.NewIsNull(column)), ordered))
	node, err = groupBy.WithChildren(ctx, first)
	return node, changed, err
}

// orderedLookup returns a lookup of the rows that read needs, in the order of a column.
func orderedLookup(ctx *sql.Context, read operator.TableRead, column string) (sql.IndexLookup, bool) {
	position := func(index sql.Index) int {
		if !isOrdered(index) {
			return -1
		}
		return slices.IndexFunc(index.Expressions(), func(e string) bool { return strings.EqualFold(e, read.Table.Name()+"."+column) })
	}
	if indexed, ok := read.Access.(*plan.IndexedTableAccess); ok {
		if !indexed.IsStatic() {
			return sql.IndexLookup{}, false
		}
		lookup, _, _ := indexed.GetLookup(ctx, nil) // a static lookup is simply returned
		ranges, _ := lookup.Ranges.(sql.MySQLRangeCollection)
		at := position(lookup.Index)
		return lookup, at >= 0 && len(ranges) == 1 && !slices.ContainsFunc(ranges[0][:at], func(r sql.MySQLRangeColumnExpr) bool { return !isOneValue(ctx, r) })
	}
	indexes, _ := read.Table.GetIndexes(ctx) // ours never fails
	at := slices.IndexFunc(indexes, func(index sql.Index) bool { return position(index) == 0 })
	if at < 0 || len(read.Filters) > 0 { // with a filter, the first match may be far off
		return sql.IndexLookup{}, false
	}
	lookup, err := sql.NewMySQLIndexBuilder(ctx, indexes[at]).Build(ctx)
	return lookup, err == nil
}

func isOrdered(index sql.Index) bool {
	ordered, ok := index.(sql.OrderedIndex)
	return ok && ordered.Order(nil) != sql.IndexOrderNone
}

// isOneValue is false for a time, which may be two instants.
func isOneValue(ctx *sql.Context, r sql.MySQLRangeColumnExpr) bool {
	low, isLow := r.LowerBound.(sql.Below)
	high, isHigh := r.UpperBound.(sql.Above)
	if !isLow || !isHigh || r.Typ.Type() == types.Datetime.Type() {
		return false
	}
	order, err := r.Typ.Compare(ctx, low.Key, high.Key)
	return order == 0 && err == nil
}

// withLookup returns node, which is read, reading its table by a lookup.
func withLookup(ctx *sql.Context, node sql.Node, read operator.TableRead, lookup sql.IndexLookup) (sql.Node, error) {
	indexed, err := plan.NewStaticIndexedAccessForTableNode(ctx, plan.NewResolvedTable(read.Table, read.Access.Database(), nil), lookup)
	if err != nil {
		return nil, err
	}
	return withAccess(ctx, node, read, indexed)
}

func withAccess(ctx *sql.Context, node sql.Node, read operator.TableRead, indexed sql.Node) (_ sql.Node, err error) {
	node, _, err = transform.NodeWithOpaque(ctx, node, func(_ *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
		if n == sql.Node(read.Access) {
			return indexed, changed, nil
		}
		return n, same, nil
	})
	return node, err
}
