package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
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
		return l.rememberedRowByRow(e)
	}
	if reads := plan.Reads(e).IDs(); len(reads) == 1 && l.place(reads[0]) >= 0 && types.IsText(l.columns[l.place(reads[0])].SQL) {
		if known := l.remembered(e, quick); known != nil {
			quick = known
		}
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

// rememberedRowByRow is only for a scan of many rows, as it takes an expression out of the order in which the others are evaluated.
func (l *layout) rememberedRowByRow(e sql.Expression) kernel {
	const many = 100_000
	if plan.Examined(l.Query.Root) < many {
		return nil
	}
	return l.remembered(e, l.rowByRow(e))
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
		case "coalesce", "ifnull":
			return l.firstKnown(args, l.typeOf(e.Type(l.ctx)))
		case "abs":
			return l.absolute(args[0], l.typeOf(e.Type(l.ctx)))
		case "greatest", "least":
			return l.extreme(args, name == "greatest", l.typeOf(e.Type(l.ctx)))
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
	one := vector.New(l.typeOf(e.Type(l.ctx)))
	return l.spread(function.IsConstant(e), one.Type, func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		one.Reset(b.Len)
		return one, l.evaluate(e, one, rows[0])
	})
}

// spread gives all rows the value that a kernel has for the first. That of a constant it keeps for the run.
func (l *layout) spread(isConstant bool, t *vector.Type, first kernel) kernel {
	out, ofRun := vector.New(t), 0
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		if isConstant && ofRun == l.number && out.Len() >= b.Len {
			return out, nil
		}
		if out.Reset(b.Len); len(rows) == 0 {
			ofRun = 0
			return out, nil
		}
		v, err := first(b, rows[:1])
		if ofRun = 0; err == nil {
			out.Spread(vector.Span(0, b.Len), v, rows[0])
			ofRun = l.number
		}
		return out, err
	}
}

// remembered evaluates an expression of one column once for each of its values, in batches that are large enough for that to pay. It returns nil for any other.
func (l *layout) remembered(e sql.Expression, each kernel) kernel {
	const many, mostKept = 128, 1 << 15
	reads := plan.Reads(e).IDs()
	if len(reads) != 1 || l.place(reads[0]) < 0 || !plan.IsShareable(e) || !l.isBounded(e) {
		return nil
	}
	at, t, ofRun := l.place(reads[0]), l.typeOf(e.Type(l.ctx)), 0
	out, kept := vector.New(t), vector.New(t)
	var memo vector.Memo
	var numbers []int32
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		if len(rows) < many {
			return each(b, rows)
		}
		if ofRun != l.number || kept.Len() > mostKept || t.Kind == vector.Text && kept.Len() > mostKept/8 {
			memo.Reset()
			kept.Reset(0)
		}
		ofRun = l.number
		numbered, err := memo.Number(b.Columns[at:at+1], rows, func(rows []int32) ([]int32, error) {
			v, err := each(b, rows)
			if numbers = numbers[:0]; err != nil {
				return nil, err
			}
			for i := range rows {
				numbers = append(numbers, int32(kept.Len()+i))
			}
			kept.Append(v, rows)
			return numbers, nil
		})
		if out.Reset(b.Len); err == nil {
			out.Place(rows, kept, numbered)
		}
		return out, err
	}
}
