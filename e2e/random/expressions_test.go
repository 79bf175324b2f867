package random

import (
	"fmt"
	"slices"
)

// term is a column, perhaps of a table.
type term struct {
	table, name string
	kind        kind
}

func (t term) String() string { return t.table + "." + t.name }

// scope is what an expression may read.
type scope struct {
	own, outer []term
	taken      []term   // all the columns that a name could mean here, nearest first
	totals     []string // whole numbers that are aggregates of an outer query
	isTop      bool     // it is of the statement itself, the only place where MySQL gets ROLLUP right
	compared   bool     // it is of a subquery after IN, ANY or ALL, where MySQL refuses windows
	hasMany    bool     // rows: in just one, MySQL takes an empty frame to hold it
	depth      int      // of the subqueries that it may have
}

// inside returns the scope of a subquery with some tables, whose aliases hide any alike.
func (s scope) inside(own []term) scope {
	outer := slices.DeleteFunc(slices.Concat(s.own, s.outer), func(c term) bool {
		return slices.ContainsFunc(own, func(inner term) bool { return inner.table == c.table })
	})
	if len(outer) < len(s.own)+len(s.outer) {
		s.totals = nil
	}
	return scope{own: own, outer: outer, taken: own, totals: s.totals, depth: s.depth}
}

func (s scope) deeper() scope {
	s.depth--
	return s
}

type writer struct {
	*dice
	commons []storedTable
	writes  bool
	joined  int // tables so far, which bound the work
}

// column returns a column of a kind, or a constant if there is none.
func (w *writer) column(s scope, k kind) string {
	among := s.own
	if len(s.outer) > 0 && w.oneIn(4) {
		among = s.outer
	}
	fitting := slices.DeleteFunc(slices.Clone(among), func(c term) bool { return c.kind != k })
	if len(fitting) == 0 {
		return pick(w.dice, constants[k]...)
	}
	c := pick(w.dice, fitting...)
	if alike := slices.DeleteFunc(slices.Clone(s.taken), func(other term) bool { return other.name != c.name }); w.oneIn(4) && slices.Equal(alike, []term{c}) {
		return c.name
	}
	return c.String()
}

// forms make a value of a kind from others, whose kinds they list.
var forms = [kinds][]struct {
	format string
	from   []kind
}{
	whole: {
		{"(%s + 1)", []kind{whole}}, {"(%s * %s)", []kind{whole, whole}}, {"(%s DIV 2)", []kind{whole}}, {"(%s %% 3)", []kind{whole}}, {"CHAR_LENGTH(%s)", []kind{word}},
		{"MONTH(%s)", []kind{day}}, {"HOUR(%s)", []kind{moment}}, {"(%s < %s)", []kind{money, whole}}, {"(%s IS NULL)", []kind{word}},
	},
	money:  {{"(%s * 2)", []kind{money}}, {"(%s - %s)", []kind{money, whole}}, {"ROUND(%s, 1)", []kind{money}}, {"(%s / 4)", []kind{whole}}, {"-%s", []kind{money}}},
	word:   {{"UPPER(%s)", []kind{word}}, {"CONCAT(%s, %s)", []kind{word, whole}}, {"LEFT(%s, 1)", []kind{word}}},
	day:    {{"(%s + INTERVAL 1 DAY)", []kind{day}}, {"DATE(%s)", []kind{moment}}, {"LAST_DAY(%s)", []kind{day}}},
	double: {{"(%s * 2)", []kind{double}}, {"(%s + %s)", []kind{double, whole}}, {"ABS(%s)", []kind{double}}},
	moment: {{"(%s + INTERVAL 30 MINUTE)", []kind{moment}}, {"CAST(%s AS DATETIME)", []kind{day}}},
	clock:  {{"TIME(%s)", []kind{moment}}},
	raw:    {{"CONCAT(%s, %s)", []kind{raw, raw}}},
}

func (w *writer) value(s scope, k kind) string {
	flat := s
	switch flat.depth = 0; w.below(20) {
	case 13:
		nullIf := map[bool]string{false: "NULLIF(", true: "COALESCE("}[k == day || k == moment] // MySQL makes text of a time there
		return pick(w.dice, "COALESCE(", nullIf, "GREATEST(") + w.column(s, k) + ", " + w.operand(flat, k) + ")"
	case 14:
		return "CASE WHEN " + w.condition(s) + " THEN " + w.column(s, k) + pick(w.dice, "", " ELSE "+w.operand(flat, k)) + " END"
	case 15, 16, 17:
		form := pick(w.dice, forms[k]...)
		args := make([]any, len(form.from))
		for i, from := range form.from {
			args[i] = w.column(s, from)
		}
		return fmt.Sprintf(form.format, args...)
	case 18:
		if k == whole && len(s.totals) > 0 {
			return pick(w.dice, s.totals...)
		}
	case 19:
		if s.depth > 0 {
			return "(" + w.oneRow(s.deeper(), k) + ")"
		}
	}
	return w.column(s, k)
}

func (w *writer) operand(s scope, k kind) string {
	if w.oneIn(2) {
		return w.value(s, k)
	}
	return pick(w.dice, constants[k]...)
}

func (w *writer) kindIn(s scope) kind {
	if len(s.own) == 0 {
		return whole
	}
	return pick(w.dice, s.own...).kind
}

// comparable returns a kind that values of another can be compared with.
func (w *writer) comparable(k kind) kind {
	if others := map[kind][]kind{whole: {money, double}, money: {whole, double}, double: {whole}, day: {moment}, moment: {day}}[k]; others != nil && w.oneIn(5) {
		return pick(w.dice, others...)
	}
	return k
}

func (w *writer) comparison() string { return pick(w.dice, " = ", " = ", " < ", " >= ", " <> ", " > ") }

func (w *writer) condition(s scope) string {
	k := w.kindIn(s)
	x, other := w.value(s, k), func() string {
		if unlike := w.comparable(k); unlike != k && (k != whole || hasKind(s.own, unlike)) {
			return w.column(scope{own: s.own}, unlike)
		}
		return w.operand(s, k)
	}
	switch choice := w.below(16); {
	case choice == 4:
		return x + pick(w.dice, " IS NULL", " IS NOT NULL")
	case choice == 5 && k != clock: // which MySQL then compares as text
		return x + pick(w.dice, " IN (", " NOT IN (") + w.operand(s, k) + ", " + pick(w.dice, append(slices.Clip(constants[k]), "NULL")...) + ")"
	case choice == 6 && k != raw: // whose bounds MySQL takes for equal whatever their case
		return x + pick(w.dice, " BETWEEN ", " NOT BETWEEN ") + w.operand(s, k) + " AND " + w.operand(s, k)
	case choice == 7 && k == word:
		return x + pick(w.dice, " LIKE 'c%'", " NOT LIKE '_'", " LIKE 'b'")
	case choice == 7:
		return x + " <=> " + other()
	case choice == 8:
		second := w.kindIn(s)
		return hidden("(" + x + ", " + w.value(s, second) + ")" + w.comparison() + "(" + other() + ", " + w.operand(s, second) + ")")
	case choice > 8 && choice < 12:
		return pick(w.dice, "(", "(", "NOT (") + w.condition(s) + pick(w.dice, " AND ", " OR ", " OR ", " XOR ") + w.condition(s) + ")"
	case choice >= 12 && s.depth > 0:
		return w.subqueryTest(s, x, k)
	}
	return x + w.comparison() + other()
}

func (w *writer) subqueryTest(s scope, x string, k kind) string {
	inner := s.deeper()
	inner.compared = true
	rows := func(like ...kind) string { return "(" + w.unlimited(inner, like).text + ")" }
	switch second := w.kindIn(s); w.below(6) {
	case 0:
		return pick(w.dice, "EXISTS ", "NOT EXISTS ") + rows()
	case 1:
		return x + w.comparison() + pick(w.dice, "ANY ", "ALL ") + rows(k)
	case 2:
		return "(" + x + ", " + w.column(s, second) + ")" + pick(w.dice, " IN ", " NOT IN ") + rows(k, second)
	case 3:
		return hidden("(" + x + ", " + w.column(s, second) + ")" + w.comparison() + "(" + w.oneRow(s.deeper(), k, second) + ")")
	}
	return x + pick(w.dice, " IN ", " NOT IN ") + rows(w.comparable(k))
}

// aggregate returns one of a kind, of the query's own rows.
func (w *writer) aggregate(s scope, k kind) string {
	own := scope{own: s.own}
	if !hasKind(own.own, k) {
		return "MAX(CASE WHEN " + pick(w.dice, s.own...).String() + " IS NOT NULL THEN " + pick(w.dice, constants[k]...) + " END)" // MySQL keeps the first MAX of a constant
	}
	switch x := w.value(own, k); {
	case k == whole && w.oneIn(2):
		return "COUNT(" + pick(w.dice, "", "DISTINCT ") + w.value(own, w.kindIn(own)) + ")"
	case k == money || k == double:
		return pick(w.dice, "SUM(", "MIN(", "SUM(DISTINCT ", "MAX(") + x + ")"
	case k == moment && w.writes: // there MySQL fails on the extreme of TIMESTAMPs that are all NULL
		return "MAX(CAST(" + x + " AS DATETIME))"
	case k == whole:
		return pick(w.dice, "COUNT(*)", "MAX("+x+")", "BIT_OR("+x+")", "MIN("+x+")")
	default:
		return pick(w.dice, "MIN(", "MAX(") + x + ")"
	}
}

// window returns a call of a kind. One that counts rows has an order in which only equal rows tie.
func (w *writer) window(s scope, k kind) string {
	own := scope{own: s.own}
	x, partition, key := w.value(own, k), "", pick(w.dice, s.own...)
	if w.oneIn(2) {
		partition = "PARTITION BY " + pick(w.dice, s.own...).String()
	}
	order := partition + " ORDER BY " + key.String() + pick(w.dice, "", " DESC")
	total, function := order+", "+each(s.own, term.String), pick(w.dice, "MIN(", "MAX(", map[bool]string{false: "MAX(", true: "SUM("}[k == money])+x+")"
	switch w.below(6) {
	case 1:
		if k == whole {
			return pick(w.dice, "RANK()", "DENSE_RANK()", "COUNT(*)") + " OVER (" + order + ")"
		}
	case 2:
		if k == whole {
			return pick(w.dice, "ROW_NUMBER()", "NTILE(3)") + " OVER (" + total + ")"
		}
	case 3:
		return pick(w.dice, "LAG(", "LEAD(") + x + pick(w.dice, "", ", 2") + ") OVER (" + total + ")"
	case 4:
		frames := []string{"1 PRECEDING AND CURRENT ROW", "CURRENT ROW AND 2 FOLLOWING", "CURRENT ROW AND UNBOUNDED FOLLOWING"}
		if s.hasMany {
			frames = append(frames, "3 PRECEDING AND 1 PRECEDING", "1 FOLLOWING AND UNBOUNDED FOLLOWING")
		}
		return pick(w.dice, function, "FIRST_VALUE("+x+")", "LAST_VALUE("+x+")", "NTH_VALUE("+x+", 2)") + " OVER (" + total + " ROWS BETWEEN " + pick(w.dice, frames...) + ")"
	case 5:
		if offset := map[kind]string{money: "0.5", double: "1", day: "INTERVAL 1 DAY", moment: "INTERVAL 1 HOUR"}[key.kind]; offset != "" {
			return function + " OVER (" + order + " RANGE BETWEEN " + offset + " PRECEDING AND " + pick(w.dice, "CURRENT ROW", offset+" FOLLOWING") + ")"
		}
	}
	return function + " OVER (" + pick(w.dice, partition, order) + ")"
}

// hidden keeps a comparison of rows from MySQL's planner, which takes it to be true of no row that an outer join has filled up.
func hidden(condition string) string { return "COALESCE(" + condition + ", NULL)" }

// hasKind tells whether a column can be had in place of a constant, which MySQL's lookups would round to an integer.
func hasKind(columns []term, k kind) bool {
	return slices.ContainsFunc(columns, func(c term) bool { return c.kind == k })
}
