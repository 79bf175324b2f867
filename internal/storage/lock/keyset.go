package lock

import "math/bits"

// A slot holds a key's hash with its two low bits replaced by the modes S and
// X, and is zero if it is free. The hash's top byte picks the shard.
const (
	modeBits   = 3
	shardBits  = 8
	firstSlots = 16
)

// keySet maps key hashes to modes, at 8 bytes a slot and one cache miss a
// look-up: under half of what a Go map takes of each. It grows a shard at a
// time, since the table's mutex is held. A nil keySet is empty.
type keySet [1 << shardBits]shard

// shard is an open-addressed table, at most three quarters full.
type shard struct {
	slots []uint64
	used  int
}

// hashKey clears the bits that a keySet needs. The result is never zero.
func hashKey(hash uint64) uint64 { return max(hash&^modeBits, modeBits+1) }

func (s *keySet) get(key uint64) modeSet {
	if s == nil {
		return 0
	}
	sh := &s[key>>(64-shardBits)]
	if sh.slots == nil {
		return 0
	}
	return modeSet(*sh.slot(key)&modeBits) << S
}

// set with no modes keeps the key's slot, which others may have probed past.
func (s *keySet) set(key uint64, modes modeSet) {
	sh := &s[key>>(64-shardBits)]
	if 4*sh.used >= 3*len(sh.slots) {
		sh.grow()
	}
	slot := sh.slot(key)
	if *slot == 0 {
		sh.used++
	}
	*slot = key | uint64(modes>>S)
}

// slot returns the key's slot, or the free one where it belongs.
func (sh *shard) slot(key uint64) *uint64 {
	i, _ := bits.Mul64(key<<shardBits, uint64(len(sh.slots)))
	for sh.slots[i] != 0 && sh.slots[i]&^modeBits != key {
		i = (i + 1) & uint64(len(sh.slots)-1)
	}
	return &sh.slots[i]
}

func (sh *shard) grow() {
	old := sh.slots
	sh.slots = make([]uint64, max(2*len(old), firstSlots))
	for _, slot := range old {
		if slot != 0 {
			*sh.slot(slot &^ modeBits) = slot
		}
	}
}
