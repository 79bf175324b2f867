package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
)

// Rows of many layouts gather in one table, which MySQL changes in the same ways.
func TestAltersAmongWritesAgreeWithMySQL(t *testing.T) {
	t.Parallel()
	ladders := [][]string{
		{"TINYINT DEFAULT -3", "SMALLINT", "INT", "BIGINT"}, {"TINYINT UNSIGNED NOT NULL", "MEDIUMINT NOT NULL", "BIGINT", "DOUBLE"},
		{"DECIMAL(5, 2) DEFAULT -1.5", "DECIMAL(18, 2)", "DECIMAL(30, 2)", "DECIMAL(31, 3)"}, {"VARCHAR(4) DEFAULT 'é'", "VARCHAR(40)", "VARCHAR(400)", "VARCHAR(20)"},
		{"ENUM('a', 'b') NOT NULL", "ENUM('a', 'b', 'c')", "ENUM('c', 'b', 'a')", "CHAR(3)"}, {"INT", "VARCHAR(12)", "DECIMAL(9, 1)", "DECIMAL(20, 1)"},
	}
	_, ours := sqltest.Fresh(t, cqsql.Config{})
	theirs := sqltest.Dial(t, realMySQL(t).Address, "root", "", "")
	rng, rung := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for _, client := range []*sqltest.Client{ours, theirs} {
		client.Exec("CREATE DATABASE altered; USE altered; CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT 0)")
	}
	for range 400 {
		c, id := rng.IntN(len(ladders)), rng.IntN(30)
		place := []string{"", " FIRST", " AFTER id"}[rng.IntN(3)]
		var statement string
		switch dice := rng.IntN(10); {
		case rung[c] == 0:
			statement, rung[c] = fmt.Sprintf("ALTER TABLE t ADD c%d %s%s", c, ladders[c][0], place), 1
		case dice < 2 && rung[c] < len(ladders[c]):
			statement, rung[c] = fmt.Sprintf("ALTER TABLE t MODIFY c%d %s%s", c, ladders[c][rung[c]], place), rung[c]+1
		case dice < 2:
			statement, rung[c] = fmt.Sprintf("ALTER TABLE t DROP c%d", c), 0
		case dice == 2 && id < 5:
			statement = fmt.Sprintf("ALTER TABLE t ADD INDEX (c%d, n)", c)
		case dice < 7:
			statement = fmt.Sprintf("INSERT IGNORE INTO t (id, c%d) VALUES (%d, %d) ON DUPLICATE KEY UPDATE n = n + 1", c, id, 1+id%2)
		case dice < 9:
			statement = fmt.Sprintf("UPDATE t SET c%d = %d WHERE id BETWEEN %d AND %d", c, 1+id%2, id, id+2)
		default:
			statement = fmt.Sprintf("DELETE FROM t WHERE id = %d", id)
		}
		statement += "; SELECT * FROM t ORDER BY id; CHECK TABLE t"
		require.Equal(t, theirs.Rows(statement), ours.Rows(statement), statement)
	}
}

func TestAlgorithmAndLockAreHonouredOrRefused(t *testing.T) {
	t.Parallel()
	_, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT, d DECIMAL(9, 2), s VARCHAR(9), KEY (s)); INSERT INTO t VALUES (1, 2, 3, 'x')")
	for _, change := range []string{
		"ADD a INT", "ADD b INT NOT NULL DEFAULT 4 FIRST", "ADD at TIMESTAMP DEFAULT CURRENT_TIMESTAMP", "ADD doc JSON DEFAULT (JSON_ARRAY())", "DROP a", "RENAME COLUMN b TO c",
		"ALTER v SET DEFAULT 1", "MODIFY v BIGINT", "MODIFY d DECIMAL(40, 2)", "MODIFY s VARCHAR(500)", "DROP INDEX s",
	} {
		c.Exec("ALTER TABLE t " + change + ", ALGORITHM = INSTANT")
	}
	assert.Equal(t, "4 | 1 | 2 | 3.00 | x | 1 | []", c.Row("SELECT c, id, v, d, s, at > NOW() - INTERVAL 1 HOUR, doc FROM t"))
	for change, cause := range map[string]string{
		"ADD INDEX i (v), ALGORITHM = INSTANT":                      "builds index i",
		"MODIFY v INT, ALGORITHM = INSTANT":                         "converts the values of column v",
		"MODIFY v BIGINT NOT NULL, ALGORITHM = INSTANT":             "looks for NULLs",
		"ADD u CHAR(36) DEFAULT (UUID()), ALGORITHM = INSTANT":      "computes column u",
		"DROP PRIMARY KEY, LOCK = NONE":                             "lose their primary key",
		"ADD CHECK (v > 0), LOCK = NONE":                            "checks the rows",
		"ADD n INT AUTO_INCREMENT, ADD KEY (n), LOCK = NONE":        "numbers the rows",
		"ADD u CHAR(36) DEFAULT (UUID()), ADD KEY (u), LOCK = NONE": "may differ each time",
	} {
		assert.Contains(t, c.Fails(1845, "ALTER TABLE t "+change), cause)
	}
	c.Fails(1845, "CREATE INDEX i ON t (v) ALGORITHM = INSTANT")
	c.Exec("CREATE INDEX i ON t (v) ALGORITHM = INPLACE LOCK = NONE; ALTER TABLE t ADD INDEX j (d), LOCK = EXCLUSIVE; ALTER TABLE t ALGORITHM = COPY, LOCK = SHARED")
	c.Exec("DROP INDEX j ON t LOCK NONE ALGORITHM = INPLACE")
	assert.Equal(t, "test.t | check | status | OK", c.Row("CHECK TABLE t"))
}

func TestATransactionLargerThanMemory(t *testing.T) {
	t.Parallel()
	server, c := sqltest.Fresh(t, cqsql.Config{MemoryLimit: 64 << 20})
	c.Exec(strings.Join(runaway.Setup[:2], ";") + "; CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, filler BLOB); CREATE TABLE counted (n INT)")
	c.Exec("CREATE TRIGGER counted AFTER INSERT ON t FOR EACH ROW INSERT INTO counted VALUES (NEW.id)")
	const fill = "INSERT INTO t SELECT (a.n + 1000 * b.n) * 7919 % 100003 + ?, -(a.n + 1000 * b.n) - ?, REPEAT('x', 3000) FROM numbers a, numbers b WHERE b.n <= 10"
	c.Exec("BEGIN")
	c.Exec(fill, 0, 0)
	c.Exec("SAVEPOINT half")
	c.Exec(fill, 200_000, 200_000)
	c.Fails(1062, "INSERT INTO t VALUES (0, -1500, '')")
	assert.Equal(t, int64(10_000), c.Exec("DELETE FROM t WHERE u % 2 = 0"))
	c.Exec("ROLLBACK TO half; UPDATE t SET filler = 'y' WHERE u % 4 = 0; COMMIT")
	assert.Equal(t, "10000 | 22502500 | 10000", c.Row("SELECT COUNT(*), SUM(LENGTH(filler)), (SELECT COUNT(*) FROM counted) FROM t"))
	assert.Equal(t, "10000", c.Row("SELECT COUNT(*) FROM t@incr('incrementType' = 'APPEND_ONLY')"))
	assert.Equal(t, "test.t | check | status | OK", c.Row("CHECK TABLE t"))
	require.Less(t, server.MemoryHeld(), int64(1<<10))
}

func TestWithheldCapabilitiesKeepTheOlderFormats(t *testing.T) {
	t.Parallel()
	for capability, statement := range map[string]string{
		"INSTANT_ALTER_V1": "ALTER TABLE t ADD n INT DEFAULT 1", "STAGED_CHANGES_V1": "INSERT INTO t (s) VALUES (SPACE(3000000))",
	} {
		withheld := cqsql.Config{DisabledCapabilities: []string{capability}}
		for _, config := range []cqsql.Config{withheld, {}} {
			w := world.New(t, "2024-01-01T00:00:00Z", config)
			w.Exec("CREATE TABLE t (s LONGTEXT); INSERT INTO t VALUES (''); " + statement)
			w.Close()
			if w.Config.DisabledCapabilities = withheld.DisabledCapabilities; config.DisabledCapabilities == nil {
				require.ErrorContains(t, w.Open(), capability)
			} else {
				require.NoError(t, w.Open())
				assert.Equal(t, "test.t | check | status | OK", w.Row("CHECK TABLE t"))
			}
		}
	}
}
