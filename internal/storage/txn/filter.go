package txn

import (
	"hash/maphash"
	"math/bits"
)

// filter is a Bloom filter in which each key has one cache line, and a bit in each word of that. Nil may hold any key.
type filter [][8]uint64

const (
	filterLine  = 64
	bytesPerKey = 2 // which lets about one absent key in a thousand pass
)

var filterSeed = maphash.MakeSeed()

func newFilter(size int64) filter { return make(filter, size/filterLine) }

func (f filter) size() int64 { return int64(len(f)) * filterLine }

func (f filter) isCrowded(keys int64) bool { return keys*bytesPerKey > f.size() }

// place returns a key's line, and six bits for each of its words.
func (f filter) place(key []byte) (line *[8]uint64, choices uint64) {
	const odd = 0x9e3779b97f4a7c15
	hash := maphash.Bytes(filterSeed, key)
	at, _ := bits.Mul64(hash, uint64(len(f)))
	return &f[at], hash * odd >> 16
}

func (f filter) add(key []byte) {
	if f == nil {
		return
	}
	line, choices := f.place(key)
	for i := range line {
		line[i] |= 1 << (choices >> (6 * i) & 63)
	}
}

func (f filter) mayHold(key []byte) bool {
	if f == nil {
		return true
	}
	line, choices := f.place(key)
	for i, word := range line {
		if word&(1<<(choices>>(6*i)&63)) == 0 {
			return false
		}
	}
	return true
}
