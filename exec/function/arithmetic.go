package function

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine's integers wrap around where MySQL's fail, its decimal results
// have types too narrow to hold them, and it reads a time as a number wrongly.
var (
	operators = map[string]*definition{
		"+":   infix("+", nullIfArgIs, operation{addWholes, addDecimals, func(x, y float64) float64 { return x + y }, sumShape, false}.bind),
		"-":   infix("-", nullIfArgIs, bindSubtraction),
		"*":   infix("*", nullIfArgIs, operation{multiplyWholes, multiplyDecimals, func(x, y float64) float64 { return x * y }, productShape, false}.bind),
		"/":   infix("/", 0, bindDivision),
		"%":   infix("%", 0, bindRemainder),
		"div": infix("DIV", 0, bindIntegerDivision),
		"xor": exclusiveOr,
		"&":   bitwise("&", func(x, y uint64) uint64 { return x & y }),
		"|":   bitwise("|", func(x, y uint64) uint64 { return x | y }),
		"^":   bitwise("^", func(x, y uint64) uint64 { return x ^ y }),
		"<<":  bitwise("<<", func(x, y uint64) uint64 { return x << y }),
		">>":  bitwise(">>", func(x, y uint64) uint64 { return x >> y }),
	}
	negation = definition{"-", 1, 1, bindNegation, nullIfArgIs, func(args []string) string { return "-(" + args[0] + ")" }}
)

func infix(symbol string, traits trait, bind binder) *definition {
	return &definition{symbol, 2, 2, bind, traits, func(args []string) string { return "(" + args[0] + " " + symbol + " " + args[1] + ")" }}
}

func bitwise(symbol string, f func(x, y uint64) uint64) *definition {
	return infix(symbol, nullIfArgIs, returns(types.Uint64, func(a *operands) Value { return f(a.whole(0).bits(), a.whole(1).bits()) }))
}

// operation is an operator for each class of number.
type operation struct {
	wholes   func(x, y whole) (result whole, fits bool) // nil if integers give a DECIMAL
	decimals func(x, y *apd.Decimal) *apd.Decimal
	floats   func(x, y float64) float64
	shape    func(x, y shape) shape
	divides  bool
}

func (o operation) bind(s *signature) (sql.Type, evaluator) {
	return o.bindAs(s, max(s.numberClass(0), s.numberClass(1)))
}

func (o operation) bindAs(s *signature, class class) (sql.Type, evaluator) {
	switch {
	case class == approximate:
		return types.Float64, func(a *operands) Value {
			if x, y := a.float(0), a.float(1); a.canDivide(o.divides && y == 0) {
				return a.asDouble(o.floats(x, y))
			}
			return nil
		}
	case class == exact || o.wholes == nil:
		return o.shape(s.shape(0), s.shape(1)).decimalType(), func(a *operands) Value {
			if x, y := a.decimal(0), a.decimal(1); a.canDivide(o.divides && y.IsZero()) {
				return a.asDecimal(o.decimals(x, y))
			}
			return nil
		}
	}
	return integerType(class), func(a *operands) Value {
		if x, y := a.whole(0), a.whole(1); a.canDivide(o.divides && y.size == 0) {
			result, fits := o.wholes(x, y)
			return a.asInteger(result, fits, class)
		}
		return nil
	}
}

func (a *operands) canDivide(byZero bool) bool {
	if byZero {
		a.reject(divisionByZero, "Division by 0")
	}
	return !a.stopped()
}

func (a *operands) outOfRange(typeName string) Value {
	return a.fail(sqlerr.ValueOutOfRange, "%s value is out of range in '%.192s'", typeName, a.of)
}

func (a *operands) asDouble(x float64) Value {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return a.outOfRange("DOUBLE")
	}
	return x
}

func (a *operands) asDecimal(d *apd.Decimal) Value {
	const surelyFits = 200 // bits
	if (d.Coeff.BitLen() > surelyFits || d.Exponent > 0) && d.NumDigits()+int64(d.Exponent) > types.DecimalTypeMaxPrecision {
		return a.outOfRange("DECIMAL")
	}
	return d
}

func (a *operands) asInteger(n whole, fits bool, class class) Value {
	switch {
	case class == unsigned && fits && (!n.negative || n.size == 0):
		return n.size
	case class == unsigned:
		return a.outOfRange("BIGINT UNSIGNED")
	case fits && n.fitsSigned():
		return n.clamped()
	}
	return a.outOfRange("BIGINT")
}

func addWholes(x, y whole) (whole, bool) {
	switch {
	case x.negative == y.negative:
		sum, carry := bits.Add64(x.size, y.size, 0)
		return whole{sum, x.negative}, carry == 0
	case x.size >= y.size:
		return whole{x.size - y.size, x.negative}, true
	}
	return whole{y.size - x.size, y.negative}, true
}

func subtractWholes(x, y whole) (whole, bool) { return addWholes(x, whole{y.size, !y.negative}) }

func multiplyWholes(x, y whole) (whole, bool) {
	high, low := bits.Mul64(x.size, y.size)
	return whole{low, x.negative != y.negative}, high == 0
}

func scaleOf(d *apd.Decimal) int64 { return max(-int64(d.Exponent), 0) }

// aligned returns two decimals with the same scale.
func aligned(x, y *apd.Decimal) (*apd.Decimal, *apd.Decimal) {
	scale := max(scaleOf(x), scaleOf(y))
	return rescale(x, scale, apd.RoundDown), rescale(y, scale, apd.RoundDown)
}

func addDecimals(x, y *apd.Decimal) *apd.Decimal {
	x, y = aligned(x, y)
	sum := &apd.Decimal{Exponent: x.Exponent, Negative: x.Negative}
	if x.Negative == y.Negative {
		sum.Coeff.Add(&x.Coeff, &y.Coeff)
	} else if sum.Coeff.Sub(&x.Coeff, &y.Coeff).Sign() < 0 {
		sum.Coeff.Neg(&sum.Coeff)
		sum.Negative = y.Negative
	}
	return sum
}

func subtractDecimals(x, y *apd.Decimal) *apd.Decimal { return addDecimals(x, new(apd.Decimal).Neg(y)) }

func multiplyDecimals(x, y *apd.Decimal) *apd.Decimal {
	product := &apd.Decimal{Exponent: x.Exponent + y.Exponent, Negative: x.Negative != y.Negative}
	product.Coeff.Mul(&x.Coeff, &y.Coeff)
	return product
}

func bindSubtraction(s *signature) (sql.Type, evaluator) {
	class := max(s.numberClass(0), s.numberClass(1))
	if class == unsigned && sql.LoadSqlMode(s.ctx).ModeEnabled("NO_UNSIGNED_SUBTRACTION") {
		class = signed
	}
	return operation{subtractWholes, subtractDecimals, func(x, y float64) float64 { return x - y }, sumShape, false}.bindAs(s, class)
}

func bindDivision(s *signature) (sql.Type, evaluator) {
	scale := int64(s.shape(0).scale+DivisionDigits) + 1 // one more to round by
	return operation{
		decimals: func(x, y *apd.Decimal) *apd.Decimal { return quotient(x, y, scale) },
		floats:   func(x, y float64) float64 { return x / y },
		shape:    quotientShape, divides: true,
	}.bind(s)
}

// quotient cuts x/y off after so many digits.
func quotient(x, y *apd.Decimal, scale int64) *apd.Decimal {
	x, y = aligned(x, y)
	q := &apd.Decimal{Exponent: int32(-scale), Negative: x.Negative != y.Negative}
	q.Coeff.Quo(q.Coeff.Mul(&x.Coeff, powerOfTen(scale)), &y.Coeff)
	return q
}

func bindRemainder(s *signature) (sql.Type, evaluator) {
	class := max(s.numberClass(0), s.numberClass(1))
	if class == unsigned {
		class = s.numberClass(0) // the result has the dividend's sign
	}
	return operation{
		wholes: func(x, y whole) (whole, bool) { return whole{x.size % y.size, x.negative}, true },
		decimals: func(x, y *apd.Decimal) *apd.Decimal {
			return subtractDecimals(x, multiplyDecimals(quotient(x, y, 0), y))
		},
		floats: math.Mod, shape: shape.union, divides: true,
	}.bindAs(s, class)
}

func bindIntegerDivision(s *signature) (sql.Type, evaluator) {
	if x, y := s.numberClass(0), s.numberClass(1); max(x, y) <= unsigned {
		divide := func(x, y whole) (whole, bool) { return whole{x.size / y.size, x.negative != y.negative}, true }
		return operation{wholes: divide, divides: true}.bind(s)
	}
	class := signed
	if s.numberClass(0) == unsigned || s.numberClass(1) == unsigned {
		class = unsigned
	}
	return integerType(class), func(a *operands) Value {
		if x, y := a.decimal(0), a.decimal(1); a.canDivide(y.IsZero()) {
			n, fits := wholeOfDecimal(quotient(x, y, 0))
			return a.asInteger(n, fits, class)
		}
		return nil
	}
}

func bindNegation(s *signature) (sql.Type, evaluator) {
	if n, isConstant := s.constantInteger(0); isConstant && n == math.MinInt64 && s.class(0) == signed {
		return s.shape(0).decimalType(), func(a *operands) Value { return new(apd.Decimal).Neg(a.decimal(0)) }
	}
	return unary{
		wholes:   func(n whole) whole { return whole{n.size, !n.negative} },
		decimals: func(d *apd.Decimal) *apd.Decimal { return new(apd.Decimal).Neg(d) },
		floats:   func(x float64) float64 { return -x },
	}.bindAs(s, signed)
}

// unary is a function that keeps the class of a number.
type unary struct {
	wholes   func(whole) whole
	decimals func(*apd.Decimal) *apd.Decimal
	floats   func(float64) float64
}

func (u unary) bindAs(s *signature, ofIntegers class) (sql.Type, evaluator) {
	switch s.numberClass(0) {
	case approximate:
		return types.Float64, func(a *operands) Value { return u.floats(a.float(0)) }
	case exact:
		return s.shape(0).decimalType(), func(a *operands) Value { return u.decimals(a.decimal(0)) }
	}
	return integerType(ofIntegers), func(a *operands) Value { return a.asInteger(u.wholes(a.whole(0)), true, ofIntegers) }
}
