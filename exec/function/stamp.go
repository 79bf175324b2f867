package function

import (
	"errors"
	"sort"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// StampFunction is the function with which a continuous query's run puts a row in its bucket.
const StampFunction = "CQ_BUCKET"

// Buckets are the buckets that a run has been given.
type Buckets struct {
	// Spans are in order and do not overlap. They hold the time column's values as
	// it stores them: microseconds, or the integer itself.
	Spans []wallclock.Span
	// Stamp gives the stamp of a row. Unless ByRow is set, only the bucket may matter.
	ByRow bool
	Stamp func(bucket int, stored int64) Value
	Type  sql.Type // of the stamps
	// Locate gives the instant of a stored time, and the instants of its bucket.
	Locate func(bucket int, stored int64) (int64, wallclock.Span)
	Tails  Tails // may be nil
	// IsStale tells the target's rows that are to go or change, and Fresh what one is to become.
	IsStale func(ctx *sql.Context, values sql.Row) (bool, error)
	Fresh   func(ctx *sql.Context, values sql.Row) (sql.Row, error)
}

// BucketsKey is the context key under which a run offers its *Buckets.
type BucketsKey struct{}

func offered(ctx *sql.Context, c call) (*Buckets, error) {
	buckets, ok := ctx.Value(BucketsKey{}).(*Buckets)
	if !ok {
		return nil, sqlerr.New(sqlerr.WrongArguments, "%s serves only the runs of continuous queries: use TIME_BUCKET", c.name)
	}
	return buckets, nil
}

// stamp gives the stamp of the bucket that holds a time, or NULL between buckets.
type stamp struct {
	call
	buckets *Buckets
	column  *coltype.Type
}

var _ stepped = (*stamp)(nil)

func newStamp(ctx *sql.Context, c call) (sql.Expression, error) {
	buckets, err := offered(ctx, c)
	if err != nil {
		return nil, err
	}
	column, err := coltype.Of(c.args[0].Type(ctx))
	return &stamp{call: c, buckets: buckets, column: column}, err
}

func (s *stamp) input() sql.Expression        { return s.args[0] }
func (s *stamp) Type(*sql.Context) sql.Type   { return s.buckets.Type }
func (s *stamp) IsNullable(*sql.Context) bool { return true }

func (s *stamp) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	copied := *s
	copied.args = children
	return &copied, nil
}

func (s *stamp) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	v, err := s.input().Eval(ctx, row)
	if v == nil || err != nil {
		return nil, err
	}
	cell, err := s.column.Cell(ctx, v, wallclock.ZoneOf(ctx))
	if at, inside := s.buckets.find(int64(cell.Bits)); inside && err == nil {
		return s.buckets.Stamp(at, int64(cell.Bits)), nil
	}
	return nil, err
}

func (s *stamp) stretches(*sql.Context, sql.Row) (Stretches, error) {
	spans := s.buckets.Spans
	if s.buckets.ByRow {
		return nil, errors.ErrUnsupported
	}
	return func(stored int64) (wallclock.Span, error) {
		at, inside := s.buckets.find(stored)
		if inside {
			return spans[at], nil
		}
		gap := wallclock.Always
		if at > 0 {
			gap.Start = spans[at-1].End
		}
		if at < len(spans) {
			gap.End = spans[at].Start
		}
		return gap, nil
	}, nil
}

// find returns the first bucket that ends after a value, and whether it holds it.
func (b *Buckets) find(stored int64) (int, bool) {
	at := sort.Search(len(b.Spans), func(i int) bool { return b.Spans[i].End > stored })
	return at, at < len(b.Spans) && b.Spans[at].Holds(stored)
}
