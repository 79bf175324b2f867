package vector

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Float returns a row of that kind.
func (v *Vector) Float(i int) float64 { return math.Float64frombits(uint64(v.Ints[i])) }

// FloatBits returns a number as Ints has it.
func FloatBits(x float64) int64 { return int64(math.Float64bits(x)) }

// Value returns a row.
func (v *Vector) Value(i int) Value {
	switch {
	case v.Nulls[i]:
		return nil
	case v.Kind == Text && sqltypes.IsBinary(v.base):
		return []byte(v.Texts[i])
	case v.Kind == Text:
		return v.Texts[i]
	case v.kept(i) != nil:
		return v.Values[i]
	}
	switch n := v.Ints[i]; v.Kind {
	case Uint:
		return uint64(n)
	case Float:
		if v.base == sqltypes.Float32 {
			return float32(v.Float(i))
		}
		return v.Float(i)
	case Decimal:
		return apd.New(n, -v.Scale)
	case Local:
		return time.UnixMicro(n).UTC()
	case Instant:
		return v.Zone.Wall(n)
	default:
		return v.integer(n)
	}
}

// integer returns n in the Go type that a column of the type gives.
func (t *Type) integer(n int64) Value {
	switch t.base {
	case sqltypes.Int8:
		return narrowed[int8](n)
	case sqltypes.Int16, sqltypes.Year:
		return narrowed[int16](n)
	case sqltypes.Int24, sqltypes.Int32:
		return narrowed[int32](n)
	case sqltypes.Uint8:
		return narrowed[uint8](n)
	case sqltypes.Uint16, sqltypes.Enum:
		return narrowed[uint16](n)
	case sqltypes.Uint24, sqltypes.Uint32:
		return narrowed[uint32](n)
	case sqltypes.Time:
		return types.Timespan(n)
	}
	return n
}

func narrowed[N int8 | int16 | int32 | uint8 | uint16 | uint32](n int64) Value {
	if int64(N(n)) != n {
		return n
	}
	return N(n)
}

// Set sets a row. A value that is not of the vector's type, as some functions give, is converted to that.
func (v *Vector) Set(ctx context.Context, i int, value Value) error {
	if v.SetNull(i); value == nil || v.set(i, value) {
		return nil
	}
	value, err := sql.UnwrapAny(ctx, value)
	if err == nil {
		value, _, err = types.ConvertOrTruncate(sqlContext(ctx), value, v.SQL.Promote())
	}
	if err == nil && value != nil && !v.set(i, value) {
		err = fmt.Errorf("a %T cannot be held as %s", value, v.SQL)
	}
	return err
}

func sqlContext(ctx context.Context) *sql.Context {
	if statement, ok := ctx.(*sql.Context); ok {
		return statement
	}
	return sql.NewContext(ctx)
}

func (v *Vector) set(i int, value Value) (ok bool) {
	switch v.Kind {
	case Int, Uint:
		v.Ints[i], ok = bitsOf(value)
	case Float:
		x, isDouble := value.(float64)
		if single, isSingle := value.(float32); isSingle {
			x, isDouble = float64(single), true
		}
		v.Ints[i], ok = FloatBits(x), isDouble
	case Decimal:
		ok = v.setDecimal(i, value)
	case Local, Instant:
		ok = v.setTime(i, value)
	case Text:
		if v.Texts[i], ok = value.(string); !ok {
			var data []byte
			data, ok = value.([]byte)
			v.Texts[i] = string(data)
		}
	case Boxed:
		v.Values[i], ok = value, true
	}
	v.Nulls[i] = !ok
	return ok
}

func bitsOf(value Value) (int64, bool) {
	switch n := value.(type) {
	case uint64:
		return int64(n), true
	case types.Timespan:
		return int64(n), true
	}
	return coltype.AsInt64(value)
}

func (v *Vector) setDecimal(i int, value Value) bool {
	d, ok := value.(*apd.Decimal)
	if n, isInteger := coltype.AsInt64(value); isInteger {
		d, ok = apd.New(n, 0), true
	}
	if !ok {
		return false
	}
	units := d
	if d.Exponent != -v.Scale {
		units = coltype.Quantize(d, -v.Scale, apd.RoundHalfUp)
	}
	if v.Ints[i] = tooWide; units.Coeff.IsInt64() {
		v.Ints[i] = int64(units.Sign()) * units.Coeff.Int64()
	}
	if units != d || v.Ints[i] == tooWide {
		v.keep(i, d)
	}
	return true
}

func (v *Vector) setTime(i int, value Value) bool {
	wall, ok := value.(time.Time)
	switch {
	case !ok:
	case v.Kind == Instant:
		v.Ints[i], _ = v.Zone.Instant(wall)
	case wallclock.IsMarked(wall):
		v.keep(i, value)
		fallthrough
	default:
		v.Ints[i] = wall.UnixMicro()
	}
	return ok
}

// decimal returns a row of that kind, which is not NULL.
func (v *Vector) decimal(i int) *apd.Decimal {
	if d, ok := v.kept(i).(*apd.Decimal); ok {
		return d
	}
	return apd.New(v.Ints[i], -v.Scale)
}
