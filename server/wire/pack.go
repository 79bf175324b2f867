package wire

import (
	"encoding/binary"
	"math"
	"strconv"
)

// The pack methods write a value in the binary protocol's own form for the
// column. They write nothing and return false if it is of another type or does
// not fit.

func (r *Results) packText(column *Column, text []byte) bool {
	switch {
	case column.Type.isFloat():
		f, err := strconv.ParseFloat(string(text), 64)
		return err == nil && r.packFloat(column, f)
	case column.Type.hasDate():
		t, ok := parseDateTime(text)
		return ok && r.packDateTime(column, t)
	case column.Type == TypeTime:
		c, ok := parseClock(text)
		return ok && r.packClock(column, c)
	default:
		n, negative, ok := parseInteger(text)
		return ok && r.packInteger(column, n, negative)
	}
}

func (r *Results) packInteger(column *Column, n uint64, negative bool) bool {
	size := column.Type.integerSize()
	largest := uint64(math.MaxUint64) >> (64 - 8*size)
	switch unsigned := column.Flags&FlagUnsigned != 0; {
	case size == 0, unsigned && negative:
		return false
	case negative:
		largest = largest/2 + 1
	case !unsigned:
		largest /= 2
	}
	if n > largest {
		return false
	}
	if negative {
		n = -n
	}
	stream := &r.conn.stream
	stream.out = binary.LittleEndian.AppendUint64(stream.out, n)[:len(stream.out)+size]
	return true
}

func (r *Results) packFloat(column *Column, f float64) bool {
	switch stream := &r.conn.stream; {
	case column.Type == TypeDouble && isFinite(f):
		stream.out = binary.LittleEndian.AppendUint64(stream.out, math.Float64bits(f))
	case column.Type == TypeFloat && isFinite(float64(float32(f))):
		stream.out = binary.LittleEndian.AppendUint32(stream.out, math.Float32bits(float32(f)))
	default:
		return false
	}
	return true
}

func (r *Results) packDateTime(column *Column, t dateTime) bool {
	if !column.Type.hasDate() || !t.valid() {
		return false
	}
	t.clock = t.truncated(column.Decimals)
	if column.Type == TypeDate {
		t.clock = clock{}
	}
	r.conn.stream.out = t.appendBinary(r.conn.stream.out)
	return true
}

func (r *Results) packClock(column *Column, c clock) bool {
	if column.Type != TypeTime {
		return false
	}
	r.conn.stream.out = c.truncated(column.Decimals).appendBinary(r.conn.stream.out)
	return true
}
