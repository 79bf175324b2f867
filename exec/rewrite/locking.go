package rewrite

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/exec/parse"
)

// The engine ignores FOR UPDATE, and tells a table nothing of an UPDATE that
// leaves a row as it is. So rows are locked as they are read.

// MayLock reports whether a read is to take exclusive locks in a table.
type MayLock func(*catalog.Table) (bool, error)

// lockSelected locks the rows that a locking read selects.
func lockSelected(ctx *sql.Context, node sql.Node, locking *parse.Locking, may MayLock) (sql.Node, error) {
	// What reads fewer rows comes first, as it cannot see through LockRows.
	narrowing := pass{nodes: []transform.NodeFunc{longListScan, lateLookups{}.apply, skipScan, extremeByIndex, orderByIndex}}
	node, _, err := chain(ctx, node, narrowing.apply, locker{Locking: *locking, may: may}.apply)
	return node, err
}

// lockTargets locks the rows that an UPDATE or DELETE selects in the tables that it changes.
func lockTargets(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	var l locker
	switch n := node.(type) {
	case *plan.UpdateSource:
		l.updates = true
		for _, e := range n.Expressions() {
			if set, ok := e.(*expression.SetField); ok {
				if column, ok := set.LeftChild.(*expression.GetField); ok {
					l.Tables = append(l.Tables, column.Table())
				}
			}
		}
	case *plan.DeleteFrom:
		for _, target := range n.GetDeleteTargets() {
			transform.InspectWithOpaque(ctx, target, func(_ *sql.Context, node sql.Node) bool {
				if read, ok := operator.TableReadBy(node); ok {
					l.Tables = append(l.Tables, read.Name)
				}
				return true
			})
		}
	default:
		return node, same, nil
	}
	return eachChild(ctx, node, func(ctx *sql.Context, source sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return chain(ctx, source, pass{nodes: []transform.NodeFunc{orderByIndex, noteStops}}.apply, l.apply)
	})
}

// noteStops tells tables what decides how their ranges are best locked.
func noteStops(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	switch n := node.(type) {
	case *plan.Limit:
		mayStopEarly(n.Child)
	case *plan.InsertInto:
		if table := operator.TargetOf(n); table != nil {
			table.WillInsert(ctx)
		}
	}
	return node, same, nil
}

func mayStopEarly(node sql.Node) {
	if read, ok := operator.TableReadBy(node); ok {
		read.Table.MayStopEarly()
		return
	}
	switch node.(type) {
	case *plan.Sort, *plan.TopN, *plan.GroupBy, *plan.Window, *plan.HashLookup, *plan.CachedResults: // these read all
	default:
		for _, child := range node.Children() {
			mayStopEarly(child)
		}
	}
}

type locker struct {
	parse.Locking
	updates bool
	may     MayLock // nil for a write
}

func (l locker) apply(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if read, ok := operator.TableReadBy(node); ok {
		node, identity, err := l.applyToSubqueries(ctx, node)
		if err != nil || !l.covers(read.Name) {
			return node, identity, err
		}
		if l.may != nil && !l.Shared {
			if may, err := l.may(read.Table); !may {
				return node, identity, err
			}
		}
		return operator.NewLockRows(node, read.Table, l.Locking, l.updates), changed, nil
	}
	switch n := node.(type) {
	case *operator.LockRows:
		return n, same, nil
	case *plan.TriggerExecutor: // its right side is the trigger's own business
		left, identity, err := l.apply(ctx, n.Left())
		if err != nil || identity == same {
			return n, same, err
		}
		node, err = n.WithChildren(ctx, left, n.Right())
		return node, changed, err
	}
	if part, with := hiddenPart(node); part != nil {
		part, identity, err := l.apply(ctx, part)
		return with(part), identity, err
	}
	return chain(ctx, node, l.applyToSubqueries, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return eachChild(ctx, node, l.apply)
	})
}

func (l locker) applyToSubqueries(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if !l.InSubquery {
		return node, same, nil
	}
	return transform.OneNodeExpressions(ctx, node, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		subquery, ok := e.(*plan.Subquery)
		if !ok {
			return e, same, nil
		}
		query, identity, err := l.apply(ctx, subquery.Query)
		return subquery.WithQuery(query), identity, err
	})
}

func (l locker) covers(table string) bool {
	return len(l.Tables) == 0 || slices.ContainsFunc(l.Tables, func(name string) bool { return strings.EqualFold(name, table) })
}
