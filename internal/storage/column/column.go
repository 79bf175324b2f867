package column

import (
	"math"
	"sync/atomic"
	"unique"
	"unsafe"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Column is the cells of some rows. It never changes, and is safe for concurrent use.
//
// It is stored as whether it has NULLs, a sequence of 0 and 1 if so, and the values. Where a row is NULL, they repeat
// a neighbour. Bytes are the number of distinct ones, their lengths, themselves compressed, and each row's place.
type Column struct {
	rows   int
	form   codec.Form
	nulls  sequence // nil if there are none
	values sequence
	texts  string
	shared unique.Handle[string] // keeps those known to the columns that have the same
	ends   []uint32              // of each of those, after a 0; nil for numbers
	zones  atomic.Pointer[[]Bounds]
}

// Parse reads what a Builder has encoded. It keeps no reference to that.
func Parse(encoded []byte, form codec.Form, rows int) (*Column, error) {
	c, in := &Column{rows: rows, form: form}, codec.NewDecoder(encoded)
	if in.Count(1) == 1 {
		c.nulls = parseSequence(in, rows, 0)
	}
	switch form {
	case codec.Float:
		c.values = parseDoubles(in, rows)
	case codec.Bytes:
		c.parseTexts(in)
	default:
		c.values = parseSequence(in, rows, 0)
	}
	return c, in.Finish("a column")
}

func (c *Column) parseTexts(in *codec.Decoder) {
	var size int64
	lengths := parseAll(in, in.Count(c.rows), 0)
	c.ends = make([]uint32, 1, len(lengths)+1)
	for _, length := range lengths {
		if size += length; !in.Require(length >= 0 && length < math.MaxUint32 && size < math.MaxUint32) {
			return
		}
		c.ends = append(c.ends, uint32(size))
	}
	texts := parseCompressed(in, int(size))
	c.texts, c.values = unsafe.String(unsafe.SliceData(texts), len(texts)), parsePlaces(in, c.rows, 0, len(lengths)) //nolint:gosec // nobody else has them
	if recurs(len(lengths), c.rows) {
		c.shared = unique.Make(c.texts)
		c.texts = c.shared.Value()
	}
}

// Size returns about how many bytes it holds.
func (c *Column) Size() int {
	const overhead = 256
	size := overhead + c.values.size() + len(c.texts) + 4*len(c.ends)
	if c.nulls != nil {
		size += c.nulls.size()
	}
	return size
}

func (c *Column) text(place int64) []byte {
	text := c.texts[c.ends[place]:c.ends[place+1]]
	return unsafe.Slice(unsafe.StringData(text), len(text)) //nolint:gosec // a cell's bytes are never changed
}

func (c *Column) cellOf(value int64) codec.Cell {
	if c.ends != nil {
		return codec.BytesCell(c.text(value))
	}
	return codec.Cell{Bits: uint64(value)}
}

// Cell returns one row. Its Bytes must not be changed.
func (c *Column) Cell(row int) codec.Cell {
	if c.nulls != nil && c.nulls.at(row) != 0 {
		return codec.Cell{Null: true}
	}
	return c.cellOf(c.values.at(row))
}

// Numbers fills into with the Bits of the rows from one on.
func (c *Column) Numbers(into []int64, from int) { c.values.read(into, from) }

// Nulls is Numbers for which rows are NULL. It overwrites room, which is as long.
func (c *Column) Nulls(into []bool, from int, room []int64) {
	if c.nulls == nil {
		clear(into)
		return
	}
	c.nulls.read(room[:len(into)], from)
	for i, isNull := range room[:len(into)] {
		into[i] = isNull != 0
	}
}

// Texts is Nulls for Bytes. Equal ones share their memory, often across columns too, so they can be told by that.
func (c *Column) Texts(into []string, from int, room []int64) {
	c.values.read(room[:len(into)], from)
	all, ends := c.texts, c.ends
	for i, place := range room[:len(into)] {
		into[i] = all[ends[place]:ends[place+1]]
	}
}

// EncodeNumbers returns what Parse reads as a column of integers.
func EncodeNumbers(values []int64) []byte { return appendSequence([]byte{0}, values, thorough, 0) }

// Constant returns a column of any number of rows that all have one cell.
func Constant(form codec.Form, cell codec.Cell) *Column {
	all := func(value uint64) sequence {
		return &lines{starts: []int32{0, MostRows}, firsts: []int64{int64(value)}}
	}
	c := &Column{rows: MostRows, form: form, values: all(cell.Bits)}
	if cell.Null {
		c.nulls = all(1)
	}
	if form == codec.Bytes {
		c.texts, c.ends = string(cell.Bytes()), []uint32{0, uint32(len(cell.Bytes()))}
	}
	return c
}
