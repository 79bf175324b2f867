package catalog

import (
	"bytes"
	"context"
	"reflect"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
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
	t.upserts = true
	return &editor{table: t}
}

// editor takes the engine's rows to a writer.
type editor struct {
	statementAtomic
	table     *Table
	writer    *writer // nil until the first change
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
	err := e.writer.insert(ctx, e.row)
	e.settleSequence(err == nil)
	return err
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
	if err := e.writer.update(ctx, e.oldKey, before, e.row); err != nil {
		return err
	}
	if !e.table.ownWrites && !bytes.Equal(before, e.row) {
		e.writer.access.insertIDs.Last = autoValue(e.table.def, e.table.rows, e.row)
	}
	return e.writer.access.raiseSequence(ctx, e.table.def, e.table.rows, e.row)
}

// rebase applies a change to a row that the statement has changed since it read it, as under another alias in a join.
func (e *editor) rebase(ctx *sql.Context, stored []byte, old, values sql.Row) (_ sql.Row, err error) {
	rows, merged := e.table.rows, values.Copy()
	for i := 0; i < len(rows.Types) && err == nil; i++ {
		if reflect.DeepEqual(old[i], values[i]) {
			merged[i], err = rows.Types[i].Value(ctx, rows.Layout.Field(i).Cell(stored), e.writer.access.Zone)
		}
	}
	return merged, err
}

func (e *editor) Delete(ctx *sql.Context, old sql.Row) error {
	before, err := e.locate(ctx, old)
	if before == nil {
		return err
	}
	return e.writer.delete(ctx, e.oldKey, before)
}

func (e *editor) Close(*sql.Context) error {
	if e.writer != nil {
		e.writer.close()
	}
	return nil
}

func (e *editor) begin(ctx *sql.Context) (err error) {
	if e.writer != nil {
		return nil
	}
	if e.writer, err = e.table.newWriter(ctx); err != nil {
		return err
	}
	e.cells = make([]codec.Cell, len(e.table.rows.Types))
	e.generator, err = e.writer.access.newGenerator(ctx, e.table.def, e.table.rows)
	return err
}

// encodeNew is encode for a row that is to be stored.
func (e *editor) encodeNew(ctx *sql.Context, values sql.Row) error {
	if err := e.begin(ctx); err != nil {
		return err
	}
	if err := e.generator.fill(ctx, e.table.rows, values); err != nil {
		return err
	}
	return e.encode(ctx, values)
}

// encode puts a row of values in e.row.
func (e *editor) encode(ctx context.Context, values sql.Row) error {
	rows := e.table.rows
	if err := rows.Cells(ctx, e.cells, values, e.writer.access.Zone); err != nil {
		return err
	}
	for _, part := range rows.Primary.Parts {
		if e.cells[part.Position].Null {
			return sql.ErrInsertIntoNonNullableProvidedNull.New(e.table.def.Columns[part.Position].Name)
		}
	}
	e.row = rows.Layout.Encode(e.row, e.cells)
	return nil
}

// locate locks the stored row that the engine has read as old, puts its key in
// e.oldKey and returns it. That is nil if the statement has deleted it already,
// as one with a join may have.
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
	if e.table.rows.IsKeyless() {
		e.oldKey, stored, err = e.writer.findTwin(ctx, e.table, e.row)
		return stored, err
	}
	e.oldKey, _ = e.table.rows.Primary.Key(e.oldKey, e.row)
	return e.writer.lockStored(ctx, e.oldKey)
}

// isAbsent reports whether a row is the NULLs of an outer join.
func (e *editor) isAbsent(row sql.Row) bool {
	parts := e.table.rows.Primary.Parts
	return len(parts) > 0 && parts[0].Position < len(row) && row[parts[0].Position] == nil
}

// lockStored locks a row that the statement has read, and returns it, or nil if it is gone.
func (w *writer) lockStored(ctx context.Context, key []byte) ([]byte, error) {
	if !w.temporary {
		if err := w.access.lockRow(ctx, w.object(), key, lock.X, txn.Block); err != nil {
			return nil, err
		}
	}
	stored, found, err := w.access.Statement.Current(ctx, key)
	if err != nil || !found {
		return nil, w.access.fail(err)
	}
	if err := w.rows.Layout.Check(stored); err != nil {
		return nil, err
	}
	return stored, nil
}
