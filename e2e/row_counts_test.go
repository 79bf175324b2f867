package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func TestRowCountsAreTrueAndPaidForOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir)
	s.root("").Exec(`CREATE DATABASE test; USE test; CREATE TABLE big (i INT PRIMARY KEY, pad TEXT); CREATE TABLE small (i INT);
		INSERT INTO big WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 172)
		SELECT a.i * 1000 + b.i, REPEAT('x', a.i) FROM s a, s b; INSERT INTO small VALUES (1), (1)`)
	require.NoError(t, s.Stop()) // the planner's estimate is exact only until a restart
	s = serve(t, dir)
	c := s.root("test")

	// The second row is how many rows the first has read.
	paying := func(item, condition string) []string {
		return c.Rows("SELECT CONCAT(MAX(" + item + ")) FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'test'" + condition +
			" UNION ALL SELECT CONCAT(ROWS_READ) FROM sys.SQL_QUERIES WHERE CONNECTION_ID = CONNECTION_ID()")
	}
	require.Equal(t, []string{"small", "0"}, paying("TABLE_NAME", ""))
	require.Equal(t, []string{"2", "2"}, paying("TABLE_ROWS", " AND TABLE_NAME LIKE 's%'"))
	require.Equal(t, []string{"29929", "29929"}, paying("TABLE_ROWS", ""))
	require.Equal(t, []string{"29929", "0"}, paying("TABLE_ROWS", ""))

	status := func() string { return c.Row("SHOW TABLE STATUS LIKE 'big'") }
	c.Exec("DELETE FROM big WHERE i < 1000")
	require.Contains(t, status(), "| Dynamic | 29756 |")
	other := s.root("test")
	other.Exec("BEGIN; INSERT INTO big VALUES (-1, '')")
	require.Contains(t, status(), "| Dynamic | 29756 |")
	other.Exec("COMMIT")
	require.Contains(t, status(), "| Dynamic | 29757 |")
	c.Exec("TRUNCATE big")
	require.Contains(t, status(), "| Dynamic | 0 |")
}

func TestEveryTableOfInformationSchemaCanBeRead(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec(contents(t, everyKind))
	names := c.Rows("SHOW TABLES FROM information_schema")
	require.Subset(t, names, []string{"COLUMNS", "EVENTS", "PROCESSLIST"})
	for _, name := range names {
		c.Rows("SELECT * FROM information_schema.`" + name + "`")
	}
	require.Equal(t, "Threads_connected | 1", c.Row("SHOW GLOBAL STATUS LIKE 'threads_conn%'"))
	c.Exec("CREATE USER nobody")
	nobody := sqltest.Dial(t, s.Address, "nobody", "", "")
	require.Equal(t, []string{"information_schema", "sys", "GRANT USAGE ON *.* TO `nobody`@`%`"}, nobody.Rows("SHOW DATABASES; SHOW GRANTS"))
	nobody.Fails(1044, "SHOW GRANTS FOR root")
	require.Equal(t, "SYSTEM VIEW", c.Row("SELECT TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'sys' AND TABLE_NAME = 'sql_queries'"))
}
