package sql

import (
	"strconv"
	"strings"
)

// StampName is the name of the first column of a rewritten body. It is not the
// time column's, which later select items would then mistake it for.
const StampName = "__stamp"

// Rewrite is what the server adds to a body. A field that is empty adds nothing.
type Rewrite struct {
	Stamp      string // SQL for the time that a row is stamped with
	Filter     string // SQL for the condition that a source row is in the window
	TimeColumn string // the name of the source's time column, for FIRST and LAST
	OnlyKeys   bool   // gives every group, whatever HAVING says, with NULL for each item that is no key
}

// Select returns the body as a plain SELECT, without INTO, time() or FILL.
//
// Stamp comes first among the items, among the keys if the body aggregates, and in the PARTITION BY of each window.
// The keys are written as positions, so a constant stamp is safe and no alias
// can capture a key. FIRST(x) and the like get the time column as a second
// argument. Names are in backticks and strings have backslash escapes, whatever
// the body's Mode; all else is as the user wrote it.
func (b *Body) Select(rewrite Rewrite) string {
	from := b.render(b.from, Rewrite{})
	if b.inner != nil {
		from = "(" + b.inner.Select(rewrite) + ") AS " + b.render(b.afterInner, Rewrite{})
		if rewrite.Filter = ""; rewrite.Stamp != "" {
			rewrite.Stamp = QuoteName(b.mode.Unquote(b.afterInner[0])) + "." + QuoteName(StampName)
		}
	}
	var text strings.Builder
	write := func(keyword, clause string) {
		if clause != "" {
			text.WriteString(keyword + clause)
		}
	}
	text.WriteString("SELECT")
	write(" ", b.render(b.modifiers, Rewrite{}))
	write(" ", b.selectList(rewrite))
	write(" FROM ", from)
	write(" WHERE ", both(rewrite.Filter, b.render(b.where, Rewrite{})))
	if b.inner == nil || b.regroups {
		write(" GROUP BY ", b.keyPositions(rewrite.Stamp != ""))
	}
	if !rewrite.OnlyKeys {
		write(" HAVING ", b.render(b.having, rewrite))
	}
	return text.String()
}

func (b *Body) selectList(rewrite Rewrite) string {
	var list []string
	if rewrite.Stamp != "" {
		list = append(list, rewrite.Stamp+" AS "+QuoteName(StampName))
	}
	for i, item := range b.Items {
		text := b.render(b.items[i], rewrite)
		if rewrite.OnlyKeys && !item.Key {
			text = "NULL"
		} else if item.Aliased {
			text += " AS " + QuoteName(item.Name)
		} else if text == "*" { // which may not follow another item
			text = QuoteName(b.sourceQualifier()) + ".*"
		}
		list = append(list, text)
	}
	return strings.Join(list, ", ")
}

func (b *Body) keyPositions(stamped bool) string {
	var positions []string
	first := 1
	if stamped && b.Aggregates {
		positions, first = append(positions, "1"), 2
	}
	for _, key := range b.Keys {
		positions = append(positions, strconv.Itoa(first+key.Item))
	}
	return strings.Join(positions, ", ")
}

func both(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "(" + a + ") AND (" + b + ")"
}

// render writes tokens in the default mode and without comments, with what a rewrite adds to their calls.
func (b *Body) render(tokens span, rewrite Rewrite) string {
	var text strings.Builder
	added := map[int]string{} // after the token at each index
	for i, subqueryEnd := 0, 0; i < len(tokens); i++ {
		t := tokens[i]
		switch isOwnWindow := t.Is("OVER") && i >= subqueryEnd && rewrite.Stamp != ""; {
		case t.Is("(") && tokens.at(i+1).Is("SELECT") && i >= subqueryEnd:
			subqueryEnd = tokens.closing(i)
		case rewrite.TimeColumn != "" && tokens.callsByTime(i):
			added[tokens.closing(i+1)-1] += ", " + b.SourceColumn(rewrite.TimeColumn)
		case isOwnWindow && tokens.at(i+2).Is("PARTITION"):
			added[i+3] = " " + rewrite.Stamp + ","
		case isOwnWindow:
			added[i+1] = "PARTITION BY " + rewrite.Stamp + " "
		}
		if tokens.spaced(i) {
			text.WriteByte(' ')
		}
		text.WriteString(b.mode.canonical(t) + added[i])
	}
	return text.String()
}
