package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// loadWriter takes the sorted records of a Load to the transaction, a chunk's worth at a time. Another core packs one while it checks the next.
type loadWriter struct {
	*Load
	done  *atomic.Int64
	index *schema.Keys
	last  []byte // key

	// These belong to the other core while packing has yet to answer.
	packing chan error
	packer  *chunk.Packer
	stored  chunk.BatchWriter
	logged  []packedRows
}

type packedRows struct {
	rows    int
	columns [][]byte
}

// portion is some records.
type portion struct {
	room         []byte
	keys, values [][]byte
	rows         [][]byte // of the keys that must be unique, and nil for the others
	labels       []int64
}

func (w *loadWriter) writeSpace(ctx context.Context, index *schema.Keys, records int64) (err error) {
	a := w.writer.access
	edit := a.engine.Chunks.Edit(index.Space, nil, &w.stored)
	if w.index, w.packer = index, edit.Packer(index.Shape); index == w.writer.rows.Primary {
		w.packer.Packed = func(rows int, columns [][]byte) error {
			w.logged = append(w.logged, packedRows{rows, columns})
			return nil
		}
	}
	defer w.await() //nolint:errcheck // there is an earlier error by then
	var portions [2]portion
	for n := 0; records > 0; n++ {
		p := &portions[n%2]
		if err := w.read(ctx, p, records); err != nil {
			return err
		}
		records -= int64(len(p.keys))
		w.done.Add(int64(len(p.keys)))
		if err := cmp.Or(w.claim(ctx, p), w.collect()); err != nil {
			return err
		}
		w.packing = make(chan error, 1)
		go w.pack(p, w.packing)
	}
	if err := cmp.Or(w.await(), w.packer.Flush()); err != nil {
		return err
	}
	_, err = edit.Apply()
	return cmp.Or(err, w.collect())
}

func (w *loadWriter) read(ctx context.Context, p *portion, most int64) error {
	const mostBytes = 1 << 20
	*p = portion{p.room[:0], p.keys[:0], p.values[:0], p.rows[:0], p.labels[:0]}
	most = min(most, int64(w.writer.access.engine.Chunks.Rows))
	for isPrimary := w.index == w.writer.rows.Primary; int64(len(p.keys)) < most && len(p.room) < mostBytes; {
		record, err := w.sorter.Next(w.ctx)
		if err != nil {
			return err
		}
		start := len(p.room)
		p.room = append(append(append(p.room, w.index.Prefix...), record.Key[2:]...), record.Value...)
		end := len(p.room) - len(record.Value)
		key, in := p.room[start:end:end], codec.NewDecoder(p.room[end:])
		label, value := in.Varint(), in.Field()
		row := in.Rest()
		if isPrimary && !w.writer.rows.IsKeyless() {
			row = value
		}
		p.keys, p.values, p.rows, p.labels = append(p.keys, key), append(p.values, value), append(p.rows, row), append(p.labels, label)
		if bytes.Equal(key, w.last) {
			return w.refuse(ctx, p, len(p.keys)-1)
		}
		w.last = key // the other portion is not written to meanwhile
	}
	return nil
}

func (w *loadWriter) refuse(ctx context.Context, p *portion, at int) error {
	if w.Failed = p.labels[at]; len(p.rows[at]) == 0 {
		return fmt.Errorf("%w: entry %x of index %s has no row", codec.ErrCorrupt, p.keys[at], w.index.Name)
	}
	return w.writer.duplicate(ctx, w.index, p.rows[at], nil, nil)
}

// claim locks the keys, which must be free. It writes as loose keys those that have tombstones, and takes them out of the portion.
func (w *loadWriter) claim(ctx context.Context, p *portion) error {
	a := w.writer.access
	for from := 0; from < len(p.keys); {
		req, end := lock.Request{Object: w.writer.objectOf(w.index), Mode: lock.X}, from
		for end < min(len(p.keys), from+keysPerRequest) && (len(p.rows[end]) == 0) == (len(p.rows[from]) == 0) {
			end++
		}
		if len(p.rows[from]) == 0 {
			req.Mode = lock.IX
		}
		req.Keys, from = p.keys[from:end], end
		if err := a.Statement.Lock(ctx, req); err != nil {
			return a.Fail(err)
		}
	}
	view, release, err := a.Statement.Newest(ctx)
	if err != nil {
		return a.Fail(err)
	}
	defer release()
	settled, _ := view.Apart()
	return settled.Trace(ctx, p.keys, func(at int, trace chunk.Trace) error {
		key, value := p.keys[at], p.values[at]
		switch p.values[at] = nil; {
		case trace != chunk.Deleted:
			return w.refuse(ctx, p, at)
		case w.index == w.writer.rows.Primary:
			return a.Fail(a.Statement.WriteRow(txn.RowWrite{Table: w.writer.def.ID, Shape: w.index.Shape, NewKey: key, After: value}))
		}
		return a.Fail(a.Statement.Put(key, value))
	})
}

func (w *loadWriter) pack(p *portion, answer chan<- error) {
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("packing rows panicked: %v", cause)
		}
		answer <- err
	}()
	for i := 0; i < len(p.keys) && err == nil; i++ {
		if p.values[i] != nil {
			err = w.packer.Put(p.keys[i], p.values[i])
		}
	}
}

func (w *loadWriter) await() (err error) {
	if w.packing != nil {
		err, w.packing = <-w.packing, nil
	}
	return err
}

// collect gives the transaction what has been packed.
func (w *loadWriter) collect() error {
	a, err := w.writer.access, w.await()
	for _, op := range w.stored.Ops {
		err = cmp.Or(err, a.Statement.Put(op.Key, op.Value))
	}
	for _, some := range w.logged {
		err = cmp.Or(err, a.Statement.LogInserted(w.writer.def.ID, w.index.Shape, some.rows, some.columns))
	}
	w.stored, w.logged = chunk.BatchWriter{}, nil
	return a.Fail(err)
}
