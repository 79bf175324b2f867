package changelog

import (
	"encoding/binary"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// chunkBytes is the size past which a chunk takes no more entries.
const chunkBytes = 32 << 10

// Sink takes chunks, in ascending key order, and keeps no reference to them.
type Sink interface {
	Put(key, value []byte) error
}

// Writer encodes one commit's record for one table.
type Writer struct {
	to    Sink
	key   []byte
	chunk []byte
	count uint32 // of chunks written
}

// NewWriter starts a record, which is complete after Close.
func NewWriter(to Sink, table codec.TableID, ts tso.TSO) *Writer {
	const typicalRecord = 256
	return &Writer{to: to, key: RecordKey(table, ts), chunk: append(make([]byte, 0, typicalRecord), formatVersion)}
}

// Add appends a change.
func (w *Writer) Add(seq uint64, c Change) error {
	switch {
	case c.Before == nil:
		return w.add(opInsert, seq, c.Key, c.After)
	case c.After == nil:
		return w.add(opDelete, seq, c.Key, c.Before)
	case c.NewKey == nil:
		return w.add(opUpdate, seq, c.Key, c.Before, c.After)
	}
	return w.add(opMove, seq, c.Key, c.NewKey, c.Before, c.After)
}

// Truncate appends the removal of all rows.
func (w *Writer) Truncate(seq uint64) error { return w.add(opTruncate, seq) }

// Retire appends the removal, by retention, of so many bytes of rows.
func (w *Writer) Retire(seq, bytes uint64) error {
	err := w.add(opRetire, seq)
	w.chunk = binary.AppendUvarint(w.chunk, bytes)
	return err
}

// Close writes the last chunk. A record with no entries still has one.
func (w *Writer) Close() error { return w.flush() }

func (w *Writer) add(op byte, seq uint64, fields ...[]byte) error {
	if len(w.chunk) >= chunkBytes {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.chunk = binary.AppendUvarint(append(w.chunk, op), seq)
	for _, field := range fields {
		w.chunk = append(binary.AppendUvarint(w.chunk, uint64(len(field))), field...)
	}
	return nil
}

func (w *Writer) flush() error {
	binary.BigEndian.PutUint32(w.key[keyLen-4:], w.count)
	err := w.to.Put(w.key, w.chunk)
	w.count++
	w.chunk = w.chunk[:1]
	return err
}
