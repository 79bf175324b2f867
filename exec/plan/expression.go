package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/exec/function"
)

// Contains reports whether an expression or one of its parts is of a kind. It does not look into the plans of subqueries.
func Contains(e sql.Expression, is func(sql.Expression) bool) bool {
	if e == nil {
		return false
	}
	if is(e) {
		return true
	}
	for _, child := range e.Children() {
		if Contains(child, is) {
			return true
		}
	}
	return false
}

// Reads returns the columns that some expressions read.
func Reads(all ...sql.Expression) (set ColumnSet) {
	var slots ColumnSet
	visit := func(e sql.Expression) bool {
		switch e := e.(type) {
		case *Column:
			set.Add(e.ID)
		case *Subquery:
			set.UnionWith(e.Outer)
		case *Let:
			slots.Add(e.Slot.ID)
		}
		return false
	}
	for _, e := range all {
		Contains(e, visit)
	}
	return set.Difference(slots)
}

// IsVolatile reports whether e can have two values for one row, or does more than have one.
func IsVolatile(e sql.Expression) bool {
	return Contains(e, func(e sql.Expression) bool {
		switch e := e.(type) {
		case *Subquery:
			return e.Volatile
		case *Variable:
			return *e.Assigned
		case sql.FunctionExpression:
			return function.Varies(e)
		}
		return false
	})
}

// IsShareable reports whether several goroutines may evaluate e.
func IsShareable(e sql.Expression) bool {
	return !Contains(e, func(e sql.Expression) bool {
		_, isColumn := e.(*Column)
		return !isColumn && !function.IsShareable(e)
	})
}

// HasSubquery reports whether there is one in e.
func HasSubquery(e sql.Expression) bool {
	return Contains(e, func(e sql.Expression) bool { _, is := e.(*Subquery); return is })
}

// Equal reports whether two expressions are the same.
func Equal(a, b sql.Expression) bool {
	return isAlike(a, b) && (len(a.Children()) == 0 || a.String() == b.String())
}

// isAlike compares all but the names of functions and operators.
func isAlike(a, b sql.Expression) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	switch x := a.(type) {
	case nil:
		return true
	case *Column:
		y, _ := b.(*Column)
		return x.ID == y.ID
	case *expression.Literal:
		y, _ := b.(*expression.Literal)
		return x.Typ.Equals(y.Typ) && x.String() == y.String()
	case sql.FunctionExpression:
		if x.FunctionName() == function.ConversionName && x.Type(nil).String() != b.Type(nil).String() { // which its text does not show
			return false
		}
	}
	first, second := a.Children(), b.Children()
	return slices.EqualFunc(first, second, isAlike) && (len(first) > 0 || a.String() == b.String())
}

// Replace returns e with some parts replaced: those for which with returns an expression, from the top down.
func Replace(ctx *sql.Context, e sql.Expression, with func(sql.Expression) sql.Expression) (sql.Expression, error) {
	replaced, err := replace(ctx, e, with)
	if replaced == nil {
		return e, err
	}
	return replaced, err
}

func replace(ctx *sql.Context, e sql.Expression, with func(sql.Expression) sql.Expression) (sql.Expression, error) {
	if e == nil {
		return nil, nil
	}
	if replacement := with(e); replacement != nil {
		return replacement, nil
	}
	var children []sql.Expression
	for i, child := range e.Children() {
		replaced, err := replace(ctx, child, with)
		if err != nil {
			return nil, err
		}
		if replaced != nil && children == nil {
			children = slices.Clone(e.Children())
		}
		if replaced != nil {
			children[i] = replaced
		}
	}
	if children == nil {
		return nil, nil
	}
	return e.WithChildren(ctx, children...)
}

// renamed returns e reading each of to in the place of one of from.
func renamed(ctx *sql.Context, e sql.Expression, from, to []*Column) (sql.Expression, error) {
	return Replace(ctx, e, func(e sql.Expression) sql.Expression {
		if c, ok := e.(*Column); ok {
			if at := indexOf(from, c); at >= 0 {
				copied := *c
				copied.ID, copied.Name = to[at].ID, to[at].Name
				return &copied
			}
		}
		return nil
	})
}

func indexOf(columns []*Column, wanted *Column) int {
	return slices.IndexFunc(columns, func(c *Column) bool { return c.ID == wanted.ID })
}

// Expressions returns some columns as expressions.
func Expressions(columns []*Column) []sql.Expression {
	all := make([]sql.Expression, len(columns))
	for i, c := range columns {
		all[i] = c
	}
	return all
}

func list[E sql.Expression](all []E) string {
	texts := make([]string, len(all))
	for i, e := range all {
		texts[i] = e.String()
	}
	return strings.Join(texts, ", ")
}

// split returns those of some conditions that are of a kind, and the others.
func split(conditions []sql.Expression, is func(sql.Expression) bool) (those, others []sql.Expression) {
	for _, condition := range conditions {
		if is(condition) {
			those = append(those, condition)
		} else {
			others = append(others, condition)
		}
	}
	return those, others
}

// reading returns what tells the expressions that read any of some columns.
func reading(columns ColumnSet) func(sql.Expression) bool {
	return func(e sql.Expression) bool { return Reads(e).Intersects(columns) }
}
