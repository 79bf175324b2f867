package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Fill gives rows, or only index entries, to the spaces that a table's next definition has and its present one lacks. No stored
// table names them until the DDL commits, so they are sorted and written in plain batches. The caller must discard them if it fails.
type Fill struct {
	From *Table
	To   *schema.Table
	// Rekeys says that rows which had keys of their own may now have the same.
	Rekeys bool
	// Convert returns a row as To has it, which is valid until its next call.
	Convert func(row []byte) ([]byte, error)

	access  *Access
	rows    *schema.Rows
	indexes []*schema.Keys // to fill; perhaps the primary one too
	sorter  *spill.Sorter
	key     []byte
	entry   []byte
	value   []byte
	added   int64 // rows
	sorted  int64 // records
	bytes   int64
}

// What a sorted record does. Its key is the place of its index, in two bytes, and then its key without the space.
const (
	removeEntry byte = iota
	addEntry
	addUnique
)

func (f *Fill) begin(ctx context.Context) (err error) {
	if f.access, err = accessOf(ctx); err != nil {
		return err
	}
	if f.rows, err = f.To.Rows(); err != nil {
		return err
	}
	for _, index := range f.rows.All() {
		if !slices.Contains(f.From.def.Spaces(), index.Space) {
			f.indexes = append(f.indexes, index)
		}
	}
	return nil
}

// Run fills the spaces from a table that has no writers.
func (f *Fill) Run(ctx context.Context) error {
	if err := f.begin(ctx); err != nil {
		return err
	}
	view, release, err := f.access.Statement.Newest(ctx)
	if err != nil {
		return err
	}
	defer release()
	return f.end(f.copyAll(ctx, view))
}

func (f *Fill) end(err error) error {
	if f.access.Statement.Refresh(); err == nil && f.added > 0 && f.indexes[0] == f.rows.Primary {
		f.access.engine.setEstimate(f.To.Primary.Space, f.added)
	}
	return err
}

func (f *Fill) copyAll(ctx context.Context, from store.Reader) error {
	estimate, err := f.From.EstimatedRows(ctx)
	if err != nil {
		return err
	}
	done := progress.Begin(ctx, "reading rows", int64(estimate))
	return f.write(ctx, from, false, func() error {
		return f.scanOf(from).Each(ctx, func(key, row []byte) error {
			done.Add(1)
			f.access.RowsRead.Add(1)
			return f.note(ctx, key, row, true)
		})
	})
}

func (f *Fill) scanOf(from store.Reader) Scan {
	s := Scan{Table: f.From, keys: f.From.rows.Primary, committed: from}
	s.add(nil)
	return s
}

// eachEntry visits what a stored row comes to in each of the spaces.
func (f *Fill) eachEntry(ctx context.Context, oldKey, row []byte, visit func(index int, key, value []byte, unique bool) error) (err error) {
	if row, err = f.Convert(row); err != nil {
		return err
	}
	f.key, _ = f.rows.Primary.Key(f.key, row)
	switch {
	case !f.rows.IsKeyless():
	case f.From.rows.IsKeyless():
		f.key = append(f.key, schema.PrimaryKey(oldKey)...)
	default:
		id, err := f.access.engine.hiddenKeys.Next(ctx)
		if err != nil {
			return err
		}
		f.key = binary.BigEndian.AppendUint64(f.key, id)
	}
	for i := 0; i < len(f.indexes) && err == nil; i++ {
		if f.indexes[i] == f.rows.Primary {
			err = visit(i, f.key, row, f.Rekeys)
			continue
		}
		var unique bool
		f.entry, unique = f.indexes[i].Entry(f.entry, f.key, row)
		err = visit(i, f.entry, schema.PrimaryKey(f.key), unique)
	}
	return err
}

// note sorts what it takes to add a row, or to remove it.
func (f *Fill) note(ctx context.Context, key, row []byte, adds bool) error {
	if f.added++; !adds {
		f.added -= 2
	}
	return f.eachEntry(ctx, key, row, func(index int, key, value []byte, unique bool) error {
		record := append(binary.BigEndian.AppendUint16(f.value[:0], uint16(index)), schema.PrimaryKey(key)...)
		keyLen := len(record)
		switch {
		case !adds:
			record = append(record, removeEntry)
		case unique:
			record = append(append(record, addUnique), value...)
		default:
			record = append(append(record, addEntry), value...)
		}
		f.value, f.sorted, f.bytes = record, f.sorted+1, f.bytes+int64(len(record))
		return f.sorter.Add(ctx, record[:keyLen], record[keyLen:])
	})
}

// write stores what gather notes, which brings the spaces to how a reader has the table.
func (f *Fill) write(ctx context.Context, upTo store.Reader, isUpdate bool, gather func() error) error {
	// batchBytes bounds how long the store works on one, and is enough for it to write finished tables.
	const batchBytes = 32 << 20
	f.sorter, f.sorted, f.bytes = spill.NewSorter(ctx), 0, 0
	defer f.sorter.Close()
	if err := gather(); err != nil {
		return err
	}
	w := fillWriter{Fill: f, ctx: ctx, isUpdate: isUpdate, done: new(atomic.Int64)}
	if !isUpdate {
		w.done = progress.Begin(ctx, "writing rows and index entries", f.sorted)
	}
	err := w.advance()
	if chunks := f.access.engine.Chunks; err == nil && !isUpdate && !f.From.Temporary && f.added >= int64(chunks.Rows) {
		if err = w.pack(chunks); errors.Is(err, errDuplicate) {
			return f.describeDuplicate(ctx, upTo, w.key)
		}
	}
	for err == nil && w.next != nil {
		var failure error
		isUsed := false
		err = f.access.engine.store.Commit(ctx, &store.Batch{StreamBytes: min(f.bytes, batchBytes), Stream: func(to store.Writer) error {
			if isUsed {
				return errors.New("the store has asked for a batch twice")
			}
			isUsed, failure = true, w.stream(to, f.bytes-batchBytes)
			return failure
		}})
		if errors.Is(failure, errDuplicate) {
			return f.describeDuplicate(ctx, upTo, w.key)
		}
		if err != nil {
			err = f.access.Fail(cmp.Or(failure, fmt.Errorf("fill table %s: %w", f.To.FullName(), err)))
		}
	}
	return err
}

var errDuplicate = errors.New("two rows have one unique key")

// fillWriter takes the sorted records to the store.
type fillWriter struct {
	*Fill
	ctx        context.Context
	isUpdate   bool          // the spaces are not empty
	next       *spill.Record // nil at the end
	done       *atomic.Int64
	sortKey    []byte
	key, value []byte
}

func (w *fillWriter) advance() (err error) {
	if w.next, err = w.sorter.Next(w.ctx); errors.Is(err, io.EOF) {
		w.next, err = nil, nil
	}
	return err
}

// pack writes all the records as chunks, if the store takes those.
func (w *fillWriter) pack(chunks *chunk.Store) error {
	const piece, batchBytes = 1 << 20, 2 << 20
	packs, err := chunks.Packs(w.ctx)
	var out chunk.BatchWriter
	commit := func() error {
		batch := out.Batch
		out = chunk.BatchWriter{}
		return w.access.Fail(chunks.Commit(w.ctx, &batch))
	}
	for packs && err == nil && w.next != nil {
		index := binary.BigEndian.Uint16(w.next.Key)
		edit := chunks.Edit(w.indexes[index].Space, nil, &out)
		packer := edit.Packer(w.indexes[index].Shape)
		for err == nil && w.next != nil && binary.BigEndian.Uint16(w.next.Key) == index {
			if err = w.stream(onlyPuts{packer}, w.bytes-piece); err == nil && out.Size > batchBytes {
				err = commit()
			}
		}
		if err = cmp.Or(err, packer.Flush()); err == nil {
			_, err = edit.Apply()
		}
		if err == nil {
			err = commit()
		}
	}
	return err
}

// onlyPuts is for spaces that are empty.
type onlyPuts struct{ *chunk.Packer }

func (onlyPuts) Delete([]byte) error { return errors.New("a new space has nothing to delete") }

// stream writes entries of one space, until no more than so many bytes are left.
func (w *fillWriter) stream(to store.Writer, left int64) (err error) {
	for index := binary.BigEndian.Uint16(w.next.Key); err == nil && w.next != nil && w.bytes > left && binary.BigEndian.Uint16(w.next.Key) == index; {
		w.sortKey = append(w.sortKey[:0], w.next.Key...)
		w.key = append(append(w.key[:0], w.indexes[index].Prefix...), w.sortKey[2:]...)
		err = w.writeKey(to)
	}
	return err
}

// writeKey takes all the records of a key.
func (w *fillWriter) writeKey(to store.Writer) (err error) {
	var counts [addUnique + 1]int
	for err == nil && w.next != nil && bytes.Equal(w.next.Key, w.sortKey) {
		what := w.next.Value[0]
		if counts[what]++; what != removeEntry {
			w.value = append(w.value[:0], w.next.Value[1:]...)
		}
		w.bytes -= int64(len(w.next.Key) + len(w.next.Value))
		w.done.Add(1)
		err = w.advance()
	}
	adds, isTaken := counts[addEntry]+counts[addUnique], false
	if err == nil && w.isUpdate && counts[addUnique] > 0 && counts[removeEntry] == 0 {
		_, isTaken, err = store.Get(w.ctx, w.access.engine.store, w.key)
	}
	switch {
	case err != nil:
		return err
	case adds > 1 || isTaken:
		return errDuplicate
	case adds == 0:
		return to.Delete(w.key)
	}
	return to.Put(w.key, w.value)
}

// describeDuplicate reads the table again for a row that has a key, which spares sorting each row with its entries.
func (f *Fill) describeDuplicate(ctx context.Context, from store.Reader, wanted []byte) error {
	return cmp.Or(f.scanOf(from).Each(ctx, func(oldKey, old []byte) error {
		return f.eachEntry(ctx, oldKey, old, func(index int, key, _ []byte, _ bool) error {
			if !bytes.Equal(key, wanted) {
				return nil
			}
			row, err := f.Convert(old)
			if err != nil {
				return err
			}
			return sqlerr.New(sqlerr.DuplicateKey, "%s", duplicateMessage(ctx, f.To, f.rows, f.indexes[index], row))
		})
	}), error(sqlerr.New(sqlerr.DuplicateKey, "Duplicate entry for a key of '%s'", f.To.Name)))
}
