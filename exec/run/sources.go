package run

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

// boxed is an operator whose rows are made one at a time, as values.
type boxed struct {
	layout
	pace  pace
	batch vector.Batch
	// begin returns what gives each row, and then nil.
	begin func() (func() (sql.Row, error), error)
	end   func()
	row   func() (sql.Row, error)
}

func (f *frame) newBoxed(step *plan.Step, columns []*plan.Column) *boxed {
	return &boxed{layout: layout{frame: f, columns: columns}, pace: f.paceOf(step), batch: f.newBatch(columns), end: func() {}}
}

func (b *boxed) open() (err error) {
	b.pace.reset()
	b.row, err = b.begin()
	return err
}

func (b *boxed) close() {
	b.end()
	b.row = nil
}

func (b *boxed) next() (*vector.Batch, error) {
	b.batch.Reset(0)
	for most, size := b.pace.next(), int64(0); b.row != nil && b.batch.Len < most && size < vector.BatchBytes; {
		row, err := b.row()
		if err = cmp.Or(err, b.alive()); err != nil {
			return nil, err
		}
		if row == nil {
			b.row = nil
			break
		}
		b.batch.Fill(b.batch.Len + 1)
		for c, column := range b.batch.Columns {
			column.Resize(b.batch.Len)
			if err := column.Set(b.ctx, b.batch.Len-1, row[c]); err != nil {
				return nil, err
			}
		}
		size += budget.RowSize(row)
		b.weigh(size)
	}
	if b.batch.Len == 0 {
		return nil, nil
	}
	return &b.batch, nil
}

func (f *frame) newValues(n *plan.Values) operator {
	op, row, at := f.newBoxed(&n.Step, n.Columns), make(sql.Row, len(n.Columns)), 0
	next := func() (_ sql.Row, err error) {
		if at++; at > len(n.Lines) {
			return nil, nil
		}
		for c := 0; c < len(row) && err == nil; c++ {
			row[c], err = n.Lines[at-1][c].Eval(f.ctx, f.registers)
		}
		return row, err
	}
	op.begin = func() (func() (sql.Row, error), error) {
		at = 0
		return next, nil
	}
	return op
}

func (f *frame) newGenerated(n *plan.Generated) operator {
	op, row := f.newBoxed(&n.Step, []*plan.Column{n.Column}), make(sql.Row, 1)
	op.begin = func() (func() (sql.Row, error), error) {
		next, err := n.Series.Begin(f.ctx, f.registers)
		if next == nil || err != nil {
			return nil, err
		}
		return func() (sql.Row, error) {
			if row[0] = next(); row[0] == nil {
				return nil, nil
			}
			return row, nil
		}, nil
	}
	return op
}

// Focuser is a table that describes databases and relations, and can spare itself those that a query leaves out.
type Focuser interface {
	// NameIn returns 0 for a column that has the name of a database, 1 for that of a relation, and else -1.
	NameIn(column int) int
	Focused(wanted func(names [2]string) (bool, error)) sql.Table
}

func (f *frame) newForeign(n *plan.Foreign) operator {
	op := f.newBoxed(&n.Step, plan.Among(n.Columns, n.Needed))
	var rows sql.RowIter
	op.end = func() {
		if rows != nil {
			_ = rows.Close(f.ctx) // it was only read
		}
		rows = nil
	}
	op.begin = func() (func() (sql.Row, error), error) {
		table, places, err := f.narrowed(n, op.columns)
		if err != nil {
			return nil, err
		}
		partitions, err := table.Partitions(f.ctx)
		if err != nil {
			return nil, err
		}
		rows = sql.NewTableRowIter(f.ctx, table, partitions)
		wanted := make(sql.Row, len(places))
		return func() (sql.Row, error) {
			row, err := rows.Next(f.ctx)
			if errors.Is(err, io.EOF) {
				return nil, nil
			}
			for i := 0; i < len(places) && err == nil; i++ {
				wanted[i] = row[places[i]]
			}
			return wanted, err
		}, nil
	}
	return op
}

// narrowed returns a table that makes no more than is needed, and where that has some columns.
func (f *frame) narrowed(n *plan.Foreign, columns []*plan.Column) (table sql.Table, places []int, err error) {
	focuser, narrows := n.Table.(Focuser)
	if !narrows {
		return n.Table, (&layout{columns: n.Columns}).placesOf(columns), nil
	}
	others := plan.SetOf(n.Columns...)
	for at, c := range n.Columns {
		if focuser.NameIn(at) >= 0 {
			others = others.Difference(plan.SetOf(c))
		}
	}
	onNames := function.And(slices.DeleteFunc(slices.Clone(n.Hints), func(e sql.Expression) bool { return plan.Reads(e).Intersects(others) })...)
	table = focuser.Focused(func(names [2]string) (bool, error) {
		for at, c := range n.Columns {
			if which := focuser.NameIn(at); which >= 0 {
				f.registers[c.ID] = names[which]
			}
		}
		holds, _, err := function.Truth(f.ctx, onNames, f.registers)
		return holds, err
	})
	names, all := make([]string, len(columns)), n.Table.Schema(f.ctx)
	for i, c := range columns {
		names[i], places = all[c.ID-n.Columns[0].ID].Name, append(places, i)
	}
	if projected, ok := table.(sql.ProjectedTable); ok {
		table, err = projected.WithProjections(f.ctx, names)
	}
	return table, places, err
}

// spooled reads a spool.
type spooled struct {
	layout
	rows func() (*vector.Spool, error)
	page source
	read *vector.Spool
}

func (s *spooled) open() error {
	rows, err := s.rows()
	if err == nil {
		s.page, s.read = s.reading(rows), rows
	}
	return err
}

func (s *spooled) next() (*vector.Batch, error) { return s.page() }
func (s *spooled) usage() (memory, disk int64)  { return s.read.Usage() }
func (s *spooled) close()                       { s.page = nil }

func (f *frame) newStored(n *plan.Stored) operator {
	return &spooled{layout: layout{frame: f, columns: n.Columns}, rows: func() (*vector.Spool, error) {
		if rows := f.stored[n.Of]; rows != nil {
			return rows, nil
		}
		if f.stored == nil {
			f.stored = map[*plan.Query]*vector.Spool{}
		}
		rows := vector.NewSpool(f.ctx, f.typesOf(n.Of.Columns))
		f.stored[n.Of] = rows
		return rows, f.fill(rows, f.subqueryOf(n.Of).rows)
	}}
}

// fill runs an operator into a spool.
func (f *frame) fill(to *vector.Spool, from operator) error {
	defer from.close()
	if err := from.open(); err != nil {
		return err
	}
	if err := gather(from, func(b *vector.Batch) error { return to.Add(f.ctx, b.Columns, b.Rows) }); err != nil {
		return err
	}
	return to.Flush(f.ctx)
}
