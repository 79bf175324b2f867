package changelog

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// Reader streams one table's entries in order of TSO and Seq.
type Reader struct {
	open    func(stage tso.TSO) store.Iterator
	chunks  store.Iterator
	staged  store.Iterator // while it reads such a record
	awaited uint32         // of its chunks
	rest    []byte         // what is left of the current chunk
	packed  unpacker       // or else of this
	entry   Entry
	err     error
}

// Read opens the entries of table with a TSO in [start, end). They are final
// only if from was taken after the watermark reached end.
func Read(ctx context.Context, from store.Reader, table codec.TableID, start, end tso.TSO) *Reader {
	span := store.Span{Start: RecordKey(table, max(start, 1)), End: RecordKey(table, end)}
	open := func(stage tso.TSO) store.Iterator {
		return from.Scan(ctx, StagedSpan(table, stage, stage+1), store.Forward)
	}
	return &Reader{open: open, chunks: from.Scan(ctx, span, store.Forward)}
}

// Next moves to the next entry, or on its first call to the first one.
func (r *Reader) Next() bool {
	for r.err == nil && len(r.rest)+len(r.packed.ops) == 0 {
		if r.awaited > 0 {
			r.nextStaged()
			continue
		}
		if !r.chunks.Next() {
			r.err = r.chunks.Err()
			return false
		}
		r.openChunk()
	}
	switch {
	case r.err != nil:
	case len(r.rest) > 0:
		r.decodeEntry()
	case !r.packed.next(&r.entry):
		r.corrupt()
	}
	return r.err == nil
}

// SkipPacked passes over the changes that are packed with the current one. It returns how many have a row before them, and how many one after.
func (r *Reader) SkipPacked() (befores, afters int) {
	for _, op := range r.packed.ops {
		if op != opInsert {
			befores++
		}
		if op != opDelete {
			afters++
		}
	}
	r.packed.ops = nil
	return befores, afters
}

// Entry returns the current entry, whose bytes are valid until Next.
func (r *Reader) Entry() Entry { return r.entry }

// Err says why Next returned false, and is nil at the end of the range.
func (r *Reader) Err() error { return cmp.Or(r.chunks.Err(), r.err) }

// Close frees the reader.
func (r *Reader) Close() error { return errors.Join(r.closeStaged(), r.chunks.Close()) }

func (r *Reader) closeStaged() (err error) {
	if r.staged != nil {
		err, r.staged = r.staged.Close(), nil
	}
	return err
}

func (r *Reader) nextStaged() {
	if r.awaited--; r.staged.Next() {
		r.begin(r.staged.Value())
	} else {
		r.corrupt()
	}
	r.err = cmp.Or(r.staged.Err(), r.err)
}

func (r *Reader) openChunk() {
	if r.entry.TSO, r.err = tsoOf(r.chunks.Key()); r.err != nil {
		return
	}
	if stage, chunks, isPointer := decodePointer(r.chunks.Value()); isPointer {
		r.err = r.closeStaged()
		r.staged, r.awaited = r.open(stage), chunks
	} else {
		r.begin(r.chunks.Value())
	}
}

func (r *Reader) begin(chunk []byte) {
	switch {
	case len(chunk) > 0 && chunk[0] == formatVersion:
		r.rest = chunk[1:]
	case len(chunk) > 0 && chunk[0] == packedVersion && r.packed.begin(chunk) == nil:
	case len(chunk) > 0 && chunk[0] > packedVersion:
		r.err = &store.FormatError{What: "a change record", Found: uint64(chunk[0]), Known: packedVersion}
	default:
		r.corrupt()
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
