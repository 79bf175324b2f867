package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// joinSubqueries turns the conditions that are IN, EXISTS or their negations into joins.
func (p *planner) joinSubqueries(f *Filter) Node {
	if !p.may(JoinSubqueries) || !slices.ContainsFunc(f.Conditions, HasSubquery) {
		return f
	}
	input, local := f.Input, Defined(f.Input)
	var rest []sql.Expression
	for _, condition := range f.Conditions {
		s, kind := asJoin(condition, local)
		if s == nil || !lift(s.Root, local, nil) {
			rest = append(rest, condition)
			continue
		}
		join := &Join{Kind: kind, Left: input, Right: s.Root}
		lift(s.Root, local, &join.On)
		for i, operand := range s.Operands {
			if equal, err := function.Compare(p.ctx, coltype.Equal, operand, s.Columns[i]); p.ok(err) {
				join.On = append(join.On, orUnknown(equal, kind, func(e sql.Expression) bool { return mayBeNull(e, s, local) }, operand, s.Columns[i]))
			}
		}
		join.On, input = p.factored(join.On), join
	}
	return Filtered(input, rest)
}

func asJoin(condition sql.Expression, local ColumnSet) (*Subquery, JoinKind) {
	kind := Semi
	if not, ok := condition.(*function.Test); ok && not.IfTrue == function.No && not.IfFalse == function.Yes && not.IfNull != function.Yes {
		condition, kind = not.Of, Anti
	}
	s, ok := condition.(*Subquery)
	if !ok || s.Kind == Scalar || IsVolatile(s) || !Reads(s).Intersects(local) {
		return nil, kind
	}
	hasNulls := slices.ContainsFunc(slices.Concat(s.Operands, Expressions(s.Columns)), func(e sql.Expression) bool { return mayBeNull(e, s, local) })
	if kind == Anti && hasNulls && (!s.Outer.Intersects(local) || slices.ContainsFunc(s.Operands, HasSubquery)) { // its rows are hashed once
		return nil, kind
	}
	return s, kind
}

func mayBeNull(e sql.Expression, s *Subquery, local ColumnSet) bool {
	c, ok := e.(*Column)
	return !ok || !c.Solid || !local.Contains(c.ID) && !Defined(s.Root).Contains(c.ID)
}

// orUnknown is for NOT IN, which a row that may be equal keeps from being true.
func orUnknown(equal sql.Expression, kind JoinKind, mayBeNull func(sql.Expression) bool, sides ...sql.Expression) sql.Expression {
	for _, side := range sides {
		if kind == Anti && mayBeNull(side) {
			equal = function.Or(equal, function.IsNull(side))
		}
	}
	return equal
}

// lift reports whether all that a plan reads of some outer columns is in conditions that could as well be tested on its rows.
// Unless to is nil, it moves them there.
func lift(n Node, outer ColumnSet, to *[]sql.Expression) bool {
	take := func(conditions *[]sql.Expression) {
		if lifted, rest := split(*conditions, reading(outer)); to != nil {
			*to, *conditions = append(*to, lifted...), rest
		}
	}
	switch n := n.(type) {
	case *Filter:
		take(&n.Conditions)
		return lift(n.Input, outer, to)
	case *Compute:
		return !Reads(n.Values...).Intersects(outer) && lift(n.Input, outer, to)
	case *Join:
		if n.Kind == Inner && !n.Lateral {
			take(&n.On)
			return lift(n.Left, outer, to) && lift(n.Right, outer, to)
		}
		if n.Kind != Full {
			return !Reads(n.On...).Union(Outer(n.Right)).Intersects(outer) && lift(n.Left, outer, to)
		}
	}
	return !Outer(n).Intersects(outer)
}
