package vector

import (
	"math"
	"slices"

	"github.com/cqsql/cqsql/internal/budget"
)

// Vector is the values of a column. Where a row is NULL, the other slices have any value.
type Vector struct {
	*Type
	Nulls []bool
	Ints  []int64
	Texts []string
	// Values also has, where it is not nil, what Ints cannot say in full: a long decimal, or a
	// DATETIME with the mark of a repeated hour. Until there is one of those it is empty.
	Values []Value
}

// tooWide is in Ints for a decimal that only Values has.
const tooWide = math.MinInt64

// New returns a vector of no rows.
func New(t *Type) *Vector { return &Vector{Type: t} }

// NewEach returns a vector of no rows for each type.
func NewEach(types []*Type) []*Vector {
	vectors, all := make([]*Vector, len(types)), make([]Vector, len(types))
	for i, t := range types {
		all[i].Type, vectors[i] = t, &all[i]
	}
	return vectors
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Nulls) }

// IsPlain reports whether Ints says all that there is to say of every row.
func (v *Vector) IsPlain() bool { return v.Kind < Text && len(v.Values) == 0 }

// Reset gives the vector n rows, which have yet to be set.
func (v *Vector) Reset(n int) {
	clear(v.Values)
	v.Values = v.Values[:0]
	v.Resize(n)
}

// Resize keeps the rows that it can. Any new ones have yet to be set.
func (v *Vector) Resize(n int) {
	v.Nulls = resized(v.Nulls, n)
	switch {
	case v.Kind < Text:
		v.Ints = resized(v.Ints, n)
	case v.Kind == Text:
		v.Texts = resized(v.Texts, n)
	}
	if before := len(v.Values); before > 0 || v.Kind == Boxed {
		v.Values = resized(v.Values, n)
		clear(v.Values[min(before, n):])
	}
}

func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, max(n, cap(s)+cap(s)/2)-len(s))
	}
	return s[:n]
}

// SetNull makes a row NULL.
func (v *Vector) SetNull(i int) {
	v.Nulls[i] = true
	v.keep(i, nil)
}

// SetInt sets a row of a kind that is in Ints.
func (v *Vector) SetInt(i int, n int64) {
	v.Nulls[i], v.Ints[i] = false, n
	v.keep(i, nil)
}

// keep puts a value in Values, or with nil takes one out.
func (v *Vector) keep(i int, value Value) {
	if len(v.Values) == 0 {
		if value == nil {
			return
		}
		v.Values = resized(v.Values, v.Len())
		clear(v.Values)
	}
	v.Values[i] = value
}

func (v *Vector) kept(i int) Value {
	if len(v.Values) == 0 {
		return nil
	}
	return v.Values[i]
}

// Copy sets row i to a row of a vector of the same kind.
func (v *Vector) Copy(i int, from *Vector, row int) {
	v.Nulls[i] = from.Nulls[row]
	switch {
	case v.Kind < Text:
		v.Ints[i] = from.Ints[row]
	case v.Kind == Text:
		v.Texts[i] = from.Texts[row]
	}
	v.keep(i, from.kept(row))
}

// Absent stands in a list of rows for one that is all NULL.
const Absent = -1

// Append adds some rows of a vector of the same kind.
func (v *Vector) Append(from *Vector, rows []int32) {
	start := v.Len()
	v.Resize(start + len(rows))
	nulls := v.Nulls[start:]
	for i, row := range rows {
		nulls[i] = row == Absent || from.Nulls[row]
	}
	switch {
	case v.Kind < Text:
		gather(v.Ints[start:], from.Ints, rows)
	case v.Kind == Text:
		gather(v.Texts[start:], from.Texts, rows)
	}
	for i := 0; i < len(rows) && len(from.Values) > 0; i++ {
		if rows[i] != Absent {
			v.keep(start+i, from.Values[rows[i]])
		}
	}
}

func gather[T any](to, from []T, rows []int32) {
	to = to[:len(rows)]
	for i, row := range rows {
		if row == Absent {
			to[i] = *new(T)
		} else {
			to[i] = from[row]
		}
	}
}

// Size returns about how many bytes the rows from start up to end keep alive.
func (v *Vector) Size(start, end int) int64 {
	const number, header = 9, 17
	size := int64(number * (end - start))
	if v.Kind == Text {
		size = int64(header * (end - start))
		for i := start; i < end; i++ {
			if !v.Nulls[i] {
				size += int64(len(v.Texts[i]))
			}
		}
	}
	for i := start; i < min(end, len(v.Values)); i++ {
		size += budget.ValueSize(v.Values[i])
	}
	return size
}

// Slice returns some rows, which it shares.
func (v *Vector) Slice(start, end int) *Vector {
	return &Vector{Type: v.Type, Nulls: v.Nulls[start:end], Ints: part(v.Ints, start, end), Texts: part(v.Texts, start, end), Values: part(v.Values, start, end)}
}

func part[T any](s []T, start, end int) []T { return s[min(start, len(s)):min(end, len(s))] }

// Scatter sets some rows to those at the same places in a list of another's, which may be Absent.
func (v *Vector) Scatter(rows []int32, from *Vector, fromRows []int32) {
	if len(v.Values)+len(from.Values) > 0 || v.Kind == Boxed || slices.Contains(fromRows, Absent) {
		for i, row := range rows {
			if fromRows[i] == Absent {
				v.SetNull(int(row))
			} else {
				v.Copy(int(row), from, int(fromRows[i]))
			}
		}
		return
	}
	if scatter(v.Nulls, from.Nulls, rows, fromRows); v.Kind == Text {
		scatter(v.Texts, from.Texts, rows, fromRows)
	} else {
		scatter(v.Ints, from.Ints, rows, fromRows)
	}
}

func scatter[T any](to, from []T, rows, fromRows []int32) {
	for i, row := range fromRows[:len(rows)] {
		to[rows[i]] = from[row]
	}
}

// Spread sets some rows to one of another's, which may be Absent.
func (v *Vector) Spread(rows []int32, from *Vector, fromRow int32) {
	switch {
	case fromRow == Absent:
		for _, row := range rows {
			v.SetNull(int(row))
		}
	case len(v.Values)+len(from.Values) > 0 || v.Kind == Boxed:
		for _, row := range rows {
			v.Copy(int(row), from, int(fromRow))
		}
	case v.Kind == Text:
		spread(v.Texts, v.Nulls, rows, from.Texts[fromRow], from.Nulls[fromRow])
	default:
		spread(v.Ints, v.Nulls, rows, from.Ints[fromRow], from.Nulls[fromRow])
	}
}

func spread[T any](to []T, nulls []bool, rows []int32, value T, isNull bool) {
	for _, row := range rows {
		to[row], nulls[row] = value, isNull
	}
}

// Place sets some rows to those of another's that they are numbered with.
func (v *Vector) Place(rows []int32, from *Vector, n Numbered) {
	if n.Ends == nil {
		v.Scatter(rows, from, n.Numbers)
		return
	}
	start := int32(0)
	for i, end := range n.Ends {
		v.Spread(rows[start:end], from, n.Numbers[i])
		start = end
	}
}
