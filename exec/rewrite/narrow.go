package rewrite

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/memo"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/exec/parse"
)

// A statement that locks holds all that it reads. Where the engine would read a whole
// table for a few rows, that is more than slow: it keeps every other writer out.

func locks(ctx *sql.Context) bool {
	a, err := catalog.AccessOf(ctx)
	return err == nil && a.ReadsLatest()
}

// keepScalar stops the engine from turning x = (subquery) into a join that reads all of x's table.
func keepScalar(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	equals, ok := e.(*expression.Equals)
	if !ok || !locks(ctx) {
		return e, same, nil
	}
	sides := equals.Children()
	for i, side := range sides {
		_, isColumn := sides[1-i].(*expression.GetField)
		if subquery, ok := side.(*plan.Subquery); ok && isColumn && subquery.Correlated().Empty() {
			sides[i] = parse.Boundary(subquery)
			return expression.NewEquals(sides[0], sides[1]), changed, nil
		}
	}
	return e, same, nil
}

// lateLookups reads by an index where its columns equal what is known only as the statement runs, such as NEW.id or a subquery.
type lateLookups struct{ ignore bool } // as in INSERT IGNORE

func (l lateLookups) apply(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	switch n := node.(type) {
	case *plan.Filter:
		return l.narrow(ctx, node, nil)
	case *plan.JoinNode: // a nested loop starts its right side with each left row at hand
		if n.Filter == nil || n.Op != plan.JoinTypeInner && n.Op != plan.JoinTypeLeftOuter {
			break
		}
		right, identity, err := l.narrow(ctx, n.Right(), n.Filter)
		if identity == changed && err == nil {
			node, err = n.WithChildren(ctx, n.Left(), right)
		}
		return node, identity, err
	}
	return node, same, nil
}

// narrow narrows a read of a table by its filters, and by a join's condition unless that is nil.
func (l lateLookups) narrow(ctx *sql.Context, node sql.Node, joinedBy sql.Expression) (sql.Node, transform.TreeIdentity, error) {
	read, ok := operator.TableReadBy(node)
	if !ok || !locks(ctx) {
		return node, same, nil
	}
	if joinedBy != nil {
		read.Filters = append(read.Filters, joinedBy)
	}
	indexed, isIndexed := read.Access.(*plan.IndexedTableAccess)
	if isIndexed && !indexed.IsStatic() {
		return node, same, nil
	}
	best, keys, err := bestLateKeys(ctx, read)
	if err != nil || !slices.ContainsFunc(keys, func(key sql.Expression) bool { return !operator.IsConstant(ctx, key) }) ||
		isIndexed && indexed.Index().ID() != best.ID() && !isWholeKey(best, keys) {
		return node, same, err
	}
	width := len(read.Access.Schema(ctx))
	for i, key := range keys {
		keys[i] = &beforeRow{key, width, l.ignore}
	}
	whole := plan.NewResolvedTable(read.Table, read.Access.Database(), nil)
	access, err := plan.NewIndexedAccessForTableNode(ctx, whole, plan.NewLookupBuilder(ctx, best, keys, make([]bool, len(keys))))
	if err == nil {
		node, err = withAccess(ctx, node, read, access)
	}
	return node, changed, err
}

func isWholeKey(index sql.Index, keys []sql.Expression) bool {
	return index.IsUnique() && len(keys) == len(index.Expressions())
}

// bestLateKeys returns the index that has the most first columns fixed, or all of a unique one, and their values.
func bestLateKeys(ctx *sql.Context, read operator.TableRead) (best sql.Index, bestKeys []sql.Expression, err error) {
	values := map[string]sql.Expression{}
	for _, filter := range read.Filters {
		for _, condition := range conjuncts(filter, nil) {
			if column, value := fixedBy(ctx, read, condition); column != nil {
				values[strings.ToLower(read.Table.Name()+"."+column.Name())] = value
			}
		}
	}
	if len(values) == 0 {
		return nil, nil, nil
	}
	indexes, err := read.Table.GetIndexes(ctx)
	for _, index := range indexes {
		var keys []sql.Expression
		for _, column := range index.Expressions() {
			if values[strings.ToLower(column)] == nil {
				break
			}
			keys = append(keys, values[strings.ToLower(column)])
		}
		if isWholeKey(index, keys) {
			return index, keys, err
		}
		if len(keys) > len(bestKeys) {
			best, bestKeys = index, keys
		}
	}
	return best, bestKeys, err
}

// fixedBy returns the column that a condition makes equal to a value of its kind, which is the same for all rows.
func fixedBy(ctx *sql.Context, read operator.TableRead, condition sql.Expression) (*expression.GetField, sql.Expression) {
	if _, ok := condition.(*expression.Equals); !ok {
		return nil, nil
	}
	isOwn := func(c *expression.GetField) bool { return c.Table() == "" || strings.EqualFold(c.Table(), read.Name) }
	varies := func(_ *sql.Context, e sql.Expression) bool {
		switch e := e.(type) {
		case *expression.GetField:
			return isOwn(e)
		case *plan.Subquery:
			return e.Volatile() || !e.Correlated().Empty()
		case *expression.UserVar: // the statement may assign it
			return true
		case sql.FunctionExpression:
			return function.Varies(e)
		}
		return false
	}
	for i, side := range condition.Children() {
		column, ok := function.Uncollated(side).(*expression.GetField)
		value := function.Uncollated(condition.Children()[1-i])
		if ok && isOwn(column) && read.Owns(column) && sameKind(column.Type(ctx), value.Type(ctx)) && !transform.InspectExpr(ctx, value, varies) {
			return column, value
		}
	}
	return nil, nil
}

const severalRows = 1242

// beforeRow evaluates an expression that was planned to follow a table's row, and reads nothing of that, before there is one.
type beforeRow struct {
	sql.Expression
	width  int
	ignore bool
}

func (b *beforeRow) Children() []sql.Expression { return []sql.Expression{b.Expression} }

func (b *beforeRow) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &beforeRow{children[0], b.width, b.ignore}, nil
}

func (b *beforeRow) Eval(ctx *sql.Context, outer sql.Row) (function.Value, error) {
	value, err := b.Expression.Eval(ctx, slices.Concat(outer, make(sql.Row, b.width)))
	if b.ignore && sql.ErrExpectedSingleRow.Is(err) { // the engine forgives it only once rows flow
		ctx.Warn(severalRows, "Subquery returns more than 1 row")
		return nil, nil
	}
	return value, err
}

// favoursLookups reports whether a join looks up the partners of a few rows, in a statement that locks.
func favoursLookups(ctx *sql.Context, e memo.RelExpr) bool {
	join, ok := e.(*memo.LookupJoin)
	return ok && locks(ctx) && isFew(ctx, join.Left.Best)
}

func isFew(ctx *sql.Context, e memo.RelExpr) bool {
	switch e := e.(type) {
	case *memo.IndexScan:
		if !e.Table.IsStatic() {
			return false
		}
		lookup, _, _ := e.Table.GetLookup(ctx, nil) // a static lookup is simply returned
		ranges, _ := lookup.Ranges.(sql.MySQLRangeCollection)
		return !slices.ContainsFunc(ranges, func(r sql.MySQLRange) bool { return len(r) == 0 || !isOneValue(ctx, r[0]) })
	case *memo.SubqueryAlias:
		return isShort(e.Table)
	case *memo.LookupJoin:
		return isFew(ctx, e.Left.Best)
	case *memo.Project, *memo.Distinct, *memo.Filter:
		return isFew(ctx, e.Children()[0].Best)
	}
	return false
}

// isShort reports whether a derived table has a LIMIT, or reads no table.
func isShort(node sql.Node) bool {
	if _, isLimited := node.(*plan.Limit); isLimited {
		return true
	}
	_, readsTable := operator.TableReadBy(node)
	return !readsTable && !slices.ContainsFunc(node.Children(), func(child sql.Node) bool { return !isShort(child) })
}
