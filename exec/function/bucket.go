package function

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

var bucketFunctions = []sql.Function{
	define("TIME_BUCKET", 2, 4, newTimeBucket),
	define(StampFunction, 1, 1, newStamp),
	define(FreshFunction, 2, many, newFresh),
	define(StaleFunction, 1, many, newStale),
}

// timeBucket is TIME_BUCKET(width, time [, zone [, origin]]).
//
// A TIMESTAMP is an instant, and so is its bucket's start. Any other time is a
// local time in the zone, and so is the answer.
type timeBucket struct {
	call
	recent atomic.Pointer[bucketing]
}

var _ stepped = (*timeBucket)(nil)

func newTimeBucket(ctx *sql.Context, c call) (_ sql.Expression, err error) {
	c.args = slices.Clone(c.args)
	c.args[0], err = spelledOut(ctx, c.args[0])
	return &timeBucket{call: c}, err
}

// spelledOut returns an INTERVAL as text, and anything else as it is.
func spelledOut(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	interval, ok := e.(*expression.Interval)
	if !ok {
		return e, nil
	}
	unit := " " + strings.ToLower(interval.Unit)
	if count, ok := LiteralOf(interval.Child); ok && count.Val != nil {
		text, err := toText(ctx, count.Val, count.Typ)
		return expression.NewLiteral(text+unit, types.LongText), err
	}
	concat := &textFunctions[slices.IndexFunc(textFunctions, func(d definition) bool { return d.name == "CONCAT" })]
	return concat.apply(ctx, interval.Child, expression.NewLiteral(unit, types.LongText))
}

// bucketing is a grid and the arguments that it was made from.
type bucketing struct {
	gridArgs
	grid calendar.Grid
	zone *wallclock.Zone
}

type gridArgs struct {
	width, zone, origin string
	session             *wallclock.Zone
}

func (b *timeBucket) input() sql.Expression        { return b.args[1] }
func (b *timeBucket) IsNullable(*sql.Context) bool { return true }

func (b *timeBucket) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &timeBucket{call: call{b.name, children}}, nil
}

func (b *timeBucket) ofInstants(ctx *sql.Context) bool {
	return b.input().Type(ctx).Type() == types.Timestamp.Type()
}

func (b *timeBucket) Type(ctx *sql.Context) sql.Type {
	base, precision := types.Datetime.Type(), types.MaxDatetimePrecision
	if b.ofInstants(ctx) {
		base = types.Timestamp.Type()
	}
	if b.startsOnSeconds(ctx) {
		precision = 0
	}
	return types.MustCreateDatetimeType(base, precision)
}

func (b *timeBucket) startsOnSeconds(ctx *sql.Context) bool {
	s := newSignature(ctx, b.call)
	width, _ := s.constantText(0)
	d, err := calendar.ParseSpelled(width)
	if err != nil || d.Fixed%time.Second != 0 {
		return false
	}
	if len(b.args) < 4 {
		return true
	}
	origin, _ := s.constantText(3)
	at, err := calendar.ParseInstant(origin, time.UTC)
	return err == nil && at.Nanosecond() == 0
}

func (b *timeBucket) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	g, err := b.bucketing(ctx, row)
	if g == nil {
		return nil, err
	}
	wall, ok, err := evalWall(ctx, b.input(), row)
	if !ok || wall.Equal(types.ZeroTime) {
		return nil, err
	}
	zone := g.zone
	if b.ofInstants(ctx) {
		zone = g.session
	} else {
		wall = wall.Round(time.Microsecond)
	}
	instant, _ := zone.Instant(wall)
	bucket, err := g.bucket(instant)
	if err != nil {
		return nil, err
	}
	if b.ofInstants(ctx) {
		return zone.Wall(bucket.Start), nil
	}
	return zone.Wall(bucket.Start).Round(time.Microsecond), nil
}

func (b *timeBucket) stretches(ctx *sql.Context, row sql.Row) (Stretches, error) {
	g, err := b.bucketing(ctx, row)
	if g == nil {
		return func(int64) (wallclock.Span, error) { return wallclock.Always, nil }, err
	}
	ofInstants, zero := b.ofInstants(ctx), types.ZeroTime.UnixMicro()
	return func(stored int64) (wallclock.Span, error) {
		alone := wallclock.Span{Start: stored, End: stored + 1}
		if stored == zero {
			return alone, nil
		}
		if ofInstants {
			return g.bucket(stored)
		}
		instant, exists := g.zone.Instant(time.UnixMicro(stored).UTC())
		bucket, err := g.bucket(instant)
		if steady, offset := g.zone.Steady(instant); exists {
			return bucket.Within(steady).Shift(offset), err
		}
		return alone, err
	}, nil
}

func (g *bucketing) bucket(instant int64) (wallclock.Span, error) {
	start, end, err := g.grid.Bucket(time.UnixMicro(instant))
	if err != nil {
		return wallclock.Span{}, badBucket(err)
	}
	return wallclock.Span{Start: start.UnixMicro(), End: end.UnixMicro()}, nil
}

// bucketing returns the grid for a row, or nil if one of its arguments is NULL.
func (b *timeBucket) bucketing(ctx *sql.Context, row sql.Row) (*bucketing, error) {
	args := gridArgs{session: wallclock.ZoneOf(ctx)}
	for i, text := range []*string{&args.width, nil, &args.zone, &args.origin}[:len(b.args)] {
		if text == nil {
			continue
		}
		var ok bool
		var err error
		if *text, ok, err = evalText(ctx, b.args[i], row); !ok {
			return nil, err
		}
	}
	if g := b.recent.Load(); g != nil && g.gridArgs == args {
		return g, nil
	}
	g, err := newBucketing(args, len(b.args))
	if err != nil {
		return nil, badBucket(err)
	}
	b.recent.Store(g)
	return g, nil
}

func newBucketing(args gridArgs, count int) (*bucketing, error) {
	g := &bucketing{gridArgs: args, zone: args.session}
	width, err := calendar.ParseSpelled(args.width)
	if err != nil {
		return nil, err
	}
	if width.Fixed%time.Microsecond != 0 {
		return nil, fmt.Errorf("width %s is not a whole number of microseconds", width)
	}
	if count > 2 {
		location, err := calendar.LoadZone(args.zone)
		if err != nil {
			return nil, err
		}
		g.zone = wallclock.NewZone(location)
	}
	var origin *time.Time
	if count > 3 {
		at, err := calendar.ParseInstant(args.origin, g.zone.Location())
		if err != nil {
			return nil, err
		}
		origin = new(at.Truncate(time.Microsecond))
	}
	g.grid, err = calendar.NewGrid(width, g.zone.Location(), origin)
	return g, err
}

func badBucket(err error) error {
	return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to TIME_BUCKET: %v", err)
}

// evalText evaluates e as text, and reports false for NULL.
func evalText(ctx *sql.Context, e sql.Expression, row sql.Row) (text string, ok bool, err error) {
	v, err := e.Eval(ctx, row)
	if v == nil || err != nil {
		return "", false, err
	}
	text, err = toText(ctx, v, e.Type(ctx))
	return text, err == nil, err
}

// evalWall evaluates e as a date and time. It reports false for NULL, and, with a warning, for what is not one.
func evalWall(ctx *sql.Context, e sql.Expression, row sql.Row) (wall time.Time, ok bool, err error) {
	v, err := e.Eval(ctx, row)
	if v == nil || err != nil {
		return time.Time{}, false, err
	}
	if wall, err = coltype.ToWall(ctx, v); err != nil {
		ctx.Warn(int(sqlerr.BadValue), "%v", err)
	}
	return wall, err == nil, nil
}
