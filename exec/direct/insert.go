package direct

import (
	"errors"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
)

// Insertion stores rows of which some columns are given.
type Insertion struct {
	given    []int   // the columns
	defaults sql.Row // a whole row
	counted  int     // the AUTO_INCREMENT column, or -1
}

func (c *compiler) insertion(tree *ast.Insert) bool {
	values, ok := tree.Rows.(*ast.AliasedValues)
	if !ok || len(values.Values) != 1 || !values.As.IsEmpty() || tree.Action != ast.InsertStr || tree.Ignore != "" ||
		tree.With != nil || tree.OnDup != nil || tree.Partitions != nil || tree.Returning != nil || !c.named(tree.Table) || !c.isPlain() {
		return false
	}
	in := &Insertion{counted: -1}
	for i, column := range c.def.Columns {
		if tree.Columns == nil {
			in.given = append(in.given, i)
		}
		if column.AutoIncrement {
			in.counted = i
		}
	}
	for _, name := range tree.Columns {
		in.given = append(in.given, c.def.ColumnNamed(name.String()))
	}
	if len(in.given) != len(values.Values[0]) || in.counted >= 0 && (c.classOf(in.counted) != coltype.Integer || sql.LoadSqlMode(c.ctx).ModeEnabled(sql.NoAutoValueOnZero)) {
		return false
	}
	for i, column := range in.given {
		if column < 0 || c.constant(values.Values[0][i], c.classOf(column)) < 0 {
			return false
		}
	}
	c.operation = in
	return true
}

// Learn takes what the plan needs from the engine's, whose names are resolved, and reports whether it can still be used.
func (p *Plan) Learn(ctx *sql.Context, bound sql.Node) bool {
	in, inserts := p.operation.(*Insertion)
	if !inserts {
		return true
	}
	insert, ok := bound.(*plan.InsertInto)
	if !ok {
		return false
	}
	rows, err := p.def.Rows()
	in.defaults = make(sql.Row, len(p.def.Columns))
	for i, column := range insert.Destination.Schema(ctx) {
		switch {
		case err != nil, i == in.counted, slices.Contains(in.given, i):
		case column.Default == nil && column.Nullable:
		case column.Default == nil || !isConstant(column.Default):
			return false
		default:
			if in.defaults[i], err = column.Default.Eval(ctx, nil); err == nil {
				in.defaults[i], err = convert(ctx, rows.Types[i], in.defaults[i])
			}
		}
	}
	return err == nil
}

// isConstant leaves out times, as CURRENT_TIMESTAMP counts as a literal, and a TIMESTAMP's reading depends on the zone.
func isConstant(value *sql.ColumnDefaultValue) bool {
	_, ok := value.Expr.(*expression.Literal)
	return ok && value.Resolved() && (types.IsNumber(value.OutType) || types.IsTextOnly(value.OutType))
}

// Insertion returns the plan's operation if it is an INSERT, and else nil.
func (p *Plan) Insertion() *Insertion {
	in, _ := p.operation.(*Insertion)
	return in
}

func (in *Insertion) run(ctx *sql.Context, table *catalog.Table, values Values) (Result, error) {
	columns, types := table.Definition().Columns, table.Rows().Types
	converted := make([]coltype.Value, len(values.Constants))
	for i := range converted {
		column := in.given[i%len(in.given)]
		value, ok := values.at(i, types[column].Class)
		if !ok || value == nil && !columns[column].Nullable && column != in.counted {
			return Result{}, ErrDeclined
		}
		var err error
		if converted[i], err = convert(ctx, types[column], value); err != nil {
			return Result{}, ErrDeclined
		}
	}
	if ctx.WarningCount() > 0 { // the general path says where it arose
		return Result{}, ErrDeclined
	}
	table.ExpectRows(ctx, len(converted)/len(in.given))
	ok, err := in.Store(ctx, table, func() (given []coltype.Value, _ error) {
		if len(converted) == 0 {
			return nil, io.EOF
		}
		given, converted = converted[:len(in.given)], converted[len(in.given):]
		return given, nil
	})
	return Result{OK: ok}, err
}

// Store inserts the rows that next gives until io.EOF. Their values must have their columns' types.
func (in *Insertion) Store(ctx *sql.Context, table *catalog.Table, next func() ([]coltype.Value, error)) (result types.OkResult, err error) {
	inserter, row, columns := table.Inserter(ctx), in.defaults.Copy(), table.Definition().Columns
	var firstCounted uint64
	for {
		given, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return result, err
		}
		if result.RowsAffected%64 == 0 && ctx.Err() != nil {
			return result, ctx.Err()
		}
		if in.counted >= 0 {
			row[in.counted] = nil
		}
		for i, column := range in.given {
			if row[column] = given[i]; given[i] == nil && !columns[column].Nullable && column != in.counted {
				return result, sql.ErrInsertIntoNonNullableProvidedNull.New(columns[column].Name)
			}
		}
		if in.counted >= 0 {
			id, counted, err := in.count(ctx, table, row)
			if err != nil {
				return result, err
			}
			if result.RowsAffected == 0 {
				result.InsertID = id
			}
			if counted && firstCounted == 0 {
				firstCounted = id
			}
		}
		if err := inserter.Insert(ctx, row); err != nil {
			return result, err
		}
		result.RowsAffected++
	}
	if firstCounted != 0 {
		result.InsertID = firstCounted
		ctx.GetLastQueryInfo().LastInsertId.Store(int64(firstCounted))
	}
	return result, inserter.Close(ctx)
}

// count gives a row the next AUTO_INCREMENT value, unless it has one of its own.
func (in *Insertion) count(ctx *sql.Context, table *catalog.Table, row sql.Row) (id uint64, counted bool, err error) {
	t := table.Rows().Types[in.counted]
	cell, err := t.Cell(ctx, row[in.counted], nil)
	switch {
	case err != nil || t.Form.IsSigned() && int64(cell.Bits) < 0:
		return cell.Bits, false, err
	case !cell.Null && cell.Bits != 0:
		id, err = table.GetNextAutoIncrementValue(ctx, row[in.counted])
		return id, false, err
	}
	if id, err = table.GetNextAutoIncrementValue(ctx, nil); err != nil {
		return 0, false, err
	}
	if row[in.counted], err = t.Convert(ctx, id); err == nil {
		return id, true, nil
	}
	// Past the greatest value, MySQL tries that again.
	if row[in.counted], _, err = t.SQL.Convert(ctx, id); err == nil {
		cell, err = t.Cell(ctx, row[in.counted], nil)
	}
	return cell.Bits, true, err
}
