package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Rows encodes and decodes the rows and keys of one table definition.
type Rows struct {
	Layout  *codec.Layout
	Types   []*coltype.Type
	Primary *Keys
	Indexes []*Keys

	number, oldest uint32
	widenings      []func() (*widening, error) // for each layout from the oldest that is stored
}

type lazyRows struct {
	once sync.Once
	rows *Rows
	err  error
}

// Rows returns the table's codec. The table must not be changed afterwards.
func (t *Table) Rows() (*Rows, error) {
	t.compiled.once.Do(func() {
		if t.compiled.rows, t.compiled.err = t.compile(); t.compiled.err != nil {
			t.compiled.err = fmt.Errorf("definition of table %s: %w", t.FullName(), t.compiled.err)
		}
	})
	return t.compiled.rows, t.compiled.err
}

func (t *Table) compile() (_ *Rows, err error) {
	r := &Rows{Types: make([]*coltype.Type, len(t.Columns)), Indexes: make([]*Keys, len(t.Indexes))}
	forms := make([]codec.Form, len(t.Columns))
	for i, column := range t.Columns {
		if r.Types[i], err = column.Type.Type(); err != nil {
			return nil, err
		}
		forms[i] = r.Types[i].Form
	}
	r.Layout = codec.NewLayout(t.Layout, forms)
	r.number, r.oldest = t.Layout, cmp.Or(t.OldestLayout, t.Layout)
	for number := r.oldest; number < t.Layout; number++ {
		r.widenings = append(r.widenings, sync.OnceValues(func() (*widening, error) { return t.wideningFrom(number, r) }))
	}
	if r.Primary, err = r.keys(t, t.Primary); err != nil {
		return nil, err
	}
	for i, index := range t.Indexes {
		if r.Indexes[i], err = r.keys(t, index); err != nil {
			return nil, err
		}
	}
	r.shapeKeys(forms)
	return r, nil
}

// All returns the primary key and the indexes.
func (r *Rows) All() []*Keys { return slices.Concat([]*Keys{r.Primary}, r.Indexes) }

// Cells fills cells with the stored form of a full row of values.
func (r *Rows) Cells(ctx context.Context, cells []codec.Cell, values []coltype.Value, zone *wallclock.Zone) (err error) {
	if len(values) != len(r.Types) {
		return fmt.Errorf("a row of %d values does not fit a table of %d columns", len(values), len(r.Types))
	}
	for i, t := range r.Types {
		if cells[i], err = t.Cell(ctx, values[i], zone); err != nil {
			return err
		}
	}
	return nil
}

// Values returns the given columns of a checked row, or all if columns is nil.
func (r *Rows) Values(ctx context.Context, row []byte, columns []int, zone *wallclock.Zone) (values []coltype.Value, err error) {
	count := len(columns)
	if columns == nil {
		count = len(r.Types)
	}
	values = make([]coltype.Value, count)
	for i := range values {
		column := i
		if columns != nil {
			column = columns[i]
		}
		if values[i], err = r.Types[column].Value(ctx, r.Layout.Field(column).Cell(row), zone); err != nil {
			return nil, err
		}
	}
	return values, nil
}
