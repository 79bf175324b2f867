package function

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/budget"
)

// collector is an aggregate that only the general executor computes.
type collector struct {
	Aggregate
	typ       sql.Type
	newBuffer func(ctx *sql.Context, c *collector) sql.AggregationBuffer
}

// collection binds a collector: it returns the result's type, and what makes the state of a group.
type collection func(s *signature) (sql.Type, func(ctx *sql.Context, c *collector) sql.AggregationBuffer)

func defineCollector(name string, minArgs, maxArgs int, bind collection) sql.Function {
	return define(name, minArgs, maxArgs, func(ctx *sql.Context, c call) (sql.Expression, error) {
		s, made := newSignature(ctx, c), &collector{Aggregate: Aggregate{call: c}}
		made.typ, made.newBuffer = bind(s)
		return made, s.err
	})
}

func (c *collector) Type(*sql.Context) sql.Type { return c.typ }

func (c *collector) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	collation, _ := c.typ.CollationCoercibility(ctx)
	return collation, implicitCoercibility
}

func (c *collector) with(changed sql.Expression) *collector {
	copied := *c
	if aggregate, ok := changed.(*Aggregate); ok {
		copied.Aggregate = *aggregate
	}
	return &copied
}

func (c *collector) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	changed, err := c.Aggregate.WithChildren(ctx, children...)
	return c.with(changed), err
}

func (c *collector) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive,staticcheck // the engine's spelling
	return c.with(c.Aggregate.WithId(id))
}

func (c *collector) WithWindow(ctx *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	return c.with(c.Aggregate.WithWindow(ctx, window))
}

func (c *collector) NewBuffer(ctx *sql.Context) (sql.AggregationBuffer, error) {
	return c.newBuffer(ctx, c), nil
}

// reservation is what one group holds of its query's memory.
type reservation struct {
	budget *budget.Budget
	size   int64
}

func (r *reservation) grow(ctx *sql.Context, size int64) error {
	if r.budget == nil {
		r.budget = budget.Of(ctx)
	}
	err := r.budget.Reserve(size)
	if err == nil {
		r.size += size
	}
	return err
}

func (r *reservation) Dispose(*sql.Context) {
	r.budget.Release(r.size)
	r.size = 0
}
