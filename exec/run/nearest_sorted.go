package run

import (
	"bytes"
	encoding "encoding/binary"
	"errors"
	"io"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// sortedSides has the rows of both sides of an ASOF JOIN by key and time, so that the partner of a left row is the last right one before it.
// A record's value is whether it is of the right, how much of its key the keys of the join are, and its columns.
type sortedSides struct {
	*nearest
	all         *spill.Sorter
	key, value  []byte
	lastKeys    []byte // of the last right row
	lastColumns []byte
	hasLast     bool
	out         vector.Batch
	arena       vector.Arena
}

func (j *nearest) newSortedSides() *sortedSides {
	return &sortedSides{nearest: j, all: spill.NewSorter(j.ctx), out: j.newBatch(j.columns)}
}

func (s *sortedSides) add(b *vector.Batch, rows []int32, isRight bool) (err error) {
	columns := s.left.columns
	if isRight {
		columns = s.right.columns
	}
	keys, isLater := b.Columns[columns:], isRight == (s.node.Operator&coltype.Equal == 0)
	for i := 0; i < len(rows) && err == nil; i++ {
		row := int(rows[i])
		s.key = s.key[:0]
		for _, key := range keys[:len(keys)-1] {
			s.key = key.AppendKey(s.key, row)
		}
		length := len(s.key)
		if s.key = keys[len(keys)-1].AppendKey(s.key, row); s.flipped() != 0 {
			vector.Inverted(s.key[length:])
		}
		if s.key = append(s.key, byte(truth(isLater))); hasNull(keys, rows[i]) { // it comes before any right row
			s.key, length = s.key[:0], 0
		}
		s.value = encoding.AppendUvarint(append(s.value[:0], byte(truth(isRight))), uint64(length))
		if s.value, err = vector.Encode(s.ctx, s.value, b.Columns[:columns], row); err == nil {
			err = s.all.Add(s.ctx, s.key, s.value)
		}
	}
	return err
}

func (s *sortedSides) next() (*vector.Batch, error) {
	s.out.Reset(vector.BatchRows)
	n := 0
	for size := 0; n < vector.BatchRows && size < vector.BatchBytes; {
		record, err := s.all.Next(s.ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		in := codec.NewDecoder(record.Value[1:])
		keys, columns := record.Key[:in.Uvarint()], in.Rest()
		switch isPaired := s.hasLast && bytes.Equal(keys, s.lastKeys); {
		case record.Value[0] == 1:
			s.hasLast, s.lastKeys, s.lastColumns = true, append(s.lastKeys[:0], keys...), append(s.lastColumns[:0], columns...)
		case isPaired || s.node.KeepsLeft:
			if err := s.give(n, columns, isPaired); err != nil {
				return nil, err
			}
			n, size = n+1, size+len(columns)+len(s.lastColumns)
		}
	}
	if s.out.Rows = vector.Span(0, n); n == 0 {
		return nil, nil
	}
	return &s.out, s.alive()
}

func (s *sortedSides) give(row int, left []byte, isPaired bool) error {
	ofLeft, ofRight := s.out.Columns[:s.left.columns], s.out.Columns[s.left.columns:]
	_, err := vector.Decode(s.ctx, left, ofLeft, row, &s.arena)
	for _, column := range ofRight {
		column.SetNull(row)
	}
	if isPaired && err == nil {
		_, err = vector.Decode(s.ctx, s.lastColumns, ofRight, row, &s.arena)
	}
	return err
}
