package run

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
)

// test returns those of some rows for which a condition is true. They are valid until its next call.
type test func(b *vector.Batch, rows []int32) ([]int32, error)

func (l *layout) testOfAll(conditions []sql.Expression) test {
	tests := make([]test, len(conditions))
	for i, condition := range conditions {
		tests[i] = l.testOf(condition)
	}
	return func(b *vector.Batch, rows []int32) (_ []int32, err error) {
		for i := 0; i < len(tests) && len(rows) > 0 && err == nil; i++ {
			rows, err = tests[i](b, rows)
		}
		return rows, err
	}
}

func (l *layout) testOf(e sql.Expression) test {
	const mostTerms = 256 // each takes room for a batch
	var passed []int32
	if junction, ok := e.(*function.Junction); ok && len(junction.Terms) <= mostTerms {
		if junction.IsOr {
			return l.testOfAny(junction.Terms)
		}
		return l.testOfAll(junction.Terms)
	}
	if value := l.direct(e); value != nil && l.typeOf(e.Type(l.ctx)).IsInteger() {
		return func(b *vector.Batch, rows []int32) ([]int32, error) {
			v, err := value(b, rows)
			if err != nil {
				return nil, err
			}
			passed = slices.Grow(passed[:0], len(rows))[:len(rows)]
			return selectTrue(passed, v, rows), nil
		}
	}
	inputs := l.loader(plan.Reads(e))
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		passed = passed[:0]
		for _, row := range rows {
			inputs.load(b, row)
			holds, _, err := function.Truth(l.ctx, e, l.registers)
			if err = cmp.Or(err, l.ctx.Err()); err != nil {
				return nil, err
			}
			if holds {
				passed = append(passed, row)
			}
		}
		return passed, nil
	}
}

func selectTrue(passed []int32, v *vector.Vector, rows []int32) []int32 {
	n, values, nulls := 0, v.Ints, v.Nulls[:len(v.Ints)]
	for _, row := range rows {
		passed[n] = row
		n += int(truth(values[row] != 0) &^ truth(nulls[row]))
	}
	return passed[:n]
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (l *layout) testOfAny(conditions []sql.Expression) test {
	tests := make([]test, len(conditions))
	for i, condition := range conditions {
		tests[i] = l.testOf(condition)
	}
	var rest, passed []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		rest = append(rest[:0], rows...)
		for i := 0; i < len(tests) && len(rest) > 0; i++ {
			some, err := tests[i](b, rest)
			if err != nil {
				return nil, err
			}
			rest = without(rest, some)
		}
		passed = without(append(passed[:0], rows...), rest)
		return passed, nil
	}
}

// condition is one that is NULL if its value is.
func (l *layout) condition(e sql.Expression, apply func(out []int64, v *vector.Vector, rows []int32) error) kernel {
	return unary(l.kernelOf(e), l.typeOf(types.Boolean), apply)
}

// unary is a function that is NULL if its argument is.
func unary(input kernel, t *vector.Type, apply func(out []int64, v *vector.Vector, rows []int32) error) kernel {
	if input == nil {
		return nil
	}
	out := vector.New(t)
	var buffer []int32
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		v, err := input(b, rows)
		if err != nil {
			return nil, err
		}
		if out.Reset(b.Len); v.Kind != vector.Text && !v.IsPlain() {
			return nil, errUnusual
		}
		if rows = known(&buffer, v, rows, out); len(rows) == 0 {
			return out, nil
		}
		return out, apply(out.Ints, v, rows)
	}
}

func (l *layout) comparison(c *function.Comparison) kernel {
	if l.isFixed(c.Left) {
		c = c.Turned()
	}
	switch {
	case c.NullSafe || types.IsJSON(c.As):
		return nil
	case l.isFixed(c.Right):
		return l.withConstant(c)
	}
	left, right, err := c.Keys(l.ctx)
	if err != nil {
		return nil
	}
	first, second := l.kernelOf(left), l.kernelOf(right)
	if first == nil || second == nil {
		return nil
	}
	outcomes := outcomesOf(c.Operator)
	return binary(first, second, l.typeOf(types.Boolean), func(out, x, y *vector.Vector, rows []int32) bool {
		if x.Kind != vector.Text && (!x.IsPlain() || !y.IsPlain()) {
			return false
		}
		for _, row := range rows {
			if x.Kind == vector.Text || x.Kind == vector.Float || x.Kind == vector.Uint {
				out.Ints[row] = outcomes[1+cmp.Compare(x.Compare(int(row), y, int(row)), 0)]
			} else {
				out.Ints[row] = outcomes[truth(x.Ints[row] >= y.Ints[row])+truth(x.Ints[row] > y.Ints[row])]
			}
		}
		return true
	})
}

// outcomesOf returns the results for less, equal and greater.
func outcomesOf(operator coltype.Operator) [3]int64 {
	return [3]int64{truth(operator.Accepts(-1)), truth(operator.Accepts(0)), truth(operator.Accepts(1))}
}

func (l *layout) withConstant(c *function.Comparison) kernel {
	outcomes, collator := outcomesOf(c.Operator), coltype.CollatorOf(c.As)
	return l.condition(c.Left, func(out []int64, v *vector.Vector, rows []int32) error {
		constant, err := c.Right.Eval(l.ctx, l.registers)
		if err != nil {
			return err
		}
		text, isText := constant.(string)
		x, isFloat := constant.(float64)
		switch least, above, isNumber := thresholds(v.Type, constant); {
		case isNumber:
			compareIntegers(out, v.Ints, rows, least, above, outcomes)
		case v.Kind == vector.Float && isFloat:
			compareFloats(out, v.Ints, rows, x, outcomes)
		case v.Kind == vector.Text && isText:
			for _, row := range rows {
				out[row] = outcomes[1+cmp.Compare(collator.Compare(v.Texts[row], text), 0)]
			}
		default:
			return errUnusual
		}
		return nil
	})
}

func compareIntegers(out, values []int64, rows []int32, least, above int64, outcomes [3]int64) {
	bits := outcomes[0] | outcomes[1]<<1 | outcomes[2]<<2
	for _, row := range rows {
		out[row] = bits >> ((truth(values[row] >= least) + truth(values[row] >= above)) & 3) & 1
	}
}

func compareFloats(out, values []int64, rows []int32, x float64, outcomes [3]int64) {
	bits := outcomes[0] | outcomes[1]<<1 | outcomes[2]<<2
	for _, row := range rows {
		out[row] = bits >> ((truth(asFloat(values[row]) >= x) + truth(asFloat(values[row]) > x)) & 3) & 1
	}
}

// thresholds returns, as a vector of some type has them, the least value that is not below a constant, and the least that is above it.
func thresholds(t *vector.Type, constant vector.Value) (least, above int64, ok bool) {
	if n, isInteger := coltype.AsInt64(constant); isInteger && isExact(t) && t.Scale < int32(len(powersOfTen)) {
		n, ok = times(n, powersOfTen[t.Scale])
		return n, n + 1, ok && n < math.MaxInt64
	}
	switch constant := constant.(type) {
	case *apd.Decimal:
		if !isExact(t) {
			return 0, 0, false
		}
		units := coltype.Quantize(constant, -t.Scale, apd.RoundCeiling)
		least = int64(units.Sign()) * units.Coeff.Int64()
		return least, least + truth(units.Cmp(constant) == 0), units.Coeff.IsInt64() && least < math.MaxInt64
	case time.Time:
		if t.Kind != vector.Instant {
			return constant.UnixMicro(), constant.UnixMicro() + 1, t.Kind == vector.Local
		}
		if from, after := t.Zone.From(constant), t.Zone.After(constant); len(from) == 1 && len(after) == 1 {
			return from[0].Start, after[0].Start, true
		}
	}
	return 0, 0, false
}

func (l *layout) membership(in *function.In) kernel {
	var numbers []int64
	var texts *vector.Index
	var found []int32
	var hashes []uint64
	ofRun, isUsual, t := 0, false, l.typeOf(in.X.Type(l.ctx))
	learn := func() error {
		numbers, isUsual = numbers[:0], true
		member := vector.New(l.typeOf(in.As))
		member.Reset(1)
		texts = vector.NewIndex([]*vector.Type{member.Type})
		for i := 0; i < len(in.Members) && isUsual; i++ {
			value, err := in.Members[i].Eval(l.ctx, l.registers)
			if err = cmp.Or(err, l.ctx.Err()); err != nil {
				return err
			}
			if text, isText := value.(string); isText && t.Kind == vector.Text {
				member.Nulls[0], member.Texts[0] = false, text
				found, _ = texts.Add(found, []*vector.Vector{member}, vector.Span(0, 1))
				continue
			}
			least, above, ok := thresholds(t, value)
			if isUsual = ok; above > least {
				numbers = append(numbers, least)
			}
		}
		slices.Sort(numbers)
		return nil
	}
	return l.condition(in.X, func(out []int64, v *vector.Vector, rows []int32) (err error) {
		if ofRun != l.number {
			ofRun, err = l.number, learn()
		}
		switch {
		case err != nil || !isUsual:
			return cmp.Or(err, errUnusual)
		case v.Kind == vector.Text:
			compared := *v
			compared.Type = texts.Columns[0].Type
			hashes = vector.Hash(hashes, []*vector.Vector{&compared}, rows)
			found = texts.Find(found, []*vector.Vector{&compared}, rows, hashes)
			for i, row := range rows {
				out[row] = truth(found[i] != vector.Absent)
			}
		default:
			for _, row := range rows {
				_, isMember := slices.BinarySearch(numbers, v.Ints[row])
				out[row] = truth(isMember)
			}
		}
		return nil
	})
}

func (l *layout) like(e sql.Expression) kernel {
	text, pattern, collation, ok := function.AsLike(l.ctx, e)
	if !ok || !l.isFixed(pattern) || !types.IsText(text.Type(l.ctx)) {
		return nil
	}
	matches := function.Matcher(collation)
	return l.condition(text, func(out []int64, v *vector.Vector, rows []int32) error {
		value, err := pattern.Eval(l.ctx, l.registers)
		written, isText := value.(string)
		for i := 0; i < len(rows) && isText && err == nil; i++ {
			var holds bool
			holds, err = matches(l.ctx, v.Texts[rows[i]], written)
			out[rows[i]] = truth(holds)
		}
		if !isText {
			return cmp.Or(err, errUnusual)
		}
		return err
	})
}

func (l *layout) outcome(t *function.Test) kernel {
	input, out := l.direct(t.Of), vector.New(l.typeOf(types.Boolean))
	if input == nil || !t.OfNull() && !l.typeOf(t.Of.Type(l.ctx)).IsInteger() {
		return nil
	}
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		v, err := input(b, rows)
		if err != nil {
			return nil, err
		}
		out.Reset(b.Len)
		for _, row := range rows {
			outcome := t.IfFalse
			if v.Nulls[row] {
				outcome = t.IfNull
			} else if !t.OfNull() && v.Ints[row] != 0 {
				outcome = t.IfTrue
			}
			out.Nulls[row], out.Ints[row] = outcome == function.Unknown, truth(outcome == function.Yes)
		}
		return out, nil
	}
}
