package function

import (
	"errors"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// BucketedBy returns the time of a TIME_BUCKET, or nil for any other expression.
func BucketedBy(e sql.Expression) sql.Expression {
	if b, ok := e.(*timeBucket); ok {
		return b.input()
	}
	return nil
}

// Grid is the buckets of a TIME_BUCKET of a TIMESTAMP, a DATETIME or a DATE. It takes times as those are stored.
type Grid struct {
	*bucketing
	ofInstants bool
}

// GridOf returns that of a TIME_BUCKET whose other arguments read no column.
func GridOf(ctx *sql.Context, e sql.Expression, registers sql.Row) (Grid, error) {
	b, _ := e.(*timeBucket)
	g, err := b.bucketing(ctx, registers)
	if g == nil && err == nil {
		err = badBucket(errors.New("its width, zone or origin is NULL"))
	}
	return Grid{g, b.ofInstants(ctx)}, err
}

// Instant returns the one that a stored time stands for.
func (g Grid) Instant(stored int64) int64 {
	if !g.ofInstants {
		stored, _ = g.zone.Instant(time.UnixMicro(stored).UTC())
	}
	return stored
}

func (g Grid) stored(instant int64) int64 {
	if g.ofInstants {
		return instant
	}
	return g.zone.Wall(instant).Round(time.Microsecond).UnixMicro()
}

// Stored returns a value of the session's as a time is stored.
func (g Grid) Stored(wall time.Time) int64 {
	if !g.ofInstants {
		return wall.UnixMicro()
	}
	instant, _ := g.session.Instant(wall)
	return instant
}

// Around returns the start of the bucket that holds a time, and that of the next.
func (g Grid) Around(stored int64) (wallclock.Span, error) {
	bucket, err := g.bucket(g.Instant(stored))
	start := g.stored(bucket.Start)
	for err == nil && g.stored(bucket.End) <= stored { // the clocks have gone back
		bucket, err = g.bucket(bucket.End)
	}
	return wallclock.Span{Start: start, End: g.stored(bucket.End)}, err
}

// Later returns the stored time that is some while after another.
func (g Grid) Later(stored int64, by calendar.Duration) int64 {
	at, err := calendar.Apply(time.UnixMicro(g.Instant(stored)).In(g.zone.Location()), by)
	if err != nil {
		return math.MaxInt64
	}
	return g.stored(at.UnixMicro())
}

// Locator returns the instant of a stored time, and the instants of its bucket.
type Locator func(stored int64) (at int64, bucket wallclock.Span, err error)

// HasLocator reports whether a key of GROUP BY makes buckets with edges.
func HasLocator(key sql.Expression) bool {
	_, isStamp := key.(*stamp)
	return isStamp || BucketedBy(key) != nil
}

// LocatorOf takes a key that HasLocator. A run of a continuous query also has Tails.
func LocatorOf(ctx *sql.Context, key sql.Expression, registers sql.Row) (Locator, Tails, error) {
	if s, ok := key.(*stamp); ok {
		return func(stored int64) (int64, wallclock.Span, error) {
			bucket, _ := s.buckets.find(stored)
			at, edges := s.buckets.Locate(bucket, stored)
			return at, edges, nil
		}, s.buckets.Tails, nil
	}
	g, err := GridOf(ctx, key, registers)
	var last wallclock.Span
	return func(stored int64) (at int64, _ wallclock.Span, err error) {
		if at = g.Instant(stored); !last.Holds(at) {
			last, err = g.bucket(at)
		}
		return at, last, err
	}, nil, err
}

// Reading is a number at an instant.
type Reading struct {
	At    int64
	Value Value
}

// Tails keeps the last reading of each bucket, for each series and each of a query's measures.
type Tails interface {
	// Before returns the last that is before the buckets of the statement. Its Value is nil if there is none.
	Before(series []byte, measure int) (Reading, error)
	Note(series []byte, measure int, bucket int64, last Reading) error
}
