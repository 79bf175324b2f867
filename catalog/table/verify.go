package table

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Verify is the function of that name, for the rows that the statement sees.
func (t *Table) Verify(ctx context.Context) error {
	scan, err := t.ScanAll(ctx)
	if err != nil {
		return err
	}
	settled, _ := scan.view.Apart()
	return verify(ctx, settled, scan.view, t.def, func() { scan.CountRead(1) })
}

// Verify checks that each chunk and row is well formed and lies under its key, and that each index has an
// entry for every row and no other. It calls counted for each row. What it finds wrong is a codec.ErrCorrupt.
func Verify(ctx context.Context, from *chunk.Snapshot, def *schema.Table, counted func()) error {
	return verify(ctx, from, from, def, counted)
}

func verify(ctx context.Context, settled *chunk.Snapshot, from store.Reader, def *schema.Table, counted func()) error {
	for _, space := range def.Spaces() {
		if err := settled.Uncached().Verify(ctx, space); err != nil {
			return err
		}
	}
	scan, err := scanCommitted(def, from)
	if err != nil {
		return err
	}
	r, rows := scan.rows, int64(0)
	err = scan.Each(ctx, func(key, row []byte) error {
		rows++
		counted()
		return verifyRow(ctx, from, r, key, row)
	})
	if err != nil {
		return err
	}
	for _, index := range r.Indexes {
		var entries int64
		if err := store.Each(ctx, from, store.PrefixSpan(index.Prefix), func(_, _ []byte) error { entries++; return nil }); err != nil {
			return err
		}
		if entries != rows {
			return fmt.Errorf("%w: index %s has %d entries for %d rows", codec.ErrCorrupt, index.Name, entries, rows)
		}
	}
	return nil
}

func verifyRow(ctx context.Context, from store.Reader, r *schema.Rows, key, row []byte) error {
	if own, _ := r.Primary.Key(nil, row); !r.IsKeyless() && !bytes.Equal(own, key) {
		return fmt.Errorf("%w: the row under key %x belongs under %x", codec.ErrCorrupt, key, own)
	}
	for _, index := range r.Indexes {
		entry, _ := index.Entry(nil, key, row)
		target, found, err := from.Get(ctx, entry)
		if err != nil {
			return err
		}
		if !found || !bytes.Equal(target, schema.PrimaryKey(key)) {
			return fmt.Errorf("%w: index %s lacks the row under key %x", codec.ErrCorrupt, index.Name, key)
		}
	}
	return nil
}
