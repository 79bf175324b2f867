package bind

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// timeOf returns the time column of a query's first table.
func (b *binder) timeOf(s *scope, needs, advice string) sql.Expression {
	var found []field
	if len(s.sources) > 0 {
		t := s.sources[0]
		found = slices.DeleteFunc(slices.Clone(t.fields), func(f field) bool { return f.hidden || !types.IsTime(f.SQL) })
		if t.scan != nil {
			rows, _ := t.scan.Table.Rows() // opening the table has met any error
			names := timecol.Candidates(t.scan.Table, rows)
			found = slices.DeleteFunc(found, func(f field) bool { return !slices.Contains(names, f.name) })
		}
	}
	if len(found) != 1 {
		return b.fail(sqlerr.WrongArguments, "%s goes by the first table's one TIMESTAMP, DATETIME or DATE, and that has %d: write %s", needs, len(found), advice)
	}
	b.mentioned.Add(found[0].ID)
	return found[0].Column
}

// bucket binds time(5m).
func (b *binder) bucket(s *scope, e *ast.FuncExpr) sql.Expression {
	if len(e.Exprs) != 1 {
		return b.fail(sqlerr.NotSupported, "Outside a continuous query time() takes only a width, as its buckets do not overlap")
	}
	return b.apply("TIME_BUCKET", b.arguments(s, e.Exprs)[0], b.timeOf(s, "time()", "TIME_BUCKET(width, time)"))
}

// stepping is the calls of a SELECT that follow a series from reading to reading.
type stepping struct {
	steps      *plan.Steps
	time       sql.Expression
	measures   []sql.Expression
	needsEdges string // the name of a call that does
}

func isStepping(name string) bool {
	return name == "INCREASE" || name == "RATE" || name == "TIME_WEIGHTED_AVG"
}

// stepCall makes one of those of sums over what plan.Steps gives.
func (b *binder) stepCall(s *scope, name string, e *ast.FuncExpr) sql.Expression {
	m, ok := b.measure(s, name, e)
	if !ok {
		return null
	}
	of := func(name string, args ...sql.Expression) sql.Expression {
		f, err := aggregate.Bind(b.ctx, name, args...)
		if !b.ok(err) {
			return null
		}
		return b.addAggregate(s, plan.Aggregate{Function: f}, "")
	}
	operation := func(x sql.Expression, operator string, y sql.Expression) sql.Expression {
		return b.must(function.Operation(b.ctx, operator, x, y))
	}
	per := func(x, seconds sql.Expression) sql.Expression {
		return operation(x, "/", b.apply("NULLIF", seconds, smallest(0)))
	}
	q := s.selection
	if name != "INCREASE" {
		q.needsEdges = name
	}
	if name == "TIME_WEIGHTED_AVG" {
		last, rest := of("LAST", m.Value, q.steps.Time), of("MIN", m.Rest)
		area := operation(b.apply("COALESCE", of("SUM", operation(m.Previous, "*", m.Held)), smallest(0)), "+", operation(last, "*", rest))
		return b.apply("COALESCE", per(area, operation(of("SUM", m.Held), "+", rest)), b.must(function.Convert(b.ctx, last, types.Float64)))
	}
	hasFallen := b.compare(coltype.Less, false, m.Value, m.Previous)
	increase := of("SUM", b.must(function.Case(b.ctx, hasFallen, m.Value, operation(m.Value, "-", b.apply("COALESCE", m.Previous, m.Value)))))
	if name == "INCREASE" {
		return increase
	}
	return per(increase, b.apply("COALESCE", of("MAX", q.steps.Length), of("SUM", m.Held)))
}

func (b *binder) measure(s *scope, name string, e *ast.FuncExpr) (_ plan.Measure, ok bool) {
	s.aggregates++
	args := b.arguments(s, e.Exprs)
	s.aggregates--
	q := s.selection
	switch {
	case len(args) < 1 || len(args) > 2 || e.Distinct:
		b.fail(sqlerr.ParameterCount, "%[1]s takes a number, and perhaps the time to go by: write %[1]s(x) or %[1]s(x, time_column)", name)
	case ownerOf(s, plan.Reads(args...)) != s || slices.ContainsFunc(q.aggregates, func(a plan.Aggregate) bool { return plan.Reads(args...).Contains(a.Column.ID) }):
		b.fail(misplacedAggregate, "Invalid use of group function")
	case q.rollup:
		b.fail(sqlerr.NotSupported, "%s takes each group as one series, which the totals of WITH ROLLUP are not", name)
	case len(args) == 1:
		args = append(args, b.timeOf(s, name, name+"(x, time_column)"))
	}
	if b.err != nil {
		return plan.Measure{}, false
	}
	if q.steps == nil {
		q.time, q.steps = args[1], &plan.Steps{Time: b.columnFor(args[1].String(), args[1]), Length: b.newColumn("length", types.Float64, true)}
		if c, ok := args[1].(*plan.Column); ok {
			q.steps.Time = c
		}
	}
	if t := q.time.Type(b.ctx); !plan.Equal(q.time, args[1]) || !types.IsTime(t) && !types.IsInteger(t) {
		b.fail(sqlerr.WrongArguments, "Incorrect arguments to %s: all such calls of a query go by one time, which is a TIMESTAMP, DATETIME, DATE or integer", name)
	}
	x := b.must(function.AsNumber(b.ctx, args[0]))
	if at := slices.IndexFunc(q.measures, func(other sql.Expression) bool { return plan.Equal(other, x) }); at >= 0 {
		return q.steps.Measures[at], true
	}
	t := x.Type(b.ctx)
	m := plan.Measure{
		Value: b.newColumn(x.String(), t, true), Previous: b.newColumn("previous "+x.String(), t, true),
		Held: b.newColumn("held", types.Float64, true), Rest: b.newColumn("rest", types.Float64, true),
	}
	q.measures, q.steps.Measures = append(q.measures, x), append(q.steps.Measures, m)
	return m, b.err == nil
}

// withSteps takes the keys that are made of the time alone for its buckets, and the others for a series.
func (b *binder) withSteps(q *selection, input plan.Node) plan.Node {
	n := q.steps
	if n == nil {
		return input
	}
	var before computation
	var order []plan.Order
	var buckets []sql.Expression
	traced := b.tracer(input)
	time := traced(q.time)
	for _, key := range q.keys {
		switch reads := plan.Reads(traced(key)); {
		case !reads.Empty() && reads.SubsetOf(plan.Reads(time)):
			key = b.must(plan.Replace(b.ctx, traced(key), func(e sql.Expression) sql.Expression {
				if plan.Equal(e, time) {
					return q.time
				}
				return nil
			}))
			if len(buckets) == 0 || !plan.Equal(key, buckets[0]) {
				buckets = append(buckets, key)
			}
		case !reads.Empty() && types.IsTime(key.Type(b.ctx)):
			b.fail(sqlerr.WrongArguments, "INCREASE and the like cannot tell whether the key %.100s is a bucket or names a series: compute a bucket from %.100s, or cast a name to CHAR", key, q.time)
		default:
			n.Series = append(n.Series, before.column(b, key, q.local))
			order = append(order, plan.Order{Column: n.Series[len(n.Series)-1]})
		}
	}
	b.chooseBucket(q, buckets)
	if sql.Expression(n.Time) != q.time {
		before.add(n.Time, q.time)
	}
	order = append(order, plan.Order{Column: n.Time})
	for i, m := range n.Measures { // so that readings at one time come in one order
		order = append(order, plan.Order{Column: before.add(m.Value, q.measures[i])})
	}
	n.Input = &plan.Sort{Input: before.over(input), Order: order}
	q.local = q.local.Union(plan.Defined(n))
	return n
}

// tracer returns what puts an expression in terms of stored columns, through derived tables, views and generated columns.
func (b *binder) tracer(input plan.Node) (traced func(sql.Expression) sql.Expression) {
	definitions := map[int]sql.Expression{}
	plan.Walk(input, func(n plan.Node) {
		if n, ok := n.(*plan.Compute); ok {
			for i, c := range n.Columns {
				definitions[c.ID] = n.Values[i]
			}
		}
	})
	return func(e sql.Expression) sql.Expression {
		return b.must(plan.Replace(b.ctx, e, func(e sql.Expression) sql.Expression {
			c, ok := e.(*plan.Column)
			if !ok {
				return nil
			}
			if value := cmp.Or(definitions[c.ID], b.generated(b.origins[c.ID])); value != nil {
				return traced(value)
			}
			return nil
		}))
	}
}

// generated returns the expression of a generated column, or nil.
func (b *binder) generated(from origin) sql.Expression {
	if from.scan == nil || from.scan.Table.Columns[from.position].Generated == nil {
		return nil
	}
	var row source
	for at, c := range from.scan.Table.Columns {
		row.fields = append(row.fields, field{Column: from.scan.Columns[at], name: c.Name})
	}
	return b.storedExpression(&row, *from.scan.Table.Columns[from.position].Generated)
}

// chooseBucket lets a query that is only described do without, as a continuous query's bucket is then a constant.
func (b *binder) chooseBucket(q *selection, keys []sql.Expression) {
	isTime := types.IsTime(q.steps.Time.SQL)
	for _, key := range keys {
		if call, ok := key.(sql.FunctionExpression); ok && call.FunctionName() == "date" && plan.Equal(key.Children()[0], q.time) {
			key = b.apply("TIME_BUCKET", expression.NewLiteral("1cd", types.LongText), q.time)
		}
		if by := function.BucketedBy(key); q.steps.Bucket == nil && function.HasLocator(key) && (by == nil || isTime && plan.Equal(by, q.time)) {
			q.steps.Bucket = key
		}
	}
	if hasEdges := q.steps.Bucket != nil; q.needsEdges != "" && (len(keys) > 1 || !hasEdges && (len(keys) > 0 || !isTime && !b.Describes)) {
		b.fail(sqlerr.WrongArguments, "%s needs the seconds of each bucket: go by a TIMESTAMP or DATETIME, and group it by one time(1h), TIME_BUCKET or DATE", q.needsEdges)
	}
}
