package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// grouping is the groups of a SELECT.
type grouping struct {
	keys       []sql.Expression
	keyColumns []*plan.Column // once they are computed
	keyItems   map[*item]int  // the items that are named as keys
	rollup     bool
	aggregates []plan.Aggregate
	byText     map[string][]int
	mentions   int // of aggregates so far
	flags      []flag
}

// flag is a call of GROUPING.
type flag struct {
	column *plan.Column
	args   []sql.Expression
}

func (g *grouping) isGrouped() bool { return len(g.keys) > 0 || len(g.aggregates) > 0 }

func (g *grouping) isKey(e sql.Expression) bool { return g.keyAt(e) >= 0 }

func (g *grouping) keyAt(e sql.Expression) int {
	return slices.IndexFunc(g.keys, func(key sql.Expression) bool { return plan.Equal(key, e) })
}

// findRollup returns the keys without what says WITH ROLLUP.
func (q *selection) findRollup() []ast.Expr {
	keys := q.GroupBy
	if len(keys) > 0 {
		if call, ok := keys[len(keys)-1].(*ast.FuncExpr); ok && call.Name.EqualString(parse.RollupMarker) {
			keys, q.rollup = keys[:len(keys)-1], true
		} else if ok && len(keys) == 1 && call.Name.EqualString("rollup") {
			keys, q.rollup = expressionsOf(call.Exprs), true
		}
	}
	return keys
}

func (b *binder) groupBy(s *scope, keys []ast.Expr) {
	q := s.selection
	s.clause, q.keyItems = inGroup, map[*item]int{}
	for i, key := range keys {
		var it *item
		if at := b.position(key, len(q.items), inGroup); at >= 0 {
			it = q.items[at]
		} else if name, ok := key.(*ast.ColName); ok {
			columns := s.find(name)
			if it = q.named(b, name, inGroup); it != nil && len(columns) == 1 && !plan.Equal(it.value, columns[0].Column) {
				b.ctx.Warn(int(sqlerr.AmbiguousColumn), "Column '%s' in group statement is ambiguous", name.Name)
				it = nil
			}
		}
		if it == nil {
			q.keys = append(q.keys, b.scalar(s, key))
			continue
		}
		if it.aggregated || it.windowed {
			b.fail(cannotGroupOn, "Can't group on '%s'", it.name)
		}
		if _, named := q.keyItems[it]; !named {
			q.keyItems[it] = i
		}
		q.keys = append(q.keys, it.value)
	}
}

func (b *binder) aggregateCall(s *scope, e *ast.FuncExpr) sql.Expression {
	s.aggregates++
	args := b.aggregateArguments(s, e)
	s.aggregates--
	name := strings.ToUpper(e.Name.String())
	if name == "COUNT" && len(e.Exprs) != 1 && (!e.Distinct || len(args) == 0) {
		return b.fail(sqlerr.Syntax, "You have an error in your SQL: COUNT takes one argument, unless it is of DISTINCT values")
	}
	if isEdge := name == "FIRST" || name == "LAST"; isEdge && len(args) == 1 && s.selection != nil && s.selection.hasBuckets() {
		args = append(args, b.timeOf(s, name, name+"(x, time_column)"))
	}
	f := b.aggregate(name, args)
	if f == nil {
		return null
	}
	call := plan.Aggregate{Function: f}
	if e.Distinct && f.Extreme == 0 {
		call.Distinct = len(f.Args)
	}
	return b.addAggregate(s, call, f.Options)
}

// hasBuckets reports whether it has time(5m) in GROUP BY, or as an item.
func (q *selection) hasBuckets() bool {
	return slices.ContainsFunc(slices.Concat(q.GroupBy, expressionsOf(q.SelectExprs)), func(e ast.Expr) bool { return isCallOf(e, parse.BucketMarker) })
}

// aggregate returns nil after an error.
func (b *binder) aggregate(name string, args []sql.Expression) *aggregate.Function {
	if aggregate.TakesConstant(name) && len(args) == 2 {
		switch p := args[1]; {
		case !plan.Reads(p).Empty() || plan.HasSubquery(p) || plan.IsVolatile(p):
			b.fail(sqlerr.WrongArguments, "Incorrect arguments to %s: p must be the same for all rows, such as 0.95", name)
		case b.Describes:
			args = []sql.Expression{args[0], describedFraction(p)}
		case !function.IsConstant(p):
			b.Fleeting = true
		}
	}
	if b.err != nil {
		return nil
	}
	f, err := aggregate.Bind(b.ctx, name, args...)
	if !b.ok(err) {
		return nil
	}
	return f
}

// describedFraction has any valid one stand for a ? that has no value yet.
func describedFraction(p sql.Expression) sql.Expression {
	if _, isWritten := p.(*expression.Literal); isWritten {
		return p
	}
	return smallest(0)
}

func (b *binder) aggregateArguments(s *scope, e *ast.FuncExpr) []sql.Expression {
	if len(e.Exprs) == 1 && e.Name.EqualString("count") && !e.Distinct {
		if star, ok := e.Exprs[0].(*ast.StarExpr); ok && star.TableName.IsEmpty() {
			return nil
		}
	}
	args := b.arguments(s, e.Exprs)
	if len(args) == 1 && e.Name.EqualString("count") && !e.Distinct {
		if literal, ok := args[0].(*expression.Literal); ok && literal.Val != nil {
			return nil
		}
	}
	return args
}

func (b *binder) groupConcat(s *scope, e *ast.GroupConcatExpr) sql.Expression {
	s.aggregates++
	args := b.arguments(s, e.Exprs)
	values, separator := len(args), ","
	var descending []bool
	for _, order := range e.OrderBy {
		if at := b.position(order.Expr, values, inOrder); at >= 0 {
			args = append(args, args[at])
		} else {
			args = append(args, b.scalar(s, order.Expr))
		}
		descending = append(descending, isDescending(order))
	}
	s.aggregates--
	var call plan.Aggregate
	if e.Distinct != "" {
		if call.Distinct = values; len(e.OrderBy) == 0 { // MySQL then sorts by the values
			args, descending = append(args, args...), make([]bool, values)
		}
	}
	if !e.Separator.DefaultSeparator {
		separator = e.Separator.SeparatorString
	}
	var err error
	if call.Function, err = aggregate.Concat(b.ctx, args, descending, separator); !b.ok(err) {
		return null
	}
	return b.addAggregate(s, call, fmt.Sprint(descending, separator))
}

// ownerOf returns the query that an aggregate belongs to: the innermost whose columns it reads, if it may be there, and else its own.
func ownerOf(s *scope, reads plan.ColumnSet) *scope {
	mayHave := func(at *scope) bool {
		return at.selection != nil && at.aggregates == 0 && (at.clause == inFields || at.clause == inHaving || at.clause == inOrder)
	}
	for at := s; at != nil; at = at.outer {
		if at.selection != nil && at.selection.local.Intersects(reads) {
			if mayHave(at) {
				return at
			}
			break
		}
	}
	if mayHave(s) {
		return s
	}
	return nil
}

func (b *binder) addAggregate(s *scope, call plan.Aggregate, options string) sql.Expression {
	reads := plan.Reads(call.Args...)
	owner := ownerOf(s, reads)
	if owner == nil && s.clause == inOrder && s.selection == nil && len(s.sources) > 1 {
		return b.fail(aggregateInSetOrder, "An expression of ORDER BY contains aggregate function and applies to a UNION, EXCEPT or INTERSECT")
	}
	if owner == nil || slices.ContainsFunc(owner.selection.aggregates, func(a plan.Aggregate) bool { return reads.Contains(a.Column.ID) }) {
		return b.fail(misplacedAggregate, "Invalid use of group function")
	}
	q, texts := owner.selection, make([]string, len(call.Args))
	for i, arg := range call.Args {
		texts[i] = arg.String()
	}
	name := call.Name + "(" + map[bool]string{true: "DISTINCT "}[call.Distinct > 0] + cmp.Or(strings.Join(texts, ", "), "*") + ")"
	q.mentions++
	for _, at := range q.byText[name+options] {
		if slices.EqualFunc(q.aggregates[at].Args, call.Args, plan.Equal) {
			return q.aggregates[at].Column
		}
	}
	if call.Column = b.newColumn(name, call.Type, !call.NeverNull); q.byText == nil {
		q.byText = map[string][]int{}
	}
	q.byText[name+options], q.aggregates = append(q.byText[name+options], len(q.aggregates)), append(q.aggregates, call)
	return call.Column
}

func (b *binder) groupingCall(s *scope, e *ast.FuncExpr) sql.Expression {
	q := s.selection
	if q == nil || !q.rollup && len(q.GroupBy) == 0 || s.clause == inWhere || s.clause == inGroup || s.aggregates > 0 || len(e.Exprs) == 0 {
		return b.fail(misplacedAggregate, "Invalid use of group function: GROUPING needs a GROUP BY")
	}
	if !q.rollup {
		return expression.NewLiteral(int64(0), types.Int64)
	}
	outer := s.clause
	s.clause = inGroup // where an alias means its expression
	call := flag{b.newColumn("GROUPING", types.Int64, false), b.arguments(s, e.Exprs)}
	s.clause, q.flags, q.mentions = outer, append(q.flags, call), q.mentions+1
	return call.column
}

// carry has a group give any value of some more columns.
func (b *binder) carry(group *plan.Group, columns []*plan.Column) {
	for _, c := range columns {
		group.Aggregates = append(group.Aggregates, plan.Aggregate{Function: aggregate.Any(b.ctx, c), Column: c, Inputs: []*plan.Column{c}})
	}
}

// group adds the groups, and has all that comes after them read their columns.
func (b *binder) group(q *selection, input plan.Node, having, order []sql.Expression) plan.Node {
	var before computation
	keys := make([]*plan.Column, len(q.keys))
	for i, key := range q.keys {
		if keys[i] = before.column(b, key, q.local); q.rollup {
			keys[i] = keys[i].OrNull()
		}
	}
	q.keyColumns = keys
	group := &plan.Group{Keys: plan.Among(keys, plan.SetOf(keys...)), Aggregates: q.aggregates}
	for i := range group.Aggregates {
		for _, arg := range group.Aggregates[i].Args {
			column := before.column(b, arg, q.local)
			if q.rollup && plan.SetOf(keys...).Contains(column.ID) { // which is NULL in a total
				column = before.add(b.columnFor(column.Name, arg), arg)
			}
			group.Aggregates[i].Inputs = append(group.Aggregates[i].Inputs, column)
		}
	}
	group.Input = before.over(input)
	b.carry(group, plan.Among(plan.Visible(input), b.readGroups(q, group, keys, having, order).Difference(plan.SetOf(keys...))))
	if !q.rollup {
		return group
	}
	group.Keys, group.Level = keys, b.newColumn("level", types.Int64, false)
	return b.totals(q, group)
}

// readGroups puts each key's column in the place of its expression, and returns all that is then read.
func (b *binder) readGroups(q *selection, group *plan.Group, keys []*plan.Column, having, order []sql.Expression) (reads plan.ColumnSet) {
	var determined *plan.ColumnSet
	settle := func(e *sql.Expression, place string, number int) {
		*e = b.onGroups(q, keys, *e)
		reads.UnionWith(plan.Reads(*e))
		loose := checkedReads(*e).Difference(plan.SetOf(keys...))
		if !loose.Intersects(q.local) || !b.sqlMode().ModeEnabled("ONLY_FULL_GROUP_BY") {
			return
		}
		if determined == nil {
			determined = new(determinedBy(group.Input, keys, q.rollup))
		}
		for _, c := range plan.Among(plan.Visible(group.Input), loose.Difference(*determined)) {
			if len(keys) == 0 {
				b.fail(sqlerr.MixedAggregation, "In aggregated query without GROUP BY, expression #%d of %s contains nonaggregated column '%s'; this is incompatible with sql_mode=only_full_group_by", number, place, c.Name)
			}
			b.fail(sqlerr.NotInGroupBy, "Expression #%d of %s is not in GROUP BY clause and contains nonaggregated column '%s' which is not functionally dependent on columns in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by", number, place, c.Name)
		}
	}
	for i, it := range q.items {
		if at, isKey := q.keyItems[it]; isKey {
			it.value = keys[at]
		}
		settle(&it.value, "SELECT list", i+1)
	}
	for i := range having {
		settle(&having[i], "HAVING clause", 1)
	}
	for i := range order {
		if len(keys) == 0 { // there is one row
			order[i] = null
		}
		settle(&order[i], "ORDER BY clause", i+1)
	}
	for i, e := range q.windowInputs() {
		settle(e, "SELECT list", i+1)
	}
	return reads
}

func (b *binder) onGroups(q *selection, keys []*plan.Column, e sql.Expression) sql.Expression {
	replaced, err := plan.Replace(b.ctx, e, func(part sql.Expression) sql.Expression {
		if _, isColumn := part.(*plan.Column); isColumn || function.IsConstant(part) {
			return nil
		}
		if at := q.keyAt(part); at >= 0 {
			return keys[at]
		}
		return nil
	})
	if !b.ok(err) {
		return null
	}
	return replaced
}

// checkedReads is plan.Reads without what is in ANY_VALUE.
func checkedReads(e sql.Expression) (reads plan.ColumnSet) {
	isExempt := func(e sql.Expression) bool { _, is := e.(*anyValue); return is }
	switch {
	case !plan.Contains(e, isExempt):
		return plan.Reads(e)
	case !isExempt(e):
		for _, child := range e.Children() {
			reads.UnionWith(checkedReads(child))
		}
	}
	return reads
}

// totals computes GROUPING, and puts each total after what it is of, as MySQL does.
func (b *binder) totals(q *selection, group *plan.Group) plan.Node {
	isTotalled := func(key int) sql.Expression {
		return b.compare(coltype.Less|coltype.Equal, false, group.Level, smallest(int64(key)))
	}
	var after computation
	for _, call := range q.flags {
		var bits sql.Expression = smallest(0)
		for n, arg := range call.args {
			if !q.isKey(arg) {
				b.fail(notAGroupKey, "Argument #%d of GROUPING function is not in GROUP BY", n+1)
			}
			bits = b.must(function.Operation(b.ctx, "+", b.must(function.Operation(b.ctx, "*", bits, smallest(2))), isTotalled(q.keyAt(arg))))
		}
		after.add(call.column, bits)
	}
	if len(q.OrderBy) > 0 {
		return after.over(group)
	}
	var order []plan.Order
	for i, key := range group.Keys {
		order = append(order, plan.Order{Column: after.column(b, isTotalled(i), plan.ColumnSet{})}, plan.Order{Column: key})
	}
	return &plan.Sort{Input: after.over(group), Order: order}
}
