package direct

import (
	"bytes"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// change is a DELETE, or an UPDATE that sets columns outside the primary key to constants or adds constants to them.
type change struct {
	lookup
	assignments []assignment // nil for a DELETE
}

type assignment struct {
	column, constant int
	sign             int64 // of what is added; 0 to set
}

func (c *compiler) deletion(tree *ast.Delete) (ok bool) {
	if tree.With != nil || tree.Targets != nil || tree.Partitions != nil || tree.OrderBy != nil || tree.Limit != nil || tree.Returning != nil ||
		!c.from(tree.TableExprs) || !c.isPlain() {
		return false
	}
	return c.changeOf(tree.Where, nil)
}

func (c *compiler) update(tree *ast.Update) bool {
	if tree.With != nil || tree.Ignore != "" || tree.OrderBy != nil || tree.Limit != nil || tree.Returning != nil || !c.from(tree.TableExprs) || !c.isPlain() ||
		slices.ContainsFunc(c.def.Columns, func(column schema.Column) bool { return column.OnUpdate != nil }) {
		return false
	}
	var all []assignment
	for _, set := range tree.Exprs {
		a, value := assignment{column: c.column(set.Name)}, set.Expr
		if a.column < 0 || c.def.Columns[a.column].AutoIncrement || c.table.Schema(c.ctx)[a.column].PrimaryKey ||
			slices.ContainsFunc(all, func(other assignment) bool { return other.column == a.column }) {
			return false
		}
		t := c.table.Rows().Types[a.column]
		if sum, ok := value.(*ast.BinaryExpr); ok && c.column(sum.Left) == a.column && t.Class == coltype.Integer && t.Form.IsSigned() {
			if a.sign = map[string]int64{ast.PlusStr: 1, ast.MinusStr: -1}[sum.Operator]; a.sign != 0 {
				value = sum.Right
			}
		}
		if a.constant = c.constant(value, t.Class); a.constant < 0 {
			return false
		}
		all = append(all, a)
	}
	return c.changeOf(tree.Where, all)
}

func (c *compiler) changeOf(where *ast.Where, assignments []assignment) bool {
	l, ok := c.where(where)
	c.operation = &change{l, assignments}
	return ok && !c.table.Rows().IsKeyless()
}

func (c *compiler) isPlain() bool { return c.table.IsPlain(c.ctx) }

func (ch *change) run(ctx *sql.Context, target *catalog.Table, values Values) (Result, error) {
	target.LockAs(table.RowLocks{Mode: lock.X, EveryRow: true, ByCommitted: ch.assignments != nil})
	var before, after [][]byte
	err := ch.each(ctx, target, values, false, func(stored []byte) (bool, error) {
		changed, err := ch.assign(ctx, target, values, stored)
		before, after = append(before, bytes.Clone(stored)), append(after, changed)
		return true, err
	})
	if err != nil {
		return Result{}, err
	}
	changed, err := target.Replace(ctx, before, after)
	var result Result
	if result.OK.RowsAffected = uint64(changed); ch.assignments != nil {
		result.OK.Info = plan.UpdateInfo{Matched: len(before), Updated: changed}
		ctx.GetLastQueryInfo().FoundRows.Store(int64(len(before)))
		if ctx.Client().Capabilities&mysql.CapabilityClientFoundRows != 0 {
			result.OK.RowsAffected = uint64(len(before))
		}
	}
	return result, err
}

// assign returns what a row is to become, which is nil if it is to go.
func (ch *change) assign(ctx *sql.Context, table *catalog.Table, values Values, stored []byte) ([]byte, error) {
	if ch.assignments == nil {
		return nil, nil
	}
	rows := table.Rows()
	cells := make([]codec.Cell, len(rows.Types))
	for i := range cells {
		cells[i] = rows.Layout.Field(i).Cell(stored)
	}
	for _, a := range ch.assignments {
		t := rows.Types[a.column]
		value, ok := values.at(a.constant, t.Class)
		if ok && a.sign != 0 {
			value, ok = sum(cells[a.column], a.sign, value)
		}
		if !ok || value == nil && !table.Definition().Columns[a.column].Nullable {
			return nil, ErrDeclined
		}
		value, err := convert(ctx, t, value)
		if err == nil {
			cells[a.column], err = t.Cell(ctx, value, wallclock.ZoneOf(ctx))
		}
		if err != nil {
			return nil, ErrDeclined
		}
	}
	return rows.Layout.Encode(nil, cells), nil
}

func sum(cell codec.Cell, sign int64, value coltype.Value) (coltype.Value, bool) {
	const safe = math.MaxInt64 / 2
	old := int64(cell.Bits)
	more, ok := value.(int64)
	return old + sign*more, ok && !cell.Null && max(old, more) < safe && min(old, more) > -safe
}

func convert(ctx *sql.Context, t *coltype.Type, value coltype.Value) (coltype.Value, error) {
	if value == nil {
		return nil, nil
	}
	return t.Convert(ctx, value)
}
