package rewrite

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/operator"
)

// orderByIndex reads the first rows of an order from an index whose earlier columns a filter fixes. The
// engine would sort all that match, and so a locking read would lock them all, and leave another worker none.
func orderByIndex(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	switch n := node.(type) {
	case *plan.TopN:
		if ordered, err := inOrder(ctx, n.Child, n.SortConditions); ordered != nil && !n.CalcFoundRows || err != nil {
			return plan.NewLimit(n.Limit, ordered), changed, err
		}
	case *plan.Limit: // of an UPDATE or a DELETE
		if sort, ok := n.Child.(*plan.Sort); ok {
			if ordered, err := inOrder(ctx, sort.Child, sort.SortConditions); ordered != nil || err != nil {
				return plan.NewLimit(n.Limit, ordered), changed, err
			}
		}
	}
	return node, same, nil
}

// inOrder returns node reading its table in an order, or nil if no index gives that.
func inOrder(ctx *sql.Context, node sql.Node, by sql.SortConditions) (sql.Node, error) {
	source := node
	for project, ok := source.(*plan.Project); ok; project, ok = source.(*plan.Project) {
		source = project.Child
	}
	read, ok := operator.TableReadBy(source)
	if indexed, is := read.Access.(*plan.IndexedTableAccess); !ok || is && !indexed.IsStatic() {
		return nil, nil
	}
	order, backward := orderOf(read, by)
	var conditions []sql.Expression
	for _, filter := range read.Filters {
		conditions = conjuncts(filter, conditions)
	}
	lookup, ok, err := lookupInOrder(ctx, read, conditions, order)
	if err != nil || !ok {
		return nil, err
	}
	lookup.IsReverse = backward
	return withLookup(ctx, node, read, lookup)
}

// orderOf returns the positions of the columns that an order is made of, or nil if it has more than that.
func orderOf(read operator.TableRead, by sql.SortConditions) (columns []int, backward bool) {
	for i, item := range by {
		column, ok := item.Expr.(*expression.GetField)
		if !ok || !read.Owns(column) || i > 0 && backward != (item.Order == sql.Descending) {
			return nil, false
		}
		columns, backward = append(columns, read.Table.Definition().ColumnNamed(column.Name())), item.Order == sql.Descending
	}
	return columns, backward
}

// lookupInOrder chooses, of the indexes that give an order, the one with the most columns fixed.
func lookupInOrder(ctx *sql.Context, read operator.TableRead, conditions []sql.Expression, order []int) (_ sql.IndexLookup, ok bool, err error) {
	all, err := pointsOfEach(ctx, read, conditions)
	if err != nil || order == nil || slices.ContainsFunc(all, func(p points) bool { return p.areRows() }) {
		return sql.IndexLookup{}, false, err
	}
	indexed, isIndexed := read.Access.(*plan.IndexedTableAccess)
	all = slices.DeleteFunc(all, func(p points) bool {
		widens := p.columns == 0 && isIndexed && indexed.Index().ID() != p.index.ID()
		return widens || len(p.values) != 1 || !isOrdered(p.index) || !givesOrder(read.Table, p, order)
	})
	if len(all) == 0 {
		return sql.IndexLookup{}, false, nil
	}
	best := slices.MaxFunc(all, func(a, b points) int { return a.columns - b.columns })
	var lookup sql.IndexLookup
	if isIndexed && indexed.Index().ID() == best.index.ID() {
		lookup, _, err = indexed.GetLookup(ctx, nil)
	} else {
		lookup, err = best.lookup(ctx, read, conditions)
	}
	ranges, _ := lookup.Ranges.(sql.MySQLRangeCollection)
	return lookup, len(ranges) == 1 && !slices.ContainsFunc(ranges[0][:best.columns], func(r sql.MySQLRangeColumnExpr) bool { return !isOneValue(ctx, r) }), err
}

// givesOrder counts on the primary key, which ends the entries of an index that is not unique.
func givesOrder(table *catalog.Table, p points, order []int) bool {
	rows := table.Rows()
	parts := rows.Primary.Parts
	if at := slices.IndexFunc(rows.Indexes, func(k *schema.Keys) bool { return strings.EqualFold(k.Name, p.index.ID()) }); at >= 0 {
		if index := rows.Indexes[at]; index.Unique {
			parts = index.Parts
		} else {
			parts = slices.Concat(index.Parts, parts)
		}
	}
	fixed, rest := parts[:p.columns], parts[p.columns:]
	order = slices.DeleteFunc(slices.Clone(order), func(column int) bool {
		return slices.ContainsFunc(fixed, func(part schema.KeyPart) bool { return part.Position == column })
	})
	return len(order) <= len(rest) && slices.EqualFunc(order, rest[:len(order)], func(column int, part schema.KeyPart) bool {
		return column == part.Position && !part.IsLoose()
	})
}
