package changelog

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// StagingCapability is the name of the ability to read staged records.
const StagingCapability = "STAGED_CHANGES_V1"

const pointerLen = 1 + 8 + 4

// NewStagedWriter starts a record, to which its commit must store a Pointer. The stage must be new, and below the commit's TSO.
func NewStagedWriter(to Sink, table codec.TableID, stage tso.TSO) *Writer {
	w := NewWriter(to, table, stage)
	w.key[0] = codec.PrefixStaged
	return w
}

// Chunks returns how many have been written.
func (w *Writer) Chunks() uint32 { return w.count }

// Pointer returns what is stored under the RecordKey of a staged record.
func Pointer(stage tso.TSO, chunks uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64([]byte{pointerVersion}, uint64(stage)), chunks)
}

func decodePointer(chunk []byte) (stage tso.TSO, chunks uint32, ok bool) {
	if len(chunk) != pointerLen || chunk[0] != pointerVersion {
		return 0, 0, false
	}
	return tso.TSO(binary.BigEndian.Uint64(chunk[1:])), binary.BigEndian.Uint32(chunk[1+8:]), true
}

// StagedSpan returns the span of a table's staged chunks whose stage is in [start, end).
func StagedSpan(table codec.TableID, start, end tso.TSO) store.Span {
	span := store.Span{Start: RecordKey(table, start), End: RecordKey(table, end)}
	span.Start[0], span.End[0] = codec.PrefixStaged, codec.PrefixStaged
	return span
}

// HasStaged reports whether any table's history has such a record.
func HasStaged(ctx context.Context, from store.Reader) (bool, error) {
	chunks := from.Scan(ctx, store.PrefixSpan([]byte{codec.PrefixStaged}), store.Forward)
	found := chunks.Next()
	return found, errors.Join(chunks.Err(), chunks.Close())
}

// expireStaged has batch remove the chunks to which the records up to last point.
func expireStaged(ctx context.Context, from store.Reader, batch *store.Batch, table codec.TableID, last tso.TSO) (err error) {
	stages := from.Scan(ctx, StagedSpan(table, 0, last), store.Forward)
	for more := stages.Next(); more && err == nil; {
		var stage tso.TSO
		var isOld bool
		if stage, err = tsoOf(stages.Key()); err == nil {
			isOld, err = isPointedTo(ctx, from, table, stage, last)
		}
		span := StagedSpan(table, stage, stage+1)
		if more = stages.Seek(span.End); isOld {
			batch.DeleteRange(span)
		}
	}
	return errors.Join(err, stages.Err(), stages.Close())
}

// isPointedTo looks through the records up to last. The pointer is among the first after its stage.
func isPointedTo(ctx context.Context, from store.Reader, table codec.TableID, stage, last tso.TSO) (found bool, _ error) {
	records := from.Scan(ctx, store.Span{Start: RecordKey(table, stage), End: RecordKey(table, last+1)}, store.Forward)
	for !found && records.Next() {
		to, _, _ := decodePointer(records.Value())
		found = to == stage
	}
	return found, errors.Join(records.Err(), records.Close())
}
