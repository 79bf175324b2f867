package wire

import (
	"bytes"
	"encoding/binary"
)

// First bytes with a meaning of their own.
const (
	markOK        = 0x00
	markMoreAuth  = 0x01
	markNull      = 0xfb
	markLocalFile = 0xfb
	markEOF       = 0xfe
	markSwitch    = 0xfe
	markError     = 0xff
)

// appendCount appends what the protocol calls a length-encoded integer.
func appendCount(b []byte, n uint64) []byte {
	switch {
	case n < markNull:
		return append(b, byte(n))
	case n < 1<<16:
		return append(b, 0xfc, byte(n), byte(n>>8))
	case n < 1<<24:
		return append(b, 0xfd, byte(n), byte(n>>8), byte(n>>16))
	default:
		return binary.LittleEndian.AppendUint64(append(b, 0xfe), n)
	}
}

func appendCounted[T string | []byte](b []byte, text T) []byte {
	return append(appendCount(b, uint64(len(text))), text...)
}

func appendTerminated(b []byte, text string) []byte {
	return append(append(b, text...), 0)
}

// decoder reads the fields of a payload. Past the end it returns zeros and sets
// failed, so that a caller checks once, after the last field.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) bytes(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.failed = nil, true
		return nil
	}
	field := d.rest[:n:n]
	d.rest = d.rest[n:]
	return field
}

// uint reads a little-endian integer of size bytes.
func (d *decoder) uint(size int) uint64 {
	var n uint64
	for i, b := range d.bytes(uint64(size)) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (d *decoder) count() uint64 {
	switch first := d.uint(1); first {
	case 0xfc:
		return d.uint(2)
	case 0xfd:
		return d.uint(3)
	case 0xfe:
		return d.uint(8)
	default:
		return first
	}
}

func (d *decoder) counted() []byte { return d.bytes(d.count()) }

// terminated reads up to a zero byte, or to the end: some clients leave the
// last terminator out.
func (d *decoder) terminated() string {
	field, rest, _ := bytes.Cut(d.rest, []byte{0})
	d.rest = rest
	return string(field)
}
