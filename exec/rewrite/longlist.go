package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/operator"
)

// maxPoints is about where MySQL, too, reads the whole table instead.
const maxPoints = 100_000

// longListScan reads by an index where a filter lists more values than the engine is shown.
func longListScan(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	filter, isFilter := node.(*plan.Filter)
	if !isFilter || rangesOf(filter.Expression) <= maxRanges {
		return node, same, nil
	}
	read, ok := operator.TableReadBy(filter)
	if _, isWhole := read.Access.(*plan.ResolvedTable); !ok || !isWhole {
		return node, same, nil
	}
	conditions := conjuncts(filter.Expression, nil)
	best, err := bestPoints(ctx, read, conditions)
	if err != nil || best.columns == 0 {
		return node, same, err
	}
	lookup, err := best.lookup(ctx, read, conditions)
	if err != nil {
		return nil, same, err
	}
	indexed, err := plan.NewStaticIndexedAccessForTableNode(ctx, read.Access, lookup)
	if err != nil {
		return nil, same, err
	}
	return replaceAccess(ctx, node, indexed)
}

func replaceAccess(ctx *sql.Context, node, access sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if _, ok := node.(*plan.ResolvedTable); ok {
		return access, changed, nil
	}
	return eachChild(ctx, node, func(ctx *sql.Context, child sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return replaceAccess(ctx, child, access)
	})
}

// choice is one way for a condition to hold: these columns equal these values.
type choice []operator.Comparison

func (c choice) of(column string) int {
	return slices.IndexFunc(c, func(c operator.Comparison) bool { return strings.EqualFold(c.Column.Name(), column) })
}

// points are the values that the first columns of an index can have.
type points struct {
	index   sql.Index
	columns int
	values  []choice // each in the order of the index
}

// bestPoints returns those of the index in which they fix the most columns, or all of a unique one.
func bestPoints(ctx *sql.Context, read operator.TableRead, conditions []sql.Expression) (best points, err error) {
	all, err := pointsOfEach(ctx, read, conditions)
	for _, p := range all {
		if p.areRows() {
			return p, err
		}
		if p.columns > best.columns {
			best = p
		}
	}
	return best, err
}

func (p *points) areRows() bool { return p.index.IsUnique() && p.columns == len(p.index.Expressions()) }

// pointsOfEach returns the points of each index.
func pointsOfEach(ctx *sql.Context, read operator.TableRead, conditions []sql.Expression) (all []points, err error) {
	var lists [][]choice
	for _, condition := range conditions {
		if list, ok := appendChoices(ctx, nil, read, condition); ok {
			lists = append(lists, list)
		}
	}
	slices.SortStableFunc(lists, func(a, b []choice) int { return len(a) - len(b) })
	indexes, err := read.Table.GetIndexes(ctx)
	for _, index := range indexes {
		p := points{index: index, values: []choice{nil}}
		for ctx.Err() == nil && slices.ContainsFunc(lists, p.extend) { //nolint:revive // extend does the work
		}
		all = append(all, p)
	}
	return all, cmp.Or(err, ctx.Err())
}

// extend combines the points with a list that fixes the next columns, and reports whether it is one.
func (p *points) extend(list []choice) bool {
	var names []string
	for _, e := range p.index.Expressions()[p.columns:] {
		name := e[len(p.index.Table())+len("."):]
		if slices.ContainsFunc(list, func(c choice) bool { return c.of(name) < 0 }) {
			break
		}
		names = append(names, name)
	}
	if len(names) == 0 || len(p.values)*len(list) > maxPoints {
		return false
	}
	values := make([]choice, 0, len(p.values)*len(list))
	for _, before := range p.values {
		for _, c := range list {
			point := append(make(choice, 0, len(before)+len(names)), before...)
			for _, name := range names {
				point = append(point, c[c.of(name)])
			}
			values = append(values, point)
		}
	}
	p.columns, p.values = p.columns+len(names), values
	return true
}

// appendChoices appends the ways for a condition to hold, unless one of them fixes no column.
func appendChoices(ctx *sql.Context, to []choice, read operator.TableRead, condition sql.Expression) (_ []choice, ok bool) {
	if or, isOr := condition.(*expression.Or); isOr {
		if to, ok = appendChoices(ctx, to, read, or.LeftChild); !ok {
			return nil, false
		}
		return appendChoices(ctx, to, read, or.RightChild)
	}
	left, list := inList(condition)
	if len(to)+len(list) > maxPoints || ctx.Err() != nil {
		return nil, false
	}
	if list == nil {
		c := choiceOf(ctx, read, conjuncts(condition, nil))
		return append(to, c), len(c) > 0
	}
	for _, member := range list {
		equalities := []sql.Expression{expression.NewEquals(left, member)}
		columns, _ := left.(expression.Tuple)
		if values, ok := member.(expression.Tuple); ok && len(values) == len(columns) {
			equalities = equalities[:0]
			for i := range values {
				equalities = append(equalities, expression.NewEquals(columns[i], values[i]))
			}
		}
		if literal, ok := member.(*expression.Literal); ok && literal.Val == nil {
			continue // it equals nothing
		}
		c := choiceOf(ctx, read, equalities)
		if len(c) == 0 || ctx.Err() != nil {
			return nil, false
		}
		to = append(to, c)
	}
	return to, len(to) > 0
}

func choiceOf(ctx *sql.Context, read operator.TableRead, conditions []sql.Expression) (fixed choice) {
	for _, condition := range conditions {
		c, ok := operator.AsComparison(ctx, condition)
		if ok && c.Operator == sql.IndexScanOpEq && c.Value != nil && read.Owns(c.Column) && sameKind(c.Column.Type(ctx), c.Type) {
			fixed = append(fixed, c)
		}
	}
	return fixed
}

// lookup returns a range for each distinct point, within what the conditions allow of the later columns.
func (p *points) lookup(ctx *sql.Context, read operator.TableRead, conditions []sql.Expression) (sql.IndexLookup, error) {
	later, _ := boundsOf(ctx, read, p.index, conditions)
	columns, names := make([]sql.Expression, p.columns), p.index.Expressions()
	for i, c := range p.values[0] {
		columns[i] = c.Column.WithIndex(i)
	}
	keyer, seen, values := operator.NewKeyer(ctx, columns), map[string]bool{}, make(sql.Row, p.columns)
	var ranges sql.MySQLRangeCollection
	for _, point := range p.values {
		builder := sql.NewMySQLIndexBuilder(ctx, p.index)
		for i, c := range point {
			builder.Equals(ctx, strings.ToLower(names[i]), c.Type, c.Value)
			values[i] = c.Value
		}
		key, err := keyer.Key(ctx, values)
		if err != nil || ctx.Err() != nil {
			return sql.IndexLookup{}, cmp.Or(err, ctx.Err())
		}
		if own := builder.Ranges(ctx); len(own) == 1 && !seen[string(key)] {
			seen[string(key)] = true
			copy(own[0][p.columns:], later[p.columns:])
			ranges = append(ranges, own[0])
		}
	}
	return sql.NewIndexLookup(p.index, ranges, false, len(ranges) == 0, false, false), nil
}
