package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/operator"
)

// lookUpMembers reads by an index for id IN (subquery) that has not become a join, as one with a LIMIT does not.
func lookUpMembers(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	filter, isFilter := node.(*plan.Filter)
	if !isFilter || !locks(ctx) {
		return node, same, nil
	}
	read, ok := operator.TableReadBy(node)
	if _, isWhole := read.Access.(*plan.ResolvedTable); !ok || !isWhole {
		return node, same, nil
	}
	for _, condition := range conjuncts(filter.Expression, nil) {
		in, ok := condition.(inSubquery)
		if !ok {
			continue
		}
		column, isColumn := in.LeftChild.(*expression.GetField)
		members, isSubquery := in.RightChild.(*plan.Subquery)
		if !isColumn || !isSubquery || !strings.EqualFold(column.Table(), read.Name) || members.Volatile() || !members.Correlated().Empty() ||
			!types.IsInteger(column.Type(ctx)) || !types.IsInteger(members.Type(ctx)) {
			continue
		}
		indexes, err := read.Table.GetIndexes(ctx)
		for _, index := range indexes {
			if strings.EqualFold(index.Expressions()[0], read.Table.Name()+"."+column.Name()) {
				return &byMembers{plan.UnaryNode{Child: node}, read.Table, len(read.Access.Schema(ctx)), index, members}, changed, err
			}
		}
	}
	return node, same, nil
}

// byMembers gives its child's read of a table the lookup of a subquery's values, once those can be had.
type byMembers struct {
	plan.UnaryNode
	table   *catalog.Table
	width   int
	index   sql.Index
	members *plan.Subquery
}

func (n *byMembers) Schema(ctx *sql.Context) sql.Schema { return n.Child.Schema(ctx) }
func (n *byMembers) IsReadOnly() bool                   { return true }
func (n *byMembers) String() string {
	return operator.Describe("LookUpMembers("+n.index.ID()+")", n.Child.String())
}

func (n *byMembers) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	copied := *n
	copied.Child = children[0]
	return &copied, nil
}

func (n *byMembers) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, outer sql.Row) (sql.RowIter, error) {
	values, err := n.members.EvalMultiple(ctx, slices.Concat(outer, make(sql.Row, n.width)))
	if err != nil {
		return nil, err
	}
	if len(values) > maxPoints {
		return b.Build(ctx, n.Child, outer)
	}
	ranges, seen := sql.MySQLRangeCollection{}, map[string]bool{}
	for _, value := range values {
		if key := fmt.Sprint(value); value != nil && !seen[key] {
			seen[key] = true
			builder := sql.NewMySQLIndexBuilder(ctx, n.index).Equals(ctx, strings.ToLower(n.index.Expressions()[0]), n.members.Type(ctx), value)
			ranges = append(ranges, builder.Ranges(ctx)...)
		}
	}
	narrowed, _, err := transform.Node(ctx, n.Child, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		whole, ok := node.(*plan.ResolvedTable)
		if !ok || sql.GetUnderlyingTable(whole.Table) != sql.Table(n.table) {
			return node, same, nil
		}
		indexed, err := plan.NewStaticIndexedAccessForTableNode(ctx, whole, sql.NewIndexLookup(n.index, ranges, false, len(ranges) == 0, false, false))
		return indexed, changed, err
	})
	if err != nil {
		return nil, err
	}
	return b.Build(ctx, narrowed, outer)
}
