package function

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/aggregate"
)

// The engine's have the type of their argument, so that those of integers are rounded.
var spreadFunctions = []sql.Function{
	defineSpread("VARIANCE", 0, false), defineSpread("VAR_POP", 0, false), defineSpread("VAR_SAMP", 1, false),
	defineSpread("STD", 0, true), defineSpread("STDDEV", 0, true), defineSpread("STDDEV_POP", 0, true), defineSpread("STDDEV_SAMP", 1, true),
}

func defineSpread(name string, correction float64, root bool) sql.Function {
	return defineCollector(name, 1, 1, func(*signature) (sql.Type, func(*sql.Context, *collector) sql.AggregationBuffer) {
		return types.Float64, func(_ *sql.Context, c *collector) sql.AggregationBuffer {
			return &spreadBuffer{arg: c.args[0], correction: correction, root: root}
		}
	})
}

// spreadBuffer computes a variance, or its root, by Welford's method.
type spreadBuffer struct {
	arg                  sql.Expression
	correction           float64 // taken from the count: 1 for a sample
	root                 bool
	count, mean, squares float64
}

func (b *spreadBuffer) Update(ctx *sql.Context, row sql.Row) error {
	v, err := b.arg.Eval(ctx, row)
	if v == nil || err != nil {
		return err
	}
	x, err := toFloat(ctx, v, b.arg.Type(ctx))
	b.count++
	distance := x - b.mean
	b.mean += distance / b.count
	b.squares += distance * (x - b.mean)
	return err
}

func (b *spreadBuffer) Eval(*sql.Context) (Value, error) {
	if b.count <= b.correction {
		return nil, nil
	}
	variance := b.squares / (b.count - b.correction)
	if b.root {
		variance = math.Sqrt(variance)
	}
	return variance, aggregate.CheckFinite(variance)
}

func (b *spreadBuffer) Dispose(*sql.Context) {}
