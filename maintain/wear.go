package maintain

import (
	"context"
	"errors"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// wear adds up a table's whole history. Its counts only rise, so an activity keeps
// the one at which it last did its work, and outlasts the records that were counted.
type wear struct {
	Until   tso.TSO `json:"until"`
	Dead    uint64  `json:"dead"`    // bytes deleted or overwritten
	Touched uint64  `json:"touched"` // bytes of those and of all that was written
}

// measureWear counts the changes up to the watermark.
func (f *flight) measureWear(ctx context.Context) (w wear, err error) {
	key := codec.UpkeepKey(f.table.ID, "wear")
	watermark := f.Engine.Timestamps.Watermark()
	var stored []byte
	err = store.View(ctx, f.Store, func(from store.Reader) (err error) {
		if w, stored, err = store.ReadRecord[wear](ctx, from, "a table's wear", key); err != nil {
			return err
		}
		changes := changelog.Read(ctx, from, f.table.ID, w.Until, watermark)
		for changes.Next() {
			e := changes.Entry()
			dead, written := e.Retired, uint64(len(e.After))
			if e.Before != nil {
				dead += uint64(len(e.Key) + len(e.Before))
			}
			befores, afters := changes.SkipPacked() // which are taken to be as long
			rowLen := max(len(e.Before), len(e.After))
			dead, written = dead+uint64(befores*(len(e.Key)+rowLen)), written+uint64(afters*rowLen)
			w.Dead, w.Touched = w.Dead+dead, w.Touched+dead+written
		}
		return errors.Join(changes.Err(), changes.Close())
	})
	if err != nil {
		return w, err
	}
	w.Until = max(w.Until, watermark)
	encoded, err := store.EncodeRecord(w)
	if err != nil {
		return w, err
	}
	batch := f.guarded()
	batch.Expect(key, stored)
	batch.Put(key, encoded)
	if err = f.Store.Commit(ctx, batch); !errors.Is(err, store.ErrGuardFailed) {
		return w, err
	}
	if err := f.commit(ctx, f.guarded()); err != nil {
		return w, err
	}
	return f.measureWear(ctx) // another activity has counted meanwhile
}

func (f *flight) size(ctx context.Context) (table.Size, error) {
	return f.Engine.Catalog.Tables.Size(ctx, f.table.Primary.Space)
}

// worthCompacting is the least space for which files are rewritten unasked.
const worthCompacting = 256 << 10

// compact rewrites the table once what is dead in it comes to half of its size on disk.
// That is a smaller share than it sounds, as what is on disk is compressed.
func (f *flight) compact(ctx context.Context) error {
	w, err := f.measureWear(ctx)
	size, sizeErr := f.size(ctx)
	if err := errors.Join(err, sizeErr); err != nil || !f.forced && w.Dead-f.Mark < max(size.Unpacked/2, worthCompacting) {
		return err
	}
	if err = f.Engine.Catalog.Tables.Compact(ctx, f.table); err == nil {
		f.Mark = w.Dead
	}
	return err
}

// analyze counts again once about a tenth of the table has changed, or it has a new index.
func (f *flight) analyze(ctx context.Context) error {
	w, err := f.measureWear(ctx)
	size, sizeErr := f.size(ctx)
	if err := errors.Join(err, sizeErr); err != nil || !f.forced && f.Basis == f.basis() && w.Touched-f.Mark < size.Unpacked/5 {
		return err
	}
	if err = f.Engine.Catalog.Tables.Analyze(ctx, f.table, f.guarded()); err == nil {
		f.Mark = w.Touched
	}
	return err
}
