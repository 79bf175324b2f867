package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/aggregate"
)

// Window adds the calls that have one PARTITION BY and ORDER BY. Its input is in that order.
type Window struct {
	Step
	Input     Node
	Partition []*Column
	Order     []Order
	Calls     []WindowCall
}

// WindowCall is a function with an OVER clause.
type WindowCall struct {
	Name      string              // in upper case
	Aggregate *aggregate.Function // if it is one
	Column    *Column
	Inputs    []*Column
	// N is the constant of NTILE, LAG, LEAD or NTH_VALUE.
	N            int64
	IgnoresNulls bool
	Range        bool // its frame is of values, and not of rows
	Start, End   Bound
}

// BoundKind is where a frame begins or ends.
type BoundKind uint8

// The kinds.
const (
	Unbounded BoundKind = iota
	CurrentRow
	Offset
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// An Offset is so many Rows on, or in a RANGE where Key passes the current row's Limit. Those have one type.
	Rows       int64
	Key, Limit *Column
}

func (n *Window) parts() (_ []*Node, _ []sql.Expression, adds []*Column) {
	reads := slices.Concat(n.Partition, columnsOf(n.Order))
	for _, call := range n.Calls {
		reads, adds = append(reads, call.Inputs...), append(adds, call.Column)
		for _, bound := range []Bound{call.Start, call.End} {
			if bound.Key != nil {
				reads = append(reads, bound.Key, bound.Limit)
			}
		}
	}
	return []*Node{&n.Input}, Expressions(reads), adds
}
