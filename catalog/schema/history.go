package schema

import (
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/internal/codec"
)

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
