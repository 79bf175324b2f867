package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"
)

// maxItems is MySQL's limit on the columns of a table.
const maxItems = 4096

var selectModifiers = []string{
	"ALL", "HIGH_PRIORITY", "STRAIGHT_JOIN", "SQL_SMALL_RESULT", "SQL_BIG_RESULT",
	"SQL_BUFFER_RESULT", "SQL_CACHE", "SQL_NO_CACHE", "SQL_CALC_FOUND_ROWS",
}

func (r *bodyReader) readItems(fields []*ast.SelectField) error {
	list, start := r.after(selectClause), 0
	for list.at(start).isAny(selectModifiers...) {
		start++
	}
	r.modifiers, r.items = list[:start], list[start:].list()
	switch {
	case len(r.items) != len(fields):
		return syntaxError(r.text, list[start], "expected select items with commas between them")
	case max(len(fields), len(r.keys)) > maxItems:
		return refusal("a continuous query may have at most %d select items, like the columns of a table", maxItems)
	}
	for i, field := range fields {
		item, tokens := r.readItem(field, r.items[i])
		item.SQL = r.render(tokens, Rewrite{})
		r.Items, r.items[i] = append(r.Items, item), tokens
	}
	return nil
}

// readItem also returns the item's tokens without its alias.
func (r *bodyReader) readItem(field *ast.SelectField, tokens span) (Item, span) {
	if star := field.WildCard; star != nil {
		return Item{Star: true, Column: Column{Schema: star.Schema.O, Table: star.Table.O}}, tokens
	}
	item := Item{Aliased: field.AsName.O != "", Aggregate: surveyOf(field.Expr).aggregates}
	expr := unwrapped(field.Expr)
	if column, ok := expr.(*ast.ColumnNameExpr); ok {
		item.Column = columnOf(column.Name)
	}
	if !item.Aliased {
		item.Name = r.defaultName(expr, tokens)
		return item, tokens
	}
	item.Name, tokens = strings.TrimLeft(r.mode.Unquote(tokens.last()), " "), tokens[:len(tokens)-1]
	if tokens.last().Is("AS") {
		tokens = tokens[:len(tokens)-1]
	}
	return item, tokens
}

// unwrapped strips the parentheses and plus signs that MySQL's parser drops.
func unwrapped(expr ast.ExprNode) ast.ExprNode {
	switch e := expr.(type) {
	case *ast.ParenthesesExpr:
		return unwrapped(e.Expr)
	case *ast.UnaryOperationExpr:
		if e.Op == opcode.Plus {
			return unwrapped(e.V)
		}
	}
	return expr
}

// defaultName names a column by its name, a literal by its value, and anything
// else by its text.
func (r *bodyReader) defaultName(expr ast.ExprNode, tokens span) string {
	switch e := expr.(type) {
	case *ast.ColumnNameExpr:
		return e.Name.Name.O
	case ast.ValueExpr:
		for i, t := range tokens {
			switch {
			case t.Is("NULL"):
				return "NULL"
			case t.Kind == Number, t.Kind == String && !tokens.at(i-1).isAny("x", "b"):
				return strings.TrimLeft(r.mode.Unquote(t), " ")
			}
		}
	}
	return r.text[tokens[0].Start:tokens.last().End]
}

func (r *bodyReader) readKeys() error {
	shapes := make([]string, len(r.items))
	for i, tokens := range r.items {
		shapes[i] = r.shape(tokens)
	}
	for _, key := range r.keys {
		i := r.itemOf(key.bare(), shapes)
		switch written := r.render(key, Rewrite{}); {
		case key[0].isInteger() && len(key) == 1 && i < 0:
			return refusal("GROUP BY %.20s names no select item; write a position from 1 to %d", written, len(r.Items))
		case i < 0:
			return refusal("the GROUP BY keys identify the target's rows, so %.64s must be a select item too; add it to the select list, or leave it out of GROUP BY", written)
		case r.Items[i].Aggregate:
			return refusal("GROUP BY %.64s is an aggregate; group by plain columns or expressions", written)
		case !r.Items[i].Key:
			r.Items[i].Key = true
			r.Keys = append(r.Keys, Key{Item: i, SQL: r.Items[i].SQL})
		}
	}
	return nil
}

// itemOf returns the index of the select item that key stands for, or -1. As in
// MySQL, a column comes before an alias of the same name.
func (r *bodyReader) itemOf(key span, shapes []string) int {
	if len(key) == 1 && key[0].isInteger() {
		if position, err := strconv.Atoi(key[0].Text); err == nil && position <= len(r.Items) {
			return position - 1
		}
		return -1
	}
	if i := slices.Index(shapes, r.shape(key)); i >= 0 {
		return i
	}
	column, isColumn := r.columnIn(key)
	if !isColumn {
		return -1
	}
	if i := slices.IndexFunc(r.Items, func(item Item) bool { return column.mayBe(item.Column) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(r.Items, func(item Item) bool {
		return column.Table == "" && strings.EqualFold(item.Name, column.Name)
	})
}

func (c Column) mayBe(other Column) bool {
	return strings.EqualFold(c.Name, other.Name) && mayEqual(c.Table, other.Table) && mayEqual(c.Schema, other.Schema)
}

// columnIn reads tokens as name, table.name or schema.table.name.
func (r *bodyReader) columnIn(tokens span) (c Column, ok bool) {
	for i, t := range tokens {
		if i%2 == 0 && t.isName() {
			c = Column{Schema: c.Table, Table: c.Name, Name: r.mode.Unquote(t)}
		} else if i%2 == 0 || !t.Is(".") {
			return Column{}, false
		}
	}
	return c, c.Name != ""
}

// shape is the same for two spellings of an expression that differ in spaces,
// quotes, letter case, outer parentheses, or in naming the source.
func (b *Body) shape(tokens span) string {
	var shape strings.Builder
	tokens = tokens.bare()
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case !t.isName():
			shape.WriteString(b.mode.canonical(t) + " ")
		case tokens.at(i+1).Is(".") && !tokens.at(i-1).Is(".") && strings.EqualFold(b.mode.Unquote(t), b.sourceQualifier()):
			i++
		default:
			shape.WriteString(QuoteName(strings.ToLower(b.mode.Unquote(t))))
		}
	}
	return shape.String()
}

func (r *bodyReader) checkItems() error {
	names := slices.Clone(r.Columns)
	for _, item := range r.Items {
		switch {
		case item.Star && r.Aggregates:
			return refusal("a continuous query that aggregates cannot select *; list the keys and the aggregates")
		case item.Star && item.Column.Table == "" && r.joins:
			return refusal("with a join, a continuous query must say whose columns it selects; write %s.* and name the others", QuoteName(r.sourceQualifier()))
		case item.Star:
		case item.Name == "" && (item.Aliased || r.Columns == nil):
			return refusal("the select item %.64s has an empty name; give it one with AS", item.SQL)
		case r.Columns == nil:
			names = append(names, item.Name)
		}
	}
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[strings.ToLower(name)] {
			return refusal("two columns of the target would be named %.64s; rename one, as with AS", QuoteName(name))
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}
