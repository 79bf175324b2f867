package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/function"
)

// path is a way to read a table.
type path struct {
	index    *schema.Keys
	choices  [][]Term
	equal    int     // of the index's columns have just some values
	bounded  bool    // by its first column
	points   float64 // that it seeks
	rows     float64 // that it reads
	known    bool    // and that is more than a guess
	ordered  bool
	backward bool
	cost     float64
}

// pathOf returns how an index reads the rows that are in one of some choices.
func (p *planner) pathOf(f *facts, index *schema.Keys, choices [][]Term) path {
	w := path{index: index, rows: f.rows, points: 1, known: true}
	for _, terms := range choices {
		own := slices.DeleteFunc(slices.Clone(terms), func(t Term) bool {
			return !slices.ContainsFunc(index.Parts, func(part schema.KeyPart) bool { return part.Position == t.Position })
		})
		if len(own) == 0 {
			return path{index: index, rows: f.rows, points: 1, known: true}
		}
		w.choices = append(w.choices, own)
	}
	w.bounded, w.equal, w.rows, w.points = true, len(index.Parts), 0, 0
	for _, terms := range w.choices {
		equal, points, share := reach(index, terms)
		w.bounded = w.bounded && (equal > 0 || share < 1)
		if w.known = w.known && share == 1; equal > 0 {
			values := p.valuesOf(f, index, equal)
			if values == 0 {
				values, w.known = max(f.rows/10, 1)*float64(equal), false
			}
			share /= values
		}
		w.equal, w.points, w.rows = min(w.equal, equal), w.points+points, w.rows+points*share*f.rows
	}
	if w.rows = min(w.rows, f.rows); !w.bounded && index != f.indexes[0] {
		return path{index: index, rows: f.rows, points: 1, known: true}
	}
	return w
}

// reach returns how many of an index's first columns some terms make equal to something, how many
// values those then have, and a guess at the share that they leave of the next.
func reach(index *schema.Keys, terms []Term) (equal int, points, share float64) {
	const ofBound, ofBand = 0.2, 0.005
	points, share = 1, 1
	for _, part := range index.Parts {
		values, bounds, moving := 0, coltype.Operator(0), coltype.Operator(0)
		for _, t := range terms {
			switch {
			case t.Position != part.Position:
			case t.isEquality() && (values == 0 || len(t.Values) < values):
				values = max(len(t.Values), 1)
			case t.Operator == 0:
				bounds |= coltype.Less | coltype.Greater
			case t.Operator&(coltype.Less|coltype.Greater) != coltype.Less|coltype.Greater:
				if bounds |= t.Operator; !Reads(t.Values...).Empty() {
					moving |= t.Operator
				}
			}
		}
		if values == 0 && moving&coltype.Less != 0 && moving&coltype.Greater != 0 { // what is near another row
			return equal, points, ofBand
		}
		if values == 0 {
			for _, side := range []coltype.Operator{coltype.Less, coltype.Greater} {
				if bounds&side != 0 {
					share *= ofBound
				}
			}
			break
		}
		equal, points = equal+1, points*float64(values)
	}
	return equal, points, share
}

// isForeseen reports whether the values of some choices can be had before the statement runs.
func isForeseen(choices [][]Term) bool {
	return !slices.ContainsFunc(choices, func(terms []Term) bool {
		return slices.ContainsFunc(terms, func(t Term) bool {
			return len(t.Values) == 1 && (!Reads(t.Values[0]).Empty() || HasSubquery(t.Values[0]))
		})
	})
}

// measure counts the entries of a path, as far as that costs little beside reading the table.
func (p *planner) measure(f *facts, w *path, most float64) {
	if w.known || !w.bounded || !isForeseen(w.choices) {
		return
	}
	boxes, err := Boxes(function.Quiet(p.ctx), w.index, w.choices, p.registers, p.access.Zone)
	if err != nil {
		return // the statement will meet that
	}
	entries, err := f.table.CountEntries(p.ctx, w.index, boxes, int(most))
	if p.Fleeting, w.known = true, p.ok(err); float64(entries) < most {
		w.rows = float64(entries)
	} else {
		w.rows = max(2*most, w.rows)
	}
}

// pathsOf returns the ways to read a table that are worth comparing, of which there is at least one.
func (p *planner) pathsOf(n *Scan, order []Order) (paths []path) {
	f, choices := p.factsOf(n), [][]Term{nil}
	if p.may(UseIndexes) {
		choices = p.choicesOf(n, n.Filter)
	}
	for _, index := range f.indexes {
		way := p.pathOf(f, index, choices)
		if way.ordered, way.backward = p.givesOrder(n, index, choices, order); way.isUnique() && way.points == 1 {
			return []path{way}
		}
		if way.bounded || way.ordered || len(paths) == 0 {
			paths = append(paths, way)
		}
	}
	return paths
}

// bestPath also returns how many rows will pass the filter.
func (p *planner) bestPath(n *Scan, w want, inJoin bool) (best path, rows float64) {
	const small = 1000 // rows, which are read quickly in any way
	f := p.factsOf(n)
	if !p.ok(nil) {
		return best, 1
	}
	paths := p.pathsOf(n, w.order)
	isObvious := len(paths) == 1 || len(paths) == 2 && !paths[0].bounded && !paths[0].ordered && paths[1].equal > 0
	p.sized = p.sized || len(paths) > 1
	if rows = f.rows * p.selectivity(n.Filter...); inJoin && f.rows > 1 && !paths[0].isUnique() {
		rows = f.rows * p.sampled(n)
	}
	for i := range paths {
		if most := f.rows / fetchCost; f.rows > small && len(paths) > 1 && !isObvious {
			p.measure(f, &paths[i], most)
		} else if f.rows > small && inJoin {
			p.measure(f, &paths[i], min(most, small))
		}
		rows = min(rows, paths[i].rows)
	}
	for i, way := range paths {
		if way.cost = p.costOf(f, way, w, rows, f.rows <= small); i == 0 || way.cost < best.cost {
			best = way
		}
	}
	return best, max(rows, 0.5)
}

func (w path) isUnique() bool { return w.index.Unique && w.equal > 0 && w.equal == len(w.index.Parts) }

func (p *planner) costOf(f *facts, way path, w want, passing float64, isSmall bool) float64 {
	each, read := 1.0, way.rows
	switch {
	case way.index == f.indexes[0]:
	case way.bounded && (isSmall || !way.known): // as a reader of the query expects
		each = 1.5
	case p.Locks: // and it locks less
		each = fetchCost / 5
	default:
		each = fetchCost
	}
	if w.rows > 0 && way.ordered {
		read *= min(w.rows/max(passing, 0.5), 1)
	}
	cost := read * each
	if !isSmall {
		cost += way.points * seekCost
	}
	if !way.bounded && !way.ordered {
		cost += 2 * seekCost
	}
	if len(w.order) > 0 && !way.ordered {
		if cost += passing * sortCost; w.rows > 0 && isSmall {
			cost += f.rows * fetchCost // only in order can a read that locks stop early
		}
	}
	return cost
}

// givesOrder counts on the primary key, which ends the entries of an index that is not unique.
func (p *planner) givesOrder(n *Scan, index *schema.Keys, choices [][]Term, order []Order) (ordered, backward bool) {
	if len(order) == 0 || !p.may(UseIndexOrder) {
		return false, false
	}
	isFixed := func(position int) bool {
		return len(choices) == 1 && slices.ContainsFunc(choices[0], func(t Term) bool { return t.Position == position && t.fixes() })
	}
	parts, primary := index.Parts, p.factsOf(n).indexes[0]
	if !index.Unique && index != primary {
		parts = slices.Concat(parts, primary.Parts)
	}
	if slices.ContainsFunc(parts, schema.KeyPart.IsLoose) {
		return false, false
	}
	parts = slices.DeleteFunc(slices.Clone(parts), func(part schema.KeyPart) bool { return isFixed(part.Position) })
	order = slices.DeleteFunc(slices.Clone(order), func(o Order) bool { return isFixed(n.positionOf(o.Column)) })
	for i, o := range order {
		if i >= len(parts) || parts[i].Position != n.positionOf(o.Column) || o.Descending != order[0].Descending {
			return false, false
		}
	}
	return true, len(order) > 0 && order[0].Descending
}

func (p *planner) planScan(n *Scan, w want) Node {
	if n.Edges != nil {
		return p.planEdges(n)
	}
	best, rows := p.bestPath(n, w, false)
	if !p.ok(nil) {
		return n
	}
	if !best.bounded && !best.ordered && n.Locks == nil && !p.Locks {
		if at := slices.IndexFunc(n.Filter, func(e sql.Expression) bool { return p.branchesCost(n, e) < best.cost }); at >= 0 {
			return p.byBranches(n, at, w)
		}
		if filter := n.Filter; p.isKeyedByOuter(n, filter) {
			n.Filter = nil
			return p.keyedByOuter(n, filter)
		}
	}
	n.Index, n.Choices, n.Backward = best.index, best.choices, best.ordered && best.backward
	n.Rows, n.Examined, n.cost, n.ordered = rows, best.rows, best.cost, best.ordered
	cheap, dear := split(n.Filter, func(e sql.Expression) bool { return !HasSubquery(e) })
	if n.Filter = slices.Concat(cheap, dear); !p.Stepwise {
		cheapest, others := split(n.Filter, comparesNumbers)
		n.Filter = slices.Concat(cheapest, others)
	}
	return n
}

// comparesNumbers reports whether a condition is one that costs next to nothing, and that no row can make fail.
func comparesNumbers(e sql.Expression) bool {
	c, ok := e.(*function.Comparison)
	return ok && !slices.ContainsFunc(c.Children(), func(side sql.Expression) bool {
		column, isColumn := side.(*Column)
		return isColumn && !types.IsNumber(column.SQL) && !types.IsTime(column.SQL) || !isColumn && !function.IsConstant(side)
	})
}

// extremesByIndex has MIN and MAX of a column read just the ends of an index.
func (p *planner) extremesByIndex(n *Group) {
	scan, ok := n.Input.(*Scan)
	if !ok || len(n.Keys) > 0 || len(n.Aggregates) == 0 || slices.ContainsFunc(n.Aggregates, func(a Aggregate) bool {
		return a.Extreme == 0 || a.Inputs[0].ID != n.Aggregates[0].Inputs[0].ID
	}) {
		return
	}
	column := n.Aggregates[0].Inputs[0]
	ends := &Union{Columns: []*Column{column}}
	for _, sign := range []int{-1, 1} {
		if !slices.ContainsFunc(n.Aggregates, func(a Aggregate) bool { return a.Extreme == sign }) {
			continue
		}
		end, order := *scan, []Order{{column, sign > 0}}
		end.Filter = append(slices.Clip(end.Filter), function.Not(function.IsNull(column)))
		if best, _ := p.bestPath(&end, want{order, 1}, false); !best.ordered {
			return
		}
		ends.Inputs, ends.From = append(ends.Inputs, First(&Sort{Input: &end, Order: order}, 1)), append(ends.From, ends.Columns)
	}
	if n.Input = ends; len(ends.Inputs) == 1 {
		n.Input = ends.Inputs[0]
	}
}
