package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/internal/budget"
)

// Held counts the rows of its child, which one of the engine's nodes above it
// keeps: in a hash table, or as the result of a subquery.
//
// The engine does not say when it drops them, and copies a subquery's plan for
// each outer row. So all copies share one account, which a new run empties.
type Held struct {
	plan.UnaryNode
	holding Holding
	account *budget.Account
}

// Holding is what is kept for each row.
type Holding struct {
	Row      bool  // the row itself
	Overhead int64 // bytes beside it
	Single   bool  // a second row is an error
}

var _ sql.ExecBuilderNode = (*Held)(nil)

// NewHeld returns a node that counts the rows of child.
func NewHeld(child sql.Node, holding Holding) *Held {
	return &Held{UnaryNode: plan.UnaryNode{Child: child}, holding: holding, account: &budget.Account{}}
}

// Schema is the child's.
func (n *Held) Schema(ctx *sql.Context) sql.Schema { return n.Child.Schema(ctx) }

// IsReadOnly is the child's.
func (n *Held) IsReadOnly() bool { return n.Child.IsReadOnly() }

func (n *Held) String() string { return n.Child.String() }

// Describe leaves the node out of EXPLAIN.
func (n *Held) Describe(ctx *sql.Context, options sql.DescribeOptions) string {
	return sql.Describe(ctx, n.Child, options)
}

// WithChildren returns the node over another child.
func (n *Held) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	copied := *n
	copied.Child = children[0]
	return &copied, nil
}

// BuildRowIter starts the node.
func (n *Held) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, outer sql.Row) (sql.RowIter, error) {
	n.account.Clear()
	*n.account = budget.Open(ctx)
	rows, err := b.Build(ctx, n.Child, outer)
	if err != nil {
		return nil, err
	}
	return &heldIter{RowIter: rows, node: n}, nil
}

type heldIter struct {
	sql.RowIter
	node *Held
	rows int
}

func (h *heldIter) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := h.RowIter.Next(ctx)
	if err != nil {
		return nil, err
	}
	if h.rows++; h.rows > 1 && h.node.holding.Single {
		return nil, sql.ErrExpectedSingleRow.New()
	}
	size := h.node.holding.Overhead
	if h.node.holding.Row {
		size += budget.RowSize(row)
	}
	return row, h.node.account.Add(size)
}
