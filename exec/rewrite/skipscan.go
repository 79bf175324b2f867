package rewrite

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/operator"
)

// skipScan reads by the primary key where a filter bounds only its later
// columns, as a time window does with a key of (series, time). The engine would
// read the whole table; ours seeks from one series to the next.
func skipScan(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	filter, isFilter := node.(*plan.Filter)
	if !isFilter {
		return node, same, nil
	}
	read, ok := operator.TableReadBy(filter)
	_, isWhole := read.Access.(*plan.ResolvedTable)
	if !ok || !isWhole || len(read.Table.Rows().Primary.Parts) < 2 {
		return node, same, nil
	}
	indexes, err := read.Table.GetIndexes(ctx)
	if err != nil {
		return nil, same, err
	}
	bounds, found := boundsOf(ctx, read, indexes[0], expression.SplitConjunction(ctx, filter.Expression))
	if !found {
		return node, same, nil
	}
	node, err = withLookup(ctx, node, read, sql.NewIndexLookup(indexes[0], sql.MySQLRangeCollection{bounds}, false, false, false, false))
	return node, changed, err
}

// boundsOf returns what some conditions leave of each column of an index, and whether any has left something out.
func boundsOf(ctx *sql.Context, read operator.TableRead, index sql.Index, conditions []sql.Expression) (bounds sql.MySQLRange, found bool) {
	for _, name := range index.Expressions() {
		name = name[len(index.Table())+1:]
		wanted := read.Table.Rows().Types[read.Table.Definition().ColumnNamed(name)].Unrestricted()
		for _, condition := range conditions {
			if c, ok := operator.AsComparison(ctx, condition); ok && read.Owns(c.Column) && strings.EqualFold(c.Column.Name(), name) {
				wanted, ok = c.Restrict(ctx, wanted)
				found = found || ok
			}
		}
		bounds = append(bounds, wanted.Range)
	}
	return bounds, found
}

func sameKind(a, b sql.Type) bool {
	return types.IsTime(a) && types.IsTime(b) || types.IsInteger(a) && types.IsInteger(b) || types.IsTextOnly(a) && types.IsTextOnly(b)
}
