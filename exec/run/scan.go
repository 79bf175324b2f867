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
	"github.com/cqsql/cqsql/internal/storage/store"
)

// scan gathers a batch of stored rows, decodes what its filter reads, and then the rest of the rows that pass.
type scan struct {
	layout
	node   *plan.Scan
	link   *scanLink // may be nil
	stages []stage
	late   []field
	keyAt  int // among its columns, or -1
	pace   pace
	batch  vector.Batch

	table    *catalog.Table
	ofRun    int // that table is
	rows     table.Scan
	cursor   *table.Cursor
	settled  *settled // in its place, if the table has chunks
	series   []byte   // that it is at the edge of
	piece    int      // of the scan, in which that is
	counted  int      // of its rows
	given    [][]byte // rows to give before those that it reads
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
	place  int // among the scan's columns
}

func (f *frame) newScan(n *plan.Scan) *scan {
	s := &scan{}
	s.prepare(f, n)
	return s
}

func (s *scan) prepare(f *frame, n *plan.Scan) {
	conditions := n.Filter
	if n.Rollup != nil { // the time's own test is first
		conditions = slices.Insert(slices.Clone(conditions), 0, sql.Expression(n.Columns[n.Rollup.TimeAt]))
	}
	filtered := plan.Reads(conditions...)
	*s = scan{layout: layout{frame: f, columns: needed(n, n.Needed.Union(filtered))}, node: n, link: f.links[n], keyAt: -1, pace: f.paceOf(&n.Step)}
	s.batch = f.newBatch(s.columns)
	rows, _ := n.Table.Rows() // planning has met any error
	firstRead := map[int]int{}
	for i, condition := range conditions {
		if i == 0 && n.Rollup != nil {
			s.stages = append(s.stages, stage{test: s.testOfTime(s.place(n.Columns[n.Rollup.TimeAt].ID))})
		} else {
			s.stages = append(s.stages, stage{test: s.testOf(condition)})
		}
		for _, id := range plan.Reads(condition).IDs() {
			firstRead[id] = cmp.Or(firstRead[id], i+1)
		}
	}
	for i, c := range s.columns {
		read := field{to: s.batch.Columns[i], place: i}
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
	if s.pace.reset(); n.Rollup != nil {
		s.link.scan = s
	}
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
	if s.node.Examined < leastRows || s.lookups != nil || s.node.Locks != nil || s.node.Backward || s.node.Lazy || s.node.Edges != nil || slices.ContainsFunc(s.node.Filter, func(e sql.Expression) bool { return !plan.IsShareable(e) }) {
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
	s.parts[0].given, s.given = s.given, nil
	return all, nil
}

func (s *scan) close() {
	for i := range s.parts {
		s.parts[i].close()
	}
	if s.cursor != nil {
		_ = s.cursor.Close() // an error in reading has been reported
	}
	if s.settled != nil {
		_ = s.settled.Close() // and so has this
	}
	s.given = nil
	s.cursor, s.settled, s.parts, s.rows, s.series, s.finished = nil, nil, nil, table.Scan{}, nil, true
	if cap(s.raw) > vector.BatchBytes {
		s.raw = nil
	}
}

func (s *scan) next() (_ *vector.Batch, err error) {
	if b, err := s.nextGiven(); b != nil || err != nil {
		return b, err
	}
	if s.cursor == nil && s.settled == nil && !s.finished {
		if err := s.openRows(); err != nil {
			return nil, err
		}
	}
	for !s.finished {
		if err := s.alive(); err != nil {
			return nil, err
		}
		s.raw, s.ends = s.raw[:0], append(s.ends[:0], 0)
		switch most := s.pace.next(); {
		case s.settled != nil:
			err = s.readSettled(most)
		case s.node.Locks != nil:
			err = s.readLocking(most)
		case s.node.Edges != nil:
			err = s.readSingly(most, s.passEdge)
		default:
			err = s.read(most)
		}
		if s.weigh(int64(len(s.raw) + s.batch.Len*len(s.columns)*16)); err == nil && s.finished {
			err = s.access.Fail(s.closeRows())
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

// beginAlone does all for which the scan needs its statement, so that another goroutine can then open it, if it has lookups.
func (s *scan) beginAlone() error {
	if err := s.begin(); err != nil {
		return err
	}
	return s.beginLookups()
}

func (s *scan) openRows() (err error) {
	if n := s.node; n.Locks == nil && n.Key == nil && n.Edges == nil {
		if s.settled, err = s.openSettled(); s.settled != nil || err != nil {
			return err
		}
	}
	s.cursor = s.rows.Open(s.ctx)
	return nil
}

func (s *scan) closeRows() error {
	if s.settled != nil {
		return s.settled.Close()
	}
	return errors.Join(s.cursor.Err(), s.cursor.Close())
}

func (s *scan) decode(fields []field, rows []int32) error {
	if s.settled == nil {
		return s.decodeRows(fields, rows)
	}
	if len(fields) == 0 || len(rows) == 0 {
		return nil
	}
	return cmp.Or(s.decodeRows(fields, s.settled.loose), s.decodeSettled(fields, rows))
}
