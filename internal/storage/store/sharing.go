package store

import "context"

// What follows lets a store whose snapshots are scarce, as each takes a
// connection, spare them. Callers need not know whether theirs is one.

// Glimpse reads committed states that are at least as new as the moment it was
// taken. Two reads may see different ones. A Snapshot is a Glimpse.
type Glimpse interface {
	Reader
	// GetMany is as a Snapshot's. A few keys are read at one moment.
	GetMany(ctx context.Context, keys [][]byte) ([][]byte, error)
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

// Need says why a snapshot is taken. A store keeps some for each need, for when writers that wait for locks have all the rest.
type Need uint8

// The needs.
const (
	Ordinary Need = iota
	Reading       // by a statement that waits for no lock
	Urgent        // others may be waiting for the caller's locks, or it is there to find out what they are doing
)

type needKey struct{}

// WithNeed tells Snapshot of a need, unless ctx has a greater one.
func WithNeed(ctx context.Context, need Need) context.Context {
	return context.WithValue(ctx, needKey{}, max(need, NeedOf(ctx)))
}

// NeedOf returns what WithNeed was given.
func NeedOf(ctx context.Context) Need {
	need, _ := ctx.Value(needKey{}).(Need)
	return need
}
