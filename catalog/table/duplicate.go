package table

import (
	"context"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// duplicate returns the error for a row that has the same key as existing, which may be nil.
func (w *Writer) duplicate(ctx context.Context, index *schema.Keys, row, existing []byte) (err error) {
	var values sql.Row
	if existing != nil {
		if err := w.rows.Layout.Check(existing); err != nil {
			return err
		}
		if values, err = w.rows.Values(ctx, existing, nil, w.access.Zone); err != nil {
			return err
		}
	}
	return sql.NewUniqueKeyErr(duplicateMessage(ctx, w.def, w.rows, index, row), index == w.rows.Primary, values)
}

// duplicateMessage is MySQL's text for error 1062.
func duplicateMessage(ctx context.Context, def *schema.Table, rows *schema.Rows, index *schema.Keys, row []byte) string {
	texts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		texts[i] = part.Type.Format(ctx, rows.Layout.Field(part.Position).Cell(row), wallclock.ZoneOf(ctx))
	}
	return fmt.Sprintf("Duplicate entry '%.192s' for key '%s.%s'", strings.Join(texts, "-"), def.Name, index.Name)
}
