package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// twins returns the two columns of a condition that makes them the same to every comparison in their own type.
func twins(e sql.Expression) (a, b *Column, ok bool) {
	equal, ok := equality(e)
	if !ok {
		return nil, nil, false
	}
	a, _ = equal.Left.(*Column)
	b, _ = equal.Right.(*Column)
	if a == nil || b == nil || a.ID == b.ID {
		return nil, nil, false
	}
	x, y := a.SQL.Promote(), b.SQL.Promote()
	return a, b, x.Equals(y) && a.SQL.Type() != sqltypes.Year && coltype.CollatorOf(x) == coltype.CollatorOf(equal.As)
}

// bounded returns the column that a condition compares with constants, in its own collation.
func bounded(e sql.Expression) (c *Column) {
	var as sql.Type
	switch e := e.(type) {
	case *function.In:
		c, _ = e.X.(*Column)
		as = e.As
	case *function.Comparison:
		if function.IsConstant(e.Left) {
			e = e.Turned()
		}
		if function.IsConstant(e.Right) && !e.NullSafe {
			c, _ = e.Left.(*Column)
		}
		as = e.As
	}
	if c == nil || coltype.CollatorOf(c.SQL) != coltype.CollatorOf(as) {
		return nil
	}
	return c
}

// mostInferred bounds the work on a long list of conditions, each of which is compared with each.
const mostInferred = 128

// withEqualities adds, for each two columns that are equal, what is said of one to the other.
func (p *planner) withEqualities(conditions []sql.Expression) []sql.Expression {
	given := conditions
	for i := 0; i < len(conditions) && len(conditions) < mostInferred; i++ {
		for _, inferred := range p.carriedOver(conditions[i:i+1], given, ColumnSet{}) {
			if !hasTerm(conditions, inferred) {
				conditions = append(conditions, inferred)
			}
		}
	}
	return conditions
}

// carriedOver returns what some conditions say of the twins that others give their columns, unless those are excluded.
func (p *planner) carriedOver(conditions, equalities []sql.Expression, excluded ColumnSet) (inferred []sql.Expression) {
	for _, condition := range conditions {
		c := bounded(condition)
		for i := 0; c != nil && p.may(InferEqualities) && i < min(len(equalities), mostInferred); i++ {
			a, b, ok := twins(equalities[i])
			if ok && b.ID == c.ID {
				a, b = b, a
			}
			if !ok || a.ID != c.ID || excluded.Contains(b.ID) {
				continue
			}
			e, err := Replace(p.ctx, condition, func(e sql.Expression) sql.Expression {
				if _, isColumn := e.(*Column); isColumn {
					return b
				}
				return nil
			})
			if p.ok(err) {
				inferred = append(inferred, e)
			}
		}
	}
	return inferred
}

// transitive returns the equalities between columns that follow from others: they let two tables be joined before the one between them.
func (p *planner) transitive(conditions []sql.Expression) (inferred []sql.Expression) {
	const largestClass = 4
	var classes [][]*Column
	given := map[[2]int]bool{}
	for _, condition := range conditions {
		a, b, ok := twins(condition)
		if !ok || !p.may(InferEqualities) || len(given) > mostInferred {
			continue
		}
		given[[2]int{a.ID, b.ID}], given[[2]int{b.ID, a.ID}] = true, true
		class := []*Column{a, b}
		classes = slices.DeleteFunc(classes, func(other []*Column) bool {
			meets := indexOf(other, a) >= 0 || indexOf(other, b) >= 0
			if meets {
				class = append(class, other...)
			}
			return meets
		})
		classes = append(classes, Among(class, SetOf(class...)))
	}
	for _, class := range classes {
		for i := 0; i < len(class) && len(class) <= largestClass; i++ {
			for _, other := range class[:i] {
				if equal, err := function.Compare(p.ctx, coltype.Equal, class[i], other); p.ok(err) && !given[[2]int{class[i].ID, other.ID}] {
					inferred = append(inferred, equal)
				}
			}
		}
	}
	return inferred
}
