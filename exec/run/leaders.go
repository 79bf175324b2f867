package run

import (
	"bytes"
	"slices"

	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// leaders are the first rows of an order, and some that may yet be.
type leaders struct {
	of      *sorter
	wanted  int
	records []leader
	bar     []byte // the key that a row must be below, once there are enough
	rivals  []int32
	buffer  []byte
	account budget.Account
}

type leader struct {
	spill.Record
	rank uint64 // of its first key, which settles most comparisons
}

func (s *sorter) newLeaders(wanted int) *leaders {
	return &leaders{of: s, wanted: max(wanted, 1), account: budget.Open(s.ctx)}
}

const recordSize = 64

func (l *leaders) add(b *vector.Batch) (err error) {
	order, columns, keys := l.of.node.Order, b.Columns[:len(l.of.columns)], b.Columns[len(l.of.columns):]
	flipped := -uint64(truth(order[0].Descending))
	l.rivals = keys[0].NotAbove(l.rivals, b.Rows, l.of.bar.Load(), flipped)
	for _, row := range l.rivals {
		rank := keys[0].Rank(int(row)) ^ flipped
		key := appendKey(l.buffer[:0], order[:1], keys, row)
		if l.buffer = key; l.bar != nil && bytes.Compare(key, l.bar) >= 0 {
			continue
		}
		if key = appendKey(key, order[1:], keys[1:], row); l.bar != nil && bytes.Compare(key, l.bar) >= 0 {
			continue
		}
		if l.buffer, err = vector.Encode(l.of.ctx, key, columns, int(row)); err != nil {
			return err
		}
		both := bytes.Clone(l.buffer)
		l.records = append(l.records, leader{spill.Record{Key: both[:len(key)], Value: both[len(key):]}, rank})
		if err = l.account.Add(recordSize + int64(len(both))); err == nil && len(l.records) > 2*l.wanted+16 {
			err = l.trim()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *leaders) trim() error {
	slices.SortStableFunc(l.records, func(a, b leader) int { return bytes.Compare(a.Key, b.Key) })
	if len(l.records) >= l.wanted {
		clear(l.records[l.wanted:])
		last := l.records[l.wanted-1]
		l.records, l.bar = l.records[:l.wanted], last.Key
		l.of.bar.Store(min(l.of.bar.Load(), last.rank)) // if another stores at once, either is true
	}
	var size int64
	for _, record := range l.records {
		size += recordSize + int64(len(record.Key)+len(record.Value))
	}
	l.account.Clear()
	return l.account.Add(size)
}
