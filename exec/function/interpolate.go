package function

import (
	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Interpolate returns the number that lies part of the way, out of whole, from a to b. What is not a number gives NULL.
func Interpolate(t sql.Type, a, b Value, part, whole int64) Value {
	const digits = 80
	if !types.IsInteger(t) && !types.IsFloat(t) && !types.IsDecimal(t) {
		return nil
	}
	from, fromErr := types.InternalDecimalType.ConvertToDecimal(a)
	to, toErr := types.InternalDecimalType.ConvertToDecimal(b)
	if fromErr != nil || toErr != nil {
		return nil
	}
	between, arithmetic := new(apd.Decimal), apd.MakeErrDecimal(apd.BaseContext.WithPrecision(digits))
	arithmetic.Mul(between, arithmetic.Sub(between, to, from), apd.New(part, 0))
	arithmetic.Add(between, arithmetic.Quo(between, between, apd.New(whole, 0)), from)
	if x, err := between.Float64(); types.IsFloat(t) && err == nil {
		return x
	}
	if types.IsInteger(t) {
		arithmetic.RoundToIntegralValue(between, between)
	}
	return between
}
