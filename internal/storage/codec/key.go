package codec

import (
	"bytes"
	"encoding/binary"
)

const (
	nullMarker  = 0x00
	valueMarker = 0x01

	// In a key a zero byte is followed by one of these.
	endOfBytes  = 0x01
	escapedZero = 0xff

	signBit = 1 << 63
)

// KeyPart encodes one column of a key. Encoded parts sort as their values do,
// NULL first, and none is a prefix of another, so that keys of several parts
// sort column by column.
type KeyPart struct {
	shape
	nullable bool
}

// NewKeyPart returns the encoder for a form. Only a nullable part can hold NULL.
func NewKeyPart(form Form, nullable bool) KeyPart {
	return KeyPart{shape: shapes[form], nullable: nullable}
}

// IsNullable reports whether the part can hold NULL.
func (p KeyPart) IsNullable() bool { return p.nullable }

// Append appends the encoding of cell to key.
func (p KeyPart) Append(key []byte, cell Cell) []byte {
	if p.nullable {
		if cell.Null {
			return append(key, nullMarker)
		}
		key = append(key, valueMarker)
	}
	if p.width == 0 {
		return appendEscaped(key, cell.Bytes())
	}
	switch bits := p.sortable(cell.Bits); p.width {
	case 8:
		return binary.BigEndian.AppendUint64(key, bits)
	case 4:
		return binary.BigEndian.AppendUint32(key, uint32(bits))
	case 2:
		return binary.BigEndian.AppendUint16(key, uint16(bits))
	default:
		return append(key, byte(bits))
	}
}

func (s shape) sortable(bits uint64) uint64 {
	if s.signed {
		return bits ^ 1<<(8*s.width-1)
	}
	return s.order().Rank(bits)
}

// Order turns a number's Bits into its rank, whose unsigned order is that of the values.
type Order uint8

// The orders.
const (
	UnsignedOrder Order = iota
	SignedOrder
	FloatOrder
)

// Order returns that of a form which is not Bytes.
func (f Form) Order() Order { return shapes[f].order() }

func (s shape) order() Order {
	switch {
	case s.signed:
		return SignedOrder
	case s.float:
		return FloatOrder
	}
	return UnsignedOrder
}

// Rank returns the rank of a number. That of -0 is that of 0.
func (o Order) Rank(bits uint64) uint64 {
	switch {
	case o != FloatOrder:
		return bits ^ uint64(o)<<63
	case bits > signBit:
		return ^bits
	}
	return bits | signBit
}

func appendEscaped(key, value []byte) []byte {
	for {
		before, after, found := bytes.Cut(value, []byte{0})
		key = append(key, before...)
		if !found {
			return append(key, 0, endOfBytes)
		}
		key, value = append(key, 0, escapedZero), after
	}
}

// Len returns the length of the part at the start of key, and false if it is cut off.
func (p KeyPart) Len(key []byte) (int, bool) {
	n := 0
	if p.nullable {
		if len(key) > 0 && key[0] == nullMarker {
			return 1, true
		}
		n = 1
	}
	if p.width != 0 {
		n += int(p.width)
		return n, n <= len(key)
	}
	end := bytes.Index(key[min(n, len(key)):], []byte{0, endOfBytes})
	return n + end + 2, end >= 0
}

// AppendWeight appends a character's collation weight to a string of weights,
// in as few bytes as keep such strings in order.
func AppendWeight(weights []byte, weight int32) []byte {
	switch w := uint32(weight); {
	case weight < 0:
		return binary.BigEndian.AppendUint32(append(weights, 0x00), w)
	case w < 0x7f:
		return append(weights, byte(w+1))
	case w < 1<<14:
		return append(weights, 0x80|byte(w>>8), byte(w))
	case w < 1<<21:
		return append(weights, 0xc0|byte(w>>16), byte(w>>8), byte(w))
	default:
		return binary.BigEndian.AppendUint32(append(weights, 0xe0), w)
	}
}

// Cut returns the cell at the start of key, whose Bytes may be a part of that, and what follows. It reports false if that is cut off.
func (p KeyPart) Cut(key []byte) (cell Cell, rest []byte, ok bool) {
	n, ok := p.Len(key)
	if !ok {
		return cell, nil, false
	}
	if key, rest = key[:n], key[n:]; p.nullable {
		if key = key[1:]; n == 1 {
			return Cell{Null: true}, rest, true
		}
	}
	if p.width == 0 {
		if cell = BytesCell(key[:len(key)-2]); bytes.IndexByte(cell.Bytes(), 0) >= 0 {
			cell = BytesCell(bytes.ReplaceAll(cell.Bytes(), []byte{0, escapedZero}, []byte{0}))
		}
		return cell, rest, true
	}
	var word [8]byte
	copy(word[:], key)
	switch bits, spare := binary.BigEndian.Uint64(word[:]), 64-8*p.width; {
	case p.signed:
		cell.Bits = uint64(int64(bits^signBit) >> spare)
	case p.float && bits < signBit:
		cell.Bits = ^bits
	case p.float:
		cell.Bits = bits ^ signBit
	default:
		cell.Bits = bits >> spare
	}
	return cell, rest, true
}
