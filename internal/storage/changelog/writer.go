package changelog

import (
	"cmp"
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
	to     Sink
	key    []byte
	chunk  []byte
	count  uint32  // of chunks written
	packer *packer // may be nil; it has no entries while chunk has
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
		return w.addChange(opInsert, seq, c, c.Key, c.After)
	case c.After == nil:
		return w.addChange(opDelete, seq, c, c.Key, c.Before)
	case c.NewKey == nil:
		return w.addChange(opUpdate, seq, c, c.Key, c.Before, c.After)
	}
	return w.addChange(opMove, seq, c, c.Key, c.NewKey, c.Before, c.After)
}

func (w *Writer) addChange(op byte, seq uint64, c Change, fields ...[]byte) error {
	switch {
	case w.packer == nil || len(w.chunk) > 1 || !w.packer.add(op, seq, c):
		return w.add(op, seq, fields...)
	case w.packer.isFull():
		return w.flush()
	}
	return nil
}

// AddPacked appends what PackInserts has returned.
func (w *Writer) AddPacked(chunk []byte) error { return cmp.Or(w.flush(), w.put(chunk)) }

// Truncate appends the removal of all rows.
func (w *Writer) Truncate(seq uint64) error { return w.add(opTruncate, seq) }

// Retire appends the removal, by retention, of so many bytes of rows.
func (w *Writer) Retire(seq, bytes uint64) error {
	err := w.add(opRetire, seq)
	w.chunk = binary.AppendUvarint(w.chunk, bytes)
	return err
}

// Close writes the last chunk. A record with no entries still has one.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil || w.count > 0 {
		return err
	}
	return w.put(w.chunk)
}

func (w *Writer) add(op byte, seq uint64, fields ...[]byte) error {
	if len(w.chunk) >= chunkBytes || len(w.chunk) == 1 && w.packer != nil {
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
	if plain := w.chunk; len(plain) > 1 {
		w.chunk = plain[:1]
		return w.put(plain)
	}
	if w.packer != nil {
		if packed := w.packer.take(); packed != nil {
			return w.put(packed)
		}
	}
	return nil
}

func (w *Writer) put(chunk []byte) error {
	binary.BigEndian.PutUint32(w.key[keyLen-4:], w.count)
	w.count++
	return w.to.Put(w.key, chunk)
}
