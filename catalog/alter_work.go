package catalog

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// work is what it takes for the rows of one definition to be those of another.
type work struct {
	from, to         *schema.Table
	fromRows, toRows *schema.Rows

	rebuilds bool
	indexes  []int // to fill, if it does not
	// reason says why it does either, and blocksFor why writers must wait meanwhile, if they must.
	reason, blocksFor string
	numbers           int // the column that has become AUTO_INCREMENT, or -1
}

func (w *work) fills() bool { return w.rebuilds || len(w.indexes) > 0 }

func (w *work) rebuild(format string, args ...any) {
	if !w.rebuilds {
		w.rebuilds, w.reason = true, fmt.Sprintf(format, args...)
	}
}

func (a *Access) planWork(ctx context.Context, from, to *schema.Table, copies bool) (*work, error) {
	fromRows, fromErr := from.Rows()
	toRows, toErr := to.Rows()
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	w := &work{from: from, to: to, fromRows: fromRows, toRows: toRows, numbers: -1}
	if copies {
		w.rebuild("it is asked to write every row")
	}
	if !w.keepsKeys(from.Primary, to.Primary) {
		w.rebuild("the keys of the rows change")
	}
	if toRows.IsKeyless() && !fromRows.IsKeyless() {
		w.blocksFor = "the rows lose their primary key"
	}
	for at := range to.Columns {
		w.planColumn(at)
	}
	for i, index := range to.Indexes {
		if !slices.ContainsFunc(from.Indexes, func(old schema.Index) bool { return old.Space == index.Space && w.keepsKeys(old, index) }) {
			w.indexes, w.reason = append(w.indexes, i), cmp.Or(w.reason, "it builds index "+index.Name)
		}
	}
	if w.rebuilds || from.Layout == to.Layout {
		return w, nil
	}
	lacking, err := a.lacking(ctx, schema.MixedLayoutsCapability)
	if lacking != "" {
		w.rebuild("these nodes lack the capability %s: %s", schema.MixedLayoutsCapability, lacking)
	}
	return w, err
}

// keepsKeys reports whether an index gives each row the key that it had.
func (w *work) keepsKeys(old, index schema.Index) bool {
	return slices.EqualFunc(old.Columns, index.Columns, func(was, is schema.KeyColumn) bool {
		return was == is && w.toRows.Types[w.to.ColumnWithID(is.ID)].KeysLike(w.fromRows.Types[w.from.ColumnWithID(was.ID)])
	})
}

func (w *work) planColumn(at int) {
	column, t := &w.to.Columns[at], w.toRows.Types[at]
	was := w.from.ColumnWithID(column.ID)
	switch {
	case column.AutoIncrement && (was < 0 || !w.from.Columns[was].AutoIncrement):
		w.rebuild("it numbers the rows")
		w.numbers, w.blocksFor = at, "it numbers the rows"
	case was < 0:
		w.planAdded(column, t)
	case !t.Widens(w.fromRows.Types[was]):
		w.rebuild("it converts the values of column %s", column.Name)
	case w.from.Columns[was].Nullable && !column.Nullable:
		w.rebuild("it looks for NULLs in column %s", column.Name)
	case column.Generated != nil && !reflect.DeepEqual(column.Generated, w.from.Columns[was].Generated):
		w.rebuild("it computes column %s", column.Name)
	}
}

func (w *work) planAdded(column *schema.Column, t *coltype.Type) {
	if initial, ok := w.to.InitialValueOf(column.ID); ok && column.Generated == nil {
		if own, err := initial.Type.Type(); err != nil || !t.Widens(own) {
			w.rebuild("it converts the values of column %s", column.Name)
		}
		return
	}
	if column.Generated == nil && column.Nullable && (column.Default == nil || strings.EqualFold(*column.Default, "NULL")) {
		return
	}
	w.rebuild("it computes column %s for each row", column.Name)
	isKeyed := func(index schema.Index) bool {
		return slices.ContainsFunc(index.Columns, func(part schema.KeyColumn) bool {
			return part.ID == column.ID || w.to.Columns[w.to.ColumnWithID(part.ID)].Generated != nil
		})
	}
	if column.Generated == nil && (isKeyed(w.to.Primary) || slices.ContainsFunc(w.to.Indexes, isKeyed)) {
		w.blocksFor = fmt.Sprintf("a key depends on the default of column %s, which may differ each time", column.Name)
	}
}

// doWork gives the table the definition that its rows then have, and leaves it locked.
func (t *Table) doWork(ctx *sql.Context, a *Access, w *work, online bool) (err error) {
	def := w.to.Edit()
	if w.rebuilds {
		def.OldestLayout, err = 0, moveToNewSpaces(ctx, def)
	} else if def.Layout != w.from.Layout {
		def.OldestLayout = cmp.Or(w.from.OldestLayout, w.from.Layout)
	}
	if w.numbers >= 0 && err == nil { // the engine has drawn from the old one
		var id codec.SpaceID
		id, err = newSpace(ctx)
		def.Sequence.ID = uint64(id)
	}
	for i := 0; !w.rebuilds && i < len(w.indexes) && err == nil; i++ {
		def.Indexes[w.indexes[i]].Space, err = newSpace(ctx)
	}
	if err == nil && !t.Temporary && (!online || !w.fills()) {
		err = a.OwnPolitely(ctx, w.to, func() error { return nil })
	}
	if err == nil && w.fills() {
		err = a.fill(ctx, t, w, def, online)
	}
	a.ReadLatest()
	if a.Statement.Refresh(); err != nil || !w.fills() && def.OldestLayout == w.to.OldestLayout {
		return err
	}
	return t.replace(ctx, a, def)
}

func (a *Access) fill(ctx *sql.Context, t *Table, w *work, def *schema.Table, online bool) error {
	from, err := a.Mention(w.from, t.Temporary)
	if err != nil {
		return err
	}
	for _, space := range def.Spaces() {
		if !slices.Contains(w.from.Spaces(), space) {
			a.draft.built = append(a.draft.built, space)
		}
	}
	rows, err := def.Rows()
	if err != nil {
		return err
	}
	var scratch schema.Scratch
	fill := &table.Fill{From: &from.Table, To: def, Rekeys: !w.keepsKeys(w.from.Primary, def.Primary)}
	if fill.Convert = func(row []byte) ([]byte, error) { return rows.Current(row, &scratch) }; w.rebuilds {
		if fill.Convert, err = a.newRebuilder(ctx, w, def, rows); err != nil {
			return err
		}
	}
	if online {
		return fill.RunOnline(ctx, a.Timestamps.Watermark)
	}
	return fill.Run(ctx)
}
