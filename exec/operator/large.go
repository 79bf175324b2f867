package operator

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
)

// project bounds a row of many computed values, each of which may be as long as a packet.
func (b Builder) project(ctx *sql.Context, n *plan.Project, outer sql.Row) (sql.RowIter, error) {
	const few = 4
	if len(n.Projections) <= few {
		return nil, nil
	}
	var computed []int
	for i, e := range n.Projections {
		if isComputed(e) {
			computed = append(computed, i)
		}
	}
	if len(computed) <= few {
		return nil, nil
	}
	child, err := b.Engine.Build(ctx, n.Child, outer)
	if err != nil {
		return nil, err
	}
	summed, rowSize := *n, new(int64)
	summed.Child, summed.Projections = &started{rows: child}, slices.Clone(n.Projections)
	for _, i := range computed {
		summed.Projections[i] = &summedValue{n.Projections[i], rowSize, i == computed[0]}
	}
	return unaided.Build(ctx, &summed, outer)
}

func isComputed(e sql.Expression) bool {
	switch e := e.(type) {
	case *expression.Alias:
		return isComputed(e.Child)
	case sql.FunctionExpression, *expression.Convert, *expression.Case, *plan.Subquery:
		return true
	}
	return false
}

// summedValue adds its size to that of the row being made.
type summedValue struct {
	sql.Expression
	rowSize *int64
	first   bool
}

func (s *summedValue) Eval(ctx *sql.Context, row sql.Row) (coltype.Value, error) {
	v, err := s.Expression.Eval(ctx, row)
	if s.first {
		*s.rowSize = 0
	}
	if *s.rowSize += budget.ValueSize(v); *s.rowSize > budget.Large && err == nil {
		err = cmp.Or(ctx.Err(), budget.Of(ctx).Allows(*s.rowSize))
	}
	return v, err
}

// jsonText is text that the engine will parse as JSON, which can take a hundred times its length.
type jsonText struct {
	sql.Expression
	largest int64 // what is reserved, until the statement ends
}

// NewJSONText returns e, counting what the parsing of its values takes, and keeping their long integers.
func NewJSONText(e sql.Expression) sql.Expression { return &jsonText{Expression: e} }

func (j *jsonText) Children() []sql.Expression { return []sql.Expression{j.Expression} }

func (j *jsonText) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return NewJSONText(children[0]), nil
}

func (j *jsonText) Eval(ctx *sql.Context, row sql.Row) (coltype.Value, error) {
	v, err := j.Expression.Eval(ctx, row)
	if text, ok := v.(string); ok && err == nil {
		if size := budget.JSONSize(text); size > max(j.largest, budget.Large) {
			if err = budget.Of(ctx).Reserve(size - j.largest); err == nil {
				j.largest = size
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return coltype.WithLongIntegers(v), nil
}
