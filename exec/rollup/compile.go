package rollup

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// query is a GroupBy in the form that the workers and the merge need.
type query struct {
	read   operator.TableRead
	lookup sql.IndexLookup

	// For each row:
	filters    []filter
	dimensions []dimension
	measures   []measure

	// For each fine group:
	conditions []sql.Expression // the rest of the filter
	keys       []sql.Expression
	outputs    []output
	inputs     map[int]column // by the index at which those expressions look for it
	width      int            // of the row that they look in
}

// column is a column of the table.
type column struct {
	*codec.Field
	*coltype.Type
	position int
}

// output is one column of the result: an expression on a group's first row, or else a measure.
type output struct {
	expression sql.Expression
	measure    int
}

// compile reports false if the GroupBy needs the general executor.
func compile(ctx *sql.Context, groupBy *plan.GroupBy) (*query, bool) {
	read, ok := operator.TableReadBy(groupBy.Child)
	if !ok {
		return nil, false
	}
	q := &query{read: read, keys: groupBy.GroupByExprs, inputs: map[int]column{}}
	if indexed, isIndexed := read.Access.(*plan.IndexedTableAccess); isIndexed {
		if !indexed.IsStatic() {
			return nil, false
		}
		q.lookup, _, _ = indexed.GetLookup(ctx, nil) // a static lookup is simply returned
	}
	for _, condition := range expression.SplitConjunction(ctx, expression.JoinAnd(read.Filters...)) {
		if f, ok := q.compileFilter(ctx, condition); ok {
			q.addFilter(f)
		} else {
			q.conditions = append(q.conditions, condition)
		}
	}
	for _, e := range slices.Concat(q.conditions, q.keys) {
		if !q.addInputs(ctx, e) || !q.addDimensions(ctx, e) {
			return nil, false
		}
	}
	for _, e := range groupBy.SelectDeps {
		if !q.addOutput(ctx, e) {
			return nil, false
		}
	}
	return q, true
}

func (q *query) addOutput(ctx *sql.Context, e sql.Expression) bool {
	aggregate, isAggregate := e.(sql.Aggregation)
	if !isAggregate {
		q.outputs = append(q.outputs, output{expression: e})
		return q.addInputs(ctx, e)
	}
	m, ok := q.compileMeasure(ctx, aggregate)
	q.outputs, q.measures = append(q.outputs, output{measure: len(q.measures)}), append(q.measures, m)
	return ok
}

// addInputs notes the columns that e reads, and reports whether it depends on nothing else.
func (q *query) addInputs(ctx *sql.Context, e sql.Expression) bool {
	return operator.IsRepeatable(ctx, e) && !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		field, isField := e.(*expression.GetField)
		if !isField {
			return false
		}
		c, ok := q.column(field)
		q.inputs[field.Index()], q.width = c, max(q.width, field.Index()+1)
		return !ok
	})
}

// column returns the stored column that e is, if it is one.
func (q *query) column(e sql.Expression) (column, bool) {
	field, ok := e.(*expression.GetField)
	if !ok || !q.read.Owns(field) {
		return column{}, false
	}
	def, rows := q.read.Table.Definition(), q.read.Table.Rows()
	at := def.ColumnNamed(field.Name())
	if at < 0 || def.Columns[at].Virtual {
		return column{}, false
	}
	return column{Field: rows.Layout.Field(at), Type: rows.Types[at], position: at}, true
}
