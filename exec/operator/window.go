package operator

import (
	"cmp"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/budget"
)

// windowIter computes window functions. It gives the rows in its child's order.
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
	*function.Windowed
	values []coltype.Value // by row
}

func (b Builder) window(ctx *sql.Context, n *plan.Window, outer sql.Row) (_ sql.RowIter, err error) {
	w := &windowIter{results: n.SelectExprs, columns: make([]*windowColumn, len(n.SelectExprs)), account: budget.Open(ctx)}
	byID := map[uint64]*window{}
	for i, e := range n.SelectExprs {
		if alias, ok := e.(*expression.Alias); ok {
			e = alias.Child
		}
		call, ok := e.(*function.Windowed)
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
		w.columns[i] = &windowColumn{Windowed: call}
		byID[id].columns = append(byID[id].columns, w.columns[i])
	}
	if w.child, err = b.Engine.Build(ctx, n.Child, outer); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *windowIter) Next(ctx *sql.Context) (_ sql.Row, err error) {
	if !w.computed {
		if err := w.compute(ctx); err != nil {
			return nil, err
		}
		w.computed = true
	}
	if w.given >= w.rows.len {
		w.release()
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
	const slot, whileComputing = 16, 128 // bytes for each row: its peers, its frame, a running total
	scratch := budget.Open(ctx)
	defer scratch.Clear()
	keys, places, err := w.sort(ctx, over, &scratch)
	if err != nil {
		return err
	}
	if err := scratch.Add(whileComputing * int64(len(places))); err != nil {
		return err
	}
	for _, c := range over.columns {
		if err := w.account.Add(slot * int64(len(places))); err != nil {
			return err
		}
		c.values = make([]coltype.Value, len(places))
	}
	rows, peers, frames := make([]sql.Row, len(places)), make([]sql.WindowInterval, len(places)), make([]sql.WindowInterval, len(places))
	for start := 0; start < len(places); {
		end, err := endOfRun(ctx, keys, places, start, len(over.PartitionBy))
		if err != nil {
			return err
		}
		p := function.Partition{Rows: rows[start:end], Peers: peers[start:end], Frames: frames[start:end]}
		for i, at := range places[start:end] {
			p.Rows[i] = *w.rows.at(at.row)
		}
		err = setPeers(ctx, p, keys, places[start:end], len(over.PartitionBy)+len(over.OrderBy))
		for i := 0; i < len(over.columns) && err == nil; i++ {
			err = w.computePartition(ctx, over.columns[i], p, places[start:end])
		}
		if start = end; err != nil {
			return err
		}
	}
	return nil
}

// endOfRun returns the first place after start that differs from it in the first so many keys.
func endOfRun(ctx *sql.Context, keys *sorter, places []place, start, keyCount int) (end int, err error) {
	for end = start + 1; end < len(places); end++ {
		if order, err := keys.compare(ctx, places[start].row, places[end].row, keyCount); order != 0 || err != nil || ctx.Err() != nil {
			return end, cmp.Or(err, ctx.Err())
		}
	}
	return end, nil
}

func setPeers(ctx *sql.Context, p function.Partition, keys *sorter, places []place, keyCount int) (err error) {
	var peers sql.WindowInterval
	for i := 0; i < len(p.Peers) && err == nil; i++ {
		if i == peers.End {
			peers.Start = i
			peers.End, err = endOfRun(ctx, keys, places, i, keyCount)
		}
		p.Peers[i] = peers
	}
	return err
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

func (w *windowIter) computePartition(ctx *sql.Context, c *windowColumn, p function.Partition, places []place) error {
	if err := setFrames(ctx, p, c.Window()); err != nil {
		return err
	}
	results, err := c.Begin(ctx, p)
	for i := 0; i < len(places) && err == nil; i++ {
		value := &c.values[places[i].row]
		if *value, err = results(i); err == nil {
			err = cmp.Or(w.account.Add(budget.ValueSize(*value)), ctx.Err())
		}
	}
	return err
}

func (w *windowIter) release() {
	w.rows, w.windows, w.columns = list[sql.Row]{}, nil, nil
	w.account.Clear()
}

func (w *windowIter) Close(ctx *sql.Context) error {
	w.release()
	return w.child.Close(ctx)
}
