package function

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// condition is what all expressions share that give true, false or NULL.
type condition struct{}

func (condition) Resolved() bool             { return true }
func (condition) Type(*sql.Context) sql.Type { return types.Boolean }

// Truth evaluates e as a condition.
func Truth(ctx *sql.Context, e sql.Expression, row sql.Row) (holds, known bool, err error) {
	v, err := e.Eval(ctx, row)
	if v == nil || err != nil {
		return false, false, err
	}
	if holds, ok := v.(bool); ok {
		return holds, true, nil
	}
	if data, ok := v.([]byte); ok && isHexLiteral(e) {
		return slices.ContainsFunc(data, func(b byte) bool { return b != 0 }), true, nil
	}
	x, err := toFloat(ctx, v, e.Type(ctx))
	return x != 0, true, err
}

// Junction is an AND or an OR of any number of terms.
type Junction struct {
	condition
	IsOr  bool
	Terms []sql.Expression
}

// And returns the conjunction of some terms. Of one it returns that.
func And(terms ...sql.Expression) sql.Expression { return junction(false, terms) }

// Or returns the disjunction of some terms. Of one it returns that.
func Or(terms ...sql.Expression) sql.Expression { return junction(true, terms) }

func junction(isOr bool, terms []sql.Expression) sql.Expression {
	if len(terms) == 1 {
		return terms[0]
	}
	j := &Junction{IsOr: isOr}
	for _, term := range terms {
		j.Terms = append(j.Terms, TermsOf(term, isOr)...)
	}
	return j
}

// TermsOf returns what e is the AND, or else the OR, of. That must not be changed.
func TermsOf(e sql.Expression, isOr bool) []sql.Expression {
	if j, ok := e.(*Junction); ok && j.IsOr == isOr {
		return slices.Clip(j.Terms)
	}
	return []sql.Expression{e}
}

// Children returns the terms.
func (j *Junction) Children() []sql.Expression { return j.Terms }

// WithChildren takes other terms.
func (j *Junction) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &Junction{IsOr: j.IsOr, Terms: children}, nil
}

// IsNullable is true if that of a term is.
func (j *Junction) IsNullable(ctx *sql.Context) bool {
	return slices.ContainsFunc(j.Terms, func(term sql.Expression) bool { return term.IsNullable(ctx) })
}

func (j *Junction) String() string {
	return "(" + strings.Join(call{args: j.Terms}.spelledArgs(), map[bool]string{false: " AND ", true: " OR "}[j.IsOr]) + ")"
}

// Eval stops at the first term that decides.
func (j *Junction) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	var undecided Value = !j.IsOr
	for _, term := range j.Terms {
		switch holds, known, err := Truth(ctx, term, row); {
		case err != nil:
			return nil, err
		case !known:
			undecided = nil
		case holds == j.IsOr:
			return holds, nil
		}
	}
	return undecided, nil
}

// Outcome is what a Test gives.
type Outcome uint8

// The outcomes.
const (
	No Outcome = iota
	Yes
	Unknown
)

var outcomes = [...]Value{No: false, Yes: true, Unknown: nil}

// Test is NOT or an IS: an outcome for each state of one value.
type Test struct {
	condition
	Of                      sql.Expression
	IfTrue, IfFalse, IfNull Outcome
}

// IsNull returns e IS NULL.
func IsNull(e sql.Expression) *Test { return &Test{Of: e, IfNull: Yes} }

// Is returns e IS TRUE or e IS FALSE.
func Is(e sql.Expression, wanted bool) *Test {
	if wanted {
		return &Test{Of: e, IfTrue: Yes}
	}
	return &Test{Of: e, IfFalse: Yes}
}

// Not returns the negation of e, which it takes as far inwards as it can.
func Not(e sql.Expression) sql.Expression {
	opposite := [...]Outcome{No: Yes, Yes: No, Unknown: Unknown}
	switch e := e.(type) {
	case *Test:
		return &Test{Of: e.Of, IfTrue: opposite[e.IfTrue], IfFalse: opposite[e.IfFalse], IfNull: opposite[e.IfNull]}
	case *Comparison:
		if negated := *e; !e.NullSafe {
			negated.Operator ^= coltype.Less | coltype.Equal | coltype.Greater
			return &negated
		}
	case *Junction:
		terms := make([]sql.Expression, len(e.Terms))
		for i, term := range e.Terms {
			terms[i] = Not(term)
		}
		return junction(!e.IsOr, terms)
	}
	return &Test{Of: e, IfFalse: Yes, IfNull: Unknown}
}

// OfNull reports whether all that matters is whether the value is NULL.
func (t *Test) OfNull() bool { return t.IfTrue == t.IfFalse }

// Children has the value.
func (t *Test) Children() []sql.Expression { return []sql.Expression{t.Of} }

// WithChildren takes another value.
func (t *Test) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	copied := *t
	copied.Of = children[0]
	return &copied, nil
}

// IsNullable is false for an IS.
func (t *Test) IsNullable(ctx *sql.Context) bool { return t.IfNull == Unknown && t.Of.IsNullable(ctx) }

func (t *Test) String() string {
	return "(" + strings.Replace(map[[3]Outcome]string{
		{No, Yes, Unknown}: "NOT %", {Yes, No, Unknown}: "% <> 0", {No, No, Yes}: "% IS NULL", {Yes, Yes, No}: "% IS NOT NULL",
		{Yes, No, No}: "% IS TRUE", {No, Yes, Yes}: "% IS NOT TRUE", {No, Yes, No}: "% IS FALSE", {Yes, No, Yes}: "% IS NOT FALSE",
	}[[3]Outcome{t.IfTrue, t.IfFalse, t.IfNull}], "%", t.Of.String(), 1) + ")"
}

// Eval returns a bool or NULL.
func (t *Test) Eval(ctx *sql.Context, row sql.Row) (_ Value, err error) {
	var holds, known bool
	if t.OfNull() {
		var v Value
		v, err = t.Of.Eval(ctx, row)
		known = v != nil
	} else {
		holds, known, err = Truth(ctx, t.Of, row)
	}
	switch {
	case err != nil:
		return nil, err
	case !known:
		return outcomes[t.IfNull], nil
	case holds:
		return outcomes[t.IfTrue], nil
	}
	return outcomes[t.IfFalse], nil
}

var exclusiveOr = infix("XOR", nullIfArgIs, returns(types.Boolean, func(a *operands) Value { return (a.float(0) != 0) != (a.float(1) != 0) }))
