package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

const frameRows = 128

// frames is stored as the least value, the unit and whether it has differences. Then for each frame come its width, its
// base and, with differences, the value before its first, each of those less the last frame's. Then come the bits.
type frames struct {
	all         []frame
	bits        []byte // with room for a word to be read at any place
	unit        int64
	differences bool
}

type frame struct {
	base   int64 // what is added to each of its numbers
	before int64 // what the first difference is added to
	start  uint32
	width  uint8
}

// widthOf rounds up what could not be read as a part of one word.
func widthOf(span uint64) uint8 {
	if width := bits.Len64(span); width <= 56 {
		return uint8(width)
	}
	return 64
}

func (s scaled) appendFrames(to []byte) []byte {
	const headerBits = 16
	count := (len(s.of) + frameRows - 1) / frameRows
	direct, stepped := make([]frame, 0, count), make([]frame, 0, count)
	saving := 0
	for some := range slices.Chunk(s.of, frameRows) {
		least, most := some[0], some[0]
		var leastStep, mostStep int64
		if len(some) > 1 {
			leastStep, mostStep = math.MaxInt64, math.MinInt64
		}
		for i, value := range some[1:] {
			least, most = min(least, value), max(most, value)
			leastStep, mostStep = min(leastStep, value-some[i]), max(mostStep, value-some[i])
		}
		a, b := frame{base: least, width: widthOf(uint64(most - least))}, frame{base: leastStep, before: some[0] - leastStep, width: widthOf(uint64(mostStep - leastStep))}
		direct, stepped, saving = append(direct, a), append(stepped, b), saving+len(some)*(int(a.width)-int(b.width))-headerBits
	}
	if to = s.appendHeader(to, framesTag); saving > len(s.of)/4 {
		return s.appendBits(append(to, 1), stepped, true)
	}
	return s.appendBits(append(to, 0), direct, false)
}

func (s scaled) appendBits(to []byte, all []frame, differences bool) []byte {
	var last frame
	for _, f := range all {
		if to = binary.AppendVarint(append(to, f.width), f.base-last.base); differences {
			to = binary.AppendVarint(to, f.before-last.before)
		}
		last = f
	}
	for i, f := range all {
		var word uint64
		filled, width, before := uint(0), uint(f.width), f.before
		for _, value := range s.of[i*frameRows : min((i+1)*frameRows, len(s.of))] {
			number := uint64(value - before - f.base)
			if word |= number << (filled & 63); differences {
				before = value
			}
			if filled += width; filled >= 64 {
				filled -= 64
				to, word = binary.LittleEndian.AppendUint64(to, word), number>>(width-filled)
			}
		}
		to = binary.LittleEndian.AppendUint64(to, word)[:len(to)+int(filled+7)/8]
	}
	return to
}

func parseFrames(in *codec.Decoder, rows int) sequence {
	least := in.Varint()
	s := &frames{unit: in.Varint(), differences: in.Count(1) == 1, all: make([]frame, (rows+frameRows-1)/frameRows)}
	var base, before int64
	size := 0
	for i := range s.all {
		width := in.Count(64)
		in.Require(width <= 56 || width == 64)
		f := frame{start: uint32(size), width: uint8(width)}
		if base += in.Varint(); s.differences {
			before += in.Varint()
			f.base, f.before = base*s.unit, least+before*s.unit
		} else {
			f.base = least + base*s.unit
		}
		s.all[i], size = f, size+(min(frameRows, rows-i*frameRows)*width+7)/8
	}
	packed := in.Bytes(size)
	s.bits = append(make([]byte, 0, len(packed)+8), packed...)[:len(packed)+8]
	return s
}

func (s *frames) size() int { return len(s.bits) + 24*len(s.all) }

func (s *frames) at(row int) int64 {
	f, skipped := &s.all[row/frameRows], row%frameRows
	if s.differences {
		return f.before + s.sum(f, skipped+1)
	}
	bit := uint(skipped) * uint(f.width)
	return f.base + int64(binary.LittleEndian.Uint64(s.bits[uint(f.start)+bit/8:])>>(bit%8)&(1<<f.width-1))*s.unit
}

// sum adds up the first numbers of a frame.
func (s *frames) sum(f *frame, count int) int64 {
	var sum uint64
	packed, width, mask := s.bits[f.start:], uint(f.width), uint64(1)<<f.width-1
	for bit := uint(0); bit < uint(count)*width; bit += width {
		sum += binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8) & mask
	}
	return f.base*int64(count) + int64(sum)*s.unit
}

func (s *frames) read(into []int64, from int) {
	for len(into) > 0 {
		f, skipped := &s.all[from/frameRows], from%frameRows
		some := into[:min(len(into), frameRows-skipped)]
		unpack(some, s.bits[f.start:], uint(skipped)*uint(f.width), uint(f.width), f.base, s.unit)
		if s.differences {
			value := f.before + s.sum(f, skipped)
			for i, difference := range some {
				value += difference
				some[i] = value
			}
		}
		into, from = into[len(some):], from+len(some)
	}
}

// unpack takes as many numbers from each word as it surely has.
func unpack(into []int64, packed []byte, bit, width uint, base, unit int64) {
	mask, shift := uint64(1)<<width-1, width&63
	for ; width <= 14 && len(into) >= 4; into, bit = into[4:], bit+4*width {
		a := binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8)
		b := a >> shift
		c := b >> shift
		into[0], into[1], into[2], into[3] = base+int64(a&mask)*unit, base+int64(b&mask)*unit, base+int64(c&mask)*unit, base+int64(c>>shift&mask)*unit
	}
	for ; width <= 28 && len(into) >= 2; into, bit = into[2:], bit+2*width {
		a := binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8)
		into[0], into[1] = base+int64(a&mask)*unit, base+int64(a>>shift&mask)*unit
	}
	for i := range into {
		into[i], bit = base+int64(binary.LittleEndian.Uint64(packed[bit/8:])>>(bit%8)&mask)*unit, bit+width
	}
}
