package catalog

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// rebuilder gives stored rows the columns of a table's next definition, and checks them against that.
type rebuilder struct {
	*work
	ctx      *sql.Context
	upgrader *upgrader
	sequence *Block
	recodes  bool                      // some text has another character set
	checks   map[string]sql.Expression // by name, if the values that they judge may change
	cells    []codec.Cell
	numbered []byte
}

func (a *Access) newRebuilder(ctx *sql.Context, w *work, def *schema.Table, rows *schema.Rows) (_ func(row []byte) ([]byte, error), err error) {
	r := &rebuilder{work: w, ctx: ctx, upgrader: a.newUpgrader(def, def, rows), sequence: a.BlockOf(def)}
	r.upgrader.fillsDefaults = true
	for _, column := range def.Columns {
		was := w.from.ColumnWithID(column.ID)
		r.recodes = r.recodes || was >= 0 && column.Type.Collation != w.from.Columns[was].Type.Collation
	}
	for at := range def.Columns {
		if w.changesValues(at) && err == nil {
			err = a.checkNotInForeignKey(ctx, def, def.Columns[at].Name)
		}
		if w.changesValues(at) && r.checks == nil && err == nil {
			r.checks, err = a.enforcedChecks(ctx, def, rows)
		}
	}
	return r.convert, err
}

func (r *rebuilder) convert(row []byte) (_ []byte, err error) {
	r.upgrader.rowNumber++
	if row, err = r.upgrader.upgrade(r.ctx, row); err == nil && r.numbers >= 0 {
		row, err = r.number(row)
	}
	if err == nil && r.recodes {
		err = checkCharacters(r.toRows, row)
	}
	for at := 0; at < len(r.to.Columns) && err == nil; at++ {
		if column := &r.to.Columns[at]; !column.Nullable && r.toRows.Layout.Field(at).IsNull(row) {
			err = sql.ErrInsertIntoNonNullableProvidedNull.New(column.Name)
		}
	}
	if err == nil && len(r.checks) > 0 {
		err = r.check(row)
	}
	return row, err
}

func (r *rebuilder) check(row []byte) error {
	values, err := r.toRows.Values(r.ctx, row, nil, r.upgrader.access.Zone)
	for i := 0; i < len(r.to.Checks) && err == nil; i++ {
		var holds coltype.Value
		if name := r.to.Checks[i].Name; r.checks[name] != nil {
			if holds, err = sql.EvaluateCondition(r.ctx, r.checks[name], values); sql.IsFalse(holds) {
				err = sqlerr.New(sqlerr.CheckViolated, "Check constraint '%s' is violated.", name)
			}
		}
	}
	return err
}

// changesValues reports whether a column that was there may now hold other values, or compare them otherwise.
func (w *work) changesValues(at int) bool {
	column := &w.to.Columns[at]
	was := w.from.ColumnWithID(column.ID)
	return was >= 0 && (!w.toRows.Types[at].Widens(w.fromRows.Types[was]) || column.Generated != nil && !reflect.DeepEqual(column.Generated, w.from.Columns[was].Generated))
}

func (a *Access) checkNotInForeignKey(ctx *sql.Context, def *schema.Table, column string) error {
	s, err := a.Schema(ctx)
	if checks, _ := ctx.GetSessionVariable(ctx, "foreign_key_checks"); err != nil || checks == int8(0) {
		return err
	}
	has := func(database, table string, columns []string) bool {
		return strings.EqualFold(database+"."+table, def.FullName()) && slices.ContainsFunc(columns, func(name string) bool { return strings.EqualFold(name, column) })
	}
	for key := range schema.All[*schema.ForeignKey](s) {
		if has(key.Database, key.Table, key.Columns) || has(key.ParentDatabase, key.ParentTable, key.ParentColumns) {
			return sqlerr.New(incompatibleKeyColumns, "Column '%s' cannot change so, as foreign key constraint '%s' has it: drop that first", column, key.Name)
		}
	}
	return nil
}

const incompatibleKeyColumns sqlerr.Code = 3780

// number gives a row the next value of the sequence, or moves that past the one that it has.
func (r *rebuilder) number(row []byte) ([]byte, error) {
	rows := r.toRows
	if cell := rows.Layout.Field(r.numbers).Cell(row); !cell.Null && (cell.Bits != 0 || sql.LoadSqlMode(r.ctx).ModeEnabled(sql.NoAutoValueOnZero)) {
		return row, r.sequence.Given(r.ctx, autoValue(r.to, rows, row))
	}
	r.cells = r.cells[:0]
	for at := range rows.Types {
		r.cells = append(r.cells, rows.Layout.Field(at).Cell(row))
	}
	next, err := r.sequence.Take(r.ctx)
	var value coltype.Value
	if err == nil {
		r.sequence.Settle(next, true)
		value, err = rows.Types[r.numbers].Convert(r.ctx, next)
	}
	if err == nil {
		r.cells[r.numbers], err = rows.Types[r.numbers].Cell(r.ctx, value, nil)
	}
	r.numbered = rows.Layout.Encode(r.numbered, r.cells)
	return r.numbered, err
}

// checkCharacters fails if a row has text that its column's character set lacks.
func checkCharacters(rows *schema.Rows, row []byte) error {
	for i, t := range rows.Types {
		text, ok := t.SQL.(sql.StringType)
		if !ok || t.Class != coltype.Text {
			continue
		}
		value := rows.Layout.Field(i).Cell(row).Bytes()
		if _, fits := text.CharacterSet().Encoder().Encode(bytes.Clone(value)); !fits {
			return sqlerr.New(sqlerr.IncorrectValue, "Incorrect string value: '%.64s' cannot be written in %s", value, text.CharacterSet())
		}
	}
	return nil
}
