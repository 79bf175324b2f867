package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/function"
	syntax "github.com/cqsql/cqsql/sql"
)

// Generated gives the values of GENERATE_SERIES.
type Generated struct {
	Step
	Series *function.Series
	Column *Column
}

func (n *Generated) parts() ([]*Node, []sql.Expression, []*Column) {
	return nil, n.Series.Args, []*Column{n.Column}
}

// Nearest is an ASOF JOIN. It pairs each left row with the right one that has its keys and the nearest time.
type Nearest struct {
	Step
	Left, Right Node
	// The last of the keys are the times, of which the left must compare so with the right.
	LeftKeys, RightKeys []sql.Expression
	Operator            coltype.Operator
	KeepsLeft           bool // also the rows that have no partner
}

func (n *Nearest) parts() ([]*Node, []sql.Expression, []*Column) {
	return []*Node{&n.Left, &n.Right}, slices.Concat(n.LeftKeys, n.RightKeys), nil
}

// Steps sets each reading beside the one before it. Its input is in order of series and time.
type Steps struct {
	Step
	Input    Node
	Series   []*Column
	Time     *Column
	Bucket   sql.Expression // a key that has a function.Locator, or nil
	Length   *Column        // of the row's bucket, in seconds
	Measures []Measure
}

// Measure is a number that is read over time. Where that is NULL, so are the others.
type Measure struct {
	Value, Previous *Column
	// Held is the seconds of the row's bucket for which the previous value has held, and Rest those that are left of it.
	Held, Rest *Column
}

func (n *Steps) parts() (_ []*Node, _ []sql.Expression, adds []*Column) {
	reads := append(slices.Clip(n.Series), n.Time)
	for _, m := range n.Measures {
		reads, adds = append(reads, m.Value), append(adds, m.Previous, m.Held, m.Rest)
	}
	return []*Node{&n.Input}, Expressions(reads), append(adds, n.Length)
}

// Fill adds a row for each bucket that a series lacks. Its input is in order of series and time.
type Fill struct {
	Step
	Input  Node
	Series []*Column
	Time   *Column
	Bucket sql.Expression // the TIME_BUCKET that has made that
	// Values are the columns that are filled. Any other is copied.
	Values   ColumnSet
	Kind     syntax.FillKind
	Constant sql.Expression
	For      *calendar.Duration
	// Bounds compare the time, on the left, with what is the same for all rows.
	Bounds []*function.Comparison
	// Kept, if set, is false for a row that is not to be given, nor filled in.
	Kept *Column
}

func (n *Fill) parts() ([]*Node, []sql.Expression, []*Column) {
	reads := append(Expressions(n.Series), n.Time)
	if n.Kept != nil {
		reads = append(reads, n.Kept)
	}
	for _, bound := range n.Bounds {
		reads = append(reads, bound.Right)
	}
	return []*Node{&n.Input}, reads, nil
}

func (p *planner) planNearest(n *Nearest) {
	n.Right = p.plan(n.Right, want{})
	p.over(&n.Step, &n.Left, want{}, 1)
	n.cost, n.ordered = n.cost+n.Right.Planned().cost+n.Right.Planned().Rows, false
}

// pushIntoNearest leaves the right side whole, as a row that is taken from that gives way to the next nearest.
func (p *planner) pushIntoNearest(n *Nearest, conditions []sql.Expression) Node {
	above, toLeft := split(conditions, reading(Defined(n.Right)))
	n.Left, n.Right = p.push(n.Left, toLeft), p.push(n.Right, nil)
	return Filtered(n, above)
}
