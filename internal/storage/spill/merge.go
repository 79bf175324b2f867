package spill

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/cqsql/cqsql/internal/budget"
)

// merge reads several runs in one order.
type merge[T any] struct {
	order   Order[T]
	heads   []*head[T] // a heap
	given   bool       // the first has been returned, and is to move on
	account budget.Account
}

// head is where the reading of a run has got to.
type head[T any] struct {
	file   *File
	in     *bufio.Reader
	number int
	record []byte
	value  T
}

func (r *Runs[T]) startMerge(ctx context.Context, runs []run) (*merge[T], error) {
	m := &merge[T]{order: r.order, account: budget.Open(ctx)}
	if err := m.account.Add(int64(len(runs)) * r.memoryEach()); err != nil {
		return m, err
	}
	for number, run := range runs {
		h := &head[T]{file: run.File, in: bufio.NewReaderSize(run.File, readBuffer), number: number}
		if more, err := m.advance(h); err != nil {
			return m, err
		} else if more {
			m.heads = append(m.heads, h)
		}
	}
	for at := len(m.heads)/2 - 1; at >= 0; at-- {
		if err := m.sink(at); err != nil {
			return m, err
		}
	}
	return m, nil
}

// advance reads a run's next record, or closes it at its end.
func (m *merge[T]) advance(h *head[T]) (more bool, _ error) {
	length, err := binary.ReadUvarint(h.in)
	if err == io.EOF { //nolint:errorlint // one that is wrapped is a file cut short
		h.file.Close()
		return false, nil
	} else if err != nil {
		return false, err
	}
	h.record = slices.Grow(h.record[:0], int(length))[:length]
	if _, err := io.ReadFull(h.in, h.record); err != nil {
		return false, err
	}
	return true, m.order.Decode(h.record, &h.value)
}

func (m *merge[T]) next() (*head[T], error) {
	if m.given && len(m.heads) > 0 {
		more, err := m.advance(m.heads[0])
		if last := len(m.heads) - 1; !more {
			m.heads[0], m.heads = m.heads[last], m.heads[:last]
		}
		if err == nil {
			err = m.sink(0)
		}
		if err != nil {
			return nil, err
		}
	}
	if m.given = true; len(m.heads) == 0 {
		return nil, io.EOF
	}
	return m.heads[0], nil
}

// sink moves a head down the heap to its place. container/heap could not tell of a comparison that failed.
func (m *merge[T]) sink(at int) error {
	for {
		least := at
		for child := 2*at + 1; child < min(2*at+3, len(m.heads)); child++ {
			order, err := m.order.Compare(&m.heads[child].value, &m.heads[least].value)
			if err != nil {
				return err
			}
			if order < 0 || order == 0 && m.heads[child].number < m.heads[least].number {
				least = child
			}
		}
		if least == at {
			return nil
		}
		m.heads[at], m.heads[least], at = m.heads[least], m.heads[at], least
	}
}
