package function

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	builtin "github.com/dolthub/go-mysql-server/sql/expression/function"
)

// Parameter is a constant that may have another value of its type when its statement runs again.
type Parameter interface {
	sql.Expression
	// Pin returns the value that it has now, and says that what is being bound holds only for that.
	Pin() *expression.Literal
}

// IsConstant reports whether e is a literal or a parameter, perhaps converted.
func IsConstant(e sql.Expression) bool {
	switch Unconverted(e).(type) {
	case *expression.Literal, Parameter:
		return true
	}
	return false
}

// LiteralOf returns e as a literal, if it is one or a parameter.
func LiteralOf(e sql.Expression) (*expression.Literal, bool) {
	if parameter, ok := e.(Parameter); ok {
		return parameter.Pin(), true
	}
	literal, ok := e.(*expression.Literal)
	return literal, ok
}

// constant returns an argument's value, if it is written out and not NULL.
func (s *signature) constant(i int) (Value, bool) {
	if literal, ok := LiteralOf(s.args[i]); ok {
		return literal.Val, literal.Val != nil
	}
	switch s.args[i].(type) {
	case *expression.UnaryMinus, *builtin.GetFormat:
		if !slices.ContainsFunc(s.args[i].Children(), func(e sql.Expression) bool { _, is := e.(*expression.Literal); return !is }) {
			v, err := s.args[i].Eval(s.ctx, nil)
			return v, v != nil && err == nil
		}
	}
	return nil, false
}

// IsShareable reports whether several goroutines, or runs of a statement, may evaluate one call, its arguments aside.
// The engine's own functions keep what they have met.
func IsShareable(e sql.Expression) bool {
	switch e.(type) {
	case *scalar, *Comparison, *Junction, *Test, *In, *timeBucket, *stamp, *expression.Literal, *expression.Interval, Parameter:
		return true
	}
	return false
}
