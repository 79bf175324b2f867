package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// What runs many times, as a correlated subquery does, need not each time do the work that is the same.

func isInvariant(n Node) bool { return Outer(n).Empty() && !IsVolatileStep(n) }

func (p *planner) isWorthKeeping(n Node) bool {
	switch n.(type) {
	case *Group, *Window, *Limit, *Recursive, *Foreign:
		return p.repeats && p.may(KeepInvariants) && isInvariant(n)
	}
	return false
}

func (p *planner) kept(n Node) Node {
	columns := Visible(n)
	return &Stored{Of: &Query{Root: n, Columns: Among(columns, SetOf(columns...))}, Columns: Among(columns, SetOf(columns...))}
}

// isKeyedByOuter reports whether some conditions pick the rows of an input by their equality with an outer column.
func (p *planner) isKeyedByOuter(input Node, conditions []sql.Expression) bool {
	const mostRows = 2 << 20
	if !p.repeats || !p.may(KeepInvariants) || !p.may(HashJoins) || slices.ContainsFunc(conditions, IsVolatile) {
		return false
	}
	if scan, ok := input.(*Scan); ok && p.factsOf(scan).rows > mostRows || !ok && !isInvariant(input) {
		return false
	}
	own := Defined(input)
	return slices.ContainsFunc(conditions, func(e sql.Expression) bool {
		inner, outer := sides(e, own)
		return inner != nil && !Reads(outer).Empty()
	})
}

// sides returns, of an equality, the side that reads only some columns, if the other reads none of them.
func sides(e sql.Expression, columns ColumnSet) (inner, outer sql.Expression) {
	equal, ok := equality(e)
	for range 2 {
		if ok && !Reads(equal.Left).Empty() && Reads(equal.Left).SubsetOf(columns) && !Reads(equal.Right).Intersects(columns) && !IsVolatile(e) {
			return equal.Left, equal.Right
		}
		if ok {
			equal = equal.Turned()
		}
	}
	return nil, nil
}

// keyedByOuter hashes the input, which a join does only once, and looks there for the outer row.
func (p *planner) keyedByOuter(input Node, conditions []sql.Expression) Node {
	own := Defined(input)
	steady, changing := split(conditions, func(e sql.Expression) bool { return Reads(e).SubsetOf(own) })
	defer func(outer bool) { p.repeats = outer }(p.repeats)
	p.repeats = false
	join := &Join{Left: OneRow(), Right: p.plan(Filtered(input, steady), want{}), On: changing}
	p.hash(join)
	join.Rows = max(join.Right.Planned().Rows*p.selectivity(changing...), 1)
	join.cost = join.Rows
	return join
}
