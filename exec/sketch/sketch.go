// Package sketch has the summaries of many values that can be stored and merged. It serves the server and is not a supported API.
package sketch

import (
	"bytes"
	"math"
	"slices"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Sketch is a Quantiles or a Distinct. It is for one goroutine.
type Sketch interface {
	// Append gives the same bytes for the same values, in whatever order and parts those have come.
	Append(to []byte) []byte
	// Size returns about how many bytes it holds.
	Size() int64
	merge(other Sketch) bool
}

// The bytes of a sketch are the magic, the version, its kind, its content and a checksum. These numbers reach disk.
const (
	magic   = "\xc5sk"
	version = 1

	quantilesKind = 'q'
	hashesKind    = 'h'
	registersKind = 'r'
)

func seal(to []byte, kind byte, content []byte) []byte {
	return append(to, codec.Seal(nil, slices.Concat([]byte(magic), []byte{version, kind}, content))...)
}

var errNoSketch = sqlerr.New(sqlerr.WrongArguments, "The value is no sketch, or has been cut short: make one with QUANTILE_SKETCH or DISTINCT_SKETCH, and keep it in a MEDIUMBLOB")

// Parse reads what Append has written. It trusts nothing in that, as anybody can make a checksum.
func Parse(sealed []byte) (parsed Sketch, _ error) {
	whole, ok := codec.Unseal(nil, sealed)
	rest, isOurs := bytes.CutPrefix(whole, []byte(magic))
	if !ok || !isOurs || len(rest) < 2 {
		return nil, errNoSketch
	}
	if rest[0] != version {
		return nil, sqlerr.New(sqlerr.WrongArguments, "The sketch has version %d, and this server knows only version %d", rest[0], version)
	}
	switch content := rest[2:]; rest[1] {
	case quantilesKind:
		parsed, ok = parseQuantiles(content)
	case hashesKind:
		parsed, ok = parseHashes(content)
	case registersKind:
		parsed, ok = parseRegisters(content)
	}
	if parsed == nil || !ok {
		return nil, errNoSketch
	}
	return parsed, nil
}

// Merge has one sketch take in another, which it leaves as it is.
func Merge(into, other Sketch) error {
	if !into.merge(other) {
		return sqlerr.New(sqlerr.WrongArguments, "A sketch of quantiles and one of distinct values cannot be merged")
	}
	return nil
}

// CheckFraction refuses what is no percentile's p.
func CheckFraction(function string, p float64) error {
	if p >= 0 && p <= 1 {
		return nil
	}
	return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: p must be from 0 to 1, such as 0.95, and is %v", function, p)
}

// Interpolate returns the percentile of count values, given what returns the one with a rank and the one after that.
func Interpolate(p, count float64, pair func(rank float64) (low, high float64)) float64 {
	rank, part := math.Modf(p * (count - 1))
	low, high := pair(rank)
	if part == 0 {
		return low
	}
	if distance := high - low; !math.IsInf(distance, 0) {
		return low + float64(distance*part)
	}
	return low*(1-part) + high*part
}
