package aggregate

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func bindTotal(ctx *sql.Context, f *Function) (err error) {
	if f.Args[0], err = function.AsNumber(ctx, f.Args[0]); err != nil {
		return err
	}
	averages, t := f.Name == "AVG", f.Args[0].Type(ctx)
	if types.IsFloat(t) {
		f.Type, f.New = types.Float64, func([]*vector.Type) State { return &floatTotal{averages: averages} }
		return nil
	}
	digits, scale := 20, 0
	if t, ok := t.(sql.DecimalType); ok {
		digits, scale = int(t.Precision()), int(t.Scale())
	}
	const roomForSum = 22
	if digits += roomForSum; averages {
		digits, scale = digits-roomForSum+function.DivisionDigits, scale+function.DivisionDigits
	}
	f.Type = types.MustCreateDecimalType(uint8(min(digits, types.DecimalTypeMaxPrecision)), uint8(min(scale, types.DecimalTypeMaxScale)))
	f.New = func(args []*vector.Type) State { return &exactTotal{averages: averages, scale: args[0].Scale} }
	return nil
}

// floatSum keeps what each addition rounds away (Neumaier's method), so that it hardly depends on the order of its terms.
type floatSum struct {
	count         int64
	rounded, lost float64
}

func (s floatSum) plus(x float64) floatSum {
	sum := s.rounded + x
	kept := sum - s.rounded
	return floatSum{s.count, sum, s.lost + ((s.rounded - (sum - kept)) + (x - kept))}
}

func (s *floatSum) add(x float64) { *s = s.plus(x) }

func (s *floatSum) merge(later floatSum) {
	s.add(later.rounded)
	s.count, s.lost = s.count+later.count, s.lost+later.lost
}

type floatTotal struct {
	each[floatSum]
	averages bool
}

func (t *floatTotal) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	nulls, terms := args[0].Nulls, args[0].Ints
	for i, row := range rows {
		if !nulls[row] {
			s := &t.of[groups[i]]
			s.add(math.Float64frombits(uint64(terms[row])))
			s.count++
		}
	}
	return nil
}

func (t *floatTotal) AddRuns(args []*vector.Vector, rows []int32, groups vector.Numbered) {
	terms := args[0].Ints
	for group, own := range runs(rows, groups) {
		s := t.of[group]
		for _, row := range own {
			s = s.plus(asFloat(terms[row]))
		}
		s.count += int64(len(own))
		t.of[group] = s
	}
}

func (t *floatTotal) Remove(args []*vector.Vector, row int32) error {
	if s := &t.of[0]; !args[0].Nulls[row] {
		s.add(-args[0].Float(int(row)))
		if s.count--; s.count == 0 {
			*s = floatSum{}
		}
	}
	return nil
}

func (t *floatTotal) Merge(other State, groups []int32) error {
	for i, later := range like(t, other).of {
		t.of[groups[i]].merge(later)
	}
	return nil
}

func (t *floatTotal) Result(_ *sql.Context, group int, out *vector.Vector, row int) error {
	s := t.of[group]
	if out.SetNull(row); s.count == 0 {
		return nil
	}
	result := s.rounded + s.lost
	if t.averages {
		result /= float64(s.count)
	}
	return setFinite(out, row, result)
}

func setFinite(out *vector.Vector, row int, x float64) error {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return sqlerr.New(sqlerr.ValueOutOfRange, "DOUBLE value is out of range in a sum")
	}
	out.SetInt(row, vector.FloatBits(x))
	return nil
}

func (t *floatTotal) Size() int64 { return 24 * int64(cap(t.of)) }

// exactSum is in 128 bits, of units of the last place.
type exactSum struct {
	count     int64
	low, high uint64
}

func (s *exactSum) add(low, high uint64) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, low, 0)
	s.high += high + carry
}

type exactTotal struct {
	each[exactSum]
	averages bool
	scale    int32
	rest     map[int32]*apd.Decimal // the sums of terms that are too long for that
}

func (t *exactTotal) Resize(groups int) {
	if t.each.Resize(groups); groups == 0 {
		t.rest = nil
	}
}

func (t *exactTotal) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) (err error) {
	v, signs := args[0], signsOf(args[0])
	plain, nulls, terms := v.IsPlain(), v.Nulls, v.Ints
	for i, row := range rows {
		if nulls[row] {
			continue
		}
		s := &t.of[groups[i]]
		if s.count++; plain || v.Values[row] == nil {
			s.add(uint64(terms[row]), uint64(terms[row]>>63)&signs)
		} else if d, ok := v.Values[row].(*apd.Decimal); ok {
			err = cmp.Or(err, t.addRest(groups[i], d))
		}
	}
	return err
}

func (t *exactTotal) AddRuns(args []*vector.Vector, rows []int32, groups vector.Numbered) {
	terms, signs := args[0].Ints, signsOf(args[0])
	for group, own := range runs(rows, groups) {
		var low, high, carry uint64
		for _, row := range own {
			low, carry = bits.Add64(low, uint64(terms[row]), 0)
			high += carry + uint64(terms[row]>>63)&signs
		}
		t.of[group].add(low, high)
		t.of[group].count += int64(len(own))
	}
}

// signsOf returns the bits to which a term's sign extends.
func signsOf(v *vector.Vector) uint64 {
	if v.Kind == vector.Uint {
		return 0
	}
	return math.MaxUint64
}

func (t *exactTotal) addRest(group int32, d *apd.Decimal) error {
	if t.rest == nil {
		t.rest = map[int32]*apd.Decimal{}
	}
	if t.rest[group] == nil {
		t.rest[group] = new(apd.Decimal)
	}
	_, err := apd.BaseContext.Add(t.rest[group], t.rest[group], d)
	return err
}

func (t *exactTotal) Remove(args []*vector.Vector, row int32) error {
	v, s := args[0], &t.of[0]
	if v.Nulls[row] {
		return nil
	}
	if s.count--; !v.IsPlain() {
		if d, ok := v.Values[row].(*apd.Decimal); ok {
			return t.addRest(0, new(apd.Decimal).Neg(d))
		}
	}
	var borrow uint64
	if s.low, borrow = bits.Sub64(s.low, uint64(v.Ints[row]), 0); v.Kind != vector.Uint {
		s.high -= uint64(v.Ints[row] >> 63)
	}
	s.high -= borrow
	return nil
}

func (t *exactTotal) Merge(other State, groups []int32) (err error) {
	for i, later := range like(t, other).of {
		t.of[groups[i]].add(later.low, later.high)
		t.of[groups[i]].count += later.count
	}
	for i, d := range like(t, other).rest {
		err = cmp.Or(err, t.addRest(groups[i], d))
	}
	return err
}

func (t *exactTotal) Result(ctx *sql.Context, group int, out *vector.Vector, row int) error {
	s, rest := t.of[group], t.rest[int32(group)]
	if out.SetNull(row); s.count == 0 {
		return nil
	}
	if n := int64(s.low); rest == nil && int64(s.high) == n>>63 && n != math.MinInt64 {
		const shift, limit = 10_000, math.MaxInt64 / 20_001
		if !t.averages {
			out.SetInt(row, n)
			return nil
		}
		if out.Scale == t.scale+function.DivisionDigits && n < limit && n > -limit && s.count < limit {
			out.SetInt(row, (2*shift*n+int64(cmp.Compare(n, 0))*s.count)/(2*s.count))
			return nil
		}
	}
	var whole, low apd.BigInt
	whole.Lsh(whole.SetInt64(int64(s.high)), 64).Add(&whole, low.SetUint64(s.low))
	sum := apd.NewWithBigInt(&whole, -t.scale)
	if rest != nil {
		if _, err := apd.BaseContext.Add(sum, sum, rest); err != nil {
			return err
		}
	}
	if t.averages {
		sum = coltype.Quantize(sum, min(sum.Exponent, -out.Scale)-1, apd.RoundDown) // one more place to round by
		sum.Coeff.Quo(&sum.Coeff, apd.NewBigInt(s.count))
	}
	return out.Set(ctx, row, coltype.Quantize(sum, -out.Scale, apd.RoundHalfUp))
}

func (t *exactTotal) Size() int64 { return 24*int64(cap(t.of)) + 96*int64(len(t.rest)) }
