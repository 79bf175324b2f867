// Package store is the ordered key-value store that holds everything durable:
// snapshots to read from, and atomic, synced batches to write with.
//
// It serves the server and is not a supported API.
package store

import (
	"cmp"
	"context"
)

// Direction is the order in which a scan visits keys.
type Direction uint8

// The two orders of a scan.
const (
	Forward Direction = iota
	Backward
)

// Iterator walks a span in one direction. One goroutine uses it, and closes it
// before the snapshot it came from. It stops soon after its context ends.
type Iterator interface {
	// Next moves to the next entry, or on its first call to the first one.
	Next() bool
	// Seek moves, within the span, to the first entry at or above key (Forward)
	// or the last one below key (Backward). It may be called at any time.
	Seek(key []byte) bool
	// Key is read-only and valid until the next move.
	Key() []byte
	// Value is read-only and valid until the next move. If it cannot be read it is nil, and Err says why.
	Value() []byte
	// Err says why a move returned false, and is nil at the end of the span.
	Err() error
	// Close frees the iterator. A second call does nothing.
	Close() error
}

// Reader reads one consistent state.
type Reader interface {
	// Get returns a value that the caller owns. A found value is never nil.
	Get(ctx context.Context, key []byte) (value []byte, found bool, err error)
	// Scan opens an iterator, which reports a failure to open through Err.
	// The span's bytes must not change until the iterator is closed.
	Scan(ctx context.Context, span Span, dir Direction) Iterator
}

// Snapshot holds every commit acknowledged before it was taken, and nothing
// that a crash could still lose. It is safe for concurrent use.
type Snapshot interface {
	Reader
	// GetMany returns the values of keys in order, nil for an absent key.
	GetMany(ctx context.Context, keys [][]byte) ([][]byte, error)
	// Split cuts span into at most n adjacent spans of about equal size.
	// A small span stays whole.
	Split(ctx context.Context, span Span, n int) ([]Span, error)
	// Stale reports whether a commit may have been acknowledged since the
	// snapshot was taken. Of other nodes' commits it need count only those that
	// ended before this node was last granted a lock or told a timestamp.
	Stale() bool
	// Close frees the snapshot. A second call does nothing.
	Close() error
}

// Store is a durable, ordered map. It is safe for concurrent use.
type Store interface {
	// Snapshot returns the newest committed state.
	Snapshot(ctx context.Context) (Snapshot, error)
	// Commit applies all of the batch or none, and returns nil once it is on
	// disk. Unless Settled(err), the batch may have landed, or may land later.
	Commit(ctx context.Context, batch *Batch) error
	// AdvanceFence durably refuses, from now on, every batch whose timestamp is
	// at or below tso. It returns once the batches already past that check are
	// visible to snapshots. The fence never moves back.
	AdvanceFence(ctx context.Context, tso uint64) error
	// Compact reclaims the space of what was deleted or overwritten in span.
	Compact(ctx context.Context, span Span) error
	// Size estimates the bytes that span takes.
	Size(ctx context.Context, span Span) (uint64, error)
	// Close waits for the commits under way. Snapshots must be closed first.
	Close() error
}

// Get reads the newest committed value of one key.
func Get(ctx context.Context, s Store, key []byte) (value []byte, found bool, err error) {
	newest, err := Peek(ctx, s)
	if err != nil {
		return nil, false, err
	}
	defer newest.Close()
	return newest.Get(ctx, key)
}

// Each visits the entries of a span in order, until visit fails. Their bytes are valid only during the call.
func Each(ctx context.Context, from Reader, span Span, visit func(key, value []byte) error) (err error) {
	entries := from.Scan(ctx, span, Forward)
	for err == nil && entries.Next() {
		err = visit(entries.Key(), entries.Value())
	}
	return cmp.Or(entries.Err(), err, entries.Close())
}

// FailedIterator returns an iterator that has no entries and reports err.
func FailedIterator(err error) Iterator { return failedIterator{err} }

type failedIterator struct{ err error }

func (failedIterator) Next() bool       { return false }
func (failedIterator) Seek([]byte) bool { return false }
func (failedIterator) Key() []byte      { return nil }
func (failedIterator) Value() []byte    { return nil }
func (it failedIterator) Err() error    { return it.err }
func (failedIterator) Close() error     { return nil }

// Prober is a Snapshot that makes many small reads quicker if it keeps its place between them.
type Prober interface {
	// Probe returns the same state for one goroutine. Closing that leaves this one open, and must come first.
	Probe() Snapshot
}
