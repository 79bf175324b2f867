package changelog

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
)

// packer gathers changes of rows that have one shape.
type packer struct {
	most            int
	ops, seqs       []int64
	befores, afters *column.Builder
}

// Pack has the writer pack changes whose rows have a shape, so many at a time.
func (w *Writer) Pack(shape *column.Shape, most int) {
	w.packer = &packer{most: most, befores: column.NewBuilder(shape), afters: column.NewBuilder(shape)}
}

// add reports false for a change of another shape, after which the packer must be flushed.
func (p *packer) add(op byte, seq uint64, c Change) bool {
	newKey := c.Key
	if op == opMove {
		newKey = c.NewKey
	}
	if c.Before != nil && !p.befores.Add(c.Key, c.Before) || c.After != nil && !p.afters.Add(newKey, c.After) {
		return false
	}
	p.ops, p.seqs = append(p.ops, int64(op)), append(p.seqs, int64(seq))
	return true
}

func (p *packer) isFull() bool {
	return len(p.ops) >= p.most || p.befores.IsHeavy() || p.afters.IsHeavy()
}

// take returns the chunk, or nil if it has no changes, and leaves the packer empty.
func (p *packer) take() []byte {
	chunk := appendOps(p.afters.Shape, p.ops, p.seqs)
	for _, side := range []*column.Builder{p.befores, p.afters} {
		var columns [][]byte
		rows := side.Rows
		if rows > 0 {
			columns, _ = side.Encode()
		}
		chunk = appendRows(chunk, rows, columns)
	}
	if len(p.ops) == 0 {
		return nil
	}
	p.ops, p.seqs = p.ops[:0], p.seqs[:0]
	return codec.Seal(nil, chunk)
}

func appendOps(shape *column.Shape, ops, seqs []int64) []byte {
	chunk := binary.AppendUvarint(codec.AppendField([]byte{packedVersion}, shape.Encoded()), uint64(len(ops)))
	return codec.AppendField(codec.AppendField(chunk, column.EncodeNumbers(ops)), column.EncodeNumbers(seqs))
}

func appendRows(chunk []byte, rows int, columns [][]byte) []byte {
	chunk = binary.AppendUvarint(chunk, uint64(rows))
	for _, encoded := range columns {
		chunk = codec.AppendField(chunk, encoded)
	}
	return chunk
}

// PackInserts returns a chunk for AddPacked, of rows that have been encoded already.
func PackInserts(shape *column.Shape, firstSeq uint64, rows int, columns [][]byte) []byte {
	seqs := make([]int64, rows)
	for i := range seqs {
		seqs[i] = int64(firstSeq) + int64(i)
	}
	return codec.Seal(nil, appendRows(appendRows(appendOps(shape, slices.Repeat([]int64{opInsert}, rows), seqs), 0, nil), rows, columns))
}

// unpacker gives the entries of a packed chunk.
type unpacker struct {
	shape           *column.Shape
	ops, seqs       []int64 // of those that are left
	befores, afters images
}

// images are the rows on one side of some changes.
type images struct {
	block      column.Block
	reader     column.Reader
	given      int
	key, value []byte
}

func (u *unpacker) begin(sealed []byte) (err error) {
	chunk, ok := codec.Unseal(nil, sealed)
	if !ok {
		return codec.ErrCorrupt
	}
	in := codec.NewDecoder(chunk[1:])
	if u.shape, err = column.ParseShape(in.Field(), u.shape); err != nil {
		return err
	}
	count := in.Count(column.MostRows)
	for _, numbers := range []*[]int64{&u.ops, &u.seqs} {
		parsed, err := column.Parse(in.Field(), codec.Int64, count)
		if err != nil {
			return err
		}
		*numbers = make([]int64, count)
		parsed.Numbers(*numbers, 0)
	}
	return cmp.Or(u.befores.parse(in, u.shape), u.afters.parse(in, u.shape), in.Finish("a change record"))
}

func (s *images) parse(in *codec.Decoder, shape *column.Shape) (err error) {
	s.block, s.given = column.Block{Shape: shape, Rows: in.Count(column.MostRows), Columns: make([]*column.Column, len(shape.Forms))}, 0
	for i := 0; i < len(shape.Forms) && s.block.Rows > 0 && err == nil; i++ {
		s.block.Columns[i], err = column.Parse(in.Field(), shape.Forms[i], s.block.Rows)
	}
	s.reader.Reset(&s.block)
	return err
}

// next returns a nil row if there is none.
func (s *images) next() (key, row []byte) {
	if s.given == s.block.Rows {
		return nil, nil
	}
	s.key, s.value, s.given = s.reader.AppendKey(s.key[:0], s.given), s.reader.Value(s.value, s.given), s.given+1
	return s.key, s.value
}

// next reports whether the entry is whole.
func (u *unpacker) next(e *Entry) bool {
	op := u.ops[0]
	*e, u.ops, u.seqs = Entry{TSO: e.TSO, Seq: uint64(u.seqs[0])}, u.ops[1:], u.seqs[1:]
	if op != opInsert {
		e.Key, e.Before = u.befores.next()
	}
	switch op {
	case opInsert:
		e.Key, e.After = u.afters.next()
		return e.After != nil
	case opUpdate:
		_, e.After = u.afters.next()
	case opMove:
		e.NewKey, e.After = u.afters.next()
	}
	return e.Before != nil && (e.After != nil || op == opDelete)
}
