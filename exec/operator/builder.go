package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// Builder builds the iterators that take the place of the engine's.
type Builder struct {
	// Engine builds all others. It asks this Builder first.
	Engine sql.NodeExecBuilder
}

// Grouper is the child of a GroupBy that computes the GroupBy's result itself.
type Grouper interface {
	Groups(ctx *sql.Context) (sql.RowIter, error)
}

// Build returns nil for a node that the engine is to build.
func (b Builder) Build(ctx *sql.Context, node sql.Node, _ sql.Row) (sql.RowIter, error) {
	if groupBy, ok := node.(*plan.GroupBy); ok {
		if grouper, ok := groupBy.Child.(Grouper); ok {
			return grouper.Groups(ctx)
		}
	}
	return nil, nil
}
