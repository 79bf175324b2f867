package coltype

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

func local() *Type {
	return plain(Local, codec.Int64,
		func(wall time.Time) codec.Cell { return codec.Cell{Bits: uint64(wall.UnixMicro())} },
		func(cell codec.Cell) time.Time { return time.UnixMicro(int64(cell.Bits)).UTC() })
}

func instant() *Type {
	return &Type{
		Class: Instant,
		Form:  codec.Int64,
		encode: func(ctx context.Context, v Value, zone *wallclock.Zone) (codec.Cell, bool, error) {
			wall, ok := v.(time.Time)
			if !ok {
				return codec.Cell{}, false, nil
			}
			at, err := existingInstant(ctx, wall, zone)
			return codec.Cell{Bits: uint64(at)}, true, err
		},
		decode: func(_ context.Context, cell codec.Cell, zone *wallclock.Zone) (Value, error) {
			return zone.Wall(int64(cell.Bits)), nil
		},
	}
}

func existingInstant(ctx context.Context, wall time.Time, zone *wallclock.Zone) (int64, error) {
	at, exists := zone.Instant(wall)
	if !exists {
		return 0, badTime(ctx, wall, fmt.Sprintf(": a clock change in %s skips that time", zone.Location()))
	}
	return at, nil
}

// ToWall reads a value that is not NULL as a date and time in the statement's
// zone, or fails with error 1292. It keeps the mark of a repeated hour.
//
// It stands in for the engine's conversion, which trims text until something
// parses, takes an offset to UTC whatever the zone, and refuses numbers.
func ToWall(ctx context.Context, v Value) (time.Time, error) {
	switch v := v.(type) {
	case time.Time:
		return v.UTC(), nil
	case string, []byte, *apd.Decimal, float64, int, int8, int16, int32, int64, uint8, uint16, uint32, uint64:
	default:
		wall, err := types.DatetimeMaxPrecision.ConvertWithoutRangeCheck(ctx, v)
		if err != nil {
			return time.Time{}, badTime(ctx, v, "")
		}
		return wall, nil
	}
	parsed, ok := wallclock.Parse(spelled(v))
	switch {
	case !ok:
		return time.Time{}, badTime(ctx, spelled(v), "")
	case parsed.IsZero:
		return types.ZeroTime, nil
	case !parsed.HasOffset:
		return parsed.Wall, nil
	}
	return parsed.In(wallclock.ZoneOf(ctx)), nil
}

func spelled(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	case *apd.Decimal:
		return v.Text('f')
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case int, int8, int16, int32, int64, uint8, uint16, uint32, uint64:
		digits := fmt.Sprintf("%06d", v)
		if len(digits) > len("YYYYMMDD") { // it has lost the zeros of a year from 2000 on
			digits = fmt.Sprintf("%012d", v)
		}
		return digits
	}
	return fmt.Sprint(v)
}

func badTime(ctx context.Context, v Value, reason string) error {
	if wall, ok := v.(time.Time); ok {
		v = wall.Format(sql.TimestampDatetimeLayout)
	}
	return sqlerr.New(sqlerr.BadValue, "Incorrect datetime value: '%.128s'%s%s", fmt.Sprint(v), place(ctx), reason)
}

// place says where the value being inserted comes from, if the engine has told.
func place(ctx context.Context) string {
	column, named := ctx.Value(types.ColumnNameKey).(string)
	if !named {
		return ""
	}
	if row, numbered := ctx.Value(types.RowNumberKey).(int64); numbered {
		return fmt.Sprintf(" for column '%s' at row %d", column, row)
	}
	return fmt.Sprintf(" for column '%s'", column)
}
