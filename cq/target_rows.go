package cq

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// targetRows reads and writes the columns of the target that a query fills, the stamp first.
type targetRows struct {
	table   *catalog.Table
	name    timedTable
	columns []targetColumn
	zone    *wallclock.Zone
	cells   []codec.Cell // of the row last looked at
	buffer  []byte
}

type targetColumn struct {
	*coltype.Type
	field  *codec.Field
	id     schema.ColumnID
	at     int // in the table
	name   string
	result int // the column of the body's result that it takes
	isKey  bool
}

func (w *writer) openTarget() (*targetRows, error) {
	table, _, err := w.open(w.Target)
	if err != nil {
		return nil, err
	}
	t, def, rows := &targetRows{table: table, name: w.Target, zone: w.st.Session().Zone()}, table.Definition(), table.Rows()
	for i, name := range slices.Concat([]string{w.Target.Time.Name}, w.Columns) {
		at := def.ColumnNamed(name)
		switch {
		case name == "":
		case at < 0:
			return nil, sql.ErrTableColumnNotFound.New(w.Target.String(), name)
		default:
			isKey := i > 0 && w.body.Aggregates && w.body.Items[i-1].Key
			t.columns = append(t.columns, targetColumn{rows.Types[at], rows.Layout.Field(at), def.Columns[at].ID, at, name, i, isKey})
		}
	}
	t.cells = make([]codec.Cell, len(t.columns))
	return t, nil
}

// convert makes a result's rows what an INSERT in strict mode would store.
func (t *targetRows) convert(ctx *sql.Context, result *exec.Collector) (err error) {
	assigned := make([]sql.Expression, len(t.columns))
	for i := 0; i < len(assigned) && err == nil; i++ {
		c := t.columns[i]
		assigned[i], err = function.AsAssigned(ctx, expression.NewGetField(c.result, result.Schema[c.result].Type, "", true), c.SQL)
	}
	for n := 0; n < len(result.Rows) && err == nil; n++ {
		row := result.Rows[n]
		for i := 0; i < len(assigned) && err == nil; i++ { // in place, as no column takes one before it
			if row[i], err = assigned[i].Eval(ctx, row); err == nil {
				row[i], err = t.hold(ctx, i, row[i])
			}
		}
		result.Rows[n], err = row[:len(assigned)], cmp.Or(err, context.Cause(ctx))
	}
	return err
}

// hold returns a value as a column holds it.
func (t *targetRows) hold(ctx *sql.Context, column int, value coltype.Value) (coltype.Value, error) {
	if value == nil {
		return nil, nil
	}
	converted, err := t.columns[column].Convert(ctx, value)
	if err != nil {
		failure := engineerr.Explain(err)
		return nil, sqlerr.New(failure.Code, "Column %s of %s, a %s, cannot hold what was computed: %.200s", t.columns[column].name, t.name, t.columns[column].SQL, failure.Message)
	}
	return converted, nil
}

// lookAtValues and lookAtStored set the cells.
func (t *targetRows) lookAtValues(ctx *sql.Context, values sql.Row) (err error) {
	for i := 0; i < len(t.cells) && err == nil; i++ {
		t.cells[i], err = t.columns[i].Cell(ctx, values[i], t.zone)
	}
	return err
}

func (t *targetRows) lookAtStored(row []byte) {
	for i, c := range t.columns {
		t.cells[i] = c.field.Cell(row)
	}
}

func (t *targetRows) values(ctx *sql.Context) (values sql.Row, err error) {
	values = make(sql.Row, len(t.cells))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = t.columns[i].Value(ctx, t.cells[i], t.zone)
	}
	return values, err
}

func (t *targetRows) stamp() int64 { return int64(t.cells[0].Bits) }

// fingerprint stands for all the values of a row.
type fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (t *targetRows) fingerprint() fingerprint {
	t.buffer = t.buffer[:0]
	for _, cell := range t.cells {
		t.buffer = appendCell(t.buffer, cell)
	}
	return fingerprint{maphash.Bytes(seeds[0], t.buffer), maphash.Bytes(seeds[1], t.buffer)}
}

// group returns bytes that are the same for rows whose keys compare equal. Their hash reaches disk.
func (t *targetRows) group() string {
	t.buffer = t.buffer[:0]
	for i, c := range t.columns {
		if c.isKey {
			t.buffer = c.AppendKey(t.buffer, t.cells[i])
		}
	}
	return string(t.buffer)
}

func appendCell(to []byte, cell codec.Cell) []byte {
	if cell.Null {
		return append(to, 0)
	}
	return append(binary.AppendUvarint(binary.BigEndian.AppendUint64(append(to, 1), cell.Bits), uint64(len(cell.Bytes))), cell.Bytes...)
}

func (t *targetRows) columnList() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = syntax.QuoteName(c.name)
	}
	return strings.Join(names, ", ")
}

func (t *targetRows) insert(st *exec.Statement, rows []sql.Row) error {
	const valuesPerInsert = 4000
	start, placeholders := fmt.Sprintf("INSERT INTO %s (%s) VALUES ", t.name.quoted(), t.columnList()), "(?"+strings.Repeat(",?", len(t.columns)-1)+")"
	for chunk := range slices.Chunk(rows, max(valuesPerInsert/len(t.columns), 1)) {
		args := make([]sql.Expression, 0, len(chunk)*len(t.columns))
		for _, row := range chunk {
			for i, value := range row {
				args = append(args, expression.NewLiteral(value, t.columns[i].SQL))
			}
		}
		if _, err := st.Query(start+placeholders+strings.Repeat(","+placeholders, len(chunk)-1), args...); err != nil {
			return err
		}
	}
	return nil
}

// canEdit reports whether the rows need nothing of the planner: no default, trigger, check or counter, and no error for a NULL.
func (t *targetRows) canEdit(ctx *sql.Context, rows []sql.Row) bool {
	def := t.table.Definition()
	if len(t.columns) < len(def.Columns) || !t.table.IsPlain(ctx) {
		return false
	}
	for i, c := range t.columns {
		if column := def.Columns[c.at]; column.AutoIncrement || !column.Nullable && slices.ContainsFunc(rows, func(row sql.Row) bool { return row[i] == nil }) {
			return false
		}
	}
	return true
}

// edit deletes some rows by their keys, and inserts others.
func (t *targetRows) edit(st *exec.Statement, gone, added []sql.Row) error {
	return st.Edit(func(st *exec.Statement) error {
		ctx, whole := st.Context(), make(sql.Row, len(t.columns))
		table, err := st.Catalog().TableOf(t.table.Definition())
		if err != nil {
			return err
		}
		each := func(rows []sql.Row, do func(*sql.Context, sql.Row) error) (err error) {
			for n := 0; n < len(rows) && err == nil; n++ {
				for i, c := range t.columns {
					whole[c.at] = rows[n][i]
				}
				err = cmp.Or(do(ctx, whole), context.Cause(ctx))
			}
			return err
		}
		deleter, inserter := table.Deleter(ctx), table.Inserter(ctx)
		if err = each(gone, deleter.Delete); err == nil {
			err = each(added, inserter.Insert)
		}
		return errors.Join(err, deleter.Close(ctx), inserter.Close(ctx))
	})
}
