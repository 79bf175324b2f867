package column

import "github.com/cqsql/cqsql/internal/storage/codec"

// Block is some keys and values, by column. A column that is not needed may be nil.
type Block struct {
	*Shape
	Rows    int
	Columns []*Column
}

// Reader gives the keys and values of a block. It is quickest for rows that are near each other. The zero value is ready for Reset.
type Reader struct {
	block   *Block
	windows []window
	cells   []codec.Cell
}

// window is the frame of a column that has been unpacked.
type window struct {
	frame  int // the last that was asked for
	asked  int // how often
	values *[frameRows]int64
}

// Reset turns the reader to a block.
func (r *Reader) Reset(b *Block) {
	if r.block = b; len(r.windows) != len(b.Columns) {
		r.windows, r.cells = make([]window, len(b.Columns)), make([]codec.Cell, len(b.Columns))
	}
	for i := range r.windows {
		r.windows[i].frame = -1
	}
}

// Block returns what Reset was given.
func (r *Reader) Block() *Block { return r.block }

func (r *Reader) cell(column, row int) codec.Cell {
	const worthUnpacking = 8
	c, w := r.block.Columns[column], &r.windows[column]
	if w.frame != row/frameRows {
		w.frame, w.asked = row/frameRows, 0
	}
	if w.asked++; w.asked < worthUnpacking {
		return c.Cell(row)
	}
	if w.asked == worthUnpacking {
		if w.values == nil {
			w.values = new([frameRows]int64)
		}
		c.values.read(w.values[:min(frameRows, c.rows-w.frame*frameRows)], w.frame*frameRows)
	}
	if c.nulls != nil && c.nulls.at(row) != 0 {
		return codec.Cell{Null: true}
	}
	return c.cellOf(w.values[row%frameRows])
}

// AppendKey appends that of a row, without its space.
func (r *Reader) AppendKey(to []byte, row int) []byte {
	s, hasNull := r.block.Shape, false
	for i, part := range s.Key {
		cell := r.cell(part.Column, row)
		to, hasNull = s.key[i].Append(to, cell), hasNull || cell.Null
	}
	if hasNull || !s.Unique {
		return r.appendPrimary(to, row)
	}
	return to
}

func (r *Reader) appendPrimary(to []byte, row int) []byte {
	for i, part := range r.block.Primary {
		to = r.block.primary[i].Append(to, r.cell(part.Column, row))
	}
	return to
}

// Value returns that of a row, in buffer if that has room.
func (r *Reader) Value(buffer []byte, row int) []byte {
	s := r.block.Shape
	if s.Fields == 0 {
		return r.appendPrimary(buffer[:0], row)
	}
	for i := range s.Fields {
		r.cells[i] = r.cell(i, row)
	}
	return s.layout.Encode(buffer, r.cells)
}
