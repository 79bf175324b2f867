package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Assigner returns an expression that reads a row of one value, and gives that as a column of another type is to have it.
type Assigner func(ctx *sql.Context, from, to sql.Type) (sql.Expression, error)

// upgrader takes rows through each ALTER TABLE since they were written, to the columns that their table has now.
type upgrader struct {
	access  *Access
	history *schema.Table // knows the layouts
	def     *schema.Table
	rows    *schema.Rows
	steps   map[uint32]*upgradeStep // by the layout that they leave
	// fillsDefaults has an added column with no initial value get its default, as in a rebuild, and not NULL.
	fillsDefaults bool
	rowNumber     int64 // for errors
}

func (a *Access) newUpgrader(history, def *schema.Table, rows *schema.Rows) *upgrader {
	return &upgrader{access: a, history: history, def: def, rows: rows, steps: map[uint32]*upgradeStep{}}
}

// upgradeStep is one ALTER TABLE.
type upgradeStep struct {
	*upgrader
	from, to         *schema.Table
	fromRows, toRows *schema.Rows
	zone             *wallclock.Zone  // of its session
	sources          []int            // for each column, its place before, or -1
	retyped          []sql.Expression // for each column, its Assigner's, or nil
	initial          []codec.Cell     // of the columns that it added
	// computed has the defaults of those, where they are needed, and in the last step the generated columns.
	computed generator
	cells    []codec.Cell
	row      []byte
}

// upgrade returns a checked row in the present layout, which is valid until the next call, or nil for nil.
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
	s := &upgradeStep{upgrader: u, to: u.def, toRows: u.rows, zone: u.access.Zone}
	if s.from, s.fromRows, err = u.history.RowsOfLayout(number); err != nil {
		return nil, err
	}
	if number+1 < u.def.Layout {
		s.to, s.toRows, err = u.history.RowsOfLayout(number + 1)
	} else { // also for a row that is newer than the statement
		s.computed, err = u.access.newGenerator(ctx, u.def, u.rows)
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
		s.retyped = make([]sql.Expression, len(s.to.Columns))
	}
	for at := 0; err == nil && at < len(s.to.Columns); at++ {
		err = s.planColumn(ctx, at)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *upgradeStep) planColumn(ctx *sql.Context, at int) (err error) {
	column, t := &s.to.Columns[at], s.toRows.Types[at]
	was := s.from.ColumnWithID(column.ID)
	s.sources, s.initial = append(s.sources, was), append(s.initial, codec.Cell{Null: true})
	initial, hasInitial := s.history.InitialValueOf(column.ID)
	switch {
	case was >= 0 && column.Generated != nil && !t.Widens(s.fromRows.Types[was]):
		s.sources[at] = -1
	case was >= 0 && !t.Widens(s.fromRows.Types[was]):
		s.retyped[at], err = s.access.Assign(ctx, s.fromRows.Types[was].SQL, t.SQL)
	case was >= 0 || column.Generated != nil || column.AutoIncrement:
	case hasInitial:
		var own *coltype.Type
		if own, err = initial.Type.Type(); err == nil {
			s.retyped[at], err = s.access.Assign(ctx, own.SQL, t.SQL)
		}
		if err == nil {
			s.initial[at], err = s.retype(ctx, initial.Cell(), own, at)
		}
	case s.fillsDefaults && (column.Default != nil || !column.Nullable):
		if s.computed == nil {
			s.computed = make(generator, len(s.to.Columns))
		}
		s.computed[at], err = s.access.defaultOf(ctx, s.to, s.toRows, at)
	}
	return err
}

func (s *upgradeStep) apply(ctx *sql.Context, row []byte) (_ []byte, err error) {
	if err := s.fromRows.Layout.Check(row); err != nil {
		return nil, err
	}
	s.cells = append(s.cells[:0], s.initial...)
	for at, was := range s.sources {
		if was < 0 {
			continue
		}
		cell, from := s.fromRows.Layout.Field(was).Cell(row), s.fromRows.Types[was]
		if s.retyped[at] == nil {
			s.cells[at] = s.toRows.Types[at].Widened(cell, from)
		} else if s.cells[at], err = s.retype(ctx, cell, from, at); err != nil {
			return nil, err
		}
	}
	if s.row = s.toRows.Layout.Encode(s.row, s.cells); s.computed == nil {
		return s.row, nil
	}
	values, err := s.toRows.Values(ctx, s.row, nil, s.zone)
	if err == nil {
		err = s.computed.fill(ctx, s.toRows, values)
	}
	for at := 0; at < len(values) && err == nil; at++ {
		if s.computed[at] != nil {
			s.cells[at], err = s.toRows.Types[at].Cell(ctx, values[at], s.zone)
		}
	}
	return s.toRows.Layout.Encode(nil, s.cells), err // the values may share the bytes of row
}

// retype converts a cell for a column, as an INSERT in strict mode would.
func (s *upgradeStep) retype(ctx *sql.Context, cell codec.Cell, from *coltype.Type, at int) (codec.Cell, error) {
	to, name := s.toRows.Types[at], s.to.Columns[at].Name
	if cell.Null || cell.Bits == 0 && types.IsEnum(from.SQL) && types.IsEnum(to.SQL) { // which stands for a value that did not fit
		return cell, nil
	}
	value, err := from.Value(ctx, cell, s.zone)
	if err == nil {
		value, err = s.retyped[at].Eval(ctx, sql.Row{value})
	}
	if err != nil {
		return cell, err
	}
	converted, err := to.Convert(ctx, value)
	if err != nil && coltype.HasMembers(to.SQL) {
		err = sqlerr.New(sqlerr.DataTruncated, "Data truncated for column '%s' at row %d", name, s.rowNumber)
	} else if err != nil { // again, to say where
		converted, _, err = coltype.Strict(to.SQL).Convert(ctx.WithContext(context.WithValue(context.WithValue(ctx.Context, types.ColumnNameKey, name), types.RowNumberKey, s.rowNumber)), value)
	}
	if err != nil {
		return cell, err
	}
	return to.Cell(ctx, converted, s.zone)
}

// noteUpgrade records the zone in which old becomes def, and what the columns that it adds hold in the rows that were there.
// One whose default differs from row to row has no such value.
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
		case constant != nil && constant.Resolved() && isSameForAllRows(ctx, constant.Expr):
			value, err = constant.Eval(ctx, nil)
		case constant == nil && !column.Nullable && types.IsEnum(t.SQL):
			value = uint16(1)
		case constant == nil && !column.Nullable && types.IsJSON(t.SQL):
			value = "null"
		case constant == nil && !column.Nullable:
			value = t.SQL.Zero()
		}
		if value != nil && err == nil {
			value, err = t.Convert(ctx, value)
		}
		if value == nil || err != nil { // a default that does not fit fails with the first row
			continue
		}
		if cell, err := t.Cell(ctx, value, a.Zone); err == nil {
			def.InitialValues = append(def.InitialValues, schema.InitialValue{Column: column.ID, Type: column.Type, Bits: cell.Bits, Bytes: cell.Bytes()})
		}
	}
	return nil
}

// isSameForAllRows knows only the commonest functions. The time is that of the statement.
func isSameForAllRows(ctx *sql.Context, e sql.Expression) bool {
	return !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		call, isCall := e.(sql.FunctionExpression)
		_, isColumn := e.(*expression.GetField)
		return isColumn || isCall && !slices.Contains([]string{"now", "current_timestamp", "curdate", "current_date", "json_array", "json_object"}, strings.ToLower(call.FunctionName()))
	})
}
