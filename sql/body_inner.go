package sql

import (
	"slices"
	"strings"
)

// A body may read the result of an inner one, bucket by bucket. The innermost has the source and the time().

func (r *bodyReader) readInner() error {
	from := r.after(fromClause)
	if !from.at(0).Is("(") || !from.at(1).Is("SELECT") {
		return nil
	}
	end := from.closing(0)
	inner := bodyReader{text: r.text, end: from.at(end), isInner: true, Body: &Body{mode: r.mode}}
	if err := inner.read(from[1:end]); err != nil {
		return err
	}
	if r.inner, r.afterInner = inner.Body, from[end+1:]; r.afterInner.at(0).Is("AS") {
		r.afterInner = r.afterInner[1:]
	}
	switch alias := r.afterInner.at(0); {
	case !alias.isName() || alias.isAny("JOIN", "LEFT", "INNER", "CROSS") || r.afterInner.at(1).Is("("):
		return refusal("the derived table needs an alias, with no list of columns; write FROM (SELECT ...) AS name")
	case !inner.Aggregates:
		return refusal("a derived table that comes first in FROM makes the buckets; write GROUP BY time(1h) in it, or name the source first and join the rest to that")
	}
	r.expandStars()
	return nil
}

// expandStars names the inner body's columns, as the result of that also has its stamp.
func (r *bodyReader) expandStars() {
	var list span
	for _, item := range r.after(selectClause).list() {
		if isOwn := len(item) == 3 && strings.EqualFold(r.mode.Unquote(item[0]), r.mode.Unquote(r.afterInner[0])); !item.last().Is("*") || len(item) > 1 && !isOwn {
			list = append(append(list, madeUp(Symbol, ",")), item...)
			continue
		}
		for _, own := range r.inner.Items {
			list = append(list, madeUp(Symbol, ","), madeUp(Identifier, QuoteName(r.mode.Unquote(r.afterInner[0]))), madeUp(Symbol, "."), madeUp(Identifier, QuoteName(own.Name)))
		}
	}
	r.clauses[selectClause] = slices.Concat(r.clauses[selectClause][:1], list[1:])
}

func madeUp(kind TokenKind, text string) Token { return Token{Kind: kind, Text: text} }

// adoptInner makes the inner body's source and buckets its own, and unless it groups again, the keys too.
func (r *bodyReader) adoptInner() error {
	inner := r.inner
	switch {
	case inner == nil:
		return nil
	case r.Width != nil || r.Fill.Kind != NoFill || inner.Fill.Kind != NoFill:
		return refusal("with a derived table first in FROM, time() belongs in that, and there can be no FILL")
	case r.callsByTime():
		return refusal("FIRST, LAST, INCREASE, RATE and TIME_WEIGHTED_AVG go by the source's time column, so they belong in the derived table")
	}
	for i := 0; i < len(inner.Keys) && !r.Aggregates; i++ {
		name := inner.Items[inner.Keys[i].Item].Name
		at := slices.IndexFunc(r.Items, func(item Item) bool { return r.IsOfSource(item.Column) && strings.EqualFold(item.Column.Name, name) })
		if at < 0 {
			return refusal("the GROUP BY keys identify the target's rows, so %.64s must be a select item of the outer query too", name)
		}
		r.Items[at].Key, r.Keys = true, append(r.Keys, Key{Item: at, SQL: r.Items[at].SQL})
	}
	for i := range r.Mentions {
		r.Mentions[i].Equalities = nil
	}
	r.Tables = slices.Concat(inner.Tables, slices.DeleteFunc(r.Tables[1:], func(name Name) bool { return slices.Contains(inner.Tables, name) }))
	r.Source, r.SourceAlias, r.Mentions, r.whereColumns = inner.Source, inner.SourceAlias, slices.Concat(inner.Mentions, r.Mentions), inner.whereColumns
	r.Width, r.Step, r.Steps, r.Windows = inner.Width, inner.Step, inner.Steps, true
	r.regroups, r.Aggregates = r.Aggregates, true
	return nil
}

func (b *Body) callsByTime() bool {
	tokens := slices.Concat(append(slices.Clip(b.items), b.having)...)
	for i := range tokens {
		if tokens.callsByTime(i) {
			return true
		}
	}
	return false
}

// Innermost returns the body that reads the source.
func (b *Body) Innermost() *Body {
	if b.inner == nil {
		return b
	}
	return b.inner.Innermost()
}

// Readings returns the shapes of the keys, and of what INCREASE and the like are called with, in order and each once.
func (b *Body) Readings() (series, measures []string) {
	b = b.Innermost()
	for _, key := range b.Keys {
		series = append(series, b.shape(b.items[key.Item]))
	}
	tokens := slices.Concat(append(slices.Clip(b.items), b.having)...)
	for i, t := range tokens {
		if isStepping(t.Text) && tokens.at(i+1).Is("(") {
			args := tokens[i+2 : tokens.closing(i+1)]
			if shape := b.shape(args.list()[0]); !slices.Contains(measures, shape) {
				measures = append(measures, shape)
			}
		}
	}
	return series, measures
}
