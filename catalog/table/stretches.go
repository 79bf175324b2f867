package table

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Wanted is what a reader by column needs of a scan.
type Wanted struct {
	Positions []int
	// Values has, by position, all the values that a wanted row can have. Rows with others may be given too.
	Values   map[int]Values
	AnyOrder bool
	// Bar, if set, is one more test of the column at BarAt, which the caller may make stricter as it reads.
	Bar   *column.Sieve
	BarAt int
	// Summarizes has two rows stand for a whole chunk: one with the least value of each column, and one with the greatest.
	Summarizes bool
}

// Stretches reads a scan as rows of chunks, by column, and other rows one by one. It must be closed.
type Stretches struct {
	// Row is a row as a Cursor gives it. If it is nil, some Rows of Columns are next.
	Row []byte
	column.Rows
	// Columns are those wanted. They, and the slice, never change.
	Columns []*column.Column
	// Opened is the bytes of the columns that have been read so far.
	Opened int
	// Omitted is how many more rows the chunks have had that were summarized.
	Omitted int64

	scan     Scan
	ctx      context.Context
	wanted   Wanted
	settled  *chunk.Snapshot
	loose    store.Reader
	cursor   *chunk.Cursor
	shapes   map[*column.Shape]*reading
	last     *column.Shape
	reading  *reading // of that
	opened   *chunk.Open
	byRow    column.Rows  // what is left of a stretch that cannot be read by column
	greatest []codec.Cell // of a summary, while that is still to come
	reader   column.Reader
	buffer   []byte
	scratch  schema.Scratch
	err      error
}

// reading is how the wanted columns are had from chunks of one shape.
type reading struct {
	isByRow   bool
	origins   []schema.Origin
	stored    []int
	constants []*column.Column
	tests     []chunk.Test
}

// HasChunks reports whether the scan can be read as Stretches, and is quicker so.
func (s Scan) HasChunks(ctx context.Context) (bool, error) {
	if s.view == nil || s.keys != s.rows.Primary || s.direction == store.Backward || s.point != nil || s.locks.mode != unlocked && (!s.locks.ranges || s.locks.inSteps) {
		return false, nil
	}
	for i, p := range s.pieces {
		if p.single || p.exact != nil || i > 0 && bytes.Compare(s.pieces[i-1].span.End, p.span.Start) > 0 {
			return false, nil
		}
	}
	settled, _ := s.view.Apart()
	if settled == nil {
		return false, nil
	}
	d, err := settled.Directory(ctx, s.keys.Space)
	return d.Runs() > 0, err
}

// Stretches starts reading a scan that HasChunks. It may give rows that are outside its boxes, even ones that have since changed.
func (s Scan) Stretches(ctx context.Context, wanted Wanted) *Stretches {
	r := &Stretches{scan: s, ctx: ctx, wanted: wanted, shapes: map[*column.Shape]*reading{}}
	r.settled, r.loose = s.view.Apart()
	return r
}

func (r *Stretches) readingOf(shape *column.Shape) *reading {
	if shape == r.last {
		return r.reading
	}
	if r.last, r.reading = shape, r.shapes[shape]; r.reading != nil {
		return r.reading
	}
	own, rows := &reading{}, r.scan.rows
	for _, position := range r.wanted.Positions {
		origin, ok := rows.OriginOf(shape.Layout, position)
		var constant *column.Column
		if origin.Position >= 0 {
			own.stored = append(own.stored, origin.Position)
		} else {
			constant = column.Constant(rows.Types[position].Form, origin.Initial)
		}
		own.isByRow, own.origins, own.constants = own.isByRow || !ok, append(own.origins, origin), append(own.constants, constant)
	}
	for position, values := range r.wanted.Values {
		if origin, ok := rows.OriginOf(shape.Layout, position); ok && origin.Position >= 0 {
			own.tests = append(own.tests, chunk.Test{Column: origin.Position, Sieve: sieveOf(rows.Types[position], values)})
		}
	}
	if origin, ok := rows.OriginOf(shape.Layout, r.wanted.BarAt); r.wanted.Bar != nil && ok && origin.Position >= 0 {
		own.tests = append(own.tests, chunk.Test{Column: origin.Position, Sieve: r.wanted.Bar})
	}
	r.reading, r.shapes[shape] = own, own
	return own
}

func sieveOf(t *coltype.Type, values Values) *column.Sieve {
	s := &column.Sieve{Null: values.Null, Order: t.Form.Order()}
	if t.Form == codec.Bytes {
		s.Text = func(text []byte) bool { return t.Contains(values.Ranges, codec.BytesCell(text)) }
		return s
	}
	for _, r := range values.Ranges {
		ranks := column.Bounds{Greatest: math.MaxUint64}
		if r.Low != nil {
			ranks.Least = s.Order.Rank(r.Low.Bits)
		}
		if r.High != nil {
			ranks.Greatest = s.Order.Rank(r.High.Bits)
		}
		s.Ranks = append(s.Ranks, ranks)
	}
	return s
}

// Next moves on. After false, look at Close.
func (r *Stretches) Next() bool {
	for r.err == nil {
		switch {
		case r.greatest != nil:
			r.buffer = r.scan.rows.Layout.Encode(r.buffer, r.greatest)
			r.Row, r.greatest = r.buffer, nil
			return true
		case r.byRow.From < r.byRow.To:
			r.buffer = r.reader.Value(r.buffer, r.byRow.From)
			r.byRow.From++
			return r.giveRow(r.buffer)
		case r.cursor != nil && r.cursor.Next():
			if r.take(&r.cursor.Stretch) {
				return true
			}
		default:
			if r.closeCursor(); len(r.scan.pieces) == 0 {
				return false
			}
			p := r.scan.pieces[0]
			selection := chunk.Selection{Span: p.span, AnyOrder: r.wanted.AnyOrder, Tests: func(s *column.Shape) []chunk.Test { return r.readingOf(s).tests }}
			r.cursor, r.scan.pieces = r.settled.Select(r.ctx, selection, p.box.Scan(r.ctx, r.loose, p.span, store.Forward)), r.scan.pieces[1:]
		}
	}
	return false
}

func (r *Stretches) giveRow(row []byte) bool {
	r.Row, r.err = r.scan.current(r.ctx, row, &r.scratch)
	return r.err == nil
}

func (r *Stretches) take(s *chunk.Stretch) bool {
	if s.Chunk == nil {
		return r.giveRow(s.Value)
	}
	how := r.readingOf(s.Chunk.Shape)
	if how.isByRow {
		r.byRow, r.err = s.Rows, s.Chunk.LoadAll()
		r.reader.Reset(&s.Chunk.Block)
		return false
	}
	if r.wanted.Summarizes && s.To-s.From == s.Chunk.Rows && s.Chunk.Rows > 1 {
		r.summarize(s.Chunk.Chunk, how)
		return true
	}
	if r.Row, r.Rows = nil, s.Rows; r.opened == s.Chunk {
		return true
	}
	r.opened, r.Columns, r.err = s.Chunk, slices.Clone(how.constants), s.Chunk.Load(how.stored...)
	for i := 0; i < len(how.origins) && r.err == nil; i++ {
		if at := how.origins[i].Position; at >= 0 {
			r.Columns[i] = s.Chunk.Block.Columns[at]
			r.Opened += r.Columns[i].Size()
		}
	}
	return r.err == nil
}

func (r *Stretches) summarize(c *chunk.Chunk, how *reading) {
	least := make([]codec.Cell, len(r.scan.rows.Types))
	r.greatest = slices.Clone(least)
	for i, origin := range how.origins {
		at := r.wanted.Positions[i]
		if least[at], r.greatest[at] = origin.Initial, origin.Initial; origin.Position >= 0 {
			s := c.Summaries[origin.Position]
			least[at], r.greatest[at] = codec.Cell{Null: s.Nulls == c.Rows, Bits: s.Least}, codec.Cell{Null: s.Nulls == c.Rows, Bits: s.Greatest}
		}
	}
	r.buffer = r.scan.rows.Layout.Encode(r.buffer, least)
	r.Row, r.Omitted = r.buffer, r.Omitted+int64(c.Rows-2)
}

func (r *Stretches) closeCursor() {
	if r.cursor != nil {
		r.err, r.cursor = cmp.Or(r.cursor.Err(), r.err, r.cursor.Close()), nil
	}
}

// Close returns why Next has stopped early, if it has. It may be called again.
func (r *Stretches) Close() error {
	r.closeCursor()
	r.scan.letGo()
	return r.err
}
