// Package lineage finds where the columns of a result come from. The engine's
// schemas lose that at the first alias. It serves the server and is not a supported API.
package lineage

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// Origin is a table's column or an expression. It is zero where the column has several, as in a UNION.
type Origin struct {
	Column     *sql.Column
	Alias      string // what the query calls the column's table
	Expression sql.Expression
}

// Of returns the origins of a bound query's columns, or nil.
func Of(ctx *sql.Context, node sql.Node) []Origin {
	if ctx.Err() != nil { // common tables can share their plans so that this walk is very long
		return nil
	}
	switch n := node.(type) {
	case *plan.Project:
		known := map[sql.ColumnId]Origin{}
		collect(ctx, n.Child, known)
		origins := make([]Origin, len(n.Projections))
		for i, e := range n.Projections {
			origins[i] = trace(e, known)
		}
		return origins
	case *plan.ResolvedTable:
		var origins []Origin
		for _, column := range n.Schema(ctx) {
			origins = append(origins, Origin{Column: column, Alias: n.Name()})
		}
		return origins
	case *plan.Limit, *plan.Offset, *plan.Distinct, *plan.Sort, *plan.TableAlias, *plan.SubqueryAlias:
		return Of(ctx, n.Children()[0])
	}
	return nil
}

// collect notes the origins of the columns that node and those below it give.
func collect(ctx *sql.Context, node sql.Node, known map[sql.ColumnId]Origin) {
	if table, ok := node.(plan.TableIdNode); ok {
		origins, i := Of(ctx, table), 0
		table.Columns().ForEach(func(id sql.ColumnId) {
			if known[id] = (Origin{}); i < len(origins) {
				origins[i].Alias = table.Name()
				known[id] = origins[i]
			}
			i++
		})
		return
	}
	for _, child := range node.Children() {
		collect(ctx, child, known)
	}
	if projector, ok := node.(sql.Projector); ok {
		for _, e := range projector.ProjectedExprs() {
			if alias, ok := e.(*expression.Alias); ok {
				known[alias.Id()] = trace(alias, known)
			}
		}
	}
}

func trace(e sql.Expression, known map[sql.ColumnId]Origin) Origin {
	switch e := e.(type) {
	case *expression.Alias:
		return trace(e.Child, known)
	case *expression.GetField:
		if origin, ok := known[e.Id()]; ok {
			return origin
		}
	}
	return Origin{Expression: e}
}
