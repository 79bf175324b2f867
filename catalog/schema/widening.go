package schema

import (
	"context"
	"errors"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// MixedLayoutsCapability is the name of the ability to read schema records in format 3.
const MixedLayoutsCapability = "INSTANT_ALTER_V1"

// HasMixedLayouts reports whether a store has a table that needs that capability.
func HasMixedLayouts(ctx context.Context, from store.Reader) (bool, error) {
	stored, err := load(ctx, from, Empty())
	return slices.ContainsFunc(slices.Collect(All[*Table](stored)), func(t *Table) bool { return t.OldestLayout != 0 }), err
}

// ErrNewerRow is for a row that was written after its table had been altered again.
var ErrNewerRow = errors.New("a row is newer than the definition that it is read with")

// widening reads rows of an earlier layout in the present one. They are left as they are until they are next written.
type widening struct {
	from    *Rows
	sources []int        // for each column, its place then, or -1
	initial []codec.Cell // of those that were not there
}

func (t *Table) wideningFrom(number uint32, rows *Rows) (*widening, error) {
	then, from, err := t.RowsOfLayout(number)
	if err != nil {
		return nil, err
	}
	w := &widening{from: from, initial: make([]codec.Cell, len(t.Columns))}
	for i, column := range t.Columns {
		w.sources = append(w.sources, then.ColumnWithID(column.ID))
		w.initial[i].Null = true
		if value, ok := t.InitialValueOf(column.ID); ok {
			own, err := value.Type.Type()
			if err != nil {
				return nil, err
			}
			w.initial[i] = rows.Types[i].Widened(value.Cell(), own)
		}
	}
	return w, nil
}

// InitialValueOf returns what a column holds in the rows that are older than it, unless that is NULL or differs between them.
func (t *Table) InitialValueOf(id ColumnID) (InitialValue, bool) {
	if at := slices.IndexFunc(t.InitialValues, func(v InitialValue) bool { return v.Column == id }); at >= 0 {
		return t.InitialValues[at], true
	}
	return InitialValue{}, false
}

// Scratch is memory for Current. The zero value is ready.
type Scratch struct {
	cells []codec.Cell
	row   []byte
}

// Current checks a stored row, and returns it in the present layout: itself, or else what is valid until scratch is used again.
func (r *Rows) Current(row []byte, scratch *Scratch) ([]byte, error) {
	if r.Layout.Wrote(row) {
		return row, r.Layout.Check(row)
	}
	number, err := codec.LayoutNumber(row)
	switch {
	case err != nil:
		return nil, err
	case number > r.number:
		return nil, ErrNewerRow
	case number < r.oldest || number == r.number:
		return nil, r.Layout.Check(row)
	}
	w, err := r.widenings[number-r.oldest]()
	if err == nil {
		err = w.from.Layout.Check(row)
	}
	if err != nil {
		return nil, err
	}
	scratch.cells = append(scratch.cells[:0], w.initial...)
	for i, at := range w.sources {
		if at >= 0 {
			scratch.cells[i] = r.Types[i].Widened(w.from.Layout.Field(at).Cell(row), w.from.Types[at])
		}
	}
	scratch.row = r.Layout.Encode(scratch.row, scratch.cells)
	return scratch.row, nil
}
