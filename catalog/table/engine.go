// Package table is the one reader and the one writer of a table's rows. It serves the server and is not a supported API.
//
//	Table -> Scan -> Cursor    encoded rows, from some ranges of one index, with the locks that the statement asks for
//	Scan -> Stretches          the same, with those that have settled by column
//	Table -> Writer            changes them in the statement's transaction, with their index entries
//	Writer -> Load             sorts many new rows, and writes them as chunks
//	Table -> Fill              fills new spaces for DDL, outside any transaction, while writes go on
//
// A row lies under its table's space and an order-preserving encoding of its primary key, or of a hidden
// number. Its fixed-width columns are at fixed offsets, so one can be read without the others. Text in
// a key is stored as its collation's weights, under PAD SPACE without its trailing spaces. Indexes from schema
// format 1 have those spaces, so one value is read there as a range.
package table

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// Engine is what a node's statements share about rows. It is safe for concurrent use.
type Engine struct {
	// Watch, if set before the first statement, returns what is to see each row that a statement puts in a table or takes from it, or nil.
	Watch func(*schema.Table, *schema.Rows) func(ctx context.Context, row []byte) error

	Chunks *chunk.Store

	store      store.Store // that, whole
	shared     bool        // with other nodes
	hiddenKeys *store.Counter

	tellAnalyzed   func(codec.SpaceID, uint64)
	tellWriteLocks nodes.Method[writeLockNotice, nodes.Nothing]
	writeLocked    atomic.Pointer[writeLocks]

	mu        sync.Mutex
	estimates map[codec.SpaceID]*estimate
}

// NewEngine returns the engine of the tables in a store.
func NewEngine(chunks *chunk.Store, group *nodes.Group) *Engine {
	s := chunks.Whole()
	c := &Engine{Chunks: chunks, store: s, shared: !group.Alone(), hiddenKeys: store.NewCounter(s, codec.MetaKey("hidden-keys")), estimates: map[codec.SpaceID]*estimate{}}
	c.tellWriteLocks = nodes.Define(group, "write-locks", c.noteWriteLocks)
	c.tellAnalyzed = nodes.NumberedTopic(group, "analyzed", func(space codec.SpaceID, _ uint64) { c.forgetEstimate(space) })
	return c
}

// Compact gives back the disk space of a table's deleted and overwritten rows.
func (e *Engine) Compact(ctx context.Context, def *schema.Table) error {
	for _, space := range def.Spaces() {
		for _, span := range chunk.Spans(space) {
			if err := e.store.Compact(ctx, span); err != nil {
				return fmt.Errorf("compact table %s: %w", def.FullName(), err)
			}
		}
	}
	return nil
}

// Created says that a new table has no rows, which spares measuring it.
func (e *Engine) Created(def *schema.Table) { e.setEstimate(def.Primary.Space, 0) }

// DropSpace removes a space when the transaction commits. PostgreSQL would take long over a large one, with the
// table locked and the watermark held, so that is left to the cleanup of orphans.
func (a *Access) DropSpace(ctx context.Context, space codec.SpaceID) {
	const large = 1 << 20
	for _, span := range chunk.Spans(space) {
		var size uint64
		if a.engine.shared {
			size, _ = a.engine.store.Size(ctx, span) // either way is right
		}
		if size < large {
			a.Statement.DeleteRangeOnCommit(span)
		}
	}
	a.Statement.AfterCommit(func(tso.TSO) { a.engine.forget(space) })
}

func (e *Engine) forget(space codec.SpaceID) {
	e.forgetEstimate(space)
	e.Chunks.Forget(space)
}

// DiscardSpaces removes spaces that no stored table uses. Failing to costs only disk.
func (e *Engine) DiscardSpaces(spaces []codec.SpaceID) {
	const patience = 10 * time.Second
	if len(spaces) == 0 {
		return
	}
	batch := store.Batch{Essential: true}
	for _, space := range spaces {
		for _, span := range chunk.Spans(space) {
			batch.DeleteRange(span)
		}
		e.forget(space)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = e.store.Commit(ctx, &batch)
}
