package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// The readings cross New York's repeated hour, and have a column of each kind.
const spilledReadings = `CREATE TABLE r (id INT PRIMARY KEY, ts TIMESTAMP(6), k INT, name VARCHAR(20), price DECIMAL(30, 4), v DOUBLE,
		doc JSON, state ENUM('ok', 'bad'), took TIME, at POINT, raw VARBINARY(20), bits BIT(4), y YEAR, day DATE);
	INSERT INTO r SELECT i, FROM_UNIXTIME(1730606400 + i), NULLIF(i * 7919 % 90001, 5), CONCAT(ELT(1 + i % 3, 'é', 'E', 'x'), i % 50003),
		i * 104729 % 7001 / 8 - 400, SIN(i), JSON_OBJECT('a', JSON_ARRAY(i % 7, 'x')), 1 + i % 2, SEC_TO_TIME(i % 9000 - 100), POINT(i, 1),
		CONCAT(i % 80000), i % 16, 2000 + i % 30, DATE '2020-01-01' + INTERVAL i % 900 DAY
	FROM (SELECT a.n + 1000 * b.n - 1001 AS i FROM numbers a, numbers b WHERE b.n <= 96) s;
	CREATE TABLE totals (k INT, price DECIMAL(40, 4)); CREATE TABLE asked (n INT);
	CREATE TRIGGER totals AFTER INSERT ON asked FOR EACH ROW INSERT INTO totals SELECT k, SUM(price) FROM r WHERE id > 5 GROUP BY k;
	SET time_zone = 'America/New_York'`

func TestSpillingChangesNoAnswer(t *testing.T) {
	t.Parallel()
	server, client := sqltest.Fresh(t, cqsql.Config{})
	client.Exec(strings.Join(runaway.Setup[:2], ";"))
	client.Exec(spilledReadings)
	for _, query := range []string{
		"SELECT *, UNIX_TIMESTAMP(ts) FROM r ORDER BY ts DESC",
		"SELECT id FROM r ORDER BY name, price DESC",
		"SELECT id FROM r ORDER BY state, doc, took, k LIMIT 3, 19000",
		"SELECT DISTINCT name, k FROM r ORDER BY k DESC, name",
		"SELECT name, raw FROM r UNION SELECT UPPER(name), raw FROM r",
		"SELECT k, COUNT(*), SUM(price), MAX(name), LAST(v, ts) FROM r GROUP BY k",
		"SELECT UNIX_TIMESTAMP(MAX(ts)), COUNT(*), SUM(price), MAX(name) FROM r WHERE ts > '2024-11-03 01:20:00' GROUP BY ts",
		"SELECT name, GROUP_CONCAT(id), COUNT(DISTINCT y), JSON_ARRAYAGG(doc) IS NULL FROM r GROUP BY name, k ORDER BY 2",
		"SELECT n FROM numbers WHERE n < 9 AND n IN (SELECT COUNT(*) FROM r WHERE v > -0.9 GROUP BY k HAVING MIN(id) < 99)",
		"SELECT n, (SELECT SUM(price) FROM r GROUP BY k ORDER BY 1 DESC LIMIT 1) FROM numbers WHERE n < 3",
		"INSERT INTO asked VALUES (7); SELECT k, MIN(price), MAX(price) FROM totals WHERE k < 100 GROUP BY k",
		"SELECT n, (SELECT SUM(id * c) FROM (SELECT MIN(id) AS id, COUNT(*) AS c FROM r WHERE id > o.n GROUP BY raw) g) FROM numbers o WHERE n < 3",
	} {
		client.Exec("SET GLOBAL query_memory_limit = 1 << 30, GLOBAL temp_limit = 1")
		answer := func() []string {
			if strings.Contains(query, "ORDER BY") {
				return client.Rows(query)
			}
			return slices.Sorted(slices.Values(client.Rows(query)))
		}
		want := answer()
		client.Exec("SET GLOBAL query_memory_limit = 6 << 20")
		_, err := client.Try(query)
		assert.ErrorContains(t, err, "--temp-limit", "it spills: %s", query)
		client.Exec("SET GLOBAL temp_limit = 1 << 30")
		require.Equal(t, want, answer(), query)
	}
	require.Less(t, server.MemoryHeld(), int64(1<<10))
}
