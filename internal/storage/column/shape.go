package column

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Part is one column of a key.
type Part struct {
	Column   int
	Nullable bool
}

// Shape says how the keys and values of a space come apart into columns. It must not be changed after Compile.
type Shape struct {
	Forms []codec.Form // of the columns
	Key   []Part       // without the space. A part is the field that it equals, or else has a column of its own
	// A value is a row of the first Fields columns, in that Layout. Without any it is Primary, and an index entry's.
	Fields  int
	Layout  uint32
	Primary []Part
	// Unique says that Primary ends an entry's key only if one of its parts is NULL.
	Unique bool

	layout       *codec.Layout
	key, primary []codec.KeyPart
	inKey        []int // the columns
	orders       []codec.Order
	encoded      []byte
}

// Compile readies a shape for use, and returns it.
func (s *Shape) Compile() *Shape {
	s.layout = codec.NewLayout(s.Layout, s.Forms[:s.Fields])
	s.encoded = binary.AppendUvarint(nil, uint64(len(s.Forms)))
	for _, form := range s.Forms {
		s.encoded, s.orders = append(s.encoded, byte(slices.Index(codec.Forms, form))), append(s.orders, form.Order())
	}
	s.encoded = binary.AppendUvarint(binary.AppendUvarint(s.encoded, uint64(s.Fields)), uint64(s.Layout)<<1|truth(s.Unique))
	s.key, s.primary = s.compile(s.Key), s.compile(s.Primary)
	return s
}

func (s *Shape) compile(parts []Part) (compiled []codec.KeyPart) {
	s.encoded = binary.AppendUvarint(s.encoded, uint64(len(parts)))
	for _, p := range parts {
		s.encoded = binary.AppendUvarint(s.encoded, uint64(p.Column)<<1|truth(p.Nullable))
		compiled, s.inKey = append(compiled, codec.NewKeyPart(s.Forms[p.Column], p.Nullable)), append(s.inKey, p.Column)
	}
	return compiled
}

func truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

// Encoded returns what ParseShape reads, which must not be changed.
func (s *Shape) Encoded() []byte { return s.encoded }

// Equal reports whether two shapes are the same.
func (s *Shape) Equal(other *Shape) bool { return s == other || bytes.Equal(s.encoded, other.encoded) }

// Order returns that of a column of numbers.
func (s *Shape) Order(column int) codec.Order { return s.orders[column] }

// KeyColumns returns those that keys are made of, which must not be changed.
func (s *Shape) KeyColumns() []int { return s.inKey }

// ParseShape returns known, which may be nil, if that is what is encoded.
func ParseShape(encoded []byte, known *Shape) (*Shape, error) {
	if known != nil && bytes.Equal(encoded, known.encoded) {
		return known, nil
	}
	s, in := &Shape{}, codec.NewDecoder(encoded)
	for range in.Count(len(encoded)) {
		s.Forms = append(s.Forms, codec.Forms[in.Count(len(codec.Forms)-1)])
	}
	in.Require(len(s.Forms) > 0)
	s.Fields = in.Count(len(s.Forms))
	layout := in.Uvarint()
	s.Layout, s.Unique = uint32(layout>>1), layout&1 == 1
	for _, parts := range []*[]Part{&s.Key, &s.Primary} {
		for range in.Count(len(encoded)) {
			part := in.Count(2*len(s.Forms) - 1)
			*parts = append(*parts, Part{part >> 1, part&1 == 1})
		}
	}
	if err := in.Finish("the shape of a chunk"); err != nil {
		return nil, err
	}
	return s.Compile(), nil
}

// Fits reports whether a value is in the shape's layout.
func (s *Shape) Fits(value []byte) bool { return s.Fields == 0 || s.layout.Wrote(value) }

// CutKey sets the cells of a key's own parts, and returns what follows those.
func (s *Shape) CutKey(cells []codec.Cell, key []byte) (rest []byte, ok bool) {
	ok = true
	for i := 0; i < len(s.Key) && ok; i++ {
		cells[i], key, ok = s.key[i].Cut(key)
	}
	return key, ok
}

// split sets a cell for each column, and reports whether those give the key and the value back.
func (s *Shape) split(cells []codec.Cell, key, value []byte) bool {
	if s.Fields > 0 && s.layout.Check(value) != nil {
		return false
	}
	for i := range s.Fields {
		cells[i] = s.layout.Field(i).Cell(value)
	}
	ok, hasNull := true, false
	for i := 0; i < len(s.Key) && ok; i++ {
		if cell := &cells[s.Key[i].Column]; s.Key[i].Column >= s.Fields {
			*cell, key, ok = s.key[i].Cut(key)
			hasNull = hasNull || cell.Null
		} else {
			var room [64]byte
			key, ok = bytes.CutPrefix(key, s.key[i].Append(room[:0], *cell))
		}
	}
	if s.Fields == 0 && (hasNull || !s.Unique) && ok {
		key, ok = bytes.CutPrefix(key, value)
	}
	for i := 0; i < len(s.Primary) && ok; i++ {
		cells[s.Primary[i].Column], value, ok = s.primary[i].Cut(value)
	}
	return ok && len(key) == 0 && (s.Fields > 0 || len(value) == 0)
}
