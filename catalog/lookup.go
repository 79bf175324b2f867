package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Scan prepares to read the rows of a lookup, or all rows if that is empty.
func (t *Table) Scan(ctx context.Context, lookup sql.IndexLookup) (table.Scan, error) {
	if lookup.IsEmpty() {
		return t.ScanAll(ctx)
	}
	index, direction, zone := t.Rows().Primary, store.Forward, wallclock.ZoneOf(ctx)
	if at := t.Definition().IndexNamed(lookup.Index.ID()); at >= 0 {
		index = t.Rows().Indexes[at]
	}
	if lookup.IsReverse {
		direction = store.Backward
	}
	ranges, ok := lookup.Ranges.(sql.MySQLRangeCollection)
	if !ok {
		return table.Scan{}, fmt.Errorf("index %s cannot be read by a %T", index.Name, lookup.Ranges)
	}
	boxes := make([]table.Box, len(ranges))
	for n, r := range ranges {
		box := make(table.Box, min(len(r), len(index.Parts)))
		for i := range box {
			var err error
			if box[i].Ranges, box[i].Null, err = index.Parts[i].Type.Ranges(ctx, r[i], zone); err != nil {
				return table.Scan{}, err
			}
		}
		boxes[n] = box
	}
	return t.Select(ctx, index, boxes, direction)
}

// IsPlain reports whether a change of the table's rows involves nothing but its indexes.
func (t *Table) IsPlain(ctx context.Context) bool {
	_, s, err := schemaOf(ctx)
	if err != nil || len(t.Definition().Checks) > 0 || slices.ContainsFunc(t.Definition().Columns, func(c schema.Column) bool { return c.Generated != nil }) {
		return false
	}
	related := s.RelatedTo(t.Definition())
	return len(related.Triggers)+len(related.Parents)+len(related.Children) == 0
}
