package function

import (
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/sketch"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

var sketchFunctions = []definition{
	{name: "SKETCH_PERCENTILE", minArgs: 2, maxArgs: 2, bind: returns(types.Float64, func(a *operands) Value {
		s, p := a.sketch(0), a.float(1)
		if a.stopped() || !a.check(sketch.CheckFraction(a.of.name, p)) {
			return nil
		}
		value, err := PercentileOf(a.of.name, s, p)
		a.check(err)
		return value
	})},
	{name: "SKETCH_COUNT", minArgs: 1, maxArgs: 1, bind: returns(types.Int64, func(a *operands) Value {
		s := a.sketch(0)
		if a.stopped() {
			return nil
		}
		value, err := CountOf(a.of.name, s)
		a.check(err)
		return value
	})},
}

func (a *operands) sketch(i int) sketch.Sketch {
	text := a.text(i)
	if a.stopped() {
		return nil
	}
	parsed, err := sketch.Parse([]byte(text))
	a.check(err)
	return parsed
}

// PercentileOf is the value of a function that reads one from a sketch.
func PercentileOf(name string, s sketch.Sketch, p float64) (Value, error) {
	if quantiles, ok := s.(*sketch.Quantiles); ok {
		return quantiles.Percentile(p), nil
	}
	return nil, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: it takes a QUANTILE_SKETCH, and has a DISTINCT_SKETCH", name)
}

// CountOf is the same for the number of distinct values.
func CountOf(name string, s sketch.Sketch) (Value, error) {
	if distinct, ok := s.(*sketch.Distinct); ok {
		return distinct.Count(), nil
	}
	return nil, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: it takes a DISTINCT_SKETCH, and has a QUANTILE_SKETCH", name)
}
