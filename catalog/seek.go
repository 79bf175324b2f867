package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/keyrange"
	"github.com/cqsql/cqsql/internal/store"
)

// Least returns the least value, not below from, of a column that is stored as
// an integer. With an index on the column that costs one seek for each
// combination of the columns before it. With none it reads the table.
func (t *Table) Least(ctx context.Context, column int, from int64) (least int64, found bool, err error) {
	scan, err := t.Scan(ctx, sql.IndexLookup{})
	if err != nil {
		return 0, false, err
	}
	keys, position := t.bestIndexOn(column)
	if keys != nil {
		scan.narrow(keys, position, atLeast(keys.Parts[position], from))
	}
	field, rows := t.rows.Layout.Field(column), scan.Open(ctx)
	for more := rows.Next(); more && ctx.Err() == nil; {
		value := int64(field.Bits(rows.Row()))
		wanted := !field.IsNull(rows.Row()) && value >= from
		if wanted && (!found || value < least) {
			least, found = value, true
		}
		if wanted && keys != nil {
			more = rows.skipGroup(position)
		} else {
			more = rows.Next()
		}
	}
	return least, found, errors.Join(context.Cause(ctx), rows.Err(), rows.Close())
}

// IsIndexed reports whether Least has an index for a column.
func (t *Table) IsIndexed(column int) bool {
	keys, _ := t.bestIndexOn(column)
	return keys != nil
}

// bestIndexOn returns the index that has a column earliest, and where.
func (t *Table) bestIndexOn(column int) (best *schema.Keys, position int) {
	for _, keys := range slices.Concat([]*schema.Keys{t.rows.Primary}, t.rows.Indexes) {
		at := slices.IndexFunc(keys.Parts, func(p schema.KeyPart) bool { return p.Position == column })
		if at >= 0 && !keys.Invisible && (best == nil || at < position) {
			best, position = keys, at
		}
	}
	return best, position
}

// narrow makes the scan read the entries of an index whose column at position is in ranges.
func (s *Scan) narrow(keys *schema.Keys, position int, ranges []coltype.Range) {
	box := keyrange.Box{Prefix: keys.Prefix}
	for _, part := range keys.Parts[:position] {
		box.Columns = append(box.Columns, keyColumn(part, []coltype.Range{{}}, true))
	}
	box.Columns = append(box.Columns, keyColumn(keys.Parts[position], ranges, false))
	s.keys, s.pieces = keys, nil
	s.add(piece{box: box})
}

func atLeast(part schema.KeyPart, bound int64) []coltype.Range {
	switch {
	case holds(part, bound):
		return []coltype.Range{{Low: &codec.Cell{Bits: uint64(bound)}}}
	case bound > 0:
		return nil
	}
	return []coltype.Range{{}}
}

func below(part schema.KeyPart, bound int64) []coltype.Range {
	switch {
	case holds(part, bound):
		return []coltype.Range{{High: &codec.Cell{Bits: uint64(bound)}, HighOpen: true}}
	case bound < 0:
		return nil
	}
	return []coltype.Range{{}}
}

func holds(part schema.KeyPart, value int64) bool {
	return part.Type.Form.Holds(uint64(value)) && (value >= 0 || part.Type.Form.IsSigned())
}

// skipGroup moves to the next row that differs from this one in the index's first columns.
func (c *Cursor) skipGroup(columns int) bool {
	entry, end := c.entries.Key(), len(c.scan.keys.Prefix)
	for _, part := range c.scan.keys.Parts[:columns] {
		n, _ := part.Len(entry[end:]) // the box has checked them
		end += n
	}
	if !c.entries.Seek(store.PrefixEnd(entry[:end])) {
		return false
	}
	return c.accept(c.entries.Key(), c.entries.Value()) || c.Next()
}
