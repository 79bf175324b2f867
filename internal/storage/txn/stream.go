package txn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// dataSpan has the rows and index entries of all tables, and their chunks.
var dataSpan = store.Span{Start: []byte{codec.PrefixData}, End: []byte{codec.PrefixChunks + 1}}

func isData(key []byte) bool { return dataSpan.Contains(key) }

// changedTables returns those with row changes or truncations, ascending.
func (w *writeSet) changedTables() []changedTable {
	tables := slices.Clone(w.tables)
	if w.table > 0 {
		tables[w.table-1].end = noRef
	}
	slices.SortFunc(tables, func(a, b changedTable) int { return cmp.Compare(a.id, b.id) })
	return tables
}

// batch returns one with a stream, and with those of the ranges to delete that start at a wanted key.
func (w *writeSet) batch(wanted func(key []byte) bool, stream func(store.Writer) error) *store.Batch {
	const overheadPerStep = 32
	batch := &store.Batch{
		Stream:      stream,
		StreamBytes: 2*w.bytes + overheadPerStep*min(w.steps, 1024), // a row is stored again as a change
		Essential:   (w.essential || len(w.ranges) > 0) && w.bytes < essentialBytes,
		Deletes:     w.removals > 0,
	}
	for _, d := range w.ranges {
		if wanted(d.span.Start) {
			batch.DeleteRange(d.span)
		}
	}
	return batch
}

// interleaver puts the buffer's newest versions in their places among other keys.
type interleaver struct {
	to     store.Writer
	writes *writeSet
	own    cursor
}

func (w *writeSet) interleave(to store.Writer, span store.Span) *interleaver {
	i := &interleaver{to: to, writes: w, own: w.buffer.cursor(span, store.Forward, noRef)}
	i.own.first()
	return i
}

func (i *interleaver) Put(key, value []byte) error {
	if err := i.catchUp(key); err != nil {
		return err
	}
	return i.to.Put(key, value)
}

// catchUp passes on the buffer's writes below end, or all of them if end is nil.
func (i *interleaver) catchUp(end []byte) (err error) {
	for own := &i.own; err == nil && own.valid && (end == nil || bytes.Compare(own.key, end) < 0); own.next() {
		switch {
		case i.writes.rangeDeleted(own.at, own.key):
		case own.removes():
			err = i.to.Delete(own.key)
		default:
			err = i.to.Put(own.key, own.value)
		}
	}
	return cmp.Or(err, i.own.err)
}

// watchedWriter counts its writes, and stops when its context ends.
type watchedWriter struct {
	store.Writer
	ctx  context.Context
	done *atomic.Int64
}

func (w *watchedWriter) Put(key, value []byte) error {
	w.done.Add(1)
	return cmp.Or(w.ctx.Err(), w.Writer.Put(key, value))
}

func (w *watchedWriter) Delete(key []byte) error {
	w.done.Add(1)
	return cmp.Or(w.ctx.Err(), w.Writer.Delete(key))
}

// logChanges writes a table's change record, and counts its entries in done, if that is set.
func (p *proposal) logChanges(log *changelog.Writer, table changedTable, done *atomic.Int64) error {
	if p.packs && table.shape != nil {
		log.Pack(table.shape, p.txn.cfg.Chunks.Rows)
	}
	var previous record
	var seq uint64
	var isOwn bool
	err := p.txn.writes.buffer.arena.each(table.start, table.end, func(r record) (err error) {
		entries := uint64(1)
		switch {
		case r.kind == tableEntered:
			isOwn, seq = binary.BigEndian.Uint64(r.key) == uint64(table.id), binary.BigEndian.Uint64(r.value)
			return nil
		case !isOwn || r.kind == plainPut || r.kind == plainDelete:
			return nil
		case r.kind == rowUpdateFrom:
			previous = r
			return nil
		case r.kind == rowsPacked:
			err, entries = log.AddPacked(r.value), binary.BigEndian.Uint64(r.key)
		case r.kind == tableTruncated:
			err = log.Truncate(seq)
		case r.kind == rowsRetired:
			err = log.Retire(seq, binary.BigEndian.Uint64(r.value))
		default:
			err = log.Add(seq, changeOf(previous, r))
		}
		if seq += entries; done != nil {
			done.Add(int64(entries))
		}
		return err
	})
	return cmp.Or(err, log.Close())
}

// changeOf returns the change that r completes.
func changeOf(previous, r record) changelog.Change {
	key := r.key[codec.SpacePrefixLen:]
	switch r.kind {
	case rowInsert:
		return changelog.Change{Key: key, After: r.value}
	case rowDelete:
		return changelog.Change{Key: key, Before: r.value}
	default:
		change := changelog.Change{Key: previous.key[codec.SpacePrefixLen:], Before: previous.value, After: r.value}
		if !bytes.Equal(change.Key, key) {
			change.NewKey = key
		}
		return change
	}
}
