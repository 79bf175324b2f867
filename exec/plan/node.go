package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/aggregate"
)

// Node is a step of a plan.
type Node interface {
	// Planned returns what Optimize has found out.
	Planned() *Step
	// parts returns where its inputs are, what it evaluates, and the columns that it adds.
	parts() (inputs []*Node, evaluates []sql.Expression, adds []*Column)
}

// Step is what all nodes have, once they are planned.
type Step struct {
	Rows   float64   // that it is expected to give
	Needed ColumnSet // has those of its columns that are read above it
	// Lazy says that not all its rows may be asked for.
	Lazy    bool
	cost    float64
	ordered bool // as was wanted
}

// Planned returns the step.
func (s *Step) Planned() *Step { return s }

// Source is a stored or a temporary table.
type Source struct {
	*schema.Table
	Temporary bool
}

// Scan reads a table.
type Scan struct {
	Step
	Source
	Alias   string
	Columns []*Column // by their positions
	// Key and Row are what a change needs: where each row is stored, and its bytes.
	Key, Row *Column
	// Indexed has, for the column of a functional index, the expression that it holds.
	Indexed map[int]sql.Expression
	Filter  []sql.Expression
	Locks   *table.RowLocks // nil for a plain read

	Index    *schema.Keys
	Choices  [][]Term // its entries that can pass the filter are in one of these; nil for all
	Backward bool
	Examined float64 // rows that it is expected to read
	Sieve    []Term  // what the filter says of any of its columns
	AnyOrder bool    // nothing above it depends on the order of its rows
	// Summarizes says that only COUNT(*), MIN and MAX are wanted of it, so that a chunk's least and greatest values can stand for its rows.
	Summarizes bool
	Rollup     *RollupScan // if that says which of its rows are wanted
	Edges      *Edges      // if it may leave out all but the first rows of each series
}

// Edges says which rows of each series are needed.
type Edges struct {
	Parts int // how many of the key's make a series
	Rows  int // that pass the filter, in the scan's direction
	// NotNull has the positions of the columns that a row must have for it to count among those.
	NotNull []int
}

func (n *Scan) parts() ([]*Node, []sql.Expression, []*Column) {
	if n.Key == nil {
		return nil, n.Filter, n.Columns
	}
	return nil, n.Filter, slices.Concat(n.Columns, []*Column{n.Key, n.Row})
}

// Foreign reads a table that is made up as it is read, such as one of information_schema.
type Foreign struct {
	Step
	Table   sql.Table
	Columns []*Column
	Hints   []sql.Expression // conditions that are tested again above it
}

func (n *Foreign) parts() ([]*Node, []sql.Expression, []*Column) { return nil, n.Hints, n.Columns }

// Values is rows that are written out.
type Values struct {
	Step
	Columns []*Column
	Lines   [][]sql.Expression
}

// OneRow returns what a SELECT without FROM reads.
func OneRow() *Values { return &Values{Step: Step{Rows: 1}, Lines: [][]sql.Expression{nil}} }

func (n *Values) parts() ([]*Node, []sql.Expression, []*Column) {
	return nil, slices.Concat(n.Lines...), n.Columns
}

// Filter keeps the rows for which all conditions are true.
type Filter struct {
	Step
	Input      Node
	Conditions []sql.Expression
}

// Filtered returns a Filter, unless there are no conditions.
func Filtered(input Node, conditions []sql.Expression) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Conditions: conditions}
}

func (n *Filter) parts() ([]*Node, []sql.Expression, []*Column) {
	return []*Node{&n.Input}, n.Conditions, nil
}

// Compute adds columns, none of which reads another.
type Compute struct {
	Step
	Input   Node
	Columns []*Column
	Values  []sql.Expression
}

func (n *Compute) parts() ([]*Node, []sql.Expression, []*Column) {
	return []*Node{&n.Input}, n.Values, n.Columns
}

// JoinKind says what becomes of rows that have a partner, and of those that have none.
type JoinKind uint8

// The kinds.
const (
	Inner JoinKind = iota
	Left
	Full
	Semi // gives the left rows that have one
	Anti // and those that have none
)

// Join pairs rows.
type Join struct {
	Step
	Kind        JoinKind
	Left, Right Node
	On          []sql.Expression
	// Lateral runs the right side for each left row, whose columns it may read. Once that is planned, On is empty.
	Lateral bool

	// Any other join hashes one side by its keys, of which it may have none, and tests the rest of On on each pair.
	LeftKeys, RightKeys []sql.Expression
	BuildsLeft          bool
	KeepsOrder          bool // so it cannot spill
}

func (n *Join) parts() ([]*Node, []sql.Expression, []*Column) {
	return []*Node{&n.Left, &n.Right}, slices.Concat(n.On, n.LeftKeys, n.RightKeys), nil
}

// Aggregate is one that a Group computes.
type Aggregate struct {
	*aggregate.Function
	Column *Column
	Inputs []*Column // its arguments
	// Distinct is by how many of those it leaves out repeated rows.
	Distinct int
	Saved    int // its place among the states of its Group's RollupScan, if that has one
}

// Group gives a row for each value of its keys. Without keys it gives just one.
type Group struct {
	Step
	Input      Node
	Keys       []*Column
	Aggregates []Aggregate
	// Level is set WITH ROLLUP: to how many of the keys a row is grouped by. The others are NULL.
	Level *Column
	// Rollup, if set, is a RollupScan that has the states of most of its input.
	Rollup Node
	// Saves says that it gives what its aggregates save, in place of their values.
	Saves bool
}

func (n *Group) parts() (_ []*Node, evaluates []sql.Expression, adds []*Column) {
	evaluates = Expressions(n.Keys)
	for _, a := range n.Aggregates {
		if evaluates = append(evaluates, Expressions(a.Inputs)...); len(a.Inputs) == 0 || a.Inputs[0].ID != a.Column.ID {
			adds = append(adds, a.Column)
		}
	}
	if n.Level != nil {
		adds = append(adds, n.Level)
	}
	if n.Rollup != nil {
		return []*Node{&n.Rollup, &n.Input}, evaluates, adds
	}
	return []*Node{&n.Input}, evaluates, adds
}

// Order is a column to sort by.
type Order struct {
	*Column
	Descending bool
}

func columnsOf(order []Order) (columns []*Column) {
	for _, o := range order {
		columns = append(columns, o.Column)
	}
	return columns
}

// Sort orders rows. Equal ones stay as they came.
type Sort struct {
	Step
	Input Node
	Order []Order
	Top   *Limit // of its rows, if that is known
	// Source, with that, is the scan that has its first column, and that need not give rows which cannot be among those.
	Source *Scan
}

func (n *Sort) parts() ([]*Node, []sql.Expression, []*Column) {
	return []*Node{&n.Input}, Expressions(columnsOf(n.Order)), nil
}

// Limit gives Count rows after the first Offset. Both are constants.
type Limit struct {
	Step
	Input         Node
	Offset, Count sql.Expression
	CountsAll     bool // for FOUND_ROWS()
}

func (n *Limit) parts() ([]*Node, []sql.Expression, []*Column) { return []*Node{&n.Input}, nil, nil }

// Union gives the rows of each input in turn.
type Union struct {
	Step
	Inputs  []Node
	From    [][]*Column // for each input, what it has for each of Columns
	Columns []*Column
}

func (n *Union) parts() (inputs []*Node, evaluates []sql.Expression, _ []*Column) {
	for i := range n.Inputs {
		inputs, evaluates = append(inputs, &n.Inputs[i]), append(evaluates, Expressions(n.From[i])...)
	}
	return inputs, evaluates, n.Columns
}

// Repeat gives each row as many times as one of its columns says.
type Repeat struct {
	Step
	Input Node
	Times *Column
}

func (n *Repeat) parts() ([]*Node, []sql.Expression, []*Column) {
	return []*Node{&n.Input}, []sql.Expression{n.Times}, nil
}

// Recursive gives the rows of its first input, and then, until there are none, those of the second for the rows that came last.
type Recursive struct {
	Union
	Distinct bool
	// Round stands for those rows, so that whatever reads them is known to change.
	Round *Column
}

func (n *Recursive) parts() ([]*Node, []sql.Expression, []*Column) {
	inputs, evaluates, adds := n.Union.parts()
	return inputs, evaluates, append(slices.Clip(adds), n.Round)
}

// Working reads the rows that came last in a Recursive.
type Working struct {
	Step
	Of      *Recursive
	Columns []*Column
}

func (n *Working) parts() ([]*Node, []sql.Expression, []*Column) {
	return nil, []sql.Expression{n.Of.Round}, n.Columns
}

// Stored reads the rows of a query, which is run once in a statement.
type Stored struct {
	Step
	Of      *Query
	Columns []*Column
}

func (n *Stored) parts() ([]*Node, []sql.Expression, []*Column) { return nil, nil, n.Columns }
