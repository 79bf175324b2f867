package column

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// decimals is doubles as integers over a power of ten, after ALP (Afroozeh, Kuffo and Boncz, SIGMOD 2024). It is stored
// as the scale, the integers, the number of doubles that are none such, and if there are any, their rows and their bits.
type decimals struct {
	scale
	digits sequence
	rows   []int32
	others []int64
}

// scale is twice the number of decimal places, and one more if the values were rounded to single precision.
type scale uint8

const mostPlaces = 15

func (s scale) power() float64 { return math.Pow10(int(s / 2)) }

// bitsOf divides, which gives the double that is nearest to a decimal, as parsing it does.
func (s scale) bitsOf(digits int64, power float64) int64 {
	x := float64(digits) / power
	if s%2 == 1 {
		x = float64(float32(x))
	}
	return int64(math.Float64bits(x))
}

// digitsOf reports false for a double that would not come back.
func (s scale) digitsOf(bits int64, power float64) (int64, bool) {
	x := math.RoundToEven(math.Float64frombits(uint64(bits)) * power)
	return int64(x), math.Abs(x) < 1<<53 && s.bitsOf(int64(x), power) == bits
}

// scaleOf returns the best for a sample of some doubles, unless that leaves out too many.
func scaleOf(values []int64) (best scale, ok bool) {
	const samples, placeCost, missCost = 64, 10, 200 // in thirds of a bit
	stride := len(values)/samples | 1
	least := missCost * ((len(values) + stride - 1) / stride) * 3 / 4
	for s := scale(0); s <= 2*mostPlaces+1; s++ {
		cost, power := 0, s.power()
		for i := 0; i < len(values) && cost < least; i += stride {
			if _, fits := s.digitsOf(values[i], power); !fits {
				cost += missCost
			}
			cost += placeCost * int(s/2)
		}
		if cost < least {
			best, least, ok = s, cost, true
		}
	}
	return best, ok
}

// appendDoubles begins with 1 for decimals, and with 0 for the bits as they are.
func appendDoubles(to []byte, values []int64, period int) []byte {
	const fewPlaces = 3
	s, ok := scaleOf(values)
	if !ok {
		return appendSequence(append(to, 0), values, utmost, period)
	}
	var rows, others []int64
	var last int64
	digits, power, start := make([]int64, len(values)), s.power(), len(to)
	for row, value := range values {
		if digits[row], ok = s.digitsOf(value, power); !ok {
			digits[row], rows, others = last, append(rows, int64(row)), append(others, value)
		}
		last = digits[row]
	}
	to = binary.AppendUvarint(appendSequence(append(to, 1, byte(s)), digits, utmost, period), uint64(len(rows)))
	if len(rows) > 0 {
		to = appendSequence(appendSequence(to, rows, plain, 0), others, utmost, 0)
	}
	if s/2 > fewPlaces || len(rows) > len(values)/64 {
		if raw := appendSequence([]byte{0}, values, utmost, period); len(raw) < len(to)-start {
			return append(to[:start], raw...)
		}
	}
	return to
}

func parseDoubles(in *codec.Decoder, rows int) sequence {
	if in.Count(1) == 0 {
		return parseSequence(in, rows, 0)
	}
	s := &decimals{scale: scale(in.Count(2*mostPlaces + 1)), digits: parseSequence(in, rows, 0)}
	if count := in.Count(rows); count > 0 {
		s.rows, s.others = parseRows(in, count, 0, rows), parseAll(in, count, 0)
	}
	return s
}

func (s *decimals) size() int { return s.digits.size() + 12*len(s.rows) }

func (s *decimals) at(row int) int64 {
	if at, isOther := slices.BinarySearch(s.rows, int32(row)); isOther {
		return s.others[at]
	}
	return s.bitsOf(s.digits.at(row), s.power())
}

func (s *decimals) read(into []int64, from int) {
	s.digits.read(into, from)
	if power := s.power(); s.scale%2 == 0 {
		for i, digits := range into {
			into[i] = scale(0).bitsOf(digits, power)
		}
	} else {
		for i, digits := range into {
			into[i] = scale(1).bitsOf(digits, power)
		}
	}
	for at, _ := slices.BinarySearch(s.rows, int32(from)); at < len(s.rows) && int(s.rows[at]) < from+len(into); at++ {
		into[int(s.rows[at])-from] = s.others[at]
	}
}
