package cq_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
)

const (
	summedUp = "COUNT(*), SUM(v), AVG(v), COUNT(v), MIN(x), MAX(v), SUM(x), ROUND(STDDEV(v), 6), APPROX_PERCENTILE(x, 0.9), APPROX_COUNT_DISTINCT(v), LAST(x, ts)"
	rolledUp = "SUM(v) AS v, MIN(x) AS low, MAX(v) AS high, AVG(x) AS x, VARIANCE(v) AS spread, QUANTILE_SKETCH(x) AS q, DISTINCT_SKETCH(v) AS d, LAST(x) AS latest"
)

// dashboardKeys are how BI tools spell an hour, a day, a week and a month.
var dashboardKeys = []string{
	"DATE(ts)", "DATE_FORMAT(ts, '%Y-%m')", "EXTRACT(YEAR_MONTH FROM ts)", "FLOOR(UNIX_TIMESTAMP(ts) / 7200) * 7200", "UNIX_TIMESTAMP(ts) DIV 3600 * 3600", "TIME_BUCKET('1 week', ts)", "time(1cd)",
	"STR_TO_DATE(CONCAT(DATE_FORMAT(ts, '%Y-%m'), '-01'), '%Y-%m-%d')", "DATE(DATE_SUB(ts, INTERVAL DAYOFMONTH(ts) - 1 DAY))", "DATE_ADD(DATE(ts), INTERVAL HOUR(ts) HOUR)", "HEX(site)",
}

func someTime(random *rand.Rand) string {
	return fmt.Sprintf("'2024-10-30' + INTERVAL %d MINUTE", 20*random.IntN(3*24*7))
}

func someChange(random *rand.Rand) string {
	rows := fmt.Sprintf("INSERT INTO m (ts, site, ok, v, x) SELECT %s + INTERVAL n * 7 MINUTE, ELT(1 + CRC32(n + %d) %% 4, 'a', 'A', 'b'), n %% 5 > 0, NULLIF(n %% 9, 3), n / 4 FROM GENERATE_SERIES(1, %d) n",
		someTime(random), random.Int32(), 1+random.IntN(30))
	some := fmt.Sprintf(" WHERE id %% 50 = %d LIMIT 2", random.IntN(50))
	return []string{
		rows, rows, rows, "UPDATE m SET v = v + 1" + some, "UPDATE m SET ts = " + someTime(random) + some, "UPDATE m SET ts = NULL" + some, "DELETE FROM m" + some,
	}[random.IntN(7)]
}

var statesRead = regexp.MustCompile(`RollupScan test\.\w+.*actual rows=[1-9]`)

func TestRollupsGiveWhatTheRowsDo(t *testing.T) {
	for seed, kind := range []string{"TIMESTAMP NULL, KEY (ts)", "DATETIME"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w, random := world.New(t, "2024-12-01T00:00:00Z", cqsql.Config{}), rand.New(rand.NewPCG(uint64(seed), 1))
			const zone = "SET time_zone = 'America/New_York'; "
			w.Exec(zone + "CREATE TABLE m (id INT AUTO_INCREMENT PRIMARY KEY, site VARCHAR(5), ok BOOL, v DECIMAL(6,1), x DOUBLE, ts " + kind + ")")
			for range 60 {
				w.Exec(someChange(random))
			}
			w.Exec("CREATE CQ hourly BEGIN SELECT site, " + rolledUp + " INTO hourly FROM m WHERE ok = 1 GROUP BY time(1h), site HAVING COUNT(*) > 1 END;" +
				"CREATE CQ daily LATE DATA IGNORE BEGIN SELECT site, " + rolledUp + " INTO daily FROM m GROUP BY time(1cd), site END; WAIT FOR CQ hourly; WAIT FOR CQ daily")

			var writing sync.WaitGroup
			defer writing.Wait()
			writer, own, turns := sqltest.Use(t, w.Engine.DB("test")), rand.New(rand.NewPCG(uint64(seed), 2)), make(chan string)
			defer close(turns)
			writing.Go(func() {
				for event := range turns {
					_, err := writer.Try(zone + someChange(own) + ";" + event)
					assert.NoError(t, err)
				}
			})
			events := map[int]string{
				20: "UPDATE daily SET v = 0; ALTER CQ daily PAUSE", 40: "ALTER CQ daily RESUME; ALTER TABLE m ADD note INT", 60: "MAINTAIN TABLE m RETAIN BEFORE '2024-11-01'",
				80: "ALTER TABLE m MODIFY v DECIMAL(8,2)", 100: "TRUNCATE m", 110: "ALTER TABLE m RENAME COLUMN note TO remark",
			}
			used := 0
			for round := range 130 {
				if event := events[round]; event != "" {
					turns <- event
					turns <- "DO 0" // which waits for that
				}
				turns <- someChange(random)
				if round%4 == 0 {
					w.Exec("WAIT FOR CQ hourly")
				}
				where := []string{"TRUE", "ts >= " + someTime(random), "ts BETWEEN " + someTime(random) + " AND '2024-11-03 01:30'", "site = 'a' AND ts <= " + someTime(random), "DAYOFWEEK(ts) > 2"}[random.IntN(5)]
				query := fmt.Sprintf("SELECT %s AS k, %s FROM m WHERE ok = 1 AND %s GROUP BY k%s ORDER BY 1, 2, 3, 4, 5, 6, 7, 8",
					dashboardKeys[random.IntN(len(dashboardKeys))], summedUp, where, []string{"", ", site"}[random.IntN(2)])
				if round%3 == 0 {
					query = strings.Replace(query, "ok = 1 AND ", "", 1)
				}
				if w.Exec("START TRANSACTION WITH CONSISTENT SNAPSHOT"); round%10 == 9 {
					w.Exec("INSERT INTO m (ts, ok, v) VALUES ('2024-11-02', 1, 5)")
				}
				require.Equal(t, w.Rows("SET use_rollups = OFF; "+query), w.Rows("SET use_rollups = ON; "+query), "round %d: %s", round, query)
				if statesRead.MatchString(strings.Join(w.Rows("EXPLAIN ANALYZE "+query), "\n")) {
					used++
				}
				w.Exec("COMMIT")
			}
			assert.Greater(t, used, 50)
		})
	}
}

func TestWhatARollupAnswers(t *testing.T) {
	w := world.New(t, "2024-12-01T00:00:00Z", cqsql.Config{})
	w.Exec(`CREATE TABLE m (ts TIMESTAMP, site INT, v INT, PRIMARY KEY (site, ts));
		INSERT INTO m SELECT '2024-01-01' + INTERVAL n HOUR, n % 2, 1 FROM GENERATE_SERIES(0, 2399) n;
		CREATE CQ daily BEGIN SELECT site, SUM(v) AS v INTO daily FROM m WHERE v > 0 GROUP BY time(1cd), site END;
		CREATE CQ hourly BEGIN SELECT SUM(v) AS v INTO hourly FROM m GROUP BY time(1h) END; WAIT FOR CQ daily; WAIT FOR CQ hourly`)
	planOf := func(query string) string { return strings.Join(w.Rows("EXPLAIN ANALYZE "+query), "\n") }
	for _, key := range dashboardKeys[:len(dashboardKeys)-1] {
		assert.Regexp(t, statesRead, planOf("SELECT "+key+", AVG(v) FROM m GROUP BY 1"))
	}
	edges := planOf("SELECT site, SUM(v) FROM m WHERE v > 0 AND ts >= '2024-01-03 18:00' AND ts < '2024-02-01 01:00' GROUP BY site")
	assert.Regexp(t, `RollupScan test.daily.*actual rows=56 `, edges)
	assert.Regexp(t, `Scan m.*actual rows=7 `, edges)
	for _, query := range []string{
		"SELECT site, SUM(v) FROM m GROUP BY site", "SELECT MAX(v) FROM m GROUP BY DATE(ts)", "SELECT SUM(v) FROM m GROUP BY MINUTE(ts)", "SELECT SUM(v) FROM m WHERE v > 1 GROUP BY DATE(ts)",
		"SELECT SUM(DISTINCT v) FROM m GROUP BY DATE(ts)", "SELECT SUM(v) FROM m GROUP BY DATE(ts) FOR UPDATE", "SELECT SUM(v) FROM m WHERE RAND() < 2 GROUP BY DATE(ts)",
	} {
		assert.NotContains(t, planOf(query), "RollupScan", query)
	}

	const byMonth = "SELECT SUM(v) FROM m WHERE ts < '2024-02-01' GROUP BY MONTH(ts)"
	assert.Equal(t, "744", w.Row(byMonth))
	w.Exec("SET time_zone = 'Asia/Kolkata'")
	assert.Equal(t, "739", w.Row(byMonth))
	w.Exec("SET time_zone = 'UTC'; DROP CQ hourly; DELETE FROM m WHERE ts = '2024-01-01'")
	assert.Equal(t, "743", w.Row(byMonth))
	assert.NotContains(t, planOf(byMonth), "RollupScan")
}
