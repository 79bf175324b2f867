package catalog

import (
	"bytes"
	"context"
	"reflect"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

var (
	_ sql.InsertableTable  = (*Table)(nil)
	_ sql.UpdatableTable   = (*Table)(nil)
	_ sql.DeletableTable   = (*Table)(nil)
	_ sql.ReplaceableTable = (*Table)(nil)
)

// Inserter returns an editor of the table.
func (t *Table) Inserter(*sql.Context) sql.RowInserter { return &editor{table: t} }

// Deleter returns an editor of the table.
func (t *Table) Deleter(*sql.Context) sql.RowDeleter { return &editor{table: t} }

// Updater returns an editor of the table.
func (t *Table) Updater(*sql.Context) sql.RowUpdater { return t.upserter() }

// Replacer returns an editor of the table.
func (t *Table) Replacer(*sql.Context) sql.RowReplacer { return t.upserter() }

func (t *Table) upserter() *editor {
	t.Upserts = true
	return &editor{table: t}
}

// editor takes the engine's rows to a writer.
type editor struct {
	statementAtomic
	table     *Table
	access    *Access
	writer    *table.Writer // nil until the first change
	generator generator
	cells     []codec.Cell
	row       []byte
	oldKey    []byte
}

// statementAtomic ignores the engine's idea of where a statement ends: it calls
// StatementComplete after a kill, and for each row under IGNORE. The statement's
// owner decides what is kept.
type statementAtomic struct{}

func (statementAtomic) StatementBegin(*sql.Context)              {}
func (statementAtomic) DiscardChanges(*sql.Context, error) error { return nil }
func (statementAtomic) StatementComplete(*sql.Context) error     { return nil }

func (e *editor) Insert(ctx *sql.Context, values sql.Row) error {
	if err := e.encodeNew(ctx, values); err != nil {
		return err
	}
	return e.writer.Insert(ctx, e.row)
}

func (e *editor) Update(ctx *sql.Context, old, values sql.Row) error {
	before, err := e.locate(ctx, old)
	if before == nil {
		return err
	}
	if !bytes.Equal(before, e.row) {
		if values, err = e.rebase(ctx, before, old, values); err != nil {
			return err
		}
	}
	if err := e.encodeNew(ctx, values); err != nil {
		return err
	}
	if err := e.writer.Update(ctx, e.oldKey, before, e.row); err != nil {
		return err
	}
	return e.access.raiseSequence(ctx, e.table.Definition(), e.table.Rows(), e.row)
}

// rebase applies a change to a row that the statement has changed since it read it, as under another alias in a join.
func (e *editor) rebase(ctx *sql.Context, stored []byte, old, values sql.Row) (_ sql.Row, err error) {
	rows, merged := e.table.Rows(), values.Copy()
	for i := 0; i < len(rows.Types) && err == nil; i++ {
		if reflect.DeepEqual(old[i], values[i]) {
			merged[i], err = rows.Types[i].Value(ctx, rows.Layout.Field(i).Cell(stored), e.access.Zone)
		}
	}
	return merged, err
}

func (e *editor) Delete(ctx *sql.Context, old sql.Row) error {
	before, err := e.locate(ctx, old)
	if before == nil {
		return err
	}
	return e.writer.Delete(ctx, e.oldKey, before)
}

func (e *editor) Close(*sql.Context) error {
	if e.writer != nil {
		e.writer.Close()
	}
	return nil
}

func (e *editor) begin(ctx *sql.Context) (err error) {
	if e.writer != nil {
		return nil
	}
	if e.access, err = AccessOf(ctx); err != nil {
		return err
	}
	if e.writer, err = e.table.Writer(ctx); err != nil {
		return err
	}
	e.cells = make([]codec.Cell, len(e.table.Rows().Types))
	e.generator, err = e.access.newGenerator(ctx, e.table.Definition(), e.table.Rows())
	return err
}

// encodeNew is encode for a row that is to be stored.
func (e *editor) encodeNew(ctx *sql.Context, values sql.Row) error {
	if err := e.begin(ctx); err != nil {
		return err
	}
	if err := e.generator.fill(ctx, e.table.Rows(), values); err != nil {
		return err
	}
	return e.encode(ctx, values)
}

// encode puts a row of values in e.row.
func (e *editor) encode(ctx context.Context, values sql.Row) error {
	rows := e.table.Rows()
	if err := rows.Cells(ctx, e.cells, values, e.access.Zone); err != nil {
		return err
	}
	for _, part := range rows.Primary.Parts {
		if e.cells[part.Position].Null {
			return sql.ErrInsertIntoNonNullableProvidedNull.New(e.table.Definition().Columns[part.Position].Name)
		}
	}
	e.row = rows.Layout.Encode(e.row, e.cells)
	return nil
}

// locate is Writer.Locate for a row as the engine has read it, and leaves its key in e.oldKey.
func (e *editor) locate(ctx *sql.Context, old sql.Row) (stored []byte, err error) {
	if e.isAbsent(old) {
		return nil, nil
	}
	if err := e.begin(ctx); err != nil {
		return nil, err
	}
	if err := e.encode(ctx, old); err != nil {
		return nil, err
	}
	e.oldKey, stored, err = e.writer.Locate(ctx, e.oldKey, e.row)
	return stored, err
}

// isAbsent reports whether a row is the NULLs of an outer join.
func (e *editor) isAbsent(row sql.Row) bool {
	parts := e.table.Rows().Primary.Parts
	return len(parts) > 0 && parts[0].Position < len(row) && row[parts[0].Position] == nil
}
