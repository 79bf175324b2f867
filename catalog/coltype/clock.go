package coltype

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Clock is TIME with so many digits of a second. The engine's has always six, and clamps what is too long.
type Clock struct {
	types.TimespanType_
	Digits int
}

// Precision returns the digits.
func (c Clock) Precision() int { return c.Digits }

func (c Clock) String() string {
	if c.Digits == 0 {
		return "time"
	}
	return fmt.Sprintf("time(%d)", c.Digits)
}

// Equals reports whether other is the same type.
func (c Clock) Equals(other sql.Type) bool { return other == sql.Type(c) }

// Convert rounds a value to the type, or fails with error 1292.
func (c Clock) Convert(ctx context.Context, v Value) (Value, sql.ConvertInRange, error) {
	if v == nil {
		return nil, sql.InRange, nil
	}
	clock, ok := toClock(ctx, v)
	if clock = clock.Round(time.Duration(math.Pow10(9 - c.Digits))); !ok || clock.Abs() > wallclock.MaxClock {
		return nil, sql.InRange, sqlerr.New(sqlerr.BadValue, "Incorrect time value: '%.128s'%s", spelled(v), place(ctx))
	}
	return types.Timespan(clock.Microseconds()), sql.InRange, nil
}

func toClock(ctx context.Context, v Value) (time.Duration, bool) {
	if span, ok := v.(types.Timespan); ok {
		return span.AsTimeDuration(), true
	}
	text := strings.TrimSpace(spelled(v))
	if clock, rest, ok := wallclock.ParseClock(text); ok && rest == "" && clock.Abs() <= wallclock.MaxClock {
		return clock, true
	}
	wall, err := ToWall(ctx, v)
	const dateAlone = len(time.DateOnly)
	return wall.Sub(wall.Truncate(24 * time.Hour)), err == nil && len(text) > dateAlone
}

// SQL writes a value with all the type's digits.
func (c Clock) SQL(ctx *sql.Context, dest []byte, v Value) (sqltypes.Value, error) {
	converted, _, err := c.Convert(ctx, v)
	span, ok := converted.(types.Timespan)
	if !ok {
		return sqltypes.NULL, err
	}
	return sqltypes.MakeTrusted(sqltypes.Time, append(dest[len(dest):], wallclock.ClockText(span.AsTimeDuration(), c.Digits)...)), nil
}
