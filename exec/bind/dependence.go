package bind

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
)

// dependence says that rows which are alike in some columns are in others too.
type dependence struct{ from, to plan.ColumnSet }

// determinedBy returns the columns of a plan that have one value in each group of some keys.
func determinedBy(root plan.Node, keys []*plan.Column, rollup bool) plan.ColumnSet {
	known := plan.SetOf(keys...)
	if rollup {
		return known
	}
	all := dependencesOf(root)
	known.UnionWith(plan.Outer(root))
	for grew := true; grew; {
		grew = false
		for _, d := range all {
			if d.from.SubsetOf(known) && !d.to.SubsetOf(known) {
				known.UnionWith(d.to)
				grew = true
			}
		}
	}
	return known
}

func dependencesOf(root plan.Node) (all []dependence) {
	var filled plan.ColumnSet // the columns that a condition keeps from being NULL
	equalities := func(conditions []sql.Expression, given plan.ColumnSet) {
		all = append(all, dependencesOfConditions(conditions, given, &filled)...)
	}
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Filter:
			equalities(n.Conditions, plan.ColumnSet{})
		case *plan.Join:
			if n.Kind == plan.Inner {
				equalities(n.On, plan.ColumnSet{})
			} else if left := plan.Reads(n.On...).Difference(plan.Defined(n.Right)); n.Kind == plan.Left && !left.Empty() {
				equalities(n.On, left)
			}
		case *plan.Compute:
			for i, value := range n.Values {
				if !plan.IsVolatile(value) {
					all = append(all, dependence{plan.Reads(value), plan.SetOf(n.Columns[i])})
				}
				if c, ok := value.(*plan.Column); ok {
					all = append(all, dependence{plan.SetOf(n.Columns[i]), plan.SetOf(c)})
				}
			}
		case *plan.Group:
			if n.Level == nil {
				all = append(all, dependence{plan.SetOf(n.Keys...), plan.SetOf(plan.Visible(n)...)})
			}
		case *plan.Stored:
			all = append(all, dependencesOfStored(n)...)
		case *plan.Scan:
			all = append(all, dependencesOfScan(n, filled)...)
		}
	})
	return all
}

func dependencesOfConditions(conditions []sql.Expression, given plan.ColumnSet, filled *plan.ColumnSet) (all []dependence) {
	for _, condition := range conditions {
		if test, ok := condition.(*function.Test); ok && test.IfNull == function.No && test.OfNull() {
			filled.UnionWith(plan.Reads(test.Of))
		}
		equal, ok := condition.(*function.Comparison)
		for i := 0; ok && i < 2; i, equal = i+1, equal.Turned() {
			c, isColumn := function.Unconverted(equal.Left).(*plan.Column)
			if isColumn && !equal.NullSafe && given.Empty() {
				filled.Add(c.ID)
			}
			if isColumn && equal.Operator == coltype.Equal && !given.Contains(c.ID) && !plan.IsVolatile(equal.Right) &&
				(!types.IsText(c.SQL) || types.IsText(equal.As)) {
				all = append(all, dependence{plan.Reads(equal.Right).Union(given), plan.SetOf(c)})
			}
		}
	}
	return all
}

func dependencesOfScan(n *plan.Scan, filled plan.ColumnSet) (all []dependence) {
	for _, index := range append([]schema.Index{n.Primary}, n.Indexes...) {
		var key []*plan.Column
		for _, part := range index.Columns {
			key = append(key, n.Columns[n.ColumnWithID(part.ID)])
		}
		if index.Unique && len(key) > 0 && !slices.ContainsFunc(key, func(c *plan.Column) bool { return c.Nullable && !filled.Contains(c.ID) }) {
			all = append(all, dependence{plan.SetOf(key...), plan.SetOf(n.Columns...)})
		}
	}
	return all
}

// dependencesOfStored looks at the columns that its query groups by.
func dependencesOfStored(n *plan.Stored) (all []dependence) {
	keys := [][]*plan.Column{nil}
	plan.Walk(n.Of.Root, func(step plan.Node) {
		if group, ok := step.(*plan.Group); ok {
			keys = append(keys, group.Keys)
		}
	})
	for _, key := range keys {
		var d dependence
		known, given := determinedBy(n.Of.Root, key, false), plan.SetOf(key...)
		for i, c := range n.Of.Columns {
			if given.Contains(c.ID) {
				d.from.Add(n.Columns[i].ID)
			} else if known.Contains(c.ID) {
				d.to.Add(n.Columns[i].ID)
			}
		}
		if given.SubsetOf(plan.SetOf(n.Of.Columns...)) {
			all = append(all, d)
		}
	}
	return all
}
