package chunk

import (
	"bytes"
	"context"
	"errors"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// remote is a Store on one that is a store.Peeker.
type remote struct {
	*Store
	peeker store.Peeker
}

// Peek implements store.Peeker.
func (r remote) Peek() store.Glimpse { return &glimpse{r.peeker.Peek(), r.Store} }

// glimpse reads a key and the version of its directory at one moment. If those are not enough it takes a snapshot, as a
// row that settled between two reads would be in neither.
type glimpse struct {
	store.Glimpse
	store *Store
}

func (g *glimpse) Get(ctx context.Context, key []byte) ([]byte, bool, error) {
	space, isData := codec.SpaceOf(key)
	if !isData {
		return g.Glimpse.Get(ctx, key)
	}
	values, err := g.Glimpse.GetMany(ctx, [][]byte{key, keyOf(space, versionKind)})
	switch {
	case err != nil || len(values[0]) > 0:
		return only(values, err)
	case values[0] != nil || values[1] == nil:
		return nil, false, nil
	}
	if f := g.store.cachedFinder(ctx, g.Glimpse, space, values[1]); f != nil {
		if value, err := f.value(key); !errors.Is(err, errMissing) {
			return value, value != nil, err
		}
	}
	return only(g.GetMany(ctx, [][]byte{key}))
}

// cachedFinder returns nil unless the directory of that version is at hand. Its chunks may be gone by the time that they are read.
func (s *Store) cachedFinder(ctx context.Context, raw store.Glimpse, space codec.SpaceID, version []byte) *finder {
	if d := s.cache.directory(space); d != nil && bytes.Equal(d.version, version) {
		return (&source{ctx: ctx, store: s, raw: raw, space: space, cache: s.cache}).finder(d)
	}
	return nil
}

func (g *glimpse) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	snap, err := g.store.Snapshot(store.WithNeed(ctx, store.Urgent))
	if err != nil {
		return nil, err
	}
	defer snap.Close()
	return snap.GetMany(ctx, keys)
}

func (g *glimpse) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	if _, isData := codec.SpaceOf(span.Start); !isData {
		return g.Glimpse.Scan(ctx, span, dir)
	}
	snap, err := g.store.Snapshot(store.WithNeed(ctx, store.Urgent))
	if err != nil {
		return store.FailedIterator(err)
	}
	return owning{snap.Scan(ctx, span, dir), snap}
}

// owning closes its snapshot with itself.
type owning struct {
	store.Iterator
	snap store.Snapshot
}

func (o owning) Close() error { return errors.Join(o.Iterator.Close(), o.snap.Close()) }
