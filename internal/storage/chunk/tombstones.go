package chunk

import (
	"context"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Commit implements store.Store, for a batch that is not staged. Rows and index entries must be deleted in its Stream.
func (s *Store) Commit(ctx context.Context, batch *store.Batch) error {
	own := *batch
	if batch.Stream != nil {
		own.Stream = s.Deleting(ctx, batch.Stream, nil)
	}
	return s.Store.Commit(ctx, &own)
}

// Deleting returns a stream that writes tombstones in the place of the deletions that may need them. One too many does no harm.
// A stream that runs before its commit has a timestamp must give guards, to which it may add, for that commit.
func (s *Store) Deleting(ctx context.Context, stream func(store.Writer) error, guards *[]store.Guard) func(store.Writer) error {
	return func(to store.Writer) error {
		d := &deleter{Writer: to, ctx: ctx, store: s, guards: guards}
		defer d.close()
		return stream(d)
	}
}

type deleter struct {
	store.Writer
	ctx    context.Context
	store  *Store
	guards *[]store.Guard
	newest store.Glimpse

	space  codec.SpaceID // of the last key
	always bool
	left   int     // tombstones, there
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
	if !needsOne {
		return d.Writer.Delete(key)
	}
	if d.left++; d.left == d.store.Rows {
		d.store.littered.Store(space, true)
	}
	return d.Put(key, []byte{})
}

// IsLittered reports whether, since a space last settled, one commit of this node has left a chunk's worth of tombstones. Scans step over each.
func (s *Store) IsLittered(space codec.SpaceID) bool {
	_, is := s.littered.Load(space)
	return is
}

func (d *deleter) enter(space codec.SpaceID) (err error) {
	if d.space, d.finder, d.left = space, nil, 0; d.guards != nil {
		if d.always, err = d.store.Packs(d.ctx); !d.always { // nothing can settle while the format stays
			*d.guards = append(*d.guards, store.Guard{Key: store.FormatKey, Value: store.EncodeNumber(store.FirstFormat), Present: true})
		}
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
