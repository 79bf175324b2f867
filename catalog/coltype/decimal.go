package coltype

import (
	"context"
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const (
	maxInt64Digits = 18
	wideLen        = 28 // bytes that hold 65 digits and a sign
)

// wideBias makes every wide decimal positive, so that its bytes sort.
var wideBias = new(big.Int).Lsh(big.NewInt(1), 8*wideLen-1)

func decimal(sqlType sql.DecimalType) *Type {
	t := &Type{Class: Decimal, Form: codec.Int64}
	if sqlType.Precision() > maxInt64Digits {
		t.Class, t.Form = WideDecimal, codec.Bytes
	}
	exponent, digits := -int32(sqlType.Scale()), int64(sqlType.Precision())
	t.encode = func(_ context.Context, v Value, _ *wallclock.Zone) (codec.Cell, bool, error) {
		d, ok := v.(*apd.Decimal)
		if !ok || d.Form != apd.Finite {
			return codec.Cell{}, false, nil
		}
		if d.Exponent != exponent {
			d = Quantize(d, exponent, apd.RoundHalfUp)
		}
		if d.NumDigits() > digits {
			return codec.Cell{}, false, nil
		}
		return t.decimalCell(d), true, nil
	}
	t.decode = func(_ context.Context, cell codec.Cell, _ *wallclock.Zone) (Value, error) {
		if t.Class == Decimal {
			return apd.New(int64(cell.Bits), exponent), nil
		}
		units := new(big.Int).SetBytes(cell.Bytes())
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(units.Sub(units, wideBias)), exponent), nil
	}
	return t
}

// decimalCell stores a decimal that has the column's scale and fits its precision.
func (t *Type) decimalCell(d *apd.Decimal) codec.Cell {
	if t.Class == Decimal {
		units := d.Coeff.Int64()
		if d.Negative {
			units = -units
		}
		return codec.Cell{Bits: uint64(units)}
	}
	units := d.Coeff.MathBigInt()
	if d.Negative {
		units.Neg(units)
	}
	return codec.BytesCell(units.Add(units, wideBias).FillBytes(make([]byte, wideLen)))
}

// Quantize returns a finite d with that exponent, rounded if it had more places.
func Quantize(d *apd.Decimal, exponent int32, rounding apd.Rounder) *apd.Decimal {
	shift := int64(d.Exponent) - int64(exponent)
	var scale, dropped apd.BigInt
	scale.Exp(apd.NewBigInt(10), apd.NewBigInt(max(shift, -shift)), nil)
	result := &apd.Decimal{Negative: d.Negative, Exponent: exponent}
	if shift >= 0 {
		result.Coeff.Mul(&d.Coeff, &scale)
		return result
	}
	result.Coeff.QuoRem(&d.Coeff, &scale, &dropped)
	if dropped.Sign() != 0 && rounding.ShouldAddOne(&result.Coeff, d.Negative, dropped.Lsh(&dropped, 1).Cmp(&scale)) {
		result.Coeff.Add(&result.Coeff, apd.NewBigInt(1))
	}
	return result
}

// convertDecimal converts a short decimal that needs no rounding but that to the nearest DOUBLE.
func (t *Type) convertDecimal(d *apd.Decimal) (Value, bool) {
	const exactBits, exactPlaces = 53, 22
	if d.Form != apd.Finite || d.Exponent > 0 || d.Exponent < -exactPlaces || d.Coeff.BitLen() > exactBits {
		return nil, false
	}
	if t.SQL.Type() == sqltypes.Float64 {
		return float64(int64(d.Sign())*d.Coeff.Int64()) / math.Pow10(-int(d.Exponent)), true
	}
	own, ok := t.SQL.(sql.DecimalType)
	return d, ok && d.Exponent == -int32(own.Scale()) && d.NumDigits() <= int64(own.Precision()) && (!d.Negative || !d.IsZero())
}

// ShortDecimal reads a number of up to 18 digits that has no exponent, more quickly than any other can be.
func ShortDecimal(text string) (*apd.Decimal, bool) {
	units, places, ok := shortNumber(text)
	return apd.New(units, -int32(places)), ok
}
