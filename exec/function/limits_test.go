package function_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func TestResultsAreBoundedByThePacket(t *testing.T) {
	t.Parallel()
	_, client := sqltest.Fresh(t, cqsql.Config{MaxPacket: 1 << 20})
	client.Exec("SET @half = REPEAT('a', 600000), group_concat_max_len = 1000000000")
	for _, call := range []string{
		"REPEAT('abc', 2e9)", "LPAD('a', 2e9, 'xy')", "RPAD('a', 9223372036854775807, 'é')", "SPACE(1e18)",
		"CONCAT(@half, @half)", "CONCAT_WS(@half, 1, 2, 3)", "REPLACE(@half, 'a', @half)", "INSERT(@half, 1, 0, @half)",
		"EXPORT_SET(-1, @half, 'b')", "MAKE_SET(3, @half, @half)", "HEX(@half)", "TO_BASE64(REPEAT('a', 1e6))", `QUOTE(REPEAT('\\', 6e5))`,
		"UNCOMPRESS(x'FFFFFF0F00')", "CAST('a' AS BINARY(2000000000))", "REGEXP_REPLACE(@half, 'a', @half)", "DATE_FORMAT(NOW(), REPEAT('%W', 3e5))",
		"JSON_ARRAY(@half, @half)", "JSON_EXTRACT(JSON_ARRAY(@half), '$', '$')", "JSON_PRETTY(CONCAT(REPEAT('[', 90), REPEAT('1,', 1e4), 1, REPEAT(']', 90)))",
		"(SELECT GROUP_CONCAT(@half) FROM (SELECT 1 UNION SELECT 2) two)",
	} {
		require.Contains(t, client.Fails(1301, "SELECT LENGTH("+call+")"), "max_allowed_packet (1048576)", call)
	}
	require.Equal(t, "1048576", client.Row("SELECT LENGTH(REPEAT('a', 1048576))"))
}

func TestWhatIsHeldCountsAgainstTheQuery(t *testing.T) {
	t.Parallel()
	_, client := sqltest.Fresh(t, cqsql.Config{QueryMemoryLimit: 4 << 20})
	client.Exec(`SET group_concat_max_len = 1000000000; CREATE TABLE n (i INT PRIMARY KEY);
		INSERT INTO n WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 500) SELECT i FROM r`)
	for _, aggregate := range []string{"GROUP_CONCAT(%s)", "JSON_ARRAYAGG(%s)", "JSON_OBJECTAGG(%s, 1)"} {
		item := fmt.Sprintf(aggregate, "a.i * 1000 + b.i")
		require.Contains(t, client.Fails(3170, "SELECT "+item+" FROM n a, n b"), "query_memory_limit", item)
		// A group's memory is free for the next.
		require.Equal(t, "500", client.Row("SELECT COUNT((SELECT "+item+" FROM n b WHERE b.i <> a.i)) FROM n a"), item)
	}
	require.Equal(t, "250000", client.Row("SELECT COUNT(DISTINCT a.i * 1000 + b.i) FROM n a, n b"), "it spills")
	client.Fails(3170, "SELECT 1"+strings.Repeat(", REPEAT('a', 1e6)", 8))
	client.Fails(3170, "SELECT JSON_LENGTH(CONCAT('[', REPEAT('1,', 1e5), '1]'))")
	require.Equal(t, "500000000", client.Row("SELECT SUM(LENGTH(REPEAT('a', 1e6 + i * 0))) FROM n"))
}

func TestWorkThatCannotBeKilledIsRefused(t *testing.T) {
	t.Parallel()
	_, client := sqltest.Fresh(t, cqsql.Config{})
	client.Fails(3700, "SELECT 'a' REGEXP REPEAT('a{1000}', 100)")
	client.Fails(3700, `SELECT 'a' REGEXP REPEAT('\\pL', 1000)`)
	client.Fails(3688, `SELECT 'aa' REGEXP '(a)\\1'`)
	client.Fails(1210, "SELECT JSON_OVERLAPS(CONCAT('[', REPEAT('1,', 1e5), '1]'), CONCAT('[', REPEAT('2,', 1e5), '2]'))")
}

// Each of these would run for hours.
func TestKill(t *testing.T) {
	t.Parallel()
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	victim := sqltest.Dial(t, server.Address, "root", "", "")
	admin.Exec("SELECT GET_LOCK('taken', 0)")
	for _, call := range []string{
		"SLEEP(1e18)", "BENCHMARK(1e18, 1)", "GET_LOCK('taken', -1)",
		"REPEAT('a', 1e7) LIKE CONCAT('%', REPEAT('a', 1e6), 'b')", "LOCATE(CONCAT(REPEAT('a', 1e6), 'b'), REPEAT('a', 1e7))",
		"REPEAT('a', 1e7) REGEXP CONCAT(REPEAT('a{0,1000}', 20), 'b')", "REGEXP_REPLACE(REPEAT('a', 1e6), 'a*b|a', '')",
	} {
		done := victim.Go("SELECT " + call)
		admin.Exec("KILL QUERY ?", awaitRunning(admin, "SELECT "+call))
		require.Equal(t, 1317, sqltest.Number(<-done), call)
	}
	require.Equal(t, "1 | 1", admin.Row("SELECT RELEASE_LOCK('taken'), IS_FREE_LOCK('taken')"))
}

func awaitRunning(admin *sqltest.Client, text string) (queryID string) {
	return admin.Await("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE PHASE = 'EXECUTION' AND ORIGINAL_SQL = ?", text)
}
