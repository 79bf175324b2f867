// Package timecol reads a column as time, for windows and for retention. It
// serves the server and is not a supported API.
package timecol

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Kind is how a column holds time. The words reach disk.
type Kind string

// The kinds.
const (
	Instant Kind = "instant" // TIMESTAMP
	Local   Kind = "local"   // DATETIME or DATE
	Counted Kind = "integer" // units since the Unix epoch
)

// KindOf returns how a type holds time, if it can.
func KindOf(t *coltype.Type) (Kind, bool) {
	kind, ok := map[coltype.Class]Kind{coltype.Instant: Instant, coltype.Local: Local, coltype.Integer: Counted}[t.Class]
	return kind, ok
}

// Column converts between instants and the values that a column stores.
// The conversion keeps their order, so windows that touch share out every value.
type Column struct {
	Name     string        `json:"name"`
	Kind     Kind          `json:"kind"`
	Unit     time.Duration `json:"unitNs,omitempty"`   // of an integer
	StoredIn string        `json:"storedIn,omitempty"` // the zone of a local time
	// SecondPass has a repeated local time stand for its second pass. Where midnight repeats, a day may begin with either.
	SecondPass bool `json:"secondPass,omitempty"`

	zone *wallclock.Zone
}

// Resolve checks a column that has been read or filled in, and loads its zone.
func (c *Column) Resolve() error {
	switch {
	case c.Kind == Instant, c.Kind == Counted && c.Unit > 0:
		return nil
	case c.Kind != Local:
		return fmt.Errorf("time column %q has no known kind", c.Name)
	}
	location, err := calendar.LoadZone(c.StoredIn)
	if err == nil {
		c.zone = wallclock.NewZone(location)
	}
	return err
}

// Zone returns the zone of a local time.
func (c Column) Zone() *wallclock.Zone { return c.zone }

// From returns the least stored value that stands for t or later.
func (c Column) From(t time.Time) int64 {
	switch c.Kind {
	case Counted:
		return countUp(t, c.Unit)
	case Local:
		// A repeated reading stands for its first pass, and a skipped one for the end of its gap.
		before := t.UnixMicro() - 1
		wall := c.zone.Wall(before).Round(time.Microsecond)
		if passes := c.zone.From(wall); c.SecondPass && len(passes) > 1 && passes[0].Holds(before) {
			_, offset := c.zone.Steady(passes[0].End)
			return passes[0].End + offset
		} else if first, _ := c.zone.Instant(wall); first != before && !c.SecondPass {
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

// Span returns the stored values that stand for an interval.
func (c Column) Span(i calendar.Interval) wallclock.Span {
	return wallclock.Span{Start: c.From(i.Start), End: c.From(i.End)}
}

// The instants that schedules can reach, with room for any window around them.
var (
	Earliest = time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC)
	Latest   = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Instant returns the time that a stored value stands for, kept from Earliest to Latest.
func (c Column) Instant(stored int64) time.Time {
	stored = min(max(stored, c.From(Earliest)), c.From(Latest))
	switch c.Kind {
	case Counted:
		perSecond := int64(time.Second / c.Unit)
		return time.Unix(stored/perSecond, stored%perSecond*int64(c.Unit))
	case Local:
		passes := c.zone.From(time.UnixMicro(stored).UTC())
		if c.SecondPass {
			passes = passes[len(passes)-1:]
		}
		return time.UnixMicro(passes[0].Start)
	}
	return time.UnixMicro(stored)
}

// Within returns SQL for: the column, written as name, lies in the span whose Bounds are its two parameters.
func (c Column) Within(name string) string { return name + " >= ? AND " + name + " < ?" }

// Bounds returns the arguments for Within.
func (c Column) Bounds(span wallclock.Span) []sql.Expression {
	return []sql.Expression{c.literal(span.Start), c.literal(span.End)}
}

func (c Column) literal(stored int64) sql.Expression {
	if c.Kind == Counted {
		return expression.NewLiteral(stored, types.Int64)
	}
	text := time.UnixMicro(stored).UTC().Format(sql.TimestampDatetimeLayout)
	if c.Kind == Instant {
		text += "+00:00"
	}
	return expression.NewLiteral(text, types.LongText)
}

// Value returns a stored value as the engine holds it, in a session with that zone.
func (c Column) Value(stored int64, session *wallclock.Zone) coltype.Value {
	switch c.Kind {
	case Counted:
		return stored
	case Local:
		return time.UnixMicro(stored).UTC()
	}
	return session.Wall(stored)
}

// ValueType is the type of what Value returns.
func (c Column) ValueType() sql.Type {
	return map[Kind]sql.Type{
		Instant: types.TimestampMaxPrecision, Local: types.DatetimeMaxPrecision, Counted: types.Int64,
	}[c.Kind]
}
