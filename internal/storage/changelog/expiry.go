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

// No commit has TSO 0. Its key holds, after the version byte, the TSO of the
// table's last record that has expired.

// Expired returns the highest TSO that a table's history has lost, or zero if it is whole.
func Expired(ctx context.Context, from store.Reader, table codec.TableID) (tso.TSO, error) {
	mark, found, err := from.Get(ctx, RecordKey(table, 0))
	if !found {
		return 0, err
	}
	return decodeMark(mark)
}

// Expire adds to batch the removal of a table's records up to last, which must be above Expired and below the watermark.
func Expire(ctx context.Context, from store.Reader, batch *store.Batch, table codec.TableID, last tso.TSO) error {
	batch.DeleteRange(SpanBelow(table, last+1))
	batch.Put(RecordKey(table, 0), binary.BigEndian.AppendUint64([]byte{formatVersion}, uint64(last)))
	return expireStaged(ctx, from, batch, table, last)
}

// Extent is what there is of a table's history. Zero is for none.
type Extent struct {
	Oldest tso.TSO // that is kept
	Latest tso.TSO // kept or not
}

// Extents returns those of the tables from first to last that have a history, at two seeks each.
func Extents(ctx context.Context, from store.Reader, first, last codec.TableID) (_ map[codec.TableID]Extent, err error) {
	all := store.Span{Start: TableSpan(first).Start, End: TableSpan(last).End}
	forward, backward := from.Scan(ctx, all, store.Forward), from.Scan(ctx, all, store.Backward)
	defer forward.Close()
	defer backward.Close()
	extents := map[codec.TableID]Extent{}
	for more := forward.Next(); more; {
		var e Extent
		if e.Oldest, err = tsoOf(forward.Key()); err != nil {
			return nil, err
		}
		table := codec.TableID(binary.BigEndian.Uint64(forward.Key()[1:]))
		span := TableSpan(table)
		if e.Oldest == 0 && forward.Next() && span.Contains(forward.Key()) {
			e.Oldest, err = tsoOf(forward.Key())
		}
		if err == nil && backward.Seek(span.End) {
			e.Latest, err = lastChange(backward)
		}
		if err != nil {
			return nil, err
		}
		extents[table], more = e, forward.Err() == nil && forward.Seek(span.End)
	}
	if err := forward.Err(); err != nil {
		return nil, err
	}
	return extents, backward.Err()
}

// lastChange returns the TSO of the record that an iterator is at, or of the last that expired.
func lastChange(at store.Iterator) (tso.TSO, error) {
	ts, err := tsoOf(at.Key())
	if ts == 0 && err == nil {
		ts, err = decodeMark(at.Value())
	}
	return ts, cmp.Or(at.Err(), err)
}

func decodeMark(mark []byte) (tso.TSO, error) {
	if len(mark) != 1+8 || mark[0] != formatVersion {
		return 0, fmt.Errorf("%w: %x is not a mark of expired history", codec.ErrCorrupt, mark)
	}
	return tso.TSO(binary.BigEndian.Uint64(mark[1:])), nil
}
