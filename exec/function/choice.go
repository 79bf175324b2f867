package function

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// The engine gives these a type that need not hold every branch, so that digits
// and fractions are lost. Its GREATEST and LEAST compute in floating point, and
// its FIELD ignores case.
var choiceFunctions = []definition{
	{"COALESCE", 1, many, bindCoalesce, nullIfAllAre, nil},
	{"IFNULL", 2, 2, bindCoalesce, nullIfAllAre, nil},
	{"IF", 3, 3, bindSearchedCase, nullIfArgIs, nil},
	{"NULLIF", 2, 2, bindNullIf, 0, nil},
	{"FIELD", 2, many, bindField, neverNull, nil},
	{"GREATEST", 2, many, extreme(1), 0, nil},
	{"LEAST", 2, many, extreme(-1), 0, nil},
}

// The arguments of a CASE are its subject if it has one, each WHEN and THEN, and the ELSE.
var (
	searchedCase = definition{"CASE", 3, many, bindSearchedCase, 0, spellCase}
	simpleCase   = definition{"CASE", 4, many, bindSimpleCase, 0, spellCase}
)

func newCase(ctx *sql.Context, e *expression.Case) (sql.Expression, error) {
	if e.Else == nil {
		return Case(ctx, append(e.Children(), expression.NewLiteral(nil, types.Null))...)
	}
	return Case(ctx, e.Children()...)
}

func spellCase(args []string) string {
	words := []string{"CASE"}
	if len(args)%2 == 0 {
		words, args = append(words, args[0]), args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		words = append(words, "WHEN", args[0], "THEN", args[1])
	}
	return strings.Join(append(words, "ELSE", args[0], "END"), " ")
}

func bindSearchedCase(s *signature) (sql.Type, evaluator) {
	return s.branches(0, func(a *operands, _ Value, when int) bool { return a.holds(when) })
}

func bindSimpleCase(s *signature) (sql.Type, evaluator) {
	orders := make([]order, len(s.args))
	for when := 1; when+1 < len(s.args); when += 2 {
		orders[when] = s.order(when)
	}
	return s.branches(1, func(a *operands, subject Value, when int) bool {
		return orders[when].equal(a, subject, a.optional(when))
	})
}

// branches binds a CASE whose first WHEN is that argument.
func (s *signature) branches(first int, matches func(a *operands, subject Value, when int) bool) (sql.Type, evaluator) {
	otherwise := len(s.args) - 1
	var results []int
	for then := first + 1; then < otherwise; then += 2 {
		results = append(results, then)
	}
	t, coerce := s.commonType(append(slices.Clip(results), otherwise))
	return t, func(a *operands) Value {
		var subject Value
		if first > 0 {
			subject = a.optional(0)
		}
		for _, then := range results {
			if matches(a, subject, then-1) {
				return coerce(a, then, a.value(then))
			}
		}
		return coerce(a, otherwise, a.value(otherwise))
	}
}

// holds reports whether an argument is true: neither NULL nor zero.
func (a *operands) holds(i int) bool {
	v := a.optional(i)
	if holds, ok := v.(bool); ok {
		return holds
	}
	return convert(a, i, v, toFloat) != 0
}

func (s *signature) all() []int {
	indexes := make([]int, len(s.args))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func bindCoalesce(s *signature) (sql.Type, evaluator) {
	t, coerce := s.commonType(s.all())
	return t, func(a *operands) Value {
		for i := range a.count() {
			if v := a.optional(i); v != nil {
				return coerce(a, i, v)
			}
		}
		return nil
	}
}

func bindNullIf(s *signature) (sql.Type, evaluator) {
	t, coerce := s.commonType([]int{0})
	o := s.order(1)
	return t, func(a *operands) Value {
		if v := a.value(0); !o.equal(a, v, a.optional(1)) {
			return coerce(a, 0, v)
		}
		return nil
	}
}

func bindField(s *signature) (sql.Type, evaluator) {
	var orders []order
	for i := 1; i < len(s.args); i++ {
		orders = append(orders, s.order(i))
	}
	return types.Int64, func(a *operands) Value {
		wanted := a.optional(0)
		return int64(1 + slices.IndexFunc(orders, func(o order) bool { return o.equal(a, wanted, a.optional(o.other)) }))
	}
}

func extreme(sign int) binder {
	return func(s *signature) (sql.Type, evaluator) {
		t, coerce := s.commonType(s.all())
		compare, finish := orderOfType(t), func(v Value) Value { return v }
		if times, ok := s.datesAmongText(t); ok {
			compare, coerce = orderOfType(times), coercionTo(times)
			finish = func(v Value) Value { wall, _ := v.(time.Time); return wallText(wall, times) }
		}
		margin := 1
		if sign > 0 && types.IsText(t) { // of texts that are equal, MySQL's greatest is the last
			margin = 0
		}
		return t, func(a *operands) Value {
			best := coerce(a, 0, a.value(0))
			for i := 1; i < a.count(); i++ {
				if v := coerce(a, i, a.value(i)); !a.stopped() && sign*compare(a.ctx, v, best) >= margin {
					best = v
				}
			}
			return finish(best)
		}
	}
}

// datesAmongText returns the type in which to compare text with dates, though the result is text.
func (s *signature) datesAmongText(result sql.Type) (sql.Type, bool) {
	dated := slices.DeleteFunc(s.all(), func(i int) bool { return s.class(i) != date && s.class(i) != datetime })
	isNumber := func(i int) bool { return s.class(i) != null && s.class(i) < date }
	if len(dated) == 0 || classOf(result) != textual || slices.ContainsFunc(s.all(), isNumber) {
		return nil, false
	}
	return s.commonTime(dated), true
}

// coercion converts v, the value of argument i, to a result's type.
type coercion func(a *operands, i int, v Value) Value

// commonType returns the type that holds the values of all those arguments.
func (s *signature) commonType(indexes []int) (sql.Type, coercion) {
	indexes = slices.DeleteFunc(indexes, func(i int) bool { return s.class(i) == null })
	if len(indexes) == 0 {
		return types.Null, unchanged
	}
	lowest, highest, alike, first := textual, null, true, s.types[indexes[0]]
	for _, i := range indexes {
		lowest, highest, alike = min(lowest, s.class(i)), max(highest, s.class(i)), alike && s.types[i].Equals(first)
	}
	_, isText := first.(sql.TypeWithCollation)
	var t sql.Type
	switch {
	case alike && (types.IsBit(first) || highest == textual && (!isText || types.IsJSON(first))):
		return first, unchanged
	case highest <= approximate:
		t = s.commonNumber(indexes, lowest, highest)
	case lowest >= date && highest <= clock:
		t = s.commonTime(indexes)
	default:
		t = s.commonText(indexes)
	}
	return t, coercionTo(t)
}

func (s *signature) commonNumber(indexes []int, lowest, highest class) sql.Type {
	var common shape
	mayBeNegative, fitsFloat := false, true
	for _, i := range indexes {
		n, isConstant := s.constantInteger(i)
		common, mayBeNegative = common.union(s.shape(i)), mayBeNegative || s.class(i) == signed && (!isConstant || n < 0)
		fitsFloat = fitsFloat && (s.types[i] == types.Float32 || s.class(i) == signed && s.shape(i).whole <= floatDigits)
	}
	switch {
	case highest == approximate && fitsFloat:
		return types.Float32
	case highest == approximate:
		return types.Float64
	case highest == exact || lowest != highest && mayBeNegative:
		return common.decimalType()
	}
	return integerType(highest)
}

func (s *signature) commonTime(indexes []int) sql.Type {
	kind, digits := s.types[indexes[0]].Type(), 0
	for _, i := range indexes {
		if digits = max(digits, s.fractionDigits(i)); s.types[i].Type() != kind {
			kind = sqltypes.Datetime
		}
	}
	if kind == sqltypes.Time {
		return timeType(digits)
	}
	return types.MustCreateDatetimeType(kind, digits)
}

func (s *signature) commonText(indexes []int) sql.Type {
	var length int64
	from := make([]sql.Expression, len(indexes))
	for n, i := range indexes {
		length, from[n] = max(length, s.length(i)), s.args[i]
	}
	return s.textType(length, from...)
}

func unchanged(_ *operands, _ int, v Value) Value { return v }

func coercionTo(t sql.Type) coercion {
	switch class := classOf(t); class {
	case signed, unsigned:
		return func(a *operands, i int, v Value) Value { return a.asInteger(convert(a, i, v, toWhole), true, class) }
	case exact:
		return func(a *operands, i int, v Value) Value { return convert(a, i, v, toDecimal) }
	case approximate:
		if t == types.Float32 {
			return func(a *operands, i int, v Value) Value { return float32(convert(a, i, v, toFloat)) }
		}
		return func(a *operands, i int, v Value) Value { return convert(a, i, v, toFloat) }
	case date, datetime:
		return func(a *operands, _ int, v Value) Value {
			if _, isTime := v.(time.Time); isTime { // with its mark, and even if it is zero
				return v
			}
			return a.asWall(v)
		}
	case clock:
		return unchanged
	}
	return func(a *operands, i int, v Value) Value { return a.asText(i, v) }
}

// isExtremeOfDates reports whether e is a LEAST or a GREATEST of some dates, whose text then stands for a date as a number too.
func isExtremeOfDates(e sql.Expression) bool {
	s, ok := e.(*scalar)
	return ok && (s.name == "LEAST" || s.name == "GREATEST") && slices.ContainsFunc(s.argTypes, types.IsTime)
}
