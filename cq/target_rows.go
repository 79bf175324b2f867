package cq

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"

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
)

// targetRows reads and writes the columns of the target that a query fills, the stamp first.
type targetRows struct {
	table       *catalog.Table
	name        timedTable
	columns     []targetColumn
	hasIdentity bool // the stamp and the keys tell the rows apart
	zone        *wallclock.Zone
	cells       []codec.Cell // of the row last looked at
	buffer      []byte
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
	if t.hasIdentity = w.body.Aggregates; !t.hasIdentity {
		t.takeUniqueKey()
	}
	t.cells = make([]codec.Cell, len(t.columns))
	return t, nil
}

// takeUniqueKey makes a copy's keys those of an index, if the query fills all of one.
func (t *targetRows) takeUniqueKey() {
	for _, index := range uniqueKeys(t.table.Definition()) {
		var keys []*targetColumn
		for i, c := range t.columns {
			if slices.ContainsFunc(index.Columns, func(part schema.KeyColumn) bool { return part.ID == c.id }) && !t.table.Definition().Columns[c.at].Nullable {
				keys = append(keys, &t.columns[i])
			}
		}
		if t.hasIdentity = len(keys) == len(index.Columns); t.hasIdentity {
			for _, c := range keys {
				c.isKey = true
			}
			return
		}
	}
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
		if c.isKey && c.Class == coltype.Integer { // the same once the column is widened
			t.buffer = appendCell(t.buffer, t.cells[i])
		} else if c.isKey {
			t.buffer = c.AppendKey(t.buffer, t.cells[i])
		}
	}
	return string(t.buffer)
}

func (t *targetRows) identity() placedGroup { return placedGroup{t.stamp(), t.group()} }

func appendCell(to []byte, cell codec.Cell) []byte {
	if cell.Null {
		return append(to, 0)
	}
	return append(binary.AppendUvarint(binary.BigEndian.AppendUint64(append(to, 1), cell.Bits), uint64(len(cell.Bytes()))), cell.Bytes()...)
}
