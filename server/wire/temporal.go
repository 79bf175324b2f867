package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"time"
)

const (
	maxFractionDigits = 6
	microsPerSecond   = 1_000_000
)

// microsPerDigit is the value of the last of n fraction digits.
var microsPerDigit = [...]uint64{1e6, 1e5, 1e4, 1e3, 1e2, 10, 1}

// clock is a TIME, or the time of day of a DATETIME.
type clock struct {
	negative                        bool
	hours, minutes, seconds, micros uint64
}

// dateTime is a DATE or DATETIME by its fields, since SQL has dates, such as
// 0000-00-00, that time.Time lacks.
type dateTime struct {
	year, month, day uint64
	clock
}

func clockOf(micros int64) clock {
	n := magnitude(micros)
	seconds := n / microsPerSecond
	return clock{micros < 0, seconds / 3600, seconds / 60 % 60, seconds % 60, n % microsPerSecond}
}

func dateTimeOf(t time.Time) dateTime {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return dateTime{
		uint64(year), uint64(month), uint64(day),
		clock{false, uint64(hour), uint64(minute), uint64(second), uint64(t.Nanosecond() / 1000)},
	}
}

func (c clock) valid() bool {
	return c.hours/24 <= math.MaxUint32 && c.minutes < 60 && c.seconds < 60 && c.micros < microsPerSecond
}

func (t dateTime) valid() bool {
	return t.year <= 9999 && t.month <= 12 && t.day <= 31 && !t.negative && t.hours < 24 && t.clock.valid()
}

// truncated drops the fraction's digits after the first decimals.
func (c clock) truncated(decimals uint8) clock {
	c.micros -= c.micros % microsPerDigit[min(decimals, maxFractionDigits)]
	return c
}

// appendText writes that many decimals. For more than six it writes six, or
// none if the fraction is zero.
func (c clock) appendText(b []byte, decimals uint8) []byte {
	if c.negative {
		b = append(b, '-')
	}
	b = append(appendPadded(b, c.hours, 2), ':')
	b = append(appendPadded(b, c.minutes, 2), ':')
	b = appendPadded(b, c.seconds, 2)
	if decimals == 0 || decimals > maxFractionDigits && c.micros == 0 {
		return b
	}
	decimals = min(decimals, maxFractionDigits)
	return appendPadded(append(b, '.'), c.micros/microsPerDigit[decimals], int(decimals))
}

func (t dateTime) appendDate(b []byte) []byte {
	b = append(appendPadded(b, t.year, 4), '-')
	b = append(appendPadded(b, t.month, 2), '-')
	return appendPadded(b, t.day, 2)
}

func (t dateTime) appendText(b []byte, decimals uint8) []byte {
	return t.clock.appendText(append(t.appendDate(b), ' '), decimals)
}

// appendBinary leaves out the trailing fields that are zero.
func (c clock) appendBinary(b []byte) []byte {
	if c == (clock{negative: c.negative}) {
		return append(b, 0)
	}
	start, sign := len(b), byte(0)
	if c.negative {
		sign = 1
	}
	b = binary.LittleEndian.AppendUint32(append(b, 0, sign), uint32(c.hours/24))
	return withLength(c.appendTimeOfDay(b), start)
}

func (t dateTime) appendBinary(b []byte) []byte {
	if t == (dateTime{}) {
		return append(b, 0)
	}
	start := len(b)
	b = append(b, 0, byte(t.year), byte(t.year>>8), byte(t.month), byte(t.day))
	if t.clock != (clock{}) {
		b = t.appendTimeOfDay(b)
	}
	return withLength(b, start)
}

func (c clock) appendTimeOfDay(b []byte) []byte {
	b = append(b, byte(c.hours%24), byte(c.minutes), byte(c.seconds))
	if c.micros != 0 {
		b = binary.LittleEndian.AppendUint32(b, uint32(c.micros))
	}
	return b
}

// withLength stores at start the number of bytes after it, which is below 251.
func withLength(b []byte, start int) []byte {
	b[start] = byte(len(b) - start - 1)
	return b
}

func decodeDateTime(d *decoder) dateTime {
	fields := decoder{rest: d.counted()}
	var t dateTime
	if len(fields.rest) > 0 {
		t = dateTime{year: fields.uint(2), month: fields.uint(1), day: fields.uint(1)}
	}
	if len(fields.rest) > 0 {
		t.clock = decodeTimeOfDay(&fields)
	}
	d.failed = d.failed || fields.failed || len(fields.rest) > 0
	return t
}

func decodeTime(d *decoder) clock {
	fields := decoder{rest: d.counted()}
	if len(fields.rest) == 0 {
		return clock{}
	}
	negative, days := fields.uint(1) != 0, fields.uint(4)
	c := decodeTimeOfDay(&fields)
	c.negative, c.hours = negative, c.hours+24*days
	d.failed = d.failed || fields.failed || len(fields.rest) > 0
	return c
}

func decodeTimeOfDay(fields *decoder) clock {
	c := clock{hours: fields.uint(1), minutes: fields.uint(1), seconds: fields.uint(1)}
	if len(fields.rest) > 0 {
		c.micros = fields.uint(4)
	}
	fields.failed = fields.failed || c.micros >= microsPerSecond
	return c
}

// parseDateTime reads what appendDate or appendText writes.
func parseDateTime(text []byte) (t dateTime, ok bool) {
	date, timeOfDay, hasTime := bytes.Cut(text, []byte(" "))
	t.year, t.month, t.day, ok = parseThree(date, "-")
	if ok && hasTime {
		t.clock, ok = parseClock(timeOfDay)
	}
	return t, ok && t.valid()
}

func parseClock(text []byte) (c clock, ok bool) {
	text, c.negative = bytes.CutPrefix(text, []byte("-"))
	whole, fraction, hasFraction := bytes.Cut(text, []byte("."))
	c.hours, c.minutes, c.seconds, ok = parseThree(whole, ":")
	if hasFraction {
		n, err := strconv.ParseUint(string(fraction), 10, 32)
		if err != nil || len(fraction) > maxFractionDigits {
			return clock{}, false
		}
		c.micros = n * microsPerDigit[len(fraction)]
	}
	return c, ok && c.valid()
}

func parseThree(text []byte, separator string) (a, b, c uint64, ok bool) {
	first, rest, _ := bytes.Cut(text, []byte(separator))
	second, third, _ := bytes.Cut(rest, []byte(separator))
	a, errA := strconv.ParseUint(string(first), 10, 32)
	b, errB := strconv.ParseUint(string(second), 10, 32)
	c, errC := strconv.ParseUint(string(third), 10, 32)
	return a, b, c, errA == nil && errB == nil && errC == nil
}
