package run_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const columns = `(id INT NOT NULL, ts TIMESTAMP(3) NOT NULL, series INT NOT NULL, local DATETIME, name VARCHAR(9) COLLATE utf8mb4_0900_bin, folded VARCHAR(9) COLLATE utf8mb4_0900_ai_ci,
	n BIGINT, u BIGINT UNSIGNED, small TINYINT, price DECIMAL(8,2), wide DECIMAL(30,4), x DOUBLE, f FLOAT`

var tables = map[string]string{
	"by_time":   ", PRIMARY KEY (ts, series, id))",
	"by_series": ", PRIMARY KEY (series, ts, id))",
	"indexed":   ", PRIMARY KEY (id), KEY (ts))",
	"heap":      ")",
}

// fill gives each table the same rows, crowded around two clock changes. Floats are quarters, whose sums are exact.
func fill(c *sqltest.Client, count int) {
	random := rand.New(rand.NewPCG(7, 7))
	maybe := func(values ...string) string { return append(values, "NULL")[random.IntN(len(values)+1)] }
	changes := []time.Time{time.Date(2024, 3, 10, 7, 0, 0, 0, time.UTC), time.Date(2024, 11, 3, 6, 0, 0, 0, time.UTC)}
	rows := make([]string, count)
	for i := range rows {
		spread := []time.Duration{time.Millisecond, time.Minute, 5 * time.Hour}[random.IntN(3)]
		at := changes[random.IntN(2)].Add(time.Duration(random.IntN(300)-150) * spread)
		quarter := fmt.Sprint(float64(random.IntN(80)-40) / 4)
		rows[i] = "(" + strings.Join([]string{
			fmt.Sprint(i), at.Format("'2006-01-02 15:04:05.000'"), fmt.Sprint(random.IntN(5)), maybe(at.Add(-5 * time.Hour).Format("'2006-01-02 15:04:05'")),
			maybe("'a'", "'A'", "''", "'<nil>'"), maybe("'e'", "'É'", "'z'"), maybe("9223372036854775807", "-5", "3"), maybe("18446744073709551615", "2"),
			maybe("-128", "7"), maybe(quarter), maybe(quarter), maybe(quarter), maybe(quarter),
		}, ", ") + ")"
	}
	for name, keys := range tables {
		c.Exec("CREATE TABLE " + name + columns + keys + "; INSERT INTO " + name + " VALUES " + strings.Join(rows, ", "))
	}
}

var (
	keys = []string{
		"series", "name", "small", "price", "x", "series % 2", "ts", "DATE(ts)", "HOUR(ts)", "YEAR(ts)", "MONTH(local)", "WEEKDAY(ts)",
		"EXTRACT(YEAR_MONTH FROM ts)", "DATE_FORMAT(ts, '%Y-%m-%d %H:%i')", "DATE_FORMAT(local, '%x-%v')", "CAST(ts AS DATE)",
		"FLOOR(UNIX_TIMESTAMP(ts) / 900)", "UNIX_TIMESTAMP(ts) DIV 86400", "TIME_BUCKET('1mo', ts)", "TIME_BUCKET('45m', ts)",
		"TIME_BUCKET('1cd', ts, 'Asia/Kolkata')", "TIME_BUCKET('20m', local)", "TIME_BUCKET('1cd', local, 'America/New_York')",
	}
	aggregates = []string{
		"COUNT(*)", "COUNT(name)", "MIN(folded) = 'e'", "MAX(folded) = 'z'", "SUM(n)", "SUM(u)", "AVG(small)", "SUM(price)", "AVG(price)", "SUM(x)", "AVG(f)", "MIN(x)", "MAX(f)", "MIN(u)",
		"SUM(price * small)", "SUM(x * series - f)", "MAX(price / 3)", "SUM(IF(x > 0, price, 0))", "MAX(price)", "MIN(wide)", "MAX(name)", "MIN(ts)", "MAX(ts)", "MAX(local)", "FIRST(x, ts)", "LAST(name, ts)", "LAST(n, local)",
	}
	conditions = []string{
		"series = 3", "series IN (1, 4)", "n < 0", "u > 2", "small >= -300", "price > 1.255", "price <= 2", "x < 0.3", "f >= -2.5", "x IS NOT NULL", "name IS NULL",
		"name > 'A'", "folded = 'E'", "ts >= '2024-11-03 01:30:00'", "ts < '2024-11-03 01:10:00-05:00'", "ts > '2024-03-10 02:30:00'",
		"ts BETWEEN '2024-03-10' AND '2024-11-03 01:00:00'", "local <= '2024-06-01'", "HOUR(ts) < 2", "(series = 1 OR x > 5)", "x * 2 > price", "wide < 1",
		"folded LIKE '%E'", "name IN ('a', '')",
	}
)

func some(t *rapid.T, from []string, least, most int, label string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(from), least, most, rapid.ID).Draw(t, label)
}

func drawQuery(t *rapid.T) (selectList, rest string) {
	grouped, positions := some(t, keys, 0, 3, "keys"), []string{"1", "2", "3"}
	if where := some(t, conditions, 0, 3, "conditions"); len(where) > 0 {
		rest += " WHERE " + strings.Join(where, " AND ")
	}
	if len(grouped) > 0 {
		rest += " GROUP BY " + strings.Join(positions[:len(grouped)], ", ")
	}
	return "SELECT " + strings.Join(append(grouped, some(t, aggregates, 2, 4, "aggregates")...), ", ") + " FROM ", rest
}

// A statement that assigns to a variable takes its rows one by one, and uses no kernel.
func TestKernelsAgreeWithRowByRow(t *testing.T) {
	server, c := sqltest.Fresh(t, cqsql.Config{})
	fill(c, 400)
	db := sqltest.Use(t, server.DB("test"))
	// Half of the rows of one table are in the transaction's own buffer.
	db.Exec("BEGIN; DELETE FROM by_series WHERE id % 2 = 0; INSERT INTO by_series SELECT * FROM heap WHERE id % 2 = 0")
	rapid.Check(t, func(t *rapid.T) {
		db.Exec("SET time_zone = ?", rapid.SampledFrom([]string{"America/New_York", "+05:45", "Australia/Lord_Howe"}).Draw(t, "zone"))
		selectList, rest := drawQuery(t)
		want, err := db.Try(selectList + "heap JOIN (SELECT @once := 1) AS stepwise" + rest)
		require.NoError(t, err)
		slices.Sort(want)
		for table := range tables {
			query := selectList + table + rest
			require.Equal(t, want, slices.Sorted(slices.Values(db.Rows(query))), query)
		}
	})
}

func TestLargeTableIsSplitAndMerged(t *testing.T) {
	_, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec(`CREATE TABLE t (a INT, b INT, word VARCHAR(9) COLLATE utf8mb4_0900_ai_ci, PRIMARY KEY (a, b));
		INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 399)
		SELECT x.i, y.i, IF(x.i = 0, 'é', 'E') FROM s x, s y`)
	require.Equal(t, "é | 160000 | 31920000 | 399", c.Row("SELECT word, COUNT(*), SUM(b), MAX(a) FROM t GROUP BY word"))
	require.Equal(t, []string{"0 | 53334", "1 | 53333", "2 | 53333"}, c.Rows("SELECT (a * 400 + b) % 3 AS r, COUNT(*) FROM t GROUP BY r"))
	require.Equal(t, "1200", c.Row("SELECT COUNT(*) FROM t WHERE b >= 10 AND b < 13"))
	require.Equal(t, []string{"0 | 400", "1 | 400"}, c.Rows("SELECT b, (SELECT COUNT(*) FROM t i WHERE i.b = 7) FROM t WHERE a = 1 AND b < 2"))
	require.Equal(t, []string{"0 | 0", "1 | 400"}, c.Rows("SELECT b, (SELECT COUNT(*) FROM t i WHERE i.a < o.b) FROM t o WHERE a = 1 AND b < 2"))
	require.Contains(t, strings.Join(c.Rows("EXPLAIN SELECT COUNT(*) FROM t WHERE b >= 10 AND b < 13"), "\n"), "by index PRIMARY (b)")
}
