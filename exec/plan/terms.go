package plan

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/function"
)

// Term is what a condition says of one column of a table: at least all the values for which it can be true.
type Term struct {
	Position int
	// The column compares so with one of Values, or, with no Operator, is LIKE the one.
	Operator coltype.Operator
	Values   []sql.Expression
	// Null says that NULL is among those values if one of Values is, or if there are none.
	Null bool
	// Known, if set, are the values, and take the place of the others.
	Known *table.Values
	// loose says that an equality may hold for several values.
	loose bool
}

func (t Term) isEquality() bool { return t.Operator == coltype.Equal }

// fixes reports whether the term leaves its column just one value.
func (t Term) fixes() bool { return t.isEquality() && len(t.Values) <= 1 && !t.loose }

// choicesOf returns some ways for all of a scan's conditions to be true, each a list of terms.
func (p *planner) choicesOf(n *Scan, conditions []sql.Expression) [][]Term {
	const mostProducts = 4096
	own := SetOf(n.Columns...)
	var of func(e sql.Expression) [][]Term
	of = func(e sql.Expression) (choices [][]Term) {
		junction, ok := e.(*function.Junction)
		switch {
		case !ok:
			return [][]Term{p.termsOf(n, own, e)}
		case junction.IsOr:
			for _, branch := range junction.Terms {
				more := of(branch)
				if len(more[0]) == 0 || !p.ok(nil) {
					return [][]Term{nil}
				}
				choices = append(choices, more...)
			}
			return choices
		}
		var shared []Term
		choices = [][]Term{nil}
		for _, term := range junction.Terms {
			switch more := of(term); {
			case len(more) == 1:
				shared = append(shared, more[0]...)
			case len(choices) == 1 || len(choices)*len(more) <= mostProducts:
				choices = product(choices, more)
			case len(more) > len(choices): // a longer list is likelier to tell rows apart
				choices = more
			}
		}
		return product(choices, [][]Term{shared[:min(len(shared), max(mostProducts/len(choices), 16))]})
	}
	return of(&function.Junction{Terms: conditions})
}

func product(a, b [][]Term) (all [][]Term) {
	for _, first := range a {
		for _, second := range b {
			all = append(all, slices.Concat(first, second))
		}
	}
	return all
}

// termsOf returns the term of a condition, if it is one.
func (p *planner) termsOf(n *Scan, own ColumnSet, e sql.Expression) []Term {
	isKnown := func(e sql.Expression) bool { return !Reads(e).Intersects(own) && !IsVolatile(e) }
	var side sql.Expression
	var term Term
	var as sql.Type
	switch e := e.(type) {
	case *function.Comparison:
		if isKnown(e.Left) {
			e = e.Turned()
		}
		side, as, term = e.Left, e.As, Term{Operator: e.Operator, Values: []sql.Expression{e.Right}, Null: e.NullSafe}
	case *function.In:
		side, as, term = e.X, e.As, Term{Operator: coltype.Equal, Values: e.Members}
	case *function.Test:
		if at := n.positionOf(e.Of); at >= 0 && e.OfNull() && e.IfNull == function.Yes {
			return []Term{{Position: at, Operator: coltype.Equal, Null: true}}
		} else if at >= 0 && e.OfNull() {
			return []Term{{Position: at, Operator: coltype.Less | coltype.Equal | coltype.Greater}}
		}
		return nil
	default:
		text, pattern, collation, ok := function.AsLike(p.ctx, e)
		if !ok || !types.IsText(text.Type(p.ctx)) || !types.IsText(pattern.Type(p.ctx)) || startsOpen(pattern) {
			return nil
		}
		side, as, term = text, types.CreateLongText(collation), Term{Values: []sql.Expression{pattern}}
	}
	if term.Position = n.positionOf(function.Unconverted(side)); term.Position < 0 || !isKnown(term.Values[0]) {
		return nil
	}
	column := n.Columns[term.Position].SQL
	if !isOrderedAs(column, as, term.isEquality()) {
		return nil
	}
	term.loose = types.IsFloat(as) && !types.IsFloat(column) || types.IsTimestampType(column) && !p.access.Zone.IsFixed()
	return []Term{term}
}

func startsOpen(pattern sql.Expression) bool {
	literal, ok := function.LiteralOf(pattern)
	return ok && prefixOf(literal.Val) == ""
}

func prefixOf(pattern coltype.Value) string {
	text, _ := pattern.(string)
	if end := strings.IndexAny(text, `%_\`); end >= 0 {
		return text[:end]
	}
	return text
}

// isOrderedAs reports whether the keys of a column can find the values that compare in some way as another type.
func isOrderedAs(column, as sql.Type, forEquality bool) bool {
	own, isText := column.(sql.TypeWithCollation)
	wanted, asText := as.(sql.StringType)
	switch {
	case types.IsJSON(as), types.IsSet(column) && asText:
		return false
	case asText: // texts that have the same bytes are equal in every collation
		sameBytes := forEquality && types.IsText(column) && coltype.CollatorOf(as) == nil
		return isText && (own.Collation() == wanted.Collation() || sameBytes || types.IsText(column) && coltype.CollatorOf(column) == coltype.CollatorOf(as))
	case types.IsTime(as):
		return types.IsTime(column)
	case as.Type() == sqltypes.Time:
		return column.Type() == sqltypes.Time
	}
	return !types.IsText(column) && !types.IsTime(column) && column.Type() != sqltypes.Time
}

// positionOf returns which of the table's columns e is, or -1.
func (n *Scan) positionOf(e sql.Expression) int {
	if c, ok := e.(*Column); ok {
		if at := c.ID - n.Columns[0].ID; at >= 0 && at < len(n.Columns) {
			return at
		}
	}
	for at, held := range n.Indexed {
		if Equal(held, e) {
			return at
		}
	}
	return -1
}

// EqualIntegers returns the columns that the first of the index's must equal, if those are integers and that is all that it seeks by.
func (n *Scan) EqualIntegers() []*Column {
	if len(n.Choices) != 1 || n.Index.IsLoose() {
		return nil
	}
	var values []*Column
	for _, part := range n.Index.Parts {
		at := slices.IndexFunc(n.Choices[0], func(t Term) bool { return t.Position == part.Position && t.fixes() && len(t.Values) == 1 })
		if at < 0 || part.Type.Class != coltype.Integer {
			break
		}
		c, isColumn := n.Choices[0][at].Values[0].(*Column)
		if !isColumn || !types.IsInteger(c.SQL) {
			break
		}
		values = append(values, c)
	}
	for _, part := range n.Index.Parts[len(values):] {
		if slices.ContainsFunc(n.Choices[0], func(t Term) bool { return t.Position == part.Position }) {
			return nil
		}
	}
	return values
}
