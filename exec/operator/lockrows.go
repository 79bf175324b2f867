package operator

import (
	"errors"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// LockRows locks each row that its child, a TableRead, gives.
type LockRows struct {
	plan.UnaryNode
	table *catalog.Table
	locks table.RowLocks
	tally *lockTally
}

var _ sql.ExecBuilderNode = (*LockRows)(nil)

// NewLockRows returns a node that locks the rows which child reads from target.
func NewLockRows(child sql.Node, target *catalog.Table, locking parse.Locking, updates bool) *LockRows {
	locks := table.RowLocks{Mode: lock.X, SkipLocked: locking.SkipLocked, ByCommitted: updates}
	if locking.Shared {
		locks.Mode = lock.S
	}
	if locking.NoWait || locking.SkipLocked {
		locks.Wait = txn.NoWait
	}
	target.LockAs(locks)
	return &LockRows{UnaryNode: plan.UnaryNode{Child: child}, table: target, locks: locks, tally: &lockTally{rowSize: lockSize}}
}

// Remember says that the engine keeps that many bytes for each row that is locked.
func (n *LockRows) Remember(bytes int64) { n.tally.rowSize = lockSize + bytes }

const lockSize = 16

// lockTally counts a node's locks against the statement's memory, in batches. A
// join may lock a row many times, so it counts no more rows than the table has.
type lockTally struct{ rowSize, rows int64 }

func (t *lockTally) add(ctx *sql.Context, table *catalog.Table) error {
	const batch = 1 << 14
	if t.rows++; t.rows%batch != 0 {
		return nil
	}
	most, _, err := table.RowCount(ctx)
	if err != nil || uint64(t.rows) > most {
		return err
	}
	return budget.Of(ctx).Reserve(batch * t.rowSize)
}

// Schema is the child's.
func (n *LockRows) Schema(ctx *sql.Context) sql.Schema { return n.Child.Schema(ctx) }

// IsReadOnly is true: locking changes no row.
func (n *LockRows) IsReadOnly() bool { return true }

func (n *LockRows) String() string {
	return Describe(fmt.Sprintf("LockRows(%s)", n.locks.Mode), n.Child.String())
}

// Describe returns a node's part of EXPLAIN.
func Describe(title string, children ...string) string {
	printer := sql.NewTreePrinter()
	_ = printer.WriteNode("%s", title) // only writing twice fails
	_ = printer.WriteChildren(children...)
	return printer.String()
}

// WithChildren returns the node over another child.
func (n *LockRows) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	copied := *n
	copied.Child = children[0]
	return &copied, nil
}

// BuildRowIter starts the node.
func (n *LockRows) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, row sql.Row) (sql.RowIter, error) {
	rows, err := b.Build(ctx, n.Child, row)
	if err != nil {
		return nil, err
	}
	return &lockingIter{RowIter: rows, node: n}, nil
}

type lockingIter struct {
	sql.RowIter
	node *LockRows
}

func (i *lockingIter) Next(ctx *sql.Context) (sql.Row, error) {
	for n := i.node; ; {
		row, err := i.RowIter.Next(ctx)
		if err != nil {
			return nil, err
		}
		switch current, err := n.table.LockLast(); {
		case n.locks.SkipLocked && errors.Is(err, lock.ErrWouldWait):
		case err != nil:
			return nil, err
		case current:
			return row, n.tally.add(ctx, n.table)
		}
	}
}
