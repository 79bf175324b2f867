package txn

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// ref is a place in an arena: the chunk's number, then the offset in it. Later
// records have higher refs.
type ref uint64

// noRef is above every record.
const noRef ref = math.MaxUint64

func makeRef(chunk, offset int) ref { return ref(chunk)<<32 | ref(offset) }
func (r ref) chunk() int            { return int(r >> 32) }
func (r ref) offset() int           { return int(uint32(r)) }

// recordKind says what a record does to its key, and what it logs.
type recordKind uint8

// The kinds from plainDelete on remove their key. Their value, if any, is the row's before image.
const (
	plainPut recordKind = iota
	rowInsert
	rowUpdateTo // follows its rowUpdateFrom
	plainDelete
	rowDelete
	rowUpdateFrom
)

// record is one version of one key. Its bytes belong to the arena.
type record struct {
	kind       recordKind
	previous   ref // the key's version before this one, or noRef
	key, value []byte
}

func (r record) removes() bool { return r.kind >= plainDelete }

// copyValue answers a Get.
func (r record) copyValue() (value []byte, found bool, err error) {
	if r.removes() {
		return nil, false, nil
	}
	return append([]byte{}, r.value...), true, nil
}

// A record is laid out as its key's length, its value's, previous, kind, key and value.
const (
	valueLenAt = 4
	previousAt = 8
	kindAt     = 16
	headerLen  = 17

	firstChunkBytes = 256
	maxChunkBytes   = 1 << 20
)

// arena is an append-only log of records, in chunks that never move and that
// hold no pointers for the collector to follow. No chunk is empty.
type arena struct{ chunks [][]byte }

// end is above every record so far, and not above any later one.
func (a *arena) end() ref {
	last := len(a.chunks) - 1
	if last < 0 {
		return 0
	}
	return makeRef(last, len(a.chunks[last]))
}

func (a *arena) append(r record) ref {
	last := a.chunkWithRoom(headerLen + len(r.key) + len(r.value))
	chunk := a.chunks[last]
	at := makeRef(last, len(chunk))
	chunk = binary.LittleEndian.AppendUint32(chunk, uint32(len(r.key)))
	chunk = binary.LittleEndian.AppendUint32(chunk, uint32(len(r.value)))
	chunk = binary.LittleEndian.AppendUint64(chunk, uint64(r.previous))
	a.chunks[last] = append(append(append(chunk, byte(r.kind)), r.key...), r.value...)
	return at
}

func (a *arena) chunkWithRoom(size int) int {
	last, grown := len(a.chunks)-1, firstChunkBytes
	if last >= 0 {
		chunk := a.chunks[last]
		if cap(chunk)-len(chunk) >= size {
			return last
		}
		grown = min(2*cap(chunk), maxChunkBytes)
	}
	a.chunks = append(a.chunks, make([]byte, 0, max(grown, size)))
	return last + 1
}

func (a *arena) key(at ref) []byte {
	b := a.chunks[at.chunk()][at.offset():]
	return b[headerLen : headerLen+binary.LittleEndian.Uint32(b)]
}

func (a *arena) record(at ref) record {
	b := a.chunks[at.chunk()][at.offset():]
	keyEnd := headerLen + int(binary.LittleEndian.Uint32(b))
	valueEnd := keyEnd + int(binary.LittleEndian.Uint32(b[valueLenAt:]))
	return record{
		kind:     recordKind(b[kindAt]),
		previous: ref(binary.LittleEndian.Uint64(b[previousAt:])),
		key:      b[headerLen:keyEnd:keyEnd],
		value:    b[keyEnd:valueEnd:valueEnd],
	}
}

// versionBelow follows a key's versions from at to the newest below limit, or noRef.
func (a *arena) versionBelow(at, limit ref) ref {
	for at != noRef && at >= limit {
		at = a.record(at).previous
	}
	return at
}

// between yields the records in [from, to), oldest first. Both bounds come from end.
func (a *arena) between(from, to ref) iter.Seq[record] {
	return func(yield func(record) bool) {
		for at := from; at < to; {
			if at.offset() == len(a.chunks[at.chunk()]) {
				at = makeRef(at.chunk()+1, 0)
				continue
			}
			r := a.record(at)
			if !yield(r) {
				return
			}
			at += ref(headerLen + len(r.key) + len(r.value))
		}
	}
}

// truncate drops the records from end on. Their bytes will be overwritten.
func (a *arena) truncate(end ref) {
	if end == 0 {
		a.chunks = nil
		return
	}
	a.chunks = slices.Delete(a.chunks, end.chunk()+1, len(a.chunks))
	a.chunks[end.chunk()] = a.chunks[end.chunk()][:end.offset()]
}
