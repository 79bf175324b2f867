package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// Walk shows visit a node and all below it, but not the plans of their subqueries.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
}

// Inputs returns the nodes directly below one.
func Inputs(n Node) (all []Node) {
	inputs, _, _ := n.parts()
	for _, input := range inputs {
		all = append(all, *input)
	}
	return all
}

// Evaluated returns the expressions of one node.
func Evaluated(n Node) []sql.Expression {
	_, evaluates, _ := n.parts()
	return evaluates
}

// Defined returns the columns that come into being in a plan.
func Defined(root Node) (set ColumnSet) {
	Walk(root, func(n Node) {
		_, _, adds := n.parts()
		for _, c := range adds {
			set.Add(c.ID)
		}
	})
	return set
}

// Outer returns the columns that a plan reads of those around it.
func Outer(root Node) (set ColumnSet) {
	Walk(root, func(n Node) { set.UnionWith(Reads(Evaluated(n)...)) })
	return set.Difference(Defined(root))
}

// IsVolatileStep is IsVolatile for a plan.
func IsVolatileStep(root Node) (volatile bool) {
	Walk(root, func(n Node) { volatile = volatile || slices.ContainsFunc(Evaluated(n), IsVolatile) })
	return volatile
}

// Visible returns the columns that a node gives.
func Visible(n Node) []*Column {
	_, _, adds := n.parts()
	switch n := n.(type) {
	case *Group:
		all := slices.Clone(n.Keys)
		for _, a := range n.Aggregates {
			all = append(all, a.Column)
		}
		if n.Level != nil {
			all = append(all, n.Level)
		}
		return all
	case *Union:
		return n.Columns
	case *Recursive:
		return n.Columns
	case *Join:
		if n.Kind == Semi || n.Kind == Anti {
			return Visible(n.Left)
		}
	}
	var all []*Column
	for _, input := range Inputs(n) {
		all = append(all, Visible(input)...)
	}
	return append(all, adds...)
}

// Among returns, once each, those of some columns that are in a set.
func Among(columns []*Column, set ColumnSet) (those []*Column) {
	var seen ColumnSet
	for _, c := range columns {
		if set.Contains(c.ID) && !seen.Contains(c.ID) {
			seen.Add(c.ID)
			those = append(those, c)
		}
	}
	return those
}

// replaceInputs puts in the place of each of a node's inputs what with returns for it.
func replaceInputs(n Node, with func(Node) Node) Node {
	inputs, _, _ := n.parts()
	for _, input := range inputs {
		*input = with(*input)
	}
	return n
}

// eachSubquery shows visit those in some expressions.
func eachSubquery(all []sql.Expression, visit func(*Subquery)) {
	look := func(e sql.Expression) bool {
		if s, ok := e.(*Subquery); ok {
			visit(s)
		}
		return false
	}
	for _, e := range all {
		Contains(e, look)
	}
}

var _ = []Node{(*Foreign)(nil), (*Fill)(nil), (*Generated)(nil), (*JSONTable)(nil), (*Repeat)(nil), (*Working)(nil)} // which other packages make
