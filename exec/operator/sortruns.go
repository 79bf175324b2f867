package operator

import (
	"encoding/binary"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// spilledRow is a row of a run. Its keys come first, so that a merge need not unpack the rest.
type spilledRow struct {
	keys []sortKey
	row  coltype.Packed
}

// runOrder is the order of a sorter's columns, for the statement of ctx.
type runOrder struct {
	ctx     *sql.Context
	columns []sortColumn
}

const rankSize = 8

// writeRun moves the rows that are held to disk, in order.
func (s *sortIter) writeRun(ctx *sql.Context) error {
	places, err := s.first(ctx)
	if err != nil {
		return err
	}
	if s.runs == nil {
		s.runs = spill.NewRuns[spilledRow](runOrder{ctx, s.sorter.columns})
	}
	var record []byte
	defer s.release()
	return s.runs.Write(ctx, func() (_ []byte, err error) {
		if len(places) == 0 {
			s.release() // which leaves room to merge
			return nil, io.EOF
		}
		row := places[0].row
		places, record = places[1:], record[:0]
		for column := range s.sorter.columns {
			key := s.sorter.key(row, column)
			if record, err = coltype.Pack(ctx, binary.LittleEndian.AppendUint64(record, key.rank), key.value); err != nil {
				return nil, err
			}
		}
		record, err = coltype.PackList(ctx, record, *s.rows.at(row))
		return record, err
	})
}

// nextSpilled returns the next row of the runs, within the limit.
func (s *sortIter) nextSpilled(ctx *sql.Context) (sql.Row, error) {
	if s.given++; s.given > s.limit {
		s.runs.Close()
	}
	next, err := s.runs.Next(ctx)
	if err != nil {
		s.runs.Close()
		return nil, err
	}
	return next.row.List(ctx)
}

func (o runOrder) Decode(record []byte, into *spilledRow) error {
	into.keys, into.row = into.keys[:0], record
	for range o.columns {
		rank := binary.LittleEndian.Uint64(into.row)
		into.row = into.row[rankSize:]
		value, err := into.row.Value(o.ctx)
		if err != nil {
			return err
		}
		into.keys = append(into.keys, sortKey{rank, value})
	}
	return nil
}

func (o runOrder) Compare(a, b *spilledRow) (int, error) {
	for i := range o.columns {
		if order, err := o.columns[i].order(o.ctx, &a.keys[i], &b.keys[i]); order != 0 || err != nil {
			return order, err
		}
	}
	return 0, nil
}
