package function

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine's versions keep the argument's type where the result does not fit
// it, and give Inf and NaN.
var numberFunctions = []definition{
	{"ROUND", 1, 2, rounder(apd.RoundHalfUp, math.RoundToEven), nullIfArgIs, nil},
	{"TRUNCATE", 2, 2, rounder(apd.RoundDown, math.Trunc), nullIfArgIs, nil},
	{"CEIL", 1, 1, toWholeNumber(apd.RoundCeiling, math.Ceil), nullIfArgIs, nil},
	{"CEILING", 1, 1, toWholeNumber(apd.RoundCeiling, math.Ceil), nullIfArgIs, spelledAs("CEIL")},
	{"ABS", 1, 1, bindAbs, nullIfArgIs, nil},
	{"SIGN", 1, 1, returns(types.Int64, sign), nullIfArgIs, nil},
	{"BIT_COUNT", 1, 1, returns(types.Int64, bitCount), nullIfArgIs, nil},
	{"MOD", 2, 2, bindRemainder, 0, nil},
	{"POW", 2, 2, returns(types.Float64, power), 0, nil},
	{"POWER", 2, 2, returns(types.Float64, power), 0, spelledAs("POW")},
	{"LOG", 1, 2, returns(types.Float64, logarithm), 0, nil},
	{"PI", 0, 0, returns(types.Float64, func(*operands) Value { return math.Pi }), neverNull, nil},
	{"EXP", 1, 1, returns(types.Float64, func(a *operands) Value { return a.asDouble(math.Exp(a.float(0))) }), 0, nil},
}

var (
	floor         = definition{"FLOOR", 1, 1, toWholeNumber(apd.RoundFloor, math.Floor), nullIfArgIs, nil}
	floorFunction = define("FLOOR", 1, 1, func(ctx *sql.Context, c call) (sql.Expression, error) {
		if q, ok := c.args[0].(*scalar); ok && q.def == operators["/"] && isEpochStep(q.args[0], q.args[1]) {
			return operators["div"].apply(ctx, q.args...) // the same, as neither is negative
		}
		return floor.apply(ctx, c.args...)
	})
)

// isEpochStep reports whether a division is UNIX_TIMESTAMP(x) by a positive
// integer.
func isEpochStep(dividend, divisor sql.Expression) bool {
	f, isCall := dividend.(*scalar)
	if !isCall || f.name != "UNIX_TIMESTAMP" {
		return false
	}
	literal, isLiteral := LiteralOf(divisor)
	if !isLiteral {
		return false
	}
	n, isWhole := wholeOf(literal.Val)
	return isWhole && n.clamped() > 0 && n.fitsSigned()
}

// rounder binds a function of a number and how many of its places to keep.
func rounder(ofDecimals apd.Rounder, ofFloats func(float64) float64) binder {
	const mostPlaces = 100 // further ones change nothing
	places := func(a *operands) int64 { return max(min(a.integerOr(1, 0), mostPlaces), -mostPlaces) }
	return func(s *signature) (sql.Type, evaluator) {
		switch class := s.numberClass(0); class {
		case approximate:
			return types.Float64, func(a *operands) Value { return a.asDouble(roundFloat(a.float(0), a.integerOr(1, 0), ofFloats)) }
		case exact:
			rounded := s.roundedShape()
			return rounded.decimalType(), func(a *operands) Value {
				return rescale(a.decimal(0), min(places(a), int64(rounded.scale)), ofDecimals)
			}
		default:
			return integerType(class), func(a *operands) Value {
				n, fits := wholeOfDecimal(rescale(a.whole(0).decimal(), min(places(a), 0), ofDecimals))
				return a.asInteger(n, fits, class)
			}
		}
	}
}

func (s *signature) roundedShape() shape {
	x := s.shape(0)
	if len(s.args) == 1 {
		return shape{x.whole + 1, 0}
	}
	if places, known := s.constantInteger(1); known {
		return shape{x.whole + 1, int(max(min(places, int64(x.scale)), 0))}
	}
	return shape{x.whole + 1, x.scale}
}

func roundFloat(x float64, places int64, round func(float64) float64) float64 {
	const beyondDouble = 400
	step := math.Pow10(int(min(signedWhole(places).size, beyondDouble)))
	switch {
	case places < 0 && math.IsInf(step, 0):
		return 0
	case places < 0:
		return round(x/step) * step
	case math.IsInf(step, 0) || math.IsInf(x*step, 0):
		return x
	}
	return round(x*step) / step
}

func toWholeNumber(ofDecimals apd.Rounder, ofFloats func(float64) float64) binder {
	const bigintDigits = 18
	return func(s *signature) (sql.Type, evaluator) {
		switch class := s.numberClass(0); {
		case class == approximate:
			return types.Float64, func(a *operands) Value { return ofFloats(a.float(0)) }
		case class == exact && s.shape(0).whole >= bigintDigits:
			return shape{s.shape(0).whole + 1, 0}.decimalType(), func(a *operands) Value { return rescale(a.decimal(0), 0, ofDecimals) }
		case class == exact:
			return types.Int64, func(a *operands) Value { return scaled(a.decimal(0), 0, ofDecimals) }
		default:
			return integerType(class), func(a *operands) Value { return a.asInteger(a.whole(0), true, class) }
		}
	}
}

func bindAbs(s *signature) (sql.Type, evaluator) {
	return unary{
		wholes:   func(n whole) whole { return whole{size: n.size} },
		decimals: func(d *apd.Decimal) *apd.Decimal { return new(apd.Decimal).Abs(d) },
		floats:   math.Abs,
	}.bindAs(s, s.numberClass(0))
}

func sign(a *operands) Value {
	x := a.float(0)
	return truth(x > 0) - truth(x < 0)
}

func power(a *operands) Value { return a.asDouble(math.Pow(a.float(0), a.float(1))) }

// logarithm is exact for a whole power of its base.
func logarithm(a *operands) Value {
	const invalidLogarithm sqlerr.Code = 3020
	base, x := math.E, a.float(a.count()-1)
	if a.count() == 2 {
		base = a.float(0)
	}
	if x <= 0 || base <= 0 || base == 1 {
		return a.reject(invalidLogarithm, "Invalid argument for logarithm")
	}
	result := math.Log(x) / math.Log(base)
	if whole := math.Round(result); math.Pow(base, whole) == x {
		return whole
	}
	return result
}

func bitCount(a *operands) Value {
	v := a.numeric(0)
	data, isBinary := v.([]byte)
	if !isBinary {
		return int64(bits.OnesCount64(convert(a, 0, v, toWhole).bits()))
	}
	var count int64
	for _, b := range data {
		count += int64(bits.OnesCount8(b))
	}
	return count
}
