package run

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
)

// operator gives the rows of a step. It can be opened again once it is closed.
type operator interface {
	output() *layout
	open() error
	// next returns a batch that has some rows, or nil after the last. That is valid until the next call, but its texts are for ever.
	next() (*vector.Batch, error)
	// close may come at any time, and again.
	close()
}

// layout is the columns of an operator's batches.
type layout struct {
	*frame
	columns []*plan.Column
	places  map[int]int // by id; made when first asked for, if there are many
}

func (l *layout) output() *layout { return l }

// place returns where a column is, or -1 if it is only in the registers.
func (l *layout) place(id int) int {
	const few = 32
	if len(l.columns) <= few {
		return slices.IndexFunc(l.columns, func(c *plan.Column) bool { return c.ID == id })
	}
	if l.places == nil {
		l.places = make(map[int]int, len(l.columns))
		for i, c := range l.columns {
			l.places[c.ID] = i + 1
		}
	}
	return l.places[id] - 1
}

func (l *layout) placesOf(columns []*plan.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = l.place(c.ID)
	}
	return places
}

// pick returns, in buffer, the vectors at some places.
func pick(buffer, from []*vector.Vector, places []int) []*vector.Vector {
	buffer = buffer[:0]
	for _, at := range places {
		buffer = append(buffer, from[at])
	}
	return buffer
}

// loader puts some columns of a row in their registers.
type loader struct {
	registers   sql.Row
	ids, places []int
}

func (l *layout) loader(wanted plan.ColumnSet) loader {
	load := loader{registers: l.registers}
	for at, c := range l.columns {
		if c.ID > 0 && wanted.Contains(c.ID) {
			load.ids, load.places = append(load.ids, c.ID), append(load.places, at)
		}
	}
	return load
}

func (l *loader) load(b *vector.Batch, row int32) {
	for i, at := range l.places {
		l.registers[l.ids[i]] = b.Columns[at].Value(int(row))
	}
}

// drain opens an operator, shows visit all its batches, and closes it.
func drain(op operator, visit func(*vector.Batch) error) error {
	defer op.close()
	if err := op.open(); err != nil {
		return err
	}
	return each(op.next, visit)
}

// source is the next of an operator, or of a spool's reader.
type source func() (*vector.Batch, error)

func each(next source, visit func(*vector.Batch) error) error {
	for {
		b, err := next()
		if b == nil || err != nil {
			return err
		}
		if err := visit(b); err != nil {
			return err
		}
	}
}

func (f *frame) reading(rows *vector.Spool) source {
	reader := rows.Reader()
	return func() (*vector.Batch, error) { return reader.Next(f.ctx) }
}

// build returns the operator of a plan. It has at least the columns that are needed of that.
func (f *frame) build(n plan.Node) operator { return f.finish(n, f.operatorOf(n)) }

func (f *frame) finish(n plan.Node, op operator) operator {
	if f.measures != nil {
		op = f.measured(n, op)
	}
	if f.Stepwise {
		op = &singly{operator: op}
	}
	return op
}

func (f *frame) operatorOf(n plan.Node) operator {
	switch n := n.(type) {
	case *plan.Scan:
		return f.newScan(n)
	case *plan.Foreign:
		return f.newForeign(n)
	case *plan.Values:
		return f.newValues(n)
	case *plan.JSONTable:
		return f.newJSONTable(n)
	case *plan.Stored:
		return f.newStored(n)
	case *plan.Working:
		return f.newWorking(n)
	case *plan.Filter:
		return newFilter(f.build(n.Input), n.Conditions)
	case *plan.Compute:
		return newCompute(f.build(n.Input), n.Columns, n.Values)
	case *plan.Join:
		if n.Lateral {
			return f.newLateral(n, f.build(n.Left), f.build(n.Right))
		}
		return f.newHashJoin(n)
	case *plan.Group:
		return f.newGroup(n)
	case *plan.Window:
		return f.newWindow(n)
	case *plan.Sort:
		return f.newSort(n)
	case *plan.Limit:
		return &limit{operator: f.build(n.Input), node: n}
	case *plan.Union:
		return f.newUnion(n)
	case *plan.Recursive:
		return f.newRecursive(n)
	case *plan.Repeat:
		return f.newRepeat(n)
	case *plan.Generated:
		return f.newGenerated(n)
	case *plan.Nearest:
		return f.newNearest(n)
	case *plan.Steps:
		return f.newSteps(n)
	case *plan.Fill:
		return f.newFill(n)
	}
	panic(fmt.Sprintf("a plan has a %T", n))
}

// exactly returns an operator of just some columns of a plan, and then some more values.
func (f *frame) exactly(n plan.Node, columns []*plan.Column, more ...sql.Expression) operator {
	return project(f.build(n), columns, more)
}

// needed returns those of a plan's columns that are in a set.
func needed(n plan.Node, set plan.ColumnSet) []*plan.Column { return plan.Among(plan.Visible(n), set) }

// singly gives one row at a time.
type singly struct {
	operator
	rest, batch vector.Batch
}

func (s *singly) open() error {
	s.rest.Rows = nil
	return s.operator.open()
}

func (s *singly) next() (*vector.Batch, error) {
	if len(s.rest.Rows) == 0 {
		b, err := s.operator.next()
		if b == nil {
			return nil, err
		}
		s.rest = *b
	}
	s.batch = s.rest
	s.batch.Rows, s.rest.Rows = s.rest.Rows[:1], s.rest.Rows[1:]
	return &s.batch, nil
}
