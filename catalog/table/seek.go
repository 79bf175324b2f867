package table

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Least returns the least value, not below from, of a column that is stored as
// an integer. With an index on the column that costs one seek for each
// combination of the columns before it. With none it reads the table.
func (t *Table) Least(ctx context.Context, column int, from int64) (least int64, found bool, err error) {
	scan, err := t.scanNewest(ctx)
	if err != nil {
		return 0, false, err
	}
	keys, position := t.bestIndexOn(column)
	if keys != nil {
		scan.narrow(keys, position, atLeast(keys.Parts[position], from))
	}
	field, rows := t.rows.Layout.Field(column), scan.Open(ctx)
	for ctx.Err() == nil && rows.Next() {
		value := int64(field.Bits(rows.Row()))
		wanted := !field.IsNull(rows.Row()) && value >= from
		if wanted && (!found || value < least) {
			least, found = value, true
		}
		if wanted && keys != nil {
			rows.PassSeries(position)
		}
	}
	return least, found, errors.Join(context.Cause(ctx), rows.Err(), rows.Close())
}

// Greatest is the counterpart of Least, at about the same cost.
func (t *Table) Greatest(ctx context.Context, column int) (greatest int64, found bool, err error) {
	scan, err := t.scanNewest(ctx)
	if err != nil {
		return 0, false, err
	}
	keys, position := t.bestIndexOn(column)
	if keys != nil {
		scan.narrow(keys, position, []coltype.Range{{}})
		scan.direction = store.Backward
	}
	rows := scan.Open(ctx)
	for ctx.Err() == nil && rows.Next() {
		value, ok := t.integer(rows.Row(), column)
		if ok && (!found || value > greatest) {
			greatest, found = value, true
		}
		if ok && keys != nil {
			rows.PassSeries(position)
		}
	}
	return greatest, found, errors.Join(context.Cause(ctx), rows.Err(), rows.Close())
}

// EachWithin visits the encoded rows in which such a column lies in a span.
func (t *Table) EachWithin(ctx context.Context, column int, span wallclock.Span, visit func(row []byte) error) error {
	scan, err := t.scanNewest(ctx)
	if err != nil {
		return err
	}
	if keys, position := t.bestIndexOn(column); keys != nil {
		ranges, upper := atLeast(keys.Parts[position], span.Start), below(keys.Parts[position], span.End)
		if len(ranges) == 0 || len(upper) == 0 {
			return nil
		}
		ranges[0].High, ranges[0].HighOpen = upper[0].High, upper[0].HighOpen
		scan.narrow(keys, position, ranges)
	}
	return scan.Each(ctx, func(_, row []byte) error {
		if value, ok := t.integer(row, column); ok && span.Holds(value) {
			return visit(row)
		}
		return nil
	})
}

// scanNewest reads the statement's latest snapshot, with all that its transaction has written, and locks nothing.
func (t *Table) scanNewest(ctx context.Context) (Scan, error) {
	a, err := accessOf(ctx)
	if err != nil {
		return Scan{}, err
	}
	latest, err := a.Statement.Latest(ctx)
	if err != nil {
		return Scan{}, a.Fail(err)
	}
	s := Scan{access: a, Table: t, keys: t.rows.Primary, view: latest.AsOf(a.Txn.Mark())}
	s.add(nil)
	return s, nil
}

// IsIndexed reports whether Least has an index for a column.
func (t *Table) IsIndexed(column int) bool {
	keys, _ := t.bestIndexOn(column)
	return keys != nil
}

// bestIndexOn returns the index that has a column earliest, and where.
func (t *Table) bestIndexOn(column int) (best *schema.Keys, position int) {
	for _, keys := range t.rows.All() {
		at := slices.IndexFunc(keys.Parts, func(p schema.KeyPart) bool { return p.Position == column })
		if at >= 0 && !keys.Invisible && (best == nil || at < position) {
			best, position = keys, at
		}
	}
	return best, position
}

// narrow makes the scan read the entries of an index whose column at position is in ranges.
func (s *Scan) narrow(keys *schema.Keys, position int, ranges []coltype.Range) {
	anything := Values{Ranges: []coltype.Range{{}}, Null: true}
	s.keys, s.pieces = keys, nil
	s.add(append(slices.Repeat(Box{anything}, position), Values{Ranges: ranges}))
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

// Series returns the start of the entry that the cursor is at, with so many of the index's columns. It is valid until the cursor moves.
func (c *Cursor) Series(columns int) []byte {
	entry, end := c.Key(), len(c.scan.keys.Prefix)
	if c.entries != nil {
		entry = c.entries.Key()
	}
	for _, part := range c.scan.keys.Parts[:columns] {
		n, _ := part.Len(entry[min(end, len(entry)):])
		end += n
	}
	return entry[:min(end, len(entry))]
}

// Piece returns a number that changes where the cursor goes on to another range.
func (c *Cursor) Piece() int { return c.next }

// PassSeries has Next seek past the other entries of that.
func (c *Cursor) PassSeries(columns int) {
	if c.entries == nil {
		return
	}
	if c.beyond = store.PrefixEnd(c.Series(columns)); c.scan.direction == store.Backward {
		c.beyond = bytes.Clone(c.Series(columns))
	}
}

func (c *Cursor) step() bool {
	if beyond := c.beyond; beyond != nil {
		c.beyond = nil
		return c.entries.Seek(beyond)
	}
	return c.entries.Next()
}
