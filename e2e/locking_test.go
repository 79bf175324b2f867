package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// meanwhile repeats work on each client until the function that it returns is called. All have done one round by then.
func meanwhile(t *testing.T, clients []*sqltest.Client, work func(c *sqltest.Client, round int)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var begun, working sync.WaitGroup
	for i, c := range clients {
		begun.Add(1)
		working.Go(func() {
			work(c, i)
			begun.Done()
			for round := i + len(clients); ctx.Err() == nil; round += len(clients) {
				work(c, round)
			}
		})
	}
	begun.Wait()
	return func() {
		cancel()
		working.Wait()
	}
}

func dialMany(t *testing.T, address string, n int) (clients []*sqltest.Client) {
	for range n {
		clients = append(clients, sqltest.Dial(t, address, "root", "", "test"))
	}
	return clients
}

func eachLevel(t *testing.T, test func(t *testing.T, server *sqltest.Server, c *sqltest.Client)) {
	t.Parallel()
	for _, level := range []string{"REPEATABLE READ", "READ COMMITTED"} {
		t.Run(level, func(t *testing.T) {
			server, c := sqltest.Fresh(t, cqsql.Config{})
			c.Exec("SET SESSION TRANSACTION ISOLATION LEVEL " + level)
			test(t, server, c)
		})
	}
}

func TestLockingUpdateReadsABusyTableOnce(t *testing.T) {
	eachLevel(t, func(t *testing.T, server *sqltest.Server, c *sqltest.Client) {
		c.Exec(`CREATE TABLE t (id INT PRIMARY KEY, n INT, other INT);
			INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 39) SELECT a.i * 40 + b.i, 0, 0 FROM n a, n b`)
		defer meanwhile(t, dialMany(t, server.Address, 1), func(c *sqltest.Client, round int) {
			_, err := c.Try(fmt.Sprintf("INSERT INTO t VALUES (%d, 0, 0); UPDATE t SET other = other + 1 WHERE id IN (%d, 1599); DELETE FROM t WHERE id = %d",
				20000+round, 19999+round, 19995+round))
			assert.True(t, err == nil || sqltest.Number(err) == 1213, err)
		})()
		c.Exec("SET transaction_priority = HIGH, @visits = 0")
		changed := c.Exec("UPDATE t SET n = n + 1 + 0 * (@visits := @visits + 1)")
		require.Equal(t, fmt.Sprint(changed, " | 1600"), c.Row("SELECT @visits, COUNT(*) FROM t WHERE id < 10000 AND n = 1"))
	})
}

func TestLockingLoadSharesACounterWithOthers(t *testing.T) {
	eachLevel(t, func(t *testing.T, server *sqltest.Server, c *sqltest.Client) {
		c.Exec(`CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE counter (id INT PRIMARY KEY, kind INT, n INT); INSERT INTO counter VALUES (1, 1, 0), (2, 2, 0);
			CREATE TRIGGER counts AFTER INSERT ON t FOR EACH ROW BEGIN UPDATE counter SET n = n + 1 WHERE id = 1; UPDATE counter SET n = n + 1 WHERE kind = 2; END`)
		path := filepath.Join(t.TempDir(), "ids")
		require.NoError(t, os.WriteFile(path, []byte("1\n2\n3\n"), 0o600))
		other := sqltest.Dial(t, server.Address, "root", "", "test")
		other.Exec("BEGIN; UPDATE counter SET n = n + 10")
		loaded := c.Go("LOAD DATA LOCAL INFILE '" + path + "' INTO TABLE t")
		other.Await("SELECT 1 FROM sys.TRANSACTIONS WHERE STATE = 'WAITING'")
		other.Exec("COMMIT")
		require.NoError(t, <-loaded)
		require.Equal(t, []string{"13", "13"}, c.Rows("SELECT n FROM counter"))
	})
}

// Each transaction counts a group by one of several paths, and adds to it only if it is not full. A phantom would overfill one.
func TestLockingKeepsGroupsFromOverfilling(t *testing.T) {
	t.Parallel()
	const groups, room, workers, rounds = 6, 3, 4, 60
	server, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec("CREATE TABLE seat (g INT, id INT, indexed INT, plain INT, PRIMARY KEY (g, id), KEY (indexed))")
	var working sync.WaitGroup
	for w, c := range dialMany(t, server.Address, workers) {
		working.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(w)))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			for round := range rounds {
				g, id := random.IntN(groups), round*workers+w
				where := fmt.Sprintf(" FROM seat WHERE %s = %d", pick("g", "indexed", "plain"), g)
				taken, err := c.Try(pick(
					"BEGIN; SELECT id"+where+pick(" FOR UPDATE", " FOR SHARE", " ORDER BY id DESC LIMIT 9 FOR UPDATE", " LIMIT 9 FOR SHARE"),
					"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN; SELECT id"+where))
				assert.LessOrEqual(t, len(taken), room)
				change := pick(fmt.Sprintf("INSERT INTO seat VALUES (%d, %d, %[1]d, %[1]d)", g, id),
					fmt.Sprintf("UPDATE seat SET g = %d, indexed = %[1]d, plain = %[1]d WHERE g = %d LIMIT 1", g, (g+1)%groups))
				if len(taken) >= room {
					change = "DELETE" + where + " LIMIT 1"
				}
				if err == nil {
					_, err = c.Try(change + "; COMMIT")
				}
				assert.True(t, err == nil || sqltest.Number(err) == 1213, err)
			}
		})
	}
	working.Wait()
	require.Equal(t, "1 | 1", c.Row(fmt.Sprintf("SELECT MAX(n) <= %d, SUM(n) > %d FROM (SELECT COUNT(*) n FROM seat GROUP BY g) counts", room, groups)))
	require.Contains(t, c.Row("CHECK TABLE seat"), "OK")
}

func TestLockingLetsAutocommitClientsNumberRowsInTurn(t *testing.T) {
	t.Parallel()
	server, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec("CREATE TABLE invoice (no INT PRIMARY KEY); CREATE TABLE tag (name INT, KEY (name))")
	var working sync.WaitGroup
	for _, c := range dialMany(t, server.Address, 4) {
		working.Go(func() {
			for round := range 25 {
				_, err := c.Try(fmt.Sprintf(`INSERT INTO invoice SELECT COALESCE(MAX(no), 0) + 1 FROM invoice;
					INSERT INTO tag SELECT %d FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM tag WHERE name = %[1]d)`, round))
				assert.NoError(t, err)
			}
		})
	}
	working.Wait()
	require.Equal(t, "100 | 100 | 25", c.Row("SELECT COUNT(*), MAX(no), (SELECT COUNT(*) FROM tag) FROM invoice"))
}

func TestLockingMakesADefaultDumpConsistent(t *testing.T) {
	t.Parallel()
	server, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec("CREATE TABLE a (id INT PRIMARY KEY, n INT); CREATE TABLE b LIKE a; INSERT INTO a VALUES (1, 0), (2, 0); INSERT INTO b SELECT * FROM a")
	cli(t, "mysqldump", server.Address) // skips before the transfers begin
	defer meanwhile(t, dialMany(t, server.Address, 2), func(c *sqltest.Client, round int) {
		_, err := c.Try(fmt.Sprintf("BEGIN; UPDATE %c SET n = n - 1 WHERE id = %d; UPDATE %c SET n = n + 1 WHERE id = %[2]d; COMMIT", "ab"[round%2], round%2+1, "ba"[round%2]))
		assert.True(t, err == nil || sqltest.Number(err) == 1213, err)
	})()
	for _, flag := range []string{"--opt", "--opt", "--lock-all-tables", "--lock-all-tables"} {
		rows := regexp.MustCompile(`\(\d,(-?\d+)\)`).FindAllStringSubmatch(printed(t, cli(t, "mysqldump", server.Address, "--set-gtid-purged=OFF", flag, "test")), -1)
		require.Len(t, rows, 4)
		for id := range 2 {
			require.Equal(t, "0", c.Row("SELECT "+rows[id][1]+" + "+rows[id+2][1]), flag)
		}
	}
}

func TestClusterGivesEachInsertOneBlockOfKeys(t *testing.T) {
	t.Parallel()
	const rows, rounds = 25, 20
	_, clients := threeNodes(t)
	clients[0].Exec("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, mark INT)")
	var working sync.WaitGroup
	for i, c := range clients {
		working.Go(func() {
			for round := range rounds {
				mark := strconv.Itoa(i*rounds + round)
				value := []string{mark, mark + " + 0"}[round%2] // by either path
				result, err := c.ExecContext(t.Context(), "INSERT INTO t (mark) VALUES ("+value+")"+strings.Repeat(", ("+value+")", rows-1))
				if assert.NoError(t, err) {
					first, _ := result.LastInsertId()
					found, _ := c.Try(fmt.Sprintf("SELECT COUNT(*) FROM t WHERE id >= %d AND id < %d AND mark = %s", first, first+rows, mark))
					assert.Equal(t, []string{strconv.Itoa(rows)}, found)
				}
			}
		})
	}
	working.Wait()
	for round := range 30 {
		last := clients[round%3].Row("INSERT INTO t () VALUES (); SELECT LAST_INSERT_ID()")
		clients[(round+1)%3].Exec("INSERT INTO t (id) VALUES (" + last + " + 1)")
		require.Equal(t, "2", clients[round%3].Row("INSERT INTO t () VALUES (); SELECT LAST_INSERT_ID() - "+last))
	}
}

func TestClusterLocksAcrossNodes(t *testing.T) {
	t.Parallel()
	nodes, clients := threeNodes(t)
	a, b, c := clients[0], clients[1], clients[2]
	a.Exec("CREATE TABLE t (id INT PRIMARY KEY, k INT, KEY (k))")
	for _, step := range [][3]string{
		{"BEGIN; SELECT * FROM t WHERE k > 0 FOR UPDATE", "INSERT INTO t VALUES (1, 1)", "COMMIT"},
		{"LOCK TABLES t WRITE", "SELECT * FROM t", "UNLOCK TABLES"},
		{"FLUSH TABLES WITH READ LOCK", "DELETE FROM t", "UNLOCK TABLES"},
	} {
		b.Exec(step[0])
		waiting := c.Go(step[1])
		a.Await("SELECT 1 FROM sys.LOCKS WHERE NOT GRANTED")
		b.Exec(step[2])
		require.NoError(t, <-waiting)
	}
	b.Exec("LOCK TABLES t READ")
	nodes[0].Kill()
	c.Exec("INSERT INTO t VALUES (2, 2)")
	require.Eventually(t, func() bool { _, err := b.Try("SELECT * FROM t"); return sqltest.Number(err) == 1317 }, sqltest.Patience, sqltest.Patience/1000)
	require.Equal(t, "2", b.Row("UNLOCK TABLES; SELECT id FROM t"))
}
