package schema

import (
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// InitialValue is what a column holds in the rows that are older than it.
type InitialValue struct {
	Column ColumnID     `json:"column"`
	Type   coltype.Spec `json:"type"` // that it had then
	Bits   uint64       `json:"bits,omitempty"`
	Bytes  []byte       `json:"bytes,omitempty"`
}

// Cell returns the value as it was stored.
func (v InitialValue) Cell() codec.Cell {
	cell := codec.BytesCell(v.Bytes)
	cell.Bits = v.Bits
	return cell
}

// TableAt returns the table that is stored under a key, or zero.
func (s *Schema) TableAt(key Key) codec.TableID {
	stored, _ := s.records.Get(Change{Key: key})
	if table, ok := stored.Record.(*Table); ok {
		return table.ID
	}
	return 0
}

// KeyGeneration returns how often the table had been given new keys when a row was written.
func (t *Table) KeyGeneration(row []byte) (generation uint32, err error) {
	number, err := codec.LayoutNumber(row)
	for _, earlier := range t.EarlierLayouts {
		if earlier.Rekeyed && earlier.Number < number {
			generation++
		}
	}
	return generation, err
}

// RowsOfLayout returns the table's columns, and their codec, as they were in a layout that it has had.
func (t *Table) RowsOfLayout(number uint32) (*Table, *Rows, error) {
	then := t
	if number != t.Layout {
		at := slices.IndexFunc(t.EarlierLayouts, func(l EarlierLayout) bool { return l.Number == number })
		if at < 0 {
			return nil, nil, fmt.Errorf("%w: table %s never had layout %d", codec.ErrCorrupt, t.FullName(), number)
		}
		then = &Table{ID: t.ID, Database: t.Database, Name: t.Name, Layout: number, Columns: t.EarlierLayouts[at].Columns}
	}
	rows, err := then.Rows()
	return then, rows, err
}
