package aggregate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/sketch"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// bindPercentile binds PERCENTILE, MEDIAN and APPROX_PERCENTILE. Their p is settled here, and is no argument of the state.
func bindPercentile(ctx *sql.Context, f *Function) (err error) {
	p := 0.5
	if len(f.Args) > 1 {
		if p, err = fractionOf(ctx, f); err != nil {
			return err
		}
	}
	f.Type, f.Args, f.Options = types.Float64, f.Args[:1], fmt.Sprint(p)
	f.New = func([]*vector.Type) State { return &percentile{p: p} }
	if f.Name == "APPROX_PERCENTILE" {
		f.Family, f.New = "QUANTILES", func([]*vector.Type) State {
			return &sketches{add: addQuantile, result: func(s sketch.Sketch) (vector.Value, error) { return function.PercentileOf(f.Name, s, p) }}
		}
	}
	return asDouble(ctx, f)
}

func asDouble(ctx *sql.Context, f *Function) (err error) {
	if t := f.Args[0].Type(ctx); types.IsTime(t) || t.Type() == sqltypes.Time {
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: it takes a number, such as UNIX_TIMESTAMP or TIME_TO_SEC makes of a time", f.Name)
	}
	if !types.IsFloat(f.Args[0].Type(ctx)) {
		f.Args[0], err = function.Convert(ctx, f.Args[0], types.Float64)
	}
	return err
}

func fractionOf(ctx *sql.Context, f *Function) (float64, error) {
	written, err := function.Convert(ctx, f.Args[1], types.Float64)
	if err != nil {
		return 0, err
	}
	value, err := written.Eval(ctx, nil)
	p, ok := value.(float64)
	if !ok {
		return 0, cmp.Or[error](err, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: p must be from 0 to 1, and is NULL", f.Name))
	}
	return p, sketch.CheckFraction(f.Name, p)
}

// percentile keeps all the values.
type percentile struct {
	each[[]float64]
	p    float64
	room int // for so many, in all groups
}

func (c *percentile) Resize(groups int) {
	if c.each.Resize(groups); groups == 0 {
		c.room = 0
	}
}

func (c *percentile) grow(group int32, more int) []float64 {
	own := c.of[group]
	if cap(own)-len(own) < more {
		c.room -= cap(own)
		own = slices.Grow(own, max(more, len(own)))
		c.room += cap(own)
	}
	return own
}

func (c *percentile) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	for i, row := range rows {
		if !args[0].Nulls[row] {
			c.of[groups[i]] = append(c.grow(groups[i], 1), args[0].Float(int(row)))
		}
	}
	return nil
}

func (c *percentile) AddRuns(args []*vector.Vector, rows []int32, groups vector.Numbered) {
	values := args[0].Ints
	for group, some := range runs(rows, groups) {
		own := c.grow(group, len(some))
		for _, row := range some {
			own = append(own, asFloat(values[row]))
		}
		c.of[group] = own
	}
}

func (c *percentile) Merge(other State, groups []int32) error {
	for i, later := range like(c, other).of {
		if c.of[groups[i]] == nil {
			c.of[groups[i]], c.room = later, c.room+cap(later)
		} else {
			c.of[groups[i]] = append(c.grow(groups[i], len(later)), later...)
		}
	}
	return nil
}

func (c *percentile) Result(ctx *sql.Context, group int, out *vector.Vector, row int) error {
	values := c.of[group]
	if out.SetNull(row); len(values) == 0 {
		return nil
	}
	out.SetInt(row, vector.FloatBits(sketch.Interpolate(c.p, float64(len(values)), func(rank float64) (low, high float64) {
		at := int(rank)
		putInPlace(ctx, values, at)
		return values[at], slices.Min(values[min(at+1, len(values)-1):])
	})))
	return ctx.Err()
}

// putInPlace moves to one place the value that sorting would, with none greater before it and none less after it. A kill ends it early.
func putInPlace(ctx context.Context, values []float64, at int) {
	const few = 12
	for len(values) > few && ctx.Err() == nil {
		pivot := values[rand.IntN(len(values))]
		less := moveToFront(values, pivot)
		if at < less {
			values = values[:less]
			continue
		}
		notGreater := less + moveToFront(values[less:], math.Nextafter(pivot, math.Inf(1)))
		if at < notGreater {
			return
		}
		values, at = values[notGreater:], at-notGreater
	}
	slices.Sort(values[:min(len(values), few)])
}

// moveToFront does so with the values below a bar, and counts them. It has no branch that the processor must guess.
func moveToFront(values []float64, bar float64) (count int) {
	for i, x := range values {
		values[i], values[count] = values[count], x
		var isBelow int
		if x < bar {
			isBelow = 1
		}
		count += isBelow
	}
	return count
}

func (c *percentile) Size() int64 { return 24*int64(cap(c.of)) + 8*int64(c.room) }
