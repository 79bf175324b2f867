package run

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

type filter struct {
	operator
	conditions []sql.Expression
	test       test
	batch      vector.Batch
}

func newFilter(input operator, conditions []sql.Expression) operator {
	return &filter{operator: input, conditions: conditions, test: input.output().testOfAll(conditions)}
}

func (f *filter) next() (*vector.Batch, error) {
	for {
		b, err := f.operator.next()
		if b == nil {
			return nil, err
		}
		f.batch = *b
		if f.batch.Rows, err = f.test(b, b.Rows); err != nil {
			return nil, err
		}
		if len(f.batch.Rows) > 0 {
			return &f.batch, nil
		}
	}
}

func (f *filter) split(parts int) ([]operator, error) {
	return splitWith(f.operator, parts, f.conditions, func(part operator) operator { return newFilter(part, f.conditions) })
}

// compute gives the values of some expressions. Those that have no kernel go row by row, from left to
// right, and a batch ends early once their results are large.
type compute struct {
	layout
	input   operator
	values  []sql.Expression
	kernels []kernel
	slow    []int // the places of the values that have none
	inputs  loader
	batch   vector.Batch
	from    *vector.Batch
	large   budget.Account // the large values of the batch
	rest    []int32        // of its rows
}

// newCompute adds some columns to those of its input.
func newCompute(input operator, columns []*plan.Column, values []sql.Expression) operator {
	if len(columns) == 0 {
		return input
	}
	given := input.output().columns
	return computing(input, slices.Concat(given, columns), append(plan.Expressions(given), values...))
}

// project returns just some columns of its input, and then some values, whose columns have no ids.
func project(input operator, columns []*plan.Column, more []sql.Expression) operator {
	l := input.output()
	if len(more) == 0 && slices.EqualFunc(columns, l.columns, func(a, b *plan.Column) bool { return a.ID == b.ID }) {
		return input
	}
	values := append(plan.Expressions(columns), more...)
	for _, e := range more {
		columns = append(slices.Clip(columns), &plan.Column{SQL: e.Type(l.ctx)})
	}
	return computing(input, columns, values)
}

func computing(input operator, columns []*plan.Column, values []sql.Expression) *compute {
	l := input.output()
	c := &compute{layout: layout{frame: l.frame, columns: columns}, input: input, values: values, kernels: make([]kernel, len(values))}
	c.batch.Columns = make([]*vector.Vector, len(values))
	var reads plan.ColumnSet
	for i, value := range values {
		if c.kernels[i] = l.direct(value); c.kernels[i] == nil {
			c.slow, c.batch.Columns[i] = append(c.slow, i), vector.New(l.typeOf(columns[i].SQL))
			reads.UnionWith(plan.Reads(value))
		}
	}
	c.inputs = l.loader(reads)
	return c
}

func (c *compute) open() error {
	c.rest = nil
	return c.input.open()
}

func (c *compute) close() {
	c.input.close()
	c.large.Clear()
}

func (c *compute) split(parts int) ([]operator, error) {
	return splitWith(c.input, parts, c.values, func(part operator) operator { return computing(part, c.columns, c.values) })
}

func (c *compute) next() (_ *vector.Batch, err error) {
	if len(c.rest) == 0 {
		if c.from, err = c.input.next(); c.from == nil {
			return nil, err
		}
		c.batch.Len, c.rest = c.from.Len, c.from.Rows
		for i, k := range c.kernels {
			if k != nil {
				if c.batch.Columns[i], err = k(c.from, c.rest); err != nil {
					return nil, err
				}
			}
		}
	}
	done := len(c.rest)
	if len(c.slow) > 0 {
		if done, err = c.evaluateSome(); err != nil {
			return nil, err
		}
	}
	c.batch.Rows, c.rest = c.rest[:done], c.rest[done:]
	return &c.batch, nil
}

func (c *compute) evaluateSome() (done int, _ error) {
	c.large.Clear()
	for _, at := range c.slow {
		if len(c.batch.Rows) < c.batch.Len {
			clear(c.batch.Columns[at].Texts)
		}
		c.batch.Columns[at].Reset(c.batch.Len)
	}
	for size := int64(0); done < len(c.rest) && size < vector.BatchBytes; done++ {
		row := c.rest[done]
		c.inputs.load(c.from, row)
		for _, at := range c.slow {
			out := c.batch.Columns[at]
			if err := c.evaluate(c.values[at], out, row); err != nil {
				return 0, err
			}
			if out.Kind < vector.Text {
				continue
			}
			own := out.Size(int(row), int(row)+1)
			if size += own; own > budget.Large {
				if c.large.Used() == 0 {
					c.large = budget.Open(c.ctx)
				}
				if err := c.large.Add(own); err != nil {
					return 0, err
				}
			}
		}
	}
	return done, nil
}
