package table

import (
	"bytes"
	"context"
	"errors"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// What the planner looks at takes no locks, and does not count as read.

// Peek shows visit the first rows of the table.
func (t *Table) Peek(ctx context.Context, most int, visit func(row []byte)) error {
	scan, err := t.scanNewest(ctx)
	if err != nil {
		return err
	}
	return scan.Each(ctx, func(_, row []byte) error {
		if visit(row); most <= 1 {
			return errEnough
		}
		most--
		return nil
	})
}

// CountEntries counts those of an index that are in some boxes, up to most.
func (t *Table) CountEntries(ctx context.Context, index *schema.Keys, boxes []Box, most int) (count int, err error) {
	scan, err := t.scanNewest(ctx)
	scan.keys, scan.pieces = index, nil
	for i := 0; i < len(boxes) && err == nil && count < most; i++ {
		scan.pieces = scan.pieces[:0]
		if scan.add(boxes[i]); len(scan.pieces) == 0 {
			continue
		}
		entries := scan.pieces[0].box.Scan(ctx, scan.view, scan.pieces[0].span, store.Forward)
		for count < most && ctx.Err() == nil && entries.Next() {
			count++
		}
		err = errors.Join(entries.Err(), entries.Close())
	}
	return count, err
}

// FirstSeries counts the first rows that agree in some parts of the primary key, up to most.
func (t *Table) FirstSeries(ctx context.Context, parts, most int) (count int, _ error) {
	scan, err := t.scanNewest(ctx)
	if err != nil {
		return 0, err
	}
	var first []byte
	rows := scan.Open(ctx)
	for ; count < most && rows.Next() && (count == 0 || bytes.Equal(rows.Series(parts), first)); count++ {
		first = append(first[:0], rows.Series(parts)...)
	}
	return count, errors.Join(rows.Err(), rows.Close())
}
