package inproc

import (
	"database/sql/driver"
	"errors"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// CheckNamedValue takes a uint64 as well as the usual types.
func (c *Conn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if arg.Name != "" {
		return errors.New("cqsql: named arguments are not supported; use ?")
	}
	if _, ok := arg.Value.(uint64); !ok {
		arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
	}
	if x, ok := arg.Value.(float64); ok && (math.IsNaN(x) || math.IsInf(x, 0)) {
		return errors.New("cqsql: SQL has no NaN or infinity")
	}
	return err
}

func literal(v driver.Value) sql.Expression {
	switch v := v.(type) {
	case int64:
		return expression.NewLiteral(v, types.Int64)
	case uint64:
		return expression.NewLiteral(v, types.Uint64)
	case float64:
		return expression.NewLiteral(v, types.Float64)
	case bool:
		return expression.NewLiteral(v, types.Boolean)
	case string:
		return expression.NewLiteral(v, types.LongText)
	case []byte:
		if v != nil {
			return expression.NewLiteral(v, types.LongBlob)
		}
	case time.Time: // with its offset it stays one instant, in any session zone
		return expression.NewLiteral(v.UTC().Format("2006-01-02 15:04:05.999999999-07:00"), types.LongText)
	}
	return expression.NewLiteral(nil, types.Null)
}

// goValue returns one of the engine's values as database/sql takes it.
func goValue(ctx *sql.Context, t sql.Type, v coltype.Value) (driver.Value, error) {
	if v == nil {
		return nil, nil
	}
	var as sql.Type
	switch kind := t.Type(); {
	case kind == sqltypes.Timestamp || kind == sqltypes.Datetime || kind == sqltypes.Date:
		return goTime(ctx, v)
	case kind == sqltypes.Uint64:
		as = types.Uint64
	case sqltypes.IsIntegral(kind):
		as = types.Int64
	case sqltypes.IsFloat(kind):
		as = types.Float64
	}
	if as != nil {
		number, _, err := as.Convert(ctx, v)
		return number, err
	}
	text, err := t.SQL(ctx, nil, v)
	switch {
	case err != nil || text.IsNull():
		return nil, err
	case sqltypes.IsBinary(t.Type()) || t.Type() == sqltypes.Bit || t.Type() == sqltypes.Geometry:
		return append([]byte{}, text.Raw()...), nil
	}
	return string(text.Raw()), nil
}

func goTime(ctx *sql.Context, v coltype.Value) (driver.Value, error) {
	wall, err := coltype.ToWall(ctx, v)
	if err != nil || wall.Equal(types.ZeroTime) {
		return time.Time{}, err
	}
	zone := wallclock.ZoneOf(ctx)
	instant, _ := zone.Instant(wall)
	return time.UnixMicro(instant).In(zone.Location()), nil
}
