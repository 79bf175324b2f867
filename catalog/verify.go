package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/store"
)

// Verify checks that each row lies under its key, and that each index has an
// entry for every row and no other. What it finds wrong is a codec.ErrCorrupt.
func (t *Table) Verify(ctx context.Context) error {
	scan, err := t.Scan(ctx, sql.IndexLookup{})
	if err != nil {
		return err
	}
	var rows int64
	err = t.eachRow(ctx, func(key, row []byte) error {
		rows++
		return verifyRow(ctx, scan.view, t.rows, key, row)
	})
	if err != nil {
		return err
	}
	for _, index := range t.rows.Indexes {
		entries, err := countKeys(ctx, scan.view, index.Prefix)
		if err != nil {
			return err
		}
		if entries != rows {
			return fmt.Errorf("%w: index %s has %d entries for %d rows", codec.ErrCorrupt, index.Name, entries, rows)
		}
	}
	return nil
}

func verifyRow(ctx context.Context, from store.Reader, rows *schema.Rows, key, row []byte) error {
	if own, _ := rows.Primary.Key(nil, row); !rows.IsKeyless() && !bytes.Equal(own, key) {
		return fmt.Errorf("%w: the row under key %x belongs under %x", codec.ErrCorrupt, key, own)
	}
	for _, index := range rows.Indexes {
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

func countKeys(ctx context.Context, from store.Reader, prefix []byte) (count int64, _ error) {
	keys := from.Scan(ctx, store.PrefixSpan(prefix), store.Forward)
	for keys.Next() {
		count++
	}
	return count, errors.Join(keys.Err(), keys.Close())
}

// Compact gives back the disk space of a table's deleted and overwritten rows.
func (c *Catalog) Compact(ctx context.Context, def *schema.Table) error {
	for _, space := range def.Spaces() {
		if err := c.store.Compact(ctx, store.PrefixSpan(space.Prefix())); err != nil {
			return fmt.Errorf("compact table %s: %w", def.FullName(), err)
		}
	}
	return nil
}
