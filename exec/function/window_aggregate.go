package function

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// eachValue shows visit the value of e in each row, until the statement is killed.
func eachValue(ctx *sql.Context, e sql.Expression, rows []sql.Row, visit func(i int, v Value) error) error {
	for i, row := range rows {
		v, err := e.Eval(ctx, row)
		if err == nil {
			err = visit(i, v)
		}
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func bindFrameCount(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
	return types.Int64, func(ctx *sql.Context, p Partition) (Results, error) {
		before := make([]int64, len(p.Rows)+1)
		err := eachValue(ctx, s.args[0], p.Rows, func(i int, v Value) error {
			before[i+1] = before[i] + truth(v != nil)
			return nil
		})
		return func(i int) (Value, error) { return before[p.Frames[i].End] - before[p.Frames[i].Start], nil }, err
	}
}

// frameTotal takes each frame's total as the difference of two running ones.
func frameTotal(kind AggregateKind) windowBinder {
	return func(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
		var arg sql.Expression
		if arg, s.err = asNumber(s.ctx, s.call); s.err != nil {
			return types.Null, nil
		}
		plain := &Aggregate{call: call{s.name, []sql.Expression{arg}}, Kind: kind}
		return plain.Type(s.ctx), func(ctx *sql.Context, p Partition) (Results, error) {
			before := make([]aggregate.Total, len(p.Rows)+1)
			before[0].Exact = plain.IsExact(ctx)
			err := eachValue(ctx, arg, p.Rows, func(i int, v Value) error {
				before[i+1] = before[i]
				return before[i+1].Add(ctx, v)
			})
			return func(i int) (Value, error) { return between(&before[p.Frames[i].Start], &before[p.Frames[i].End], kind) }, err
		}
	}
}

func between(before, after *aggregate.Total, kind AggregateKind) (Value, error) {
	total := *after
	if err := total.Merge(before.Negated()); err != nil {
		return nil, err
	}
	return kind.Of(&total)
}

// bindFrameAggregate binds any other aggregate. It collects each frame, going on from the last if that only grew.
func bindFrameAggregate(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
	var aggregate sql.Aggregation
	if aggregate, s.err = s.plainAggregate(); s.err != nil {
		return types.Null, nil
	}
	t := aggregate.Type(s.ctx)
	if ordered, ok := t.(instantOrder); ok {
		t = ordered.DatetimeType
	}
	return t, func(ctx *sql.Context, p Partition) (Results, error) {
		return (&frameCollector{ctx: ctx, Partition: p, aggregate: aggregate}).result, nil
	}
}

func (s *signature) plainAggregate() (sql.Aggregation, error) {
	f, ok := byName(slices.Concat(aggregateFunctions, extremeFunctions, spreadFunctions, documentFunctions))[s.FunctionName()]
	if !ok {
		f, ok = builtins[s.FunctionName()]
	}
	var made sql.Expression
	if args := slices.Clone(s.args); ok {
		if len(args) == 1 && types.IsTimestampType(s.types[0]) && (s.name == "MIN" || s.name == "MAX") {
			args[0] = NewByInstant(args[0])
		}
		var err error
		if made, err = f.NewInstance(s.ctx, args); err != nil {
			return nil, err
		}
	}
	aggregate, ok := made.(sql.Aggregation)
	if !ok {
		return nil, sqlerr.New(sqlerr.Syntax, "%s is no window function, and takes no OVER clause", s.name)
	}
	return aggregate, nil
}

type frameCollector struct {
	Partition
	ctx       *sql.Context
	aggregate sql.Aggregation
	buffer    sql.AggregationBuffer
	collected sql.WindowInterval
}

func (f *frameCollector) result(i int) (_ Value, err error) {
	frame := f.Frames[i]
	if f.buffer == nil || frame.Start != f.collected.Start || frame.End < f.collected.End {
		f.dispose()
		if f.buffer, err = f.aggregate.NewBuffer(f.ctx); err != nil {
			return nil, err
		}
		f.collected = sql.WindowInterval{Start: frame.Start, End: frame.Start}
	}
	if i == len(f.Rows)-1 {
		defer f.dispose()
	}
	for ; f.collected.End < frame.End; f.collected.End++ {
		if err := f.ctx.Err(); err != nil {
			return nil, err
		}
		if err := f.buffer.Update(f.ctx, f.Rows[f.collected.End]); err != nil {
			return nil, err
		}
	}
	return f.buffer.Eval(f.ctx)
}

func (f *frameCollector) dispose() {
	if f.buffer != nil {
		f.buffer.Dispose(f.ctx)
	}
}

// Moved returns key plus or minus the offset of a RANGE frame, in a type that can hold any key too.
func Moved(ctx *sql.Context, key, offset sql.Expression, back bool) (_ sql.Expression, err error) {
	_, isInterval := offset.(*expression.Interval)
	switch class := classOf(key.Type(ctx)); {
	case class == textual || isInterval != (class >= date):
		return nil, sqlerr.New(badRangeFrame, "A RANGE frame needs an INTERVAL with a time to order by, or a number with a number")
	case class <= unsigned: // which may not pass their ends
		if key, err = (target{name: "DECIMAL", length: 20, hasLength: true}).apply(ctx, key); err != nil {
			return nil, err
		}
	}
	if back {
		return mendArithmetic(ctx, expression.NewMinus(key, offset))
	}
	return mendArithmetic(ctx, expression.NewPlus(key, offset))
}
