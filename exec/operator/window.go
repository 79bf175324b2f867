package operator

import (
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/budget"
)

// windowIter computes window functions with the engine's frames and functions,
// and our sort. It gives the rows in its child's order.
type windowIter struct {
	child   sql.RowIter
	results []sql.Expression
	windows []*window
	columns []*windowColumn // by result; nil for one that is no window function

	rows     list[sql.Row]
	account  budget.Account
	computed bool
	given    int
}

// window is the functions that share a PARTITION BY and an ORDER BY.
type window struct {
	*sql.WindowDefinition
	columns []*windowColumn
}

type windowColumn struct {
	sql.WindowFunction
	framer  sql.WindowFramer
	byFrame bool            // equal frames have equal values
	values  []coltype.Value // by row
}

func (b Builder) window(ctx *sql.Context, n *plan.Window, outer sql.Row) (_ sql.RowIter, err error) {
	w := &windowIter{results: n.SelectExprs, columns: make([]*windowColumn, len(n.SelectExprs)), account: budget.Open(ctx)}
	byID := map[uint64]*window{}
	for i, e := range n.SelectExprs {
		if alias, ok := e.(*expression.Alias); ok {
			e = alias.Child
		}
		call, ok := e.(sql.WindowAdaptableExpression)
		if !ok {
			continue
		}
		id, err := call.Window().PartitionId()
		if err != nil {
			return nil, err
		}
		if byID[id] == nil {
			byID[id] = &window{WindowDefinition: call.Window()}
			w.windows = append(w.windows, byID[id])
		}
		if w.columns[i], err = newWindowColumn(ctx, call); err != nil {
			return nil, err
		}
		byID[id].columns = append(byID[id].columns, w.columns[i])
	}
	if w.child, err = b.Engine.Build(ctx, n.Child, outer); err != nil {
		return nil, err
	}
	return w, nil
}

func newWindowColumn(ctx *sql.Context, call sql.WindowAdaptableExpression) (*windowColumn, error) {
	children := slices.Clone(call.Children())
	for i, child := range children {
		switch child.(type) {
		case *expression.Star, *expression.Literal, *expression.DistinctExpression: // functions look for these
		default:
			children[i] = watchedExpression{child}
		}
	}
	watched, err := call.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	if windowed, ok := watched.(sql.WindowAdaptableExpression); ok {
		call = windowed
	}
	c := &windowColumn{}
	switch call.(type) {
	case *aggregation.Min, *aggregation.Max:
		c.byFrame = true
	}
	if c.WindowFunction, err = call.NewWindowFunction(ctx); err != nil {
		return nil, err
	}
	c.framer = c.DefaultFramer()
	return c, nil
}

// watchedExpression fails once its statement is killed, which stops a function in the middle of a long frame.
type watchedExpression struct{ sql.Expression }

func (w watchedExpression) Children() []sql.Expression { return []sql.Expression{w.Expression} }

func (w watchedExpression) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return watchedExpression{children[0]}, nil
}

func (w watchedExpression) Eval(ctx *sql.Context, row sql.Row) (coltype.Value, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return w.Expression.Eval(ctx, row)
}

func (w *windowIter) Next(ctx *sql.Context) (_ sql.Row, err error) {
	if !w.computed {
		if err := w.compute(ctx); err != nil {
			return nil, err
		}
		w.computed = true
	}
	if w.given >= w.rows.len {
		w.release(ctx)
		return nil, io.EOF
	}
	row := make(sql.Row, len(w.results))
	for i, e := range w.results {
		if c := w.columns[i]; c != nil {
			row[i] = c.values[w.given]
		} else if row[i], err = e.Eval(ctx, *w.rows.at(w.given)); err != nil {
			return nil, err
		}
	}
	w.given++
	return row, ctx.Err()
}

func (w *windowIter) compute(ctx *sql.Context) error {
	err := drain(ctx, w.child, func(row sql.Row) error {
		w.rows.add(row)
		return w.account.Add(budget.RowSize(row))
	})
	for i := 0; i < len(w.windows) && err == nil && w.rows.len > 0; i++ {
		err = w.computeWindow(ctx, w.windows[i])
	}
	return err
}

func (w *windowIter) computeWindow(ctx *sql.Context, over *window) error {
	const rowHeader, slot = 24, 16
	scratch := budget.Open(ctx)
	defer scratch.Clear()
	keys, places, err := w.sort(ctx, over, &scratch)
	if err != nil {
		return err
	}
	if err := scratch.Add(rowHeader * int64(len(places))); err != nil {
		return err
	}
	for _, c := range over.columns {
		if err := w.account.Add(slot * int64(len(places))); err != nil {
			return err
		}
		c.values = make([]coltype.Value, len(places))
	}
	sorted := make(sql.WindowBuffer, len(places))
	start := 0
	for i, p := range places {
		sorted[i] = *w.rows.at(p.row)
		order := 1
		if i+1 < len(places) {
			order, err = keys.compare(ctx, p.row, places[i+1].row, len(over.PartitionBy))
		}
		if order != 0 {
			for j := 0; j < len(over.columns) && err == nil; j++ {
				err = w.computePartition(ctx, over.columns[j], sorted[start:i+1], places[start:i+1])
			}
			start = i + 1
		}
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (w *windowIter) sort(ctx *sql.Context, over *window, account *budget.Account) (*sorter, []place, error) {
	var conditions sql.SortConditions
	for _, e := range over.PartitionBy {
		conditions = append(conditions, sql.SortCondition{Expr: e, Order: sql.Ascending})
	}
	keys := newSorter(ctx, append(conditions, over.OrderBy...))
	for i := range w.rows.len {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if err := keys.evaluate(ctx, *w.rows.at(i)); err != nil {
			return nil, nil, err
		}
		if err := account.Add(keys.add()); err != nil {
			return nil, nil, err
		}
	}
	places, err := keys.sort(ctx)
	return keys, places, err
}

func (w *windowIter) computePartition(ctx *sql.Context, c *windowColumn, rows sql.WindowBuffer, places []place) (err error) {
	whole := sql.WindowInterval{End: len(rows)}
	if err := c.StartPartition(ctx, whole, rows); err != nil {
		return err
	}
	if c.framer, err = c.framer.NewFramer(whole); err != nil {
		return err
	}
	var value coltype.Value
	previous := sql.WindowInterval{Start: -1}
	for _, p := range places {
		frame, err := c.framer.Next(ctx, rows)
		if err != nil {
			return err
		}
		frame.Start, frame.End = max(frame.Start, 0), max(frame.End, 0) // the engine's may end before the first row
		if !c.byFrame || frame != previous {
			if value, err = c.Compute(ctx, frame, rows); err != nil {
				return err
			}
			if err := w.account.Add(budget.ValueSize(value)); err != nil {
				return err
			}
		}
		c.values[p.row], previous = value, frame
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (w *windowIter) release(ctx *sql.Context) {
	for _, c := range w.columns {
		if c != nil {
			c.Dispose(ctx)
		}
	}
	w.rows, w.windows, w.columns = list[sql.Row]{}, nil, nil
	w.account.Clear()
}

func (w *windowIter) Close(ctx *sql.Context) error {
	w.release(ctx)
	return w.child.Close(ctx)
}
