package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// row is a row of the model: three small numbers, of which the last is unique unless it is null.
type row [3]int

const null = -1

func (r row) String() string {
	return strings.ReplaceAll(fmt.Sprintf("%d | %d | %d", r[0], r[1], r[2]), "-1", "NULL")
}

// model is a table as a plain list, with a transaction around it.
type model struct {
	*sqltest.Client
	keyed           bool
	rows, committed []row
}

// apply runs a statement that should turn the rows into next, unless next has a duplicate.
func (m *model) apply(t *rapid.T, statement string, next []row) {
	for i, a := range next {
		if slices.ContainsFunc(next[:i], func(b row) bool { return a[2] == b[2] && a[2] != null || m.keyed && a[0] == b[0] && a[1] == b[1] }) {
			_, err := m.Try(statement)
			require.Equal(t, 1062, sqltest.Number(err), statement)
			return
		}
	}
	_, err := m.Try(statement)
	require.NoError(t, err, statement)
	m.rows = next
}

var small = rapid.IntRange(0, 5)

// drawCondition returns a condition as SQL and as a function.
func drawCondition(t *rapid.T) (string, func(row) bool) {
	var texts []string
	var tests []func(row) bool
	for range rapid.IntRange(1, 3).Draw(t, "terms") {
		column, x, y := rapid.IntRange(0, 2).Draw(t, "column"), small.Draw(t, "x"), small.Draw(t, "y")
		forms := []struct {
			text string
			test func(int) bool
		}{
			{fmt.Sprint("= ", x), func(v int) bool { return v == x }},
			{fmt.Sprint("<> ", x), func(v int) bool { return v != x && v != null }},
			{fmt.Sprint("> ", x), func(v int) bool { return v > x }},
			{fmt.Sprintf("< %d.5", x), func(v int) bool { return v <= x && v != null }},
			{fmt.Sprintf("IN (%d, %d)", x, y), func(v int) bool { return v == x || v == y }},
			{fmt.Sprintf("BETWEEN %d AND %d", x, y), func(v int) bool { return x <= v && v <= y }},
			{"IS NULL", func(v int) bool { return v == null }},
		}
		form := forms[rapid.IntRange(0, len(forms)-1).Draw(t, "form")]
		texts = append(texts, fmt.Sprintf("%c %s", "abc"[column], form.text))
		tests = append(tests, func(r row) bool { return form.test(r[column]) })
	}
	if rapid.Bool().Draw(t, "any") {
		return strings.Join(texts, " OR "), func(r row) bool { return slices.ContainsFunc(tests, func(test func(row) bool) bool { return test(r) }) }
	}
	return strings.Join(texts, " AND "), func(r row) bool {
		return !slices.ContainsFunc(tests, func(test func(row) bool) bool { return !test(r) })
	}
}

func (m *model) insert(t *rapid.T) {
	r := row{small.Draw(t, "a"), small.Draw(t, "b"), max(rapid.IntRange(-8, 5).Draw(t, "c"), null)}
	m.apply(t, "INSERT INTO t VALUES ("+strings.ReplaceAll(r.String(), " |", ",")+")", append(slices.Clone(m.rows), r))
}

func (m *model) update(t *rapid.T) {
	condition, holds := drawCondition(t)
	column, value, next := rapid.IntRange(0, 2).Draw(t, "set"), small.Draw(t, "value"), slices.Clone(m.rows)
	for i := range next {
		if holds(next[i]) {
			next[i][column] = value
		}
	}
	m.apply(t, fmt.Sprintf("UPDATE t SET %c = %d WHERE %s%s", "abc"[column], value, condition,
		rapid.SampledFrom([]string{"", " ORDER BY a + b"}).Draw(t, "order")), next)
}

func (m *model) check(t *rapid.T) {
	condition, holds := drawCondition(t)
	want := slices.DeleteFunc(slices.Clone(m.rows), func(r row) bool { return !holds(r) })
	slices.SortFunc(want, func(a, b row) int { return slices.Compare(a[:], b[:]) })
	order := "a, b, c"
	if m.keyed {
		order = "a, b"
	}
	if rapid.Bool().Draw(t, "descending") {
		slices.Reverse(want)
		order = strings.ReplaceAll(order, ",", " DESC,") + " DESC"
	}
	query := "SELECT * FROM t WHERE " + condition + " ORDER BY " + order
	require.Equal(t, fmt.Sprint(want), fmt.Sprint(m.Rows(query)), query)
}

func TestTablesFollowAPlainModel(t *testing.T) {
	c := sqltest.StartSettling(t, cqsql.Config{}).Fresh(t)
	c.Exec("SET autocommit = 0")
	rapid.Check(t, func(t *rapid.T) {
		m := &model{Client: c, keyed: rapid.Bool().Draw(t, "keyed")}
		key := map[bool]string{true: "PRIMARY KEY", false: "KEY"}[m.keyed]
		c.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (a INT, b SMALLINT, c BIGINT, " + key + " (a, b), UNIQUE KEY (c), KEY (b, c))")
		for range 8 {
			m.insert(t)
		}
		t.Repeat(map[string]func(*rapid.T){
			"":       m.check,
			"insert": m.insert,
			"update": m.update,
			"delete": func(t *rapid.T) {
				condition, holds := drawCondition(t)
				m.apply(t, "DELETE FROM t WHERE "+condition, slices.DeleteFunc(slices.Clone(m.rows), holds))
			},
			"end": func(t *rapid.T) {
				ending := rapid.SampledFrom([]string{"COMMIT", "ROLLBACK", "COMMIT; MAINTAIN TABLE t SETTLE", "ALTER TABLE t ADD COLUMN d INT; ALTER TABLE t DROP COLUMN d"}).Draw(t, "ending")
				if c.Exec(ending); ending == "ROLLBACK" {
					m.rows = m.committed
				}
				m.committed = m.rows
			},
		})
	})
}
