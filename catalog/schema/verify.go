package schema

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Verify checks that each row is well formed and lies under its key, and that each index has an
// entry for every row and no other. It calls counted for each row. What it finds wrong is a codec.ErrCorrupt.
func (r *Rows) Verify(ctx context.Context, from store.Reader, counted func()) error {
	var rows int64
	err := store.Each(ctx, from, store.PrefixSpan(r.Primary.Prefix), func(key, row []byte) error {
		rows++
		counted()
		return r.verifyRow(ctx, from, key, row)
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

func (r *Rows) verifyRow(ctx context.Context, from store.Reader, key, row []byte) error {
	if err := r.Layout.Check(row); err != nil {
		return fmt.Errorf("the row under key %x: %w", key, err)
	}
	if own, _ := r.Primary.Key(nil, row); !r.IsKeyless() && !bytes.Equal(own, key) {
		return fmt.Errorf("%w: the row under key %x belongs under %x", codec.ErrCorrupt, key, own)
	}
	for _, index := range r.Indexes {
		entry, _ := index.Entry(nil, key, row)
		target, found, err := from.Get(ctx, entry)
		if err != nil {
			return err
		}
		if !found || !bytes.Equal(target, PrimaryKey(key)) {
			return fmt.Errorf("%w: index %s lacks the row under key %x", codec.ErrCorrupt, index.Name, key)
		}
	}
	return nil
}
