package chunk

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// After the prefix and the space, a key has one of these. The numbers reach disk.
const (
	versionKind  = iota // holds a token, which every change of the directory replaces
	settlingKind        // holds the origin of the columns that are being written, and that no entry names yet
	headKind            // then the run; holds a token, and the number of its chunks
	entryKind           // then the run and the chunk
	columnKind          // then the chunk and the column
)

// token is random, so that equal ones name the same thing, on any node and after any crash.
type token uint64

func newToken() token { return token(rand.Uint64()) }

func (t token) append(to []byte) []byte { return binary.BigEndian.AppendUint64(to, uint64(t)) }

// ID names a chunk, whose rows never change.
type ID struct {
	origin token // of those that were written together
	number uint32
}

func (id ID) append(to []byte) []byte {
	return binary.BigEndian.AppendUint32(id.origin.append(to), id.number)
}

// Spans returns where the loose keys of a space are, and its chunks.
func Spans(space codec.SpaceID) [2]store.Span {
	return [2]store.Span{store.PrefixSpan(space.Prefix()), store.PrefixSpan(keyOf(space, 0)[:codec.SpacePrefixLen])}
}

func keyOf(space codec.SpaceID, kind byte) []byte {
	key := append(space.Prefix(), kind)
	key[0] = codec.PrefixChunks
	return key
}

func entryKey(space codec.SpaceID, run token, id ID) []byte {
	return id.append(run.append(keyOf(space, entryKind)))
}

func columnKey(space codec.SpaceID, id ID, column int) []byte {
	return binary.BigEndian.AppendUint16(id.append(keyOf(space, columnKind)), uint16(column))
}

const formatVersion = 1

// seal returns what is stored under a key: the format's version, the content and a checksum.
func seal(key, content []byte) []byte {
	return codec.Seal(key, append(append(make([]byte, 0, len(content)+8), formatVersion), content...))
}

var errMissing = fmt.Errorf("%w: a part of a chunk is missing", codec.ErrCorrupt)

func unseal(key, sealed []byte) (content []byte, _ error) {
	switch value, ok := codec.Unseal(key, sealed); {
	case sealed == nil:
		return nil, fmt.Errorf("%w, at key %x", errMissing, key)
	case !ok:
		return nil, fmt.Errorf("%w: a chunk does not match its checksum, at key %x", codec.ErrCorrupt, key)
	case value[0] != formatVersion:
		return nil, &store.FormatError{What: "a chunk", Found: uint64(value[0]), Known: formatVersion}
	default:
		return value[1:], nil
	}
}
