package codec

import "unsafe"

// Form is how a column's values are stored. Schema records hold these names.
type Form string

// The forms. Each SQL type is stored as one of them.
const (
	Int8   Form = "int8"
	Int16  Form = "int16"
	Int32  Form = "int32"
	Int64  Form = "int64"
	Uint8  Form = "uint8"
	Uint16 Form = "uint16"
	Uint32 Form = "uint32"
	Uint64 Form = "uint64"
	Float  Form = "float64"
	Bytes  Form = "bytes"
)

// Forms has them all. Chunks store their places in it.
var Forms = []Form{Bytes, Float, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64}

// Cell is one stored value. It must stay within four words: the compiler passes a larger struct through memory, at several times the cost.
type Cell struct {
	Null bool
	Bits uint64 // an integer, sign-extended, or the bits of a float64
	text string
}

// BytesCell returns one that shares the memory of its value.
func BytesCell(value []byte) Cell {
	return Cell{text: unsafe.String(unsafe.SliceData(value), len(value))} //nolint:gosec // it is only ever read back as bytes
}

// Bytes returns what BytesCell was given, which must not be changed. It is never nil.
func (c Cell) Bytes() []byte {
	if c.text == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(c.text), len(c.text)) //nolint:gosec // see BytesCell
}

// shape is what the encoders need to know of a Form.
type shape struct {
	width  uint8 // in bytes; 0 for Bytes
	signed bool
	float  bool
}

var shapes = map[Form]shape{
	Int8: {width: 1, signed: true}, Int16: {width: 2, signed: true},
	Int32: {width: 4, signed: true}, Int64: {width: 8, signed: true},
	Uint8: {width: 1}, Uint16: {width: 2}, Uint32: {width: 4}, Uint64: {width: 8},
	Float: {width: 8, float: true}, Bytes: {},
}

// IsValid reports whether this binary knows the form.
func (f Form) IsValid() bool {
	_, ok := shapes[f]
	return ok
}

// IsSigned reports whether a cell's Bits are an int64.
func (f Form) IsSigned() bool { return shapes[f].signed }

// Holds reports whether the form can store an integer, given as a cell's Bits.
func (f Form) Holds(bits uint64) bool {
	s := shapes[f]
	spare := 64 - 8*s.width
	if s.signed {
		return int64(bits)<<spare>>spare == int64(bits)
	}
	return bits<<spare>>spare == bits
}
