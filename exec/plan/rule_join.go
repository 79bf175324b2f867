package plan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// relations is some of those of a region, by their places.
type relations uint64

const mostRelations = 64

// region is joins that may be done in many orders, each of which adds one relation to the rows so far.
type region struct {
	*planner
	all        []*relation
	predicates []*predicate     // of its inner joins and filters
	late       []sql.Expression // too dear to test before the end
}

// relation is an input of a region.
type relation struct {
	node    Node
	kind    JoinKind
	lateral bool
	on      []*predicate // unless it is Inner
	needs   relations    // that must come before it
	// leads has the keys by which a Semi can be made distinct, and then joined like any other, before those.
	leads    []*Column
	columns  ColumnSet
	scan     *Scan // whose columns it gives, if a lookup in that can stand for it; node is planned otherwise
	terms    []joinTerm
	branched []branched
	rows     float64
	whole    float64 // its rows without its filter
	cost     float64
}

type predicate struct {
	sql.Expression
	reads relations
	of    *relation // whose ON it is of, or nil
	sides map[*relation][2]sql.Expression
}

// joinTerm is a term of a relation's scan, which holds once some others are there.
type joinTerm struct {
	Term
	needs relations
	from  *predicate // nil for one of its own filter
}

// branched is an OR by which a relation can be looked up, once some others are there.
type branched struct {
	needs relations
	cost  float64
}

func (p *planner) planJoins(n *Join, w want) Node {
	if n.Kind == Full || slices.ContainsFunc(n.On, IsVolatile) {
		return p.asWritten(n)
	}
	r := &region{planner: p}
	conditions := r.flatten(n)
	p.sized = true
	r.describe(append(conditions, p.transitive(conditions)...))
	if !p.ok(nil) {
		return n
	}
	best := r.bestOrder(w)
	if !p.ok(nil) {
		return n
	}
	joined := r.build(best, w)
	if len(r.late) == 0 {
		return joined
	}
	below := joined.Planned()
	return &Filter{Step: Step{Rows: below.Rows * p.selectivity(r.late...), cost: below.cost, ordered: below.ordered}, Input: joined, Conditions: r.late}
}

func (p *planner) asWritten(n *Join) Node {
	if n.Left = p.plan(n.Left, want{}); n.Lateral {
		n.Right, n.On = p.repeated(Filtered(n.Right, n.On), want{}), nil
	} else {
		n.Right = p.plan(n.Right, want{})
		p.hash(n)
	}
	n.Rows = n.Left.Planned().Rows + n.Right.Planned().Rows
	n.cost = n.Left.Planned().cost + n.Right.Planned().cost + n.Rows
	return n
}

// flatten adds the relations of a plan, and returns its conditions.
func (r *region) flatten(n Node) (conditions []sql.Expression) {
	var inner func(n Node, room int)
	inner = func(n Node, room int) {
		if filter, ok := n.(*Filter); ok && !slices.ContainsFunc(filter.Conditions, IsVolatile) {
			if _, overJoin := filter.Input.(*Join); overJoin {
				conditions, n = append(conditions, filter.Conditions...), filter.Input
			}
		}
		join, ok := n.(*Join)
		if !ok || join.Kind == Full || slices.ContainsFunc(join.On, IsVolatile) || room < 2 {
			r.all = append(r.all, &relation{node: n})
			return
		}
		before := len(r.all)
		if inner(join.Left, room-1); join.Kind == Inner && !join.Lateral {
			inner(join.Right, room-(len(r.all)-before))
		} else {
			r.all = append(r.all, &relation{node: join.Right, kind: join.Kind, lateral: join.Lateral})
		}
		if join.Kind == Inner {
			conditions = append(conditions, join.On...)
			return
		}
		for _, condition := range join.On {
			last := r.all[len(r.all)-1]
			last.on = append(last.on, &predicate{Expression: condition, of: last})
		}
	}
	inner(n, mostRelations)
	return conditions
}

func (r *region) relationsOf(columns ColumnSet) (set relations) {
	for i, rel := range r.all {
		if rel.columns.Intersects(columns) {
			set |= 1 << i
		}
	}
	return set
}

func isCorrelated(e sql.Expression) bool {
	return Contains(e, func(e sql.Expression) bool { s, ok := e.(*Subquery); return ok && !s.Outer.Empty() })
}

// describe finds out all that the order depends on.
func (r *region) describe(conditions []sql.Expression) {
	for _, rel := range r.all {
		rel.columns = Defined(rel.node)
	}
	r.late, conditions = split(conditions, isCorrelated)
	for _, condition := range conditions {
		r.predicates = append(r.predicates, &predicate{Expression: condition, reads: r.relationsOf(Reads(condition))})
	}
	for i, rel := range r.all {
		for _, on := range rel.on {
			on.reads = r.relationsOf(Reads(on.Expression)) | 1<<i
			rel.needs |= on.reads &^ (1 << i)
		}
		if rel.lateral {
			rel.needs |= r.relationsOf(Outer(rel.node)) &^ (1 << i)
		}
		r.estimate(rel)
	}
	for i, rel := range r.all {
		if rel.kind == Semi {
			rel.leads = r.distinctKeys(rel)
		}
		if rel.scan != nil {
			r.findTerms(rel, 1<<i)
		}
	}
}

func (r *region) estimate(rel *relation) {
	below := rel.node
	for compute, ok := below.(*Compute); ok && !slices.ContainsFunc(compute.Values, IsVolatile); compute, ok = below.(*Compute) {
		below = compute.Input
	}
	if scan, ok := below.(*Scan); ok && !rel.lateral {
		if rel.scan = scan; rel.kind == Inner && scan.Locks == nil && !r.repeats {
			var late []sql.Expression
			late, scan.Filter = split(scan.Filter, isCorrelated)
			r.late = append(r.late, late...)
		}
		best, rows := r.bestPath(scan, want{}, true)
		if rel.rows, rel.whole, rel.cost = rows, r.factsOf(scan).rows, best.cost; r.Locks && !best.bounded {
			rel.cost = (rel.cost + seekCost) * 1000 // it would keep every other writer out
		}
		return
	}
	if rel.lateral {
		rel.node = r.repeated(rel.node, want{})
	} else {
		rel.node = r.plan(rel.node, want{})
	}
	rel.rows, rel.cost = max(rel.node.Planned().Rows, 1), rel.node.Planned().cost
	rel.whole = rel.rows
}

// distinctKeys returns the columns of a Semi, if all its conditions make one of those equal to something else.
func (r *region) distinctKeys(rel *relation) (keys []*Column) {
	for _, on := range rel.on {
		inner, _ := sides(on.Expression, rel.columns)
		c, ok := inner.(*Column)
		if !ok || isCorrelated(on.Expression) {
			return nil
		}
		equal, _ := equality(on.Expression)
		if left, right, err := equal.Keys(r.ctx); !r.ok(err) || left != inner && right != inner {
			return nil
		}
		keys = append(keys, c)
	}
	return Among(keys, SetOf(keys...))
}

func (r *region) findTerms(rel *relation, self relations) {
	if choices := r.choicesOf(rel.scan, rel.scan.Filter); len(choices) == 1 {
		for _, term := range choices[0] {
			rel.terms = append(rel.terms, joinTerm{Term: term})
		}
	}
	candidates := slices.Concat(r.predicates, rel.on)
	for _, other := range r.all {
		if other.kind == Semi && other != rel {
			candidates = append(candidates, other.on...)
		}
	}
	computed := rel.columns.Difference(SetOf(rel.scan.Columns...))
	for _, p := range candidates {
		if p.reads&self == 0 || rel.kind != Inner && p.of != rel || Reads(p.Expression).Intersects(computed) {
			continue
		}
		if cost := r.branchesCost(rel.scan, p.Expression); !math.IsInf(cost, 1) && (p.of == nil || p.of == rel) {
			rel.branched = append(rel.branched, branched{p.reads &^ self, cost})
		}
		if choices := r.choicesOf(rel.scan, []sql.Expression{p.Expression}); len(choices) == 1 || len(choices[0]) > 0 {
			for _, term := range commonTerms(choices) {
				rel.terms = append(rel.terms, joinTerm{term, p.reads &^ self, p})
			}
		}
	}
}

// commonTerms returns, for an estimate, the terms of the first choice whose columns all others bound too.
func commonTerms(choices [][]Term) []Term {
	return slices.DeleteFunc(slices.Clone(choices[0]), func(t Term) bool {
		return slices.ContainsFunc(choices[1:], func(others []Term) bool {
			return !slices.ContainsFunc(others, func(other Term) bool { return other.Position == t.Position })
		})
	})
}

// applied returns the conditions that can first be tested when a relation joins some others: those of the join, and those on its rows.
func (r *region) applied(before relations, at int) (on, after []*predicate) {
	rel, self := r.all[at], relations(1)<<at
	now := before | self
	if on = nil; rel.kind != Inner && !r.isLeading(before, at) {
		on = slices.Clip(rel.on)
	}
	add := func(p *predicate) {
		switch {
		case p.reads&^now != 0 || p.reads&self == 0 && (p.reads != 0 || before != 0):
		case rel.kind == Left:
			after = append(after, p)
		default:
			on = append(on, p)
		}
	}
	for _, p := range r.predicates {
		add(p)
	}
	for i, other := range r.all { // a Semi that came early
		if other.kind == Semi && (before&(1<<i) != 0 || i == at && r.isLeading(before, at)) {
			for _, p := range other.on {
				add(p)
			}
		}
	}
	return on, after
}

func (r *region) isLeading(before relations, at int) bool {
	return r.all[at].kind == Semi && (before == 0 || r.all[at].needs&^before != 0)
}

// build returns the joins of an order.
func (r *region) build(o *order, w want) Node {
	rel := r.all[o.last]
	var before relations
	if o.before != nil {
		before = o.before.set
	}
	on, after := r.applied(before, o.last)
	kind, leading := rel.kind, r.isLeading(before, o.last)
	if w = w.withoutOrderUnless(o.ordered); o.before == nil {
		if leading {
			return r.filtered(r.distinctOf(rel), on, o)
		}
		return r.filtered(r.planned(rel, w), on, o)
	}
	join := &Join{Kind: kind, Lateral: o.looksUp || rel.lateral, On: expressionsOf(on), KeepsOrder: o.ordered}
	join.Left = r.build(o.before, w)
	join.Step = Step{Rows: o.rows, cost: o.cost, ordered: o.ordered && join.Left.Planned().ordered, Lazy: w.rows > 0}
	switch {
	case o.looksUp:
		join.Right, join.On = r.lookup(rel, join.On), nil
	case rel.lateral:
		join.Right, join.On = Filtered(rel.node, join.On), nil
	case leading:
		join.Kind, join.Right = Inner, r.distinctOf(rel)
	default:
		join.Right = r.planned(rel, want{})
	}
	if !join.Lateral {
		r.hash(join)
		join.BuildsLeft = !o.ordered && w.rows == 0 && !r.Stepwise && 2*o.before.rows < rel.rows && (!r.repeats || !isInvariant(join.Right))
	}
	return r.filtered(join, after, o)
}

func (w want) withoutOrderUnless(ordered bool) want {
	if ordered {
		return w
	}
	return w.withoutOrder()
}

func expressionsOf(predicates []*predicate) (all []sql.Expression) {
	for _, p := range predicates {
		all = append(all, p.Expression)
	}
	return all
}

func (r *region) filtered(n Node, predicates []*predicate, o *order) Node {
	if len(predicates) == 0 {
		return n
	}
	step := *n.Planned()
	step.Rows = o.rows
	return &Filter{Step: step, Input: n, Conditions: expressionsOf(predicates)}
}

func (r *region) planned(rel *relation, w want) Node {
	if rel.scan == nil {
		return rel.node
	}
	return r.plan(rel.node, w)
}

func (r *region) distinctOf(rel *relation) Node {
	return &Group{Step: Step{Rows: rel.rows, cost: rel.cost}, Input: r.planned(rel, want{}), Keys: rel.leads}
}

// lookup plans a relation to be read for each row, with the conditions of its join.
func (r *region) lookup(rel *relation, on []sql.Expression) Node {
	above, own := split(on, reading(rel.columns.Difference(SetOf(rel.scan.Columns...))))
	rel.scan.Filter = append(own, rel.scan.Filter...)
	var w want
	if rel.kind == Semi || rel.kind == Anti {
		w.rows = 1
	}
	return r.repeated(Filtered(rel.node, above), w)
}

// hash takes the keys of a join out of its conditions.
func (p *planner) hash(n *Join) {
	right := Defined(n.Right)
	n.On = slices.DeleteFunc(slices.Clone(n.On), func(e sql.Expression) bool {
		inner, _ := sides(e, right)
		if inner == nil || !p.may(HashJoins) {
			return false
		}
		equal, _ := equality(e)
		if Reads(equal.Left).Intersects(right) {
			equal = equal.Turned()
		}
		leftKey, rightKey, err := equal.Keys(p.ctx)
		n.LeftKeys, n.RightKeys = append(n.LeftKeys, leftKey), append(n.RightKeys, rightKey)
		return p.ok(err)
	})
}

func (s relations) count() int { return bits.OnesCount64(uint64(s)) }
