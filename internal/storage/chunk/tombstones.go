package chunk

import (
	"context"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Commit implements store.Store. Rows and index entries must be deleted in the batch's Stream.
func (s *Store) Commit(ctx context.Context, batch *store.Batch) error {
	if batch.Stream == nil {
		return s.Store.Commit(ctx, batch)
	}
	own, d := *batch, &deleter{ctx: ctx, store: s, isStaged: batch.Rest != nil}
	defer d.close()
	own.Stream = func(to store.Writer) error {
		d.Writer, d.space = to, 0
		return batch.Stream(d)
	}
	if d.isStaged {
		own.Rest = func() (*store.Batch, error) {
			rest, err := batch.Rest()
			if err == nil && d.reliesOnFormat {
				rest.Expect(store.FormatKey, store.EncodeNumber(store.FirstFormat))
			}
			return rest, err
		}
	}
	return s.Store.Commit(ctx, &own)
}

// deleter writes tombstones in the place of the deletions that may need them. One too many does no harm.
type deleter struct {
	store.Writer
	ctx            context.Context
	store          *Store
	isStaged       bool
	reliesOnFormat bool // in which nothing can settle
	newest         store.Glimpse

	space  codec.SpaceID // of the last key
	always bool
	finder *finder // else, if it has chunks
}

func (d *deleter) Delete(key []byte) error {
	space, isData := codec.SpaceOf(key)
	if !isData {
		return d.Writer.Delete(key)
	}
	if space != d.space {
		if err := d.enter(space); err != nil {
			return err
		}
	}
	needsOne := d.always
	if !needsOne && d.finder != nil {
		p, err := d.finder.find(key)
		needsOne = p != nil || err != nil
	}
	if needsOne {
		return d.Put(key, []byte{})
	}
	return d.Writer.Delete(key)
}

func (d *deleter) enter(space codec.SpaceID) (err error) {
	if d.space, d.finder = space, nil; d.isStaged {
		d.always, err = d.store.Packs(d.ctx)
		d.reliesOnFormat = d.reliesOnFormat || !d.always
		return err
	}
	if d.newest == nil {
		if d.newest, err = store.Peek(d.ctx, d.store.Store); err != nil {
			return err
		}
	}
	values, err := d.newest.GetMany(d.ctx, [][]byte{keyOf(space, settlingKind), keyOf(space, versionKind)})
	if err != nil {
		return err
	}
	d.finder = d.store.cachedFinder(d.ctx, d.newest, space, values[1])
	d.always = values[0] != nil || values[1] != nil && d.finder == nil
	return nil
}

func (d *deleter) close() {
	if d.newest != nil {
		_ = d.newest.Close() // it has only read
	}
}
