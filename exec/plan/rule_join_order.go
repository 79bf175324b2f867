package plan

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
)

// order is some of a region's relations, as they are joined.
type order struct {
	before  *order // nil for the first
	last    int
	set     relations
	looksUp bool // the last for each row
	ordered bool // as is wanted
	rows    float64
	cost    float64
}

// bestOrder also tries to begin with a table that gives the first rows of a wanted order.
func (r *region) bestOrder(w want) *order {
	var starts []*order
	for at := range r.all {
		if o := r.extend(nil, at); o != nil && (len(starts) == 0 || r.may(ReorderJoins)) {
			starts = append(starts, o)
		}
	}
	best := r.search(starts)
	if len(w.order) == 0 || w.rows == 0 || best == nil {
		return best
	}
	for _, start := range starts {
		rel := r.all[start.last]
		if rel.scan == nil || rel.kind != Inner {
			continue
		}
		share := min(w.rows/best.rows, 1)
		if way, _ := r.bestPath(rel.scan, want{w.order, rel.rows * share}, false); way.ordered {
			first := &order{last: start.last, set: start.set, ordered: true, rows: rel.rows * share, cost: way.cost}
			if early := r.search([]*order{first}); early != nil && early.cost < best.cost+best.rows*sortCost {
				return early
			}
		}
	}
	return best
}

// search keeps the cheapest order of each set of relations: of all sets while they are few, and else of the most promising.
func (r *region) search(level []*order) *order {
	width := max(4000/(len(r.all)*len(r.all)), 1)
	if len(r.all) <= 8 {
		width = 70
	}
	for len(level) > 0 && level[0].set.count() < len(r.all) && r.ok(nil) {
		next := map[relations]*order{}
		for _, before := range level {
			for at := range r.all {
				o := r.extend(before, at)
				if o != nil && (next[o.set] == nil || o.cost < next[o.set].cost) {
					next[o.set] = o
				}
				if o != nil && !r.may(ReorderJoins) {
					break
				}
			}
		}
		level = slices.SortedFunc(maps.Values(next), func(a, b *order) int {
			return cmp.Or(cmp.Compare(a.cost+a.rows, b.cost+b.rows), cmp.Compare(a.set, b.set))
		})
		level = level[:min(len(level), width)]
	}
	if len(level) == 0 {
		return nil
	}
	return level[0]
}

// extend returns an order with one more relation, or nil if that cannot come next.
func (r *region) extend(before *order, at int) *order {
	rel, o := r.all[at], &order{before: before, last: at, set: 1 << at}
	var done relations
	if before != nil {
		done = before.set
	}
	leading := r.isLeading(done, at)
	switch {
	case done&o.set != 0, leading && (rel.leads == nil || rel.lateral || !r.may(ReorderJoins)):
		return nil
	case !leading && (rel.needs&^done != 0 || before == nil && (rel.kind != Inner || rel.lateral)):
		return nil
	}
	if o.rows, o.cost = rel.rows, rel.cost; leading {
		o.cost += rel.rows*buildCost + 1
	}
	if before == nil {
		o.cost += float64(at) / 100 // of equals, that which is written first
		return o
	}
	on, after := r.applied(done, at)
	share, hasKeys := r.joinShare(rel, at, on)
	pairs, read := before.rows*rel.rows*share, o.cost
	o.set, o.ordered = done|o.set, before.ordered
	switch {
	case leading || rel.kind == Inner:
		o.rows = pairs
	case rel.kind == Left:
		o.rows = max(pairs, before.rows) * r.selectivity(expressionsOf(after)...)
	case rel.kind == Semi:
		o.rows = min(pairs, before.rows)
	default:
		o.rows = max(before.rows-pairs, before.rows/4)
	}
	o.cost = r.joinCost(o, rel, read, hasKeys)
	if lookup := before.rows * r.lookupCost(rel, done); !leading && lookup < o.cost {
		o.cost, o.looksUp = lookup, true
	}
	if math.IsInf(o.cost, 1) {
		return nil
	}
	o.rows = min(max(o.rows, 0.5), 1e100)
	o.cost += before.cost + o.rows/2 + float64(at*(len(r.all)-done.count()))/1e4
	return o
}

// joinCost is that of adding a relation without a lookup.
func (r *region) joinCost(o *order, rel *relation, read float64, hasKeys bool) float64 {
	const mostKept = 100_000 // rows that surely need not spill
	switch left := o.before.rows; {
	case rel.lateral:
		return left * (rel.cost + 1)
	case o.ordered && rel.rows > mostKept:
		return math.Inf(1)
	case hasKeys:
		return read + buildCost*min(left, rel.rows) + max(left, rel.rows)/2
	default:
		return read + rel.rows + left*rel.rows/2
	}
}

// joinShare returns the share of pairs that pass the conditions of a join, and whether it can hash them.
func (r *region) joinShare(rel *relation, at int, on []*predicate) (share float64, hasKeys bool) {
	type keys struct{ product, least float64 }
	byPartner, seen := map[int]keys{}, []sql.Expression(nil)
	share = 1
	for _, p := range on {
		inner, outer := p.sidesFor(rel)
		partners := p.reads &^ (1 << at)
		if inner == nil || partners == 0 {
			share *= r.selectivity(p.Expression)
			continue
		}
		if hasKeys = r.may(HashJoins); hasTerm(seen, inner) { // it follows from another
			continue
		}
		partner := bits.TrailingZeros64(uint64(partners))
		fewer := min(rel.whole, r.all[partner].whole)
		own := 1 / cmp.Or(max(r.distinct(inner), r.distinct(outer)), fewer)
		k := cmp.Or(byPartner[partner], keys{1, 1 / fewer})
		byPartner[partner], seen = keys{k.product * own, min(k.least, own)}, append(seen, inner)
	}
	ofKeys := 1.0
	for _, partner := range slices.Sorted(maps.Keys(byPartner)) { // the columns of a key do not vary apart
		ofKeys *= max(byPartner[partner].product, byPartner[partner].least)
	}
	if values := r.valuesTogether(rel.scan, seen); len(byPartner) > 1 && values > 0 {
		ofKeys = max(ofKeys, 1/values)
	}
	return share * ofKeys, hasKeys
}

// valuesTogether returns how many values some columns have between them, if an index begins with them, and else 0.
func (p *planner) valuesTogether(n *Scan, columns []sql.Expression) float64 {
	if n == nil || len(columns) < 2 {
		return 0
	}
	isOther := func(part schema.KeyPart) bool {
		return !slices.ContainsFunc(columns, func(e sql.Expression) bool { return n.positionOf(e) == part.Position })
	}
	for _, index := range p.factsOf(n).indexes {
		if len(index.Parts) >= len(columns) && !slices.ContainsFunc(index.Parts[:len(columns)], isOther) {
			return p.valuesOf(p.factsOf(n), index, len(columns))
		}
	}
	return 0
}

func (p *predicate) sidesFor(rel *relation) (inner, outer sql.Expression) {
	known, ok := p.sides[rel]
	if !ok {
		if known[0], known[1] = sides(p.Expression, rel.columns); p.sides == nil {
			p.sides = map[*relation][2]sql.Expression{}
		}
		p.sides[rel] = known
	}
	return known[0], known[1]
}

// lookupCost is that of finding the partners of one row by an index, or infinite.
func (r *region) lookupCost(rel *relation, done relations) float64 {
	best := math.Inf(1)
	if rel.scan == nil || !r.may(LookupJoins) || !r.may(UseIndexes) {
		return best
	}
	for _, or := range rel.branched {
		if or.needs&^done == 0 {
			best = min(best, or.cost)
		}
	}
	var own, all []Term
	for _, t := range rel.terms {
		if t.needs&^done == 0 {
			if all = append(all, t.Term); t.from == nil {
				own = append(own, t.Term)
			}
		}
	}
	f := r.factsOf(rel.scan)
	for i := 0; i < len(f.indexes) && len(all) > len(own); i++ {
		way := r.pathOf(f, f.indexes[i], [][]Term{all})
		if alone := r.pathOf(f, f.indexes[i], [][]Term{own}); !way.bounded || alone.bounded && way.equal == alone.equal && way.rows == alone.rows {
			continue
		}
		if rel.kind == Semi || rel.kind == Anti {
			way.rows = min(way.rows, 2*f.rows/rel.rows)
		}
		if i > 0 {
			way.rows *= fetchCost
		}
		best = min(best, way.points*seekCost+way.rows)
	}
	return best
}
