package plan

import (
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Steadiness tells the buckets over which some expressions of the time keep their values. It is for one goroutine.
type Steadiness struct {
	ctx       *sql.Context
	registers sql.Row
	time      *Column
	one       *vector.Vector // a row of that
	parts     []steadyPart
}

type steadyPart struct {
	sql.Expression
	stretches []function.Stretches
}

// Timely is an expression that varies with the time alone.
type Timely struct {
	sql.Expression
	steppers []function.Stepper
}

// timelyParts appends the largest parts of e that read the time and no other of some columns. It reports false if one may change at any moment.
func timelyParts(ctx *sql.Context, to []Timely, e sql.Expression, time *Column, others ColumnSet) (_ []Timely, ok bool) {
	reads := Reads(e)
	if !reads.Contains(time.ID) {
		return to, true
	}
	if !reads.Intersects(others) {
		steppers, ok := function.SteppersOf(ctx, e, func(e sql.Expression) bool { return !Reads(e).Contains(time.ID) })
		return append(to, Timely{e, steppers}), ok
	}
	for _, child := range e.Children() {
		if to, ok = timelyParts(ctx, to, child, time, others); !ok {
			return nil, false
		}
	}
	return to, true
}

// Steadiness returns nil if that cannot be told with some registers, which it goes on to use.
func (n *RollupScan) Steadiness(ctx *sql.Context, registers sql.Row, zone *wallclock.Zone) *Steadiness {
	s := &Steadiness{ctx: function.Quiet(ctx), registers: registers, time: n.Time, one: vector.New(vector.TypeOf(n.Time.SQL, zone))}
	s.one.Reset(1)
	for _, timely := range n.Timely {
		part := steadyPart{Expression: timely.Expression}
		for _, stepper := range timely.steppers {
			stretches, err := stepper(s.ctx, registers)
			if err != nil { // the rows will meet it too, if there are any
				return nil
			}
			part.stretches = append(part.stretches, stretches)
		}
		s.parts = append(s.parts, part)
	}
	return s
}

// Over reports whether all keep their values over some stored times.
func (s *Steadiness) Over(bucket wallclock.Span) bool {
	return !slices.ContainsFunc(s.parts, func(part steadyPart) bool { return !s.keeps(part, bucket) })
}

// keeps evaluates a part once in each of its stretches, of which a year has some hundred if they are days.
func (s *Steadiness) keeps(part steadyPart, bucket wallclock.Span) bool {
	const mostStretches = 400
	var first coltype.Value
	for at, count := bucket.Start, 0; count < mostStretches; count++ {
		end := bucket.End
		for _, stretches := range part.stretches {
			stretch, err := stretches(at)
			if end = min(end, stretch.End); err != nil || end <= at {
				return false
			}
		}
		if count == 0 && end == bucket.End {
			return true
		}
		s.one.SetInt(0, at)
		s.registers[s.time.ID] = s.one.Value(0)
		value, err := part.Eval(s.ctx, s.registers)
		if count == 0 {
			first = value
		}
		if at = end; err != nil || !reflect.DeepEqual(value, first) {
			return false
		} else if at == bucket.End {
			return true
		}
	}
	return false
}
