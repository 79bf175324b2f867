package plan

import (
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// leaf is an expression that has no arguments.
type leaf struct{}

func (leaf) Resolved() bool             { return true }
func (leaf) Children() []sql.Expression { return nil }

// Column is a reference to a column. Two that have one ID may differ in all that is only known of it where they stand.
type Column struct {
	leaf
	ID           int
	Name         string
	SQL          sql.Type
	Coercibility byte
	Nullable     bool
	// Solid says that it is surely not NULL, where Nullable only repeats what a function has claimed.
	Solid bool
}

// Type returns its type.
func (c *Column) Type(*sql.Context) sql.Type { return c.SQL }

// IsNullable returns Nullable.
func (c *Column) IsNullable(*sql.Context) bool { return c.Nullable }

func (c *Column) String() string { return c.Name }

// WithChildren returns the column.
func (c *Column) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) { return c, nil }

// Eval reads its register.
func (c *Column) Eval(_ *sql.Context, registers sql.Row) (coltype.Value, error) {
	return registers[c.ID], nil
}

// CollationCoercibility says how its collation fares against another.
func (c *Column) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	collation, own := c.SQL.CollationCoercibility(ctx)
	if _, isText := c.SQL.(sql.TypeWithCollation); isText {
		return collation, c.Coercibility
	}
	return collation, own
}

// OrNull returns the column as it is where a row may be missing.
func (c *Column) OrNull() *Column {
	copied := *c
	copied.Nullable, copied.Solid = true, false
	return &copied
}

// SetOf returns the ids of some columns.
func SetOf(columns ...*Column) (set ColumnSet) {
	for _, c := range columns {
		set.Add(c.ID)
	}
	return set
}

// Parameter is a constant that each run of a statement gives anew.
type Parameter struct {
	leaf
	ID, Position int
	// Given is what it was when the statement was bound.
	Given *expression.Literal
	// Pinned says that the plan holds only for that value.
	Pinned bool
}

// Pin returns Given, and sets Pinned.
func (p *Parameter) Pin() *expression.Literal {
	p.Pinned = true
	return p.Given
}

// Type is the same in each run.
func (p *Parameter) Type(*sql.Context) sql.Type { return p.Given.Typ }

// IsNullable is true.
func (p *Parameter) IsNullable(*sql.Context) bool { return true }

func (p *Parameter) String() string { return "?" + strconv.Itoa(p.Position+1) }

// WithChildren returns the parameter.
func (p *Parameter) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return p, nil
}

// Eval reads its register. While the statement is bound there are none.
func (p *Parameter) Eval(_ *sql.Context, registers sql.Row) (coltype.Value, error) {
	if registers == nil {
		return p.Pin().Val, nil
	}
	return registers[p.ID], nil
}

// CollationCoercibility is that of a literal.
func (p *Parameter) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return p.Given.CollationCoercibility(ctx)
}

// Variable is a user variable.
type Variable struct {
	*expression.UserVar
	Assigned *bool // whether its statement assigns to any
}

// WithChildren returns the variable.
func (v *Variable) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return v, nil
}

// CollationCoercibility gives way to a column, where MySQL refuses to choose.
func (v *Variable) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	collation, coercibility := v.UserVar.CollationCoercibility(ctx)
	return collation, coercibility + 1
}

// Let evaluates Value once, for a Body that reads it several times from the register of Slot.
type Let struct {
	sql.Expression // the body
	Slot           *Column
	Value          sql.Expression
}

// Children returns the value and the body.
func (l *Let) Children() []sql.Expression { return []sql.Expression{l.Value, l.Expression} }

// WithChildren takes those.
func (l *Let) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &Let{children[1], l.Slot, children[0]}, nil
}

// Eval returns the body's value.
func (l *Let) Eval(ctx *sql.Context, registers sql.Row) (_ coltype.Value, err error) {
	if registers[l.Slot.ID], err = l.Value.Eval(ctx, registers); err != nil {
		return nil, err
	}
	return l.Expression.Eval(ctx, registers)
}
