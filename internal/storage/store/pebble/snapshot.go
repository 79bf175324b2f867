package pebble

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cqsql/cqsql/internal/storage/store"
)

var errSnapshotClosed = errors.New("the snapshot is closed")

// snapshot is one reader's hold on a version.
type snapshot struct {
	version *version
	closed  atomic.Bool
}

// Snapshot implements store.Store. It never waits.
func (s *Store) Snapshot(context.Context) (store.Snapshot, error) {
	v, err := s.acquire()
	if err != nil {
		return nil, err
	}
	return &snapshot{version: v}, nil
}

func (s *snapshot) usable(ctx context.Context) error {
	if s.closed.Load() {
		return errSnapshotClosed
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (s *snapshot) Get(ctx context.Context, key []byte) ([]byte, bool, error) {
	if err := s.usable(ctx); err != nil {
		return nil, false, err
	}
	v := s.version
	if !bytes.Equal(key, v.store.firstKey) {
		return get(v.snap, key)
	}
	known := v.first.Load()
	if known == nil {
		value, found, err := get(v.snap, key)
		if !found || err != nil {
			return nil, false, err
		}
		known = &value
		v.first.Store(known)
	}
	return bytes.Clone(*known), true, nil
}

func get(from pebble.Reader, key []byte) ([]byte, bool, error) {
	borrowed, closer, err := from.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, false, nil
	}
	var value []byte
	if err == nil {
		value = append([]byte{}, borrowed...)
		err = closer.Close() // an older version's value lies in a block of its own, and a failure to read that shows only here
	}
	if err != nil {
		return nil, false, fmt.Errorf("read a key: %w", translate(err))
	}
	return value, true, nil
}

func (s *snapshot) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	const few = 4
	if len(keys) <= few {
		return getEach(ctx, s, keys)
	}
	p := s.Probe()
	defer p.Close()
	return getEach(ctx, p, keys)
}

func getEach(ctx context.Context, from store.Reader, keys [][]byte) ([][]byte, error) {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		var err error
		if values[i], _, err = from.Get(ctx, key); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (s *snapshot) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	if err := s.usable(ctx); err != nil || span.Empty() {
		return store.FailedIterator(err)
	}
	it, err := s.version.snap.NewIter(&pebble.IterOptions{LowerBound: nilIfEmpty(span.Start), UpperBound: span.End})
	if err != nil {
		return store.FailedIterator(fmt.Errorf("open a scan: %w", translate(err)))
	}
	return &iterator{ctx: ctx, it: it, short: stepsPerCheck, backward: dir == store.Backward}
}

func (s *snapshot) Stale() bool { return s.version.store.current.Load() != s.version }

func (s *snapshot) Close() error {
	if !s.closed.Swap(true) {
		s.version.release()
	}
	return nil
}
