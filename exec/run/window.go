package run

import (
	"cmp"
	"slices"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
)

// window keeps its input in a spool, through which several readers move, each only forwards within a partition.
type window struct {
	layout
	input            operator
	inputs           int // its first columns
	partition, order []int
	calls            []*windowCall
	batch            vector.Batch

	rows        *vector.Spool
	page        source
	here, ahead *vector.Reader
	peerAhead   *vector.Reader
	at          place
	err         error // the first of reading the spool
}

// place is where a row is among the rows of the spool.
type place struct {
	row              int
	start, end       int // of its partition
	peers, afterPeer int
	rank             int // of its peers, without gaps
}

func (f *frame) newWindow(n *plan.Window) operator {
	if len(n.Calls) == 0 {
		return f.build(n.Input)
	}
	columns := needed(n.Input, n.Needed.Union(plan.Reads(plan.Evaluated(n)...)))
	w := &window{layout: layout{frame: f, columns: slices.Clone(columns)}, input: f.exactly(n.Input, columns), inputs: len(columns)}
	from := w.input.output()
	w.partition = from.placesOf(n.Partition)
	for _, order := range n.Order {
		w.order = append(w.order, from.place(order.ID))
	}
	for _, call := range n.Calls {
		w.columns = append(w.columns, call.Column)
		w.calls = append(w.calls, &windowCall{WindowCall: call, window: w, arguments: from.placesOf(call.Inputs), out: vector.New(f.typeOf(call.Column.SQL)), descends: len(n.Order) > 0 && n.Order[0].Descending})
	}
	return w
}

func (w *window) open() error {
	w.rows, w.at, w.err = vector.NewSpool(w.ctx, w.typesOf(w.columns[:w.inputs])), place{}, nil
	w.page, w.here, w.ahead, w.peerAhead = w.reading(w.rows), w.rows.Reader(), w.rows.Reader(), w.rows.Reader()
	for _, call := range w.calls {
		call.open()
	}
	return w.fill(w.rows, w.input)
}

func (w *window) close() {
	w.input.close()
	w.rows.Close()
	for _, call := range w.calls {
		call.account.Clear()
	}
}

func (w *window) usage() (memory, disk int64) { return w.rows.Usage() }

// read returns the columns that have a row, and where. After an error that is some row of the present page.
func (w *window) read(r *vector.Reader, row int) ([]*vector.Vector, int) {
	columns, at, err := r.At(w.ctx, row)
	if w.err = cmp.Or(w.err, err); w.err != nil {
		return w.batch.Columns, 0
	}
	return columns, at
}

// runEnd returns the first row after the present one, and not after limit, that differs from it in some columns.
func (w *window) runEnd(ahead *vector.Reader, keys []int, limit int) int {
	if len(keys) == 0 {
		return limit
	}
	own, at := w.read(w.here, w.at.row)
	end := w.at.row + 1
	for ; end < limit && w.err == nil; end++ {
		others, other := w.read(ahead, end)
		for _, key := range keys {
			if own[key].Compare(at, others[key], other) != 0 {
				return end
			}
		}
	}
	return end
}

func (w *window) next() (*vector.Batch, error) {
	b, err := w.page()
	if b == nil {
		return nil, err
	}
	w.batch = vector.Batch{Columns: append(w.batch.Columns[:0], b.Columns...), Len: b.Len, Rows: b.Rows}
	for _, call := range w.calls {
		call.out.Reset(b.Len)
		w.batch.Columns = append(w.batch.Columns, call.out)
	}
	for at := &w.at; len(b.Rows) > 0 && w.err == nil; at.row++ {
		if at.row == at.end {
			at.start, at.end, at.rank = at.row, w.runEnd(w.ahead, w.partition, w.rows.Len), 0
		}
		if at.row == at.afterPeer {
			at.peers, at.afterPeer, at.rank = at.row, w.runEnd(w.peerAhead, w.order, at.end), at.rank+1
		}
		for _, call := range w.calls {
			w.err = cmp.Or(w.err, call.set(int(b.Rows[0])))
		}
		b.Rows = b.Rows[1:]
	}
	if w.err != nil {
		return nil, w.err
	}
	return &w.batch, nil
}
