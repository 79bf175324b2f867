package operator

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/exec/function"
)

// CollatedMembers gives the rows of an IN's subquery with their texts as keys.
type CollatedMembers struct {
	plan.UnaryNode
	// Columns has one for each of the child's, which is nil if that stays as it is.
	Columns []*function.Collated
}

var _ sql.ExecBuilderNode = (*CollatedMembers)(nil)

// Schema is the child's, with bytes for text.
func (n *CollatedMembers) Schema(ctx *sql.Context) sql.Schema {
	columns := n.Child.Schema(ctx).Copy()
	for i, c := range n.Columns {
		if c != nil {
			columns[i].Type = c.Type(ctx)
		}
	}
	if first, ok := columns[0].Type.(sql.StringType); ok && len(columns) > 1 {
		columns[0].Type = firstOfRow{first}
	}
	return columns
}

// firstOfRow hides that a type is a string's. The engine would hash the whole row as one.
type firstOfRow struct{ sql.StringType }

// IsReadOnly is the child's.
func (n *CollatedMembers) IsReadOnly() bool { return n.Child.IsReadOnly() }

func (n *CollatedMembers) String() string { return n.Child.String() }

// WithChildren returns the node over another child.
func (n *CollatedMembers) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	return &CollatedMembers{plan.UnaryNode{Child: children[0]}, n.Columns}, nil
}

// BuildRowIter starts the node.
func (n *CollatedMembers) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, row sql.Row) (sql.RowIter, error) {
	rows, err := b.Build(ctx, n.Child, row)
	return collatingIter{rows, n.Columns}, err
}

type collatingIter struct {
	sql.RowIter
	columns []*function.Collated
}

func (i collatingIter) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := i.RowIter.Next(ctx)
	if err != nil {
		return nil, err
	}
	row = slices.Clone(row)
	own := row[len(row)-len(i.columns):] // those of the outer queries come first
	for at := 0; at < len(own) && err == nil; at++ {
		if i.columns[at] != nil && own[at] != nil {
			own[at], err = i.columns[at].KeyOf(ctx, own[at])
		}
	}
	return row, err
}
