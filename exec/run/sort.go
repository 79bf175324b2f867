package run

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/machine"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// sorter reads batches of its columns, and then its keys.
type sorter struct {
	layout
	node  *plan.Sort
	bar   *atomic.Uint64 // the least that any of its leaders has
	input operator
	pace  pace
	batch vector.Batch
	arena vector.Arena

	all          *spill.Sorter
	first        *leaders // in its place, if few are wanted
	key, value   []byte
	memory, disk int64
}

func (f *frame) newSort(n *plan.Sort) operator {
	columns := needed(n.Input, n.Needed)
	inputs := slices.Clone(columns)
	for _, order := range n.Order {
		inputs = append(inputs, order.Column)
	}
	link := &scanLink{}
	if n.Source != nil {
		link = f.linkOf(n.Source)
		link.order = &n.Order[0]
	}
	return &sorter{layout: layout{frame: f, columns: columns}, node: n, bar: &link.bar, input: f.exactly(n.Input, inputs), pace: f.paceOf(&n.Step), batch: f.newBatch(columns)}
}

func appendKey(key []byte, order []plan.Order, columns []*vector.Vector, row int32) []byte {
	for i, o := range order {
		start := len(key)
		if key = columns[i].AppendKey(key, int(row)); o.Descending {
			vector.Inverted(key[start:])
		}
	}
	return key
}

func (s *sorter) open() error {
	const mostLeaders, manyLeaders = 20_000, 1000
	s.pace.reset()
	s.bar.Store(math.MaxUint64)
	defer s.input.close()
	if err := s.input.open(); err != nil {
		return err
	}
	if top := s.node.Top; top != nil {
		if offset, count, _ := s.bounds(top); offset+count <= mostLeaders {
			return s.findLeaders(int(offset+count), offset+count < manyLeaders)
		}
	}
	s.all = spill.NewSorter(s.ctx)
	return s.noteUsage(gather(s.input, s.add))
}

func (s *sorter) noteUsage(err error) error {
	s.memory, s.disk = s.all.Usage()
	return err
}

func (s *sorter) add(b *vector.Batch) (err error) {
	for i := 0; i < len(b.Rows) && err == nil; i++ {
		s.key = appendKey(s.key[:0], s.node.Order, b.Columns[len(s.columns):], b.Rows[i])
		if s.value, err = vector.Encode(s.ctx, s.value[:0], b.Columns[:len(s.columns)], int(b.Rows[i])); err == nil {
			err = s.all.Add(s.ctx, s.key, s.value)
		}
	}
	return err
}

// addLeading goes over to sorting all rows once the leaders do not fit in memory.
func (s *sorter) addLeading(b *vector.Batch) (err error) {
	if s.all == nil && s.first.account.ShouldSpill() {
		s.all = spill.NewSorter(s.ctx)
		s.first.account.Clear()
		for _, record := range s.first.records {
			err = cmp.Or(err, s.all.Add(s.ctx, record.Key, record.Value))
		}
		s.first.records = nil
	}
	if s.all == nil {
		return s.first.add(b)
	}
	return cmp.Or(err, s.add(b))
}

func (s *sorter) findLeaders(wanted int, areFew bool) (err error) {
	var parts []operator
	if s.first = s.newLeaders(wanted); areFew {
		parts, err = split(s.input, 4*machine.Cores())
	}
	if err == nil && parts == nil {
		err = gather(s.input, s.addLeading)
	}
	if s.all != nil {
		return s.noteUsage(err)
	}
	own := make([]*leaders, len(parts))
	if len(parts) > 0 {
		err = inParallel(parts, func(i int) error {
			own[i] = s.newLeaders(wanted)
			return each(parts[i].next, own[i].add)
		})
	}
	for _, part := range own {
		s.first.records = append(s.first.records, part.records...)
		part.account.Clear()
	}
	if err != nil {
		return err
	}
	err = s.first.trim()
	s.memory = s.first.account.Used()
	return err
}

func (s *sorter) close() {
	if s.input.close(); s.all != nil {
		s.all.Close()
	}
	if s.first != nil {
		s.first.account.Clear()
	}
	s.all, s.first = nil, nil
}

func (s *sorter) usage() (memory, disk int64) { return s.memory, s.disk }

func (s *sorter) nextRecord() (*spill.Record, error) {
	if s.all != nil {
		return s.all.Next(s.ctx)
	}
	if len(s.first.records) == 0 {
		return nil, io.EOF
	}
	record := &s.first.records[0].Record
	s.first.records = s.first.records[1:]
	return record, nil
}

func (s *sorter) next() (*vector.Batch, error) {
	s.batch.Reset(0)
	n := 0
	for most, size := s.pace.next(), 0; n < most && size < vector.BatchBytes; n++ {
		record, err := s.nextRecord()
		if errors.Is(err, io.EOF) {
			break
		}
		if n == s.batch.Len {
			for _, column := range s.batch.Columns {
				column.Resize(min(4*n+4, most))
			}
			s.batch.Len = min(4*n+4, most)
		}
		if err == nil {
			_, err = vector.Decode(s.ctx, record.Value, s.batch.Columns, n, &s.arena)
		}
		if err != nil {
			return nil, err
		}
		size += len(record.Value)
	}
	if n == 0 {
		return nil, nil
	}
	s.batch.Rows = vector.Span(0, n)
	return &s.batch, s.alive()
}
