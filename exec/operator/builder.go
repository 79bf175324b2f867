package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/rowexec"
)

// Builder builds the iterators that take the place of the engine's, which hold
// any amount of memory and do not look for a kill. Ours count what they hold
// against the statement's budget until they end or are closed.
type Builder struct {
	// Engine builds all others. It asks this Builder first.
	Engine sql.NodeExecBuilder
}

// Build returns nil for a node that the engine is to build. Every loop of a join,
// a subquery or a trigger builds an iterator each time round, and so a kill ends it here.
func (b Builder) Build(ctx *sql.Context, node sql.Node, outer sql.Row) (sql.RowIter, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *plan.Project:
		return b.project(ctx, n, outer)
	case *plan.Sort:
		return b.sort(ctx, n, outer)
	case *plan.TopN:
		return b.topN(ctx, n, outer)
	case *plan.GroupBy:
		return b.groupBy(ctx, n, outer)
	case *plan.Window:
		return b.window(ctx, n, outer)
	case *plan.Distinct:
		return b.distinct(ctx, n, outer)
	case *plan.SetOp:
		return b.setOp(ctx, n, outer)
	case *plan.RecursiveCte:
		return b.recursiveCTE(ctx, n, outer)
	case *plan.Values:
		return values(ctx, n, outer)
	case *plan.InsertInto:
		expectRows(ctx, n)
	case *plan.TriggerExecutor:
		return b.upsert(ctx, n, outer)
	case *plan.TriggerBeginEndBlock:
		return b.triggerBody(ctx, n, outer)
	case *plan.IfConditional:
		return b.passValues(ctx, n, outer)
	case *plan.Into:
		return b.into(ctx, n, outer)
	}
	if !readsMemory(node) {
		return nil, nil
	}
	rows, err := unaided.Build(ctx, node, outer)
	return watchedIter{rows}, err
}

// unaided is the engine's builder without ours.
var unaided = rowexec.NewBuilder(nil, sql.EngineOverrides{})

// readsMemory reports whether a node gives rows that it has at hand, without starting a child.
func readsMemory(node sql.Node) bool {
	switch n := node.(type) {
	case *plan.ValueDerivedTable, *plan.JSONTable, *plan.RecursiveTable:
		return true
	case *plan.CachedResults:
		return n.IsFinalized()
	case *plan.HashLookup:
		return n.Lookup != nil
	}
	return false
}
