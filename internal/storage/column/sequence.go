package column

import (
	"encoding/binary"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// MostRows bounds a column.
const MostRows = 1 << 14

// sequence is some integers. It never changes.
type sequence interface {
	at(row int) int64
	// read fills into with those from a row on.
	read(into []int64, from int)
	// size returns about how many bytes it holds.
	size() int
}

// An encoded sequence begins with one of these. The numbers reach disk.
const (
	framesTag = iota
	linesTag
	dictionaryTag
	squeezedTag
)

// effort says which encodings are tried. Each includes those before it, and is made only of those.
type effort uint8

const (
	framesOnly effort = iota
	plain
	thorough // and squeezed
	utmost   // and a dictionary
)

// appendSequence takes the smallest encoding, unless one that is quicker to read comes near. Values that are period rows apart may be alike.
func appendSequence(to []byte, values []int64, how effort, period int) []byte {
	if how == framesOnly {
		return scaledOf(values).appendFrames(to)
	}
	step, breaks := stepOf(values)
	if breaks <= len(values)/frameRows {
		return appendLines(to, values, step, plain)
	}
	start, scaled := len(to), scaledOf(values)
	to = scaled.appendFrames(to)
	consider := func(other []byte, percent int) {
		if other != nil && 100*len(other) < percent*(len(to)-start) {
			to = append(to[:start], other...)
		}
	}
	if breaks <= len(values)/3 {
		consider(appendLines(nil, values, step, how), 100)
	}
	if how >= thorough && len(values) >= 2*frameRows {
		consider(scaled.squeeze(period), 85)
	}
	if how == utmost && len(values) >= frameRows/2 {
		consider(dictionaryOf(scaled, period), 90)
	}
	return to
}

// parseSequence reads one of so many rows. If that fails, what it returns must not be used.
func parseSequence(in *codec.Decoder, rows, depth int) sequence {
	const deepest = 4
	if !in.Require(depth <= deepest) {
		return nil
	}
	switch in.Count(squeezedTag) {
	case linesTag:
		return parseLines(in, rows, depth)
	case dictionaryTag:
		return parseDictionary(in, rows, depth)
	case squeezedTag:
		return parseSqueezed(in, rows)
	}
	return parseFrames(in, rows)
}

// parseAll is parseSequence, unpacked.
func parseAll(in *codec.Decoder, rows, depth int) []int64 {
	packed := parseSequence(in, rows, depth)
	if in.Failed() {
		return nil
	}
	values := make([]int64, rows)
	packed.read(values, 0)
	return values
}

// parsePlaces is parseSequence for places among so many things.
func parsePlaces(in *codec.Decoder, rows, depth, things int) sequence {
	places := parseSequence(in, rows, depth)
	var room [frameRows]int64
	for from := 0; from < rows && !in.Failed(); from += frameRows {
		some, highest := room[:min(frameRows, rows-from)], uint64(0)
		places.read(some, from)
		for _, place := range some {
			highest = max(highest, uint64(place))
		}
		in.Require(highest < uint64(things))
	}
	return places
}

// parseRows reads some numbers of rows, which ascend.
func parseRows(in *codec.Decoder, count, depth, rows int) []int32 {
	numbers, last := make([]int32, 0, count), int64(-1)
	for _, row := range parseAll(in, count, depth) {
		in.Require(last < row && row < int64(rows))
		numbers, last = append(numbers, int32(row)), row
	}
	return numbers
}

// scaled is values as multiples of a unit above the least. Sums and products wrap, so any 64 bits come back.
type scaled struct {
	least, unit int64
	highest     uint64
	of          []int64
}

func scaledOf(values []int64) scaled {
	s := scaled{unit: 1, of: make([]int64, len(values))}
	if len(values) == 0 {
		return s
	}
	least, most, unit := values[0], values[0], uint64(0)
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	for i := 0; i < len(values) && unit != 1; i++ {
		for rest := uint64(values[i] - least); rest != 0; {
			if unit != 0 && rest%unit == 0 {
				break
			}
			unit, rest = rest, unit%rest
		}
	}
	unit = max(unit, 1)
	s.least, s.unit, s.highest = least, int64(unit), uint64(most-least)/unit
	for i, value := range values {
		if s.of[i] = value - least; unit > 1 {
			s.of[i] = int64(uint64(value-least) / unit)
		}
	}
	return s
}

func (s scaled) appendHeader(to []byte, tag byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(append(to, tag), s.least), s.unit)
}
