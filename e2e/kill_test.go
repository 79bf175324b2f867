package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// killing is a server with a table t of three rows, a client to kill from, and a victim.
func killing(t *testing.T, config cqsql.Config) (server *sqltest.Server, admin, victim *sqltest.Client) {
	t.Helper()
	t.Parallel()
	server, admin = sqltest.Fresh(t, config)
	admin.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
	return server, admin, sqltest.Dial(t, server.Address, "root", "", "test")
}

// awaitQuery returns the id of the query with that text, once it is executing.
func awaitQuery(admin *sqltest.Client, text string) string {
	return admin.Await("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL = ? AND PHASE = 'EXECUTION'", text)
}

func requireInterrupted(t *testing.T, answer <-chan error) {
	t.Helper()
	err := <-answer
	require.Equal(t, 1317, sqltest.Number(err), "%v", err)
}

const othersWork = `SELECT 'query' FROM sys.SQL_QUERIES WHERE NOT CONNECTION_ID <=> CONNECTION_ID()
	UNION ALL SELECT 'transaction' FROM sys.TRANSACTIONS WHERE NOT CONNECTION_ID <=> CONNECTION_ID() UNION ALL SELECT 'lock' FROM sys.LOCKS`

func TestKillQueryUndoesOnlyItsStatement(t *testing.T) {
	_, admin, victim := killing(t, cqsql.Config{})
	victim.Exec("BEGIN; UPDATE t SET n = 1 WHERE id = 1")
	const slow = "INSERT INTO t SELECT id + 10, IF(id = 3, SLEEP(1000), 0) FROM t"
	answer := victim.Go(slow)
	id := awaitQuery(admin, slow)
	admin.Await("SELECT 1 FROM sys.TRANSACTIONS t JOIN sys.SQL_QUERIES q ON q.TX_ID = t.ID WHERE QUERY_ID = ? AND ROWS_WRITTEN = 3 AND NOT IMPLICIT", id)

	require.EqualValues(t, 1, admin.Exec("KILL QUERY ?", id))
	require.Equal(t, "1", admin.Row("SELECT ROW_COUNT()"))
	require.Empty(t, admin.Rows("SELECT 1 FROM sys.SQL_QUERIES WHERE QUERY_ID = ?", id))
	requireInterrupted(t, answer)
	require.Zero(t, admin.Exec("KILL QUERY '"+id+"'"))
	victim.Exec("COMMIT")
	require.Equal(t, "3 | 1", admin.Row("SELECT COUNT(*), SUM(n) FROM t"))
}

func TestKillWithoutWaiting(t *testing.T) {
	_, admin, victim := killing(t, cqsql.Config{})
	victim.Exec("BEGIN; UPDATE t SET n = 1")
	const slow = "SELECT SLEEP(1000 + id) FROM t"
	answer := victim.Go(slow)
	require.EqualValues(t, 1, admin.Exec("KILL QUERY ? NO WAIT", awaitQuery(admin, slow)))
	requireInterrupted(t, answer)

	id := admin.Row("SELECT ID FROM sys.TRANSACTIONS WHERE NOT IMPLICIT")
	require.EqualValues(t, 1, admin.Exec("KILL TRANSACTION ? NO WAIT", id))
	require.Equal(t, "0", admin.Row("SELECT SUM(n) FROM t FOR UPDATE"))
	requireInterrupted(t, victim.Go("COMMIT"))
}

func TestKillTransaction(t *testing.T) {
	server, admin, victim := killing(t, cqsql.Config{})
	victim.Exec("BEGIN; UPDATE t SET n = 1")
	waiter := sqltest.Dial(t, server.Address, "root", "", "test")
	waiting := waiter.Go("UPDATE t SET n = n + 5 WHERE id = 2")
	blocker := admin.Await("SELECT BLOCKED_BY_TX_ID FROM sys.LOCKS WHERE NOT GRANTED AND OBJECT_ID = 'test.t' AND MODE = 'X'")
	require.Equal(t, []string{"IX | 0", "X | 3"}, admin.Rows("SELECT MODE, ROW_COUNT FROM sys.LOCKS WHERE TX_ID = ? ORDER BY MODE", blocker))

	admin.Exec("SET @id = '" + blocker + "'")
	require.EqualValues(t, 1, admin.Exec("KILL TRANSACTION @id"))
	require.NoError(t, <-waiting)
	require.Empty(t, admin.Rows(othersWork))
	for _, statement := range []string{"SELECT 1", "INSERT INTO t VALUES (4, 0)", "BEGIN", "CREATE TABLE u (a INT)", "COMMIT"} {
		require.Contains(t, victim.Fails(1317, statement), blocker)
	}
	require.Equal(t, "3 | 5", victim.Row("SELECT COUNT(*), SUM(n) FROM t"))

	// A busy one, an implicit one, and the caller's own.
	const slow = "UPDATE t SET n = SLEEP(1000)"
	for begin, poisoned := range map[string]bool{"BEGIN": true, "SELECT 1": false} {
		victim.Exec(begin)
		answer := victim.Go(slow)
		admin.Exec("KILL TRANSACTION ?", admin.Row("SELECT TX_ID FROM sys.SQL_QUERIES WHERE QUERY_ID = ?", awaitQuery(admin, slow)))
		require.Empty(t, admin.Rows("SELECT 1 FROM sys.LOCKS"))
		requireInterrupted(t, answer)
		_, err := victim.Try("SELECT 1")
		require.Equal(t, poisoned, err != nil)
		victim.Exec("ROLLBACK")
	}
	victim.Exec("BEGIN; DELETE FROM t; SET @own = (SELECT ID FROM sys.TRANSACTIONS WHERE CONNECTION_ID = CONNECTION_ID())")
	victim.Fails(1317, "KILL TRANSACTION @own")
	require.Equal(t, "3", victim.Row("ROLLBACK; SELECT COUNT(*) FROM t"))
}

func TestKillScript(t *testing.T) {
	_, admin, victim := killing(t, cqsql.Config{})
	const script = "DELETE FROM t WHERE id = 1; SELECT SLEEP(1000); DELETE FROM t"
	answer := victim.Go(script)
	parent := admin.Row("SELECT PARENT_QUERY_ID FROM sys.SQL_QUERIES WHERE QUERY_ID = ?", awaitQuery(admin, "SELECT SLEEP(1000)"))
	require.Equal(t, awaitQuery(admin, script), parent)
	admin.Exec("KILL QUERY ?", parent)
	require.Empty(t, admin.Rows(othersWork))
	requireInterrupted(t, answer)
	require.Equal(t, "2", victim.Row("SELECT COUNT(*) FROM t"))
}

func TestKillByNumber(t *testing.T) {
	_, admin, victim := killing(t, cqsql.Config{})
	number := victim.Row("SELECT CONNECTION_ID()")
	admin.Exec("KILL QUERY " + number) // idle: it must not land on the next statement
	victim.Exec("BEGIN; DELETE FROM t")
	answer := victim.Go("SELECT SLEEP(1000)")
	admin.Await("SELECT 1 FROM information_schema.processlist WHERE id = " + number + " AND info = 'SELECT SLEEP(1000)'")
	admin.Exec("KILL QUERY " + number)
	requireInterrupted(t, answer)

	admin.Exec("KILL " + number)
	require.Empty(t, admin.Rows(othersWork))
	require.Equal(t, "3", admin.Row("SELECT COUNT(*) FROM t"))
	_, err := victim.Try("SELECT 1")
	require.Error(t, err)
}

func TestMaxExecutionTime(t *testing.T) {
	_, _, victim := killing(t, cqsql.Config{})
	victim.Fails(3024, "SELECT /*+ MAX_EXECUTION_TIME(5) */ SLEEP(1000) FROM t")
	victim.Fails(3024, "SET max_execution_time = 5; SELECT SLEEP(1000) FROM t")
	victim.Exec("UPDATE t SET n = SLEEP(0.02) WHERE id = 1") // only a SELECT has a limit
}

func TestJobs(t *testing.T) {
	_, admin, submitter := killing(t, cqsql.Config{})
	status := func(id string) string { return admin.Row("SELECT STATUS FROM sys.COMPUTE_JOBS WHERE ID = ?", id) }
	var last string
	for len(admin.Rows("SELECT 1 FROM sys.COMPUTE_JOBS WHERE STATUS = 'QUEUED' HAVING COUNT(*) > 20")) == 0 {
		last = submitter.Row("SUBMIT JOB UPDATE t SET n = SLEEP(1000)")
	}
	require.Equal(t, "QUEUED", status(last))
	require.EqualValues(t, 1, admin.Exec("KILL COMPUTE ?", last))
	require.Equal(t, "CANCELED", status(last))
	admin.Await("SELECT 1 FROM sys.SQL_QUERIES q JOIN sys.TRANSACTIONS t ON t.ID = TX_ID JOIN sys.COMPUTE_JOBS j ON j.ID = JOB_ID WHERE PRIORITY = 'LOW'")
	for _, id := range admin.Rows("SELECT ID FROM sys.COMPUTE_JOBS WHERE STATUS <> 'CANCELED'") {
		require.EqualValues(t, 1, admin.Exec("KILL COMPUTE ? NO WAIT", id))
	}
	admin.Await("SELECT 1 FROM sys.COMPUTE_JOBS HAVING SUM(STATUS <> 'CANCELED') = 0")
	require.Empty(t, admin.Rows(othersWork))

	good, bad := submitter.Row("SET @step = 7; SUBMIT JOB UPDATE t SET n = n + @step"), submitter.Row("SUBMIT JOB INSERT INTO t VALUES (1, 1)")
	const outcome = "SELECT STATUS, ROWS_WRITTEN, ERROR FROM sys.COMPUTE_JOBS WHERE ID = ? AND FINISH_TIME IS NOT NULL"
	require.Equal(t, "COMPLETED | 3 | NULL", admin.Await(outcome, good))
	require.Contains(t, admin.Await(outcome, bad), "FAILED | 0 | Duplicate entry")
	require.Equal(t, "21", admin.Row("SELECT SUM(n) FROM t"))
	require.Zero(t, admin.Exec("KILL COMPUTE ?", good))
	submitter.Fails(1210, "SUBMIT JOB SELECT 1")
}

func TestWhoMayKill(t *testing.T) {
	server, admin, victim := killing(t, cqsql.Config{MaxConnections: 4})
	admin.Exec("CREATE USER plain, operator; GRANT CONNECTION_ADMIN, PROCESS ON *.* TO operator")
	plain, operator := sqltest.Dial(t, server.Address, "plain", "", ""), sqltest.Dial(t, server.Address, "operator", "", "")

	// The server is full, but not for an administrator.
	_, err := sqltest.Lines(t.Context(), peer.Connect(server.Address, "plain", "", ""), "SELECT 1")
	require.Equal(t, 1040, sqltest.Number(err))
	sqltest.Dial(t, server.Address, "operator", "", "")

	answer := victim.Go("SELECT SLEEP(1000); CREATE USER x IDENTIFIED BY 'hunter2'")
	id := awaitQuery(operator, "SELECT SLEEP(1000)")
	shown := strings.Join(operator.Rows("SELECT ORIGINAL_SQL FROM sys.SQL_QUERIES; SHOW FULL PROCESSLIST"), "\n")
	require.Contains(t, shown, "CREATE USER x")
	require.NotContains(t, shown, "hunter2")
	require.Empty(t, plain.Rows(othersWork))
	plain.Fails(1095, "KILL QUERY ?", id)
	operator.Exec("KILL QUERY ?", id)
	requireInterrupted(t, answer)
}

func TestLostConnectionEndsItsWork(t *testing.T) {
	server, admin, _ := killing(t, cqsql.Config{})
	ctx, hangUp := context.WithCancel(t.Context())
	answer := make(chan error, 1)
	go func() {
		_, err := sqltest.Lines(ctx, peer.Connect(server.Address, "root", "", "test"), "BEGIN; DELETE FROM t; SELECT SLEEP(1000)")
		answer <- err
	}()
	awaitQuery(admin, "SELECT SLEEP(1000)")
	hangUp()
	require.Error(t, <-answer)
	admin.Await("SELECT 1 FROM (" + othersWork + ") w HAVING COUNT(*) = 0")
	require.Equal(t, "3", admin.Row("SELECT COUNT(*) FROM t"))
}
