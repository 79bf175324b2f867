package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// kernel evaluates an expression on some rows of a batch. The result has them at the same places, until its next call.
type kernel func(b *vector.Batch, rows []int32) (*vector.Vector, error)

// errUnusual is how a kernel declines a batch, as for an overflow. The rows are then evaluated one by one, which says what is wrong.
var errUnusual = errors.New("the rows must be evaluated one by one")

// isFixed reports whether an expression is the same for all rows of a batch.
func (l *layout) isFixed(e sql.Expression) bool {
	if function.IsConstant(e) {
		return true
	}
	reads := plan.Reads(e)
	return !plan.IsVolatile(e) && !slices.ContainsFunc(l.columns, func(c *plan.Column) bool { return c.ID > 0 && reads.Contains(c.ID) })
}

// direct returns a kernel that is quicker than going row by row, or nil.
func (l *layout) direct(e sql.Expression) kernel {
	if c, ok := e.(*plan.Column); ok && l.place(c.ID) >= 0 {
		at := l.place(c.ID)
		return func(b *vector.Batch, _ []int32) (*vector.Vector, error) { return b.Columns[at], nil }
	}
	if l.Stepwise || plan.IsVolatile(e) {
		return nil
	}
	if l.isFixed(e) && (function.IsConstant(e) || l.isBounded(e)) {
		return l.fixed(e)
	}
	quick := l.special(e)
	if quick == nil {
		return nil
	}
	var slow kernel
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		v, err := quick(b, rows)
		if !errors.Is(err, errUnusual) {
			return v, err
		}
		if slow == nil {
			slow = l.rowByRow(e)
		}
		return slow(b, rows)
	}
}

func (l *layout) special(e sql.Expression) kernel {
	switch e := e.(type) {
	case *function.Comparison:
		return l.comparison(e)
	case *function.In:
		return l.membership(e)
	case *function.Test:
		return l.outcome(e)
	case sql.FunctionExpression:
		if input, steps := function.StepsOf(l.ctx, e, l.isFixed); input != nil {
			return l.stepped(e, input, steps)
		}
		if !function.IsShareable(e) {
			return nil
		}
		switch name, args := e.FunctionName(), e.Children(); name {
		case "+", "-", "*", "/", "div", "%":
			return l.arithmetic(name, args, l.typeOf(e.Type(l.ctx)))
		case function.ConversionName:
			return l.widened(args[0], l.typeOf(e.Type(l.ctx)))
		case "case", "if":
			return l.choice(args, l.typeOf(e.Type(l.ctx)))
		case "like":
			return l.like(e)
		}
	}
	return nil
}

// kernelOf returns nil if the values of a whole batch might not fit in memory.
func (l *layout) kernelOf(e sql.Expression) kernel {
	if k := l.direct(e); k != nil || !l.isBounded(e) {
		return k
	}
	return l.rowByRow(e)
}

func (l *layout) isBounded(e sql.Expression) bool {
	const longest = 4 << 10
	t := e.Type(l.ctx)
	if text, ok := t.(sql.StringType); ok {
		return text.MaxByteLength() <= longest
	}
	return l.typeOf(t).Kind != vector.Boxed
}

func (l *layout) rowByRow(e sql.Expression) kernel {
	inputs, out := l.loader(plan.Reads(e)), vector.New(l.typeOf(e.Type(l.ctx)))
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		out.Reset(b.Len)
		for _, row := range rows {
			inputs.load(b, row)
			if err := l.evaluate(e, out, row); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
}

// evaluate sets a row of a vector to the value that e has on the registers.
func (f *frame) evaluate(e sql.Expression, to *vector.Vector, row int32) error {
	value, err := e.Eval(f.ctx, f.registers)
	if err = cmp.Or(err, f.ctx.Err()); err != nil {
		return err
	}
	if to.Kind >= vector.Text {
		f.weigh(budget.ValueSize(value) * int64(to.Len()))
	}
	return to.Set(f.ctx, int(row), value)
}

func (l *layout) fixed(e sql.Expression) kernel {
	out := vector.New(l.typeOf(e.Type(l.ctx)))
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		if out.Reset(b.Len); len(rows) == 0 {
			return out, nil
		}
		if err := l.evaluate(e, out, rows[0]); err != nil {
			return nil, err
		}
		if first := rows[0]; out.IsPlain() {
			n, isNull := out.Ints[first], out.Nulls[first]
			for _, row := range rows {
				out.Ints[row], out.Nulls[row] = n, isNull
			}
			return out, nil
		}
		for _, row := range rows[1:] {
			out.Copy(int(row), out, int(rows[0]))
		}
		return out, nil
	}
}

// stepped evaluates a function of a time once for each stretch in which it keeps its value.
func (l *layout) stepped(e, input sql.Expression, steps function.Stepper) kernel {
	const mostKnown = 1 << 15
	column, ok := input.(*plan.Column)
	if !ok || l.place(column.ID) < 0 {
		return nil
	}
	at, inputs, t := l.place(column.ID), l.loader(plan.Reads(e)), l.typeOf(e.Type(l.ctx))
	out, values := vector.New(t), vector.New(t)
	known, ofRun, isSteady := map[wallclock.Span]int{}, 0, plan.Reads(e).SubsetOf(plan.SetOf(column))
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		times := b.Columns[at]
		stretches, err := steps(l.ctx, l.registers)
		if err != nil || !times.IsPlain() {
			return nil, errUnusual
		}
		if len(known) > mostKnown || ofRun != l.number || !isSteady {
			clear(known)
			values.Reset(0)
		}
		out.Reset(b.Len)
		ofRun = l.number
		span, current := wallclock.Span{}, 0
		for _, row := range rows {
			if times.Nulls[row] {
				inputs.load(b, row)
				err = l.evaluate(e, out, row)
			} else if !span.Holds(times.Ints[row]) {
				if span, err = stretches(times.Ints[row]); err != nil {
					return nil, errUnusual
				}
				if current, ok = known[span]; !ok {
					current, known[span] = values.Len(), values.Len()
					values.Resize(current + 1)
					inputs.load(b, row)
					err = l.evaluate(e, values, int32(current))
				}
			}
			if err != nil {
				return nil, err
			}
			if !times.Nulls[row] {
				out.Copy(int(row), values, current)
			}
		}
		return out, nil
	}
}

// choice is a CASE of conditions: each WHEN and THEN, and the ELSE.
func (l *layout) choice(args []sql.Expression, t *vector.Type) kernel {
	if len(args)%2 == 0 {
		return nil
	}
	var whens []test
	var thens []kernel
	for i := 0; i < len(args); i += 2 {
		then := l.widened(args[min(i+1, len(args)-1)], t)
		if thens = append(thens, then); then == nil {
			return nil
		}
		if i+1 < len(args) {
			whens = append(whens, l.testOf(args[i]))
		}
	}
	out := vector.New(t)
	var rest []int32
	return func(b *vector.Batch, rows []int32) (_ *vector.Vector, err error) {
		out.Reset(b.Len)
		rest = append(rest[:0], rows...)
		for i := 0; i < len(thens) && len(rest) > 0; i++ {
			if rows = rest; i < len(whens) {
				if rows, err = whens[i](b, rest); err != nil {
					return nil, err
				}
			}
			v, err := thens[i](b, rows)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				out.Copy(int(row), v, int(row))
			}
			rest = without(rest, rows)
		}
		return out, nil
	}
}

// without takes some of its rows out of a list, in place.
func without(all, some []int32) []int32 {
	if len(all) == len(some) {
		return all[:0]
	}
	kept := all[:0]
	for _, row := range all {
		if len(some) > 0 && some[0] == row {
			some = some[1:]
		} else {
			kept = append(kept, row)
		}
	}
	return kept
}
