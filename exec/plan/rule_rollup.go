package plan

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// RollupScan gives a Group the states that a summary has for it. Its Source then reads only the rows that those leave out.
type RollupScan struct {
	Step
	Summary *rollup.Summary
	Source  *Scan
	TimeAt  int // among the columns of that
	// Time stands for any time in a bucket, and Columns, where they are not nil, for the summary's keys.
	Time    *Column
	Columns []*Column
	// Filter and Keys are the Group's, in terms of those. They hold for a bucket over which all that is Timely stays the same.
	Filter, Keys []sql.Expression
	Timely       []Timely
	Bounds       []Term // of the time
	// Within, if it is not nil, is the only time that the Group is to see.
	Within []wallclock.Span

	states []int // for each aggregate, its place among the summary's
}

// Reads returns its columns that there are.
func (n *RollupScan) Reads() []*Column {
	return slices.DeleteFunc(append([]*Column{n.Time}, n.Columns...), func(c *Column) bool { return c == nil })
}

func (n *RollupScan) parts() ([]*Node, []sql.Expression, []*Column) {
	return nil, slices.Concat(n.Filter, n.Keys), n.Reads()
}

// mayUseRollup leaves to the directory of chunks what that can answer.
func (p *planner) mayUseRollup(n *Group, w want) *aggregation {
	if !p.may(UseRollups) && p.Renews == nil || p.Locks || p.repeats || w.rows > 0 || !p.ok(nil) {
		return nil
	}
	a := aggregationOf(p.ctx, n)
	if a == nil || len(a.keys)+len(a.conditions) == 0 && !slices.ContainsFunc(n.Aggregates, func(call Aggregate) bool { return len(call.Inputs) > 0 && call.Extreme == 0 }) {
		return nil
	}
	return a
}

// useRollup takes the summary with the longest buckets that can give a Group's answer, and of those the one with the fewest keys.
func (p *planner) useRollup(n *Group, w want) {
	a := p.mayUseRollup(n, w)
	if a == nil || !slices.ContainsFunc(a.scan.Columns, func(c *Column) bool { return types.IsTime(c.SQL) }) {
		return
	}
	var best *RollupScan
	length := func(s *rollup.Summary) int64 { return s.Samples[0].End - s.Samples[0].Start }
	consider := func(s *rollup.Summary) error {
		if best == nil || cmp.Or(cmp.Compare(length(s), length(best.Summary)), cmp.Compare(len(best.Summary.Keys), len(s.Keys))) > 0 {
			best = cmp.Or(p.match(a, s), best)
		}
		return p.err
	}
	if p.Renews != nil {
		p.ok(consider(p.Renews.Summary))
	} else if view, err := p.access.Statement.Latest(p.ctx); p.ok(err) {
		p.ok(rollup.Each(p.ctx, view, a.scan.ID, consider))
	}
	if best == nil {
		return
	}
	for i, state := range best.states {
		n.Aggregates[i].Saved = state
	}
	if n.Rollup, a.scan.Rollup = best, best; p.Renews != nil {
		best.Within = p.Renews.Within
	}
}

// pin has the plan hold only for the parameters that an expression has now.
func pin(e sql.Expression) {
	Contains(e, func(e sql.Expression) bool {
		if parameter, ok := e.(*Parameter); ok {
			parameter.Pin()
		}
		return false
	})
}

// match returns nil unless a summary can give an aggregation.
func (p *planner) match(a *aggregation, s *rollup.Summary) *RollupScan {
	n := &RollupScan{Summary: s, Source: a.scan, TimeAt: a.scan.ColumnWithID(s.Time), Columns: make([]*Column, len(s.Keys))}
	if n.TimeAt < 0 || !types.IsTime(a.scan.Columns[n.TimeAt].SQL) || !a.findStates(n) {
		return nil
	}
	n.Time = p.columnLike(a.scan.Columns[n.TimeAt])
	rest, lacking := []sql.Expression(nil), slices.Clone(s.Filter)
	for _, condition := range a.conditions {
		if own := a.fingerprint(condition); slices.Contains(s.Filter, own) {
			lacking = slices.DeleteFunc(lacking, func(other string) bool { return other == own })
			pin(condition)
		} else {
			rest = append(rest, condition)
		}
		n.Bounds = append(n.Bounds, slices.DeleteFunc(p.termsOf(a.scan, SetOf(a.scan.Columns...), condition), func(t Term) bool { return t.Position != n.TimeAt })...)
	}
	n.Filter, n.Keys = p.onSummary(a, n, rest), p.onSummary(a, n, a.keys)
	all, ok := slices.Concat(n.Filter, n.Keys), len(lacking) == 0
	for i := 0; i < len(all) && ok; i++ {
		n.Timely, ok = timelyParts(p.ctx, n.Timely, all[i], n.Time, SetOf(n.Reads()[1:]...))
	}
	if !ok || Reads(all...).Intersects(SetOf(a.scan.Columns...)) || !p.isCoarseEnough(n) {
		return nil
	}
	n.Rows = 1
	return n
}

func (a *aggregation) findStates(n *RollupScan) (ok bool) {
	for i, call := range a.Aggregates {
		at := slices.Index(n.Summary.States, a.stateOf(i, call.Family))
		if at < 0 && call.Family == aggregate.CountFamily {
			at = slices.Index(n.Summary.States, a.stateOf(i, aggregate.TotalFamily))
		}
		if n.states = append(n.states, at); at < 0 {
			return false
		}
		for _, argument := range a.arguments[i] {
			pin(argument)
		}
	}
	return true
}

func (p *planner) columnLike(e sql.Expression) *Column {
	_, coercibility := sql.GetCoercibility(p.ctx, e)
	p.Registers, p.registers = p.Registers+1, append(p.registers, nil)
	return &Column{ID: p.Registers - 1, Name: e.String(), SQL: e.Type(p.ctx), Nullable: true, Coercibility: coercibility}
}

// onSummary returns some expressions in terms of a summary's keys and time, as far as they can be.
func (p *planner) onSummary(a *aggregation, n *RollupScan, all []sql.Expression) (replaced []sql.Expression) {
	for _, e := range all {
		own, err := Replace(p.ctx, e, func(part sql.Expression) sql.Expression {
			if Reads(part).Empty() {
				return nil
			}
			if at := slices.Index(n.Summary.Keys, a.fingerprint(part)); at >= 0 {
				if pin(part); n.Columns[at] == nil {
					n.Columns[at] = p.columnLike(part)
				}
				return n.Columns[at]
			}
			if c, ok := part.(*Column); ok && a.scan.positionOf(c) == n.TimeAt {
				return n.Time
			}
			return nil
		})
		if !p.ok(err) {
			return all
		}
		replaced = append(replaced, own)
	}
	return replaced
}

// isCoarseEnough tries the samples, which only a bound that lies in both could make fail by chance.
func (p *planner) isCoarseEnough(n *RollupScan) bool {
	steady := n.Steadiness(p.ctx, p.registers, p.access.Zone)
	return steady != nil && slices.ContainsFunc(n.Summary.Samples[:], steady.Over)
}
