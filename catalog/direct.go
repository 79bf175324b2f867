package catalog

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/keyrange"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// What follows is for statements that do without the engine.

// IsPlain reports whether a change of the table's rows involves nothing but its indexes.
func (t *Table) IsPlain(ctx context.Context) bool {
	_, s, err := schemaOf(ctx)
	if err != nil || len(t.def.Checks) > 0 || slices.ContainsFunc(t.def.Columns, func(c schema.Column) bool { return c.Generated != nil }) {
		return false
	}
	is := func(database, name string) bool {
		return strings.EqualFold(database, t.def.Database) && strings.EqualFold(name, t.def.Name)
	}
	for trigger := range schema.All[*schema.Trigger](s) {
		if is(trigger.Database, trigger.Table) {
			return false
		}
	}
	for key := range schema.All[*schema.ForeignKey](s) {
		if is(key.Database, key.Table) || is(key.ParentDatabase, key.ParentTable) {
			return false
		}
	}
	return true
}

// Seek prepares to read the rows whose first columns in an index equal some cells and, unless between is nil, whose next lies there.
func (t *Table) Seek(ctx context.Context, index *schema.Keys, equal []codec.Cell, between *coltype.Range, backward bool) (Scan, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return Scan{}, err
	}
	s := Scan{access: a, mention: t.mention, keys: index}
	if backward {
		s.direction = store.Backward
	}
	if index.Unique && len(equal) == len(index.Parts) {
		key := append(make([]byte, 0, 32), index.Prefix...)
		for i, cell := range equal {
			key = index.Parts[i].AppendCell(key, cell)
		}
		s.pieces = []piece{{span: store.Span{Start: key}, single: true}}
		return s.begin(ctx, t.locksOfScan(a))
	}
	box := keyrange.Box{Prefix: index.Prefix}
	for i := range equal {
		box.Columns = append(box.Columns, keyColumn(index.Parts[i], []coltype.Range{{Low: &equal[i], High: &equal[i]}}, false))
	}
	if between != nil {
		box.Columns = append(box.Columns, keyColumn(index.Parts[len(equal)], []coltype.Range{*between}, false))
	}
	s.add(piece{box: box})
	return s.begin(ctx, t.locksOfScan(a))
}

// Replace puts rows in the places of others with the same primary keys, which the statement
// has read and locked, and returns how many differ. A nil row in after deletes one.
func (t *Table) Replace(ctx context.Context, before, after [][]byte) (changed int, err error) {
	w, err := t.newWriter(ctx)
	if err != nil {
		return 0, err
	}
	defer w.close()
	var key []byte
	for i := 0; i < len(before) && err == nil; i++ {
		key, _ = t.rows.Primary.Key(key, before[i])
		switch {
		case after[i] != nil && bytes.Equal(before[i], after[i]):
			continue
		case after[i] == nil:
			err = w.delete(ctx, key, before[i])
		default:
			err = w.update(ctx, key, before[i], after[i])
		}
		changed++
	}
	return changed, err
}
