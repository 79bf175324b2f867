package coltype

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Lenient is [Strict] for IGNORE, and for an sql_mode that is not strict: a value
// that does not fit gives a warning, and the nearest value that does.
func Lenient(t sql.Type) sql.Type {
	return lenient{t}
}

type lenient struct{ wrapped }

func (t lenient) Convert(ctx context.Context, v Value) (Value, sql.ConvertInRange, error) {
	converted, inRange, err := Strict(t.wrapped).Convert(ctx, v)
	statement, ok := ctx.(*sql.Context)
	if err == nil || !ok {
		return converted, inRange, err
	}
	nearest := t.nearest(ctx, v)
	if nearest == nil {
		return nil, inRange, err
	}
	failure := sqlerr.From(err)
	if failure.Code == sqlerr.DataTooLong || failure.Code == sqlerr.Unknown {
		failure = sqlerr.New(sqlerr.DataTruncated, "Data truncated%s", place(ctx))
	}
	statement.Warn(int(failure.Code), "%s", failure.Message)
	return nearest, sql.InRange, nil
}

// nearest returns nil if the type has no such value.
func (t lenient) nearest(ctx context.Context, v Value) (nearest Value) {
	switch typed := t.wrapped.(type) {
	case types.StringType:
		return nearestString(ctx, typed, v)
	case Clock:
		clock, _, _ := wallclock.ParseClock(strings.TrimSpace(spelled(v)))
		nearest = types.Timespan(max(min(clock, wallclock.MaxClock), -wallclock.MaxClock).Microseconds())
	case types.BitType:
		nearest = uint64(math.MaxUint64) >> (64 - typed.NumberOfBits())
	case sql.EnumType:
		return uint16(0)
	case sql.SetType:
		members := slices.DeleteFunc(strings.Split(spelled(v), ","), func(member string) bool {
			_, _, err := typed.Convert(ctx, member)
			return err != nil
		})
		nearest = strings.Join(members, ",")
	case sql.DatetimeType:
		if start, ok := wallclock.ParseStart(spelled(v)); ok && !start.IsZero {
			nearest, _, _ = Strict(typed).Convert(ctx, start.Wall)
		}
		return cmp.Or[Value](nearest, types.ZeroTime)
	case types.YearType_:
		return typed.Zero()
	default:
		if !isNumeric(t) {
			return nil
		}
		return nearestNumber(ctx, t.wrapped, v)
	}
	nearest, _, _ = Strict(t.wrapped).Convert(ctx, nearest)
	return nearest
}

func nearestString(ctx context.Context, t types.StringType, v Value) Value {
	converted, _, _ := types.LongBlob.Convert(ctx, v)
	data, ok := converted.([]byte)
	if !ok {
		return nil
	}
	text := string(data)
	if !types.IsBinaryType(t) {
		text = strings.Map(func(r rune) rune {
			if inCharset(t.CharacterSet(), r) {
				return r
			}
			return '?'
		}, string(types.TruncateInvalidUTF8(data)))
	}
	nearest, _ := fitString(ctx, t, cutString(t, text))
	return nearest
}

func nearestNumber(ctx context.Context, t sql.Type, v Value) Value {
	number, _ := leadingNumber(spelled(v), t)
	if number == nil {
		number = int64(0)
	}
	nearest, err := fitNumber(ctx, t, number)
	if err == nil {
		return nearest
	}
	least, greatest := limits(t)
	if number = greatest; strings.HasPrefix(strings.TrimSpace(spelled(v)), "-") {
		number = least
	}
	nearest, _ = fitNumber(ctx, t, number)
	return nearest
}

var integerBits = map[query.Type]int{
	sqltypes.Int8: 8, sqltypes.Int16: 16, sqltypes.Int24: 24, sqltypes.Int32: 32, sqltypes.Int64: 64,
	sqltypes.Uint8: 8, sqltypes.Uint16: 16, sqltypes.Uint24: 24, sqltypes.Uint32: 32, sqltypes.Uint64: 64,
}

func limits(t sql.Type) (least, greatest Value) {
	unused := 64 - integerBits[t.Type()]
	switch decimal, isDecimal := t.(sql.DecimalType); {
	case isDecimal:
		nines := "0" + strings.Repeat("9", int(decimal.Precision()-decimal.Scale())) + "." + strings.Repeat("9", int(decimal.Scale()))
		return "-" + nines, nines
	case t.Type() == sqltypes.Float32:
		return -math.MaxFloat32, math.MaxFloat32
	case t.Type() == sqltypes.Float64:
		return -math.MaxFloat64, math.MaxFloat64
	case sqltypes.IsUnsigned(t.Type()):
		return uint64(0), uint64(math.MaxUint64) >> unused
	}
	return int64(math.MinInt64) >> unused, int64(math.MaxInt64) >> unused
}
