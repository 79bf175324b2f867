package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// buildBatchBytes bounds a build's memory, and how long it holds up other commits.
const buildBatchBytes = 2 << 20

// Build fills new spaces for DDL. No stored table names them until the DDL
// commits, so it writes them in plain batches, and a table of any size can be
// rebuilt without reaching the limit of a transaction.
type Build struct {
	access *Access
	def    *schema.Table
	rows   *schema.Rows

	batch   store.Batch
	bytes   int
	pending map[string]struct{}      // the unique keys in batch
	highest map[codec.SpaceID][]byte // no key above this has been added
	count   int64                    // rows added
}

// NewBuild begins one. The caller must discard its spaces if no table comes to name them.
func (a *Access) NewBuild(def *schema.Table) (*Build, error) {
	rows, err := def.Rows()
	return &Build{access: a, def: def, rows: rows, pending: map[string]struct{}{}, highest: map[codec.SpaceID][]byte{}}, err
}

// AddRow adds a row and its index entries. In a table with no primary key it
// keeps hiddenKey, if it has one. The build keeps row.
func (b *Build) AddRow(ctx context.Context, hiddenKey, row []byte) error {
	key, _ := b.rows.Primary.Key(nil, row)
	switch {
	case b.rows.IsKeyless() && hiddenKey != nil:
		key = append(key, hiddenKey...)
	case b.rows.IsKeyless():
		id, err := b.access.engine.hiddenKeys.Next(ctx)
		if err != nil {
			return err
		}
		key = binary.BigEndian.AppendUint64(key, id)
	default:
		if err := b.claim(ctx, b.rows.Primary, key, row); err != nil {
			return err
		}
	}
	b.count++
	if err := b.put(ctx, key, row); err != nil {
		return err
	}
	for _, index := range b.rows.Indexes {
		if err := b.AddEntry(ctx, index, key, row); err != nil {
			return err
		}
	}
	return nil
}

// AddEntry adds only the entry that a row has in one index.
func (b *Build) AddEntry(ctx context.Context, index *schema.Keys, rowKey, row []byte) error {
	entry, unique := index.Entry(nil, rowKey, row)
	if unique {
		if err := b.claim(ctx, index, entry, row); err != nil {
			return err
		}
	}
	return b.put(ctx, entry, bytes.Clone(schema.PrimaryKey(rowKey)))
}

// claim fails if a unique key has been added before.
func (b *Build) claim(ctx context.Context, index *schema.Keys, key, row []byte) (err error) {
	_, taken := b.pending[string(key)]
	b.pending[string(key)] = struct{}{}
	if bytes.Compare(key, b.highest[index.Space]) > 0 {
		b.highest[index.Space] = key
	} else if !taken {
		_, taken, err = store.Get(ctx, b.access.engine.store, key)
	}
	if taken {
		return sqlerr.New(sqlerr.DuplicateKey, "%s", duplicateMessage(ctx, b.def, b.rows, index, row))
	}
	return err
}

func (b *Build) put(ctx context.Context, key, value []byte) error {
	b.batch.Put(key, value)
	if b.bytes += len(key) + len(value); b.bytes < buildBatchBytes {
		return nil
	}
	return b.flush(ctx)
}

func (b *Build) flush(ctx context.Context) error {
	if b.bytes == 0 {
		return nil
	}
	if err := b.access.engine.store.Commit(ctx, &b.batch); err != nil {
		return b.access.Fail(fmt.Errorf("rebuild table %s: %w", b.def.FullName(), err))
	}
	b.batch, b.bytes = store.Batch{}, 0
	clear(b.pending)
	return nil
}

// Finish writes what is left, and lets the statement see all of it.
func (b *Build) Finish(ctx context.Context) error {
	if err := b.flush(ctx); err != nil {
		return err
	}
	b.access.Statement.Refresh()
	if b.count > 0 {
		b.access.engine.setEstimate(b.def.Primary.Space, b.count)
	}
	return nil
}
