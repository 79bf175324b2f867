package sql

import (
	"slices"
	"strings"

	"github.com/cqsql/cqsql/cq/calendar"
)

// Body is the SELECT of a continuous query. It does not change once parsed, and
// may be shared between goroutines.
//
// The TiDB parser checks it and says what its parts mean, but its SQL is always
// written from the original tokens. Printing that parser's tree would alter
// literals, and would fix the meaning of || before sql_mode has had its say.
type Body struct {
	Text string // as written; ParseBody reads it again in the same Mode

	Target  Name
	Columns []string // the list after the target, if there is one

	Source      Name      // the first table in FROM
	SourceAlias string    // empty if it has none
	Tables      []Name    // every table that is read, each once, the source first
	Mentions    []Mention // every place but the source's where one is read

	Items []Item
	Keys  []Key // of GROUP BY, other than time(), each once

	Width, Step *calendar.Duration // of time(); nil if left out
	Fill        Fill
	Aggregates  bool // it has a GROUP BY or an aggregate function; if not, it is a copy

	// Steps says that it follows series from bucket to bucket, as INCREASE does, and Windows that a group's row may depend on the others of its bucket.
	Steps, Windows bool

	// inner is the query that its FROM begins with, if any, and afterInner the rest of that clause, from the alias on.
	inner      *Body
	afterInner span
	regroups   bool // the rows of that

	mode                           Mode
	modifiers, from, where, having span
	items                          []span // without their aliases
	whereColumns                   []Column
	written                        written
}

// Item is one item of the select list.
type Item struct {
	Name      string // of its output column, as MySQL would name it; empty for a Star
	SQL       string // without its alias
	Aliased   bool
	Aggregate bool   // it holds an aggregate function
	Key       bool   // it is a key of GROUP BY
	Star      bool   // it is * or t.*, and Column.Table is that t
	Column    Column // if it is just a column; else its Name is empty
}

// Column is a reference to a column, with as many qualifiers as were written.
type Column struct{ Schema, Table, Name string }

// Key is one key of GROUP BY. Every key is also a select item, since the keys
// identify the target's rows.
type Key struct {
	Item int    // its index in Items
	SQL  string // that item's
}

// FillKind says what a bucket without rows gets.
type FillKind uint8

// The kinds of FILL.
const (
	NoFill FillKind = iota
	FillPrevious
	FillLinear
	FillConstant
)

// Fill is the FILL clause.
type Fill struct {
	Kind     FillKind
	Constant string             // as SQL: a number, a string, TRUE, FALSE or NULL
	For      *calendar.Duration // nil if left out
}

// ParseBody reads what stands between a continuous query's BEGIN and END.
func ParseBody(text string, mode Mode) (*Body, error) {
	p := parserAt(NewLexer(text, mode))
	tokens := p.bodyTokens()
	end := p.token
	if p.accept(";"); p.token.Kind != EOF {
		p.expected("the end of the query: it has one SELECT")
	}
	body := p.body(tokens, end)
	if p.err != nil {
		return nil, p.err
	}
	return body, nil
}

// bodyTokens reads up to a semicolon. The bound keeps the TiDB parser, which
// walks its tree by recursion, well within the stack.
func (p *parser) bodyTokens() span {
	const maxTokens = 100_000
	var tokens span
	for !p.token.endsStatement() {
		if tokens = append(tokens, p.next()); len(tokens) > maxTokens {
			p.fail(refusal("a continuous query may have at most %d words and symbols; put long lists in a table and join it", maxTokens))
		}
	}
	return tokens
}

// body makes a Body of tokens, which are followed by end.
func (p *parser) body(tokens span, end Token) *Body {
	if p.err != nil {
		return nil
	}
	r := bodyReader{text: p.lexer.text, end: end, Body: &Body{mode: p.lexer.mode}}
	if err := r.read(tokens); err != nil {
		p.fail(err)
		return nil
	}
	return r.Body
}

// SourceColumn returns SQL for a column of the source that no joined table or
// alias can be mistaken for.
func (b *Body) SourceColumn(column string) string {
	if b.SourceAlias != "" {
		return QuoteName(b.SourceAlias) + "." + QuoteName(column)
	}
	return b.Source.String() + "." + QuoteName(column)
}

// IsOfSource reports whether c may be a column of the source: it is qualified by
// the source, or not at all.
func (b *Body) IsOfSource(c Column) bool {
	return c.Table == "" || strings.EqualFold(c.Table, b.sourceQualifier()) && mayEqual(c.Schema, b.Source.Schema)
}

// WhereMentions reports whether WHERE refers to that column of the source. In a
// subquery, only a name qualified by the source counts.
func (b *Body) WhereMentions(column string) bool {
	return slices.ContainsFunc(b.whereColumns, func(c Column) bool {
		return strings.EqualFold(c.Name, column) && b.IsOfSource(c)
	})
}

// HasHaving reports whether the body has a HAVING clause.
func (b *Body) HasHaving() bool { return b.having != nil }

// WhereReadsClock reports whether WHERE asks what time it is.
func (b *Body) WhereReadsClock() bool {
	if b.inner != nil {
		return b.inner.WhereReadsClock()
	}
	for i, t := range b.where {
		if t.isAny("CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIME", "LOCALTIMESTAMP", "UTC_DATE", "UTC_TIMESTAMP") ||
			t.isAny("NOW", "CURDATE", "SYSDATE") && b.where.at(i+1).Is("(") || t.Is("UNIX_TIMESTAMP") && b.where.at(i+2).Is(")") {
			return true
		}
	}
	return false
}

func (b *Body) sourceQualifier() string {
	if b.SourceAlias != "" {
		return b.SourceAlias
	}
	return b.Source.Name
}

// mayEqual compares two qualifiers, of which an empty one matches any.
func mayEqual(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }
