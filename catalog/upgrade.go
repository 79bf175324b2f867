package catalog

import (
	"reflect"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/codec"
)

// upgrader gives rows from a table's history the columns that it has now, as ALTER TABLE would have.
type upgrader struct {
	access  *Access
	history *schema.Table // knows the layouts
	def     *schema.Table
	rows    *schema.Rows

	from      map[uint32]*earlierRows
	initial   sql.Row // what the rows that were there got when each column was added
	generator generator
}

type earlierRows struct {
	def  *schema.Table
	rows *schema.Rows
}

// upgrade returns a checked row in the present layout, or nil for nil.
func (u *upgrader) upgrade(ctx *sql.Context, row []byte) ([]byte, error) {
	if row == nil {
		return nil, nil
	}
	number, err := codec.LayoutNumber(row)
	if err != nil {
		return nil, err
	}
	if number == u.def.Layout {
		return row, u.rows.Layout.Check(row)
	}
	then, err := u.earlier(ctx, number)
	if err == nil {
		err = then.rows.Layout.Check(row)
	}
	if err != nil {
		return nil, err
	}
	values, err := u.values(ctx, then, row)
	if err != nil {
		return nil, err
	}
	cells := make([]codec.Cell, len(values))
	for i, column := range u.def.Columns {
		at := then.def.ColumnWithID(column.ID)
		if at >= 0 && column.Generated == nil && reflect.DeepEqual(column.Type, then.def.Columns[at].Type) {
			cells[i] = then.rows.Layout.Field(at).Cell(row)
		} else if cells[i], err = u.rows.Types[i].Cell(ctx, values[i], u.access.Zone); err != nil {
			return nil, err
		}
	}
	return u.rows.Layout.Encode(nil, cells), nil
}

func (u *upgrader) values(ctx *sql.Context, then *earlierRows, row []byte) (sql.Row, error) {
	old, err := then.rows.Values(ctx, row, nil, u.access.Zone)
	values := u.initial.Copy()
	for i := 0; i < len(values) && err == nil; i++ {
		at := then.def.ColumnWithID(u.def.Columns[i].ID)
		switch {
		case at < 0:
		case old[at] == nil || reflect.DeepEqual(u.def.Columns[i].Type, then.def.Columns[at].Type):
			values[i] = old[at]
		default:
			values[i], err = retype(ctx, old[at], then.rows.Types[at], u.rows.Types[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return values, u.generator.fill(ctx, u.rows, values)
}

func retype(ctx *sql.Context, value coltype.Value, from, to *coltype.Type) (coltype.Value, error) {
	isLabel := func(t *coltype.Type) bool { return types.IsEnum(t.SQL) || types.IsSet(t.SQL) }
	if isLabel(to) || types.IsText(to.SQL) {
		shown, err := from.SQL.SQL(ctx, nil, value)
		if err != nil {
			return nil, err
		}
		value = shown.ToString()
	}
	return to.Convert(ctx, value)
}

func (u *upgrader) earlier(ctx *sql.Context, number uint32) (_ *earlierRows, err error) {
	if u.from == nil {
		if u.initial, err = u.initialValues(ctx); err != nil {
			return nil, err
		}
		if u.generator, err = u.access.newGenerator(ctx, u.def, u.rows); err != nil {
			return nil, err
		}
		u.from = map[uint32]*earlierRows{}
	}
	if u.from[number] == nil {
		def, rows, err := u.history.RowsOfLayout(number)
		if err != nil {
			return nil, err
		}
		u.from[number] = &earlierRows{def, rows}
	}
	return u.from[number], nil
}

func (u *upgrader) initialValues(ctx *sql.Context) (_ sql.Row, err error) {
	values := make(sql.Row, len(u.def.Columns))
	for _, initial := range u.def.InitialValues {
		at := u.def.ColumnWithID(initial.Column)
		if at < 0 {
			continue
		}
		t, err := initial.Type.Type()
		if err == nil {
			values[at], err = t.Value(ctx, initial.Cell(), u.access.Zone)
		}
		if err == nil && !reflect.DeepEqual(initial.Type, u.def.Columns[at].Type) {
			values[at], err = retype(ctx, values[at], t, u.rows.Types[at])
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// noteInitialValues records what the columns that def adds to old hold in the rows that were there.
// One whose default differs from row to row, or from time to time, has no such value.
func (a *Access) noteInitialValues(ctx *sql.Context, old, def *schema.Table, columns sql.Schema) error {
	for i, column := range def.Columns {
		if old.ColumnWithID(column.ID) >= 0 || column.Generated != nil || column.AutoIncrement {
			continue
		}
		t, err := column.Type.Type()
		if err != nil {
			return err
		}
		var value coltype.Value
		switch constant := columns[i].Default; {
		case constant != nil && constant.Literal && constant.Resolved() && isConstant(constant.Expr):
			value, err = constant.Eval(ctx, nil)
		case constant == nil && !column.Nullable && types.IsEnum(t.SQL):
			value = uint16(1)
		case constant == nil && !column.Nullable && !types.IsTime(t.SQL):
			value = t.SQL.Zero()
		}
		if value == nil || err != nil { // a default that does not fit is for the engine to report
			continue
		}
		if cell, err := t.Cell(ctx, value, a.Zone); err == nil {
			def.InitialValues = append(def.InitialValues, schema.InitialValue{Column: column.ID, Type: column.Type, Bits: cell.Bits, Bytes: cell.Bytes})
		}
	}
	return nil
}

func isConstant(e sql.Expression) bool {
	_, isFunction := e.(sql.FunctionExpression)
	return !isFunction
}
