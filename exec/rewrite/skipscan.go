package rewrite

import (
	"slices"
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
	bounds := keyBounds{primary: indexes[0], table: read, builder: sql.NewMySQLIndexBuilder(ctx, indexes[0])}
	for _, condition := range expression.SplitConjunction(ctx, filter.Expression) {
		bounds.add(ctx, condition)
	}
	if !bounds.found {
		return node, same, nil
	}
	lookup, err := bounds.builder.Build(ctx)
	if err != nil {
		return nil, same, err
	}
	node, err = withLookup(ctx, node, read, lookup)
	return node, changed, err
}

type keyBounds struct {
	primary sql.Index
	table   operator.TableRead
	builder *sql.MySQLIndexBuilder
	found   bool
}

// add narrows the key by a comparison of one of its columns with a constant of the same kind.
func (b *keyBounds) add(ctx *sql.Context, condition sql.Expression) {
	c, ok := operator.AsComparison(ctx, condition)
	if !ok || !b.table.Owns(c.Column) || c.Value == nil || !sameKind(c.Column.Type(ctx), c.Type) {
		return
	}
	key := strings.ToLower(b.table.Table.Name() + "." + c.Column.Name())
	if !slices.ContainsFunc(b.primary.Expressions(), func(e string) bool { return strings.EqualFold(e, key) }) {
		return
	}
	switch c.Operator {
	case sql.IndexScanOpEq:
		b.builder.Equals(ctx, key, c.Type, c.Value)
	case sql.IndexScanOpGt:
		b.builder.GreaterThan(ctx, key, c.Type, c.Value)
	case sql.IndexScanOpGte:
		b.builder.GreaterOrEqual(ctx, key, c.Type, c.Value)
	case sql.IndexScanOpLt:
		b.builder.LessThan(ctx, key, c.Type, c.Value)
	case sql.IndexScanOpLte:
		b.builder.LessOrEqual(ctx, key, c.Type, c.Value)
	default:
		return
	}
	b.found = true
}

func sameKind(a, b sql.Type) bool {
	return types.IsTime(a) && types.IsTime(b) || types.IsInteger(a) && types.IsInteger(b) || types.IsTextOnly(a) && types.IsTextOnly(b)
}
