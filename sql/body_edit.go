package sql

import (
	"slices"
	"strings"
)

// written is a body as the user wrote it.
type written struct {
	text    string // that the tokens' offsets refer to
	tokens  span
	clauses [clauseCount]span
}

// with returns the text with some tokens replaced, by their offsets.
func (w written) with(replacements map[int]string) string {
	var text strings.Builder
	done := w.tokens[0].Start
	for _, t := range w.tokens {
		if replacement, ok := replacements[t.Start]; ok {
			text.WriteString(w.text[done:t.Start] + replacement)
			done = t.End
		}
	}
	return text.String() + w.text[done:w.tokens.last().End]
}

// WithColumns returns the body's text with another list of columns after its target, or with none.
func (b *Body) WithColumns(columns []string) string {
	w, into := b.written, b.written.clauses[intoClause]
	end := len(into)
	if b.Columns != nil {
		end = slices.IndexFunc(into, func(t Token) bool { return t.Is("(") })
	}
	var list string
	if len(columns) > 0 {
		quoted := make([]string, len(columns))
		for i, column := range columns {
			quoted[i] = QuoteName(column)
		}
		list = " (" + strings.Join(quoted, ", ") + ")"
	}
	return w.text[w.tokens[0].Start:into[end-1].End] + list + w.text[into.last().End:w.tokens.last().End]
}

// WithRenamed returns the body's text with the references to columns that rename has a new name for. It returns "" for any other.
func (b *Body) WithRenamed(rename func(Column) string) string {
	replacements := map[int]string{}
	visit := func(tokens span, seesAliases bool) {
		var callers []Token // of the open parentheses
		for i, t := range tokens {
			switch {
			case t.Is("("):
				callers = append(callers, tokens.at(i-1))
			case t.Is(")"):
				callers = callers[:len(callers)-1]
			case t.isName() && !tokens.at(i+1).isAny("(", ".") && !tokens.at(i-1).isAny("AS", "FROM", "JOIN") && !isUnit(tokens, i):
				column := Column{Name: b.mode.Unquote(t)}
				if tokens.at(i - 1).Is(".") {
					column.Table = b.mode.Unquote(tokens.at(i - 2))
				}
				isAlias := seesAliases && column.Table == "" && b.hasAlias(column.Name) && !slices.ContainsFunc(callers, isAggregate)
				if name := rename(column); name != "" && !isAlias {
					replacements[t.Start] = QuoteName(name)
				}
			}
		}
	}
	for _, item := range b.items {
		visit(item, false)
	}
	visit(b.written.clauses[fromClause], false)
	visit(b.where, false)
	visit(b.written.clauses[groupClause], true)
	visit(b.having, true)
	return b.written.with(replacements)
}

// HasUnqualified reports whether the body refers to a column by its name alone.
func (b *Body) HasUnqualified(name string) bool {
	return b.written.with(nil) != b.WithRenamed(func(c Column) string {
		if c.Table != "" || !strings.EqualFold(c.Name, name) {
			return ""
		}
		return c.Name + "_"
	})
}

func (b *Body) hasAlias(name string) bool {
	return slices.ContainsFunc(b.Items, func(item Item) bool { return item.Aliased && strings.EqualFold(item.Name, name) })
}

// isUnit tells the DAY of INTERVAL 1 DAY and of EXTRACT(DAY FROM ...) from a column of that name.
func isUnit(tokens span, i int) bool {
	before := tokens.at(i - 1)
	return before.Kind == Number || before.Kind == String || before.Is(")") || tokens.at(i-2).Is("INTERVAL") && before.isName() ||
		tokens.at(i-2).isAny("EXTRACT", "TIMESTAMPDIFF", "TIMESTAMPADD")
}

func isAggregate(function Token) bool {
	return IsOwnAggregate(function.Text) || function.isAny("AVG", "BIT_AND", "BIT_OR", "BIT_XOR", "COUNT", "FIRST", "GROUP_CONCAT", "JSON_ARRAYAGG", "JSON_OBJECTAGG", "LAST", "MAX", "MIN",
		"STD", "STDDEV", "STDDEV_POP", "STDDEV_SAMP", "SUM", "VARIANCE", "VAR_POP", "VAR_SAMP")
}
