package column

import (
	"encoding/binary"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// lines is stored as the step, the number of lines, the row at which each begins, and the value with which it does.
type lines struct {
	step   int64
	starts []int32 // and then the number of rows
	firsts []int64
}

// stepOf returns the difference that most values have from the one before, if there is one, and how many have another.
func stepOf(values []int64) (step int64, breaks int) {
	const stride = 7 // a sample will do, and this is seldom a part of a period
	votes := 0
	for i := 1; i < len(values); i += 1 + (stride-1)*min(len(values)/(8*frameRows), 1) {
		switch own := values[i] - values[i-1]; {
		case votes == 0:
			step, votes = own, 1
		case own == step:
			votes++
		default:
			votes--
		}
	}
	for i := 1; i < len(values); i++ {
		if values[i]-values[i-1] != step {
			breaks++
		}
	}
	return step, breaks
}

func appendLines(to []byte, values []int64, step int64, how effort) []byte {
	var starts, firsts []int64
	for i, value := range values {
		if i == 0 || value-values[i-1] != step {
			starts, firsts = append(starts, int64(i)), append(firsts, value)
		}
	}
	to = binary.AppendUvarint(binary.AppendVarint(append(to, linesTag), step), uint64(len(starts)))
	if len(starts) == 1 {
		return binary.AppendVarint(to, firsts[0])
	}
	return appendSequence(appendSequence(to, starts, how-1, 0), firsts, how-1, 0)
}

func parseLines(in *codec.Decoder, rows, depth int) sequence {
	s := &lines{step: in.Varint()}
	if count := in.Count(rows); count == 1 {
		s.starts, s.firsts = []int32{0, int32(rows)}, []int64{in.Varint()}
	} else {
		s.starts, s.firsts = append(parseRows(in, count, depth+1, rows), int32(rows)), parseAll(in, count, depth+1)
	}
	in.Require(s.starts[0] == 0)
	return s
}

func (s *lines) size() int { return 12 * len(s.starts) }

func (s *lines) lineOf(row int) int {
	line, isFirst := slices.BinarySearch(s.starts, int32(row))
	if isFirst {
		return line
	}
	return line - 1
}

func (s *lines) at(row int) int64 {
	line := s.lineOf(row)
	return s.firsts[line] + s.step*int64(row-int(s.starts[line]))
}

func (s *lines) read(into []int64, from int) {
	for line, step := s.lineOf(from), s.step; len(into) > 0; line++ {
		value, some := s.firsts[line]+step*int64(from-int(s.starts[line])), into[:min(len(into), int(s.starts[line+1])-from)]
		into, from = into[len(some):], from+len(some)
		for ; len(some) >= 4; some, value = some[4:], value+4*step {
			some[0], some[1], some[2], some[3] = value, value+step, value+2*step, value+3*step
		}
		for i := range some {
			some[i] = value + int64(i)*step
		}
	}
}
