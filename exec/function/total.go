package function

import (
	"math"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// averageDigits is MySQL's div_precision_increment.
const averageDigits = 4

// FloatSum is a sum that keeps what each addition rounds away (Neumaier's
// method), so that it hardly depends on the order of its terms.
type FloatSum struct{ Rounded, Lost float64 }

// Add adds a term.
func (s *FloatSum) Add(x float64) {
	sum := s.Rounded + x
	kept := sum - s.Rounded
	s.Lost += (s.Rounded - (sum - kept)) + (x - kept)
	s.Rounded = sum
}

// Total is the state of a SUM or an AVG.
type Total struct {
	Exact   bool // whether Decimal or Float holds the sum
	Count   int64
	Decimal apd.Decimal
	Float   FloatSum
}

// Add adds one of the engine's values, unless it is NULL.
func (t *Total) Add(ctx *sql.Context, v Value) error {
	if v == nil {
		return nil
	}
	t.Count++
	if !t.Exact {
		x, ok := v.(float64)
		if !ok {
			converted, _, err := types.ConvertOrTruncate(ctx, v, types.Float64)
			if err != nil {
				return err
			}
			x, _ = converted.(float64)
		}
		t.Float.Add(x)
		return nil
	}
	d, ok := v.(*apd.Decimal)
	if !ok {
		var err error
		if d, err = types.InternalDecimalType.ConvertToDecimal(v); err != nil {
			return err
		}
	}
	return t.AddDecimal(d)
}

// AddDecimal adds to an exact sum, and not to the count.
func (t *Total) AddDecimal(d *apd.Decimal) error {
	_, err := apd.BaseContext.Add(&t.Decimal, &t.Decimal, d)
	return err
}

// Result returns the SUM or the AVG.
func (t *Total) Result(kind AggregateKind) (Value, error) {
	switch {
	case t.Count == 0:
		return nil, nil
	case t.Exact && kind == Sum:
		return new(apd.Decimal).Set(&t.Decimal), nil
	case t.Exact:
		return t.exactAverage(), nil
	}
	sum := t.Float.Rounded + t.Float.Lost
	if kind == Avg {
		sum /= float64(t.Count)
	}
	return sum, checkTotal(sum)
}

func checkTotal(x float64) error {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return sqlerr.New(sqlerr.ValueOutOfRange, "DOUBLE value is out of range in a sum")
	}
	return nil
}

// exactAverage divides to four more places than the sum has, rounding halves away from zero.
func (t *Total) exactAverage() *apd.Decimal {
	average := &apd.Decimal{Exponent: max(min(t.Decimal.Exponent, 0)-averageDigits, -types.DecimalTypeMaxScale)}
	shift := int64(t.Decimal.Exponent - average.Exponent)
	var dividend, divisor, scale, rest apd.BigInt
	dividend.Set(&t.Decimal.Coeff)
	divisor.SetInt64(t.Count)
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
	average.Negative = t.Decimal.Negative && average.Coeff.Sign() != 0
	return average
}

// totalBuffer is the SUM or AVG of one group.
type totalBuffer struct {
	arg   sql.Expression
	kind  AggregateKind
	total Total
}

func (b *totalBuffer) Update(ctx *sql.Context, row sql.Row) error {
	v, err := b.arg.Eval(ctx, row)
	if err != nil {
		return err
	}
	return b.total.Add(ctx, v)
}

func (b *totalBuffer) Eval(*sql.Context) (Value, error) { return b.total.Result(b.kind) }
func (b *totalBuffer) Dispose(ctx *sql.Context)         { expression.Dispose(ctx, b.arg) }
