package txn

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/spill"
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

// The kinds before plainPut are only logged. Those from plainDelete on remove their key. Their value, if any, is the row's before image.
const (
	tableEntered recordKind = iota // its key is the table of the changes that follow, and its value the first one's seq
	tableTruncated
	rowsRetired // its value is how many bytes
	rowsPacked  // its key is how many were inserted, and its value their change record
	plainPut
	rowInsert
	rowUpdateTo // follows its rowUpdateFrom
	plainDelete
	rowDelete
	rowUpdateFrom
)

// record is one version of one key. Its bytes belong to the arena.
type record struct {
	kind       recordKind
	previous   ref // the key's version before this one, or noRef if that is not in memory
	key, value []byte
}

func (r record) removes() bool { return r.kind >= plainDelete }

func (r record) size() int { return headerLen + len(r.key) + len(r.value) }

// copyValue answers a Get, unless reading the record has failed.
func (r record) copyValue(failure error) (value []byte, found bool, err error) {
	if r.removes() || failure != nil {
		return nil, false, failure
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
// hold no pointers for the collector to follow. The oldest may be in a file.
type arena struct {
	stored []storedChunk
	file   *spill.File
	chunks [][]byte // those that follow. None is empty
	bytes  int64    // in them
}

type storedChunk struct {
	spill.Extent
	kept int // the bytes that have not been undone
}

// start is where the records in memory begin.
func (a *arena) start() ref { return makeRef(len(a.stored), 0) }

// end is above every record so far, and not above any later one.
func (a *arena) end() ref {
	last := len(a.chunks) - 1
	if last < 0 {
		return a.start()
	}
	return makeRef(len(a.stored)+last, len(a.chunks[last]))
}

func (a *arena) append(r record) ref {
	last := a.chunkWithRoom(r.size())
	chunk := a.chunks[last]
	at := makeRef(len(a.stored)+last, len(chunk))
	chunk = binary.LittleEndian.AppendUint32(chunk, uint32(len(r.key)))
	chunk = binary.LittleEndian.AppendUint32(chunk, uint32(len(r.value)))
	chunk = binary.LittleEndian.AppendUint64(chunk, uint64(r.previous))
	a.chunks[last] = append(append(append(chunk, byte(r.kind)), r.key...), r.value...)
	a.bytes += int64(r.size())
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

// key and record read what is in memory.
func (a *arena) key(at ref) []byte {
	b := a.chunks[at.chunk()-len(a.stored)][at.offset():]
	return b[headerLen : headerLen+binary.LittleEndian.Uint32(b)]
}

func (a *arena) record(at ref) record {
	return decodeRecord(a.chunks[at.chunk()-len(a.stored)][at.offset():])
}

func decodeRecord(b []byte) record {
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

// each visits the records in [from, to), oldest first. A record stays valid during the visit of the next.
func (a *arena) each(from, to ref, visit func(record) error) (err error) {
	var readers [2]spill.BlockReader
	for to = min(to, a.end()); from < to && err == nil; from = makeRef(from.chunk()+1, 0) {
		var chunk []byte
		if n := from.chunk(); n >= len(a.stored) {
			chunk = a.chunks[n-len(a.stored)]
		} else if chunk, err = readers[n%2].Read(a.file, a.stored[n].Extent); err == nil {
			chunk = chunk[:a.stored[n].kept]
		}
		for at := from; at < to && at.offset() < len(chunk) && err == nil; {
			r := decodeRecord(chunk[at.offset():])
			at, err = at+ref(r.size()), visit(r)
		}
	}
	return err
}

// store moves all chunks to the file, or none.
func (a *arena) store(ctx context.Context, files *spill.Scope) (err error) {
	if a.file == nil {
		a.file, err = files.Create()
	}
	out, stored := spill.BlockWriter{File: a.file}, a.stored
	for i := 0; i < len(a.chunks) && err == nil; i++ {
		at, appendErr := out.Append(a.chunks[i])
		stored, err = append(stored, storedChunk{at, len(a.chunks[i])}), cmp.Or(appendErr, context.Cause(ctx))
	}
	if err == nil {
		err = out.Flush()
	}
	if err == nil {
		a.stored, a.chunks, a.bytes = stored, nil, 0
	}
	return err
}

// truncate drops the records from end on. Their bytes will be overwritten.
func (a *arena) truncate(end ref) {
	switch n := end.chunk() - len(a.stored); {
	case end == 0:
		a.file.Close()
		*a = arena{}
	case end > a.start():
		a.chunks = slices.Delete(a.chunks, n+1, len(a.chunks))
		a.chunks[n] = a.chunks[n][:end.offset()]
	case end.offset() == 0:
		a.stored, a.chunks = a.stored[:end.chunk()], nil
	default:
		a.stored, a.chunks = a.stored[:end.chunk()+1], nil
		a.stored[end.chunk()].kept = end.offset()
	}
	a.bytes = 0
	for _, chunk := range a.chunks {
		a.bytes += int64(len(chunk))
	}
}
