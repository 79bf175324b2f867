package random

import (
	"fmt"
	"slices"
	"strings"
)

type query struct {
	text    string
	columns []term
	ordered bool
}

// table returns a part of a FROM. A lateral one may read the columns before it.
func (w *writer) table(s scope, alias string, before []term) (text string, columns []term) {
	w.joined++
	switch choice := w.below(12); {
	case choice == 7 && len(w.commons) > 0:
		common := pick(w.dice, w.commons...)
		text, columns = common.name, common.terms()
	case choice == 7:
		text, columns = "v0", read[0].terms()
	case choice == 8 && before != nil:
		x := w.column(scope{own: before}, whole)
		text = "JSON_TABLE(JSON_ARRAY(" + x + ", 2, JSON_OBJECT('m', 1.25)), '$[*]' COLUMNS (id FOR ORDINALITY, n INT PATH '$', m DECIMAL(4,2) PATH '$.m'))"
		columns = storedTable{columns: "id n m"}.terms()
	case choice == 9 && s.depth > 0 && before != nil:
		inner := w.query(s.inside(before).deeper(), nil)
		text, columns = "LATERAL ("+inner.text+")", inner.columns
	case choice > 8 && s.depth > 0:
		inner := w.query(scope{depth: s.depth - 1}, nil)
		text, columns = "("+inner.text+")", inner.columns
	default:
		stored := pick(w.dice, append(read[:4:4], read...)...)
		text, columns = stored.name, stored.terms()
	}
	for i := range columns {
		columns[i].table = alias
	}
	return text + " " + alias, columns
}

func (w *writer) from(s scope) (text string, own []term) {
	const mostTables = 9
	first := w.below(4)
	alias := func(n int) string { return string(rune('a' + (first+n)%6)) }
	text, own = w.table(s, alias(0), nil)
	for n := 1; n < 4 && w.joined < mostTables && w.oneIn(3); n++ {
		how, before := pick(w.dice, " JOIN ", " LEFT JOIN ", " RIGHT JOIN "), own
		if how == " RIGHT JOIN " {
			before = nil
		}
		right, more := w.table(s, alias(n), before)
		shared := slices.IndexFunc(more, func(c term) bool {
			return slices.ContainsFunc(own, func(left term) bool { return left.name == c.name })
		})
		both, key := s.inside(slices.Concat(own, more)), pick(w.dice, more...)
		switch choice := w.below(8); {
		case choice == 5 && n == 1:
			text += " NATURAL" + how + right
		case choice == 6 && n == 1 && shared >= 0:
			text += how + right + " USING (" + more[shared].name + ")"
		case choice == 7:
			text += how + right + " ON " + w.condition(both)
		default:
			other := w.comparable(key.kind)
			if !hasKind(own, other) {
				other = key.kind
			}
			if text += how + right + " ON " + key.String() + pick(w.dice, " = ", " = ", " = ", " < ") + w.column(scope{own: own}, other); w.oneIn(3) {
				text += " AND " + w.condition(both)
			}
		}
		if own = both.own; how != " JOIN " { // MySQL 9.6 takes each NULL TIME for a group of its own
			if others := slices.DeleteFunc(slices.Clone(own), func(c term) bool { return c.kind == clock }); len(others) > 0 {
				own = others
			}
		}
	}
	return text, own
}

// rows returns a FROM and a WHERE, and what may be read of them.
func (w *writer) rows(outer scope) (string, scope) {
	text, own := w.from(outer)
	s := outer.inside(own)
	var terms []string
	if len(s.outer) > 0 && !w.oneIn(3) {
		key := pick(w.dice, s.outer...)
		terms = append(terms, w.column(scope{own: own}, key.kind)+w.comparison()+key.String())
	}
	for len(terms) < 2 && w.oneIn(2) {
		terms = append(terms, w.condition(s))
	}
	if terms != nil {
		text += " WHERE " + strings.Join(terms, " AND ")
	}
	return " FROM " + text, s
}

// oneRow returns a query with at most one.
func (w *writer) oneRow(outer scope, like ...kind) string {
	if w.oneIn(3) {
		q := w.unlimited(outer, like)
		return q.text + " ORDER BY " + w.order(q.columns) + " LIMIT 1"
	}
	from, s := w.rows(outer)
	return "SELECT " + each(like, func(k kind) string { return w.aggregate(s, k) }) + from
}

// query returns one with columns of some kinds, or of any if there are none.
func (w *writer) query(outer scope, like []kind) query {
	q := w.unlimited(outer, like)
	if q.ordered = w.oneIn(3); q.ordered {
		q.text += " ORDER BY " + w.order(q.columns) + pick(w.dice, "", " LIMIT 3", " LIMIT 2, 4")
	}
	return q
}

func (w *writer) unlimited(outer scope, like []kind) query {
	operator := ""
	if w.oneIn(8) {
		if operator = pick(w.dice, " UNION ", " UNION ALL "); outer.isTop { // elsewhere MySQL loses rows of the others
			operator = pick(w.dice, operator, operator, operator, " INTERSECT ", " EXCEPT ", " EXCEPT ALL ")
		}
	}
	form := "%s"
	if operator != "" && !strings.Contains(operator, "UNION") { // MySQL gets these wrong if one side cannot be NULL
		outer, form = scope{depth: outer.depth}, "CASE WHEN TRUE THEN %s END"
	}
	q := w.selection(outer, like, form)
	for like = nil; len(like) < len(q.columns); {
		like = append(like, q.columns[len(like)].kind)
	}
	if operator != "" {
		q.text += operator + w.selection(outer, like, form).text
	}
	return q
}

// order names all the columns, so that only equal rows tie.
func (w *writer) order(columns []term) string {
	usual, first := pick(w.dice, "", " DESC"), w.below(len(columns))
	var keys []string
	for n := range columns {
		at := (first + n) % len(columns)
		keys = append(keys, pick(w.dice, columns[at].name, fmt.Sprint(at+1))+pick(w.dice, usual, usual, usual, ""))
	}
	return strings.Join(keys, ", ")
}

func (w *writer) selection(outer scope, like []kind, form string) (q query) {
	from, s := w.rows(outer)
	if like == nil {
		for range 1 + w.below(3) {
			like = append(like, w.kindIn(s))
		}
	}
	item, tail := func(k kind) string { return w.value(s, k) }, ""
	switch w.below(10) {
	case 6, 7, 8:
		item, tail = w.grouped(s, outer.isTop && !strings.Contains(from, "SELECT") && !strings.Contains(from, "WHERE"))
	case 9:
		if s.hasMany = !strings.ContainsAny(from, "(=<>") && !strings.Contains(from, "WHERE") && len(w.commons) == 0; !outer.compared {
			item = func(k kind) string { return pick(w.dice, w.window, w.value)(s, k) }
		}
	}
	items := each(like, func(k kind) string {
		name := pick(w.dice, names[k]...)
		// To a subquery in a HAVING, MySQL lets an alias hide even a column that is named with its table.
		if strings.Contains(tail, "SELECT") || slices.ContainsFunc(q.columns, func(c term) bool { return c.name == name }) {
			name += fmt.Sprint(len(q.columns))
		}
		q.columns = append(q.columns, term{name: name, kind: k})
		return fmt.Sprintf(form, item(k)) + " AS " + name
	})
	// With DISTINCT, MySQL can test a HAVING on the wrong group.
	q.text = "SELECT " + map[bool]string{true: "DISTINCT "}[w.oneIn(6) && !strings.Contains(tail, "HAVING")] + items + from + tail
	return q
}

// grouped returns what makes the items of a query with groups, and its GROUP BY and HAVING.
func (w *writer) grouped(s scope, mayRollUp bool) (item func(kind) string, tail string) {
	groups := scope{outer: s.outer, depth: s.depth}
	for len(groups.own) < 2 && !w.oneIn(3) {
		if key := pick(w.dice, s.own...); !slices.ContainsFunc(groups.own, func(c term) bool { return c.name == key.name }) { // MySQL's HAVING would miss one
			groups.own = append(groups.own, key)
		} else {
			break
		}
	}
	if groups.own != nil {
		tail = " GROUP BY " + each(groups.own, term.String)
	}
	groups.totals = []string{"COUNT(" + pick(w.dice, s.own...).String() + ")"}
	if groups.own != nil && mayRollUp && w.oneIn(2) {
		return func(k kind) string { return pick(w.dice, w.aggregate(s, k), w.column(scope{own: groups.own}, k)) }, tail + " WITH ROLLUP"
	}
	// MySQL's HAVING does not find the columns of an outer HAVING.
	if k := w.kindIn(s); groups.own == nil || w.oneIn(3) {
		tail += " HAVING " + pick(w.dice, "COUNT(*) >= 0", "COUNT(*) > 1", w.aggregate(s, k)+w.comparison()+w.operand(scope{own: groups.own, totals: groups.totals, depth: s.depth}, k))
	}
	return func(k kind) string {
		if groups.own != nil && w.oneIn(2) {
			return w.value(groups, k)
		}
		return w.aggregate(s, k)
	}, tail
}

// with returns the common tables of a statement, if it is to have any.
func (w *writer) with() string {
	var definitions []string
	for len(definitions) < 2 && w.oneIn(5) {
		common := storedTable{name: pick(w.dice, "c", "t") + fmt.Sprint(2+len(definitions))}
		if common.name[0] == 't' { // it hides a stored table, and so has its columns
			common = read[2+len(definitions)]
		} else {
			common.columns = pick(w.dice, "n", "n w", "id m d")
		}
		var like []kind
		for _, c := range common.terms() {
			like = append(like, c.kind)
		}
		definitions = append(definitions, fmt.Sprintf("%s (%s) AS (%s)", common.name, strings.ReplaceAll(common.columns, " ", ", "), w.query(scope{depth: 1}, like).text))
		w.commons = append(w.commons, common)
	}
	if definitions == nil && w.oneIn(12) {
		w.commons = append(w.commons, storedTable{name: "r", columns: "n id"})
		return "WITH RECURSIVE r (n, id) AS (SELECT 0, id FROM t1 WHERE id < 2 " + pick(w.dice, "UNION", "UNION ALL") +
			" SELECT r.n + 1, " + pick(w.dice, "r.id FROM r WHERE", "t0.id FROM r JOIN t0 ON t0.n = r.id WHERE") + " r.n < 2) "
	}
	if definitions == nil {
		return ""
	}
	return "WITH " + strings.Join(definitions, ", ") + " "
}

// statement returns a query, or a change of rows and what it has left, which has just one right answer.
func (w *writer) statement() query {
	top := scope{depth: w.below(3)}
	switch w.below(10) {
	case 7:
		with := w.with()
		from, s := w.rows(top)
		return query{text: with + "SELECT " + pick(w.dice, "*", s.own[0].table+".*") + from}
	case 8, 9:
		target := pick(w.dice, written...)
		w.writes = true
		return query{text: "BEGIN; " + w.change(top, target) + "; SELECT ROW_COUNT(); SELECT * FROM " + target.name}
	}
	with := w.with()
	top.isTop = true
	q := w.query(top, nil)
	q.text = with + q.text
	return q
}

func (w *writer) change(top scope, target storedTable) string {
	own := target.terms()
	var like []kind
	for i := range own {
		own[i].table, like = target.name, append(like, own[i].kind)
	}
	s, column := top.inside(own), pick(w.dice, own[1:]...)
	tables, where := target.name, " WHERE "+w.condition(s)
	set := " SET " + column.String() + " = " + w.operand(s, column.kind)
	if w.oneIn(3) {
		other, columns := w.table(top, "o", nil)
		key := pick(w.dice, columns...)
		tables += pick(w.dice, " JOIN ", " LEFT JOIN ") + other + " ON " + key.String() + " = " + w.column(scope{own: own}, key.kind)
		where, set = " WHERE "+w.condition(top.inside(slices.Concat(own, columns))), " SET "+column.String()+" = "+w.operand(scope{own: own}, column.kind)
	} else if w.oneIn(4) {
		where += " ORDER BY " + each(own, term.String) + " LIMIT 2"
	}
	switch w.below(4) {
	case 0:
		return "UPDATE IGNORE " + tables + set + where
	case 1:
		if tables == target.name {
			return "DELETE FROM " + tables + where
		}
		return "DELETE " + target.name + " FROM " + tables + where
	}
	q := w.unlimited(top, like)
	source := " INTO " + target.name + " SELECT * FROM (" + q.text + ") s WHERE " + q.columns[0].name + " IS NOT NULL ORDER BY " + w.order(q.columns)
	switch w.below(3) {
	case 0:
		return "INSERT IGNORE" + source
	case 1:
		return "REPLACE" + source
	}
	return "INSERT" + source + " ON DUPLICATE KEY UPDATE " + column.String() + " = " + pick(w.dice, "VALUES("+column.name+")", "COALESCE("+column.String()+", s."+q.columns[slices.Index(own, column)].name+")")
}
