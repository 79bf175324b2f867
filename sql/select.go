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
// Stamp comes first among the items and, if the body aggregates, among the keys.
// The keys are written as positions, so a constant stamp is safe and no alias
// can capture a key. FIRST(x) and LAST(x) get the time column as a second
// argument. Names are in backticks and strings have backslash escapes, whatever
// the body's Mode; all else is as the user wrote it.
func (b *Body) Select(rewrite Rewrite) string {
	var timeColumn string
	if rewrite.TimeColumn != "" {
		timeColumn = b.SourceColumn(rewrite.TimeColumn)
	}
	var text strings.Builder
	write := func(keyword, clause string) {
		if clause != "" {
			text.WriteString(keyword + clause)
		}
	}
	text.WriteString("SELECT")
	write(" ", b.render(b.modifiers, ""))
	write(" ", b.selectList(rewrite, timeColumn))
	write(" FROM ", b.render(b.from, ""))
	write(" WHERE ", both(rewrite.Filter, b.render(b.where, "")))
	write(" GROUP BY ", b.keyPositions(rewrite.Stamp != ""))
	if !rewrite.OnlyKeys {
		write(" HAVING ", b.render(b.having, timeColumn))
	}
	return text.String()
}

func (b *Body) selectList(rewrite Rewrite, timeColumn string) string {
	var list []string
	if rewrite.Stamp != "" {
		list = append(list, rewrite.Stamp+" AS "+QuoteName(StampName))
	}
	for i, item := range b.Items {
		text := b.render(b.items[i], timeColumn)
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

// render writes tokens in the default mode and without comments. A timeColumn
// becomes the second argument of FIRST and LAST.
func (b *Body) render(tokens span, timeColumn string) string {
	var text strings.Builder
	var byTime []bool // for each open parenthesis, whether it is FIRST's or LAST's
	for i, t := range tokens {
		switch innermost := len(byTime) - 1; {
		case t.Is("("):
			byTime = append(byTime, timeColumn != "" && tokens.callsByTime(i-1))
		case t.Is(")"):
			if byTime[innermost] {
				text.WriteString(", " + timeColumn)
			}
			byTime = byTime[:innermost]
		}
		if tokens.spaced(i) {
			text.WriteByte(' ')
		}
		text.WriteString(b.mode.canonical(t))
	}
	return text.String()
}
