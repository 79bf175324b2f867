package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// twinIndex finds the hidden keys of rows by a hash of their content.
//
// The engine names a row to change only by its values. In a table with no
// primary key, any row with those values, any twin, is as good as another.
type twinIndex map[uint64][]uint64

var twinSeed = maphash.MakeSeed()

// findTwin locks a stored row with the content of row, and returns its key and
// bytes, or nil if there is none.
func (w *Writer) findTwin(ctx context.Context, row []byte) (key, stored []byte, err error) {
	content := w.content(row)
	// Unless a sort or a join lies between, the row is the one just read, or just met as a duplicate.
	var likely [][]byte
	if bytes.HasPrefix(w.access.lastLocked, w.rows.Primary.Prefix) {
		likely = append(likely, slices.Clone(w.access.lastLocked))
	}
	if c := w.access.recent; c != nil && c.scan.rows == w.rows && c.Row() != nil && bytes.Equal(w.content(c.Row()), content) {
		likely = append(likely, slices.Clone(c.Key()))
	}
	for _, key := range likely {
		if stored, err = w.lockTwin(ctx, key, content); stored != nil || err != nil {
			return key, stored, err
		}
	}
	twins, err := w.twinIndex(ctx)
	if err != nil {
		return nil, nil, err
	}
	hash := maphash.Bytes(twinSeed, content)
	for len(twins[hash]) > 0 {
		key = binary.BigEndian.AppendUint64(w.rows.RowKey(nil, nil), twins[hash][0])
		twins[hash] = twins[hash][1:]
		if stored, err = w.lockTwin(ctx, key, content); stored != nil || err != nil {
			return key, stored, err
		}
	}
	return nil, nil, nil
}

func (w *Writer) lockTwin(ctx context.Context, key, content []byte) ([]byte, error) {
	stored, err := w.Reread(ctx, key)
	if stored == nil || !bytes.Equal(w.content(stored), content) {
		return nil, err
	}
	return stored, nil
}

// content returns a row without its virtual columns, which the engine computes anew.
func (t *Table) content(row []byte) []byte {
	if !slices.ContainsFunc(t.def.Columns, func(c schema.Column) bool { return c.Virtual }) {
		return row
	}
	cells := make([]codec.Cell, len(t.def.Columns))
	for i, column := range t.def.Columns {
		if !column.Virtual {
			cells[i] = t.rows.Layout.Field(i).Cell(row)
		}
	}
	return t.rows.Layout.Encode(nil, cells)
}

// twinIndex reads the table once per statement.
func (w *Writer) twinIndex(ctx context.Context) (twinIndex, error) {
	a := w.access
	if twins, ok := a.twins[w.def.ID]; ok {
		return twins, nil
	}
	current := *w.Table
	current.OwnWrites = true
	scan := Scan{access: a, Table: &current, keys: w.rows.Primary}
	scan.add(nil)
	if err := scan.refresh(ctx); err != nil {
		return nil, err
	}
	if a.twins == nil {
		a.twins = map[codec.TableID]twinIndex{}
	}
	a.twins[w.def.ID] = twinIndex{}
	return a.twins[w.def.ID], a.Fail(scan.Each(ctx, func(key, row []byte) error {
		w.rememberTwin(a, key, row)
		return nil
	}))
}

func (t *Table) rememberTwin(a *Access, key, row []byte) {
	if twins, ok := a.twins[t.def.ID]; ok && key != nil {
		hash := maphash.Bytes(twinSeed, t.content(row))
		twins[hash] = append(twins[hash], binary.BigEndian.Uint64(schema.PrimaryKey(key)))
	}
}
