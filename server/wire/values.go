package wire

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// nullBitOffset is how many bits of a binary row's null bitmap are unused.
const nullBitOffset = 2

// next returns the column of the next value, or nil if none may be written.
func (r *Results) next() *Column {
	if r.phase != inRows || r.values == len(r.columns) {
		r.misuse("a value has no column")
	}
	if r.err != nil {
		return nil
	}
	if stream := &r.conn.stream; r.values == 0 {
		r.rowStart = stream.begin()
		if r.binary { // markOK and the null bitmap
			stream.out = append(stream.out, make([]byte, 1+(len(r.columns)+nullBitOffset+7)/8)...)
		}
	}
	r.values++
	return &r.columns[r.values-1]
}

// Null writes NULL.
func (r *Results) Null() {
	if r.next() == nil {
		return
	}
	if stream := &r.conn.stream; r.binary {
		bit := r.values - 1 + nullBitOffset
		stream.out[r.rowStart+headerSize+1+bit/8] |= 1 << (bit % 8)
	} else {
		stream.out = append(stream.out, markNull)
	}
}

// Int writes a signed integer.
func (r *Results) Int(n int64) { r.integer(magnitude(n), n < 0) }

// Uint writes an unsigned integer.
func (r *Results) Uint(n uint64) { r.integer(n, false) }

func (r *Results) integer(n uint64, negative bool) {
	const maxDisplayWidth = 255
	column := r.next()
	if column == nil || r.binary && r.packInteger(column, n, negative) {
		return
	}
	text := r.scratch[:0]
	switch {
	case negative:
		text = strconv.AppendUint(append(text, '-'), n, 10)
	case column.Type == TypeBit:
		size := min(max(column.Length, 1), 64) + 7
		text = binary.BigEndian.AppendUint64(text, n)
		text = append(text[:0], text[8-size/8:]...)
	case column.Flags&FlagZeroFill != 0:
		text = appendPadded(text, n, int(min(column.Length, maxDisplayWidth)))
	default:
		text = strconv.AppendUint(text, n, 10)
	}
	r.formatted(column, text)
}

// Float32 writes a FLOAT, whose text has at most six digits.
func (r *Results) Float32(f float32) { r.float(float64(f), 32) }

// Float64 writes a DOUBLE. If the column's Decimals is from 1 to 30, the text
// has that many digits after the point.
func (r *Results) Float64(f float64) { r.float(f, 64) }

func (r *Results) float(f float64, bits int) {
	column := r.next()
	if column == nil || r.binary && r.packFloat(column, f) {
		return
	}
	text := r.scratch[:0]
	switch {
	case !isFinite(f):
		r.unfit(column, strconv.AppendFloat(text, f, 'g', -1, bits))
		return
	case column.Decimals > 0 && column.Decimals < NotFixedDecimals:
		text = strconv.AppendFloat(text, f, 'f', int(column.Decimals), bits)
	case column.Type.isDecimal() || column.Type.integerSize() > 0:
		text = strconv.AppendFloat(text, f, 'f', -1, bits)
	default:
		text = appendFloat(text, f, bits)
	}
	r.formatted(column, text)
}

// DateTime writes the date and time that t shows in its own location, cut to
// the column's type and Decimals.
func (r *Results) DateTime(t time.Time) { r.dateTime(dateTimeOf(t)) }

// ZeroDateTime writes 0000-00-00 00:00:00, likewise.
func (r *Results) ZeroDateTime() { r.dateTime(dateTime{}) }

func (r *Results) dateTime(t dateTime) {
	column := r.next()
	if column == nil || r.binary && r.packDateTime(column, t) {
		return
	}
	switch text := r.scratch[:0]; {
	case !t.valid():
		r.unfit(column, strconv.AppendInt(append(text, "year "...), int64(t.year), 10))
	case column.Type == TypeDate:
		r.formatted(column, t.appendDate(text))
	case column.Type == TypeTime:
		r.formatted(column, t.clock.appendText(text, column.Decimals))
	default:
		r.formatted(column, t.appendText(text, column.fractionDigits()))
	}
}

// Time writes a TIME, cut to the column's Decimals.
func (r *Results) Time(microseconds int64) {
	column, c := r.next(), clockOf(microseconds)
	if column == nil || r.binary && r.packClock(column, c) {
		return
	}
	r.formatted(column, c.appendText(r.scratch[:0], column.fractionDigits()))
}

func (c *Column) fractionDigits() uint8 {
	if c.Type.hasDate() || c.Type == TypeTime {
		return c.Decimals
	}
	return NotFixedDecimals
}

// Bytes writes a string, or the text of a value of any type. It does not keep b.
func (r *Results) Bytes(b []byte) {
	if column := r.next(); column != nil {
		r.text(column, b)
	}
}

// String is like Bytes.
func (r *Results) String(s string) {
	switch column := r.next(); {
	case column == nil:
	case !r.binary || column.Type.travelsAsText():
		r.conn.stream.out = appendCounted(r.conn.stream.out, s)
	default:
		r.formatted(column, append(r.scratch[:0], s...))
	}
}

// formatted writes text that was built in the scratch buffer.
func (r *Results) formatted(column *Column, text []byte) {
	r.scratch = text
	r.text(column, text)
}

func (r *Results) text(column *Column, text []byte) {
	if !r.binary || column.Type.travelsAsText() {
		r.conn.stream.out = appendCounted(r.conn.stream.out, text)
	} else if !r.packText(column, text) {
		r.unfit(column, text)
	}
}

func (r *Results) unfit(column *Column, text []byte) {
	r.fail(sqlerr.New(sqlerr.OutOfRange, "Value '%.64s' does not fit the type of result column '%s'", string(text), column.Name))
}
