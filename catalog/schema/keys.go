package schema

import (
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
)

// Keys makes the keys of one index from encoded rows.
//
// A row is stored under its space's prefix and its primary key. An index entry's
// key is its prefix and columns, and its value is the row's primary key. Unless
// the columns alone are unique, the primary key ends the entry's key too.
type Keys struct {
	Index
	Prefix []byte
	Parts  []KeyPart
	// Shape is that of its chunks.
	Shape *column.Shape
}

// KeyPart is one column of a key.
type KeyPart struct {
	codec.KeyPart
	Position int // of the column in the table
	Type     *coltype.Type
	Length   int  // characters indexed; 0 for all
	Unpadded bool // its collation pads, and its keys do not
	field    *codec.Field
}

// IsLoose reports whether the column's keys are not in just the order of its values.
func (p KeyPart) IsLoose() bool { return p.Length > 0 || p.Unpadded }

// IsLoose reports whether one of the index's columns is.
func (k *Keys) IsLoose() bool { return slices.ContainsFunc(k.Parts, KeyPart.IsLoose) }

// Exact returns a part that is not loose.
func (p KeyPart) Exact() KeyPart {
	p.Length, p.Unpadded = 0, false
	return p
}

func (r *Rows) keys(t *Table, index Index) (*Keys, error) {
	k := &Keys{Index: index, Prefix: slices.Clip(index.Space.Prefix())}
	for _, column := range index.Columns {
		at := t.ColumnWithID(column.ID)
		if at < 0 {
			return nil, fmt.Errorf("%w: index %s has a column that the table lacks", codec.ErrCorrupt, index.Name)
		}
		k.Parts = append(k.Parts, KeyPart{
			// A secondary index can always hold NULL, so a column can become nullable in place.
			KeyPart:  codec.NewKeyPart(r.Types[at].Form, index.Space != t.Primary.Space),
			Position: at, Type: r.Types[at], Length: column.Prefix, field: r.Layout.Field(at),
			Unpadded: index.Unpadded && r.Types[at].Pads(),
		})
	}
	return k, nil
}

// AppendCell appends one value of the column to a key.
func (p *KeyPart) AppendCell(key []byte, cell codec.Cell) []byte {
	return p.Append(key, p.Type.KeyCell(cell, p.Length, p.Unpadded))
}

// Key returns, in buffer, the prefix and the row's columns, and whether one is NULL.
func (k *Keys) Key(buffer, row []byte) (key []byte, hasNull bool) {
	buffer = append(buffer[:0], k.Prefix...)
	for i := range k.Parts {
		cell := k.Parts[i].field.Cell(row)
		buffer, hasNull = k.Parts[i].AppendCell(buffer, cell), hasNull || cell.Null
	}
	return buffer, hasNull
}

// WholeKey returns, in buffer, the row's columns as Key would hold them if none were loose.
func (k *Keys) WholeKey(buffer, row []byte) []byte {
	key := buffer[:0]
	for _, part := range k.Parts {
		part = part.Exact()
		key = part.AppendCell(key, part.field.Cell(row))
	}
	return key
}

// Entry returns, in buffer, the key of the index entry for the row stored under
// rowKey, and whether no other row may have that entry.
func (k *Keys) Entry(buffer, rowKey, row []byte) (key []byte, unique bool) {
	key, hasNull := k.Key(buffer, row)
	if k.Unique && !hasNull {
		return key, true
	}
	return append(key, PrimaryKey(rowKey)...), false
}

// PrimaryKey returns a row's key without its space.
func PrimaryKey(rowKey []byte) []byte { return rowKey[codec.SpacePrefixLen:] }

// RowKey returns, in buffer, the key of the row with that primary key.
func (r *Rows) RowKey(buffer, primaryKey []byte) []byte {
	return append(append(buffer[:0], r.Primary.Prefix...), primaryKey...)
}

// IsKeyless reports whether rows are stored under hidden keys.
func (r *Rows) IsKeyless() bool { return len(r.Primary.Parts) == 0 }
