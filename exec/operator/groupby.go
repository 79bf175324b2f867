package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Grouper is the child of a GroupBy that computes the GroupBy's result itself. Its own child gives the rows, for when their groups do not fit in memory.
type Grouper interface {
	Groups(ctx *sql.Context) (sql.RowIter, error)
}

// groupBy stands in for the engine's, whose two goroutines wait for each other
// for ever once an aggregate has failed.
func (b Builder) groupBy(ctx *sql.Context, n *plan.GroupBy, outer sql.Row) (sql.RowIter, error) {
	input := n.Child
	if grouper, ok := input.(Grouper); ok {
		if groups, err := grouper.Groups(ctx); !sqlerr.Is(err, sqlerr.MemoryLimit) || len(n.GroupByExprs) == 0 {
			return watchedIter{groups}, err
		}
		input = input.Children()[0]
	}
	if len(n.GroupByExprs) == 0 {
		return nil, nil // for one group the engine has a plain loop
	}
	child, err := b.Engine.Build(ctx, input, outer)
	if err != nil {
		return nil, err
	}
	g := &groupIter{child: child, results: n.SelectDeps, keyer: NewKeyer(ctx, n.GroupByExprs), account: budget.Open(ctx)}
	for column, e := range n.SelectDeps {
		if a, ok := e.(sql.Aggregation); ok {
			g.aggregates = append(g.aggregates, aggregate{a, column, keepsValue(ctx, a)})
		}
	}
	return g, nil
}

type aggregate struct {
	sql.Aggregation
	column     int
	keepsValue bool
}

// keepsValue reports whether an aggregate's state is one of its inputs, which may be long.
// Those that gather many count them for themselves.
func keepsValue(ctx *sql.Context, a sql.Aggregation) bool {
	switch a.(type) {
	case *aggregation.Min, *aggregation.Max, *aggregation.AnyValue, *function.Aggregate:
		return !types.IsNumber(a.Type(ctx))
	}
	return false
}

// groupIter gives the groups in the order in which they first appear.
type groupIter struct {
	child      sql.RowIter
	results    []sql.Expression
	aggregates []aggregate
	keyer      *Keyer

	rows     list[sql.Row]               // of each group, all but the aggregates
	buffers  list[sql.AggregationBuffer] // of group n, from n * len(aggregates) on
	account  budget.Account
	grouped  bool
	given    int
	overflow *overflow // nil while new groups have room
}

func (g *groupIter) Next(ctx *sql.Context) (_ sql.Row, err error) {
	if !g.grouped {
		if err := g.group(ctx); err != nil {
			return nil, err
		}
		g.grouped = true
	}
	if g.given >= g.rows.len {
		g.release(ctx)
		return g.overflow.next(ctx)
	}
	g.given++
	return g.finish(ctx, g.given-1)
}

// finish returns a group's row, and drops it.
func (g *groupIter) finish(ctx *sql.Context, group int) (_ sql.Row, err error) {
	row := *g.rows.at(group)
	for i, a := range g.aggregates {
		if row[a.column], err = g.buffer(group, i).Eval(ctx); err != nil {
			return nil, err
		}
	}
	*g.rows.at(group) = nil
	return row, ctx.Err()
}

func (g *groupIter) buffer(group, aggregate int) sql.AggregationBuffer {
	return *g.buffers.at(group*len(g.aggregates) + aggregate)
}

func (g *groupIter) group(ctx *sql.Context) error {
	groups := map[string]int{}
	return drain(ctx, g.child, func(row sql.Row) error {
		key, err := g.keyer.Key(ctx, row)
		if err != nil {
			return err
		}
		if group, found := groups[string(key)]; found {
			return g.update(ctx, group, row)
		}
		if g.overflow == nil && g.account.ShouldSpill() {
			g.overflow = newOverflow(ctx, g)
		}
		if g.overflow != nil {
			return g.overflow.add(ctx, key, row)
		}
		groups[string(key)] = g.rows.len
		return g.begin(ctx, row, entrySize(key))
	})
}

func (g *groupIter) update(ctx *sql.Context, group int, row sql.Row) (err error) {
	for i := 0; i < len(g.aggregates) && err == nil; i++ {
		err = g.buffer(group, i).Update(ctx, row)
	}
	return err
}

// The groups of the overflow come one at a time, once the others are gone.

func (g *groupIter) foldFirst(ctx *sql.Context, row sql.Row) error { return g.begin(ctx, row, 0) }
func (g *groupIter) foldNext(ctx *sql.Context, row sql.Row) error  { return g.update(ctx, 0, row) }

func (g *groupIter) endFold(ctx *sql.Context) (sql.Row, error) {
	defer g.release(ctx)
	return g.finish(ctx, 0)
}

// begin adds the group of which row is the first.
func (g *groupIter) begin(ctx *sql.Context, row sql.Row, size int64) (err error) {
	const bufferSize = 112
	result := make(sql.Row, len(g.results))
	for i, e := range g.results {
		if _, isAggregate := e.(sql.Aggregation); !isAggregate {
			if result[i], err = e.Eval(ctx, row); err != nil {
				return err
			}
		}
	}
	for _, a := range g.aggregates {
		buffer, err := a.NewBuffer(ctx)
		if err != nil {
			return err
		}
		g.buffers.add(buffer)
		if err = buffer.Update(ctx, row); err == nil && a.keepsValue {
			result[a.column], err = buffer.Eval(ctx)
		}
		if err != nil {
			return err
		}
	}
	g.rows.add(result)
	return g.account.Add(size + budget.RowSize(result) + bufferSize*int64(len(g.aggregates)))
}

func (g *groupIter) release(ctx *sql.Context) {
	for i := 0; i < g.buffers.len && ctx.Err() == nil; i++ { // a killed statement gives back all at once
		(*g.buffers.at(i)).Dispose(ctx)
	}
	g.rows, g.buffers = list[sql.Row]{}, list[sql.AggregationBuffer]{}
	g.account.Clear()
}

func (g *groupIter) Close(ctx *sql.Context) error {
	g.release(ctx)
	g.overflow.close()
	return g.child.Close(ctx)
}
