package store

import "context"

// What follows lets a store whose snapshots are scarce, as each takes a
// connection, spare them. Callers need not know whether theirs is one.

// Glimpse reads committed states that are at least as new as the moment it was
// taken. Two reads may see different ones. A Snapshot is a Glimpse.
type Glimpse interface {
	Reader
	Stale() bool
	Close() error
}

// Peeker is a Store for which a Glimpse is cheaper than a Snapshot.
type Peeker interface{ Peek() Glimpse }

// Peek returns a Glimpse of the newest committed state.
func Peek(ctx context.Context, s Store) (Glimpse, error) {
	if peeker, ok := s.(Peeker); ok {
		return peeker.Peek(), nil
	}
	return s.Snapshot(ctx)
}

// Pinner is a Snapshot that is counted apart if it is kept between statements.
type Pinner interface {
	Pin(ctx context.Context) error
}

// Pin announces that a snapshot is to last for as long as a client likes.
func Pin(ctx context.Context, snap Snapshot) error {
	if pinner, ok := snap.(Pinner); ok {
		return pinner.Pin(ctx)
	}
	return nil
}

type priorityKey struct{}

// WithPriority marks the caller of Snapshot as one who may use a reserve: others
// may be waiting for its locks, or it is there to find out what they are doing.
func WithPriority(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorityKey{}, priorityKey{})
}

// HasPriority reports whether ctx comes from WithPriority.
func HasPriority(ctx context.Context) bool { return ctx.Value(priorityKey{}) != nil }
