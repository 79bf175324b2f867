// Package aggregate has the aggregate functions: their types, and their states, which take batches and can be
// merged. It serves the server and is not a supported API.
package aggregate

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// State is one aggregate of any number of groups, for one goroutine.
type State interface {
	// Resize drops groups, or adds empty ones.
	Resize(groups int)
	// Add takes in some rows of the arguments, each for the group at its place in groups.
	Add(ctx *sql.Context, args []*vector.Vector, rows, groups []int32) error
	// Merge takes in a state of the same function and of later rows. Its group i is groups[i] here.
	Merge(other State, groups []int32) error
	// Result sets a row of out to the value of a group.
	Result(ctx *sql.Context, group int, out *vector.Vector, row int) error
	// Size returns about how many bytes it holds.
	Size() int64
}

// Remover is a State that can take back rows, as the frame of a window moves past them.
type Remover interface {
	Remove(args []*vector.Vector, row int32) error
}

// RunAdder is a State that is quicker with many rows of one group.
type RunAdder interface {
	// AddRuns is Add, for arguments that ArePlain.
	AddRuns(args []*vector.Vector, rows []int32, groups vector.Numbered)
}

// ArePlain reports whether some rows have only numbers, and no NULLs.
func ArePlain(args []*vector.Vector, rows []int32) bool {
	return !slices.ContainsFunc(args, func(v *vector.Vector) bool { return !v.IsPlain() || v.HasNull(rows) })
}

// runs yields each group of some rows, and those that follow each other in it.
func runs(rows []int32, groups vector.Numbered) iter.Seq2[int32, []int32] {
	return func(yield func(int32, []int32) bool) {
		start := int32(0)
		for i, end := range groups.Ends {
			if !yield(groups.Numbers[i], rows[start:end]) {
				return
			}
			start = end
		}
	}
}

func asFloat(bits int64) float64 { return math.Float64frombits(uint64(bits)) }

// Function is a call of an aggregate.
type Function struct {
	Name string
	Args []sql.Expression // as the state is to be given them
	Type sql.Type
	// NeverNull says that even no rows have a value.
	NeverNull bool
	// Extreme is -1 for MIN and 1 for MAX.
	Extreme int
	// GoesByOrder says that its value depends on the order of the rows.
	GoesByOrder bool
	// Options are what sets it apart from a call with the same name and arguments.
	Options string
	// Family, if its State is a Saver, is the same for the functions that can load what it saves.
	Family string
	// New returns a state of no groups, for arguments of those types.
	New func(args []*vector.Type) State
}

type definition struct {
	minArgs, maxArgs int
	bind             func(*sql.Context, *Function) error
}

const many = 1 << 16

var definitions = map[string]definition{
	"COUNT": {0, many, bindCount}, "SUM": {1, 1, bindTotal}, "AVG": {1, 1, bindTotal},
	"MIN": {1, 1, bindExtreme}, "MAX": {1, 1, bindExtreme}, "FIRST": {1, 2, bindEdge}, "LAST": {1, 2, bindEdge},
	"BIT_AND": {1, 1, bindBits}, "BIT_OR": {1, 1, bindBits}, "BIT_XOR": {1, 1, bindBits},
	"VARIANCE": {1, 1, bindSpread}, "VAR_POP": {1, 1, bindSpread}, "VAR_SAMP": {1, 1, bindSpread},
	"STD": {1, 1, bindSpread}, "STDDEV": {1, 1, bindSpread}, "STDDEV_POP": {1, 1, bindSpread}, "STDDEV_SAMP": {1, 1, bindSpread},
	"JSON_ARRAYAGG": {1, 1, bindDocument}, "JSON_OBJECTAGG": {2, 2, bindDocument},
	"PERCENTILE": {2, 2, bindPercentile}, "MEDIAN": {1, 1, bindPercentile}, "APPROX_PERCENTILE": {2, 2, bindPercentile},
	"QUANTILE_SKETCH": {1, 1, bindSketch}, "DISTINCT_SKETCH": {1, 1, bindSketch}, "APPROX_COUNT_DISTINCT": {1, 1, bindSketch}, "SKETCH_MERGE": {1, 1, bindSketch},
}

// Exists reports whether a name is an aggregate's. GROUP_CONCAT has a syntax of its own.
func Exists(name string) bool { return definitions[strings.ToUpper(name)].bind != nil }

// TakesConstant reports whether the second argument of one is evaluated as it is bound.
func TakesConstant(name string) bool { return strings.HasSuffix(strings.ToUpper(name), "PERCENTILE") }

// Bind returns a call of one that Exists. COUNT(*) has no arguments.
func Bind(ctx *sql.Context, name string, args ...sql.Expression) (*Function, error) {
	f := &Function{Name: strings.ToUpper(name), Args: slices.Clone(args)}
	d := definitions[f.Name]
	f.Family = familyOf(f.Name)
	if len(args) < d.minArgs || len(args) > d.maxArgs {
		return nil, sqlerr.New(sqlerr.ParameterCount, "Incorrect parameter count in the call to native function '%s'", f.Name)
	}
	return f, d.bind(ctx, f)
}

// each is a value for each group.
type each[T any] struct{ of []T }

func (e *each[T]) Resize(groups int) {
	before := len(e.of)
	if groups > cap(e.of) {
		e.of = slices.Grow(e.of, max(groups, cap(e.of)+cap(e.of)/2)-before)
	}
	e.of = e.of[:groups]
	clear(e.of[min(before, groups):])
}
