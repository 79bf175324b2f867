package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// push returns a plan with some more conditions, none of them volatile, and with each condition as low as it can be.
func (p *planner) push(n Node, conditions []sql.Expression) Node {
	if !p.may(PushFilters) || !p.ok(nil) {
		return Filtered(n, conditions)
	}
	var below []sql.Expression
	switch n := n.(type) {
	case *Scan:
		n.Filter = append(n.Filter, conditions...)
		return n
	case *Foreign:
		n.Hints, _ = split(conditions, func(e sql.Expression) bool { return !HasSubquery(e) })
	case *Filter:
		if volatile, steady := split(n.Conditions, IsVolatile); len(volatile) > 0 {
			return Filtered(p.push(n.Input, steady), append(volatile, conditions...))
		}
		return p.push(n.Input, slices.Concat(n.Conditions, conditions))
	case *Join:
		return p.pushIntoJoin(n, conditions)
	case *Nearest:
		return p.pushIntoNearest(n, conditions)
	case *Union:
		return p.pushIntoUnion(n, conditions)
	case *Compute:
		below, conditions = p.pastCompute(n, conditions)
	case *Sort:
		below, conditions = conditions, nil
	case *Group:
		if n.Level == nil && len(n.Keys) > 0 {
			below, conditions = split(conditions, p.takesWhole(n, n.Keys))
		}
	case *Window:
		below, conditions = split(conditions, p.takesWhole(n, n.Partition))
	}
	return Filtered(replaceInputs(n, func(input Node) Node { return p.push(input, below) }), conditions)
}

func (p *planner) pastCompute(n *Compute, conditions []sql.Expression) (below, above []sql.Expression) {
	if len(conditions) == 0 || slices.ContainsFunc(n.Values, IsVolatile) {
		return nil, conditions
	}
	var from, to []*Column
	for i, value := range n.Values {
		if c, ok := value.(*Column); ok {
			from, to = append(from, n.Columns[i]), append(to, c)
		}
	}
	own := SetOf(n.Columns...)
	for _, condition := range conditions {
		if e, err := renamed(p.ctx, condition, from, to); p.ok(err) && !Reads(e).Intersects(own) {
			below = append(below, e)
		} else {
			above = append(above, condition)
		}
	}
	return below, above
}

// takesWhole returns what tells the conditions that are the same for all rows which are equal in some keys.
func (p *planner) takesWhole(n Node, keys []*Column) func(sql.Expression) bool {
	others, spelled := Defined(n).Difference(SetOf(keys...)), ColumnSet{}
	for _, key := range keys {
		if coltype.CollatorOf(key.SQL) != nil || types.IsJSON(key.SQL) || types.IsFloat(key.SQL) { // equal values may differ
			spelled.Add(key.ID)
		}
	}
	var isBlind func(e sql.Expression) bool
	isBlind = func(e sql.Expression) bool {
		var as sql.Type
		switch e := e.(type) {
		case *function.Junction:
			return !slices.ContainsFunc(e.Terms, func(term sql.Expression) bool { return !isBlind(term) })
		case *function.Comparison:
			as = e.As
		case *function.In:
			as = e.As
		default:
			return !Reads(e).Intersects(spelled)
		}
		return !slices.ContainsFunc(e.Children(), func(side sql.Expression) bool {
			c, isColumn := side.(*Column)
			return Reads(side).Intersects(spelled) && (!isColumn || coltype.CollatorOf(c.SQL) != coltype.CollatorOf(as))
		})
	}
	return func(e sql.Expression) bool { return !Reads(e).Intersects(others) && isBlind(e) }
}

func (p *planner) pushIntoUnion(n *Union, conditions []sql.Expression) Node {
	above, below := split(conditions, HasSubquery)
	for i, input := range n.Inputs {
		own := make([]sql.Expression, len(below))
		for c, condition := range below {
			var err error
			if own[c], err = renamed(p.ctx, condition, n.Columns, n.From[i]); !p.ok(err) {
				return n
			}
		}
		n.Inputs[i] = p.push(input, own)
	}
	return Filtered(n, above)
}

func (p *planner) pushIntoJoin(n *Join, conditions []sql.Expression) Node {
	left, right := Defined(n.Left), Defined(n.Right)
	if n.Kind == Left && slices.ContainsFunc(conditions, func(e sql.Expression) bool { return rejectsNulls(e, right) }) {
		n.Kind = Inner
	}
	volatile, on := split(n.On, IsVolatile)
	var toLeft, toRight []sql.Expression
	switch n.Kind {
	case Inner:
		on, conditions = p.withEqualities(append(on, conditions...)), nil
		on, toLeft = split(on, reading(right))
		on, toRight = split(on, reading(left))
		toLeft, toRight = append(toLeft, p.impliedFor(on, right)...), append(toRight, p.impliedFor(on, left)...)
	case Left, Semi, Anti:
		conditions, toLeft = split(conditions, reading(right))
		on, toRight = split(on, reading(left))
		toRight = append(toRight, p.carriedOver(toLeft, on, left)...)
	}
	n.On, n.Left, n.Right = slices.Concat(on, volatile), p.push(n.Left, toLeft), p.push(n.Right, toRight)
	return Filtered(n, conditions)
}

// rejectsNulls reports whether a condition is surely not true where some columns are all NULL.
func rejectsNulls(e sql.Expression, columns ColumnSet) bool {
	isNull := func(e sql.Expression) bool {
		c, ok := function.Unconverted(e).(*Column)
		return ok && columns.Contains(c.ID)
	}
	switch e := e.(type) {
	case *function.Junction:
		return slices.ContainsFunc(e.Terms, func(term sql.Expression) bool { return rejectsNulls(term, columns) != e.IsOr }) != e.IsOr
	case *function.Comparison:
		return !e.NullSafe && (isNull(e.Left) || isNull(e.Right))
	case *function.In:
		return isNull(e.X)
	case *function.Test:
		return e.IfNull != function.Yes && isNull(e.Of)
	}
	return isNull(e)
}
