package run

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// stepper evaluates a function of a time once for each stretch in which it keeps its value.
type stepper struct {
	*frame
	expression sql.Expression
	inputs     loader
	values     *vector.Vector // for each of the stretches
	stretches  []stretch
	known      map[wallclock.Span]int32
	current    int32
	numbered   vector.Numbered
}

type stretch struct {
	wallclock.Span
	next int32 // the one that came after it last time. Whether readings come by series or by time, it mostly does again
}

func (l *layout) stepped(e, input sql.Expression, steps function.Stepper) kernel {
	const mostKnown = 1 << 15
	column, ok := input.(*plan.Column)
	if !ok || l.place(column.ID) < 0 {
		return nil
	}
	at, t := l.place(column.ID), l.typeOf(e.Type(l.ctx))
	s := &stepper{frame: l.frame, expression: e, inputs: l.loader(plan.Reads(e)), values: vector.New(t), known: map[wallclock.Span]int32{}}
	out, ofRun, isSteady := vector.New(t), 0, plan.Reads(e).SubsetOf(plan.SetOf(column))
	var buffer []int32
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		times := b.Columns[at]
		find, err := steps(l.ctx, l.registers)
		if err != nil || !times.IsPlain() {
			return nil, errUnusual
		}
		if len(s.known) > mostKnown || ofRun != l.number || !isSteady {
			clear(s.known)
			s.values.Reset(1)
			s.stretches, s.current = append(s.stretches[:0], stretch{}), 0
		}
		out.Reset(b.Len)
		ofRun = l.number
		for i := 0; i < len(rows) && err == nil && (i > 0 || times.HasNull(rows)); i++ {
			if times.Nulls[rows[i]] {
				s.inputs.load(b, rows[i])
				err = l.evaluate(e, out, rows[i])
			}
		}
		if err == nil && times.HasNull(rows) {
			rows = slices.DeleteFunc(append(buffer[:0], rows...), func(row int32) bool { return times.Nulls[row] })
			buffer = rows
		}
		if err = cmp.Or(err, s.number(b, times.Ints, rows, find)); err != nil {
			return nil, err
		}
		out.Place(rows, s.values, s.numbered)
		return out, nil
	}
}

// number finds the stretch of each row.
func (s *stepper) number(b *vector.Batch, times []int64, rows []int32, find function.Stretches) error {
	numbers, span := slices.Grow(s.numbered.Numbers[:0], len(rows))[:len(rows)], s.stretches[s.current].Span
	for i, row := range rows {
		if at := times[row]; uint64(at-span.Start) >= uint64(span.End-span.Start) {
			if next := s.stretches[s.current].next; s.stretches[next].Holds(at) {
				s.current = next
			} else if err := s.seek(b, row, at, find); err != nil {
				return err
			}
			span = s.stretches[s.current].Span
		}
		numbers[i] = s.current
	}
	s.numbered.Numbers = numbers
	return nil
}

func (s *stepper) seek(b *vector.Batch, row int32, at int64, find function.Stretches) error {
	span, err := find(at)
	if err != nil {
		return errUnusual
	}
	found, ok := s.known[span]
	if !ok {
		found = int32(len(s.stretches))
		s.values.Resize(len(s.stretches) + 1)
		s.inputs.load(b, row)
		if err := s.evaluate(s.expression, s.values, found); err != nil {
			return err
		}
		s.known[span], s.stretches = found, append(s.stretches, stretch{Span: span})
	}
	s.stretches[s.current].next, s.current = found, found
	return nil
}
