package run

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
)

var powersOfTen = func() (powers [19]int64) {
	for n := range powers {
		powers[n] = int64(math.Pow10(n))
	}
	return powers
}()

// times reports false for a product that a vector cannot hold.
func times(x, y int64) (int64, bool) {
	if x == int64(int32(x)) && y == int64(int32(y)) {
		return x * y, true
	}
	high, low := bits.Mul64(size(x), size(y))
	return x * y, high == 0 && low <= math.MaxInt64
}

func size(n int64) uint64 { return uint64(max(n, -n)) }

func isExact(t *vector.Type) bool {
	return t.Kind == vector.Decimal || t.Kind == vector.Int && t.IsInteger()
}

// widened returns the kernel of e as a type that holds its values, or nil if that takes more than a multiplication.
func (l *layout) widened(e sql.Expression, to *vector.Type) kernel {
	from, out := l.typeOf(e.Type(l.ctx)), vector.New(to)
	shift := to.Scale - from.Scale
	toFloat := to.SQL == types.Float64 && isExact(from) && from.Scale < int32(len(powersOfTen))
	switch {
	case from.SQL == types.Null:
		return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
			out.Reset(b.Len)
			for _, row := range rows {
				out.Nulls[row] = true
			}
			return out, nil
		}
	case from.Kind == to.Kind && shift == 0 && (from.Kind >= vector.Float && from.Kind != vector.Boxed || from.IsInteger() && to.IsInteger()):
		return retyped(l.kernelOf(e), to)
	case !toFloat && (to.Kind != vector.Decimal || !isExact(from) || shift < 0 || shift >= int32(len(powersOfTen))):
		return nil
	}
	if function.IsConstant(e) {
		return l.spread(true, to, scaled(l.kernelOf(e), from, out, toFloat))
	}
	return scaled(l.kernelOf(e), from, out, toFloat)
}

func scaled(input kernel, from *vector.Type, out *vector.Vector, toFloat bool) kernel {
	shift := out.Scale - from.Scale
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		v, err := input(b, rows)
		if err != nil || !v.IsPlain() {
			return nil, cmp.Or(err, errUnusual)
		}
		out.Reset(b.Len)
		for _, row := range rows {
			var fits bool
			n := v.Ints[row]
			if toFloat && from.Scale == 0 {
				out.Ints[row], fits = vector.FloatBits(float64(n)), true
			} else if toFloat {
				out.Ints[row], fits = vector.FloatBits(float64(n)/float64(powersOfTen[from.Scale])), size(n) < 1<<53
			} else {
				out.Ints[row], fits = times(n, powersOfTen[shift])
			}
			if out.Nulls[row] = v.Nulls[row]; !fits && !v.Nulls[row] {
				return nil, errUnusual
			}
		}
		return out, nil
	}
}

func retyped(input kernel, to *vector.Type) kernel {
	if input == nil {
		return nil
	}
	var out vector.Vector
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		v, err := input(b, rows)
		if err == nil {
			out = *v
			out.Type = to
		}
		return &out, err
	}
}

// operation sets some rows of out, none of whose operands is NULL, and reports whether all results were usual.
type operation func(out, x, y []int64, rows []int32) bool

func (l *layout) arithmetic(symbol string, args []sql.Expression, t *vector.Type) kernel {
	if len(args) != 2 {
		return nil
	}
	operands := [2]*vector.Type{t, t}
	left, right := l.typeOf(args[0].Type(l.ctx)), l.typeOf(args[1].Type(l.ctx))
	var apply operation
	switch {
	case t.Kind == vector.Float:
		apply = floatOperations[symbol]
	case !isExact(t) || !isExact(left) || !isExact(right):
	case symbol == "+" || symbol == "-" || t.Kind == vector.Int && left.Kind == vector.Int && right.Kind == vector.Int:
		apply = exactOperations[symbol]
	case symbol == "*" && t.Scale == left.Scale+right.Scale:
		apply, operands = multiply, [2]*vector.Type{left, right}
	case symbol == "/" && t.Scale-left.Scale+right.Scale < int32(len(powersOfTen)) && t.Scale > left.Scale:
		apply, operands = quotients(powersOfTen[t.Scale-left.Scale+right.Scale]), [2]*vector.Type{left, right}
	}
	if apply == nil {
		return nil
	}
	first, second := l.widened(args[0], operands[0]), l.widened(args[1], operands[1])
	if first == nil || second == nil {
		return nil
	}
	return binary(first, second, t, func(out, x, y *vector.Vector, rows []int32) bool {
		return x.IsPlain() && y.IsPlain() && apply(out.Ints, x.Ints, y.Ints, rows)
	})
}

func (l *layout) absolute(e sql.Expression, t *vector.Type) kernel {
	input := l.allWidened([]sql.Expression{e}, t)
	if input == nil {
		return nil
	}
	return unary(input[0], t, func(out []int64, v *vector.Vector, rows []int32) error {
		for _, row := range rows {
			if out[row] = max(v.Ints[row], -v.Ints[row]); t.Kind == vector.Float {
				out[row] = v.Ints[row] & math.MaxInt64
			} else if out[row] < 0 {
				return errUnusual
			}
		}
		return nil
	})
}

// binary is a function that is NULL if an argument is. The second is not evaluated where the first is NULL.
func binary(first, second kernel, t *vector.Type, apply func(out, x, y *vector.Vector, rows []int32) bool) kernel {
	out := vector.New(t)
	var buffer []int32
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		out.Reset(b.Len)
		x, err := first(b, rows)
		if err != nil {
			return nil, err
		}
		rows = known(&buffer, x, rows, out)
		y, err := second(b, rows)
		if err != nil {
			return nil, err
		}
		if !apply(out, x, y, known(&buffer, y, rows, out)) {
			return nil, errUnusual
		}
		return out, nil
	}
}

// known makes out NULL in those of some rows where v is, and returns the others. They may be in buffer already.
func known(buffer *[]int32, v *vector.Vector, rows []int32, out *vector.Vector) []int32 {
	if len(rows) == 0 {
		return rows
	}
	if first, end := rows[0], rows[len(rows)-1]+1; !v.HasNull(rows) && (len(rows) == int(end-first) || !out.HasNull(rows)) {
		clear(out.Nulls[first:end])
		return rows
	}
	kept := (*buffer)[:0]
	for _, row := range rows {
		if out.Nulls[row] = v.Nulls[row]; !v.Nulls[row] {
			kept = append(kept, row)
		}
	}
	*buffer = kept
	return kept
}

var exactOperations = map[string]operation{
	"+": func(out, x, y []int64, rows []int32) bool {
		var overflow int64
		for _, i := range rows {
			sum := x[i] + y[i]
			out[i], overflow = sum, overflow|(x[i]^sum)&(y[i]^sum)|(sum&^(sum-1))
		}
		return overflow >= 0
	},
	"-": func(out, x, y []int64, rows []int32) bool {
		var overflow int64
		for _, i := range rows {
			rest := x[i] - y[i]
			out[i], overflow = rest, overflow|(x[i]^y[i])&(x[i]^rest)|(rest&^(rest-1))
		}
		return overflow >= 0
	},
	"*":   multiply,
	"div": dividing(func(x, y int64) int64 { return x / y }),
	"%":   dividing(func(x, y int64) int64 { return x % y }),
}

func multiply(out, x, y []int64, rows []int32) (fits bool) {
	for _, i := range rows {
		if out[i], fits = times(x[i], y[i]); !fits {
			return false
		}
	}
	return true
}

func dividing(by func(x, y int64) int64) operation {
	return func(out, x, y []int64, rows []int32) bool {
		for _, i := range rows {
			if y[i] <= 0 {
				return false
			}
			out[i] = by(x[i], y[i])
		}
		return true
	}
}

// quotients rounds halves away from zero.
func quotients(shift int64) operation {
	return func(out, x, y []int64, rows []int32) bool {
		for _, i := range rows {
			dividend, fits := times(x[i], shift)
			if !fits || y[i] <= 0 {
				return false
			}
			if out[i] = dividend / y[i]; 2*size(dividend%y[i]) >= uint64(y[i]) {
				out[i] += dividend>>63 | 1
			}
		}
		return true
	}
}

// finite reports whether some rows are.
func finite(out []int64, rows []int32) bool {
	const exponent = 0x7ff << 52
	var carried int64
	for _, i := range rows {
		carried |= out[i]&exponent + 1<<52
	}
	return carried >= 0
}

func asFloat(bits int64) float64 { return math.Float64frombits(uint64(bits)) }

var floatOperations = map[string]operation{
	"+": func(out, x, y []int64, rows []int32) bool {
		for _, i := range rows {
			out[i] = vector.FloatBits(asFloat(x[i]) + asFloat(y[i]))
		}
		return finite(out, rows)
	},
	"-": func(out, x, y []int64, rows []int32) bool {
		for _, i := range rows {
			out[i] = vector.FloatBits(asFloat(x[i]) - asFloat(y[i]))
		}
		return finite(out, rows)
	},
	"*": func(out, x, y []int64, rows []int32) bool {
		for _, i := range rows {
			out[i] = vector.FloatBits(asFloat(x[i]) * asFloat(y[i]))
		}
		return finite(out, rows)
	},
	"/": func(out, x, y []int64, rows []int32) bool {
		for _, i := range rows {
			out[i] = vector.FloatBits(asFloat(x[i]) / asFloat(y[i]))
		}
		return finite(out, rows)
	},
}
