// Package rig lets a test choose what an engine otherwise takes from its machine.
// The choice travels in the context of cqsql.Open, so the public API has no trace of it.
package rig

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// Parts take the place of an engine's own. A zero field changes nothing.
type Parts struct {
	Store     store.Store // which the engine then owns
	Now       func() time.Time
	ZoneRules string // the version that the node declares
	FreezeAt  int64  // the bytes from which a transaction goes to disk, and is staged
	ChunkRows int    // how many a chunk has; with this, tables settle whenever they change
}

type partsKey struct{}

// With returns a context in which engines open with those parts.
func With(ctx context.Context, parts Parts) context.Context {
	return context.WithValue(ctx, partsKey{}, parts)
}

// From returns what With was given.
func From(ctx context.Context) Parts {
	parts, _ := ctx.Value(partsKey{}).(Parts)
	return parts
}
