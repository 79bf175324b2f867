package function

import (
	"cmp"
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// ByInstant is a TIMESTAMP whose type orders it by its instant, not by the wall clock.
type ByInstant struct{ sql.Expression }

// NewByInstant wraps an expression of type TIMESTAMP.
func NewByInstant(e sql.Expression) *ByInstant { return &ByInstant{e} }

// Children returns the wrapped expression.
func (b *ByInstant) Children() []sql.Expression { return []sql.Expression{b.Expression} }

// WithChildren wraps another expression.
func (b *ByInstant) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return NewByInstant(children[0]), nil
}

// Type is the wrapped expression's, with another order.
func (b *ByInstant) Type(ctx *sql.Context) sql.Type {
	t, ok := b.Expression.Type(ctx).(sql.DatetimeType)
	if !ok {
		t = types.TimestampMaxPrecision
	}
	return instantOrder{t}
}

type instantOrder struct{ sql.DatetimeType }

func (instantOrder) Equals(other sql.Type) bool {
	_, ok := other.(instantOrder)
	return ok
}

func (t instantOrder) Compare(ctx context.Context, a, b Value) (int, error) {
	x, xIsTime := a.(time.Time)
	y, yIsTime := b.(time.Time)
	if !xIsTime || !yIsTime || !wallclock.IsMarked(x) && !wallclock.IsMarked(y) {
		return t.DatetimeType.Compare(ctx, a, b)
	}
	zone := wallclock.ZoneOf(ctx)
	first, _ := zone.Instant(x)
	second, _ := zone.Instant(y)
	return cmp.Compare(first, second), nil
}

// asDatetime reads text or a number as a DATETIME.
type asDatetime struct{ sql.Expression }

// NewAsDatetime returns e read strictly as a DATETIME. What is not one gives NULL and a warning.
func NewAsDatetime(e sql.Expression) sql.Expression { return &asDatetime{e} }

func (a *asDatetime) Children() []sql.Expression   { return []sql.Expression{a.Expression} }
func (a *asDatetime) Type(*sql.Context) sql.Type   { return types.DatetimeMaxPrecision }
func (a *asDatetime) IsNullable(*sql.Context) bool { return true }

func (a *asDatetime) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return NewAsDatetime(children[0]), nil
}

func (a *asDatetime) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	wall, ok, err := evalWall(ctx, a.Expression, row)
	if !ok {
		return nil, err
	}
	return wall, nil
}

// evalWall evaluates e as a date and time. It reports false for NULL, and, with a warning, for what is not one.
func evalWall(ctx *sql.Context, e sql.Expression, row sql.Row) (wall time.Time, ok bool, err error) {
	v, err := e.Eval(ctx, row)
	if v == nil || err != nil {
		return time.Time{}, false, err
	}
	if wall, err = coltype.ToWall(ctx, v); err != nil {
		ctx.Warn(int(sqlerr.BadValue), "%v", err)
	}
	return wall, err == nil, nil
}
