package changelog

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// Reader streams one table's entries in order of TSO and Seq.
type Reader struct {
	chunks store.Iterator
	rest   []byte // what is left of the current chunk
	entry  Entry
	err    error
}

// Read opens the entries of table with a TSO in [start, end). They are final
// only if from was taken after the watermark reached end.
func Read(ctx context.Context, from store.Reader, table codec.TableID, start, end tso.TSO) *Reader {
	span := store.Span{Start: RecordKey(table, max(start, 1)), End: RecordKey(table, end)}
	return &Reader{chunks: from.Scan(ctx, span, store.Forward)}
}

// Next moves to the next entry, or on its first call to the first one.
func (r *Reader) Next() bool {
	for r.err == nil && len(r.rest) == 0 {
		if !r.chunks.Next() {
			r.err = r.chunks.Err()
			return false
		}
		r.openChunk()
	}
	if r.err == nil {
		r.decodeEntry()
	}
	return r.err == nil
}

// Entry returns the current entry, whose bytes are valid until Next.
func (r *Reader) Entry() Entry { return r.entry }

// Err says why Next returned false, and is nil at the end of the range.
func (r *Reader) Err() error { return cmp.Or(r.chunks.Err(), r.err) }

// Close frees the reader.
func (r *Reader) Close() error { return r.chunks.Close() }

func (r *Reader) openChunk() {
	if r.entry.TSO, r.err = tsoOf(r.chunks.Key()); r.err != nil {
		return
	}
	switch chunk := r.chunks.Value(); {
	case len(chunk) == 0 || chunk[0] == 0:
		r.corrupt()
	case chunk[0] > formatVersion:
		r.err = &store.FormatError{What: "a change record", Found: uint64(chunk[0]), Known: formatVersion}
	default:
		r.rest = chunk[1:]
	}
}

func (r *Reader) decodeEntry() {
	op := r.rest[0]
	r.rest = r.rest[1:]
	e := &r.entry
	*e = Entry{TSO: e.TSO, Seq: r.number()}
	switch op {
	case opInsert:
		e.Key, e.After = r.field(), r.field()
	case opDelete:
		e.Key, e.Before = r.field(), r.field()
	case opUpdate:
		e.Key, e.Before, e.After = r.field(), r.field(), r.field()
	case opMove:
		e.Key, e.NewKey, e.Before, e.After = r.field(), r.field(), r.field(), r.field()
	case opTruncate:
		e.Truncate = true
	case opRetire:
		e.Retired = r.number()
	default:
		r.corrupt()
	}
}

func (r *Reader) number() uint64 {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.corrupt()
		return 0
	}
	r.rest = r.rest[width:]
	return n
}

func (r *Reader) field() []byte {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.corrupt()
		return nil
	}
	field := r.rest[:n:n]
	r.rest = r.rest[n:]
	return field
}

func (r *Reader) corrupt() {
	r.err = fmt.Errorf("%w: the change record %x cannot be decoded", codec.ErrCorrupt, r.chunks.Key())
}
