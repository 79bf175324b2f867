package catalog

import (
	"cmp"
	"context"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// build is a table.Build that is undone with its statement, and keeps the sequence above its rows.
type build struct {
	*table.Build
	access *Access
	def    *schema.Table
	rows   *schema.Rows
	topRow []byte // with the highest AUTO_INCREMENT value
}

func (a *Access) newBuild(def *schema.Table, spaces ...codec.SpaceID) (*build, error) {
	a.draft.built = append(a.draft.built, spaces...)
	filled, buildErr := a.NewBuild(def)
	rows, err := def.Rows()
	return &build{Build: filled, access: a, def: def, rows: rows}, cmp.Or(err, buildErr)
}

func (b *build) addRow(ctx context.Context, hiddenKey, row []byte) error {
	if b.topRow == nil || autoValue(b.def, b.rows, row) > autoValue(b.def, b.rows, b.topRow) {
		b.topRow = row
	}
	return b.AddRow(ctx, hiddenKey, row)
}

func (b *build) finish(ctx context.Context) error {
	if err := b.Finish(ctx); err != nil || b.topRow == nil {
		return err
	}
	return b.access.raiseSequence(ctx, b.def, b.rows, b.topRow)
}
