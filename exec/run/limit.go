package run

import (
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

type limit struct {
	operator
	node         *plan.Limit
	toSkip, left int64
	batch        vector.Batch
}

// bounds returns how many rows a limit skips, and how many it then gives.
func (f *frame) bounds(n *plan.Limit) (offset, count int64, err error) {
	const plenty = 1 << 61
	first, _ := n.Offset.Eval(f.ctx, f.registers) // a constant cannot fail
	second, _ := n.Count.Eval(f.ctx, f.registers)
	offset, _ = coltype.AsInt64(first)
	if count, _ = coltype.AsInt64(second); offset < 0 || count < 0 {
		err = sqlerr.New(sqlerr.ValueOutOfRange, "unsigned integer value is out of range in 'EXECUTE'")
	}
	return min(offset, plenty), min(count, plenty), err
}

func (l *limit) open() (err error) {
	if l.toSkip, l.left, err = l.output().bounds(l.node); err != nil || l.left == 0 && !l.node.CountsAll {
		return err
	}
	if l.node.CountsAll {
		l.output().Found = new(int64)
	}
	return l.operator.open()
}

func (l *limit) next() (*vector.Batch, error) {
	for l.left > 0 || l.node.CountsAll {
		b, err := l.operator.next()
		if b == nil {
			return nil, err
		}
		rows := int64(len(b.Rows))
		if l.node.CountsAll {
			*l.output().Found += rows
		}
		skipped := min(l.toSkip, rows)
		given := min(l.left, rows-skipped)
		if l.toSkip, l.left = l.toSkip-skipped, l.left-given; given > 0 {
			l.batch = *b
			l.batch.Rows = b.Rows[skipped : skipped+given]
			return &l.batch, nil
		}
	}
	return nil, nil
}

type union struct {
	layout
	inputs  []operator
	current int
}

func (f *frame) newUnion(n *plan.Union) *union {
	u := &union{layout: layout{frame: f, columns: n.Columns}}
	for i, input := range n.Inputs {
		u.inputs = append(u.inputs, f.exactly(input, n.From[i]))
	}
	return u
}

func (u *union) open() error {
	u.current = 0
	return u.inputs[0].open()
}

func (u *union) next() (*vector.Batch, error) {
	for {
		if b, err := u.inputs[u.current].next(); b != nil || err != nil || u.current == len(u.inputs)-1 {
			return b, err
		}
		u.inputs[u.current].close()
		u.current++
		if err := u.inputs[u.current].open(); err != nil {
			return nil, err
		}
	}
}

func (u *union) close() { u.inputs[u.current].close() }

type repeat struct {
	operator
	timesAt int
	from    vector.Batch // the rows that are left
	given   int64        // of the first
	batch   vector.Batch
	rows    []int32
}

func (f *frame) newRepeat(n *plan.Repeat) operator {
	input := f.build(n.Input)
	return &repeat{operator: input, timesAt: input.output().place(n.Times.ID), batch: f.newBatch(input.output().columns)}
}

func (r *repeat) open() error {
	r.from.Rows, r.given = nil, 0
	return r.operator.open()
}

func (r *repeat) next() (*vector.Batch, error) {
	for r.rows = r.rows[:0]; len(r.rows) == 0; {
		if len(r.from.Rows) == 0 {
			b, err := r.operator.next()
			if b == nil {
				return nil, err
			}
			r.from = *b
		}
		for len(r.from.Rows) > 0 && len(r.rows) < vector.BatchRows {
			if row := r.from.Rows[0]; r.given < r.from.Columns[r.timesAt].Ints[row] {
				r.rows, r.given = append(r.rows, row), r.given+1
			} else {
				r.from.Rows, r.given = r.from.Rows[1:], 0
			}
		}
	}
	r.batch.Reset(0)
	for c, column := range r.batch.Columns {
		column.Append(r.from.Columns[c], r.rows)
	}
	return r.batch.Fill(len(r.rows)), r.output().alive()
}
