package aggregate

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
)

func bindCount(_ *sql.Context, f *Function) error {
	f.Type, f.NeverNull, f.New = types.Int64, true, func([]*vector.Type) State { return &count{} }
	return nil
}

type count struct{ each[int64] }

func hasNull(args []*vector.Vector, row int32) bool {
	for _, arg := range args {
		if arg.Nulls[row] {
			return true
		}
	}
	return false
}

func (c *count) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	for i, row := range rows {
		if !hasNull(args, row) {
			c.of[groups[i]]++
		}
	}
	return nil
}

func (c *count) AddRuns(_ []*vector.Vector, rows []int32, groups vector.Numbered) {
	for group, own := range runs(rows, groups) {
		c.of[group] += int64(len(own))
	}
}

// Counter is the State of COUNT.
type Counter interface {
	// Count takes in so many rows of a group.
	Count(group int, rows int64)
}

func (c *count) Count(group int, rows int64) { c.of[group] += rows }

func (c *count) Remove(args []*vector.Vector, row int32) error {
	if !hasNull(args, row) {
		c.of[0]--
	}
	return nil
}

func (c *count) Merge(other State, groups []int32) error {
	for i, n := range like(c, other).of {
		c.of[groups[i]] += n
	}
	return nil
}

// like returns a state as the type that another of its function has.
func like[S State](_ S, other State) S {
	same, _ := other.(S)
	return same
}

func (c *count) Result(_ *sql.Context, group int, out *vector.Vector, row int) error {
	out.SetInt(row, c.of[group])
	return nil
}

func (c *count) Size() int64 { return 8 * int64(cap(c.of)) }

func bindBits(ctx *sql.Context, f *Function) (err error) {
	f.Args[0], err = function.Operation(ctx, "|", f.Args[0], expression.NewLiteral(int8(0), types.Int8))
	state := bitwise{combine: func(x, y uint64) uint64 { return x | y }}
	switch f.Name {
	case "BIT_AND": // which is the complement of the OR of complements
		state.flip = math.MaxUint64
	case "BIT_XOR":
		state.combine = func(x, y uint64) uint64 { return x ^ y }
	}
	f.Type, f.NeverNull, f.New = types.Uint64, true, func([]*vector.Type) State { return new(state) }
	return err
}

type bitwise struct {
	each[uint64]
	flip    uint64
	combine func(x, y uint64) uint64
}

func (b *bitwise) Add(_ *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	for i, row := range rows {
		if !args[0].Nulls[row] {
			b.of[groups[i]] = b.combine(b.of[groups[i]], uint64(args[0].Ints[row])^b.flip)
		}
	}
	return nil
}

func (b *bitwise) Merge(other State, groups []int32) error {
	for i, bits := range like(b, other).of {
		b.of[groups[i]] = b.combine(b.of[groups[i]], bits)
	}
	return nil
}

func (b *bitwise) Result(_ *sql.Context, group int, out *vector.Vector, row int) error {
	out.SetInt(row, int64(b.of[group]^b.flip))
	return nil
}

func (b *bitwise) Size() int64 { return 8 * int64(cap(b.of)) }
