package aggregate

import (
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// bindExtreme orders an ENUM or a SET by its text, as MySQL does.
func bindExtreme(ctx *sql.Context, f *Function) (err error) {
	if coltype.HasMembers(f.Args[0].Type(ctx)) {
		if f.Args[0], err = function.AsText(ctx, f.Args[0]); err != nil {
			return err
		}
	}
	if f.Extreme = 1; f.Name == "MIN" {
		f.Extreme = -1
	}
	f.Type, f.New = f.Args[0].Type(ctx), func(args []*vector.Type) State {
		return &extreme{best: best{sign: f.Extreme, kept: vector.NewEach(args)}}
	}
	return nil
}

// bindEdge binds FIRST(x, time) and LAST. Of equal times they keep the least or the greatest x.
func bindEdge(ctx *sql.Context, f *Function) error {
	if len(f.Args) < 2 {
		return sqlerr.New(sqlerr.ParameterCount, "Outside a continuous query %[1]s needs the time to go by: write %[1]s(x, time_column)", f.Name)
	}
	if f.Type, f.New = f.Args[0].Type(ctx), newBest(1); f.Name == "FIRST" {
		f.New = newBest(-1)
	}
	return nil
}

// best keeps, of the rows with no NULL, the least or the greatest: by the last argument, and then by the first, which is its result.
type best struct {
	sign   int
	kept   []*vector.Vector
	bytes  int64
	loaded []*vector.Vector // one row, for Load
	arena  vector.Arena
}

func newBest(sign int) func([]*vector.Type) State {
	return func(args []*vector.Type) State { return &best{sign: sign, kept: vector.NewEach(args)} }
}

func (b *best) Resize(groups int) {
	for _, v := range b.kept {
		before := v.Len()
		v.Resize(groups)
		for i := before; i < groups; i++ {
			v.SetNull(i)
		}
	}
	if groups == 0 {
		b.bytes = 0
	}
}

func (b *best) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	if ArePlain(args, rows) && ArePlain(b.kept, nil) {
		b.addPlain(args, rows, groups)
		return nil
	}
	by, bar := args[len(args)-1], b.kept[len(args)-1]
	ranks := b.rankingOf(by)
	for i, row := range rows {
		switch group := groups[i]; {
		case by.Nulls[row] || args[0].Nulls[row]:
		case bar.Nulls[group]:
			b.take(args, int(row), int(group))
		case by.IsPlain() && bar.IsPlain() && ranks.of(by.Ints[row]) < ranks.of(bar.Ints[group]): // as most rows do
		case b.beats(args, int(row), int(group)):
			b.take(args, int(row), int(group))
		}
	}
	return nil
}

// ranking turns plain numbers into integers of which the greater is the better.
type ranking struct{ flipped, floats int64 }

func (b *best) rankingOf(v *vector.Vector) (r ranking) {
	if b.sign < 0 {
		r.flipped = -1
	}
	switch v.Kind {
	case vector.Uint:
		r.flipped ^= math.MinInt64
	case vector.Float:
		r.floats = math.MaxInt64
	}
	return r
}

// of gives both zeros of a double one rank.
func (r ranking) of(n int64) int64 {
	negative := n >> 63 & r.floats
	return ((n ^ negative) + negative&1) ^ r.flipped
}

func (b *best) addPlain(args []*vector.Vector, rows, groups []int32) {
	last := len(args) - 1
	ranks, by, bars, isEmpty := b.rankingOf(args[last]), args[last].Ints, b.kept[last].Ints, b.kept[last].Nulls
	values, results, hasNoResult := args[0].Ints, b.kept[0].Ints, b.kept[0].Nulls
	for i, row := range rows {
		group := groups[i]
		if rank, bar := ranks.of(by[row]), ranks.of(bars[group]); rank > bar || isEmpty[group] || rank == bar && last > 0 && b.beats(args, int(row), int(group)) {
			bars[group], isEmpty[group], results[group], hasNoResult[group] = by[row], false, values[row], false
		}
	}
}

// extreme is MIN or MAX.
type extreme struct {
	best
	leaders []int32
}

func (e *extreme) AddRuns(args []*vector.Vector, rows []int32, groups vector.Numbered) {
	ranks, values := e.rankingOf(args[0]), args[0].Ints
	e.leaders = e.leaders[:0]
	for _, own := range runs(rows, groups) {
		leader, bar := own[0], ranks.of(values[own[0]])
		for _, row := range own[1:] {
			if rank := ranks.of(values[row]); rank > bar {
				leader, bar = row, rank
			}
		}
		e.leaders = append(e.leaders, leader)
	}
	_ = e.Add(nil, args, e.leaders, groups.Numbers) // it cannot fail
}

func (e *extreme) Merge(other State, groups []int32) error {
	return e.best.Merge(&like(e, other).best, groups)
}

func (b *best) beats(args []*vector.Vector, row, group int) bool {
	for c := len(args) - 1; c >= 0; c-- {
		if order := args[c].Compare(row, b.kept[c], group); order != 0 {
			return b.sign*order > 0
		}
	}
	return false
}

func (b *best) take(args []*vector.Vector, row, group int) {
	for c, v := range b.kept {
		if v.Kind < vector.Text {
			v.Copy(group, args[c], row)
			continue
		}
		b.bytes -= v.Size(group, group+1)
		if v.Copy(group, args[c], row); v.Kind == vector.Text {
			v.Texts[group] = strings.Clone(v.Texts[group])
		}
		b.bytes += v.Size(group, group+1)
	}
}

func (b *best) Merge(other State, groups []int32) (err error) {
	from := slices.Clone(like(b, other).kept)
	for start := 0; start < len(groups) && err == nil; start += vector.BatchRows {
		end := min(start+vector.BatchRows, len(groups))
		for i, v := range like(b, other).kept {
			from[i] = v.Slice(start, end)
		}
		err = b.Add(nil, from, vector.Span(0, end-start), groups[start:end])
	}
	return err
}

func (b *best) Result(_ *sql.Context, group int, out *vector.Vector, row int) error {
	out.Copy(row, b.kept[0], group)
	return nil
}

func (b *best) Size() int64 { return b.bytes + 17*int64(len(b.kept)*cap(b.kept[0].Nulls)) }

// Any returns the function whose value is that of a group's first row, as a column has that is not grouped by.
func Any(ctx *sql.Context, e sql.Expression) *Function {
	return &Function{Name: "ANY_VALUE", GoesByOrder: true, Args: []sql.Expression{e}, Type: e.Type(ctx), New: func(args []*vector.Type) State {
		return &earliest{best: best{kept: vector.NewEach(args)}}
	}}
}

type earliest struct {
	best
	seen each[bool]
}

func (e *earliest) Resize(groups int) {
	e.best.Resize(groups)
	e.seen.Resize(groups)
}

func (e *earliest) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	for i, row := range rows {
		if !e.seen.of[groups[i]] {
			e.seen.of[groups[i]] = true
			e.take(args, int(row), int(groups[i]))
		}
	}
	return nil
}

func (e *earliest) Merge(other State, groups []int32) error {
	for i, seen := range like(e, other).seen.of {
		if seen && !e.seen.of[groups[i]] {
			e.seen.of[groups[i]] = true
			e.take(like(e, other).kept, i, int(groups[i]))
		}
	}
	return nil
}
