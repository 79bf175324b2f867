package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const clientCount = 32

// eachClient runs work on that many connections at once.
func eachClient(t *testing.T, address string, work func(c *sqltest.Client, random *rand.Rand)) {
	var clients sync.WaitGroup
	for i := range clientCount {
		c := sqltest.Dial(t, address, "root", "", "test")
		clients.Go(func() { work(c, rand.New(rand.NewPCG(1, uint64(i)))) })
	}
	clients.Wait()
}

func TestCounterLosesNothing(t *testing.T) {
	t.Parallel()
	const rounds = 10
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE heap (n INT); CREATE TABLE codes (code INT UNIQUE, n INT); INSERT INTO t VALUES (1, 0); INSERT INTO heap VALUES (0)")
	eachClient(t, server.Address, func(c *sqltest.Client, _ *rand.Rand) {
		for round := range rounds {
			if round == rounds/2 {
				c.Exec("SET transaction_isolation = 'READ-COMMITTED'")
			}
			_, err := c.Try(fmt.Sprintf(`UPDATE t SET n = n + 1 WHERE id = 1; UPDATE heap SET n = n + 1;
				INSERT INTO codes VALUES (%d, 1) ON DUPLICATE KEY UPDATE n = n + 1`, round))
			assert.NoError(t, err)
		}
	})
	require.Equal(t, "320 | 320 | 10 | 320", admin.Row("SELECT (SELECT n FROM t), (SELECT n FROM heap), COUNT(*), SUM(n) FROM codes"))
}

// TestBankKeepsItsTotal moves money while queries, transactions and jobs are killed at random.
func TestBankKeepsItsTotal(t *testing.T) {
	t.Parallel()
	const accounts, transfers, killsOfEachKind = 40, 600, 10
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(fmt.Sprintf(`CREATE TABLE accounts (id INT PRIMARY KEY, balance INT, KEY (balance)); CREATE TABLE ledger (amount INT);
		INSERT INTO accounts WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i + 1 < %d) SELECT i, 100 FROM s`, accounts))
	const total = "SELECT SUM(balance) FROM accounts"

	var committed atomic.Int64
	ctx, enough := context.WithCancel(t.Context())
	var banking sync.WaitGroup
	banking.Go(func() {
		eachClient(t, server.Address, func(c *sqltest.Client, random *rand.Rand) {
			for ctx.Err() == nil {
				from, to := random.IntN(accounts), random.IntN(accounts)
				if err := transfer(c, from, to, random.IntN(20) == 0); err == nil {
					committed.Add(1)
				} else {
					assert.Contains(t, []int{1213, 1317}, sqltest.Number(err), "%v", err)
				}
			}
		})
	})
	defer banking.Wait()
	defer enough()

	victims := map[string]string{
		"QUERY":       "SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE 'UPDATE%'",
		"TRANSACTION": "SELECT ID FROM sys.TRANSACTIONS WHERE NOT IMPLICIT",
		"COMPUTE":     "SELECT ID FROM sys.COMPUTE_JOBS WHERE FINISH_TIME IS NULL",
	}
	kills := map[string]int64{}
	for committed.Load() < transfers || min(kills["QUERY"], kills["TRANSACTION"], kills["COMPUTE"]) < killsOfEachKind {
		for kind, query := range victims {
			for _, id := range admin.Rows(query + " ORDER BY RAND() LIMIT 1") {
				kills[kind] += admin.Exec("KILL "+kind+" ?", id)
			}
		}
		require.Equal(t, "4000", admin.Row(total))
	}
	enough()
	banking.Wait()
	admin.Await("SELECT 1 FROM (" + othersWork + " UNION ALL " + victims["COMPUTE"] + ") w HAVING COUNT(*) = 0")
	require.Equal(t, []string{"4000", "4000", fmt.Sprint(committed.Load())}, admin.Rows(total+"; "+total+" WHERE balance > -1000000; SELECT COUNT(*) FROM ledger"))
}

// transfer moves one unit in a transaction, and may first submit a job that moves one back.
func transfer(c *sqltest.Client, from, to int, withJob bool) error {
	statements := []string{
		"BEGIN", fmt.Sprint("UPDATE accounts SET balance = balance - 1 WHERE id = ", from),
		fmt.Sprint("UPDATE accounts SET balance = balance + 1 WHERE id = ", to), "INSERT INTO ledger VALUES (1)", "COMMIT",
	}
	if withJob {
		statements[0] = fmt.Sprintf("SUBMIT JOB UPDATE accounts SET balance = balance + (id = %[1]d) - (id = %[2]d) + SLEEP(0.01) WHERE id IN (%[1]d, %[2]d); BEGIN", from, to)
	}
	for _, statement := range statements {
		if _, err := c.Try(statement); err != nil {
			if _, rollbackErr := c.Try("ROLLBACK"); rollbackErr != nil {
				return fmt.Errorf("ROLLBACK: %s", rollbackErr.Error())
			}
			return err
		}
	}
	return nil
}

// TestKillRacingACommit requires all or nothing, and that KILL's answer says which.
func TestKillRacingACommit(t *testing.T) {
	server, admin, _ := killing(t, cqsql.Config{})
	victim, killer := sqltest.Use(t, server.DB("test")), sqltest.Use(t, server.DB("test"))
	outcomes := map[int64]int{}
	// The kill is sent a little later after each that wins, and a little sooner after each that loses.
	for delay := 0; min(outcomes[0], outcomes[1]) < 30; {
		before, err := strconv.Atoi(admin.Row("SELECT SUM(n) FROM t"))
		require.NoError(t, err)
		id := victim.Row("BEGIN; UPDATE t SET n = n + 1; SELECT ID FROM sys.TRANSACTIONS WHERE CONNECTION_ID = CONNECTION_ID()")
		var answer <-chan error
		if delay >= 0 {
			answer = victim.Go("COMMIT")
			for range delay {
				killer.Exec("SELECT 1")
			}
		}
		killed := killer.Exec("KILL TRANSACTION '" + id + "'")
		if answer == nil {
			answer = victim.Go("COMMIT")
		}
		err = <-answer
		require.Equal(t, killed == 1, err != nil, "%v", err)
		require.Equal(t, fmt.Sprint(before+3*int(1-killed)), admin.Row("SELECT SUM(n) FROM t"))
		outcomes[killed]++
		delay += int(2*killed - 1)
	}
}

func TestKillDDL(t *testing.T) {
	_, admin, victim := killing(t, cqsql.Config{})
	before := admin.Rows("SHOW CREATE TABLE t; SHOW TABLES")
	for _, slow := range []string{
		"ALTER TABLE t ADD KEY (n), ADD COLUMN late INT DEFAULT (SLEEP(1000 * (id = 3)))",
		"CREATE TABLE made AS SELECT id, SLEEP(1000 * (id = 3)) AS n FROM t",
	} {
		answer := victim.Go(slow)
		admin.Exec("KILL QUERY ?", admin.Await("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL = ? AND ROWS_READ >= 3", slow))
		requireInterrupted(t, answer)
		require.Equal(t, before, admin.Rows("SHOW CREATE TABLE t; SHOW TABLES"))
		require.Empty(t, admin.Rows(othersWork))
	}
}

func TestDeadlockVictimHasTheLowestPriority(t *testing.T) {
	server, admin, older := killing(t, cqsql.Config{})
	younger := sqltest.Dial(t, server.Address, "root", "", "test")
	older.Exec("SET transaction_priority = 'LOW'; BEGIN; DELETE FROM t WHERE id = 1")
	younger.Exec("BEGIN; DELETE FROM t WHERE id = 2")
	answer := older.Go("DELETE FROM t WHERE id = 2")
	admin.Await("SELECT 1 FROM sys.TRANSACTIONS WHERE STATE = 'WAITING' AND PRIORITY = 'LOW'")
	require.EqualValues(t, 1, younger.Exec("DELETE FROM t WHERE id = 1"))
	require.ErrorContains(t, <-answer, "1213 (40001)")
}

func TestTransactionSizeIsLimited(t *testing.T) {
	_, admin, _ := killing(t, cqsql.Config{MaxTransactionSize: 1 << 20})
	admin.Exec("CREATE TABLE big (s LONGTEXT); BEGIN; UPDATE t SET n = 1")
	const insert = "INSERT INTO big SELECT REPEAT('x', 400000) FROM t"
	require.Contains(t, admin.Fails(1197, insert), "max_transaction_size")
	require.Equal(t, "3 | 0", admin.Row("COMMIT; SELECT SUM(n), (SELECT COUNT(*) FROM big) FROM t"))
	admin.Exec("SET GLOBAL max_transaction_size = 4000000; " + insert)
}
