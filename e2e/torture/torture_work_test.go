package torture_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Every write of the torture has a number, which it leaves in its rows.
const tortureSchema = `
	CREATE DATABASE IF NOT EXISTS test; USE test;
	CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT, KEY (balance));
	INSERT INTO accounts VALUES (0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (6, 0), (7, 0);
	CREATE TABLE eight SELECT id FROM accounts;
	CREATE TABLE transfers (id BIGINT AUTO_INCREMENT PRIMARY KEY, number BIGINT UNIQUE, payer INT, payee INT, amount INT, KEY (payer));
	CREATE TABLE readings (ts TIMESTAMP(3), number BIGINT, n INT, v INT, PRIMARY KEY (ts, number, n), KEY (number));
	CREATE TABLE blobs (n INT PRIMARY KEY, number BIGINT, filler LONGBLOB);
	ALTER TABLE blobs SET MAINTENANCE (history = '1s');
	CREATE CQ sums RESAMPLE EVERY 50ms LATE DATA REPAIR BEGIN SELECT n, SUM(v) AS v INTO sums FROM readings GROUP BY time(50ms), n END`

const readingsPerWrite = 5

// fate is what a client knows of a write.
type fate uint8

const (
	inDoubt fate = iota
	acknowledged
	refused
)

// torture does mixed work, and remembers what it was promised.
type torture struct {
	t     *testing.T
	rng   *rand.Rand
	now   func() time.Time
	began time.Time
	// doomed is set once no answer is a promise any more, as the disk's state has been taken.
	doomed atomic.Bool

	mu       sync.Mutex
	numbers  int64
	writes   map[string]map[int64]fate // by table
	failures map[int]int               // by error number

	lastBlobs int64 // the write whose rows blobs had at the last check
}

func newTorture(t *testing.T, seed uint64, now func() time.Time, c *sqltest.Client) *torture {
	c.Exec(tortureSchema)
	return &torture{
		t: t, rng: rand.New(rand.NewPCG(seed, 0)), now: now, began: now().Add(100 * time.Millisecond),
		writes: map[string]map[int64]fate{"transfers": {}, "readings": {}, "blobs": {}}, failures: map[int]int{},
	}
}

// work keeps several clients busy. Once they have taken so many steps, it calls strike in the midst of them.
func (x *torture) work(db *sql.DB, steps int, strike func()) {
	ctx, stop := context.WithCancel(x.t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	taken := make(chan struct{}, steps)
	for range 5 {
		rng := rand.New(rand.NewPCG(x.rng.Uint64(), 0))
		clients.Go(func() {
			for ctx.Err() == nil {
				x.step(ctx, db, rng)
				select {
				case taken <- struct{}{}:
				default:
				}
			}
		})
	}
	for range steps {
		select {
		case <-taken:
		case <-time.After(sqltest.Patience / 3):
			x.t.Fatal("the server neither answers nor stops")
		}
	}
	strike()
}

func (x *torture) step(ctx context.Context, db *sql.DB, rng *rand.Rand) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	switch dice := rng.IntN(1000); {
	case dice < 400:
		payer, payee, amount := rng.IntN(8), rng.IntN(8), rng.IntN(100)
		x.write(ctx, conn, "transfers", "BEGIN",
			fmt.Sprintf("UPDATE accounts SET balance = balance - %d WHERE id = %d", amount, payer),
			fmt.Sprintf("INSERT INTO transfers VALUES (NULL, #, %d, %d, %d)", payer, payee, amount),
			fmt.Sprintf("UPDATE accounts SET balance = balance + %d WHERE id = %d", amount, payee), "COMMIT")
	case dice < 750:
		rows := make([]string, readingsPerWrite)
		for n := range rows {
			at := max(x.now().UnixMilli()-int64(rng.IntN(500)), x.began.UnixMilli()) // most are late
			rows[n] = fmt.Sprintf("(FROM_UNIXTIME(%d.%03d), #, %d, %d)", at/1000, at%1000, n, rng.IntN(100))
		}
		statements := []string{"INSERT INTO readings (ts, number, n, v) VALUES " + strings.Join(rows, ", ")}
		if dice < 430 { // it spills, reads what it has spilled, and takes most of that back
			const multiply = "INSERT INTO readings (ts, number, n, v) SELECT ts, #, n + 5 + 5 * (a.id + 8 * b.id), v FROM readings, eight a, eight b WHERE number = #"
			statements = []string{
				"BEGIN", statements[0], multiply, "DELETE FROM readings WHERE number = # AND n >= 5", "SAVEPOINT few",
				multiply, "UPDATE readings SET v = v + 1 WHERE number = #", "ROLLBACK TO few", "COMMIT",
			}
		}
		x.write(ctx, conn, "readings", statements...)
	case dice < 755: // the larger fills the store's table in memory, or goes past it
		x.write(ctx, conn, "blobs", fmt.Sprintf("REPLACE INTO blobs SELECT id, #, REPEAT('x', %d) FROM accounts", []int{1e5, 6e5}[rng.IntN(2)]))
	case dice < 785:
		upkeep := []string{
			"CREATE INDEX v ON readings (v)", "DROP INDEX v ON readings", "ALTER TABLE readings ADD extra INT DEFAULT 1", "ALTER TABLE readings DROP extra",
			"ALTER TABLE readings MODIFY v BIGINT", "ALTER TABLE readings MODIFY v INT", "ALTER TABLE accounts FORCE",
			"CREATE UNIQUE INDEX payee ON transfers (payee, number)", "DROP INDEX payee ON transfers",
			"MAINTAIN TABLE readings NO WAIT", "MAINTAIN TABLE blobs NO WAIT", "REFRESH CQ sums NO WAIT", "OPTIMIZE TABLE accounts",
		}
		_, _ = conn.ExecContext(ctx, upkeep[rng.IntN(len(upkeep))]) // half of them have been done already
	case dice < 850:
		if sums, err := sqltest.Lines(ctx, conn, "SELECT SUM(balance) FROM accounts"); err == nil && sums[0] != "0" {
			x.t.Errorf("a reader saw half a transfer: the balances came to %s", sums)
		}
	default:
		kill := [][2]string{
			{"QUERY", "SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL NOT LIKE '%sys.%'"},
			{"TRANSACTION", "SELECT ID FROM sys.TRANSACTIONS"},
			{"COMPUTE", "SELECT ID FROM sys.COMPUTE_JOBS WHERE FINISH_TIME IS NULL"},
		}[rng.IntN(3)]
		if ids, _ := sqltest.Lines(ctx, conn, kill[1]); len(ids) > 0 { // the list may itself be killed
			_, _ = conn.ExecContext(ctx, fmt.Sprintf("KILL %s '%s'", kill[0], ids[rng.IntN(len(ids))]))
		}
	}
}

// write runs statements with a new number in place of #, and notes their fate.
func (x *torture) write(ctx context.Context, conn *sql.Conn, table string, statements ...string) {
	x.mu.Lock()
	x.numbers++
	number := x.numbers
	x.mu.Unlock()
	var err error
	for _, statement := range statements {
		if _, err = conn.ExecContext(ctx, strings.ReplaceAll(statement, "#", fmt.Sprint(number))); err != nil {
			for failure := err; sqltest.Number(failure) != 0 && ctx.Err() == nil; { // which may itself be killed
				_, failure = conn.ExecContext(ctx, "ROLLBACK")
			}
			if ctx.Err() != nil { // in the pool, the connection's next BEGIN would commit what has been done so far
				_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			}
			break
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch code := sqltest.Number(err); {
	case err == nil && !x.doomed.Load():
		x.writes[table][number] = acknowledged
	case code != 0 && code != int(sqlerr.CommitFailed):
		x.writes[table][number] = refused
		x.failures[code]++
		if code == int(sqlerr.Internal) || code == 1105 {
			x.t.Errorf("a write to %s got an error with no number of its own: %v", table, err)
		}
	default:
		x.writes[table][number] = inDoubt
	}
}

// verify fails unless the tables hold all that was acknowledged, none of what was refused, and no part of anything.
// What it finds of a doubtful write is a promise from then on.
func (x *torture) verify(c *sqltest.Client) {
	x.t.Helper()
	for table, rows := range map[string]int{"transfers": 1, "readings": readingsPerWrite} {
		found := c.Rows("SELECT number, COUNT(*) FROM " + table + " GROUP BY number")
		slices.Sort(found)
		kept := 0
		for number, fate := range x.writes[table] {
			_, whole := slices.BinarySearch(found, fmt.Sprint(number, " | ", rows))
			if fate == acknowledged && !whole || fate == refused && whole {
				x.t.Fatalf("write %d to %s: acknowledged %t, stored %t", number, table, fate == acknowledged, whole)
			}
			if x.writes[table][number] = refused; whole {
				x.writes[table][number] = acknowledged
				kept++
			}
		}
		require.Len(x.t, found, kept, "%s has part of a write", table)
	}
	require.Empty(x.t, c.Rows(`SELECT id FROM accounts WHERE balance <> (
		SELECT COALESCE(SUM(IF(payee = accounts.id, amount, 0) - IF(payer = accounts.id, amount, 0)), 0) FROM transfers)`), "balances")
	x.verifyBlobs(c.Rows("SELECT number, COUNT(*) FROM blobs GROUP BY number"))
}

// verifyBlobs expects the rows of one write, which is no older than the last check unless nothing has been acknowledged since.
func (x *torture) verifyBlobs(found []string) {
	x.t.Helper()
	const earlier = 0 // stands for no rows
	number, rows, writes := int64(earlier), 8, x.writes["blobs"]
	if require.LessOrEqual(x.t, len(found), 1, "blobs has part of a write"); len(found) == 1 {
		_, err := fmt.Sscanf(found[0], "%d | %d", &number, &rows)
		require.NoError(x.t, err)
	}
	require.Equal(x.t, 8, rows)
	fate, isNew := writes[number]
	require.NotEqual(x.t, refused, fate, "write %d to blobs was refused", number)
	for other, fate := range writes {
		require.False(x.t, fate == acknowledged && !isNew, "write %d to blobs was lost", other)
	}
	if !isNew {
		require.Equal(x.t, x.lastBlobs, number)
	}
	x.lastBlobs = number
	clear(writes)
}

// verifyDerived waits for the rollup to equal its source, and compares the change log with its table.
func (x *torture) verifyDerived(c *sqltest.Client) {
	x.t.Helper()
	c.Await(`SELECT 1 FROM (SELECT COUNT(*) AS differences FROM (
		SELECT 1 FROM (
			SELECT FLOOR(UNIX_TIMESTAMP(ts) * 20) AS bucket, n, SUM(v) AS v, 1 AS side FROM readings GROUP BY 1, 2
			UNION ALL SELECT FLOOR(UNIX_TIMESTAMP(ts) * 20), n, v, -1 FROM sums
		) sides GROUP BY bucket, n, v HAVING SUM(side) <> 0) unequal) counted WHERE differences = 0`)
	require.Equal(x.t, c.Rows("SELECT number FROM transfers ORDER BY 1"), c.Rows("SELECT number FROM transfers@incr() ORDER BY 1"))
}

// summarize logs what has happened, and fails if that is too little to prove anything.
func (x *torture) summarize() {
	fates := map[fate]int{}
	for _, writes := range x.writes {
		for _, fate := range writes {
			fates[fate]++
		}
	}
	x.t.Logf("%d writes stored, %d not; errors by number: %v", fates[acknowledged], fates[refused], x.failures)
	require.NotZero(x.t, fates[acknowledged])
	require.NotZero(x.t, x.failures[int(sqlerr.Interrupted)], "no write was killed")
}
