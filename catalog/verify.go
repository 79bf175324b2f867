package catalog

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Verify checks the table's indexes against its rows. What it finds wrong is a codec.ErrCorrupt.
func (t *Table) Verify(ctx context.Context) error {
	scan, err := t.Scan(ctx, sql.IndexLookup{})
	if err != nil {
		return err
	}
	return t.rows.Verify(ctx, scan.view, func() { scan.access.RowsRead.Add(1) })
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
