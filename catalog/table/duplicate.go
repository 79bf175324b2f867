package table

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Duplicate is the error for a row that has the key of another. For a table that Upserts, that one is locked, and is Row under Key.
type Duplicate struct {
	Key, Row []byte
	message  string
}

func (d *Duplicate) Error() string { return d.message }

func (w *Writer) duplicate(ctx context.Context, index *schema.Keys, row, key, existing []byte) error {
	if existing != nil {
		var err error
		if existing, err = w.current(ctx, existing, new(schema.Scratch)); err != nil {
			return err
		}
	}
	return &Duplicate{Key: bytes.Clone(key), Row: existing, message: duplicateMessage(ctx, w.def, w.rows, index, row)}
}

// duplicateMessage is MySQL's text for error 1062.
func duplicateMessage(ctx context.Context, def *schema.Table, rows *schema.Rows, index *schema.Keys, row []byte) string {
	texts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		texts[i] = part.Type.Format(ctx, rows.Layout.Field(part.Position).Cell(row), wallclock.ZoneOf(ctx))
	}
	return fmt.Sprintf("Duplicate entry '%.192s' for key '%s.%s'", strings.Join(texts, "-"), def.Name, index.Name)
}
