// Package aggregate has the states of aggregates, which are the same whether rows come as values or as stored, and
// can be merged. It serves the server and is not a supported API.
package aggregate

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// AverageDigits is MySQL's div_precision_increment.
const AverageDigits = 4

// Total is the state of a COUNT, a SUM or an AVG. All its terms are exact, or none is.
type Total struct {
	Count int64
	Exact bool
	Scale uint8 // the places of the terms that come as integers

	low, high uint64       // their sum, in 128 bits
	decimals  *apd.Decimal // that of the other exact terms, or nil; replaced and never changed, so a Total can be copied
	// A float sum keeps what each addition rounds away (Neumaier's method), so that it hardly depends on the order of its terms.
	rounded, lost float64
}

// AddSigned adds an integer.
func (t *Total) AddSigned(n int64) {
	t.add128(uint64(n), uint64(n>>63))
	t.Count++
}

// AddUnsigned adds an integer.
func (t *Total) AddUnsigned(n uint64) {
	t.add128(n, 0)
	t.Count++
}

// AddFloat adds a term to a total that is not exact.
func (t *Total) AddFloat(x float64) {
	t.addFloat(x)
	t.Count++
}

func (t *Total) add128(low, high uint64) {
	var carry uint64
	t.low, carry = bits.Add64(t.low, low, 0)
	t.high += high + carry
}

func (t *Total) addFloat(x float64) {
	sum := t.rounded + x
	kept := sum - t.rounded
	t.lost += (t.rounded - (sum - kept)) + (x - kept)
	t.rounded = sum
}

func (t *Total) addDecimal(d *apd.Decimal) (err error) {
	if d != nil {
		before := cmp.Or(t.decimals, &apd.Decimal{})
		t.decimals = new(apd.Decimal)
		_, err = apd.BaseContext.Add(t.decimals, before, d)
	}
	return err
}

// Add adds one of the engine's values, unless it is NULL.
func (t *Total) Add(ctx *sql.Context, v coltype.Value) error {
	if v == nil {
		return nil
	}
	if !t.Exact {
		x, ok := v.(float64)
		if !ok {
			converted, _, err := types.ConvertOrTruncate(ctx, v, types.Float64)
			if err != nil {
				return err
			}
			x, _ = converted.(float64)
		}
		t.AddFloat(x)
		return nil
	}
	if n, ok := coltype.AsInt64(v); ok && t.Scale == 0 {
		t.AddSigned(n)
		return nil
	}
	d, ok := v.(*apd.Decimal)
	if !ok {
		var err error
		if d, err = types.InternalDecimalType.ConvertToDecimal(v); err != nil {
			return err
		}
	}
	if t.Count == 0 && d.Exponent <= 0 && d.Exponent >= -types.DecimalTypeMaxScale {
		t.Scale = uint8(-d.Exponent) // which the other terms most likely have too
	}
	if d.Exponent == -int32(t.Scale) && d.Coeff.IsInt64() {
		t.AddSigned(int64(d.Sign()) * d.Coeff.Int64())
		return nil
	}
	t.Count++
	return t.addDecimal(d)
}

// Merge adds the terms of a total that is empty, or has the same Scale.
func (t *Total) Merge(other *Total) error {
	t.Count += other.Count
	t.add128(other.low, other.high)
	t.addFloat(other.rounded)
	t.lost += other.lost
	return t.addDecimal(other.decimals)
}

// Negated returns a total that takes this one's terms out of one that it is merged with.
func (t Total) Negated() *Total {
	var borrow uint64
	t.low, borrow = bits.Sub64(0, t.low, 0)
	t.Count, t.high, t.rounded, t.lost = -t.Count, -t.high-borrow, -t.rounded, -t.lost
	if t.decimals != nil {
		t.decimals = new(apd.Decimal).Neg(t.decimals)
	}
	return &t
}

// Sum returns NULL if there are no terms.
func (t *Total) Sum() (coltype.Value, error) {
	switch {
	case t.Count == 0:
		return nil, nil
	case t.Exact:
		return t.exactSum()
	}
	return t.rounded + t.lost, CheckFinite(t.rounded + t.lost)
}

// Average returns NULL if there are no terms.
func (t *Total) Average() (coltype.Value, error) {
	switch {
	case t.Count == 0:
		return nil, nil
	case t.Exact:
		sum, err := t.exactSum()
		return exactAverage(sum, t.Count), err
	}
	average := (t.rounded + t.lost) / float64(t.Count)
	return average, CheckFinite(average)
}

func (t *Total) exactSum() (sum *apd.Decimal, err error) {
	var whole, low apd.BigInt
	whole.Lsh(whole.SetInt64(int64(t.high)), 64).Add(&whole, low.SetUint64(t.low))
	if sum = apd.NewWithBigInt(&whole, -int32(t.Scale)); t.decimals != nil {
		_, err = apd.BaseContext.Add(sum, sum, t.decimals)
	}
	return sum, err
}

// CheckFinite refuses a sum that has left the range of a DOUBLE.
func CheckFinite(x float64) error {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return sqlerr.New(sqlerr.ValueOutOfRange, "DOUBLE value is out of range in a sum")
	}
	return nil
}

// exactAverage divides to four more places than the sum has, rounding halves away from zero.
func exactAverage(sum *apd.Decimal, count int64) *apd.Decimal {
	average := &apd.Decimal{Exponent: max(min(sum.Exponent, 0)-AverageDigits, -types.DecimalTypeMaxScale)}
	shift := int64(sum.Exponent - average.Exponent)
	var dividend, divisor, scale, rest apd.BigInt
	dividend.Set(&sum.Coeff)
	divisor.SetInt64(count)
	scale.Exp(apd.NewBigInt(10), apd.NewBigInt(max(shift, -shift)), nil)
	if shift >= 0 {
		dividend.Mul(&dividend, &scale)
	} else {
		divisor.Mul(&divisor, &scale)
	}
	average.Coeff.QuoRem(&dividend, &divisor, &rest)
	if rest.Lsh(&rest, 1).Cmp(&divisor) >= 0 {
		average.Coeff.Add(&average.Coeff, apd.NewBigInt(1))
	}
	average.Negative = sum.Negative && average.Coeff.Sign() != 0
	return average
}
