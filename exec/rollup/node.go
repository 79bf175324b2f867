// Package rollup filters, groups and aggregates one table without decoding its
// rows, on all cores. It serves the server and is not a supported API.
//
// It works in two steps. Workers first total the encoded rows in fine groups,
// within which no expression of the query can change: rows with the same stored
// value in each column that is used, or for a time column, in the same stretch,
// such as a day. The engine then evaluates the query's own expressions once for
// each fine group, on its first row, and the totals are merged. So any
// expression keeps the engine's meaning, and none is evaluated for each row.
package rollup

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/operator"
)

// Node stands under a GroupBy and computes its result. The GroupBy stays, as
// the engine places a subquery's outer row by the types of its nodes.
type Node struct {
	plan.Nothing
	input sql.Node // the plan that it replaces
	query *query
}

var _ operator.Grouper = (*Node)(nil)

// Replace puts a Node under a GroupBy that one can compute.
func Replace(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	groupBy, ok := node.(*plan.GroupBy)
	if !ok {
		return node, transform.SameTree, nil
	}
	q, ok := compile(ctx, groupBy)
	if !ok {
		return node, transform.SameTree, nil
	}
	node, err := groupBy.WithChildren(ctx, &Node{input: groupBy.Child, query: q})
	return node, transform.NewTree, err
}

// Schema is that of the rows which are grouped.
func (n *Node) Schema(ctx *sql.Context) sql.Schema { return n.input.Schema(ctx) }

func (n *Node) String() string { return operator.Describe("ParallelRollup", n.input.String()) }

// Children has the plan that it replaces, which runs if the groups do not fit in memory.
func (n *Node) Children() []sql.Node { return []sql.Node{n.input} }

// WithChildren returns the node with another plan of the same rows.
func (n *Node) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	return &Node{input: children[0], query: n.query}, nil
}

// Groups returns the rows of the GroupBy, in the order in which their groups first appear.
func (n *Node) Groups(ctx *sql.Context) (sql.RowIter, error) {
	groups := newGroups(ctx, n.query)
	if err := n.query.scan(ctx, func(fine *fineGroups) error { return groups.merge(ctx, fine) }); err != nil {
		groups.release()
		return nil, err
	}
	return groups.rows(), nil
}
