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
		if !args[0].Nulls[row] {
			s.of[groups[i]].add(args[0].Float(int(row)))
		}
	}
	return nil
}

// AddRuns takes a long run in two passes, which need no division for each row. A short one gives just what Add does.
func (s *spread) AddRuns(args []*vector.Vector, rows []int32, groups vector.Numbered) {
	const long = 64
	values := args[0].Ints
	for group, own := range runs(rows, groups) {
		if len(own) < long {
			for _, row := range own {
				s.of[group].add(asFloat(values[row]))
			}
			continue
		}
		var sum, squares float64
		first, count := asFloat(values[own[0]]), float64(len(own))
		for _, row := range own {
			sum += asFloat(values[row]) - first
		}
		mean := first + sum/count
		for _, row := range own {
			distance := asFloat(values[row]) - mean
			squares += distance * distance
		}
		s.of[group].merge(moments{count, mean, squares})
	}
}

func (m *moments) add(x float64) {
	m.count++
	distance := x - m.mean
	m.mean += distance / m.count
	m.squares += distance * (x - m.mean)
}

func (m *moments) merge(later moments) {
	if m.count == 0 {
		*m = later
	} else if later.count > 0 {
		count, distance := m.count+later.count, later.mean-m.mean
		*m = moments{count, m.mean + distance*(later.count/count), m.squares + later.squares + distance*distance*m.count*later.count/count}
	}
}

func (s *spread) Merge(other State, groups []int32) error {
	for i, later := range like(s, other).of {
		s.of[groups[i]].merge(later)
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
