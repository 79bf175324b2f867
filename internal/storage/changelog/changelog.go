// Package changelog encodes and reads what each commit changed in each table.
//
// A commit's record for a table is one or more chunks, under
//
//	PrefixChanges, table (8 bytes), TSO (8), chunk number (4)
//
// so a table's history is one span, in commit order. A chunk is a version byte
// and then entries: an operation, the sequence number as a uvarint, and the
// operation's fields, each a uvarint length and that many bytes.
//
// A large record is staged: its chunks are written before its TSO is known, under PrefixStaged, with an earlier TSO, the
// stage, in place of that. Its one chunk in the history is a pointer: version 2, the stage (8) and the count of chunks (4).
//
// Many changes are packed by column, in a chunk of version 3: the shape, their count, a column of operations and one of sequence numbers,
// the rows before and the rows after, and a checksum. Rows are their count and, if there are any, their columns.
//
// Expiry leaves a mark at the front of a table's history, so a gap is never silent. Retention logs only how much it removed.
//
// It serves the server and is not a supported API.
package changelog

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// NoTable is the table under which a commit that changed no rows leaves an
// empty record, as the proof that it landed. Its history expires like any other.
const NoTable codec.TableID = 0

// These numbers reach disk.
const (
	formatVersion  = 1
	pointerVersion = 2
	packedVersion  = 3

	opInsert   = 1 // key, after
	opDelete   = 2 // key, before
	opUpdate   = 3 // key, before, after
	opMove     = 4 // key, new key, before, after
	opTruncate = 5
	opRetire   = 6 // bytes, as a uvarint with no length

	tablePrefixLen = 1 + 8
	keyLen         = tablePrefixLen + 8 + 4
)

// Change is what happened to one row. Keys lack the space prefix, and images
// are encoded rows. An image that is empty is not nil.
type Change struct {
	Key []byte
	// NewKey is nil unless an update moved the row.
	NewKey []byte
	// Before is nil for an insert, and After for a delete.
	Before, After []byte
}

// Entry is a change or a truncation, and its place in history.
type Entry struct {
	TSO tso.TSO
	// Seq orders the entries of one commit, across its tables, from zero.
	Seq uint64
	// Truncate marks the removal of all rows. Change is then empty.
	Truncate bool
	// Retired is the bytes of the rows that retention removed, which are no changes. Change is then empty.
	Retired uint64
	Change
}

// TableSpan returns the span of a table's whole history.
func TableSpan(table codec.TableID) store.Span { return store.PrefixSpan(tablePrefix(table)) }

// SpanBelow returns the span of a table's records below ts.
func SpanBelow(table codec.TableID, ts tso.TSO) store.Span {
	return store.Span{Start: RecordKey(table, 1), End: RecordKey(table, ts)}
}

// RecordKey returns the key that exists if a commit has a record for table.
func RecordKey(table codec.TableID, ts tso.TSO) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(tablePrefix(table), uint64(ts)), 0)
}

// Latest returns the TSO of a table's last commit, even if that has expired, or zero
// if it has had none. It costs one seek.
func Latest(ctx context.Context, from store.Reader, table codec.TableID) (tso.TSO, error) {
	return lastIn(ctx, from, TableSpan(table))
}

// LastBelow returns the highest TSO below ts in what is kept of a table's history, or zero.
func LastBelow(ctx context.Context, from store.Reader, table codec.TableID, ts tso.TSO) (tso.TSO, error) {
	return lastIn(ctx, from, SpanBelow(table, ts))
}

func lastIn(ctx context.Context, from store.Reader, span store.Span) (tso.TSO, error) {
	it := from.Scan(ctx, span, store.Backward)
	defer it.Close()
	if !it.Next() {
		return 0, it.Err()
	}
	return lastChange(it)
}

func tablePrefix(table codec.TableID) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, keyLen), codec.PrefixChanges), uint64(table))
}

func tsoOf(key []byte) (tso.TSO, error) {
	if len(key) != keyLen {
		return 0, fmt.Errorf("%w: %x is not the key of a change record", codec.ErrCorrupt, key)
	}
	return tso.TSO(binary.BigEndian.Uint64(key[tablePrefixLen:])), nil
}
