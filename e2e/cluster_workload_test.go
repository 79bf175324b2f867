package e2e

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const tickQueries = 6

// workload is bank transfers, reads and writes of single rows, one-second rollups and a
// consumer of changes, each through whichever nodes there are. It keeps what it is told.
type workload struct {
	t         *testing.T
	addresses sync.Map // of the nodes, by name
	ctx       context.Context
	stop      func()
	running   sync.WaitGroup
	began     time.Time
	lastID    atomic.Int64
	transfers atomic.Int64

	mu       sync.Mutex
	outcomes map[string]bool // of the transfers that have a known one, by id
	history  []porcupine.Operation
	failures map[int]int // by error number

	position string // of the consumer, which alone uses these while it runs
	consumed []string
}

func newWorkload(t *testing.T) *workload {
	w := &workload{t: t, began: time.Now(), outcomes: map[string]bool{}, failures: map[int]int{}, position: "0"}
	w.ctx, w.stop = context.WithCancel(t.Context())
	return w
}

func (w *workload) connect() *sql.DB {
	var all []string
	for _, address := range w.addresses.Range {
		all = append(all, fmt.Sprint(address))
	}
	db := peer.Connect(all[rand.IntN(len(all))], "root", "", "")
	db.SetMaxOpenConns(1)
	return db
}

// await repeats a query, on any node, until it has a row.
func (w *workload) await(query string) string {
	w.t.Helper()
	for deadline := time.Now().Add(sqltest.Patience); ; time.Sleep(20 * time.Millisecond) {
		db := w.connect()
		rows, err := sqltest.Lines(w.t.Context(), db, query)
		if db.Close(); len(rows) > 0 && err == nil {
			return rows[0]
		}
		require.True(w.t, time.Now().Before(deadline), "still no row: %s: %v", query, err)
	}
}

func (w *workload) start() {
	setup := `CREATE DATABASE test; USE test;
		CREATE TABLE accounts (id INT PRIMARY KEY, balance INT, KEY (balance));
		CREATE TABLE ledger (ts TIMESTAMP(6), id BIGINT UNIQUE, PRIMARY KEY (ts, id));
		CREATE TABLE registers (id INT PRIMARY KEY, v BIGINT);
		CREATE TABLE ticks (ts TIMESTAMP PRIMARY KEY);
		INSERT INTO ticks WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 900) SELECT NOW() + INTERVAL i - 5 SECOND FROM s;
		INSERT INTO accounts SELECT ROW_NUMBER() OVER () - 1, 100 FROM ticks LIMIT 20;
		INSERT INTO registers VALUES (0, 0), (1, 0), (2, 0);
		CREATE CQ busy LATE DATA REPAIR BEGIN SELECT COUNT(*) AS n INTO busy FROM ledger GROUP BY time(1s) END;`
	for i := range tickQueries {
		setup += fmt.Sprintf("CREATE CQ tick%d BEGIN SELECT COUNT(*) AS n INTO tick%[1]d FROM ticks GROUP BY time(1s) END;", i)
	}
	sqltest.Use(w.t, w.connect()).Exec(setup)
	w.t.Cleanup(w.running.Wait)
	steps := []func(context.Context, *sql.Conn, *rand.Rand) error{w.consume, w.audit}
	for range 4 {
		steps = append(steps, w.transfer, w.useRegister)
	}
	for i, step := range steps {
		w.running.Go(func() { w.repeat(step, rand.New(rand.NewPCG(7, uint64(i)))) })
	}
	w.awaitProgress("the start")
}

// repeat takes steps, and moves to another node now and then, and after any error.
func (w *workload) repeat(step func(context.Context, *sql.Conn, *rand.Rand) error, random *rand.Rand) {
	for w.ctx.Err() == nil {
		db := w.connect()
		ctx, cancel := context.WithTimeout(w.t.Context(), 4*time.Second) // the node may be frozen
		conn, err := db.Conn(ctx)
		for i := 0; err == nil && i < 30 && w.ctx.Err() == nil; i++ {
			err = step(ctx, conn, random)
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond) // which keeps the history small enough to check
		}
		if cancel(); conn != nil {
			conn.Close()
		}
		if db.Close(); err != nil {
			assert.Contains(w.t, []int{0, 1030, 1180, 1213, 5101}, numberOf(err), "%v", err)
			w.mu.Lock()
			w.failures[numberOf(err)]++
			w.mu.Unlock()
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// numberOf is 0 for an error that is not the server's.
func numberOf(err error) int {
	if errors.Is(err, context.DeadlineExceeded) {
		return 0
	}
	return sqltest.Number(err)
}

// isUnknown reports whether the client of a write that got err cannot tell what came of it.
func isUnknown(err error) bool {
	return err != nil && (numberOf(err) == 0 || numberOf(err) == 1180)
}

func (w *workload) transfer(ctx context.Context, conn *sql.Conn, random *rand.Rand) error {
	id := fmt.Sprint(w.lastID.Add(1))
	_, err := conn.ExecContext(ctx, fmt.Sprintf(`BEGIN; UPDATE test.accounts SET balance = balance - 1 WHERE id = %d;
		UPDATE test.accounts SET balance = balance + 1 WHERE id = %d; INSERT INTO test.ledger VALUES (NOW(6), %s); COMMIT`, random.IntN(20), random.IntN(20), id))
	if err == nil {
		w.transfers.Add(1)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !isUnknown(err) {
		w.outcomes[id] = err == nil
	}
	return err
}

func (w *workload) audit(ctx context.Context, conn *sql.Conn, _ *rand.Rand) error {
	total, err := sqltest.Lines(ctx, conn, "SELECT SUM(balance) FROM test.accounts")
	if err == nil {
		assert.Equal(w.t, []string{"2000"}, total)
	}
	return err
}

// access reads a register, or adds to it. A lost or repeated addition shows in every later read.
type access struct{ register, add int }

func (w *workload) useRegister(ctx context.Context, conn *sql.Conn, random *rand.Rand) (err error) {
	in, seen := access{register: random.IntN(3)}, 0
	op := porcupine.Operation{Call: int64(time.Since(w.began))}
	if random.IntN(2) == 0 {
		err = conn.QueryRowContext(ctx, fmt.Sprint("SELECT v FROM test.registers WHERE id = ", in.register)).Scan(&seen)
	} else {
		in.add = 1 + random.IntN(1_000_000)
		_, err = conn.ExecContext(ctx, fmt.Sprint("UPDATE test.registers SET v = v + ", in.add, " WHERE id = ", in.register))
	}
	op.Input, op.Output, op.Return = in, seen, int64(time.Since(w.began))
	if in.add != 0 && isUnknown(err) {
		op.Return = math.MaxInt64
	} else if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, op)
	return err
}

var registerModel = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		value, _ := state.(int)
		in, _ := input.(access)
		return in.add != 0 || output == value, value + in.add
	},
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, 3)
		for _, op := range history {
			in, _ := op.Input.(access)
			parts[in.register] = append(parts[in.register], op)
		}
		return parts
	},
}

func (w *workload) consume(ctx context.Context, conn *sql.Conn, _ *rand.Rand) error {
	var end string
	if err := conn.QueryRowContext(ctx, "SELECT GREATEST(COMMIT_WATERMARK(), "+w.position+")").Scan(&end); err != nil {
		return err
	}
	ids, err := sqltest.Lines(ctx, conn, "SELECT id FROM test.ledger@incr('startTso' = ?, 'endTso' = ?)", w.position, end)
	if err == nil {
		w.position, w.consumed = end, append(w.consumed, ids...)
	}
	return err
}

// awaitProgress returns when more transfers have been made, and the rollups have come up to the moment of the call.
func (w *workload) awaitProgress(after string) {
	w.t.Helper()
	began, wanted := time.Now(), w.transfers.Load()+20
	w.await(fmt.Sprintf("SELECT 1 FROM sys.CONTINUOUS_QUERIES HAVING MIN(NEXT_EXECUTION_TIME) > FROM_UNIXTIME(%d) + INTERVAL 1 SECOND", began.Unix()))
	require.Eventually(w.t, func() bool { return w.transfers.Load() >= wanted }, sqltest.Patience, 10*time.Millisecond, after)
	w.t.Logf("on its way %s after %s", time.Since(began).Round(time.Millisecond), after)
}

func (w *workload) awaitFailure(number int) {
	w.t.Helper()
	count := func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.failures[number]
	}
	wanted := count() + 20
	require.Eventually(w.t, func() bool { return count() >= wanted }, sqltest.Patience, 10*time.Millisecond)
}

func (w *workload) stopAndCheck() {
	t := w.t
	w.stop()
	w.running.Wait()
	t.Logf("%d transfers, %d uses of registers, failures by number %v", w.transfers.Load(), len(w.history), w.failures)
	w.await("SELECT 1 FROM sys.TRANSACTIONS WHERE CONNECTION_ID <> CONNECTION_ID() HAVING COUNT(*) = 0")
	c := sqltest.Use(t, w.connect())
	c.Exec("USE test")
	assert.Equal(t, "2000 | test.accounts | check | status | OK", strings.Join(c.Rows("SELECT SUM(balance) FROM accounts; CHECK TABLE accounts"), " | "))

	stored := c.Rows("SELECT id FROM ledger")
	slices.Sort(stored)
	for _, id := range slices.Sorted(maps.Keys(w.outcomes)) {
		_, found := slices.BinarySearch(stored, id)
		assert.Equal(t, w.outcomes[id], found, "transfer %s", id)
	}
	consumed := slices.Concat(w.consumed, c.Rows("SELECT id FROM ledger@incr('startTso' = ?)", w.position))
	slices.Sort(consumed)
	assert.Equal(t, stored, consumed)
	assert.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(registerModel, w.history, sqltest.Patience))

	for i := range tickQueries {
		// Every second has its row, and nothing but one insert has ever happened to it.
		assert.Equal(t, "0 | 0 | 1 | 1", c.Row(fmt.Sprintf(`SELECT COUNT(*) - COUNT(DISTINCT ts), COUNT(*) - 1 - TIMESTAMPDIFF(SECOND, MIN(ts), MAX(ts)),
			MIN(n), COUNT(*) > 10 FROM tick%d@incr('incrementType' = 'DETAIL')`, i)))
	}
	w.await("SELECT 1 FROM test.busy HAVING SUM(n) = (SELECT COUNT(*) FROM test.ledger)")
	assert.Equal(t, c.Rows("SELECT UNIX_TIMESTAMP(ts) DIV 1 AS s, COUNT(*) FROM ledger GROUP BY s ORDER BY s"), c.Rows("SELECT UNIX_TIMESTAMP(ts) DIV 1, n FROM busy ORDER BY ts"))
}
