package function

import (
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// whole is any value of BIGINT or BIGINT UNSIGNED. Zero may have either sign.
type whole struct {
	size     uint64
	negative bool
}

func signedWhole(n int64) whole {
	if n < 0 {
		return whole{-uint64(n), true}
	}
	return whole{size: uint64(n)}
}

// wholeOf reads any of the Go types in which the engine holds an integer.
func wholeOf(v Value) (whole, bool) {
	switch n := v.(type) {
	case int64:
		return signedWhole(n), true
	case int32:
		return signedWhole(int64(n)), true
	case int16:
		return signedWhole(int64(n)), true
	case int8:
		return signedWhole(int64(n)), true
	case int:
		return signedWhole(int64(n)), true
	case uint64:
		return whole{size: n}, true
	case uint32:
		return whole{size: uint64(n)}, true
	case uint16:
		return whole{size: uint64(n)}, true
	case uint8:
		return whole{size: uint64(n)}, true
	case uint:
		return whole{size: uint64(n)}, true
	case bool:
		return whole{size: uint64(truth(n))}, true
	}
	return whole{}, false
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// wholeOfDecimal reads a decimal of scale 0. If that is too large, it gives the largest size and false.
func wholeOfDecimal(d *apd.Decimal) (whole, bool) {
	if !d.Coeff.IsUint64() {
		return whole{math.MaxUint64, d.Negative}, false
	}
	return whole{d.Coeff.Uint64(), d.Negative}, true
}

func (n whole) fitsSigned() bool {
	return n.size <= math.MaxInt64 || n.negative && n.size == -math.MinInt64
}

// bits returns n in two's complement.
func (n whole) bits() uint64 {
	if n.negative {
		return -n.size
	}
	return n.size
}

func (n whole) clamped() int64 {
	switch {
	case n.fitsSigned():
		return int64(n.bits())
	case n.negative:
		return math.MinInt64
	}
	return math.MaxInt64
}

func (n whole) float() float64 {
	if n.negative {
		return -float64(n.size)
	}
	return float64(n.size)
}

func (n whole) decimal() *apd.Decimal {
	d := &apd.Decimal{Negative: n.negative && n.size != 0}
	d.Coeff.SetUint64(n.size)
	return d
}

func (n whole) String() string {
	if n.fitsSigned() {
		return strconv.FormatInt(n.clamped(), 10)
	}
	return strconv.FormatUint(n.size, 10)
}

// rescale returns d with exactly so many digits after the point. Fewer than
// none round it to tens, hundreds and so on. It does not change d.
func rescale(d *apd.Decimal, scale int64, rounding apd.Rounder) *apd.Decimal {
	shift := int64(d.Exponent) + scale
	if shift == 0 && scale >= 0 && (!d.Negative || !d.IsZero()) {
		return d
	}
	result := &apd.Decimal{Exponent: int32(-max(scale, 0))}
	if shift >= 0 {
		result.Coeff.Mul(&d.Coeff, powerOfTen(shift))
	} else {
		var rest apd.BigInt
		unit := powerOfTen(-shift)
		result.Coeff.QuoRem(&d.Coeff, unit, &rest)
		if rest.Sign() != 0 && rounding.ShouldAddOne(&result.Coeff, d.Negative, rest.Lsh(&rest, 1).Cmp(unit)) {
			result.Coeff.Add(&result.Coeff, powerOfTen(0))
		}
	}
	if scale < 0 {
		result.Coeff.Mul(&result.Coeff, powerOfTen(-scale))
	}
	result.Negative = d.Negative && !result.IsZero()
	return result
}

var smallPowersOfTen = func() (powers [40]apd.BigInt) {
	for n := range powers {
		powers[n].Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
	}
	return powers
}()

// powerOfTen returns a value that the caller must not change.
func powerOfTen(n int64) *apd.BigInt {
	if n < int64(len(smallPowersOfTen)) {
		return &smallPowersOfTen[n]
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(n), nil)
}

// scaled returns d in units of 10^-scale, rounded, or the nearest end if that is out of range.
func scaled(d *apd.Decimal, scale int64, rounding apd.Rounder) int64 {
	n, _ := wholeOfDecimal(rescale(d, scale, rounding))
	return n.clamped()
}
