package function

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// AggregateKind says which function an Aggregate is.
type AggregateKind uint8

// The kinds. The engine's SUM and AVG are always DOUBLE, and so lose digits.
const (
	Sum AggregateKind = iota
	Avg
	First // FIRST(x, time): the x that is not NULL with the earliest time
	Last
)

var aggregateFunctions = []sql.Function{
	defineAggregate("SUM", Sum, 1), defineAggregate("AVG", Avg, 1),
	defineAggregate("FIRST", First, 2), defineAggregate("LAST", Last, 2),
}

// The engine's MIN and MAX order an ENUM or a SET by its number, and MySQL's by its text.
var extremeFunctions = []sql.Function{defineExtreme("MIN"), defineExtreme("MAX")}

func defineExtreme(name string) sql.Function {
	return define(name, 1, 1, func(ctx *sql.Context, c call) (_ sql.Expression, err error) {
		if c.Resolved() && coltype.HasMembers(c.args[0].Type(ctx)) {
			if c.args[0], err = MemberText(ctx, c.args[0]); err != nil {
				return nil, err
			}
		}
		return builtins[c.FunctionName()].NewInstance(ctx, c.args)
	})
}

// MemberText returns an ENUM or a SET as text, in its collation.
func MemberText(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	return memberText.apply(ctx, e)
}

var memberText = definition{"CONCAT", 1, 1, func(s *signature) (sql.Type, evaluator) {
	return s.textType(anyLength, s.args...), func(a *operands) Value { return a.text(0) }
}, nullIfArgIs, nil}

func defineAggregate(name string, kind AggregateKind, args int) sql.Function {
	return define(name, 1, args, func(ctx *sql.Context, c call) (_ sql.Expression, err error) {
		if len(c.args) < args {
			return nil, sqlerr.New(sqlerr.ParameterCount, "Outside a continuous query %[1]s needs the time to go by: write %[1]s(x, time_column)", name)
		}
		if kind == Sum || kind == Avg {
			c.args[0], err = asNumber(ctx, c)
		}
		return &Aggregate{call: c, Kind: kind}, err
	})
}

// asNumber returns the first argument, cast to a number if it is none.
func asNumber(ctx *sql.Context, c call) (sql.Expression, error) {
	switch s := newSignature(ctx, c); {
	case s.class(0) < date:
		return c.args[0], nil
	case s.class(0) == textual:
		return target{name: "DOUBLE"}.apply(ctx, c.args[0])
	default:
		x := s.shape(0)
		return target{name: "DECIMAL", length: int64(x.whole + x.scale), scale: int64(x.scale), hasLength: true}.apply(ctx, c.args[0])
	}
}

// Aggregate is one of our aggregate functions.
type Aggregate struct {
	call
	Kind   AggregateKind
	id     sql.ColumnId
	window *sql.WindowDefinition
}

var _ sql.Aggregation = (*Aggregate)(nil)

// Arguments returns the arguments, without the expressions of the window.
func (a *Aggregate) Arguments() []sql.Expression { return a.args }

// IsExact reports whether a SUM or AVG is a DECIMAL, as that of integers and decimals is.
func (a *Aggregate) IsExact(ctx *sql.Context) bool {
	t := a.args[0].Type(ctx)
	return types.IsInteger(t) || types.IsDecimal(t) || types.IsBit(t) || types.IsYear(t)
}

// Type is MySQL's type for the result.
func (a *Aggregate) Type(ctx *sql.Context) sql.Type {
	switch {
	case a.Kind == First || a.Kind == Last:
		return a.args[0].Type(ctx)
	case !a.IsExact(ctx):
		return types.Float64
	}
	digits, scale := 20, 0
	if t, ok := a.args[0].Type(ctx).(sql.DecimalType); ok {
		digits, scale = int(t.Precision()), int(t.Scale())
	}
	const roomForSum = 22
	if digits += roomForSum; a.Kind == Avg {
		digits, scale = digits-roomForSum+aggregate.AverageDigits, scale+aggregate.AverageDigits
	}
	return types.MustCreateDecimalType(uint8(min(digits, types.DecimalTypeMaxPrecision)), uint8(min(scale, types.DecimalTypeMaxScale)))
}

// IsNullable is true: there may be nothing to aggregate.
func (a *Aggregate) IsNullable(*sql.Context) bool { return true }

func (a *Aggregate) String() string {
	if a.window == nil {
		return a.call.String()
	}
	return a.call.String() + " " + a.window.String()
}

// Eval fails: an aggregate has no value for a single row.
func (a *Aggregate) Eval(*sql.Context, sql.Row) (Value, error) {
	return nil, aggregation.ErrEvalUnsupportedOnAggregation.New(a.name)
}

// Children returns the arguments and then the expressions of the window.
func (a *Aggregate) Children() []sql.Expression {
	if a.window == nil {
		return a.args
	}
	return append(a.args[:len(a.args):len(a.args)], a.window.ToExpressions()...)
}

// WithChildren replaces what Children returns.
func (a *Aggregate) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	copied, err := a.withChildren(ctx, children)
	return &copied, err
}

func (a *Aggregate) withChildren(ctx *sql.Context, children []sql.Expression) (copied Aggregate, err error) {
	copied = *a
	copied.args = children[:len(a.args)]
	if a.window != nil {
		copied.window, err = a.window.FromExpressions(ctx, children[len(a.args):])
	}
	return copied, err
}

// Id returns the planner's number for the result.
func (a *Aggregate) Id() sql.ColumnId { return a.id } //nolint:revive,staticcheck // the engine's spelling

// WithId sets the planner's number for the result.
func (a *Aggregate) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive,staticcheck // the engine's spelling
	copied := *a
	copied.id = id
	return &copied
}

// Window returns the OVER clause, or nil.
func (a *Aggregate) Window() *sql.WindowDefinition { return a.window }

// WithWindow sets the OVER clause.
func (a *Aggregate) WithWindow(_ *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	copied := *a
	copied.window = window
	return &copied
}

// NewBuffer returns the state of one group.
func (a *Aggregate) NewBuffer(ctx *sql.Context) (sql.AggregationBuffer, error) {
	arg, err := transform.Clone(ctx, a.args[0]) // DISTINCT keeps what it has seen in the expression
	if a.Kind == First || a.Kind == Last {
		return newEdgeBuffer(ctx, a.Kind, arg, a.args[1]), err
	}
	return &totalBuffer{arg: arg, kind: a.Kind, total: aggregate.Total{Exact: a.IsExact(ctx)}}, err
}

// NewWindowFunction fails: our own operator computes a Windowed.
func (a *Aggregate) NewWindowFunction(*sql.Context) (sql.WindowFunction, error) {
	return nil, errors.New("the engine cannot compute " + a.name + " over a window")
}

// edgeBuffer keeps the value with the earliest or the latest time. Of equal times it keeps the least or the greatest value.
type edgeBuffer struct {
	arg, time   sql.Expression
	sign        int // of a better time, compared with the best so far
	value, when Value
}

func newEdgeBuffer(ctx *sql.Context, kind AggregateKind, arg, time sql.Expression) *edgeBuffer {
	b := &edgeBuffer{arg: arg, time: time, sign: 1}
	if kind == First {
		b.sign = -1
	}
	if types.IsTimestampType(time.Type(ctx)) {
		b.time = NewByInstant(time)
	}
	return b
}

func (b *edgeBuffer) Update(ctx *sql.Context, row sql.Row) error {
	when, err := b.time.Eval(ctx, row)
	if when == nil || err != nil {
		return err
	}
	value, err := b.arg.Eval(ctx, row)
	if value == nil || err != nil {
		return err
	}
	order := b.sign
	if b.when != nil {
		if order, err = b.time.Type(ctx).Compare(ctx, when, b.when); order == 0 && err == nil {
			order, err = b.arg.Type(ctx).Compare(ctx, value, b.value)
		}
	}
	if order*b.sign > 0 {
		b.value, b.when = value, when
	}
	return err
}

func (b *edgeBuffer) Eval(*sql.Context) (Value, error) { return b.value, nil }
func (b *edgeBuffer) Dispose(*sql.Context)             {}

// totalBuffer is the SUM or AVG of one group.
type totalBuffer struct {
	arg   sql.Expression
	kind  AggregateKind
	total aggregate.Total
}

func (b *totalBuffer) Update(ctx *sql.Context, row sql.Row) error {
	v, err := b.arg.Eval(ctx, row)
	if err != nil {
		return err
	}
	return b.total.Add(ctx, v)
}

func (b *totalBuffer) Eval(*sql.Context) (Value, error) { return b.kind.Of(&b.total) }
func (b *totalBuffer) Dispose(ctx *sql.Context)         { expression.Dispose(ctx, b.arg) }

// Of returns the SUM or the AVG of a total.
func (k AggregateKind) Of(total *aggregate.Total) (Value, error) {
	if k == Avg {
		return total.Average()
	}
	return total.Sum()
}
