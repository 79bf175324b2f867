package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

var (
	querySeed  = flag.Uint64("query-seed", 1, "of the first random query")
	queryCount = flag.Uint64("query-count", 1500, "of random queries")
)

// TestRandomQueriesAgainstMySQL holds the planner to MySQL's answers, where joins, derived tables,
// unions, groups, windows, subqueries and limits meet. Every query has just one right answer.
func TestRandomQueriesAgainstMySQL(t *testing.T) {
	t.Parallel()
	t.Run("by bytes", func(t *testing.T) { compareRandomQueries(t, "utf8mb4_0900_bin", *queryCount, strings.Clone) })
	// Either of two equal texts may stand for their group.
	t.Run("ignoring case", func(t *testing.T) { compareRandomQueries(t, "utf8mb4_0900_ai_ci", *queryCount/2, strings.ToLower) })
}

func compareRandomQueries(t *testing.T, collation string, count uint64, fold func(string) string) {
	theirs := sqltest.Dial(t, realMySQL(t).Address, "root", "", "")
	// MySQL's own shortcuts have faults too.
	theirs.Exec("SET optimizer_switch = 'derived_merge=off,derived_condition_pushdown=off,semijoin=off,materialization=off'")
	_, ours := sqltest.Fresh(t, cqsql.Config{})
	setup := fmt.Sprintf("CREATE DATABASE random_%[1]s COLLATE %[1]s; USE random_%[1]s; SET NAMES utf8mb4 COLLATE %[1]s; %s", collation, randomTables())
	theirs.Exec(setup)
	ours.Exec(setup)
	for seed := *querySeed; seed < *querySeed+count; seed++ {
		d := &dice{Rand: rand.New(rand.NewPCG(seed, 0))}
		query := d.query(d.IntN(3))
		want := theirs.Rows(query.text)
		got, err := ours.Try(query.text)
		for _, rows := range [][]string{want, got} {
			for i := range rows {
				rows[i] = fold(rows[i])
			}
		}
		if !query.ordered {
			slices.Sort(want)
			slices.Sort(got)
		}
		if assert.NoError(t, err, "seed %d: %s", seed, query.text) {
			assert.Equal(t, want, got, "seed %d: %s", seed, query.text)
		}
	}
}

type kind int

const (
	whole kind = iota
	money
	word
	day
	kinds
)

var constants = [kinds][]string{
	whole: {"0", "1", "2", "3", "5"},
	money: {"0.50", "1.00", "1.25", "3.00"},
	word:  {"'a'", "'b'", "'B'", "'cc'"},
	day:   {"DATE '2024-01-31'", "DATE '2024-02-01'", "DATE '2024-02-29'"},
}

// term is a column or an expression.
type term struct {
	text string
	kind kind
}

var tableColumns = []term{{"id", whole}, {"n", whole}, {"m", money}, {"w", word}, {"d", day}}

func randomTables() string {
	d := &dice{Rand: rand.New(rand.NewPCG(0, 0))}
	var script strings.Builder
	for i, keys := range []string{", PRIMARY KEY (id), KEY (n), KEY (w, d)", ", PRIMARY KEY (id), KEY (d, n), KEY (m)", ""} {
		fmt.Fprintf(&script, "CREATE TABLE t%d (id INT NOT NULL, n INT, m DECIMAL(6,2), w VARCHAR(4), d DATE%s);", i, keys)
		for id := range 7 {
			values := []string{fmt.Sprint(id)}
			for _, c := range tableColumns[1:] {
				values = append(values, pick(d, slices.Concat(constants[c.kind], []string{"NULL"})...))
			}
			fmt.Fprintf(&script, "INSERT INTO t%d VALUES (%s);", i, strings.Join(values, ", "))
		}
	}
	return script.String()
}

type dice struct {
	*rand.Rand
	names int
}

func pick[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *dice) name(prefix string) string {
	d.names++
	return fmt.Sprint(prefix, d.names)
}

// column returns a column of a kind, or a constant if there is none.
func (d *dice) column(scope []term, k kind) string {
	fitting := slices.DeleteFunc(slices.Clone(scope), func(c term) bool { return c.kind != k })
	if len(fitting) == 0 {
		return pick(d, constants[k]...)
	}
	return pick(d, fitting...).text
}

func (d *dice) value(scope []term, k kind) string {
	column, constant := d.column(scope, k), pick(d, constants[k]...)
	switch d.IntN(10) {
	case 0:
		return "COALESCE(" + column + ", " + constant + ")"
	case 1:
		return fmt.Sprintf([kinds]string{"(%s + 1)", "(%s * 2)", "UPPER(%s)", "(%s + INTERVAL 1 DAY)"}[k], column)
	}
	return column
}

func (d *dice) condition(scope []term, depth int) string {
	k := pick(d, scope...).kind
	x, constant, other := d.value(scope, k), pick(d, constants[k]...), pick(d, constants[k]...)
	comparison := pick(d, " = ", " = ", " < ", " >= ", " <> ", " <=> ")
	switch choice := d.IntN(12); {
	case choice == 0:
		return x + pick(d, " IS NULL", " IS NOT NULL")
	case choice == 1:
		return x + pick(d, " IN (", " NOT IN (") + constant + ", " + other + ")"
	case choice == 2:
		return x + " BETWEEN " + constant + " AND " + other
	case choice == 3:
		return x + comparison + d.value(scope, k)
	case choice < 6:
		return pick(d, "(", "(", "NOT (") + d.condition(scope, 0) + pick(d, " AND ", " OR ") + d.condition(scope, depth) + ")"
	case choice < 9 && depth > 0:
		from, inner := d.table(0)
		member, where := d.value(inner, k), pick(d, d.condition(inner, 0), d.column(inner, k)+comparison+d.column(scope, k))
		return fmt.Sprintf(pick(d, "%s IN (SELECT %s FROM %s WHERE %s)", "%s NOT IN (SELECT %s FROM %s WHERE %s)", "%s >= (SELECT MAX(%s) FROM %s WHERE %s)",
			"%.0sEXISTS (SELECT %s FROM %s WHERE %s)", "%.0sNOT EXISTS (SELECT %s FROM %s WHERE %s)"), x, member, from, where)
	}
	return x + comparison + constant
}

func (d *dice) table(depth int) (text string, scope []term) {
	alias, columns := d.name("r"), tableColumns
	text = pick(d, "t0", "t1", "t2")
	if depth > 0 && !d.oneIn(3) {
		inner := d.query(depth - 1)
		text, columns = "("+inner.text+")", inner.columns
	}
	for _, c := range columns {
		scope = append(scope, term{alias + "." + c.text, c.kind})
	}
	return text + " " + alias, scope
}

func (d *dice) from(depth int) (text string, scope []term) {
	text, scope = d.table(depth)
	for joins := 0; joins < 2 && d.oneIn(3); joins++ {
		right, more := d.table(max(depth-1, 0))
		key := pick(d, more...)
		on := key.text + pick(d, " = ", " = ", " = ", " < ") + d.column(scope, key.kind)
		if scope = append(scope, more...); d.oneIn(3) {
			on += " AND " + d.condition(scope, 0)
		}
		text += pick(d, " JOIN ", " LEFT JOIN ", " RIGHT JOIN ") + right + " ON " + on
	}
	return text, scope
}

type randomQuery struct {
	text    string
	columns []term
	ordered bool
}

func (d *dice) query(depth int) randomQuery {
	q := d.selection(depth, nil)
	if d.oneIn(6) { // MySQL's EXCEPT and INTERSECT take a NULL on the right for a value, if the left can have none
		q.text += pick(d, " UNION ", " UNION ALL ") + d.selection(max(depth-1, 0), q.columns).text
	}
	if q.ordered = d.oneIn(2); q.ordered {
		q.text += " ORDER BY " + d.order(q.columns) + pick(d, "", "", " LIMIT 3", " LIMIT 2, 4")
	}
	return q
}

// order names all the columns, so that only equal rows tie.
func (d *dice) order(columns []term) string {
	var keys []string
	usual := pick(d, "", " DESC")
	for _, i := range d.Perm(len(columns)) {
		keys = append(keys, columns[i].text+pick(d, usual, usual, usual, ""))
	}
	return strings.Join(keys, ", ")
}

// selection returns a SELECT with columns of those kinds, or of any if there are none.
func (d *dice) selection(depth int, like []term) randomQuery {
	from, scope := d.from(depth)
	if like == nil {
		for range 1 + d.IntN(3) {
			like = append(like, pick(d, scope...))
		}
	}
	if d.oneIn(2) {
		from += " WHERE " + d.condition(scope, 1)
	}
	var q randomQuery
	var items, keys []string
	grouped := d.oneIn(4)
	for _, wanted := range like {
		item := d.value(scope, wanted.kind)
		aggregate := pick(d, [kinds][]string{{"COUNT", "MAX", "SUM"}, {"SUM", "MIN"}, {"MIN"}, {"MAX"}}[wanted.kind]...) + "(" + item + ")"
		switch column := pick(d, scope...); {
		case grouped && column.kind == wanted.kind:
			item, keys = column.text, append(keys, column.text)
		case grouped:
			item = aggregate
		case d.oneIn(8):
			item = aggregate + " OVER (" + pick(d, "", "PARTITION BY "+pick(d, scope...).text) + " ORDER BY " + d.order([]term{column}) + ")"
		}
		name := d.name("c")
		items, q.columns = append(items, item+" AS "+name), append(q.columns, term{name, wanted.kind})
	}
	if len(keys) > 0 {
		from += " GROUP BY " + strings.Join(keys, ", ") + pick(d, "", "", " HAVING COUNT(*) > 1")
	}
	q.text = "SELECT " + pick(d, "", "", "", "", "DISTINCT ") + strings.Join(items, ", ") + " FROM " + from
	return q
}
