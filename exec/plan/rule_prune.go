package plan

import "slices"

// prune tells each step which of its columns are needed, and drops the work of the others.
func (p *planner) prune(n Node, needed ColumnSet) {
	if !p.may(PruneColumns) {
		needed = needed.Union(SetOf(Visible(n)...))
	}
	n.Planned().Needed = needed
	switch n := n.(type) {
	case *Compute:
		columns, values := n.Columns, n.Values
		n.Columns, n.Values = nil, nil
		for i, c := range columns {
			if needed.Contains(c.ID) || IsVolatile(values[i]) {
				n.Columns, n.Values = append(n.Columns, c), append(n.Values, values[i])
			}
		}
	case *Group:
		n.Aggregates = slices.DeleteFunc(n.Aggregates, func(a Aggregate) bool { return !needed.Contains(a.Column.ID) })
		needed = ColumnSet{}
	case *Window:
		n.Calls = slices.DeleteFunc(n.Calls, func(call WindowCall) bool { return !needed.Contains(call.Column.ID) })
	case *Union:
		for at := len(n.Columns) - 1; at >= 0; at-- {
			if !needed.Contains(n.Columns[at].ID) {
				n.drop(at)
			}
		}
	case *Join:
		if n.Lateral {
			needed = needed.Union(Outer(n.Right))
		}
	}
	needed = needed.Union(Reads(Evaluated(n)...))
	for _, input := range Inputs(n) {
		p.prune(input, needed)
	}
}

func (n *Union) drop(at int) {
	n.Columns = slices.Delete(slices.Clone(n.Columns), at, at+1)
	for i := range n.From {
		n.From[i] = slices.Delete(slices.Clone(n.From[i]), at, at+1)
	}
}
