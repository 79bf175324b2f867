package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// Load takes all the rows that a statement inserts, which must then read no more, and be all of its transaction. It sorts them and
// their index entries, then locks each key and sees that it is free, and writes chunks. A few rows it inserts as usual. It must be closed.
type Load struct {
	// Failed is the label of the row that an error is about, if any.
	Failed int64

	writer *Writer
	ctx    context.Context
	first  []labelled    // until there are enough
	sorter *spill.Sorter // from then on
	rows   int64
	bytes  int
	record []byte
	entry  []byte
}

type labelled struct {
	row   []byte
	label int64
}

// LeastLoad returns how many rows are worth a Load.
func (a *Access) LeastLoad() int { return 2 * a.engine.Chunks.Rows }

// Load returns nil if the table's rows cannot be written so.
func (w *Writer) Load(ctx context.Context) *Load {
	if options := w.access.Txn.Options(); w.Temporary || !options.Implicit || options.MaxBytes > 0 || options.Files == nil {
		return nil
	}
	return &Load{writer: w, ctx: w.access.Statement.Spilling(ctx)}
}

// Close gives back the memory and the files.
func (l *Load) Close() {
	if l.sorter != nil {
		l.sorter.Close()
	}
}

// Add copies a row.
func (l *Load) Add(ctx context.Context, row []byte, label int64) error {
	const enoughBytes = 2 << 20
	w := l.writer
	l.rows++
	w.access.Statement.ShowWritten(l.rows)
	if l.sorter != nil {
		return l.sort(ctx, row, label)
	}
	if l.first, l.bytes = append(l.first, labelled{bytes.Clone(row), label}), l.bytes+len(row); len(l.first) < w.access.LeastLoad() && l.bytes < enoughBytes {
		return nil
	}
	packs, err := w.access.engine.Chunks.Packs(ctx)
	if err != nil || !packs {
		return cmp.Or(w.access.Fail(err), l.InsertHeld(ctx))
	}
	l.sorter = spill.NewSorter(l.ctx)
	for i := 0; i < len(l.first) && err == nil; i++ {
		err = l.sort(ctx, l.first[i].row, l.first[i].label)
	}
	l.first = nil
	return err
}

// InsertHeld inserts the rows that are not enough to sort. Their errors come before that of a later row.
func (l *Load) InsertHeld(ctx context.Context) error {
	held := l.first
	l.first, l.bytes = nil, 0
	for _, r := range held {
		if err := l.writer.Insert(ctx, r.row); err != nil {
			l.Failed = r.label
			return err
		}
	}
	return nil
}

// sort adds a record for each space. Its key is the place of that, in two bytes, and a key without the space.
// Its value is the label, what is to be stored, and for an entry that must be unique, its row.
func (l *Load) sort(ctx context.Context, row []byte, label int64) (err error) {
	w := l.writer
	if w.key, err = w.keyOfNew(ctx, w.key, row); err != nil {
		return err
	}
	if w.watch != nil {
		err = w.access.Fail(w.watch(ctx, row))
	}
	err = cmp.Or(err, l.addRecord(0, w.key, label, row, nil))
	for i := 0; i < len(w.rows.Indexes) && err == nil; i++ {
		var isUnique bool
		if l.entry, isUnique = w.rows.Indexes[i].Entry(l.entry, w.key, row); isUnique {
			err = l.addRecord(1+i, l.entry, label, schema.PrimaryKey(w.key), row)
		} else {
			err = l.addRecord(1+i, l.entry, label, schema.PrimaryKey(w.key), nil)
		}
	}
	return err
}

func (l *Load) addRecord(index int, key []byte, label int64, value, row []byte) error {
	l.record = append(binary.BigEndian.AppendUint16(l.record[:0], uint16(index)), schema.PrimaryKey(key)...)
	keyLen := len(l.record)
	l.record = append(codec.AppendField(binary.AppendVarint(l.record, label), value), row...)
	return l.sorter.Add(l.ctx, l.record[:keyLen], l.record[keyLen:])
}

// Finish writes all the rows.
func (l *Load) Finish(ctx context.Context) (err error) {
	if l.sorter == nil {
		return l.InsertHeld(ctx)
	}
	indexes := l.writer.rows.All()
	out := loadWriter{Load: l, done: progress.Begin(ctx, "writing rows and index entries", l.rows*int64(len(indexes)))}
	for i := 0; i < len(indexes) && err == nil; i++ {
		err = out.writeSpace(ctx, indexes[i], l.rows-l.writer.added)
	}
	l.writer.added = l.rows
	return err
}
