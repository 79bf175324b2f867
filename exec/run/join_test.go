package run_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const meters, readings = 3000, 60_000

// Some readings have no meter, some meters no reading, and some keys are negative.
func meterOf(reading int) int { return reading*7919%(meters+500) - 250 }

func fillMeters(t *testing.T) *sqltest.Client {
	_, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec(fmt.Sprintf(`CREATE TABLE meter (id INT UNSIGNED PRIMARY KEY, zone INT, note VARCHAR(99));
		CREATE TABLE reading (id INT PRIMARY KEY, meter INT, v INT, note VARCHAR(99), KEY (meter));
		INSERT INTO reading WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 299)
			SELECT id, id * 7919 %% %d - 250, id %% 97, MD5(id) FROM (SELECT x.i * 300 + y.i AS id FROM s x, s y) ids WHERE id < %d;
		INSERT INTO meter SELECT id, id %% 7, note FROM reading WHERE id < %d AND id %% 11 > 0; ANALYZE TABLE meter, reading`, meters+500, readings, meters))
	return c
}

func TestLargeJoinsFollowAPlainModel(t *testing.T) {
	c := fillMeters(t)
	check := func(isKept func(reading int) bool) {
		var pairs, sum, orphans int
		busy := map[int]bool{}
		for id := range readings {
			if meter := meterOf(id); isKept(id) && meter >= 0 && meter < meters && meter%11 > 0 {
				pairs, sum, busy[meter] = pairs+1, sum+id%97*(meter%7), true
			} else if isKept(id) {
				orphans++
			}
		}
		idle := 0
		for id := range 99 {
			if id%11 > 0 && !busy[id] {
				idle++
			}
		}
		for _, without := range []string{"", "hash_joins", "hash_joins,reorder_joins", "lookup_joins"} {
			c.Exec("SET disabled_planner_rules = '" + without + "'")
			for query, want := range map[string]string{
				"SELECT COUNT(*), SUM(v * zone) FROM meter m JOIN reading r ON r.meter = m.id":                              fmt.Sprint(pairs, " | ", sum),
				"SELECT COUNT(*) - COUNT(m.id), SUM(v * zone) FROM reading r LEFT JOIN meter m ON r.meter = m.id":           fmt.Sprint(orphans, " | ", sum),
				"SELECT COUNT(*) FROM reading r WHERE NOT EXISTS (SELECT * FROM meter WHERE id = r.meter)":                  fmt.Sprint(orphans),
				"SELECT COUNT(*) FROM meter m WHERE id NOT IN (SELECT meter FROM reading WHERE v > m.zone - 9) AND id < 99": fmt.Sprint(idle),
				"SELECT COUNT(*) FROM meter WHERE id IN (SELECT meter FROM reading)":                                        fmt.Sprint(len(busy)),
				"SELECT SUM((SELECT SUM(v) FROM reading WHERE meter = m.id) * zone) FROM meter m":                           fmt.Sprint(sum),
			} {
				require.Equal(t, want, c.Row(query), "%s without %s", query, without)
			}
		}
	}
	check(func(int) bool { return true })
	c.Exec("BEGIN; DELETE FROM reading WHERE id % 3 = 0 OR meter % 5 = 0")
	check(func(id int) bool { return id%3 != 0 && meterOf(id)%5 != 0 })
}

func TestWhatHoldsRowsSpills(t *testing.T) {
	c := fillMeters(t)
	c.Exec("SET disabled_planner_rules = 'lookup_joins'")
	for _, query := range []string{
		"SELECT COUNT(*), SUM(a.v * b.v) FROM reading a JOIN reading b ON a.note = b.note",
		"SELECT COUNT(b.note), COUNT(*) FROM reading a LEFT JOIN reading b ON a.note = b.note AND a.v < b.id % 50",
		"SELECT COUNT(*) FROM reading a WHERE NOT EXISTS (SELECT * FROM reading b WHERE b.note = a.note AND b.v > 5)",
		"SELECT SUM(s), MAX(l) FROM (SELECT SUM(v) OVER (ORDER BY note ROWS 9 PRECEDING) s, LAG(note) OVER (PARTITION BY v ORDER BY id) l FROM reading) w",
		"WITH c AS (SELECT * FROM reading LIMIT 99999) SELECT MAX(note), SUM(v + id + meter) FROM c WHERE v > (SELECT AVG(v) FROM c)",
		"SELECT COUNT(DISTINCT note) FROM reading",
		"SELECT COUNT(*) FROM (SELECT note FROM reading EXCEPT SELECT note FROM meter) e",
	} {
		c.Exec("SET GLOBAL query_memory_limit = 1 << 30, GLOBAL temp_limit = 1")
		want := c.Row(query)
		c.Exec("SET GLOBAL query_memory_limit = 3 << 20")
		require.Contains(t, c.Fails(1114, query), "--temp-limit", "it spills")
		c.Exec("SET GLOBAL temp_limit = 1 << 30")
		require.Equal(t, want, c.Row(query), query)
		require.Regexp(t, `spill=\d+KiB`, strings.Join(c.Rows("EXPLAIN ANALYZE "+query), "\n"), query)
	}
}

func TestPlansReadNoMoreThanTheyNeed(t *testing.T) {
	c := fillMeters(t)
	for query, want := range map[string]string{
		"SELECT v FROM reading WHERE (id = 1 AND v = 1) OR (id = 2 AND v = 2)":                          `Scan reading by index PRIMARY \(id\).*rows=2 loops=1`,
		"SELECT v FROM reading ORDER BY id DESC LIMIT 1":                                                `Scan reading, backward.*actual rows=\d loops=1`,
		"SELECT v FROM meter m JOIN reading r ON r.meter = m.id WHERE m.id IN (1, 2)":                   `Scan reading as r by index meter \(meter\)`,
		"SELECT v FROM meter m JOIN reading r ON r.meter = m.id OR r.id = m.id WHERE m.id < 9":          `(?s)Union all.*by index meter.*by index PRIMARY`,
		"SELECT v FROM meter m JOIN reading r ON r.meter BETWEEN m.zone AND m.zone + 1 WHERE m.id < 99": `Scan reading as r by index meter`,
		"SELECT id FROM meter m WHERE id NOT IN (SELECT meter FROM reading WHERE id > m.id)":            `Lookup anti join`,
		"SELECT MAX(meter) FROM reading":                                                                `index meter, backward.*actual rows=\d loops=1`,
		"SELECT COUNT(*) FROM reading WHERE v > (SELECT AVG(zone) FROM meter)":                          `Subquery 1, run once`,
		"SELECT COUNT(*) FROM meter m WHERE zone < (SELECT MAX(v) FROM reading WHERE note = m.note)":    `Scan reading .*actual rows=60000 loops=1`,
	} {
		require.Regexp(t, want, strings.Join(c.Rows("EXPLAIN ANALYZE "+query), "\n"))
	}
	require.Contains(t, c.Fails(1231, "SET disabled_planner_rules = 'magic'"), "hash_joins")
}
