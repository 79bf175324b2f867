package run

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// filler keeps its input in a spool, as the data may say where to begin and to end, and LINEAR looks ahead.
type filler struct {
	*boxed
	node       *plan.Fill
	input      operator
	keys       []int
	time, kept int
	values     []filling

	rows        *vector.Spool
	here, ahead *vector.Reader
	grid        function.Grid
	first, last int64 // buckets, as they are stored
	out         sql.Row
	stamp       *vector.Vector // one row
	err         error
}

// filling is a column that is filled.
type filling struct {
	place    int
	constant vector.Value
	previous function.Reading // in the series
	coming   function.Reading // the next value, if that has been looked for and is there
	reader   *vector.Reader
	looked   int // the row of that, or the end of the series
}

func (f *frame) newFill(n *plan.Fill) operator {
	columns := needed(n.Input, n.Needed.Union(plan.Reads(plan.Evaluated(n)...)))
	l := &filler{boxed: f.newBoxed(&n.Step, columns), node: n, input: f.exactly(n.Input, columns), kept: -1, out: make(sql.Row, len(columns)), stamp: vector.New(f.typeOf(n.Time.SQL))}
	if l.keys, l.time = l.placesOf(n.Series), l.place(n.Time.ID); n.Kept != nil {
		l.kept = l.place(n.Kept.ID)
	}
	for at, c := range columns {
		if n.Values.Contains(c.ID) {
			l.values = append(l.values, filling{place: at})
		}
	}
	l.stamp.Reset(1)
	l.begin = l.start
	return l.boxed
}

func (l *filler) start() (_ func() (sql.Row, error), err error) {
	l.rows, l.err = vector.NewSpool(l.ctx, l.typesOf(l.columns)), nil
	l.end = l.rows.Close
	if l.grid, err = function.GridOf(l.ctx, l.node.Bucket, l.registers); err != nil {
		return nil, err
	}
	for _, step := range []func() error{l.convertConstant, func() error { return l.fill(l.rows, l.input) }, l.findEnds} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	l.here, l.ahead = l.rows.Reader(), l.rows.Reader()
	next, stop := iter.Pull(l.all)
	l.end = func() {
		stop()
		l.rows.Close()
	}
	return func() (sql.Row, error) {
		row, _ := next()
		return row, l.err
	}, nil
}

func (l *filler) convertConstant() error {
	if l.node.Constant == nil {
		return nil
	}
	constant, err := l.node.Constant.Eval(l.ctx, l.registers)
	for i := 0; i < len(l.values) && err == nil; i++ {
		column := l.columns[l.values[i].place]
		if l.values[i].constant, _, err = coltype.Strict(column.SQL).Convert(l.ctx, constant); err != nil {
			return sqlerr.New(sqlerr.WrongArguments, "FILL (%s) does not suit %s, which is a %s", l.node.Constant, column.Name, column.SQL)
		}
	}
	return err
}

// findEnds takes each from the WHERE, or else from the rows of all series.
func (l *filler) findEnds() error {
	l.first, l.last = math.MaxInt64, math.MinInt64
	err := each(l.reading(l.rows), func(b *vector.Batch) error {
		for _, row := range b.Rows {
			if times := b.Columns[l.time]; !times.Nulls[row] && times.Ints[row] != types.ZeroTime.UnixMicro() {
				l.first, l.last = min(l.first, times.Ints[row]), max(l.last, times.Ints[row])
			}
		}
		return nil
	})
	allowed, boundsErr := l.allowed()
	if err = cmp.Or(err, boundsErr); err != nil || allowed.Start >= allowed.End {
		l.first, l.last = math.MaxInt64, math.MinInt64
		return err
	}
	var bucket wallclock.Span
	if allowed.Start != wallclock.Always.Start {
		bucket, err = l.grid.Around(allowed.Start)
		l.first = min(l.first, bucket.Start)
	}
	if allowed.End != wallclock.Always.End && err == nil {
		bucket, err = l.grid.Around(allowed.End - 1)
		l.last = max(l.last, bucket.Start)
	}
	return err
}

// allowed returns the stored times that the bounds leave.
func (l *filler) allowed() (wallclock.Span, error) {
	span := wallclock.Always
	for _, bound := range l.node.Bounds {
		value, err := bound.Right.Eval(l.ctx, l.registers)
		wall, isTime := value.(time.Time)
		if !isTime || err != nil {
			return wallclock.Span{}, err
		}
		at, isStrict := l.grid.Stored(wall), truth(bound.Operator&coltype.Equal == 0)
		if bound.Operator&coltype.Less == 0 {
			span.Start = max(span.Start, at+isStrict)
		}
		if bound.Operator&coltype.Greater == 0 {
			span.End = min(span.End, at+1-isStrict)
		}
	}
	return span, nil
}

// read returns the columns that have a row, and where, or else nil.
func (l *filler) read(r *vector.Reader, row int) ([]*vector.Vector, int) {
	columns, at, err := r.At(l.ctx, row)
	if l.err = cmp.Or(l.err, err, l.alive()); l.err != nil {
		return nil, 0
	}
	return columns, at
}

func (l *filler) all(yield func(sql.Row) bool) {
	for i := range l.values {
		l.values[i].reader = l.rows.Reader()
	}
	if clear(l.out); l.rows.Len == 0 && len(l.keys) == 0 {
		l.series(0, 0, yield)
	}
	for start, goesOn := 0, true; start < l.rows.Len && goesOn; {
		end := l.endOfSeries(start)
		goesOn, start = l.err == nil && l.series(start, end, yield), end
	}
}

// endOfSeries also copies the first row, for the buckets before that.
func (l *filler) endOfSeries(start int) (end int) {
	own, at := l.read(l.here, start)
	for c, column := range own {
		l.out[c] = column.Value(at)
	}
	for end = start + 1; end < l.rows.Len; end++ {
		others, other := l.read(l.ahead, end)
		if others == nil || slices.ContainsFunc(l.keys, func(key int) bool { return own[key].Compare(at, others[key], other) != 0 }) {
			break
		}
	}
	return end
}

func (l *filler) series(start, end int, yield func(sql.Row) bool) (goesOn bool) {
	for i := range l.values {
		l.values[i].previous, l.values[i].looked = function.Reading{}, -1
	}
	next, until := l.first, int64(math.MaxInt64) // the buckets to fill
	if l.node.For != nil {
		until = math.MinInt64
	}
	for row := start; row < end; row++ {
		columns, at := l.read(l.here, row)
		if columns == nil {
			return false
		}
		stamp, isKept := columns[l.time].Ints[at], l.kept < 0 || columns[l.kept].Ints[at] != 0
		isInGrid := !columns[l.time].Nulls[at] && stamp >= l.first
		if isInGrid && !l.gap(next, min(stamp-1, until), row, end, yield) {
			return false
		}
		for c, column := range columns {
			l.out[c] = column.Value(at)
		}
		if isInGrid {
			next, until = l.pass(stamp, isKept, until)
		}
		if isKept && !yield(l.out) {
			return false
		}
	}
	return l.gap(next, min(l.last, until), end, end, yield)
}

// pass takes note of the row in hand, and returns the first and the last bucket that can be filled after it.
func (l *filler) pass(stamp int64, isKept bool, until int64) (int64, int64) {
	for i := range l.values {
		if v := &l.values[i]; isKept && l.out[v.place] != nil {
			v.previous = function.Reading{At: l.grid.Instant(stamp), Value: l.out[v.place]}
		}
	}
	if l.node.For != nil {
		until = l.grid.Later(stamp, *l.node.For)
	}
	return l.after(stamp), until
}

func (l *filler) after(stamp int64) int64 {
	bucket, err := l.grid.Around(stamp)
	l.err = cmp.Or(l.err, err)
	return bucket.End
}

// gap gives the buckets from first to last, which come before a row.
func (l *filler) gap(first, last int64, row, end int, yield func(sql.Row) bool) (goesOn bool) {
	for stamp := first; stamp <= last && l.err == nil; stamp = l.after(stamp) {
		l.stamp.SetInt(0, stamp)
		l.out[l.time] = l.stamp.Value(0)
		for i := range l.values {
			l.out[l.values[i].place] = l.value(&l.values[i], stamp, row, end)
		}
		if !yield(l.out) {
			return false
		}
	}
	return l.err == nil
}

func (l *filler) value(v *filling, stamp int64, row, end int) vector.Value {
	switch {
	case l.node.Kind == syntax.FillConstant:
		return v.constant
	case l.node.Kind == syntax.FillPrevious || v.previous.Value == nil:
		return v.previous.Value
	case v.looked < row:
		l.lookAhead(v, row, end)
	}
	if v.coming.Value == nil {
		return nil
	}
	t := l.columns[v.place].SQL
	between := function.Interpolate(t, v.previous.Value, v.coming.Value, l.grid.Instant(stamp)-v.previous.At, v.coming.At-v.previous.At)
	between, _, err := t.Convert(l.ctx, between)
	l.err = cmp.Or(l.err, err)
	return between
}

func (l *filler) lookAhead(v *filling, row, end int) {
	for v.looked, v.coming = row, (function.Reading{}); v.looked < end; v.looked++ {
		columns, at := l.read(v.reader, v.looked)
		if columns == nil {
			return
		}
		if !columns[v.place].Nulls[at] && (l.kept < 0 || columns[l.kept].Ints[at] != 0) {
			v.coming = function.Reading{At: l.grid.Instant(columns[l.time].Ints[at]), Value: columns[v.place].Value(at)}
			return
		}
	}
}
