package aggregate

import (
	"cmp"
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
	f.Type, f.New = f.Args[0].Type(ctx), newBest(f.Extreme)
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
	sign  int
	kept  []*vector.Vector
	bytes int64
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
	last := len(args) - 1
	by, bar := args[last], b.kept[last]
	// Most rows lose by their number alone.
	isSigned, isFloat := by.Kind != vector.Uint && by.Kind != vector.Float && by.IsPlain() && bar.IsPlain(), by.Kind == vector.Float
	for i, row := range rows {
		switch group := groups[i]; {
		case by.Nulls[row] || args[0].Nulls[row]:
		case bar.Nulls[group]:
			b.take(args, int(row), int(group))
		case isSigned && b.sign*cmp.Compare(by.Ints[row], bar.Ints[group]) < 0:
		case isFloat && b.sign*cmp.Compare(by.Float(int(row)), bar.Float(int(group))) < 0:
		case b.beats(args, int(row), int(group)):
			b.take(args, int(row), int(group))
		}
	}
	return nil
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
	for i := range groups {
		row := [1]int32{int32(i)}
		err = cmp.Or(err, b.Add(nil, like(b, other).kept, row[:], groups[i:]))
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
