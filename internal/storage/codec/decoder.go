package codec

import (
	"encoding/binary"
	"fmt"
)

// Decoder reads the fields of a stored value, and checks each against what is left. After a failure all are zero.
type Decoder struct {
	rest   []byte
	failed bool
}

// NewDecoder returns one at the start of some bytes.
func NewDecoder(encoded []byte) *Decoder { return &Decoder{rest: encoded} }

// AppendField appends what Field reads.
func AppendField(to, field []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(field))), field...)
}

// Require fails unless a condition holds, and reports whether all is still well.
func (d *Decoder) Require(holds bool) bool {
	if !holds {
		d.rest, d.failed = nil, true
	}
	return !d.failed
}

// Failed reports whether a field has been cut off or out of range.
func (d *Decoder) Failed() bool { return d.failed }

// Finish returns an error that calls the value what, unless all of it has been read, and nothing more.
func (d *Decoder) Finish(what string) error {
	if !d.Require(len(d.rest) == 0) {
		return fmt.Errorf("%w: %s cannot be decoded", ErrCorrupt, what)
	}
	return nil
}

// Bytes returns the next n, which it shares.
func (d *Decoder) Bytes(n int) (taken []byte) {
	if d.Require(n <= len(d.rest)) {
		taken, d.rest = d.rest[:n:n], d.rest[n:]
	}
	return taken
}

// Rest returns all that is left.
func (d *Decoder) Rest() []byte { return d.Bytes(len(d.rest)) }

// Field returns bytes that follow their length.
func (d *Decoder) Field() []byte { return d.Bytes(d.Count(len(d.rest))) }

// Uvarint returns an unsigned number.
func (d *Decoder) Uvarint() uint64 {
	n, width := binary.Uvarint(d.rest)
	if !d.Require(width > 0) {
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

// Varint returns a signed number.
func (d *Decoder) Varint() int64 {
	n := d.Uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count returns an unsigned number that is no more than most.
func (d *Decoder) Count(most int) int {
	if n := d.Uvarint(); d.Require(n <= uint64(most)) {
		return int(n)
	}
	return 0
}
