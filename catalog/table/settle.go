package table

import (
	"context"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/chunk"
)

// Settle moves a table's loose rows and index entries into chunks. It fills in what how says of each space.
func (e *Engine) Settle(ctx context.Context, def *schema.Table, how chunk.Settling) error {
	rows, err := def.Rows()
	if err != nil {
		return err
	}
	var scratch schema.Scratch
	for _, index := range rows.All() {
		how.Space, how.Shape, how.Convert = index.Space, index.Shape, func(entry []byte) ([]byte, error) { return entry, nil }
		if index == rows.Primary {
			how.Convert = func(row []byte) ([]byte, error) { return rows.Current(row, &scratch) }
		}
		if err := e.Chunks.Settle(ctx, how); err != nil {
			return fmt.Errorf("settle table %s: %w", def.FullName(), err)
		}
	}
	return nil
}
