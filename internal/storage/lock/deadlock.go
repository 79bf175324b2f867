package lock

import (
	"cmp"
	"slices"
)

// breakDeadlocks fails waits until o, which has just begun to wait, is in no
// cycle. Only a new wait can close a cycle, so there is none elsewhere.
func breakDeadlocks(o *owner) {
	for cycle := shortestCycle(o); cycle != nil; cycle = shortestCycle(o) {
		if !jumpLine(cycle) {
			slices.MinFunc(cycle, byClaimToSurvive).waiting.fail(ErrDeadlock)
		}
	}
}

// jumpLine lets one who only stands in line behind another of the cycle go first, and reports whether there was one.
func jumpLine(cycle []*owner) bool {
	for _, o := range cycle {
		for ahead := range o.waiting.inLineBehind {
			if slices.Contains(cycle, ahead) {
				o.waiting.jumps = true
				o.waiting.holding.object.wakeLine()
				return true
			}
		}
	}
	return false
}

// byClaimToSurvive puts the lowest priority first, then the youngest.
func byClaimToSurvive(a, b *owner) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), b.Started.Compare(a.Started))
}

// shortestCycle returns the owners on a cycle of waits through start, or nil.
// A longer cycle could pass through owners who merely stand in the same line,
// and whose failure would free nobody.
func shortestCycle(start *owner) []*owner {
	if start.waiting == nil {
		return nil
	}
	reachedFrom := map[*owner]*owner{}
	for frontier := []*owner{start}; len(frontier) > 0; frontier = frontier[1:] {
		o := frontier[0]
		for blocker := range o.waiting.blockers {
			if blocker = blocker.acting(); blocker == start {
				return pathBack(o, reachedFrom)
			}
			if blocker.waiting != nil && reachedFrom[blocker] == nil {
				reachedFrom[blocker] = o
				frontier = append(frontier, blocker)
			}
		}
	}
	return nil
}

func pathBack(from *owner, reachedFrom map[*owner]*owner) (path []*owner) {
	for o := from; o != nil; o = reachedFrom[o] {
		path = append(path, o)
	}
	return path
}
