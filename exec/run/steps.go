package run

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// steps follows each series from reading to reading.
type steps struct {
	layout
	node     *plan.Steps
	input    operator
	keys     []int
	time     int
	measures []measuring
	length   *vector.Vector
	batch    vector.Batch

	locate   function.Locator
	tails    function.Tails   // nil outside a continuous query
	series   []*vector.Vector // the keys of the last row; of no rows before the first
	identity []byte           // of those, for the tails
	isBegun  bool
}

type measuring struct {
	place                int
	previous, held, rest *vector.Vector
	last                 *vector.Vector // one row
	lastAt, lastBucket   int64
	isNoted              bool // in the tails
}

func (f *frame) newSteps(n *plan.Steps) operator {
	columns := needed(n.Input, n.Needed.Union(plan.Reads(plan.Evaluated(n)...)))
	seconds := f.typeOf(types.Float64)
	s := &steps{layout: layout{frame: f, columns: slices.Clone(columns)}, node: n, input: f.exactly(n.Input, columns), length: vector.New(seconds)}
	from := s.input.output()
	s.keys, s.time, s.series = from.placesOf(n.Series), from.place(n.Time.ID), vector.NewEach(f.typesOf(n.Series))
	for _, m := range n.Measures {
		t := f.typeOf(m.Value.SQL)
		s.columns = append(s.columns, m.Previous, m.Held, m.Rest)
		s.measures = append(s.measures, measuring{place: from.place(m.Value.ID), previous: vector.New(t), held: vector.New(seconds), rest: vector.New(seconds), last: vector.New(t)})
	}
	s.columns = append(s.columns, n.Length)
	return s
}

func (s *steps) open() (err error) {
	s.isBegun, s.locate = false, s.withoutBuckets
	for i := range s.measures {
		s.measures[i].last.Reset(1)
		s.measures[i].isNoted = true
	}
	if s.node.Bucket != nil {
		if s.locate, s.tails, err = function.LocatorOf(s.ctx, s.node.Bucket, s.registers); err != nil {
			return err
		}
	}
	return s.input.open()
}

func (s *steps) withoutBuckets(stored int64) (int64, wallclock.Span, error) {
	if t := s.node.Time.SQL; types.IsTime(t) && !types.IsTimestampType(t) {
		stored, _ = s.zone.Instant(time.UnixMicro(stored).UTC())
	}
	return stored, wallclock.Span{Start: math.MinInt64, End: stored}, nil
}

func (s *steps) close() { s.input.close() }

func (s *steps) next() (*vector.Batch, error) {
	b, err := s.input.next()
	if b == nil {
		return nil, cmp.Or(err, s.noteAll())
	}
	s.batch = vector.Batch{Columns: append(s.batch.Columns[:0], b.Columns...), Len: b.Len, Rows: b.Rows}
	for _, m := range s.measures {
		s.batch.Columns = append(s.batch.Columns, m.previous, m.held, m.rest)
	}
	s.batch.Columns = append(s.batch.Columns, s.length)
	for _, added := range s.batch.Columns[len(b.Columns):] {
		added.Reset(b.Len)
		added.Spread(b.Rows, nil, vector.Absent)
	}
	for i := 0; i < len(b.Rows) && err == nil; i++ {
		if row := int(b.Rows[i]); !b.Columns[s.time].Nulls[row] {
			err = s.step(b.Columns, row)
		}
	}
	if err != nil {
		return nil, err
	}
	return &s.batch, nil
}

func seconds(from, to int64) int64 { return vector.FloatBits(float64(max(to-from, 0)) / 1e6) }

func (s *steps) step(columns []*vector.Vector, row int) error {
	if err := s.enterSeries(columns, row); err != nil {
		return err
	}
	at, bucket, err := s.locate(columns[s.time].Ints[row])
	if s.node.Bucket != nil {
		s.length.SetInt(row, seconds(bucket.Start, bucket.End))
	}
	for i := 0; i < len(s.measures) && err == nil; i++ {
		m := &s.measures[i]
		if columns[m.place].Nulls[row] {
			continue
		}
		if m.lastBucket != bucket.Start {
			err = s.note(i)
		}
		since := at
		if m.previous.Copy(row, m.last, 0); !m.last.Nulls[0] {
			since = max(m.lastAt, bucket.Start)
		}
		m.held.SetInt(row, seconds(since, at))
		m.rest.SetInt(row, seconds(at, bucket.End))
		m.last.Copy(0, columns[m.place], row)
		m.lastAt, m.lastBucket, m.isNoted = at, bucket.Start, false
	}
	return err
}

func (s *steps) enterSeries(columns []*vector.Vector, row int) (err error) {
	isSame := s.isBegun
	for i := 0; i < len(s.keys) && isSame; i++ {
		isSame = s.series[i].Compare(0, columns[s.keys[i]], row) == 0
	}
	if isSame {
		return nil
	}
	err, s.isBegun, s.identity = s.noteAll(), true, s.identity[:0]
	for i, key := range s.series {
		key.Reset(1)
		key.Copy(0, columns[s.keys[i]], row)
		if s.identity = append(s.identity, byte(truth(key.Nulls[0]))); s.tails != nil && !key.Nulls[0] {
			s.identity = codec.AppendField(s.identity, key.AppendIdentity(nil, 0))
		}
	}
	for i := 0; i < len(s.measures) && err == nil; i++ {
		var before function.Reading
		if s.tails != nil {
			before, err = s.tails.Before(s.identity, i)
		}
		s.measures[i].lastAt, err = before.At, cmp.Or(err, s.measures[i].last.Set(s.ctx, 0, before.Value))
	}
	return err
}

func (s *steps) noteAll() (err error) {
	for i := range s.measures {
		err = cmp.Or(err, s.note(i))
	}
	return err
}

func (s *steps) note(measure int) error {
	m := &s.measures[measure]
	if m.isNoted || s.tails == nil {
		return nil
	}
	m.isNoted = true
	return s.tails.Note(s.identity, measure, m.lastBucket, function.Reading{At: m.lastAt, Value: m.last.Value(0)})
}
