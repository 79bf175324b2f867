package wire

import (
	"bytes"
	"math"
	"strconv"
)

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// appendPadded writes n with leading zeros up to width digits.
func appendPadded(b []byte, n uint64, width int) []byte {
	for rest := n; width > 1; width-- {
		if rest /= 10; rest == 0 {
			b = append(b, '0')
		}
	}
	return strconv.AppendUint(b, n, 10)
}

// appendFloat writes f as MySQL does: a DOUBLE with the fewest digits that read
// back, a FLOAT with at most six, and an exponent only where more than fourteen
// zeros would lead the digits or a whole number would have more than fifteen.
func appendFloat(b []byte, f float64, bits int) []byte {
	const floatDigits, plainDigits = 6, 15
	precision := -1
	if bits == 32 {
		precision = floatDigits - 1
	}
	if math.Signbit(f) {
		b = append(b, '-')
	}
	var space [32]byte
	digits, point := decompose(strconv.AppendFloat(space[:0], math.Abs(f), 'e', precision, 64))
	switch {
	case point <= -plainDigits || point > plainDigits && point >= len(digits):
		b = append(b, digits[0])
		if len(digits) > 1 {
			b = append(append(b, '.'), digits[1:]...)
		}
		return strconv.AppendInt(append(b, 'e'), int64(point-1), 10)
	case point <= 0:
		return append(appendZeros(append(b, "0."...), -point), digits...)
	case point >= len(digits):
		return appendZeros(append(b, digits...), point-len(digits))
	default:
		return append(append(append(b, digits[:point]...), '.'), digits[point:]...)
	}
}

// decompose turns d.ddde±xx, in place, into its significant digits and how many
// of them come before the decimal point.
func decompose(scientific []byte) (digits []byte, point int) {
	digits, exponent, _ := bytes.Cut(scientific, []byte("e"))
	for _, digit := range exponent[1:] {
		point = point*10 + int(digit-'0')
	}
	if exponent[0] == '-' {
		point = -point
	}
	if len(digits) > 1 {
		digits[1] = digits[0]
		digits = digits[1:]
	}
	for len(digits) > 1 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits, point + 1
}

func appendZeros(b []byte, n int) []byte {
	for range n {
		b = append(b, '0')
	}
	return b
}

// parseInteger reads a whole number, which may have zeros after a point.
func parseInteger(text []byte) (n uint64, negative, ok bool) {
	text, negative = bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	n, err := strconv.ParseUint(string(whole), 10, 64)
	return n, negative && n != 0, err == nil && len(bytes.TrimRight(fraction, "0")) == 0
}
