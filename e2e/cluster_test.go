package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// join starts a node of the cluster in a database.
func join(t *testing.T, url, name string, flags ...string) server {
	t.Helper()
	return launch(t, command(t, append([]string{"--store", url, "--node-name", name, "--time-zone", "UTC"}, flags...)...))
}

// threeNodes returns nodes named a, b and c, of which a leads, and a client of each in a database named test.
func threeNodes(t *testing.T, flags ...string) (nodes [3]server, clients [3]*sqltest.Client) {
	t.Helper()
	url := pgtest.Database(t)
	for i := range nodes {
		nodes[i] = join(t, url, "abc"[i:i+1], flags...)
		clients[i] = nodes[i].root("")
		clients[i].Exec("CREATE DATABASE IF NOT EXISTS test; USE test")
	}
	return nodes, clients
}

func TestNodesThatStartTogetherAreOneDatabase(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	var nodes [3]server
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() { nodes[i] = join(t, url, fmt.Sprint("n", i)) })
	}
	starting.Wait()
	a, b, c := nodes[0].root(""), nodes[1].root(""), nodes[2].root("")
	require.Equal(t, "3 | 1 | 3", c.Row("SELECT COUNT(*), SUM(ROLE = 'LEADER'), SUM(STATE = 'ALIVE') FROM sys.NODES"))
	require.Equal(t, "n1 | "+nodes[1].Address, b.Row("SELECT NAME, SQL_ADDRESS FROM sys.NODES WHERE NODE_ID = @@node_id"))

	a.Exec("CREATE DATABASE test; CREATE TABLE test.t (id INT AUTO_INCREMENT PRIMARY KEY, n INT); CREATE USER ann IDENTIFIED BY 'secret'")
	ann := sqltest.Dial(t, nodes[2].Address, "ann", "secret", "")
	for round := range 20 {
		b.Exec(fmt.Sprintf("ALTER TABLE test.t ADD c%d INT; GRANT INSERT ON test.t TO ann", round))
		ann.Exec(fmt.Sprintf("INSERT INTO test.t (c%d) VALUES (1)", round))
		a.Exec("REVOKE INSERT ON test.t FROM ann; INSERT INTO test.t (n) VALUES (1)")
		require.Error(t, <-ann.Go("INSERT INTO test.t (n) VALUES (1)"))
		require.Equal(t, fmt.Sprint(2*round+2), b.Row("SELECT COUNT(*) FROM test.t"))
	}

	require.Equal(t, "1", a.Row("SELECT GET_LOCK('migration', 0)"))
	require.Equal(t, "0 | "+a.Row("SELECT CONNECTION_ID()"), b.Row("SELECT GET_LOCK('migration', 0), IS_USED_LOCK('migration')"))
	a.Hangup()
	require.Equal(t, "1", b.Row("SELECT GET_LOCK('migration', 60)"))
}

func TestKillGoesToTheOwnerAlone(t *testing.T) {
	t.Parallel()
	nodes, clients := threeNodes(t, "--log-level", "debug")
	bystander, owner, admin, victim := nodes[0], nodes[1], clients[2], clients[1]
	admin.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0); CREATE USER ann")
	const slow = "SELECT SLEEP(1000)"
	connection := victim.Row("SELECT CONNECTION_ID()")

	answer := victim.Go(slow)
	id := awaitQuery(admin, slow)
	sqltest.Dial(t, nodes[2].Address, "ann", "", "").Fails(1095, "KILL QUERY ?", id)
	require.EqualValues(t, 1, admin.Exec("KILL QUERY ?", id))
	requireInterrupted(t, answer)
	require.Zero(t, admin.Exec("KILL QUERY ?", id))

	answer = victim.Go(slow)
	require.Equal(t, http.StatusOK, statusOf(t, http.MethodDelete, nodes[2].HTTPAddress+"/management/v1/sql/queries/"+awaitQuery(admin, slow)))
	requireInterrupted(t, answer)

	answer = victim.Go(slow)
	admin.Await("SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO = ? AND ID = ?", slow, connection)
	admin.Exec("KILL QUERY " + connection)
	requireInterrupted(t, answer)

	victim.Exec("BEGIN; UPDATE t SET n = 1")
	waiting := nodes[2].root("test").Go("UPDATE t SET n = n + 5")
	admin.Await("SELECT 1 FROM sys.TRANSACTIONS WHERE STATE = 'WAITING'")
	require.EqualValues(t, 1, admin.Exec("KILL TRANSACTION ?", admin.Row("SELECT BLOCKED_BY_TX_ID FROM sys.LOCKS WHERE NOT GRANTED")))
	require.NoError(t, <-waiting)
	victim.Fails(1317, "COMMIT")

	job := victim.Row("SUBMIT JOB UPDATE t SET n = SLEEP(1000)")
	admin.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE ID = ? AND STATUS = 'EXECUTING'", job)
	require.EqualValues(t, 1, admin.Exec("KILL COMPUTE ?", job))
	require.Equal(t, "CANCELED | 5", admin.Row("SELECT STATUS, n FROM sys.COMPUTE_JOBS j, t WHERE j.ID = ?", job))

	admin.Exec("KILL " + connection)
	admin.Fails(1094, "KILL "+connection)
	assert.Equal(t, 9, strings.Count(owner.Log(), `"method":"kill`))
	assert.NotContains(t, bystander.Log(), `"method":"kill`)
}

// balance serves on loopback, and passes the first connection to one address and all later ones to another.
func balance(t *testing.T, first, later string) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	pipe := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}
	go func() {
		for target := first; ; target = later {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if node, err := new(net.Dialer).DialContext(context.Background(), "tcp", target); err == nil {
				go pipe(node, client)
				go pipe(client, node)
			}
		}
	}()
	return listener.Addr().String()
}

func TestJDBCCancelsThroughAnotherNode(t *testing.T) {
	t.Parallel()
	java := javaProgram(t, "Cancel.java")
	nodes, clients := threeNodes(t, "--log-level", "debug")
	output := cancellingOn(t, clients[0], java(balance(t, nodes[1].Address, nodes[2].Address), endless), byLine)
	require.Equal(t, "1317 70100\n1317 70100\nalive\n", output)
	assert.Contains(t, nodes[1].Log(), `"method":"kill`)
	assert.NotContains(t, nodes[0].Log(), `"method":"kill`)
}

func TestASilentNodeIsNamedAndThenReleased(t *testing.T) {
	t.Parallel()
	nodes, clients := threeNodes(t)
	admin, frozen := clients[1], clients[2]
	admin.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)")
	id, job := frozen.Row("SELECT @@node_id"), frozen.Row("SUBMIT JOB CREATE TABLE made AS SELECT SLEEP(1000) AS n")
	frozen.Exec("CREATE TEMPORARY TABLE mine (n INT); INSERT INTO mine VALUES (7); BEGIN; UPDATE t SET n = 1")
	named := nodes[2].root("")
	named.Exec("DO GET_LOCK('name', 0)")
	admin.Fails(1210, "DROP NODE ?", id)

	require.NoError(t, nodes[2].Signal(syscall.SIGSTOP))
	admin.Rows("SELECT * FROM sys.SQL_QUERIES")
	require.Equal(t, "Warning | 1429 | The result may be incomplete: no answer from node c ("+id+")", admin.Row("SHOW WARNINGS"))
	admin.Exec("UPDATE t SET n = n + 5; MAINTAIN TABLE t CLEANUP")
	require.Equal(t, []string{"1", "DEAD", "FAILED"},
		admin.Rows("SELECT GET_LOCK('name', 60); SELECT STATE FROM sys.NODES WHERE NAME = 'c'; SELECT STATUS FROM sys.COMPUTE_JOBS WHERE ID = '"+job+"'"))

	require.NoError(t, nodes[2].Signal(syscall.SIGCONT))
	frozen.Fails(1213, "COMMIT")
	admin.Await("SELECT 1 FROM sys.NODES WHERE NAME = 'c' AND STATE = 'ALIVE'")
	require.Equal(t, "12", frozen.Row("UPDATE t SET n = n + (SELECT n FROM mine); SELECT n FROM t"))
	admin.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE ID = ? AND STATUS = 'FAILED' AND FINISH_TIME IS NOT NULL", job)
	require.Error(t, <-named.Go("DO SLEEP(1000)"), "the holder of a lost named lock is disconnected")

	require.NoError(t, nodes[2].Stop())
	require.Equal(t, "STOPPED", admin.Row("SELECT STATE FROM sys.NODES WHERE NAME = 'c'"))
	admin.Exec("CREATE USER ann")
	sqltest.Dial(t, nodes[0].Address, "ann", "", "").Fails(1227, "DROP NODE ?", id)
	admin.Exec("DROP NODE ?", id)
	admin.Fails(1305, "DROP NODE ?", id)
	require.Equal(t, []string{"a", "b"}, admin.Rows("SELECT NAME FROM sys.NODES"))
}

func TestRunawaysThatUseUpTheConnectionsCanBeFoundAndKilled(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	node := join(t, url+"&pool_max_conns=2", "a", "--lease", "1s")
	admin := node.root("")
	admin.Exec("CREATE DATABASE test; USE test; CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
	var answers []<-chan error
	run := func(text string, count int) {
		for range count {
			answers = append(answers, node.root("test").Go(text))
		}
		admin.Await("SELECT 1 FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL = ? AND PHASE = 'EXECUTION' HAVING COUNT(*) = ?", text, count)
	}
	run("UPDATE t SET n = SLEEP(1000)", 2)
	require.Equal(t, "1", admin.Row("SELECT n FROM t"), "writers leave room for readers")
	run("SELECT SLEEP(1000)", 8)
	require.Contains(t, admin.Fails(1637, "SELECT n FROM t"), "pool_max_conns")
	for _, id := range admin.Rows("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE CONNECTION_ID <> CONNECTION_ID()") {
		admin.Exec("KILL QUERY ?", id)
	}
	for _, answer := range answers {
		requireInterrupted(t, answer)
	}
	require.Equal(t, "1", admin.Row("SELECT n FROM t"))
}

func TestLosingPostgreSQLRollsATransactionBack(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Private(t)
	c := join(t, postgres.URL("postgres"), "a").root("")
	c.Exec("CREATE DATABASE test; USE test; CREATE TABLE t (n INT); BEGIN; SELECT * FROM t; INSERT INTO t VALUES (1)")
	postgres.Crash()
	require.NoError(t, postgres.Start(t.Context()))
	c.Fails(1030, "SELECT * FROM t")
	require.Equal(t, "0", c.Row("BEGIN; SELECT COUNT(*) FROM t"))
}

func TestADisplacedNodeSaysSo(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	old := join(t, url, "a", "--lease", "1s")
	join(t, url, "a").root("").Exec("CREATE DATABASE test")
	require.Eventually(t, func() bool {
		return statusOf(t, http.MethodGet, old.HTTPAddress+"/health") == http.StatusServiceUnavailable
	}, sqltest.Patience, 10*time.Millisecond)
	require.Contains(t, old.root("").Fails(1030, "CREATE DATABASE other"), "give each node its own --node-name")
}

func statusOf(t *testing.T, method, url string) int {
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+url, nil)
	require.NoError(t, err)
	request.SetBasicAuth("root", "")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestANodeAnswersNoCallerWithoutTheKey(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	join(t, url, "a")
	var address string
	require.NoError(t, pgtest.Connect(t, url).QueryRow(t.Context(),
		`SELECT convert_from(substr(v, 2), 'UTF8')::json->>'peerAddress' FROM cqsql.kv WHERE substr(k, 1, 3) = 'nrm'`).Scan(&address))
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
	conn, err := dialer.DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.Read(make([]byte, 1))
	require.ErrorContains(t, err, "certificate required")
}

func TestRollingUpgrade(t *testing.T) {
	t.Parallel()
	const monthly = "CREATE CQ monthly BEGIN SELECT SUM(v) AS v INTO monthly FROM t GROUP BY time(1mo) END"
	url, old := pgtest.Database(t), []string{"--disable-capability", "CQ_CALENDAR_DURATION_V1"}
	nodes := []server{join(t, url, "a", old...), join(t, url, "b", old...)}
	nodes[0].root("").Exec(`CREATE DATABASE test; USE test; CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, v INT);
		CREATE CQ daily BEGIN SELECT SUM(v) AS v INTO daily FROM t GROUP BY time(1d) END;
		CREATE CQ once LATE DATA IGNORE BEGIN SELECT SUM(v) AS v INTO once FROM t GROUP BY time(1d) END`)
	for i, name := range []string{"a", "b"} {
		require.Regexp(t, `CQ_CALENDAR_DURATION_V1, which these nodes lack: `+name+` \(`, nodes[0].root("test").Fails(1210, monthly))
		require.NoError(t, nodes[i].Stop())
		nodes[1-i].root("test").Fails(1210, monthly) // it is still registered
		nodes[i] = join(t, url, name)
	}

	admin, blocker := nodes[0].root("test"), nodes[1].root("test")
	admin.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'daily' AND FORMAT_VERSION = 3")
	admin.Exec("DROP CQ daily") // or no node without the capability could join

	// The CREATE has made its first check when it comes to wait for its target.
	job := blocker.Row("SUBMIT JOB CREATE TABLE made AS SELECT SLEEP(1000) AS n")
	admin.Await("SELECT 1 FROM sys.SQL_QUERIES WHERE JOB_ID = ? AND PHASE = 'EXECUTION' AND TX_ID IN (SELECT TX_ID FROM sys.LOCKS WHERE MODE = 'X')", job)
	creating := nodes[1].root("test").Go(strings.Replace(monthly, "INTO monthly", "INTO made", 1))
	admin.Await("SELECT 1 FROM sys.TRANSACTIONS WHERE STATE = 'WAITING'")
	late := join(t, url, "late", old...)
	admin.Exec("KILL COMPUTE ?", job)
	require.ErrorContains(t, <-creating, "which these nodes lack: late (")

	id := late.root("").Row("SELECT @@node_id")
	require.NoError(t, late.Stop())
	admin.Exec("DROP NODE '" + id + "'; " + monthly)
	require.Equal(t, []string{"monthly | 3", "once | 1"}, admin.Rows("SELECT NAME, FORMAT_VERSION FROM sys.CONTINUOUS_QUERIES"))
	output, err := command(t, slices.Concat([]string{"--store", url, "--listen=127.0.0.1:0", "--http="}, old)...).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "in format 3, which needs capability CQ_CALENDAR_DURATION_V1")
	require.Equal(t, []string{"a", "b"}, admin.Rows("SELECT NAME FROM sys.NODES"))
}

func TestContinuousQueriesAreSpreadAndRuledFromAnywhere(t *testing.T) {
	t.Parallel()
	nodes, clients := threeNodes(t)
	const queries = 40
	clients[0].Exec("CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, v INT); INSERT INTO t VALUES ('2024-01-01', 1)")
	for i := range queries {
		clients[i%3].Exec(fmt.Sprintf("CREATE CQ q%d LATE DATA REPAIR BEGIN SELECT SUM(v + SLEEP(1000 * (v < 0))) AS v INTO q%[1]d FROM t GROUP BY time(1mo) END; REFRESH CQ q%[1]d", i))
	}
	for i, c := range clients {
		c.Exec("UPDATE t SET v = ?", 10+i)
		for query := range queries {
			require.Equal(t, fmt.Sprint(10+i), clients[(i+1)%3].Row(fmt.Sprintf("WAIT FOR CQ q%d; SELECT v FROM q%[1]d", query)))
		}
	}
	change := func(c *sqltest.Client, v int) {
		c.Exec("UPDATE t SET v = ?", v)
		for i := range queries {
			c.Await(fmt.Sprintf("SELECT 1 FROM q%d WHERE v = %d", i, v))
		}
	}
	change(clients[1], 2)
	clients[2].Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_REPAIR' HAVING COUNT(DISTINCT COORDINATOR_NODE_ID) = 3")
	nodes[0].Kill()
	clients[1].Await("SELECT 1 FROM sys.NODES WHERE ROLE = 'LEADER' AND NAME <> 'a'")
	change(clients[2], 3)

	clients[1].Exec("UPDATE t SET v = -1")
	const stuck = "FROM sys.COMPUTE_JOBS WHERE STATUS = 'EXECUTING' AND KIND = 'CQ_REPAIR'"
	elsewhere := clients[1].Await("SELECT SUBJECT " + stuck + " AND COORDINATOR_NODE_ID <> @@node_id")
	clients[1].Exec("DROP CQ " + elsewhere)
	clients[1].Await("SELECT 1 "+stuck+" AND SUBJECT = ? HAVING COUNT(*) = 0", elsewhere)
}
