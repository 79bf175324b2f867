package function

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// WindowFunction stands for every call with an OVER clause. Its first argument
// is the name that was called, after "DISTINCT " if that was written.
//
// The engine's frames ignore DESC, NULLs and all but the first sort key, and it
// takes two calls for one if their frames both begin with the partition.
const WindowFunction = "CQ_OVER"

func init() { //nolint:gochecknoinits // the engine's hook for this is a variable of the process
	planbuilder.IsWindowFunc = func(ctx *sql.Context, name string) (bool, error) {
		if strings.EqualFold(name, WindowFunction) {
			return true, nil
		}
		return planbuilder.IsMySQLWindowFuncName(ctx, name)
	}
}

// Partition is the sorted rows of one partition, with the peers and the frame of each.
type Partition struct {
	Rows          []sql.Row
	Peers, Frames []sql.WindowInterval
}

// Results gives the value for a row of a partition. It is called for each in turn.
type Results func(row int) (Value, error)

// windowBinder chooses a call's result type, and what begins a partition.
type windowBinder func(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error))

type windowDefinition struct {
	minArgs, maxArgs int
	bind             windowBinder
}

var windowFunctions = map[string]windowDefinition{
	"ROW_NUMBER":   {0, 0, byPlace(types.Uint64, func(_ Partition, i int) Value { return uint64(i + 1) })},
	"RANK":         {0, 0, byPlace(types.Uint64, func(p Partition, i int) Value { return uint64(p.Peers[i].Start + 1) })},
	"PERCENT_RANK": {0, 0, byPlace(types.Float64, func(p Partition, i int) Value { return ratio(p.Peers[i].Start, len(p.Rows)-1) })},
	"CUME_DIST":    {0, 0, byPlace(types.Float64, func(p Partition, i int) Value { return ratio(p.Peers[i].End, len(p.Rows)) })},
	"DENSE_RANK":   {0, 0, bindDenseRank},
	"NTILE":        {1, 1, bindTiles},
	"LAG":          {1, 3, neighbour(-1)},
	"LEAD":         {1, 3, neighbour(1)},
	"FIRST_VALUE":  {1, 1, inFrame(func(frame sql.WindowInterval, _ int) int { return frame.Start })},
	"LAST_VALUE":   {1, 1, inFrame(func(frame sql.WindowInterval, _ int) int { return frame.End - 1 })},
	"NTH_VALUE":    {2, 2, inFrame(func(frame sql.WindowInterval, n int) int { return frame.Start + n - 1 })},
	"COUNT":        {1, 1, bindFrameCount},
	"SUM":          {1, 1, frameTotal(Sum)},
	"AVG":          {1, 1, frameTotal(Avg)},
}

// Windowed is a call with an OVER clause.
type Windowed struct {
	Aggregate
	typ   sql.Type
	begin func(*sql.Context, Partition) (Results, error)
}

var overFunction = define(WindowFunction, 1, many, func(ctx *sql.Context, c call) (sql.Expression, error) {
	name, _ := newSignature(ctx, c).constantText(0)
	w := &Windowed{Aggregate: Aggregate{call: call{strings.ToUpper(name), c.args[1:]}}}
	return w, w.bind(ctx) // the engine asks what it is before it looks at the error
})

func (w *Windowed) bind(ctx *sql.Context) error {
	d, ok := windowFunctions[w.name]
	switch {
	case strings.HasPrefix(w.name, "DISTINCT "):
		return sqlerr.New(sqlerr.NotSupported, "A window function cannot have DISTINCT")
	case !ok:
		d = windowDefinition{0, many, bindFrameAggregate}
	}
	if len(w.args) < d.minArgs || len(w.args) > d.maxArgs {
		return sqlerr.New(sqlerr.ParameterCount, "Incorrect parameter count in the call to native function '%s'", w.name)
	}
	s := newSignature(ctx, w.call)
	if w.typ = types.Null; s.err == nil && s.Resolved() {
		w.typ, w.begin = d.bind(s)
	}
	return s.err
}

// Begin starts on a partition.
func (w *Windowed) Begin(ctx *sql.Context, p Partition) (Results, error) { return w.begin(ctx, p) }

// Type is MySQL's type for the result.
func (w *Windowed) Type(*sql.Context) sql.Type { return w.typ }

// IsNullable is false for those that count.
func (w *Windowed) IsNullable(*sql.Context) bool {
	return len(w.args) > 0 && w.name != "COUNT" && w.name != "NTILE"
}

// CollationCoercibility is that of a column.
func (w *Windowed) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	collation, _ := w.typ.CollationCoercibility(ctx)
	return collation, implicitCoercibility
}

func (w *Windowed) String() string {
	text := w.Aggregate.String()
	if w.window == nil || w.window.Frame == nil || !w.window.Frame.UnboundedPreceding() {
		return text
	}
	f := w.window.Frame // whose own text leaves out its end
	return text + fmt.Sprint(f.EndNPreceding(), f.EndCurrentRow(), f.EndNFollowing())
}

// WithChildren replaces the arguments, and then the expressions of the window.
func (w *Windowed) WithChildren(ctx *sql.Context, children ...sql.Expression) (_ sql.Expression, err error) {
	copied := *w
	if copied.Aggregate, err = w.withChildren(ctx, children); err != nil {
		return nil, err
	}
	return &copied, copied.bind(ctx)
}

// WithId sets the planner's number for the result.
func (w *Windowed) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive,staticcheck // the engine's spelling
	copied := *w
	copied.id = id
	return &copied
}

// WithWindow sets the OVER clause.
func (w *Windowed) WithWindow(_ *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	copied := *w
	copied.window = window
	return &copied
}

func ratio(x, y int) float64 { return float64(x) / float64(max(y, 1)) }

func byPlace(t sql.Type, value func(p Partition, i int) Value) windowBinder {
	return func(*signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
		return t, func(_ *sql.Context, p Partition) (Results, error) {
			return func(i int) (Value, error) { return value(p, i), nil }, nil
		}
	}
}

func bindDenseRank(*signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
	return types.Uint64, func(_ *sql.Context, p Partition) (Results, error) {
		var rank uint64
		return func(i int) (Value, error) {
			if p.Peers[i].Start == i {
				rank++
			}
			return rank, nil
		}, nil
	}
}

// count reads an argument that is a number of rows or tiles, and is 1 if left out.
func (s *signature) count(ctx *sql.Context, i, least int, row sql.Row) (int, error) {
	const plenty = 1 << 40
	if i >= len(s.args) {
		return 1, nil
	}
	v, err := s.args[i].Eval(ctx, row)
	if err != nil {
		return 0, err
	}
	if n, isWhole := wholeOf(v); isWhole && n.clamped() >= int64(least) {
		return int(min(n.clamped(), plenty)), nil
	}
	return 0, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: %s must be an integer of at least %d", s.name, s.args[i], least)
}

// bindTiles gives the rows that are left over to the first tiles, one each.
func bindTiles(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
	return types.Uint64, func(ctx *sql.Context, p Partition) (Results, error) {
		tiles, err := s.count(ctx, 0, 1, p.Rows[0])
		return func(i int) (Value, error) {
			size, larger := len(p.Rows)/tiles, len(p.Rows)%tiles
			if i < larger*(size+1) {
				return uint64(1 + i/(size+1)), nil
			}
			return uint64(1 + (i-larger)/size), nil
		}, err
	}
}

func neighbour(direction int) windowBinder {
	return func(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
		value, fallback := s.args[0], sql.Expression(expression.NewLiteral(nil, types.Null))
		if len(s.args) == 3 {
			var unified []sql.Expression
			if unified, s.err = Unified(s.ctx, value, s.args[2]); s.err != nil {
				return types.Null, nil
			}
			value, fallback = unified[0], unified[1]
		}
		return value.Type(s.ctx), func(ctx *sql.Context, p Partition) (Results, error) {
			distance, err := s.count(ctx, 1, 0, p.Rows[0])
			return func(i int) (Value, error) {
				if other := i + direction*distance; other >= 0 && other < len(p.Rows) {
					return value.Eval(ctx, p.Rows[other])
				}
				return fallback.Eval(ctx, p.Rows[i])
			}, err
		}
	}
}

func inFrame(pick func(frame sql.WindowInterval, n int) int) windowBinder {
	return func(s *signature) (sql.Type, func(*sql.Context, Partition) (Results, error)) {
		return s.types[0], func(ctx *sql.Context, p Partition) (Results, error) {
			n, err := s.count(ctx, 1, 1, p.Rows[0])
			return func(i int) (Value, error) {
				frame := p.Frames[i]
				if at := pick(frame, n); at >= frame.Start && at < frame.End {
					return s.args[0].Eval(ctx, p.Rows[at])
				}
				return nil, nil
			}, err
		}
	}
}
