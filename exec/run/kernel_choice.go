package run

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/vector"
)

// choice is a CASE of conditions: each WHEN and THEN, and the ELSE.
func (l *layout) choice(args []sql.Expression, t *vector.Type) kernel {
	if len(args)%2 == 0 {
		return nil
	}
	var whens []test
	var thens []kernel
	for i := 0; i < len(args); i += 2 {
		then := l.widened(args[min(i+1, len(args)-1)], t)
		if thens = append(thens, then); then == nil {
			return nil
		}
		if i+1 < len(args) {
			whens = append(whens, l.testOf(args[i]))
		}
	}
	out := vector.New(t)
	var rest []int32
	return func(b *vector.Batch, rows []int32) (_ *vector.Vector, err error) {
		out.Reset(b.Len)
		rest = append(rest[:0], rows...)
		for i := 0; i < len(thens) && len(rest) > 0; i++ {
			if rows = rest; i < len(whens) {
				if rows, err = whens[i](b, rest); err != nil {
					return nil, err
				}
			}
			v, err := thens[i](b, rows)
			if err != nil {
				return nil, err
			}
			out.Scatter(rows, v, rows)
			rest = without(rest, rows)
		}
		return out, nil
	}
}

// firstKnown is COALESCE.
func (l *layout) firstKnown(args []sql.Expression, t *vector.Type) kernel {
	choices := l.allWidened(args, t)
	if choices == nil {
		return nil
	}
	out := vector.New(t)
	var rest []int32
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		out.Reset(b.Len)
		for _, choice := range choices {
			v, err := choice(b, rows)
			if err != nil {
				return nil, err
			}
			if out.Scatter(rows, v, rows); !v.HasNull(rows) {
				break
			}
			rest = slices.DeleteFunc(append(rest[:0], rows...), func(row int32) bool { return !v.Nulls[row] })
			rows = rest
		}
		return out, nil
	}
}

// allWidened returns nil unless the arguments and the result are numbers that widened can give.
func (l *layout) allWidened(args []sql.Expression, t *vector.Type) (all []kernel) {
	for _, arg := range args {
		if all = append(all, l.widened(arg, t)); all[len(all)-1] == nil || !isExact(t) && t.SQL != types.Float64 {
			return nil
		}
	}
	return all
}

// extreme is GREATEST or LEAST of two numbers.
func (l *layout) extreme(args []sql.Expression, isGreatest bool, t *vector.Type) kernel {
	both := l.allWidened(args, t)
	if len(both) != 2 {
		return nil
	}
	return binary(both[0], both[1], t, func(out, x, y *vector.Vector, rows []int32) bool {
		for _, row := range rows {
			a, b := x.Ints[row], y.Ints[row]
			isLess, isGreater := a < b, a > b
			if t.Kind == vector.Float {
				if isLess, isGreater = asFloat(a) < asFloat(b), asFloat(a) > asFloat(b); a != b && isLess == isGreater { // the two zeros
					return false
				}
			}
			if out.Ints[row] = a; isGreatest && isLess || !isGreatest && isGreater {
				out.Ints[row] = b
			}
		}
		return x.IsPlain() && y.IsPlain()
	})
}

// without takes some of its rows out of a list, in place.
func without(all, some []int32) []int32 {
	if len(all) == len(some) {
		return all[:0]
	}
	var isTaken [vector.BatchRows]uint8
	for _, row := range some {
		isTaken[row] = 1
	}
	kept := 0
	for _, row := range all {
		all[kept] = row
		kept += int(1 - isTaken[row])
	}
	return all[:kept]
}
