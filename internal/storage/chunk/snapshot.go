package chunk

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Snapshot is one of a Store.
type Snapshot struct {
	store.Snapshot // as it is stored
	store          *Store
	cache          *cache
	known          *directories
	own            directories
}

// directories are those that a snapshot has read.
type directories struct {
	mu     sync.Mutex
	spaces []codec.SpaceID
	of     []*Directory
}

// Over returns a snapshot of the store beneath as one of this.
func (s *Store) Over(raw store.Snapshot) *Snapshot {
	snap := &Snapshot{Snapshot: raw, store: s, cache: s.cache}
	snap.known = &snap.own
	return snap
}

// Uncached returns the same state, which reads all anew and keeps none of it. It must not be closed.
func (s *Snapshot) Uncached() *Snapshot {
	snap := s.store.Over(s.Snapshot)
	snap.cache = nil
	return snap
}

// Probe implements store.Prober.
func (s *Snapshot) Probe() store.Snapshot {
	probe := &Snapshot{Snapshot: unowned{s.Snapshot}, store: s.store, cache: s.cache, known: s.known}
	if prober, ok := s.Snapshot.(store.Prober); ok {
		probe.Snapshot = prober.Probe()
	}
	return probe
}

type unowned struct{ store.Snapshot }

func (unowned) Close() error { return nil }

// Pin implements store.Pinner.
func (s *Snapshot) Pin(ctx context.Context) error { return store.Pin(ctx, s.Snapshot) }

func (s *Snapshot) source(ctx context.Context, space codec.SpaceID) *source {
	return &source{ctx: ctx, store: s.store, raw: s.Snapshot, space: space, cache: s.cache}
}

func (k *directories) find(space codec.SpaceID) (*Directory, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if at := slices.Index(k.spaces, space); at >= 0 {
		return k.of[at], true
	}
	return nil, false
}

// Directory returns that of a space.
func (s *Snapshot) Directory(ctx context.Context, space codec.SpaceID) (*Directory, error) {
	if d, isKnown := s.known.find(space); isKnown {
		return d, nil
	}
	version, _, err := s.Snapshot.Get(ctx, keyOf(space, versionKind))
	if err != nil {
		return nil, err
	}
	return s.learn(ctx, space, version)
}

func (s *Snapshot) learn(ctx context.Context, space codec.SpaceID, version []byte) (d *Directory, err error) {
	const most = 32 // a transaction may go through any number of tables
	if version != nil {
		if d, err = s.source(ctx, space).directory(version); err != nil {
			return nil, err
		}
	}
	k := s.known
	k.mu.Lock()
	defer k.mu.Unlock()
	k.spaces, k.of = append(k.spaces[len(k.spaces)/most:], space), append(k.of[len(k.of)/most:], d)
	return d, nil
}

// Get implements store.Reader.
func (s *Snapshot) Get(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	space, isData := codec.SpaceOf(key)
	if isData && s.store.isRemote {
		return only(s.GetMany(ctx, [][]byte{key}))
	}
	if value, found, err = s.Snapshot.Get(ctx, key); !isData || err != nil || len(value) > 0 {
		return value, found, err
	} else if found {
		return nil, false, nil
	}
	d, err := s.Directory(ctx, space)
	if d == nil {
		return nil, false, err
	}
	value, err = s.source(ctx, space).finder(d).value(key)
	return value, value != nil, err
}

func only(values [][]byte, err error) ([]byte, bool, error) {
	if err != nil {
		return nil, false, err
	}
	return values[0], values[0] != nil, nil
}

// GetMany implements store.Snapshot.
func (s *Snapshot) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	values, err := s.getLoose(ctx, keys)
	var f *finder
	for i := 0; i < len(keys) && err == nil; i++ {
		switch space, isData := codec.SpaceOf(keys[i]); {
		case !isData || len(values[i]) > 0:
		case values[i] != nil:
			values[i] = nil
		default:
			if f == nil || f.from.space != space {
				f = s.source(ctx, space).finder(nil)
				f.directory, err = s.Directory(ctx, space)
			}
			if err == nil {
				values[i], err = f.value(keys[i])
			}
		}
	}
	return values, err
}

// getLoose reads the version of a directory too, where that saves a round trip.
func (s *Snapshot) getLoose(ctx context.Context, keys [][]byte) ([][]byte, error) {
	if len(keys) == 0 || !s.store.isRemote {
		return s.Snapshot.GetMany(ctx, keys)
	}
	space, isData := codec.SpaceOf(keys[0])
	if _, isKnown := s.known.find(space); isKnown || !isData {
		return s.Snapshot.GetMany(ctx, keys)
	}
	values, err := s.Snapshot.GetMany(ctx, append(slices.Clip(keys), keyOf(space, versionKind)))
	if err != nil {
		return nil, err
	}
	_, err = s.learn(ctx, space, values[len(keys)])
	return values[:len(keys)], err
}

// Scan implements store.Reader. A span that begins in a space must end there.
func (s *Snapshot) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	space, isData := codec.SpaceOf(span.Start)
	if !isData {
		return s.Snapshot.Scan(ctx, span, dir)
	}
	d, err := s.Directory(ctx, space)
	if err != nil || span.Empty() {
		return store.FailedIterator(err)
	}
	loose := s.Snapshot.Scan(ctx, span, dir)
	if d.Runs() == 0 {
		return looseIterator{loose}
	}
	return &iterator{Cursor: s.source(ctx, space).cursor(d, Selection{Span: span, Backward: dir == store.Backward}, loose)}
}

// Select returns a cursor, and gives it an iterator of the loose keys and tombstones in its span, which may leave out those of rows that are not wanted.
func (s *Snapshot) Select(ctx context.Context, selection Selection, loose store.Iterator) *Cursor {
	space, _ := codec.SpaceOf(selection.Span.Start)
	d, err := s.Directory(ctx, space)
	c := s.source(ctx, space).cursor(d, selection, loose)
	c.err = err
	return c
}

// Open returns one of a space's chunks.
func (s *Snapshot) Open(ctx context.Context, space codec.SpaceID, c *Chunk) *Open {
	return s.source(ctx, space).open(c)
}

// Split implements store.Snapshot. It may give twice as many spans, if the loose keys and the chunks are both many.
func (s *Snapshot) Split(ctx context.Context, span store.Span, n int) ([]store.Span, error) {
	spans, err := s.Snapshot.Split(ctx, span, n)
	space, isData := codec.SpaceOf(span.Start)
	if err != nil || !isData {
		return spans, err
	}
	d, err := s.Directory(ctx, space)
	if d == nil {
		return spans, err
	}
	cuts := d.cuts(span, n)
	for _, own := range spans[1:] {
		cuts = append(cuts, own.Start)
	}
	slices.SortFunc(cuts, bytes.Compare)
	spans = []store.Span{span}
	for _, cut := range slices.CompactFunc(cuts, bytes.Equal) {
		spans[len(spans)-1].End = cut
		spans = append(spans, store.Span{Start: cut, End: span.End})
	}
	return spans, nil
}
