package cq

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// timeKind is how a column holds time. The words reach disk.
type timeKind string

const (
	instantTime timeKind = "instant" // TIMESTAMP
	localTime   timeKind = "local"   // DATETIME or DATE
	countedTime timeKind = "integer" // units since the Unix epoch
)

func timeKindOf(t *coltype.Type) (timeKind, bool) {
	kind, ok := map[coltype.Class]timeKind{coltype.Instant: instantTime, coltype.Local: localTime, coltype.Integer: countedTime}[t.Class]
	return kind, ok
}

// timeColumn converts between instants and the values that a column stores.
// The conversion keeps their order, so windows that touch share out every value.
type timeColumn struct {
	Name     string        `json:"name"`
	Kind     timeKind      `json:"kind"`
	Unit     time.Duration `json:"unitNs,omitempty"`   // of an integer
	StoredIn string        `json:"storedIn,omitempty"` // the zone of a local time

	zone *wallclock.Zone
}

// resolve checks a column that has been read or filled in, and loads its zone.
func (c *timeColumn) resolve() error {
	switch {
	case c.Kind == instantTime, c.Kind == countedTime && c.Unit > 0:
		return nil
	case c.Kind != localTime:
		return fmt.Errorf("time column %q has no known kind", c.Name)
	}
	location, err := calendar.LoadZone(c.StoredIn)
	if err == nil {
		c.zone = wallclock.NewZone(location)
	}
	return err
}

// from returns the least stored value that stands for t or later.
func (c timeColumn) from(t time.Time) int64 {
	switch c.Kind {
	case countedTime:
		return countUp(t, c.Unit)
	case localTime:
		// A repeated reading stands for its first pass, and a skipped one for the end of its gap.
		before := t.UnixMicro() - 1
		wall := c.zone.Wall(before).Round(time.Microsecond)
		if first, _ := c.zone.Instant(wall); first != before {
			repeat, offset := c.zone.Steady(before)
			return repeat.End + offset
		}
		return wall.UnixMicro() + 1
	}
	return t.UnixMicro()
}

// countUp returns the units from the epoch to t, rounded up and kept within an int64.
func countUp(t time.Time, unit time.Duration) int64 {
	n := big.NewInt(t.Unix())
	n.Mul(n, big.NewInt(int64(time.Second))).Add(n, big.NewInt(int64(t.Nanosecond())+int64(unit)-1)).Div(n, big.NewInt(int64(unit)))
	switch {
	case n.IsInt64():
		return n.Int64()
	case n.Sign() < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}

func (c timeColumn) span(i calendar.Interval) wallclock.Span {
	return wallclock.Span{Start: c.from(i.Start), End: c.from(i.End)}
}

// The instants that schedules can reach, with room for any window around them.
var (
	earliest = time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
)

// instant returns the time that a stored value stands for, kept from earliest to latest.
func (c timeColumn) instant(stored int64) time.Time {
	stored = min(max(stored, c.from(earliest)), c.from(latest))
	switch c.Kind {
	case countedTime:
		perSecond := int64(time.Second / c.Unit)
		return time.Unix(stored/perSecond, stored%perSecond*int64(c.Unit))
	case localTime:
		return time.UnixMicro(c.zone.From(time.UnixMicro(stored).UTC())[0].Start)
	}
	return time.UnixMicro(stored)
}

// within returns SQL for: the column, written as name, lies in span.
func (c timeColumn) within(name string, span wallclock.Span) string {
	return name + " >= " + c.literal(span.Start) + " AND " + name + " < " + c.literal(span.End)
}

func (c timeColumn) literal(stored int64) string {
	if c.Kind == countedTime {
		return strconv.FormatInt(stored, 10)
	}
	text := time.UnixMicro(stored).UTC().Format(sql.TimestampDatetimeLayout)
	if c.Kind == instantTime {
		text += "+00:00"
	}
	return "'" + text + "'"
}

// value returns a stored value as the engine holds it, in a session with that zone.
func (c timeColumn) value(stored int64, session *wallclock.Zone) coltype.Value {
	switch c.Kind {
	case countedTime:
		return stored
	case localTime:
		return time.UnixMicro(stored).UTC()
	}
	return session.Wall(stored)
}

// valueType is the type of what value returns.
func (c timeColumn) valueType() sql.Type {
	return map[timeKind]sql.Type{
		instantTime: types.TimestampMaxPrecision, localTime: types.DatetimeMaxPrecision, countedTime: types.Int64,
	}[c.Kind]
}
