package rewrite

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/operator"
)

// selectiveScan chooses by a table's statistics where a filter fixes columns of several
// indexes. The engine would go by their names. A range's size is not known, so if one
// could narrow any index, the choice stays the engine's.
func selectiveScan(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	filter, isFilter := node.(*plan.Filter)
	if !isFilter {
		return node, same, nil
	}
	read, ok := operator.TableReadBy(filter)
	if _, isWhole := read.Access.(*plan.ResolvedTable); !ok || !isWhole || len(read.Table.Definition().Indexes) == 0 {
		return node, same, nil
	}
	all, err := pointsOfEach(ctx, read, conjuncts(filter.Expression, nil))
	if err != nil || slices.ContainsFunc(all, func(p points) bool { return p.areRows() || p.goesOn(ctx, filter.Expression) }) {
		return node, same, err
	}
	if all = slices.DeleteFunc(all, func(p points) bool { return p.columns == 0 }); len(all) < 2 {
		return node, same, nil
	}
	best, least := 0, 0.0
	for i, p := range all {
		distinct, known := read.Table.Distinct(ctx, p.index.ID(), p.columns)
		if !known {
			return node, same, nil
		}
		if share := float64(len(p.values)) / float64(max(distinct, 1)); i == 0 || share < least {
			best, least = i, share
		}
	}
	whole, _ := read.Access.(*plan.ResolvedTable)
	access, err := whole.WithTable(ctx, read.Table.ReadBy(ctx, all[best].index.ID()))
	if err != nil {
		return nil, same, err
	}
	return replaceAccess(ctx, node, access)
}

// goesOn reports whether a condition mentions the first column of the index that the points do not fix.
func (p *points) goesOn(ctx *sql.Context, condition sql.Expression) bool {
	rest := p.index.Expressions()[p.columns:]
	return len(rest) > 0 && transform.InspectExpr(ctx, condition, func(_ *sql.Context, e sql.Expression) bool {
		column, ok := e.(*expression.GetField)
		return ok && strings.EqualFold(p.index.Table()+"."+column.Name(), rest[0])
	})
}
