package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/klauspost/compress/zstd"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// A squeezed sequence is stored as the least value, the unit, the lag and the number of planes. Each plane has one byte
// of every number, compressed. A number is a value, or with a lag its difference from the one that many rows before.

// Making these fails only for a bad option.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
)

// appendCompressed leaves bytes as they are unless that saves a tenth.
func appendCompressed(to, data []byte) []byte {
	const worthTrying = 64
	if len(data) >= worthTrying {
		if packed := compressor.EncodeAll(data, nil); len(packed) < len(data)-len(data)/10 {
			data = packed
		}
	}
	return codec.AppendField(to, data)
}

// parseCompressed returns so many bytes, in memory of their own.
func parseCompressed(in *codec.Decoder, size int) []byte {
	const mostGain = 1 << 16 // which no frame has
	field := in.Field()
	if len(field) == size {
		return bytes.Clone(field)
	}
	if !in.Require(size/mostGain < len(field)) {
		return nil
	}
	data, err := decompressor.DecodeAll(field, make([]byte, 0, size))
	in.Require(err == nil && len(data) == size)
	return data
}

// number folds the sign of a difference into its lowest bit.
func (s scaled) number(row, lag int) uint64 {
	if lag == 0 || row < lag {
		return uint64(s.of[row])
	}
	difference := s.of[row] - s.of[row-lag]
	return uint64(difference<<1 ^ difference>>63)
}

// bestLag goes by how many bits a sample of the numbers have.
func (s scaled) bestLag(period int) (best int) {
	const stride = 7
	least := math.MaxInt
	for _, lag := range [...]int{0, 1, period} {
		size := 0
		for row := 0; row < len(s.of); row += stride {
			size += bits.Len64(s.number(row, lag))
		}
		if size < least {
			best, least = lag, size
		}
	}
	return best
}

// squeeze also tries small values as they are, since a pattern that repeats may not keep to a period.
func (s scaled) squeeze(period int) []byte {
	lag := s.bestLag(period)
	best := s.squeezeAt(lag)
	if lag != 0 && s.highest <= math.MaxUint8 {
		if other := s.squeezeAt(0); len(other) < len(best) {
			return other
		}
	}
	return best
}

func (s scaled) squeezeAt(lag int) []byte {
	var used uint64
	numbers, plane := make([]uint64, len(s.of)), make([]byte, len(s.of))
	for row := range numbers {
		numbers[row] = s.number(row, lag)
		used |= numbers[row]
	}
	planes := (bits.Len64(used) + 7) / 8
	to := append(binary.AppendUvarint(s.appendHeader(nil, squeezedTag), uint64(lag)), byte(planes))
	for p := range planes {
		for row, number := range numbers {
			plane[row] = byte(number >> (8 * p & 63))
		}
		to = appendCompressed(to, plane)
	}
	return to
}

func parseSqueezed(in *codec.Decoder, rows int) sequence {
	s := scaled{least: in.Varint(), unit: in.Varint(), of: make([]int64, rows)}
	lag := in.Count(MostRows)
	for p := range in.Count(8) {
		for row, b := range parseCompressed(in, rows) {
			s.of[row] |= int64(b) << (8 * p & 63)
		}
	}
	for row := lag; lag > 0 && row < rows; row++ {
		s.of[row] = s.of[row-lag] + (int64(uint64(s.of[row])>>1) ^ -(s.of[row] & 1))
	}
	return parseSequence(codec.NewDecoder(s.appendFrames(make([]byte, 0, 2*rows))), rows, 0)
}
