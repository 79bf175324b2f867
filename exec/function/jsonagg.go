package function

import (
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine's grow without bound, and give [] where there are no rows.
var documentFunctions = []sql.Function{
	defineCollector("JSON_ARRAYAGG", 1, 1, bindDocument),
	defineCollector("JSON_OBJECTAGG", 2, 2, bindDocument),
}

func bindDocument(*signature) (sql.Type, func(*sql.Context, *collector) sql.AggregationBuffer) {
	return types.JSON, func(_ *sql.Context, c *collector) sql.AggregationBuffer { return &documentBuffer{args: c.args} }
}

// documentBuffer builds an array of one argument, or an object of two.
type documentBuffer struct {
	reservation
	args   []sql.Expression
	array  []Value
	object map[string]Value
}

func (b *documentBuffer) Update(ctx *sql.Context, row sql.Row) error {
	const slotSize = 32
	member, err := documentMember(ctx, b.args[len(b.args)-1], row)
	if err != nil {
		return err
	}
	size := slotSize + budget.ValueSize(member)
	if len(b.args) == 1 {
		b.array = append(b.array, member)
		return b.grow(ctx, size)
	}
	name, ok, err := evalText(ctx, b.args[0], row)
	if err != nil {
		return err
	}
	if !ok {
		return sqlerr.New(nullMemberName, "JSON documents may not contain NULL member names.")
	}
	if b.object == nil {
		b.object = map[string]Value{}
	}
	size += budget.ValueSize(name)
	if old, found := b.object[name]; found {
		size = budget.ValueSize(member) - budget.ValueSize(old)
	}
	b.object[name] = member
	return b.grow(ctx, size)
}

func documentMember(ctx *sql.Context, e sql.Expression, row sql.Row) (Value, error) {
	v, err := e.Eval(ctx, row)
	if v == nil || err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case sql.JSONWrapper:
		return v.ToInterface(ctx)
	case time.Time, types.Timespan, []byte:
	default:
		if classOf(e.Type(ctx)) != textual {
			return v, nil
		}
	}
	return toText(ctx, v, documentForm(e.Type(ctx)))
}

// documentForm returns the type as which a document shows a value: a time has all six digits.
func documentForm(t sql.Type) sql.Type {
	if classOf(t) == datetime {
		return types.DatetimeMaxPrecision
	}
	return t
}

// Eval copies an object, as a window goes on to add to it.
func (b *documentBuffer) Eval(*sql.Context) (Value, error) {
	switch {
	case b.array != nil:
		return types.JSONDocument{Val: slices.Clip(b.array)}, nil
	case b.object != nil:
		return types.JSONDocument{Val: maps.Clone(b.object)}, nil
	}
	return nil, nil
}
