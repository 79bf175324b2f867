package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func repeated(separator, format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, separator)
}

// Large statements take other ways through the planner than small ones.
func TestLargeStatementsAgreeWithMySQL(t *testing.T) {
	t.Parallel()
	_, ours := sqltest.Fresh(t, cqsql.Config{})
	theirs := sqltest.Dial(t, realMySQL(t).Address, "root", "", "")
	for _, client := range []*sqltest.Client{ours, theirs} {
		client.Exec("CREATE DATABASE large COLLATE utf8mb4_0900_bin; USE large")
		client.Exec(strings.Join(runaway.Setup[:2], ";") + `;
			CREATE TABLE t (a INT, b INT, c INT, ci VARCHAR(9) COLLATE utf8mb4_0900_ai_ci, PRIMARY KEY (a, b, c), KEY (ci));
			INSERT INTO t SELECT n % 31, n % 17, n, CONCAT(IF(n % 2, 'k', 'K'), n DIV 2) FROM numbers`)
	}
	const sum = "SELECT COUNT(*), SUM(c) FROM t WHERE "
	odd := repeated(", ", "%d1", 2000)
	for name, statement := range map[string]string{
		"list":                 sum + "a IN (NULL, 1, 99999999999, " + odd + ") AND b BETWEEN 3 AND 9",
		"list in order":        "SELECT n FROM numbers WHERE n IN (991, " + odd + ") ORDER BY n DESC LIMIT 5",
		"list of mixed types":  sum + "a IN ('2', 3.0, 4.5, " + odd + ")",
		"list by collation":    sum + "ci IN (" + repeated(", ", "'k%[1]d1', 'K%[1]d1'", 1000) + ")",
		"list of rows":         sum + "(b, a) IN (" + repeated(", ", "(%[1]d, %[1]d)", 2000) + ")",
		"lists multiplied":     sum + "a IN (" + repeated(", ", "%d", 25) + ") AND b IN (" + repeated(", ", "%d1", 40) + ") AND c IN (" + odd + ")",
		"excluded list":        sum + "a NOT IN (" + odd + ")",
		"alternatives":         sum + repeated(" OR ", "a = %[1]d AND b = %[1]d OR a = 3", 1500),
		"conditions":           sum + repeated(" AND ", "c <> %d1", 1500),
		"alternatives in join": "SELECT COUNT(*), SUM(c) FROM numbers JOIN t ON n < 9 AND (" + repeated(" OR ", "c = n + %d1", 600) + ")",
		"list in join":         "SELECT COUNT(*), SUM(c) FROM numbers JOIN t ON c = n WHERE n IN (" + odd + ")",
		"list in cross join":   "SELECT COUNT(*), SUM(x.n) FROM numbers x, numbers y WHERE y.n < 3 AND x.n IN (" + odd + ")",
		"unions":               repeated(" UNION ALL ", "SELECT %d DIV 3 AS n", 50) + " UNION SELECT 1 UNION ALL " + repeated(" UNION ALL ", "SELECT %d", 50) + " ORDER BY n LIMIT 40",
		"star join":            "SELECT COUNT(*), SUM(d11.n) FROM t" + repeated("", " JOIN numbers d%[1]d ON d%[1]d.n = t.c + %[1]d", 12),
		"outer joins":          "SELECT COUNT(*), SUM(d8.n) FROM t" + repeated("", " LEFT JOIN numbers d%[1]d ON d%[1]d.n - %[1]d = t.c", 9),
		"deep sum":             "SELECT SUM(a" + strings.Repeat(" + b * 2", 100) + ") FROM t GROUP BY a" + strings.Repeat(" + 1", 30) + " ORDER BY 1",
		"writes": "CREATE TABLE copied (id INT AUTO_INCREMENT PRIMARY KEY, n INT, s TEXT); INSERT INTO copied VALUES " + repeated(", ", "(NULL, %d, 'a;b')", 3000) +
			"; SELECT LAST_INSERT_ID(); DELETE FROM copied WHERE id IN (" + odd + "); SELECT COUNT(*), SUM(id * n), MAX(s) FROM copied",
	} {
		require.Equal(t, theirs.Rows(statement), ours.Rows(statement), name)
	}
}

func TestLongListsUseAnIndex(t *testing.T) {
	t.Parallel()
	_, client := sqltest.Fresh(t, cqsql.Config{})
	client.Exec(strings.Join(runaway.Setup[:2], ";"))
	list := " WHERE n IN (" + repeated(", ", "%d", 5000) + ")"
	for _, statement := range []string{"SELECT v FROM numbers" + list, "DELETE FROM numbers" + list, "SELECT 1 FROM (SELECT 1) x, numbers" + list, "SELECT v FROM numbers WHERE " + repeated(" OR ", "n = %d", 5000)} {
		require.Contains(t, strings.Join(client.Rows("EXPLAIN "+statement), "\n"), "by index PRIMARY (n)", "%.40s", statement)
	}
}
