package aggregate

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/sketch"
	"github.com/cqsql/cqsql/exec/vector"
)

func bindSketch(ctx *sql.Context, f *Function) (err error) {
	state := sketches{result: func(s sketch.Sketch) (vector.Value, error) { return s.Append(nil), nil }}
	f.Type, f.New = types.MediumBlob, func([]*vector.Type) State { return new(state) }
	switch f.Name {
	case "QUANTILE_SKETCH":
		f.Family, state.add, err = "QUANTILES", addQuantile, asDouble(ctx, f)
	case "DISTINCT_SKETCH":
		f.Family, state.add = "DISTINCTS", addDistinct
	case "APPROX_COUNT_DISTINCT":
		f.Family, state.add, f.Type, f.NeverNull, state.ofNone = "DISTINCTS", addDistinct, types.Int64, true, int64(0)
		state.result = func(s sketch.Sketch) (vector.Value, error) { return function.CountOf(f.Name, s) }
	default:
		f.Family, state.add = "SKETCHES", addSketch
		f.Args[0], err = function.AsText(ctx, f.Args[0])
	}
	return err
}

// sketches has one for each group that has had a value.
type sketches struct {
	each[sketch.Sketch]
	add    func(s *sketches, to sketch.Sketch, v *vector.Vector, row int) (sketch.Sketch, error)
	result func(sketch.Sketch) (vector.Value, error)
	ofNone vector.Value
	bytes  int64
	buffer []byte
}

func addQuantile(_ *sketches, to sketch.Sketch, v *vector.Vector, row int) (sketch.Sketch, error) {
	own, ok := to.(*sketch.Quantiles)
	if !ok {
		own = sketch.NewQuantiles()
	}
	own.Add(v.Float(row))
	return own, nil
}

func addDistinct(s *sketches, to sketch.Sketch, v *vector.Vector, row int) (sketch.Sketch, error) {
	own, ok := to.(*sketch.Distinct)
	if !ok {
		own = &sketch.Distinct{}
	}
	s.buffer = v.AppendIdentity(s.buffer[:0], row)
	own.Add(s.buffer)
	return own, nil
}

func addSketch(_ *sketches, to sketch.Sketch, v *vector.Vector, row int) (sketch.Sketch, error) {
	parsed, err := sketch.Parse([]byte(v.Texts[row]))
	if err != nil {
		return to, err
	}
	return merged(to, parsed)
}

func merged(to, other sketch.Sketch) (sketch.Sketch, error) {
	if to == nil || other == nil {
		return cmp.Or(to, other), nil
	}
	return to, sketch.Merge(to, other)
}

func sizeOf(s sketch.Sketch) int64 {
	if s == nil {
		return 0
	}
	return s.Size()
}

func (s *sketches) Resize(groups int) {
	if s.each.Resize(groups); groups == 0 {
		s.bytes = 0
	}
}

func (s *sketches) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) (err error) {
	for i := 0; i < len(rows) && err == nil; i++ {
		if own := &s.of[groups[i]]; !args[0].Nulls[rows[i]] {
			s.bytes -= sizeOf(*own)
			*own, err = s.add(s, *own, args[0], int(rows[i]))
			s.bytes += sizeOf(*own)
		}
	}
	return err
}

func (s *sketches) take(group int32, other sketch.Sketch) (err error) {
	s.bytes -= sizeOf(s.of[group])
	s.of[group], err = merged(s.of[group], other)
	s.bytes += sizeOf(s.of[group])
	return err
}

func (s *sketches) Merge(other State, groups []int32) (err error) {
	for i, later := range like(s, other).of {
		err = cmp.Or(err, s.take(groups[i], later))
	}
	return err
}

func (s *sketches) Result(ctx *sql.Context, group int, out *vector.Vector, row int) error {
	if s.of[group] == nil {
		return out.Set(ctx, row, s.ofNone)
	}
	value, err := s.result(s.of[group])
	return cmp.Or(err, out.Set(ctx, row, value))
}

func (s *sketches) Size() int64 { return s.bytes + 16*int64(cap(s.of)) }
