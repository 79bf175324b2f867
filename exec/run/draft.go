package run

import (
	"cmp"
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// draft is a row that is being made or changed.
type draft struct {
	cells []codec.Cell
	given []bool // the columns that the statement has set
	row   []byte // once it is encoded
}

func (d *draft) clear(columns int) {
	if d.cells == nil {
		d.cells, d.given = make([]codec.Cell, columns), make([]bool, columns)
	}
	for i := range d.cells {
		d.cells[i], d.given[i] = codec.Cell{Null: true}, false
	}
}

// read makes the draft a stored row, whose bytes it shares.
func (d *draft) read(e *editor, row []byte) {
	d.clear(len(e.rows.Types))
	for i := range d.cells {
		d.cells[i] = e.rows.Layout.Field(i).Cell(row)
	}
}

func (e *editor) values(d *draft) (_ sql.Row, err error) {
	values := make(sql.Row, len(d.cells))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = e.rows.Types[i].Value(e.ctx, d.cells[i], e.zone)
	}
	return values, err
}

// load puts a draft in the registers of some columns.
func (e *editor) load(columns []*plan.Column, d *draft) (err error) {
	for i := 0; i < len(columns) && err == nil; i++ {
		e.registers[columns[i].ID], err = e.rows.Types[i].Value(e.ctx, d.cells[i], e.zone)
	}
	return err
}

// set gives a column a value, and returns that as the column has it.
func (e *editor) set(d *draft, at int, value vector.Value) (converted vector.Value, err error) {
	t := e.rows.Types[at]
	if t.Class == coltype.Local || t.Class == coltype.Instant {
		return e.setTime(d, at, value)
	}
	if value != nil {
		if converted, err = t.Convert(e.ctx, value); err != nil {
			converted, err = e.convertAgain(at, value)
		}
	}
	if err == nil {
		d.cells[at], err = t.Cell(e.ctx, converted, e.zone)
	}
	return converted, err
}

// lastTime is the last time that was stored without trouble. Readings of many series come with the same.
type lastTime struct {
	at               int
	given, converted vector.Value
	cell             codec.Cell
}

func (e *editor) setTime(d *draft, at int, value vector.Value) (converted vector.Value, err error) {
	t, last := e.rows.Types[at], &e.lastTime
	_, isText := value.(string)
	_, isTime := value.(time.Time)
	switch {
	case value == nil:
	case last.at == at && (isText || isTime) && last.given == value:
		d.cells[at] = last.cell
		return last.converted, nil
	default:
		if converted, err = t.Convert(e.ctx, value); err != nil {
			isText, isTime = false, false
			converted, err = e.convertAgain(at, value)
		}
	}
	if err == nil {
		d.cells[at], err = t.Cell(e.ctx, converted, e.zone)
	}
	if err == nil && (isText || isTime) {
		*last = lastTime{at, value, converted, d.cells[at]}
	}
	return converted, err
}

// convertAgain says where a value that does not fit is, or gives the nearest one that does if the statement allows that.
func (e *editor) convertAgain(at int, value vector.Value) (vector.Value, error) {
	t, name := e.rows.Types[at].SQL, e.rules.Columns[at].Name
	ctx := e.ctx.WithContext(context.WithValue(context.WithValue(e.ctx.Context, types.ColumnNameKey, name), types.RowNumberKey, int64(e.Found)))
	if !e.Write.Ignore && e.sqlMode().Strict() {
		converted, _, err := coltype.Strict(t).Convert(ctx, value)
		if err != nil && coltype.HasMembers(t) {
			err = sqlerr.New(sqlerr.DataTruncated, "Data truncated for column '%s' at row %d", name, e.Found)
		}
		return converted, err
	}
	converted, _, err := coltype.Lenient(t).Convert(ctx, value)
	return converted, err
}

// zero gives a column the value that it has for want of any other.
func (e *editor) zero(d *draft, at int) (err error) {
	t := e.rows.Types[at]
	switch d.cells[at] = (codec.Cell{}); {
	case types.IsTime(t.SQL):
		d.cells[at], err = t.Cell(e.ctx, types.ZeroTime, e.zone)
	case types.IsText(t.SQL):
		_, err = e.set(d, at, "")
	case types.IsJSON(t.SQL):
		_, err = e.set(d, at, "null")
	case t.Form == codec.Bytes:
		_, err = e.set(d, at, t.SQL.Zero())
	}
	return err
}

// apply sets a column by one of the table's own expressions.
func (e *editor) apply(d *draft, at int, rule sql.Expression) (err error) {
	var row sql.Row
	if _, isLiteral := rule.(*expression.Literal); !isLiteral {
		if row, err = e.values(d); err != nil {
			return err
		}
	}
	value, err := rule.Eval(e.ctx, row)
	if err == nil {
		_, err = e.set(d, at, value)
	}
	return err
}

// setDefault leaves a column that has none NULL, and not given.
func (e *editor) setDefault(d *draft, at int) error {
	c := &e.rules.Columns[at]
	switch d.cells[at], d.given[at] = (codec.Cell{Null: true}), false; {
	case e.rules.Defaults[at] != nil:
		d.given[at] = true
		return e.apply(d, at, e.rules.Defaults[at])
	case !c.Nullable && types.IsEnum(e.rows.Types[at].SQL):
		d.cells[at] = codec.Cell{Bits: 1}
	}
	return nil
}

// generate goes in order, as a generated column may use those before it.
func (e *editor) generate(d *draft) (err error) {
	var row sql.Row
	for at, rule := range e.rules.Generated {
		if rule == nil {
			continue
		}
		if row == nil {
			row, err = e.values(d)
		}
		if err == nil {
			row[at], err = rule.Eval(e.ctx, row)
		}
		if d.given[at] = true; err == nil {
			row[at], err = e.set(d, at, row[at])
		}
	}
	return err
}

// complete computes the generated columns, from the others as they will be stored, and encodes the row.
func (e *editor) complete(d *draft) error {
	err := e.fillNulls(d, false)
	if err == nil && e.generates {
		if err = e.generate(d); err == nil {
			err = e.fillNulls(d, true)
		}
	}
	if err == nil {
		d.row = e.rows.Layout.Encode(d.row, d.cells)
	}
	return err
}

// fillNulls refuses a NULL where there may be none, or puts something in its place: in the generated columns, or in the others.
func (e *editor) fillNulls(d *draft, generated bool) error {
	for at := range d.cells {
		c := &e.rules.Columns[at]
		if !d.cells[at].Null || c.Nullable || (e.rules.Generated[at] != nil) != generated {
			continue
		}
		failure := sqlerr.New(sqlerr.NullNotAllowed, "Column '%s' cannot be null", c.Name)
		if !d.given[at] {
			failure = sqlerr.New(sqlerr.NoDefault, "Field '%s' doesn't have a default value", c.Name)
		}
		if !e.Write.Ignore && (e.sqlMode().Strict() || d.given[at] && e.isAlone) || types.IsGeometry(e.rows.Types[at].SQL) {
			return failure
		}
		e.ctx.Warn(int(failure.Code), "%s", failure.Message)
		if err := e.zero(d, at); err != nil {
			return err
		}
	}
	return nil
}

const viewCheckFailed sqlerr.Code = 1369

// check tries the constraints that need only the row.
func (e *editor) check(d *draft) error {
	if len(e.Within) > 0 {
		if err := e.load(e.Columns, d); err != nil {
			return err
		}
		if holds, _, err := function.Truth(e.ctx, function.And(e.Within...), e.registers); !holds {
			return cmp.Or[error](err, refusal{sqlerr.New(viewCheckFailed, "CHECK OPTION failed '%s'", e.View)})
		}
	}
	if len(e.rules.Checks) == 0 {
		return nil
	}
	row, err := e.values(d)
	for i := 0; i < len(e.rules.Checks) && err == nil; i++ {
		var holds, known bool
		if holds, known, err = function.Truth(e.ctx, e.rules.Checks[i].Condition, row); known && !holds {
			err = refusal{sqlerr.New(sqlerr.CheckViolated, "Check constraint '%s' is violated.", e.rules.Checks[i].Name)}
		}
	}
	return err
}

// setDefaults sets the columns that are not given. Literals come first, as an expression may read those of later columns.
func (e *editor) setDefaults(d *draft) (err error) {
	for _, literals := range [...]bool{true, false} {
		for at := 0; at < len(d.cells) && err == nil; at++ {
			if _, isLiteral := e.rules.Defaults[at].(*expression.Literal); !d.given[at] && isLiteral == literals {
				err = e.setDefault(d, at)
			}
		}
	}
	return err
}
