package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/machine"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// scan copies a batch of stored rows, decodes what its filter reads, and then the rest of the rows that pass.
type scan struct {
	layout
	node   *plan.Scan
	stages []stage
	late   []field
	keyAt  int // among its columns, or -1
	pace   pace
	batch  vector.Batch

	table    *catalog.Table
	ofRun    int // that table is
	rows     table.Scan
	cursor   *table.Cursor
	finished bool
	parts    []scan
	raw      []byte
	ends     []int // of each row in raw, after a 0
	arena    vector.Arena
	locked   budget.Account
	lookups  *table.Lookups // once it has been opened twice in a run
	equal    []*plan.Column
	integers []int64
}

// stage is a condition, and the columns that it is the first to read.
type stage struct {
	fields []field
	test   test
}

// field is a column that is read. Without a type it is the whole row.
type field struct {
	*codec.Field
	stored *coltype.Type
	to     *vector.Vector
}

func (f *frame) newScan(n *plan.Scan) *scan {
	s := &scan{}
	s.prepare(f, n)
	return s
}

func (s *scan) prepare(f *frame, n *plan.Scan) {
	filtered := plan.Reads(n.Filter...)
	*s = scan{layout: layout{frame: f, columns: needed(n, n.Needed.Union(filtered))}, node: n, keyAt: -1, pace: f.paceOf(&n.Step)}
	s.batch = f.newBatch(s.columns)
	rows, _ := n.Table.Rows() // planning has met any error
	firstRead := map[int]int{}
	for i, condition := range n.Filter {
		s.stages = append(s.stages, stage{test: s.testOf(condition)})
		for _, id := range plan.Reads(condition).IDs() {
			firstRead[id] = cmp.Or(firstRead[id], i+1)
		}
	}
	for i, c := range s.columns {
		read := field{to: s.batch.Columns[i]}
		if at := c.ID - n.Columns[0].ID; at < len(n.Columns) {
			read.Field, read.stored = rows.Layout.Field(at), rows.Types[at]
		}
		switch {
		case c == n.Key:
			s.keyAt = i
		case filtered.Contains(c.ID):
			first := &s.stages[firstRead[c.ID]-1]
			first.fields = append(first.fields, read)
		default:
			s.late = append(s.late, read)
		}
	}
	s.equal = n.EqualIntegers()
}

func (s *scan) open() (err error) {
	n := s.node
	if s.ofRun != s.number {
		err = s.begin()
	} else if s.lookups == nil {
		err = s.beginLookups()
	}
	if err != nil {
		return err
	}
	s.pace.reset()
	if s.finished = false; s.lookups != nil && s.findIntegers() {
		s.rows = s.lookups.Equal(s.integers)
		return nil
	}
	boxes, err := plan.Boxes(s.ctx, n.Index, n.Choices, s.registers, s.zone)
	switch {
	case err != nil:
	case s.lookups != nil:
		s.rows = s.lookups.Select(boxes)
	default:
		s.rows, err = s.table.Select(s.ctx, n.Index, boxes, s.direction())
	}
	return err
}

func (s *scan) direction() store.Direction {
	if s.node.Backward {
		return store.Backward
	}
	return store.Forward
}

func (s *scan) begin() (err error) {
	if s.table, err = s.node.Open(s.access); err != nil {
		return err
	}
	if s.ofRun, s.locked = s.number, budget.Open(s.ctx); s.node.Locks != nil {
		s.table.LockAs(*s.node.Locks)
	}
	if s.node.Lazy {
		s.table.MayStopEarly()
	}
	return nil
}

func (s *scan) beginLookups() (err error) {
	if s.lookups, err = s.table.Lookups(s.ctx, s.node.Index, s.direction()); s.lookups != nil {
		s.kept = append(s.kept, func() {
			s.close()
			s.lookups.Close()
			s.lookups = nil
		})
	}
	return err
}

// findIntegers reports whether the scan's key is some plain integers this time.
func (s *scan) findIntegers() bool {
	s.integers = s.integers[:0]
	for _, c := range s.equal {
		n, isInteger := coltype.AsInt64(s.registers[c.ID])
		if _, isUnsigned := s.registers[c.ID].(uint64); !isInteger || isUnsigned {
			return false
		}
		s.integers = append(s.integers, n)
	}
	return len(s.integers) > 0
}

// filter returns those of some rows that pass.
func (s *scan) filter(rows []int32) (_ []int32, err error) {
	for i := 0; i < len(s.stages) && len(rows) > 0 && err == nil; i++ {
		if err = s.decode(s.stages[i].fields, rows); err == nil {
			rows, err = s.stages[i].test(&s.batch, rows)
		}
	}
	return rows, err
}

func (s *scan) split(parts int) ([]operator, error) {
	const leastRows = 10_000
	if s.node.Examined < leastRows || s.lookups != nil || s.node.Locks != nil || s.node.Backward || s.node.Lazy || slices.ContainsFunc(s.node.Filter, func(e sql.Expression) bool { return !plan.IsShareable(e) }) {
		return nil, nil
	}
	pieces, err := s.rows.Split(s.ctx, min(parts, max(int(s.node.Examined/leastRows/2), machine.Cores())))
	if err != nil || len(pieces) < 2 {
		return nil, err
	}
	forks, all := s.forks(len(pieces)), make([]operator, len(pieces))
	s.parts = make([]scan, len(pieces))
	for i, piece := range pieces {
		s.parts[i].prepare(&forks[i], s.node)
		s.parts[i].rows, all[i] = piece, &s.parts[i]
	}
	return all, nil
}

func (s *scan) close() {
	for i := range s.parts {
		s.parts[i].close()
	}
	if s.cursor != nil {
		_ = s.cursor.Close() // an error in reading has been reported
	}
	s.cursor, s.parts, s.rows, s.finished = nil, nil, table.Scan{}, true
	if cap(s.raw) > vector.BatchBytes {
		s.raw = nil
	}
}

func (s *scan) next() (_ *vector.Batch, err error) {
	if s.cursor == nil && !s.finished {
		s.cursor = s.rows.Open(s.ctx)
	}
	for !s.finished {
		if err := s.alive(); err != nil {
			return nil, err
		}
		s.raw, s.ends = s.raw[:0], append(s.ends[:0], 0)
		if s.node.Locks == nil {
			err = s.read(s.pace.next())
		} else {
			err = s.readLocking(s.pace.next())
		}
		if s.weigh(int64(len(s.raw) + len(s.ends)*len(s.columns)*16)); err == nil && s.finished {
			err = s.access.Fail(errors.Join(s.cursor.Err(), s.cursor.Close()))
		}
		if err == nil {
			err = s.decode(s.late, s.batch.Rows)
		}
		if err != nil {
			return nil, err
		}
		if len(s.batch.Rows) > 0 {
			return &s.batch, nil
		}
	}
	return nil, nil
}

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

// readLocking tests each row by itself, as only those that pass are locked, and one may then be found to have changed.
func (s *scan) readLocking(most int) error {
	const lockSize = 16
	s.batch.Reset(0)
	for n := 0; n < most && len(s.raw) < vector.BatchBytes; {
		if s.finished = !s.cursor.Next(); s.finished {
			break
		}
		s.cursor.HandOver()
		s.raw, s.ends = append(s.raw[:s.ends[n]], s.cursor.Row()...), s.ends[:n+1]
		s.ends, s.batch.Len = append(s.ends, len(s.raw)), n+1
		for _, column := range s.batch.Columns {
			column.Resize(n + 1)
		}
		if wanted, err := s.lockIfWanted(vector.Span(n, n+1)); err != nil {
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
	if rows, err := s.table.EstimatedRows(s.ctx); err != nil || uint64(s.locked.Used()/lockSize) > min(rows, lock.EscalateAfter) { // it has met them before, or locks ranges
		return err
	}
	return s.locked.Add(lockSize * int64(s.batch.Len))
}

func (s *scan) lockIfWanted(row []int32) (wanted bool, err error) {
	if err = s.alive(); err == nil {
		row, err = s.filter(row)
	}
	if err != nil || len(row) == 0 {
		return false, err
	}
	if wanted, err = s.table.LockLast(); s.node.Locks.SkipLocked && errors.Is(err, lock.ErrWouldWait) {
		return false, nil
	}
	return wanted, err
}

func (s *scan) decode(fields []field, rows []int32) error {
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
				value, err := f.stored.Value(s.ctx, f.Cell(raw[ends[at]:ends[at+1]]), s.zone)
				if err = cmp.Or(err, to.Set(s.ctx, int(at), value)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// beginAlone does all for which the scan needs its statement, so that another goroutine can then open it, if it has lookups.
func (s *scan) beginAlone() error {
	if err := s.begin(); err != nil {
		return err
	}
	return s.beginLookups()
}
