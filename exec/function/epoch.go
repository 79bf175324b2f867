package function

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const microsPerSecond = int64(time.Second / time.Microsecond)

// convertible holds the instants that MySQL converts: 1970 to 3001-01-18.
var convertible = wallclock.Span{Start: microsPerSecond, End: 32536771200 * microsPerSecond}

// The engine's versions take the offset that a zone has at another moment, so
// they are an hour off near a clock change, and FROM_UNIXTIME drops fractions.
var epochFunctions = []definition{
	{"UNIX_TIMESTAMP", 0, 1, bindUnixTimestamp, 0, nil},
	{"FROM_UNIXTIME", 1, 2, bindFromUnixtime, 0, nil},
	{"CONVERT_TZ", 3, 3, bindConvertZone, 0, nil},
}

func bindUnixTimestamp(s *signature) (sql.Type, evaluator) {
	const secondsDigits = 12
	if len(s.args) == 0 {
		return types.Int64, func(a *operands) Value { return a.ctx.QueryTime().Unix() }
	}
	digits := s.fractionDigits(0)
	if digits == 0 {
		return types.Int64, func(a *operands) Value { return unixMicros(a) / microsPerSecond }
	}
	return shape{secondsDigits, digits}.decimalType(), func(a *operands) Value { return apd.New(unixMicros(a), -maxFraction) }
}

// unixMicros is 0 for what is no time or is out of range.
func unixMicros(a *operands) int64 {
	v := a.value(0)
	if v == nil {
		return 0
	}
	wall := a.asWall(v)
	if a.null {
		a.null = false
		return 0
	}
	instant := instantIn(wallclock.ZoneOf(a.ctx), wall)
	if !convertible.Holds(instant) {
		return 0
	}
	return instant
}

// instantIn takes a reading that a clock change skips for the moment of the change.
func instantIn(zone *wallclock.Zone, wall time.Time) int64 {
	instant, exists := zone.Instant(wall)
	if !exists {
		after, _ := zone.Steady(instant)
		return after.Start + int64(wall.Nanosecond())/int64(time.Microsecond)
	}
	return instant
}

func bindFromUnixtime(s *signature) (sql.Type, evaluator) {
	if len(s.args) == 2 {
		return formatter(func(a *operands) fields { return wallFields(fromUnixtime(a)) })(s)
	}
	digits := s.fractionDigits(0)
	if s.class(0) == textual {
		digits = maxFraction
	}
	return datetimeType(digits), func(a *operands) Value { return fromUnixtime(a) }
}

func fromUnixtime(a *operands) time.Time {
	instant := scaled(a.decimal(0), maxFraction, apd.RoundHalfUp)
	if instant < 0 || instant >= convertible.End {
		a.null = true
		return time.Time{}
	}
	return wallclock.ZoneOf(a.ctx).Wall(instant)
}

func bindConvertZone(s *signature) (sql.Type, evaluator) {
	var source, target zoneArgument
	return datetimeType(s.fractionDigits(0)), func(a *operands) Value {
		from, to := source.read(a, 1), target.read(a, 2)
		wall := a.asWall(a.value(0))
		if a.stopped() {
			return nil
		}
		if instant := instantIn(from, wall); convertible.Holds(instant) {
			wall = to.Wall(instant)
		}
		return unmarked(wall)
	}
}

// zoneArgument reads a zone by its name, which is usually the last row's.
type zoneArgument struct{ recent atomic.Pointer[namedZone] }

type namedZone struct {
	name string
	zone *wallclock.Zone
}

func (z *zoneArgument) read(a *operands, i int) *wallclock.Zone {
	name := a.text(i)
	if recent := z.recent.Load(); recent != nil && recent.name == name {
		return recent.zone
	}
	named := &namedZone{name: name}
	if host, ok := hostOf(a.ctx); ok && strings.EqualFold(name, "SYSTEM") {
		named.zone = host.SystemZone()
	} else if location, err := calendar.LoadZone(name); err == nil {
		named.zone = wallclock.NewZone(location)
	} else {
		a.null = true
		return nil
	}
	z.recent.Store(named)
	return named.zone
}
