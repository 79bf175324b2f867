package rewrite

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// The engine multiplies a filter out into index ranges, however many, and then
// compares each with each. It is shown only as much of a filter as gives a few
// hundred. The whole filter still applies to the rows, and longListScan reads the long lists.
const (
	maxRanges = 512
	// excludedCost is what a value of NOT IN counts as: the engine takes far longer over those.
	excludedCost = 16
)

type rangeLimiter struct{}

// Next returns the part of a condition that the engine may make ranges of.
func (rangeLimiter) Next(condition sql.Expression) sql.Expression {
	if rangesOf(condition) <= maxRanges {
		return condition
	}
	parts := conjuncts(condition, nil)
	// A longer list is likelier to be of a column that tells rows apart.
	slices.SortStableFunc(parts, func(a, b sql.Expression) int { return cmp.Compare(rangesOf(b), rangesOf(a)) })
	ranges := 1
	parts = slices.DeleteFunc(parts, func(part sql.Expression) bool {
		with := ranges * rangesOf(part)
		if with <= maxRanges {
			ranges = with
		}
		return with > maxRanges
	})
	if len(parts) == 0 {
		return expression.NewLiteral(true, types.Boolean)
	}
	return expression.JoinAnd(parts...)
}

// rangesOf returns at most how many ranges a condition gives. It stops counting past maxRanges.
func rangesOf(condition sql.Expression) (ranges int) {
	switch c := condition.(type) {
	case *expression.And:
		if ranges = rangesOf(c.RightChild); ranges <= maxRanges {
			ranges *= rangesOf(c.LeftChild)
		}
	case *expression.Or:
		if ranges = rangesOf(c.RightChild); ranges <= maxRanges {
			ranges += rangesOf(c.LeftChild)
		}
	case *expression.Not:
		_, list := inList(c.Child)
		ranges = max(excludedCost*len(list), 2)
	default:
		_, list := inList(c)
		ranges = max(len(list), 1)
	}
	return min(ranges, maxRanges+1)
}

// inList returns the two sides of an IN with a list, or nils.
func inList(e sql.Expression) (sql.Expression, expression.Tuple) {
	switch e := e.(type) {
	case *expression.InTuple, *expression.HashInTuple:
		sides := e.Children()
		list, _ := sides[1].(expression.Tuple)
		return sides[0], list
	case sql.FunctionExpression: // ours, once the plan is finished
		if e.FunctionName() == "in" {
			return e.Children()[0], e.Children()[1:]
		}
	}
	return nil, nil
}

// conjuncts appends the operands of a chain of ANDs.
func conjuncts(e sql.Expression, to []sql.Expression) []sql.Expression {
	if and, ok := e.(*expression.And); ok {
		return conjuncts(and.RightChild, conjuncts(and.LeftChild, to))
	}
	return append(to, e)
}
