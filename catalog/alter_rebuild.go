package catalog

import (
	"bytes"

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
	recodes  bool // some text has another character set
	cells    []codec.Cell
	numbered []byte
}

func (a *Access) newRebuilder(ctx *sql.Context, w *work, def *schema.Table, rows *schema.Rows) func(row []byte) ([]byte, error) {
	r := &rebuilder{work: w, ctx: ctx, upgrader: a.newUpgrader(def, def, rows), sequence: a.BlockOf(def)}
	r.upgrader.fillsDefaults = true
	for _, column := range def.Columns {
		was := w.from.ColumnWithID(column.ID)
		r.recodes = r.recodes || was >= 0 && column.Type.Collation != w.from.Columns[was].Type.Collation
	}
	return r.convert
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
	return row, err
}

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
		value := rows.Layout.Field(i).Cell(row).Bytes
		if _, fits := text.CharacterSet().Encoder().Encode(bytes.Clone(value)); !fits {
			return sqlerr.New(sqlerr.IncorrectValue, "Incorrect string value: '%.64s' cannot be written in %s", value, text.CharacterSet())
		}
	}
	return nil
}
