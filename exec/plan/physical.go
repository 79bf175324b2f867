package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// want is what a step would like of its input.
type want struct {
	order []Order
	rows  float64 // after which it may stop; 0 for all
}

// First returns a Limit of so many rows.
func First(input Node, rows int64) *Limit {
	return &Limit{Input: input, Offset: expression.NewLiteral(int64(0), types.Int64), Count: expression.NewLiteral(rows, types.Int64)}
}

// plan chooses the indexes and the joins of a plan, and estimates its steps.
func (p *planner) plan(n Node, w want) Node {
	if !p.ok(nil) {
		return n
	}
	if p.isWorthKeeping(n) {
		n = p.kept(n)
	}
	n = p.planStep(n, w)
	n.Planned().Lazy = w.rows > 0 && (len(w.order) == 0 || n.Planned().ordered)
	return n
}

// over plans the one input of a step, whose estimate is then a share of that one's.
func (p *planner) over(s *Step, input *Node, w want, share float64) {
	*input = p.plan(*input, w)
	below := (*input).Planned()
	s.Rows, s.cost, s.ordered = max(below.Rows*share, min(below.Rows, 1)), below.cost+below.Rows/10, below.ordered
}

func (p *planner) planStep(n Node, w want) Node {
	const guess = 100 // rows, of what cannot be known
	switch n := n.(type) {
	case *Scan:
		return p.planScan(n, w)
	case *Join:
		return p.planJoins(n, w)
	case *Filter:
		return p.planFilter(n, w)
	case *Sort:
		return p.planSort(n, w)
	case *Compute:
		p.over(&n.Step, &n.Input, want{p.orderBelow(n, w.order), w.rows}, 1)
		for i, value := range n.Values {
			p.origins[n.Columns[i].ID] = origin{distinct: p.distinct(value)}
		}
	case *Limit:
		p.planLimit(n)
	case *Group:
		p.planGroup(n, w)
	case *Values:
		n.Rows = float64(len(n.Lines))
	case *Stored:
		p.query(n.Of, want{})
		n.Rows = n.Of.Root.Planned().Rows
		n.cost = n.Rows / 4
	case *Foreign, *JSONTable, *Generated, *Working:
		n.Planned().Rows, n.Planned().cost = guess, guess
	case *Recursive:
		p.over(&n.Step, &n.Inputs[0], want{}, guess)
		n.Inputs[1] = p.repeated(n.Inputs[1], want{})
	case *Union:
		for i := range n.Inputs {
			if n.Inputs[i] = p.plan(n.Inputs[i], w.withoutOrder()); p.ok(nil) {
				n.Rows, n.cost = n.Rows+n.Inputs[i].Planned().Rows, n.cost+n.Inputs[i].Planned().cost
			}
		}
	case *Nearest:
		p.planNearest(n)
	case *Window, *Repeat, *Steps, *Fill:
		inputs, _, _ := n.parts()
		p.over(n.Planned(), inputs[0], want{}, 1)
	}
	return n
}

// withoutOrder is for a step that keeps no order. If one is wanted, all its rows will be read to be sorted.
func (w want) withoutOrder() want {
	if len(w.order) > 0 {
		return want{}
	}
	return w
}

// repeated plans what runs for each of many rows.
func (p *planner) repeated(n Node, w want) Node {
	defer func(outer bool) { p.repeats = outer }(p.repeats)
	p.repeats = true
	return p.plan(n, w)
}

// orderBelow returns an order by the columns that those of a Compute are other names for.
func (p *planner) orderBelow(n *Compute, order []Order) []Order {
	order = slices.Clone(order)
	for i, o := range order {
		if at := indexOf(n.Columns, o.Column); at >= 0 {
			if c, ok := n.Values[at].(*Column); ok {
				order[i].Column = c
			}
		}
	}
	return order
}

func (p *planner) planFilter(n *Filter, w want) Node {
	if scan, ok := n.Input.(*Scan); ok { // so that only the rows that pass are locked
		scan.Filter = append(scan.Filter, n.Conditions...)
		return p.planScan(scan, w)
	}
	if _, isJoin := n.Input.(*Join); !isJoin && p.isKeyedByOuter(n.Input, n.Conditions) {
		return p.keyedByOuter(n.Input, n.Conditions)
	}
	p.numberByEdges(n)
	share := p.selectivity(n.Conditions...)
	p.over(&n.Step, &n.Input, want{w.order, w.rows / share}, share)
	return n
}

func (p *planner) planLimit(n *Limit) {
	w := want{rows: max(p.count(n.Offset)+p.count(n.Count), 1)}
	if sort, ok := n.Input.(*Sort); n.CountsAll {
		w.rows = 0
	} else if ok && p.may(TopN) {
		sort.Top = n
	}
	p.over(&n.Step, &n.Input, w, 1)
	n.Rows, n.ordered = min(n.Rows, p.count(n.Count)), false
}

func (p *planner) planSort(n *Sort, w want) Node {
	p.over(&n.Step, &n.Input, want{n.Order, w.withoutOrder().rows}, 1)
	if n.ordered {
		n.Input.Planned().ordered = false
		return n.Input
	}
	n.cost += n.Rows * sortCost
	return n
}

func (p *planner) planGroup(n *Group, w want) {
	if len(n.Aggregates) > 0 || n.Level != nil { // else it gives each row as it meets it
		w = want{}
	}
	p.extremesByIndex(n)
	p.groupByEdges(n)
	p.useRollup(n, w)
	p.over(&n.Step, &n.Input, w.withoutOrder(), 1)
	groups := 1.0
	for _, key := range n.Keys {
		if values := p.distinct(key); values > 0 {
			groups *= values
		} else {
			groups *= max(n.Rows/10, 1)
		}
	}
	n.Rows, n.cost, n.ordered = max(min(groups, n.Rows), 1), n.cost+n.Rows, false
	if len(n.Keys) == 1 && p.distinct(n.Keys[0]) == 0 {
		p.origins[n.Keys[0].ID] = origin{distinct: n.Rows}
	}
}

// Examined estimates how many rows a plan looks at.
func Examined(n Node) (rows float64) {
	if join, ok := n.(*Join); ok && len(join.LeftKeys) == 0 {
		return Examined(join.Left) * max(Examined(join.Right), 1)
	}
	if scan, ok := n.(*Scan); ok {
		return scan.Examined
	}
	for _, input := range Inputs(n) {
		rows += Examined(input)
	}
	return rows
}
