package plan

import (
	"errors"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// Query is a plan that runs by itself: that of a statement, a subquery or a common table.
type Query struct {
	Root    Node
	Columns []*Column
	// Number is its name in EXPLAIN.
	Number int
	// Outer are the columns that it reads of the queries around it.
	Outer ColumnSet
	// Volatile says that it can give two answers for the same values of those.
	Volatile bool
	// Readers counts the mentions of a common table.
	Readers int
	planned bool
}

// NewQuery returns a query of some of a plan's columns.
func NewQuery(number int, root Node, columns []*Column) *Query {
	return &Query{Root: root, Columns: columns, Number: number, Outer: Outer(root).Union(SetOf(columns...).Difference(Defined(root))), Volatile: IsVolatileStep(root)}
}

// SubqueryKind is what is asked of a subquery.
type SubqueryKind uint8

// The kinds.
const (
	Scalar SubqueryKind = iota // a value of its one row
	Exists
	Member // whether one of its rows equals Operands
)

// Subquery is a query in an expression.
type Subquery struct {
	*Query
	Kind     SubqueryKind
	At       int              // the column of a Scalar
	Operands []sql.Expression // each of the type of its column
}

// Runner evaluates subqueries. A statement's is in its first register.
type Runner interface {
	Answer(s *Subquery) (coltype.Value, error)
}

// Eval asks the statement's Runner.
func (s *Subquery) Eval(_ *sql.Context, registers sql.Row) (coltype.Value, error) {
	if len(registers) > 0 {
		if runner, ok := registers[0].(Runner); ok {
			return runner.Answer(s)
		}
	}
	return nil, errors.New("a subquery was evaluated outside its statement")
}

// Resolved is true.
func (s *Subquery) Resolved() bool { return true }

// Type is that of its column, or of a condition.
func (s *Subquery) Type(*sql.Context) sql.Type {
	if s.Kind == Scalar {
		return s.Columns[s.At].SQL
	}
	return types.Boolean
}

// IsNullable is false for EXISTS.
func (s *Subquery) IsNullable(*sql.Context) bool { return s.Kind != Exists }

// CollationCoercibility is that of its column.
func (s *Subquery) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	if s.Kind == Scalar {
		return s.Columns[s.At].CollationCoercibility(ctx)
	}
	return types.Boolean.CollationCoercibility(ctx)
}

// Children returns the operands.
func (s *Subquery) Children() []sql.Expression { return s.Operands }

// WithChildren takes others.
func (s *Subquery) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	copied := *s
	copied.Operands = children
	return &copied, nil
}

func (s *Subquery) String() string {
	switch {
	case s.Kind == Exists:
		return fmt.Sprintf("EXISTS (subquery %d)", s.Number)
	case s.Kind == Member:
		return fmt.Sprintf("(%s) IN (subquery %d)", list(s.Operands), s.Number)
	case len(s.Columns) > 1:
		return fmt.Sprintf("(subquery %d, column %d)", s.Number, s.At+1)
	}
	return fmt.Sprintf("(subquery %d)", s.Number)
}
