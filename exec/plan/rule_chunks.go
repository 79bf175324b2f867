package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// ordering is how much the steps above a plan make of the order of its rows.
type ordering uint8

const (
	inOrder  ordering = iota
	resorted          // it only decides between rows that sort as equal
	anyOrder
)

// readChunks tells each scan what lets it pass over settled rows, and whether it must merge them into order.
func (p *planner) readChunks(n Node, above ordering) {
	switch n := n.(type) {
	case *Scan:
		n.AnyOrder, n.Sieve = above == anyOrder && p.may(ScanInAnyOrder), p.sieveOf(n)
	case *Sort:
		above = max(above, resorted)
	case *Group:
		if slices.ContainsFunc(n.Aggregates, func(a Aggregate) bool { return a.GoesByOrder }) || len(n.Keys) > 0 && above == inOrder {
			above = inOrder
		} else {
			above = anyOrder
		}
	case *Filter, *Compute, *Join, *Union:
		if slices.ContainsFunc(Evaluated(n), IsVolatile) {
			above = inOrder
		}
	default:
		above = inOrder
	}
	for _, input := range Inputs(n) {
		p.readChunks(input, above)
	}
}

func (p *planner) sieveOf(n *Scan) (terms []Term) {
	const mostValues = 1000 // which each part of a scan evaluates
	if !p.may(SkipChunks) || n.Locks != nil || n.Index != p.factsOf(n).indexes[0] {
		return nil
	}
	own := SetOf(n.Columns...)
	for _, condition := range n.Filter {
		if !HasSubquery(condition) && !IsVolatile(condition) {
			terms = append(terms, p.termsOf(n, own, condition)...)
		}
	}
	return slices.DeleteFunc(terms, func(t Term) bool {
		return len(t.Values) > mostValues || types.IsGeometry(n.Columns[t.Position].SQL) || types.IsJSON(n.Columns[t.Position].SQL)
	})
}
