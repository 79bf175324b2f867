package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// Statement is a query or a change of rows.
type Statement struct {
	// Query gives the result, or the rows that a Write goes through.
	Query *Query
	Write *Write
	// Result and Origins describe the rows that it returns, if any.
	Result  sql.Schema
	Origins []Origin

	Registers  int
	Parameters []*Parameter
	Sources    []Source // all that it names
	// Stepwise says that what it evaluates has effects, so that each row must go all its way before the next.
	Stepwise bool
	Locks    bool
	// Updatable says that rows can be changed through the first table of a query.
	Updatable bool
	// Fleeting says that it depends on more than its text, its parameters, the schema and the session's settings.
	Fleeting bool
	Renews   *Renewal // may be nil
	// Sizes has, if its plan depends on those, how many rows each of Sources had.
	Sizes []float64
}

// Origin is where a column of a result comes from: a table's column or an expression. It is zero where that has several.
type Origin struct {
	Column     *sql.Column
	Alias      string // what the query calls the column's table
	Expression sql.Expression
}

// WriteKind is what a Write does.
type WriteKind uint8

// The kinds.
const (
	Inserts WriteKind = iota
	Replaces
	Updates
	Deletes
)

// Write changes tables, once for each row of its statement's query.
type Write struct {
	Kind    WriteKind
	Ignore  bool
	Targets []*Target
	// An INSERT stores each of Lines, whose values are for the columns at Positions. A nil one is DEFAULT.
	Positions []int
	Lines     [][]sql.Expression
	// ReadsRow says that a value reads the columns that have been given before it.
	ReadsRow  bool
	Returning []sql.Expression
	// Repeats says that the query may give a row of a table twice.
	Repeats bool
}

// Target is a table that is changed.
type Target struct {
	Source
	// Columns are the registers of the row that is being changed.
	Columns []*Column
	// Key and Row are those of its Scan.
	Key, Row *Column
	// Assignments are those of SET, or of ON DUPLICATE KEY UPDATE, which reads from Inserted what could not be.
	Assignments []Assignment
	Inserted    []*Column
	// View names the view through which it is changed, if a row must then pass Within.
	View   string
	Within []sql.Expression
}

// Assignment gives a column a value. A nil one is DEFAULT.
type Assignment struct {
	Position int
	Value    sql.Expression
}

// Rules are the expressions of a table's definition, by column, or nil. They are evaluated on its row, and not on registers.
type Rules struct {
	Source
	Defaults, OnUpdate, Generated []sql.Expression
	Checks                        []Check
	Fleeting                      bool // as for a Statement
}

// Check is a constraint that is enforced.
type Check struct {
	Name      string
	Condition sql.Expression
}

// Evaluated returns the expressions that are evaluated on registers.
func (w *Write) Evaluated() []sql.Expression {
	all := slices.Concat(append(slices.Clip(w.Lines), w.Returning)...)
	for _, target := range w.Targets {
		if all = append(all, target.Within...); target.Key != nil {
			all = append(all, target.Key, target.Row)
		}
		for _, assignment := range target.Assignments {
			all = append(all, assignment.Value)
		}
	}
	return all
}
