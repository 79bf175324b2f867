package direct

import (
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// A plan holds the rows that it has found, and declines more than this.
const mostRows, mostBytes = 1000, 256 << 10

// lookup is a WHERE that an index answers exactly: some of its first columns equal constants, and the next may lie between two.
type lookup struct {
	index   *schema.Keys
	equal   []int // constants
	between []condition
}

type condition struct {
	column, constant int
	operator         string
}

func (c *compiler) where(where *ast.Where) (l lookup, ok bool) {
	var conditions []condition
	if where == nil || !c.conditions(where.Expr, &conditions) {
		return l, false
	}
	for _, index := range slices.Concat([]*schema.Keys{c.table.Rows().Primary}, c.table.Rows().Indexes) {
		if index.Invisible {
			continue
		}
		if l, ok = lookupIn(index, conditions); ok {
			break
		}
	}
	return l, ok
}

func (c *compiler) conditions(e ast.Expr, all *[]condition) bool {
	add := func(left ast.Expr, operator string, right ast.Expr) bool {
		column := c.column(left)
		if column < 0 || !isOrdered(c.classOf(column)) || c.classOf(column) == coltype.Float {
			return false
		}
		constant := c.constant(right, c.classOf(column))
		*all = append(*all, condition{column, constant, operator})
		return constant >= 0
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return c.conditions(e.Expr, all)
	case *ast.AndExpr:
		return c.conditions(e.Left, all) && c.conditions(e.Right, all)
	case *ast.ComparisonExpr:
		return add(e.Left, e.Operator, e.Right)
	case *ast.RangeCond:
		return e.Operator == ast.BetweenStr && add(e.Left, ast.GreaterEqualStr, e.From) && add(e.Left, ast.LessEqualStr, e.To)
	}
	return false
}

// isOrdered reports whether the keys of a class sort as SQL sorts its values.
func isOrdered(class coltype.Class) bool { return class != coltype.Coded && class != coltype.Document }

func lookupIn(index *schema.Keys, conditions []condition) (lookup, bool) {
	l, used := lookup{index: index}, 0
	for _, part := range index.Parts {
		find := func(operators ...string) *condition {
			at := slices.IndexFunc(conditions, func(c condition) bool { return c.column == part.Position && slices.Contains(operators, c.operator) })
			if at < 0 || part.Length > 0 {
				return nil
			}
			used++
			return &conditions[at]
		}
		equal := find(ast.EqualStr)
		if equal == nil {
			for _, bound := range []*condition{find(ast.GreaterEqualStr, ast.GreaterThanStr), find(ast.LessEqualStr, ast.LessThanStr)} {
				if bound != nil {
					l.between = append(l.between, *bound)
				}
			}
			break
		}
		l.equal = append(l.equal, equal.constant)
	}
	return l, used == len(conditions) && !index.IsLoose()
}

// each visits the rows in the index's order or against it, until visit says that they are enough.
func (l *lookup) each(ctx *sql.Context, table *catalog.Table, values Values, backward bool, visit func(row []byte) (more bool, err error)) error {
	equal, between, ok := l.bounds(ctx, values)
	if !ok {
		return ErrDeclined
	}
	direction := store.Forward
	if backward {
		direction = store.Backward
	}
	scan, err := table.Seek(ctx, l.index, equal, between, direction)
	if err != nil {
		return err
	}
	rows, count, bytes := scan.Open(ctx), 0, 0
	for more := true; more && err == nil && rows.Next(); {
		if count, bytes = count+1, bytes+len(rows.Row()); count > mostRows || bytes > mostBytes {
			err = ErrDeclined
		} else {
			more, err = visit(rows.Row())
		}
	}
	if !errors.Is(err, ErrDeclined) {
		scan.CountRead(count)
	}
	if failure := errors.Join(rows.Err(), rows.Close()); failure != nil {
		return failure
	}
	return err
}

var rangeOperators = map[string]sql.IndexScanOp{
	ast.LessThanStr: sql.IndexScanOpLt, ast.LessEqualStr: sql.IndexScanOpLte, ast.GreaterThanStr: sql.IndexScanOpGt, ast.GreaterEqualStr: sql.IndexScanOpGte,
}

func (l *lookup) bounds(ctx *sql.Context, values Values) (equal []codec.Cell, between *table.Values, ok bool) {
	equal = make([]codec.Cell, len(l.equal))
	var err error
	for i, constant := range l.equal {
		t := l.index.Parts[i].Type
		value, ok := exactValue(ctx, t, values, constant)
		if !ok {
			return nil, nil, false
		}
		if equal[i], err = t.Cell(ctx, value, wallclock.ZoneOf(ctx)); err != nil {
			return nil, nil, false
		}
	}
	if l.between == nil {
		return equal, nil, true
	}
	t := l.index.Parts[len(equal)].Type
	wanted := t.NotNull()
	for _, c := range l.between {
		value, ok := exactValue(ctx, t, values, c.constant)
		if ok {
			wanted, ok = wanted.And(ctx, rangeOperators[c.operator], value)
		}
		if !ok {
			return nil, nil, false
		}
	}
	ranges, err := wanted.Ranges(ctx)
	return equal, &table.Values{Ranges: ranges}, err == nil
}

// exactValue returns a constant as a column holds it, if that is the very same value.
func exactValue(ctx *sql.Context, t *coltype.Type, values Values, constant int) (_ coltype.Value, ok bool) {
	given, ok := values.at(constant, t.Class)
	// Where clocks change, a reading can stand for two instants.
	if !ok || given == nil || t.Class == coltype.Instant && !wallclock.ZoneOf(ctx).IsFixed() {
		return nil, false
	}
	stored, err := t.Convert(ctx, given)
	return stored, err == nil && isSame(ctx, given, stored)
}

func isSame(ctx *sql.Context, given, stored coltype.Value) bool {
	switch stored := stored.(type) {
	case string:
		return given == stored
	case time.Time:
		wall, err := coltype.ToWall(ctx, given)
		return err == nil && wall.Equal(stored) && stored.Year() > 0
	case *apd.Decimal:
		if d, ok := given.(*apd.Decimal); ok {
			return d.Cmp(stored) == 0
		}
	}
	return true // an integer fits, or is refused
}
