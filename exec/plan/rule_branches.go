package plan

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
)

// An OR whose branches need different indexes is read one branch after another.

// branchesCost is infinite unless a condition is an OR that has an index for each branch.
func (p *planner) branchesCost(n *Scan, condition sql.Expression) (cost float64) {
	const mostBranches = 16 // each of which is tested again in those after it
	f, branches := p.factsOf(n), function.TermsOf(condition, true)
	if len(branches) < 2 || len(branches) > mostBranches || !p.may(UniteIndexes) || !p.may(UseIndexes) || n.Locks != nil || n.Key != nil || p.Locks ||
		HasSubquery(condition) || IsVolatile(condition) {
		return math.Inf(1)
	}
	for _, branch := range branches {
		least, choices := math.Inf(1), p.choicesOf(n, []sql.Expression{branch})
		for _, index := range f.indexes {
			if way := p.pathOf(f, index, choices); way.bounded && way.equal > 0 {
				least = min(least, way.points*seekCost+way.rows*fetchCost)
			}
		}
		cost += least
	}
	return cost
}

// byBranches plans a scan by one of its conditions. A row comes from the first branch that is true of it.
func (p *planner) byBranches(n *Scan, at int, w want) Node {
	all, others := &Union{Columns: n.Columns}, slices.Delete(slices.Clone(n.Filter), at, at+1)
	for _, branch := range function.TermsOf(n.Filter[at], true) {
		own := *n
		own.Filter = slices.Concat(function.TermsOf(branch, false), others)
		all.Inputs, all.From = append(all.Inputs, &own), append(all.From, n.Columns)
		others = append(others, &function.Test{Of: branch, IfTrue: function.No, IfFalse: function.Yes, IfNull: function.Yes})
	}
	defer func(without Rule) { p.without = without }(p.without)
	p.without |= UniteIndexes
	return p.planStep(all, w)
}
