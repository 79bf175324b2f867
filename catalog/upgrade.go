package catalog

import (
	"reflect"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// upgrader takes rows from a table's history through each ALTER TABLE since, to the columns that it has now.
type upgrader struct {
	access  *Access
	history *schema.Table // knows the layouts
	def     *schema.Table
	rows    *schema.Rows
	steps   map[uint32]*upgradeStep // by the layout that they leave
}

// upgradeStep is one ALTER TABLE.
type upgradeStep struct {
	from, to         *schema.Table
	fromRows, toRows *schema.Rows
	zone             *wallclock.Zone // of its session
	initial          sql.Row         // what the columns that it added got
	generator        generator       // in the last step
}

// upgrade returns a checked row in the present layout, or nil for nil.
func (u *upgrader) upgrade(ctx *sql.Context, row []byte) ([]byte, error) {
	for row != nil {
		number, err := codec.LayoutNumber(row)
		if err != nil {
			return nil, err
		}
		if number == u.def.Layout {
			return row, u.rows.Layout.Check(row)
		}
		if u.steps[number] == nil {
			if u.steps[number], err = u.stepFrom(ctx, number); err != nil {
				return nil, err
			}
		}
		if row, err = u.steps[number].apply(ctx, row); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (u *upgrader) stepFrom(ctx *sql.Context, number uint32) (_ *upgradeStep, err error) {
	s := &upgradeStep{to: u.def, toRows: u.rows, zone: u.access.Zone}
	if s.from, s.fromRows, err = u.history.RowsOfLayout(number); err != nil {
		return nil, err
	}
	if number+1 < u.def.Layout {
		s.to, s.toRows, err = u.history.RowsOfLayout(number + 1)
	} else { // also for a row that is newer than the statement
		s.generator, err = u.access.newGenerator(ctx, u.def, u.rows)
	}
	for _, earlier := range u.history.EarlierLayouts {
		if earlier.Number == number && earlier.Zone != "" && err == nil {
			var location *time.Location
			if location, err = calendar.LoadZone(earlier.Zone); err == nil {
				s.zone = wallclock.NewZone(location)
			}
		}
	}
	if err == nil {
		s.initial, err = s.initialValues(ctx, u.history.InitialValues)
	}
	return s, err
}

func (s *upgradeStep) apply(ctx *sql.Context, row []byte) ([]byte, error) {
	if err := s.fromRows.Layout.Check(row); err != nil {
		return nil, err
	}
	values, err := s.values(ctx, row)
	cells := make([]codec.Cell, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		column := s.to.Columns[i]
		at := s.from.ColumnWithID(column.ID)
		if at >= 0 && column.Generated == nil && reflect.DeepEqual(column.Type, s.from.Columns[at].Type) {
			cells[i] = s.fromRows.Layout.Field(at).Cell(row)
		} else {
			cells[i], err = s.toRows.Types[i].Cell(ctx, values[i], s.zone)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.toRows.Layout.Encode(nil, cells), nil
}

func (s *upgradeStep) values(ctx *sql.Context, row []byte) (sql.Row, error) {
	old, err := s.fromRows.Values(ctx, row, nil, s.zone)
	values := s.initial.Copy()
	for i := 0; i < len(values) && err == nil; i++ {
		switch at := s.from.ColumnWithID(s.to.Columns[i].ID); {
		case at < 0:
		case old[at] == nil || reflect.DeepEqual(s.to.Columns[i].Type, s.from.Columns[at].Type):
			values[i] = old[at]
		default:
			values[i], err = retype(ctx, old[at], s.fromRows.Types[at], s.toRows.Types[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return values, s.generator.fill(ctx, s.toRows, values)
}

func retype(ctx *sql.Context, value coltype.Value, from, to *coltype.Type) (coltype.Value, error) {
	if coltype.HasMembers(to.SQL) || types.IsText(to.SQL) {
		shown, err := from.SQL.SQL(ctx, nil, value)
		if err != nil {
			return nil, err
		}
		value = shown.ToString()
	}
	return to.Convert(ctx, value)
}

func (s *upgradeStep) initialValues(ctx *sql.Context, all []schema.InitialValue) (sql.Row, error) {
	values := make(sql.Row, len(s.to.Columns))
	for _, initial := range all {
		at := s.to.ColumnWithID(initial.Column)
		if at < 0 || s.from.ColumnWithID(initial.Column) >= 0 {
			continue
		}
		t, err := initial.Type.Type()
		if err == nil {
			values[at], err = t.Value(ctx, initial.Cell(), s.zone)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// noteUpgrade records the zone in which old becomes def, and what the columns that it adds hold in the rows that were there.
// One whose default differs from row to row, or from time to time, has no such value.
func (a *Access) noteUpgrade(ctx *sql.Context, old, def *schema.Table, columns sql.Schema) error {
	def.EarlierLayouts[len(def.EarlierLayouts)-1].Zone = a.Zone.Location().String()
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
