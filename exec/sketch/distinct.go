package sketch

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/cespare/xxhash/v2"
)

const (
	// registers are enough for a standard error of 0.81%.
	registers = 1 << 14
	// mostHashes take as many bytes as those.
	mostHashes = registers / 8
)

// Distinct keeps the hashes of its values while they are few, and from then on a HyperLogLog. The library's own sparse
// form ends at a point that depends on the order of the values, and so would its count. The zero value has none.
type Distinct struct {
	hashes map[uint64]struct{}
	dense  *hyperloglog.Sketch
}

// Add takes in a value.
func (d *Distinct) Add(value []byte) { d.addHash(xxhash.Sum64(value)) }

func (d *Distinct) addHash(hash uint64) {
	if d.dense != nil {
		d.dense.InsertHash(hash)
		return
	}
	if d.hashes == nil {
		d.hashes = map[uint64]struct{}{}
	}
	if d.hashes[hash] = struct{}{}; len(d.hashes) > mostHashes {
		d.condense()
	}
}

func (d *Distinct) condense() {
	if d.dense == nil {
		d.dense = hyperloglog.NewNoSparse()
	}
	for hash := range d.hashes {
		d.dense.InsertHash(hash)
	}
	d.hashes = nil
}

func (d *Distinct) merge(other Sketch) bool {
	same, ok := other.(*Distinct)
	if !ok {
		return false
	}
	for hash := range same.hashes {
		d.addHash(hash)
	}
	if same.dense != nil {
		d.condense()
		_ = d.dense.Merge(same.dense) // they have one precision
	}
	return true
}

// Count returns about how many values there are.
func (d *Distinct) Count() int64 {
	if d.dense == nil {
		return int64(len(d.hashes))
	}
	return int64(min(d.dense.Estimate(), math.MaxInt64))
}

// Size implements Sketch.
func (d *Distinct) Size() int64 {
	const empty, perHash = 200, 24
	if d.dense != nil {
		return empty + registers
	}
	return empty + perHash*int64(len(d.hashes))
}

// Append implements Sketch.
func (d *Distinct) Append(to []byte) []byte {
	if d.dense != nil {
		whole, _ := d.dense.MarshalBinary() // which cannot fail
		return seal(to, registersKind, whole[len(header):])
	}
	var content []byte
	for _, hash := range slices.Sorted(maps.Keys(d.hashes)) {
		content = binary.BigEndian.AppendUint64(content, hash)
	}
	return seal(to, hashesKind, content)
}

// header is what the library writes before the registers.
var header = func() []byte {
	whole, _ := hyperloglog.NewNoSparse().MarshalBinary() // which cannot fail
	return whole[:len(whole)-registers]
}()

func parseHashes(content []byte) (Sketch, bool) {
	d := &Distinct{}
	for ; len(content) >= 8; content = content[8:] {
		d.addHash(binary.BigEndian.Uint64(content))
	}
	return d, len(content) == 0
}

func parseRegisters(content []byte) (Sketch, bool) {
	d := &Distinct{dense: &hyperloglog.Sketch{}}
	return d, len(content) == registers && d.dense.UnmarshalBinary(slices.Concat(header, content)) == nil
}
