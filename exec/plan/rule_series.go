package plan

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// groupByEdges has a Group of each series' first or last rows seek those: for MIN and MAX of the time, FIRST and LAST by it, or DISTINCT.
func (p *planner) groupByEdges(n *Group) {
	scan, ok := n.Input.(*Scan)
	if !ok || n.Level != nil {
		return
	}
	time, ok := p.timeOf(scan, n.Keys)
	var sides [2]*Edges // forward and backward
	for _, a := range n.Aggregates {
		isLast := a.Extreme > 0 || a.Name == "LAST"
		isEdge := a.Name == "FIRST" || a.Name == "LAST"
		if !ok || a.Extreme == 0 && !isEdge || scan.positionOf(a.Inputs[len(a.Inputs)-1]) != time || isEdge && len(n.Keys)+1 != len(p.factsOf(scan).indexes[0].Parts) {
			return
		}
		side := &sides[map[bool]int{true: 1}[isLast]]
		*side = cmp.Or(*side, &Edges{Parts: len(n.Keys), Rows: 1})
		(*side).NotNull = append((*side).NotNull, scan.positionOf(a.Inputs[0]))
	}
	if len(n.Aggregates) == 0 {
		sides[0] = &Edges{Parts: len(n.Keys), Rows: 1}
	}
	if !ok || !p.hasLongSeries(scan, len(n.Keys), 1) {
		return
	}
	columns := Among(scan.Columns, Reads(Evaluated(n)...))
	both := &Union{Columns: columns}
	for i, edges := range sides {
		if edges != nil {
			own := *scan
			own.Edges, own.Backward = edges, i == 1
			both.Inputs, both.From = append(both.Inputs, &own), append(both.From, columns)
		}
	}
	if n.Input = both; len(both.Inputs) == 1 {
		n.Input = both.Inputs[0]
	}
	if sides[0] == nil { // the series come in their order, as from any other scan
		sorted := &Sort{Input: n.Input}
		for _, part := range p.factsOf(scan).indexes[0].Parts[:len(n.Keys)] {
			sorted.Order = append(sorted.Order, Order{Column: scan.Columns[part.Position]})
		}
		n.Input = sorted
	}
}

// numberByEdges does the same for a filter that keeps the first few of each series by ROW_NUMBER.
func (p *planner) numberByEdges(n *Filter) {
	const most = 1000
	window, ok := n.Input.(*Window)
	if !ok || len(window.Calls) != 1 || window.Calls[0].Name != "ROW_NUMBER" || len(window.Order) != 1 {
		return
	}
	sorted, ok := window.Input.(*Sort)
	if !ok {
		return
	}
	scan, ok := sorted.Input.(*Scan)
	if !ok {
		return
	}
	if time, ok := p.timeOf(scan, window.Partition); !ok || time != scan.positionOf(window.Order[0].Column) {
		return
	}
	for _, condition := range n.Conditions {
		c, ok := condition.(*function.Comparison)
		if !ok || c.Operator&coltype.Greater != 0 || !Equal(function.Unconverted(c.Left), window.Calls[0].Column) {
			continue
		}
		if literal, ok := function.LiteralOf(function.Unconverted(c.Right)); ok {
			if rows, ok := coltype.AsInt64(literal.Val); ok && rows <= most && p.hasLongSeries(scan, len(window.Partition), float64(rows)) {
				scan.Edges, scan.Backward = &Edges{Parts: len(window.Partition), Rows: int(rows)}, window.Order[0].Descending
			}
		}
	}
}

// timeOf returns the position of the column that follows some others in the primary key, if those are its first, and the filter reads only that key.
func (p *planner) timeOf(n *Scan, series []*Column) (position int, ok bool) {
	f := p.factsOf(n)
	if !p.may(SeekSeries) || !p.ok(nil) || n.Locks != nil || p.Locks || p.Write != nil || len(series) == 0 || len(series) >= len(f.indexes[0].Parts) || f.indexes[0].IsLoose() {
		return 0, false
	}
	var first, all ColumnSet
	for i, part := range f.indexes[0].Parts {
		if all.Add(n.Columns[part.Position].ID); i < len(series) {
			first.Add(n.Columns[part.Position].ID)
		}
	}
	own := SetOf(n.Columns...)
	isSought := func(e sql.Expression) bool {
		return !IsVolatile(e) && !Reads(e).Intersects(own.Difference(all)) && len(p.termsOf(n, own, e)) > 0
	}
	_, others := split(n.Filter, isSought)
	return f.indexes[0].Parts[len(series)].Position, len(others) == 0 && first.SubsetOf(SetOf(series...))
}

// hasLongSeries reports whether a seek costs less than the rows that it passes, when so many are read of each.
func (p *planner) hasLongSeries(n *Scan, parts int, read float64) bool {
	const seekRows = 200 // of chunks
	f := p.factsOf(n)
	if series := p.valuesOf(f, f.indexes[0], parts); series > 0 {
		p.sized = true
		return f.rows/series > seekRows+seekCost*read
	}
	length, err := f.table.FirstSeries(p.ctx, parts, int(seekRows+seekCost*read)+1)
	p.Fleeting = true
	return p.ok(err) && float64(length) > seekRows+seekCost*read
}

func (p *planner) planEdges(n *Scan) Node {
	const guess = 1000 // rows in a series
	f := p.factsOf(n)
	way := p.pathOf(f, f.indexes[0], p.choicesOf(n, n.Filter))
	series := cmp.Or(p.valuesOf(f, way.index, n.Edges.Parts), f.rows/guess)
	n.Index, n.Choices, n.Rows = way.index, way.choices, max(min(series*float64(n.Edges.Rows), way.rows), 1)
	n.Examined, n.cost = n.Rows, n.Rows*seekCost
	return n
}
