package coltype

import (
	"context"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// timestampRange is what MySQL lets a statement store in a TIMESTAMP.
var timestampRange = wallclock.Span{Start: time.Unix(1, 0).UnixMicro(), End: time.Unix(math.MaxInt32+1, 0).UnixMicro()}

// AnyInstantKey is the context key under which true lifts that limit: the bucket
// that holds an early TIMESTAMP may start before it.
type AnyInstantKey struct{}

// Strict returns t with the Convert that an assignment to a column needs: it
// fails where the engine's would clamp a number or misread a date, and keeps
// the two passes of a repeated hour apart. The engine recognises its types by
// their Go type, so the result is only for plans that are already analysed.
func Strict(t sql.Type) sql.Type {
	if t, ok := t.(sql.DatetimeType); ok {
		return strictTime{wrapped: t, tick: time.Duration(math.Pow10(9 - t.Precision()))}
	}
	switch t.(type) {
	case strictTime, strictValue, lenient:
		return t
	}
	return strictValue{t}
}

// wrapped lets a type embed another, whose method Type would hide a field of that name.
type wrapped = sql.Type

type strictValue struct{ wrapped }

// maxEncodedShape keeps the engine's decoder, which recurses, within the stack.
const maxEncodedShape = 1 << 20

func encodedLen(v Value) int {
	text, _ := v.(string)
	data, _ := v.([]byte)
	return len(text) + len(data)
}

func (t strictValue) Convert(ctx context.Context, v Value) (Value, sql.ConvertInRange, error) {
	if t.Type() == sqltypes.Geometry && encodedLen(v) > maxEncodedShape {
		return nil, sql.InRange, sqlerr.New(sqlerr.DataTooLong, "A geometry can have at most %d bytes%s", maxEncodedShape, place(ctx))
	}
	if text, ok := v.(string); ok && t.Type() == sqltypes.TypeJSON {
		parsed, err := ParseDocument([]byte(text))
		return parsed, sql.InRange, err
	}
	if v == nil {
		return nil, sql.InRange, nil
	}
	var err error
	switch typed, isString := t.wrapped.(types.StringType); {
	case isString:
		v, err = fitString(ctx, typed, v)
	case isNumeric(t):
		v, err = fitNumber(ctx, t.wrapped, v)
	default:
		v, err = t.convertOther(ctx, v)
	}
	return v, sql.InRange, err
}

func (t strictValue) convertOther(ctx context.Context, v Value) (Value, error) {
	converted, inRange, err := t.wrapped.Convert(ctx, v)
	switch {
	case t.Type() == sqltypes.Bit && (err != nil || inRange != sql.InRange):
		return nil, tooLong(ctx, t.wrapped)
	case err == nil && inRange != sql.InRange:
		return nil, outOfRange(ctx, t.wrapped, v)
	}
	return converted, err
}

type strictTime struct {
	wrapped
	tick time.Duration
}

func (t strictTime) Convert(ctx context.Context, v Value) (Value, sql.ConvertInRange, error) {
	if v == nil {
		return nil, sql.InRange, nil
	}
	wall, err := ToWall(ctx, v)
	if err == nil && !wall.Equal(types.ZeroTime) {
		wall, err = t.fit(ctx, wall)
	} else if err == nil && refusesZeroDate(ctx) {
		err = badTime(ctx, types.ZeroDateStr, ": sql_mode has NO_ZERO_DATE")
	}
	if err != nil {
		return nil, sql.InRange, err
	}
	return wall, sql.InRange, nil
}

func refusesZeroDate(ctx context.Context) bool {
	statement, ok := ctx.(*sql.Context)
	if !ok {
		return false
	}
	mode := sql.LoadSqlMode(statement)
	return mode.Strict() && mode.ModeEnabled("NO_ZERO_DATE")
}

// fit rounds wall to the type and checks its range.
func (t strictTime) fit(ctx context.Context, wall time.Time) (time.Time, error) {
	const maxYear = 9999
	switch t.Type() {
	case sqltypes.Timestamp:
		zone := wallclock.ZoneOf(ctx)
		at, err := existingInstant(ctx, wall, zone)
		at = time.UnixMicro(at).Round(t.tick).UnixMicro()
		if err == nil && !timestampRange.Holds(at) && ctx.Value(AnyInstantKey{}) != true {
			err = badTime(ctx, wall, ": a TIMESTAMP holds 1970-01-01 00:00:01 to 2038-01-19 03:14:07 UTC")
		}
		return zone.Wall(at), err
	case sqltypes.Date:
		wall = wall.Truncate(24 * time.Hour)
	default:
		wall = wall.Round(t.tick)
	}
	if year := wall.Year(); year < 0 || year > maxYear {
		return wall, badTime(ctx, wall, "")
	}
	return wall, nil
}
