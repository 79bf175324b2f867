package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// rowFormat is the first byte of every row.
const rowFormat = 1

const offsetWidth = 4

// ErrCorrupt marks stored bytes that cannot be what this program wrote, whether a checksum or a decoder has found them.
var ErrCorrupt = errors.New("stored data is corrupt")

// Layout places a table's columns in a row, so that any one can be read
// without the others:
//
//	format byte, layout number (uvarint), one NULL bit per column,
//	the fixed-width columns, the end offset of each Bytes column but the last,
//	the Bytes columns
//
// Numbers are little-endian. A table takes a new layout number whenever its
// columns change, which tells the rows in its change history apart.
type Layout struct {
	header   string
	fields   []Field
	offsets  int // where the end offsets start
	variable int // where the Bytes columns start
}

// Field reads one column from rows that have passed Layout.Check.
type Field struct {
	shape
	nullMask uint8
	nullByte int
	at       int // of the value; for Bytes, of its end offset, or 0 for the last
	startAt  int // for Bytes, of the end offset before it, or 0 for the first
	first    int // where the Bytes columns start
}

// NewLayout returns the layout of columns with the given forms.
func NewLayout(number uint32, forms []Form) *Layout {
	l := &Layout{
		header: string(binary.AppendUvarint([]byte{rowFormat}, uint64(number))),
		fields: make([]Field, len(forms)),
	}
	next := len(l.header) + (len(forms)+7)/8
	var variable []*Field
	for i, form := range forms {
		f := &l.fields[i]
		f.shape, f.nullByte, f.nullMask = shapes[form], len(l.header)+i/8, 1<<(i%8)
		if form == Bytes {
			variable = append(variable, f)
			continue
		}
		f.at = next
		next += int(f.width)
	}
	l.offsets = next
	l.variable = next + offsetWidth*max(len(variable)-1, 0)
	for i, f := range variable {
		f.first = l.variable
		if i > 0 {
			f.startAt = variable[i-1].at
		}
		if i < len(variable)-1 {
			f.at = l.offsets + offsetWidth*i
		}
	}
	return l
}

// Field returns the reader of column i.
func (l *Layout) Field(i int) *Field { return &l.fields[i] }

// Encode returns a row of one cell per column, in buffer if that has room.
func (l *Layout) Encode(buffer []byte, cells []Cell) []byte {
	row := buffer[:0]
	row = append(row, make([]byte, l.variable)...)
	copy(row, l.header)
	for i := range l.fields {
		f, cell := &l.fields[i], &cells[i]
		switch {
		case cell.Null:
			row[f.nullByte] |= f.nullMask
		case f.width == 0:
			row = append(row, cell.Bytes()...)
		case f.width == 8:
			binary.LittleEndian.PutUint64(row[f.at:], cell.Bits)
		case f.width == 4:
			binary.LittleEndian.PutUint32(row[f.at:], uint32(cell.Bits))
		case f.width == 2:
			binary.LittleEndian.PutUint16(row[f.at:], uint16(cell.Bits))
		default:
			row[f.at] = byte(cell.Bits)
		}
		if f.width == 0 && f.at != 0 {
			binary.LittleEndian.PutUint32(row[f.at:], uint32(len(row)))
		}
	}
	return row
}

// Wrote reports whether a row says that it has this layout.
func (l *Layout) Wrote(row []byte) bool {
	return len(row) >= len(l.header) && string(row[:len(l.header)]) == l.header
}

// HasNull reports whether any column of a row is NULL.
func (l *Layout) HasNull(row []byte) bool {
	return slices.ContainsFunc(row[len(l.header):][:(len(l.fields)+7)/8], func(bits byte) bool { return bits != 0 })
}

// Check returns an error unless row has this layout and every field lies inside it.
func (l *Layout) Check(row []byte) error {
	// Most headers have two bytes, and comparing those needs no call.
	if len(row) < l.variable || row[0] != l.header[0] || row[1] != l.header[1] || len(l.header) > 2 && string(row[:len(l.header)]) != l.header {
		return l.mismatch(row)
	}
	start := l.variable
	for at := l.offsets; at < l.variable; at += offsetWidth {
		end := int(binary.LittleEndian.Uint32(row[at:]))
		if end < start || end > len(row) {
			return fmt.Errorf("%w: a column lies outside its row", ErrCorrupt)
		}
		start = end
	}
	return nil
}

func (l *Layout) mismatch(row []byte) error {
	if _, err := LayoutNumber(row); err != nil {
		return err
	}
	return fmt.Errorf("%w: a row of %d bytes does not have its table's layout", ErrCorrupt, len(row))
}

// LayoutNumber returns the number of the layout that wrote a row.
func LayoutNumber(row []byte) (uint32, error) {
	if len(row) > 0 && row[0] > rowFormat {
		return 0, fmt.Errorf("row format %d is newer than this server's %d", row[0], rowFormat)
	}
	if len(row) > 0 && row[0] == rowFormat {
		if number, n := binary.Uvarint(row[1:]); n > 0 && number>>32 == 0 {
			return uint32(number), nil
		}
	}
	return 0, fmt.Errorf("%w: a row has no header", ErrCorrupt)
}

// IsNull reports whether the column is NULL.
func (f *Field) IsNull(row []byte) bool { return row[f.nullByte]&f.nullMask != 0 }

// Bits returns a fixed-width column, as Cell holds it.
func (f *Field) Bits(row []byte) uint64 {
	if f.width == 8 {
		return binary.LittleEndian.Uint64(row[f.at:])
	}
	return f.narrowBits(row)
}

func (f *Field) narrowBits(row []byte) uint64 {
	var bits uint64
	switch f.width {
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(row[f.at:]))
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(row[f.at:]))
	default:
		bits = uint64(row[f.at])
	}
	if spare := 64 - 8*f.width; f.signed {
		return uint64(int64(bits) << spare >> spare)
	}
	return bits
}

// Bytes returns a Bytes column, as a part of row.
func (f *Field) Bytes(row []byte) []byte {
	start, end := f.first, len(row)
	if f.startAt != 0 {
		start = int(binary.LittleEndian.Uint32(row[f.startAt:]))
	}
	if f.at != 0 {
		end = int(binary.LittleEndian.Uint32(row[f.at:]))
	}
	return row[start:end:end]
}

// Cell returns the column. Its Bytes are a part of row.
func (f *Field) Cell(row []byte) Cell {
	switch {
	case f.IsNull(row):
		return Cell{Null: true}
	case f.width == 0:
		return BytesCell(f.Bytes(row))
	}
	return Cell{Bits: f.Bits(row)}
}

// Numbers reads a fixed-width column from some of the rows that lie in all, each between two of ends.
func (f *Field) Numbers(all []byte, ends []int, rows []int32, nulls []bool, numbers []int64) {
	for _, i := range rows {
		row := all[ends[i]:]
		nulls[i], numbers[i] = f.IsNull(row), int64(f.Bits(row))
	}
}
