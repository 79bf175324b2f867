package run

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

func (s *scan) read(most int) (err error) {
	cursor, raw, ends := s.cursor, s.raw, s.ends
	for len(ends) <= most && len(raw) < vector.BatchBytes {
		if !cursor.Next() {
			s.finished = true
			break
		}
		if len(s.columns) > 0 {
			raw = append(raw, cursor.Row()...)
		}
		ends = append(ends, len(raw))
	}
	s.raw, s.ends = raw, ends
	s.rows.CountRead(len(ends) - 1)
	s.batch.Reset(len(ends) - 1)
	s.batch.Rows, err = s.filter(s.batch.Rows)
	return err
}

// readSingly tests each row by itself, and keeps those that pass if keeps, which may move the cursor, says so.
func (s *scan) readSingly(most int, keeps func(row int) (bool, error)) error {
	s.batch.Reset(0)
	for n := 0; n < most && len(s.raw) < vector.BatchBytes; {
		if s.finished = !s.cursor.Next(); s.finished {
			break
		}
		if s.node.Locks == nil {
			s.rows.CountRead(1)
		} else {
			s.cursor.HandOver()
		}
		s.raw, s.ends = append(s.raw[:s.ends[n]], s.cursor.Row()...), s.ends[:n+1]
		s.ends, s.batch.Len = append(s.ends, len(s.raw)), n+1
		for _, column := range s.batch.Columns {
			column.Resize(n + 1)
		}
		if wanted, err := s.isKept(n, keeps); err != nil {
			return err
		} else if !wanted {
			s.raw, s.batch.Len = s.raw[:s.ends[n]], n
			continue
		}
		if s.keyAt >= 0 {
			keys := s.batch.Columns[s.keyAt]
			keys.Nulls[n], keys.Texts[n] = false, s.arena.String(s.cursor.Key())
		}
		n++
	}
	s.batch.Fill(s.batch.Len)
	return nil
}

func (s *scan) isKept(row int, keeps func(row int) (bool, error)) (bool, error) {
	passed, err := s.filter(vector.Span(row, row+1))
	if err = cmp.Or(err, s.alive()); err != nil || len(passed) == 0 {
		return false, err
	}
	return keeps(row)
}

// readLocking locks only the rows that pass, and may then find one to have changed.
func (s *scan) readLocking(most int) error {
	const lockSize = 16
	if err := s.readSingly(most, s.lockLast); err != nil {
		return err
	}
	if rows, err := s.table.EstimatedRows(s.ctx); err != nil || uint64(s.locked.Used()/lockSize) > min(rows, lock.EscalateAfter) { // it has met them before, or locks ranges
		return err
	}
	return s.locked.Add(lockSize * int64(s.batch.Len))
}

func (s *scan) lockLast(int) (wanted bool, err error) {
	if wanted, err = s.table.LockLast(); s.node.Locks.SkipLocked && errors.Is(err, lock.ErrWouldWait) {
		return false, nil
	}
	return wanted, err
}

// passEdge counts a row towards those wanted of its series, and once they are enough passes the others.
func (s *scan) passEdge(int) (bool, error) {
	edges, row := s.node.Edges, s.cursor.Row()
	if series := s.cursor.Series(edges.Parts); !bytes.Equal(series, s.series) || s.cursor.Piece() != s.piece {
		s.series, s.piece, s.counted = append(s.series[:0], series...), s.cursor.Piece(), 0
	}
	if !slices.ContainsFunc(edges.NotNull, func(at int) bool { return s.table.Rows().Layout.Field(at).IsNull(row) }) {
		s.counted++
	}
	if s.counted >= edges.Rows {
		s.cursor.PassSeries(edges.Parts)
	}
	return true, nil
}

// decodeRows reads some columns of those rows that have been copied.
func (s *scan) decodeRows(fields []field, rows []int32) error {
	raw, ends := s.raw, s.ends
	for _, f := range fields {
		switch to := f.to; {
		case f.stored == nil:
			for _, at := range rows {
				to.Nulls[at], to.Texts[at] = false, s.arena.String(raw[ends[at]:ends[at+1]])
			}
		case f.stored.Form != codec.Bytes:
			f.Numbers(raw, ends, rows, to.Nulls, to.Ints)
		case to.Kind == vector.Text:
			var last string
			for _, at := range rows {
				row := raw[ends[at]:ends[at+1]]
				if text := f.Bytes(row); string(text) != last {
					last = s.arena.String(text)
				}
				to.Nulls[at], to.Texts[at] = f.IsNull(row), last
			}
		default:
			for _, at := range rows {
				if err := s.set(&f, at, f.Cell(raw[ends[at]:ends[at+1]])); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *scan) set(f *field, row int32, cell codec.Cell) error {
	value, err := f.stored.Value(s.ctx, cell, s.zone)
	return cmp.Or(err, f.to.Set(s.ctx, int(row), value))
}
