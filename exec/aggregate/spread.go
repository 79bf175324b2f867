package aggregate

import (
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
)

func bindSpread(ctx *sql.Context, f *Function) (err error) {
	state := spread{root: strings.HasPrefix(f.Name, "STD")}
	if strings.HasSuffix(f.Name, "_SAMP") {
		state.correction = 1
	}
	f.Type, f.New = types.Float64, func([]*vector.Type) State { return new(state) }
	f.Args[0], err = function.Convert(ctx, f.Args[0], types.Float64)
	return err
}

// spread computes a variance, or its root, by Welford's method.
type spread struct {
	each[moments]
	correction float64 // taken from the count
	root       bool
}

type moments struct{ count, mean, squares float64 }

func (s *spread) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	for i, row := range rows {
		if m, x := &s.of[groups[i]], args[0].Float(int(row)); !args[0].Nulls[row] {
			m.count++
			distance := x - m.mean
			m.mean += distance / m.count
			m.squares += distance * (x - m.mean)
		}
	}
	return nil
}

func (s *spread) Merge(other State, groups []int32) error {
	for i, later := range like(s, other).of {
		if m := &s.of[groups[i]]; later.count > 0 {
			count, distance := m.count+later.count, later.mean-m.mean
			*m = moments{count, m.mean + distance*(later.count/count), m.squares + later.squares + distance*distance*m.count*later.count/count}
		}
	}
	return nil
}

func (s *spread) Result(_ *sql.Context, group int, out *vector.Vector, row int) error {
	m := s.of[group]
	if out.SetNull(row); m.count <= s.correction {
		return nil
	}
	variance := m.squares / (m.count - s.correction)
	if s.root {
		variance = math.Sqrt(variance)
	}
	return setFinite(out, row, variance)
}

func (s *spread) Size() int64 { return 24 * int64(cap(s.of)) }
