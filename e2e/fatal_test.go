package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// wideRows is a billion distinct rows of 4 KB.
const wideRows = "SELECT CONCAT(REPEAT('x', 4000), a.n, ' ', b.n, ' ', c.n) AS x FROM numbers a, numbers b, numbers c"

const queryMemory, temp = "query_memory_limit", "temp_limit"

// numbered repeats a format for each level from 1, with that level and the one before.
func numbered(format string, levels int) (text string) {
	for i := range levels {
		text += fmt.Sprintf(format, i+1, i)
	}
	return text
}

// fatalStatements would each take all memory or all the stack, if nothing stopped them.
func fatalStatements() []fatalStatement {
	const depth, packet, large = "max_nesting_depth", "max_allowed_packet", "SET @large = REPEAT('a', 50000000)"
	return []fatalStatement{
		{"sort", "", wideRows + " ORDER BY x", 1114, temp},
		{"sort with a huge limit", "", wideRows + " ORDER BY x LIMIT 1000000000000000000", 1114, temp},
		{"group by", "", "SELECT x, COUNT(*) FROM (" + wideRows + ") s GROUP BY x", 1114, temp},
		{"distinct", "", "SELECT COUNT(*) FROM (SELECT DISTINCT x FROM (" + wideRows + ") s) d", 1114, temp},
		{"intersect", "", "SELECT '' INTERSECT " + wideRows, 1114, temp},
		{"window", "", "SELECT RANK() OVER (ORDER BY x) FROM (" + wideRows + ") s", 1114, temp},
		{"hash join", "", "SELECT COUNT(*) FROM (" + wideRows + ") r LEFT JOIN (" + wideRows + ") s USING (x)", 1114, temp},
		{"in subquery", "", "SELECT '' IN (" + wideRows + ")", 3170, queryMemory},
		{"scalar subquery", "", "SELECT (" + wideRows + ")", 1242, "more than 1 row"},
		{"select into", "", wideRows + " INTO @x", 1172, "more than one row"},
		{"locking read", "", wideRows + " FOR UPDATE", 3170, queryMemory},
		{"group concat", "SET group_concat_max_len = 1000000000000", "SELECT GROUP_CONCAT(x ORDER BY x) FROM (" + wideRows + ") s", 3170, queryMemory},
		{"recursion in breadth", "", "WITH RECURSIVE r (x) AS (SELECT REPEAT('x', 4000) UNION ALL SELECT x FROM r, numbers) SELECT COUNT(*) FROM r", 1114, temp},
		{"recursion in depth", "", "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT COUNT(*) FROM r", 3636, "cte_max_recursion_depth"},
		{"transaction", "CREATE TABLE blobs (x TEXT)", "INSERT INTO blobs " + wideRows, 1197, "max_transaction_size"},
		{"cursor", "CREATE PROCEDURE hoard() BEGIN DECLARE c CURSOR FOR " + wideRows + "; OPEN c; END", "CALL hoard()", 3170, queryMemory},
		{"repeat", "", "SELECT REPEAT('abc', 2e9)", 1301, packet},
		{"lpad", "", "SELECT LPAD('a', 2e9, 'b')", 1301, packet},
		{"rpad", "", "SELECT RPAD('a', 2e9, 'b')", 1301, packet},
		{"space", "", "SELECT SPACE(2e9)", 1301, packet},
		{"one value many times", large, "SELECT @large" + strings.Repeat(", @large", 1000), 3170, queryMemory},
		{"many large values", large, "SELECT 1" + strings.Repeat(", CAST(@large AS BINARY)", 1000), 3170, queryMemory},
		{"many variables", large, "SET @v0 = @large" + numbered(", @v%d = CONCAT(@large, %d)", 20), 3170, queryMemory},
		{"json", "", "SELECT CAST(CONCAT('[', REPEAT('{},', 20000000), '1]') AS JSON)", 3170, queryMemory},
		{"json table", "", "SELECT * FROM JSON_TABLE(CONCAT('[', REPEAT('{},', 20000000), '1]'), '$[*]' COLUMNS (a INT PATH '$.a')) j", 3170, queryMemory},
		{"long list", "", "SELECT 1 IN (1" + strings.Repeat(",1", 25_000_000) + ")", 3170, queryMemory},
		{"sums", "", "SELECT 1" + strings.Repeat("+1", 2_000_000), 1436, depth},
		{"negations", "", "SELECT " + strings.Repeat("NOT ", 2_000_000) + "1", 1436, depth},
		{"parentheses", "", "SELECT " + strings.Repeat("(", 2_000_000) + "1" + strings.Repeat(")", 2_000_000), 1436, depth},
		{"subqueries", "", strings.Repeat("SELECT (", 250) + "SELECT 1" + strings.Repeat(")", 250), 1436, depth},
		{"ctes that double", "", "WITH c0 AS (SELECT 1 AS n)" + numbered(", c%d AS (SELECT a.n FROM c%[2]d a, c%[2]d b)", 40) + " SELECT * FROM c40", 3170, queryMemory},
		{
			"triggers that double",
			"CREATE TABLE g0 (n INT)" + numbered(`; CREATE TABLE g%d (x TEXT); CREATE TRIGGER t%[1]d AFTER INSERT ON g%[2]d FOR EACH ROW
				BEGIN INSERT INTO g%[1]d VALUES (SPACE(60000)); INSERT INTO g%[1]d VALUES (SPACE(60000)); END`, 30),
			"INSERT INTO g0 VALUES (1)", 1197, "max_transaction_size",
		},
		{
			"view of itself", "CREATE VIEW v AS SELECT 1 AS n; CREATE VIEW w AS SELECT n FROM v; DROP VIEW v; CREATE VIEW x AS SELECT 1 AS n; RENAME TABLE w TO v",
			"SELECT * FROM v", 1462, "view recursion",
		},
		{"procedure that calls itself", "CREATE PROCEDURE again() CALL again()", "CALL again()", 1456, "Recursive limit"},
	}
}

type fatalStatement struct {
	name, setup, sql string
	number           int
	limit            string // that the message names
}

func TestFatalStatements(t *testing.T) {
	t.Parallel()
	const memoryLimit = 2 << 30
	s, admin := fresh(t, "--memory-limit=2GiB", "--temp-limit=400MiB", "--max-transaction-size=512MiB")
	admin.Exec(strings.Join(runaway.Setup[:2], ";"))
	stopBystander := keepWorking(t, admin)
	for _, fatal := range fatalStatements() {
		t.Run(fatal.name, func(t *testing.T) {
			client := sqltest.Dial(t, s.Address, "root", "", "test")
			if fatal.setup != "" {
				client.Exec(fatal.setup)
			}
			require.Contains(t, client.Fails(fatal.number, fatal.sql), fatal.limit)
			require.Equal(t, "1", client.Row("SELECT 1"))
		})
	}
	t.Run("all at once", func(t *testing.T) {
		var answers []<-chan error
		for _, statement := range []string{wideRows + " FOR SHARE", "INSERT INTO blobs " + wideRows} {
			for range 4 {
				answers = append(answers, sqltest.Dial(t, s.Address, "root", "", "test").Go(statement))
			}
		}
		var messages string
		for _, answer := range answers {
			err := <-answer
			require.Contains(t, []int{3170, 1197}, sqltest.Number(err), "%v", err)
			messages += err.Error()
		}
		require.Contains(t, messages, "--memory-limit")
	})
	require.NoError(t, stopBystander())
	require.Less(t, peakMemory(t, s.PID()), memoryLimit)
}

// keepWorking has a client write and read until it is stopped, and then returns its first error.
func keepWorking(t *testing.T, client *sqltest.Client) (stop func() error) {
	client.Exec("CREATE TABLE counter (id INT PRIMARY KEY, n INT); INSERT INTO counter VALUES (1, 0)")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		var err error
		for err == nil && ctx.Err() == nil {
			_, err = client.Try("UPDATE counter SET n = n + 1; SELECT n, SLEEP(0.01) FROM counter ORDER BY n")
		}
		done <- err
	}()
	return func() error {
		cancel()
		return <-done
	}
}

func peakMemory(t *testing.T, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Skipf("this system does not tell a process's peak memory: %v", err)
	}
	kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(t, err)
	t.Logf("peak memory: %d MiB", kibibytes>>10)
	return kibibytes << 10
}

// What is counted must also be given back, or a long statement or session would fail with little in hand.
func TestMemoryIsGivenBack(t *testing.T) {
	t.Parallel()
	server, client := sqltest.Fresh(t, cqsql.Config{QueryMemoryLimit: 2 << 20})
	client.Exec(strings.Join(runaway.Setup[:3], ";"))
	const rows = "SELECT CONCAT(REPEAT('x', 10000), i.n) AS x FROM numbers i WHERE i.n <= 5 + o.v"
	for _, subquery := range []string{
		"SELECT LENGTH(x) FROM (" + rows + " ORDER BY x) s LIMIT 1",
		"SELECT COUNT(*) FROM (" + rows + " GROUP BY x) s",
		"SELECT LENGTH(x) FROM (" + rows + " UNION SELECT '') s LIMIT 1",
		"SELECT RANK() OVER (ORDER BY x) FROM (" + rows + ") s LIMIT 1",
		"'' IN (" + rows + ")",
	} {
		require.Equal(t, "100", client.Row("SELECT COUNT(*) FROM numbers o WHERE n <= 100 AND ("+subquery+") >= 0"), subquery)
	}
	client.Exec(`CREATE PROCEDURE churn() BEGIN
		DECLARE i INT DEFAULT 0; DECLARE x LONGTEXT; DECLARE c CURSOR FOR SELECT REPEAT('x', 100000);
		WHILE i < 100 DO OPEN c; FETCH c INTO x; CLOSE c; SET @x = x, i = i + 1; PREPARE p FROM 'SELECT 1'; END WHILE;
	END`)
	client.Exec("CALL churn(); BEGIN; INSERT INTO sink SELECT a.n FROM numbers a, numbers b WHERE b.n <= 20")
	client.Row("SELECT 1")
	require.Greater(t, server.MemoryHeld(), int64(1<<19))

	client.Exec("ROLLBACK; SET @x = NULL; DEALLOCATE PREPARE p")
	require.Less(t, server.MemoryHeld(), int64(1<<10))
}
