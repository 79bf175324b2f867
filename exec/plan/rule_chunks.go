package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/storage/codec"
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
		if above = max(above, resorted); n.Top != nil && p.may(SkipChunks) {
			n.Source = sourceOf(n.Input, n.Order[0].Column)
		}
	case *Group:
		p.summarize(n)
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
	if f := p.factsOf(n); !p.ok(nil) || !p.may(SkipChunks) || n.Locks != nil || n.Index != f.indexes[0] {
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

// sourceOf returns the scan whose rows those of a plan are, if that stores a column as a number.
func sourceOf(n Node, c *Column) *Scan {
	if slices.ContainsFunc(Evaluated(n), IsVolatile) {
		return nil
	}
	switch n := n.(type) {
	case *Scan:
		if n.storesNumber(c) {
			return n
		}
	case *Filter, *Compute:
		return sourceOf(Inputs(n)[0], c)
	}
	return nil
}

func (n *Scan) storesNumber(c *Column) bool {
	rows, _ := n.Table.Rows() // planning has met any error
	at := n.positionOf(c)
	return at >= 0 && rows.Types[at].Form != codec.Bytes
}

func (p *planner) summarize(n *Group) {
	if scan, ok := n.Input.(*Scan); ok && len(scan.Filter)+len(n.Keys) == 0 && n.Rollup == nil && p.may(SkipChunks) && p.may(PruneColumns) {
		scan.Summarizes = !slices.ContainsFunc(n.Aggregates, func(a Aggregate) bool {
			return len(a.Inputs) > 0 && (a.Extreme == 0 || !scan.storesNumber(a.Inputs[0]))
		})
	}
}
