package table

import (
	"cmp"
	"context"
	"math"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Size is the bytes that a space takes in the store.
type Size struct {
	Loose  uint64 // about; it includes what has been deleted and is not yet given back
	Chunks uint64
	// Unpacked is about what all of it would take as loose keys.
	Unpacked uint64
}

// Stored returns the sum of both kinds.
func (s Size) Stored() uint64 { return s.Loose + s.Chunks }

// Size returns that of some rows or of an index.
func (e *Engine) Size(ctx context.Context, space codec.SpaceID) (size Size, err error) {
	err = e.Chunks.View(store.WithNeed(ctx, store.Urgent), func(snap *chunk.Snapshot) error {
		size, err = e.sizeIn(ctx, snap, space)
		return err
	})
	return size, err
}

func (e *Engine) sizeIn(ctx context.Context, snap *chunk.Snapshot, space codec.SpaceID) (size Size, _ error) {
	d, err := snap.Directory(ctx, space)
	if d != nil {
		size.Chunks, size.Unpacked = uint64(d.Bytes), uint64(d.Unpacked)
	}
	if err == nil {
		size.Loose, err = e.store.Size(ctx, store.PrefixSpan(space.Prefix()))
	}
	size.Unpacked += size.Loose
	return size, err
}

// Storage is what a table has in the store.
type Storage struct {
	Count
	Rows             Size
	Indexes, History uint64 // bytes
	Chunks, Runs     int    // of its rows
}

// Storage measures a table.
func (e *Engine) Storage(ctx context.Context, snap *chunk.Snapshot, def *schema.Table) (s Storage, err error) {
	d, err := snap.Directory(ctx, def.Primary.Space)
	if d != nil {
		s.Chunks, s.Runs = d.Chunks, d.Runs()
	}
	if err == nil {
		s.Count, err = count(ctx, snap, def)
	}
	if err == nil {
		s.Rows, err = e.sizeIn(ctx, snap, def.Primary.Space)
	}
	for i := 0; i < len(def.Indexes) && err == nil; i++ {
		var own Size
		own, err = e.sizeIn(ctx, snap, def.Indexes[i].Space)
		s.Indexes += own.Stored()
	}
	for _, span := range []store.Span{changelog.TableSpan(def.ID), changelog.StagedSpan(def.ID, 0, math.MaxUint64)} {
		own, sizeErr := e.store.Size(ctx, span)
		s.History, err = s.History+own, cmp.Or(err, sizeErr)
	}
	return s, err
}

// StoredLength returns about how many bytes the rows take in the store.
func (t *Table) StoredLength(ctx context.Context) (uint64, error) {
	return storedLength(ctx, t.def.Spaces()[:1])
}

// IndexLength is StoredLength for the secondary indexes.
func (t *Table) IndexLength(ctx context.Context) (uint64, error) {
	return storedLength(ctx, t.def.Spaces()[1:])
}

func storedLength(ctx context.Context, spaces []codec.SpaceID) (length uint64, _ error) {
	a, err := accessOf(ctx)
	for i := 0; i < len(spaces) && err == nil; i++ {
		var own Size
		own, err = a.engine.Size(ctx, spaces[i])
		length += own.Stored()
	}
	return length, err
}
