package coltype

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/wallclock"
)

// Restriction is what some comparisons with constants leave of a column's values. It is the one way from a predicate to Ranges.
type Restriction struct {
	column *Type
	Range  sql.MySQLRangeColumnExpr // as the engine has it
}

// Unrestricted returns all values, and NULL.
func (t *Type) Unrestricted() Restriction {
	return Restriction{t, sql.AllRangeColumnExpr(t.BoundType())}
}

// NotNull returns all values.
func (t *Type) NotNull() Restriction {
	return Restriction{t, sql.NotNullRangeColumnExpr(t.BoundType())}
}

// And keeps the values v for which "v operator constant" holds. If it cannot say which those are, it keeps all and returns false.
func (r Restriction) And(ctx context.Context, operator sql.IndexScanOp, constant Value) (Restriction, bool) {
	t := r.Range.Typ
	constant, inRange, err := t.Convert(ctx, constant)
	if err != nil || inRange != sql.InRange || constant == nil {
		return r, false
	}
	var wanted sql.MySQLRangeColumnExpr
	switch operator {
	case sql.IndexScanOpEq:
		wanted = sql.ClosedRangeColumnExpr(constant, constant, t)
	case sql.IndexScanOpLt:
		wanted = sql.LessThanRangeColumnExpr(constant, t)
	case sql.IndexScanOpLte:
		wanted = sql.LessOrEqualRangeColumnExpr(constant, t)
	case sql.IndexScanOpGt:
		wanted = sql.GreaterThanRangeColumnExpr(constant, t)
	case sql.IndexScanOpGte:
		wanted = sql.GreaterOrEqualRangeColumnExpr(constant, t)
	default:
		return r, false
	}
	both, _, err := r.Range.TryIntersect(ctx, wanted) // which is empty if they do not meet
	if err != nil {
		return r, false
	}
	return Restriction{r.column, both}, true
}

// Ranges returns the cells that are left, in order and without NULL.
func (r Restriction) Ranges(ctx context.Context) ([]Range, error) {
	ranges, _, err := r.column.Ranges(ctx, r.Range, wallclock.ZoneOf(ctx))
	return ranges, err
}
