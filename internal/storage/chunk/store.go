package chunk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Capability is the name of the ability to read chunks, tombstones and packed change records, which is that of a store in format 2.
const Capability = "COLUMN_CHUNKS_V1"

// usualRows is how many a chunk has.
const usualRows = 8192

// Options describes a Store. The zero value is usable.
type Options struct {
	CacheBytes int64
	// Rows is how many a chunk has, for tests. Whatever else is counted in rows follows from that.
	Rows int
	// AllCanRead, if set, reports whether every node has the capability, with guards that hold while that does.
	AllCanRead func(context.Context, store.Reader) (bool, []store.Guard, error)
	// Describe, if set, names the table of a space, for errors.
	Describe func(context.Context, store.Reader, codec.SpaceID) string
}

// Store is another store, with the rows of its chunks among its keys. It is safe for concurrent use.
type Store struct {
	store.Store // beneath
	Options

	cache    *cache
	isRemote bool
	packs    atomic.Bool
	littered sync.Map // the spaces that IsLittered reports
	settling sync.Map // a channel by space, which is closed when its turn is over
}

// New returns one on a store, which it does not own.
func New(raw store.Store, options Options) *Store {
	const usualCache = 64 << 20
	options.Rows = cmp.Or(options.Rows, usualRows)
	s := &Store{Store: raw, Options: options, cache: &cache{limit: cmp.Or(options.CacheBytes, usualCache), items: map[columnID]*item{}}}
	_, s.isRemote = raw.(store.Peeker)
	return s
}

// Whole returns the store as a store.Peeker, if the one beneath is such.
func (s *Store) Whole() store.Store {
	if peeker, ok := s.Store.(store.Peeker); ok {
		return remote{s, peeker}
	}
	return s
}

// Snapshot implements store.Store. It returns a *Snapshot.
func (s *Store) Snapshot(ctx context.Context) (store.Snapshot, error) {
	raw, err := s.Store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return s.Over(raw), nil
}

// View calls read with the newest committed state.
func (s *Store) View(ctx context.Context, read func(*Snapshot) error) error {
	raw, err := s.Store.Snapshot(ctx)
	if err != nil {
		return fmt.Errorf("take a snapshot: %w", err)
	}
	defer raw.Close()
	return read(s.Over(raw))
}

// Forget frees the memory of a space that has been dropped.
func (s *Store) Forget(space codec.SpaceID) { s.cache.keepDirectory(space, nil) }

// Packs reports whether chunks may be written. Once every node can read them it raises the store's format, which keeps out any that cannot.
func (s *Store) Packs(ctx context.Context) (bool, error) {
	ctx = store.WithNeed(ctx, store.Urgent)
	for !s.packs.Load() {
		format, err := store.ReadNumber(ctx, s.Store, store.FormatKey)
		if err != nil {
			return false, err
		}
		can, raise := true, &store.Batch{Essential: true}
		if format < store.ChunkFormat && s.AllCanRead != nil {
			err = store.View(ctx, s.Store, func(from store.Reader) (err error) {
				can, raise.Guards, err = s.AllCanRead(ctx, from)
				return err
			})
		}
		if !can || err != nil {
			return false, err
		}
		if format < store.ChunkFormat {
			raise.Expect(store.FormatKey, store.EncodeNumber(format))
			raise.Put(store.FormatKey, store.EncodeNumber(store.ChunkFormat))
			if err := s.Store.Commit(ctx, raise); err != nil && !errors.Is(err, store.ErrGuardFailed) {
				return false, err
			}
		} else {
			s.packs.Store(true)
		}
	}
	return true, nil
}

// HasPacked reports whether a store needs the capability.
func HasPacked(ctx context.Context, from store.Reader) (bool, error) {
	format, err := store.NumberIn(ctx, from, store.FormatKey)
	return format >= store.ChunkFormat, err
}
