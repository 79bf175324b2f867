package cq_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	readings = "CREATE TABLE t (ts TIMESTAMP, g INT NOT NULL DEFAULT 0, v INT, PRIMARY KEY (g, ts)); "
	hourly   = " BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(1h) END"
	sums     = "SELECT DATE_FORMAT(ts, '%d %H:%i'), v FROM sums ORDER BY ts"
	progress = "SELECT NEXT_OCCURRENCE, NEXT_EXECUTION_TIME, DISCARDED FROM sys.CONTINUOUS_QUERIES"
)

func parallelWorld(t *testing.T, start string) *world.World {
	t.Helper()
	t.Parallel()
	return world.New(t, start, cqsql.Config{})
}

func TestBlockedCatchesUpAndDiscardSkips(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T00:30:00Z")
	w.Exec(readings + "CREATE CQ c" + hourly + `; CREATE CQ d TIMEOUT POLICY DISCARD LATE DATA IGNORE BEGIN SELECT SUM(v) AS v INTO latest FROM t GROUP BY time(1h) END;
		CREATE CQ e TIMEOUT POLICY DISCARD BEGIN SELECT SUM(v) AS v INTO mended FROM t GROUP BY time(1h) END;
		INSERT INTO t (ts, v) VALUES ('2024-01-01 00:10:00', 1), ('2024-01-01 05:00:00', 2), ('2033-12-28 23:59:59', 3)`)
	before := w.Rows(progress)
	w.Crash(0)
	require.Equal(t, before, w.Rows(progress))

	w.Crash(3650 * 24 * time.Hour)
	w.AwaitCaughtUp("c")
	w.AwaitCaughtUp("d")
	require.Equal(t, []string{"01 00:00 | 1", "01 05:00 | 2", "28 23:00 | 3"}, w.Rows(sums))
	require.Equal(t, "1", w.Row("SELECT SUM(v) FROM latest"))
	w.AwaitRows("SELECT SUM(v) FROM mended", "6") // the holes are owed
	require.Equal(t, []string{"560953 | 2033-12-29T01:00:00Z | 0", "560953 | 2033-12-29T01:00:00Z | 87599", "560953 | 2033-12-29T01:00:00Z | 87599"}, w.Rows(progress))
	require.Equal(t, "1", w.Row("SELECT COUNT(*) < 15 FROM sys.COMPUTE_JOBS"), "empty windows are passed over")
}

func TestTenSecondQueryRunsThroughARepeatedHour(t *testing.T) {
	w := parallelWorld(t, "2024-11-03T04:59:51Z")
	w.Exec(readings + `INSERT INTO t (ts, v) WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 719)
		SELECT FROM_UNIXTIME(1730610000 + 10 * i), i FROM s;
		CREATE CQ c TIME ZONE 'America/New_York' BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(10s) END`)
	for _, at := range []string{"05:59:51", "06:00:01", "06:00:11", "06:20:01", "07:00:01"} {
		w.AdvanceTo("2024-11-03T"+at+"Z", "c")
	}
	require.Equal(t, []string{"5 | 360 | 360", "6 | 360 | 360"},
		w.Rows("SELECT HOUR(ts), COUNT(*), SUM(UNIX_TIMESTAMP(ts) = 1730610000 + 10 * v) FROM sums GROUP BY 1 ORDER BY 1"))
}

func TestRefreshPassesOverAStrayRow(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T02:30:00Z")
	w.Exec(readings + `INSERT INTO t (ts, v) VALUES ('1970-01-01 00:00:01', 1), ('2024-01-01 01:00:00', 2), ('2024-01-01 02:10:00', 4);
		CREATE CQ c BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(1m) END`)
	require.Regexp(t, ` \| 28401270 \| 3$`, w.Row("REFRESH CQ c"))
	require.Equal(t, []string{"01 00:00 | 1", "01 01:00 | 2", "01 02:10 | 4"}, w.Rows(sums))
}

func TestFailuresKillsAndPauses(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T00:30:00Z")
	const state = "SELECT STATE, NEXT_OCCURRENCE - 473353 FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'c'"
	w.Exec(readings + `CREATE TABLE sums (ts TIMESTAMP PRIMARY KEY, v TINYINT); INSERT INTO t (ts, v) VALUES ('2024-01-01 00:10:00', 1000);
		CREATE CQ c BEGIN SELECT SUM(v + SLEEP(g)) AS v INTO sums FROM t GROUP BY time(1h) END;
		CREATE CQ other BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(1h) END`)
	w.AdvanceTo("2024-01-01T01:00:01Z", "other")
	w.AwaitRows(state, "FAILING | 0")
	require.Contains(t, w.Row("SELECT LAST_ERROR FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'c'"), "1000")

	// It is tried again by itself. This time it hangs, is killed, and waits for RESUME.
	w.Exec("UPDATE t SET v = 1, g = 9999")
	const running = "SELECT JOB_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE '/* run of continuous query test.c */%' AND ROWS_READ > 0 AND START_TIME < NOW(6) - INTERVAL 100000 MICROSECOND"
	w.Exec("KILL COMPUTE ?", w.Await(running))
	w.AwaitRows(state, "ACTIVE | 0")
	w.Exec("ALTER CQ c RESUME")
	job := w.Await(running)
	w.Exec("ALTER CQ c PAUSE")
	w.AwaitRows("SELECT STATUS FROM sys.COMPUTE_JOBS WHERE ID = '"+job+"'", "CANCELED")
	w.AdvanceTo("2024-01-01T02:00:01Z", "other")
	require.Equal(t, "PAUSED | 0", w.Row(state))

	// A hanging run delays neither another query nor its own replacement, which keeps the progress.
	w.Exec("ALTER CQ c RESUME")
	w.Await(running)
	w.AdvanceTo("2024-01-01T03:00:01Z", "other")
	w.Exec("DROP CQ other; CREATE OR REPLACE CQ c" + hourly)
	w.AwaitRows(state, "ACTIVE | 3")
	require.Equal(t, []string{"01 00:00 | 1"}, w.Rows(sums))
}

func TestARunOfADroppedQueryCannotTouchItsNamesake(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T00:30:00Z")
	w.Exec(readings + `INSERT INTO t VALUES ('2024-01-01 00:10:00', 9999, 1);
		CREATE CQ c BEGIN SELECT SUM(v + SLEEP(g)) AS v INTO sums FROM t GROUP BY time(1h) END`)
	w.Advance(time.Hour)
	job := w.Await("SELECT JOB_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE '/* run of%'")
	w.Exec("DROP CQ c; CREATE CQ c LATE DATA IGNORE" + hourly)
	created := w.Rows(progress)
	w.AwaitRows("SELECT STATUS FROM sys.COMPUTE_JOBS WHERE ID = '"+job+"'", "CANCELED")
	require.Empty(t, w.Rows(sums))
	require.Equal(t, created, w.Rows(progress))
}

func TestEachRetryAfterATimeoutGetsTwiceTheTime(t *testing.T) {
	t.Parallel()
	w := world.New(t, "2024-01-01T00:00:00Z", cqsql.Config{MinEvery: must(calendar.ParseDuration("100ms"))})
	w.Exec(readings + `INSERT INTO t (ts, v) VALUES ('2024-01-01 00:00:30', 1);
		CREATE CQ c RESAMPLE BOUNDARY '2024-01-01 00:00:30.1' BEGIN SELECT SUM(v + SLEEP(0.15)) AS v INTO sums FROM t GROUP BY time(100ms) END`)
	w.Advance(world.Instant(t, "2024-01-01T00:00:30Z").Sub(w.Now()))
	w.AwaitRows("SELECT v FROM sums", "1")
	require.Contains(t, w.Rows("SELECT ERROR FROM sys.COMPUTE_JOBS WHERE STATUS = 'FAILED' ORDER BY CREATE_TIME")[0], "timed out after 100ms")
}

func TestRunsHaveTheirDefinersPrivileges(t *testing.T) {
	t.Parallel()
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(readings + "CREATE USER maker; GRANT EVENT, INSERT, DELETE ON test.* TO maker")
	maker := sqltest.Dial(t, server.Address, "maker", "", "test")
	const create = "CREATE CQ c BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(1s) END"
	require.Regexp(t, "SELECT command denied .* table 't'", maker.Fails(1142, create))
	admin.Exec("GRANT SELECT ON test.t TO maker")
	require.Regexp(t, "CREATE command denied .* table 'sums'", maker.Fails(1142, create))
	admin.Exec("GRANT CREATE ON test.* TO maker")
	maker.Exec(create)
	maker.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE STATUS = 'COMPLETED'")
	admin.Exec("REVOKE SELECT ON test.t FROM maker")
	require.Contains(t, admin.Await("SELECT LAST_ERROR FROM sys.CONTINUOUS_QUERIES WHERE STATE = 'FAILING'"), "SELECT command denied to user 'maker'")
	admin.Fails(1142, "REFRESH CQ c")
}

func TestHistoryIsAJobThatCanBeKilledAndWaitedFor(t *testing.T) {
	w := parallelWorld(t, "2024-01-02T00:30:00Z")
	w.Exec(readings + `INSERT INTO t VALUES ('2024-01-01 00:10:00', 9999, 1);
		CREATE CQ c BEGIN SELECT SUM(v + SLEEP(g)) AS v INTO sums FROM t GROUP BY time(1h) END`)
	const executing = "SELECT ID FROM sys.COMPUTE_JOBS WHERE KIND = ? AND STATUS = 'EXECUTING'"
	w.Exec("KILL COMPUTE ?", w.Await(executing, "CQ_BACKFILL"))
	w.AwaitRows("SELECT STATE, RETRY_TIME, BUCKETS_OWED, COMPLETE_UNTIL FROM sys.CONTINUOUS_QUERIES", "ACTIVE | 2024-01-02T01:00:00Z | 24 | 2024-01-01T00:00:00Z")

	waiting := sqltest.Use(t, w.Engine.DB("test")).Go("WAIT FOR CQ c")
	job := w.Await(executing, "CQ_WAIT")
	w.Exec("KILL QUERY ?", w.Row("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL = 'WAIT FOR CQ c'"))
	require.EqualValues(t, 1317, sqltest.Number(<-waiting))
	require.Equal(t, "CANCELED", w.Row("SELECT STATUS FROM sys.COMPUTE_JOBS WHERE ID = ?", job))

	w.Exec("UPDATE t SET g = 0; WAIT FOR CQ c")
	require.Equal(t, []string{"01 00:00 | 1"}, w.Rows(sums))
	require.Equal(t, "NULL | 0", w.Row("SELECT RETRY_TIME, BUCKETS_OWED FROM sys.CONTINUOUS_QUERIES"))
}

func TestRowsThatComeJustAfterTheirStampAreAllCounted(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T00:00:00Z")
	w.Exec("CREATE TABLE t (ts TIMESTAMP(3) PRIMARY KEY, v INT); CREATE CQ c BEGIN SELECT SUM(v) AS v INTO sums FROM t GROUP BY time(1s) END")
	for range 100 {
		w.Advance(300 * time.Millisecond)
		w.Exec("INSERT INTO t VALUES (?, 1)", w.Now().Add(-500*time.Millisecond))
	}
	w.Advance(time.Second)
	w.AwaitRows("SELECT SUM(v) FROM sums", "100")
}

func TestPartialResults(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T00:10:00Z")
	w.Exec(readings + "CREATE CQ c PARTIAL RESULTS EVERY 5m" + hourly + "; INSERT INTO t (ts, v) VALUES ('2024-01-01 00:05:00', 1)")
	w.Advance(5 * time.Minute)
	w.AwaitRows(sums, "01 00:00 | 1")
	w.Exec("UPDATE t SET v = 2")
	w.Advance(5 * time.Minute)
	w.AwaitRows(sums, "01 00:00 | 2")
	const jobs = "SELECT COUNT(*) FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_PARTIAL'"
	before := w.Row(jobs)
	w.Crash(10 * time.Minute)
	w.AdvanceTo("2024-01-01T01:00:01Z", "c")
	require.Equal(t, before, w.Row(jobs), "the source has not changed")
}

func TestRepairKeepsWithinItsLimit(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T10:30:00Z")
	w.Exec(readings + "CREATE CQ c LATE DATA REPAIR WITHIN 3h" + hourly + `; REFRESH CQ c FROM '2024-01-01 01:00';
		INSERT INTO t (ts, v) VALUES ('2024-01-01 02:00:00', 1), ('2024-01-01 08:00:00', 2), ('2024-01-01 10:00:00', 4)`)
	w.AwaitRows(sums, "01 08:00 | 2")
	require.Equal(t, "REPAIR WITHIN 3h | 1", w.Row("SELECT LATE_DATA, CHANGES_IGNORED FROM sys.CONTINUOUS_QUERIES"))

	// Rows of an earlier layout are still read.
	w.Exec("ALTER CQ c PAUSE; INSERT INTO t (ts, v) VALUES ('2024-01-01 09:00:00', 8); ALTER TABLE t ADD COLUMN note TEXT FIRST; ALTER CQ c RESUME")
	w.AwaitRows(sums, "01 08:00 | 2", "01 09:00 | 8")
}

func TestATruncateDuringARepairSparesTheRollup(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T10:30:00Z")
	w.Exec(readings + `INSERT INTO t (ts, v) VALUES ('2024-01-01 01:00:00', 1), ('2024-01-01 05:00:00', 2);
		CREATE CQ c LATE DATA REPAIR` + hourly + "; REFRESH CQ c")
	holder := sqltest.Use(t, w.Engine.DB("test"))
	holder.Exec("BEGIN; SELECT * FROM sums FOR UPDATE")
	w.Exec("UPDATE t SET v = v + 10")
	w.Await("SELECT 1 FROM sys.TRANSACTIONS WHERE STATE = 'WAITING'")
	w.Exec("TRUNCATE t; INSERT INTO t (ts, v) VALUES ('2024-01-01 08:00:00', 4)")
	holder.Exec("ROLLBACK")
	w.AwaitRows(sums, "01 01:00 | 1", "01 05:00 | 2", "01 08:00 | 4")
	require.Equal(t, "ACTIVE | NULL", w.Row("SELECT STATE, LAST_ERROR FROM sys.CONTINUOUS_QUERIES"))
}

func TestReplacingKeepsRepairsOrWarns(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T10:30:00Z")
	replace := func(definition string) string {
		w.Exec("CREATE OR REPLACE CQ c " + definition)
		return strings.Join(w.Rows("SHOW WARNINGS"), "\n")
	}
	w.Exec(readings + "INSERT INTO t (ts, v) VALUES ('2024-01-01 01:00:00', 1), ('2024-01-01 09:00:00', 2); CREATE CQ c LATE DATA REPAIR" + hourly + "; REFRESH CQ c")
	for i, schedule := range []string{"RANGE 3h", "EVERY 4h", "EVERY 2h RANGE 5h, 1h"} {
		w.Exec("ALTER CQ c PAUSE; UPDATE t SET v = v + 10")
		require.Empty(t, replace("RESAMPLE "+schedule+" LATE DATA REPAIR"+hourly))
		w.Exec("ALTER CQ c RESUME")
		w.AwaitRows("SELECT v FROM sums ORDER BY ts LIMIT 1", fmt.Sprint(11+10*i))
	}
	w.AdvanceTo("2024-01-01T12:00:01Z", "c")
	w.AwaitRows(sums, "01 01:00 | 31", "01 09:00 | 32")

	// What a pause has left undone is owed by the new query, as is what the old one ignored.
	w.Exec("ALTER CQ c PAUSE; UPDATE t SET v = 0; INSERT INTO t (ts, v) VALUES ('2024-01-01 13:00:00', 4)")
	w.Advance(3 * time.Hour)
	require.Empty(t, replace(hourly))
	w.Exec("ALTER CQ c RESUME")
	w.AwaitRows(sums, "01 01:00 | 0", "01 09:00 | 0", "01 13:00 | 4")
	w.Exec("ALTER CQ c PAUSE; UPDATE t SET v = v + 1")
	require.Regexp(t, "owed a repair.*REFRESH", replace("LATE DATA IGNORE"+hourly))
	w.Exec("ALTER CQ c RESUME; WAIT FOR CQ c")
	require.Equal(t, "4", w.Row("SELECT SUM(v) FROM sums"))
	require.Empty(t, replace(hourly))
	w.AwaitRows(sums, "01 01:00 | 1", "01 09:00 | 1", "01 13:00 | 5")
	require.Empty(t, replace("RESAMPLE BOUNDARY '2024-01-01 00:30'"+hourly))
	w.AwaitRows(sums, "01 00:30 | 1", "01 08:30 | 1", "01 12:30 | 5")
}

// editRecord changes the stored text of a continuous query's record, and restarts.
func editRecord(w *world.World, name, old, replacement string) {
	w.T.Helper()
	key := []byte("qrtest\x00" + name)
	record, _, err := store.Get(w.T.Context(), w.Store, key)
	require.NoError(w.T, err)
	require.Contains(w.T, string(record), old)
	var batch store.Batch
	batch.Put(key, bytes.ReplaceAll(record, []byte(old), []byte(replacement)))
	require.NoError(w.T, w.Store.Commit(w.T.Context(), &batch))
	w.Crash(0)
}

func TestStoredFormats(t *testing.T) {
	t.Parallel()
	const capability = "CQ_CALENDAR_DURATION_V1"
	w := world.New(t, "2024-01-01T00:30:00Z", cqsql.Config{DisabledCapabilities: []string{capability}, NodeName: "old-node"})
	w.Exec(readings + "INSERT INTO t (ts, v) VALUES ('2024-01-01 00:10:00', 1), ('2024-01-01 01:10:00', 2); CREATE CQ c LATE DATA IGNORE" + hourly)
	const monthly = "CREATE CQ %s BEGIN SELECT SUM(v) AS v INTO %[1]s FROM t GROUP BY time(1mo) END"
	require.Contains(t, w.Fails(1210, fmt.Sprintf(monthly, "m")), capability+", which these nodes lack: old-node")

	// Format 1 goes by its stored schedule, whatever its text says, and stays format 1.
	w.Config.DisabledCapabilities = nil
	editRecord(w, "c", "time(1h)", "time(1mo)")
	w.Exec(fmt.Sprintf(monthly, "m") + "; " + fmt.Sprintf(monthly, "newer"))
	editRecord(w, "m", `"every":[1,0,0],`, "")
	editRecord(w, "newer", `"format":3`, `"format":4`)
	w.AdvanceTo("2024-01-01T02:00:01Z", "c")
	require.Equal(t, []string{"01 00:00 | 1", "01 01:00 | 2"}, w.Rows(sums))
	require.Equal(t, []string{"c | ACTIVE | 1 | NULL", "m | FAILING | 3 | 1", "newer | FAILING | 4 | 1"},
		w.Rows("SELECT NAME, STATE, FORMAT_VERSION, LAST_ERROR LIKE IF(NAME = 'm', '%damaged%', '%format 4%') FROM sys.CONTINUOUS_QUERIES"))
	w.Exec("DROP CQ newer; DROP TABLE newer")

	w.Close()
	w.Config.DisabledCapabilities = []string{capability}
	require.ErrorContains(t, w.Open(), "test.m in format 3")
}

func TestAQueryMadeDuringAnUpgradeCatchesUpAfterIt(t *testing.T) {
	for format, capability := range map[string]string{"1": "CQ_CALENDAR_DURATION_V1", "2": "CQ_LEDGER_V1"} {
		t.Run(capability, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, "2024-01-05T00:30:00Z", cqsql.Config{DisabledCapabilities: []string{capability}, NodeName: "old-node"})
			const body = " BEGIN SELECT SUM(v * price) AS v INTO sums FROM t JOIN prices USING (g) GROUP BY time(1h) END"
			w.Exec(readings + `CREATE TABLE prices (g INT PRIMARY KEY, price INT); INSERT INTO prices VALUES (0, 1);
				CREATE TABLE sums (ts TIMESTAMP PRIMARY KEY, v INT); INSERT INTO sums VALUES ('2024-01-02 00:00:00', 99);
				INSERT INTO t (ts, v) VALUES ('2024-01-01 00:10:00', 1), ('2024-01-02 00:10:00', 2), ('2024-01-05 00:10:00', 4)`)
			require.Contains(t, w.Fails(1210, "CREATE CQ c LATE DATA REPAIR EXCEPT prices"+body), capability+", which these nodes lack: old-node")
			w.Exec("CREATE CQ c" + body)
			require.Contains(t, w.Row("SHOW WARNINGS"), capability+", which these nodes lack: old-node")
			w.AdvanceTo("2024-01-05T01:00:01Z", "c")
			w.Exec("UPDATE prices SET price = 10; ALTER TABLE t SET MAINTENANCE (retention = '1d'); MAINTAIN TABLE t RETAIN")
			require.Equal(t, format+" | 3", w.Row("SELECT FORMAT_VERSION, (SELECT COUNT(*) FROM t) FROM sys.CONTINUOUS_QUERIES"))

			w.Config.DisabledCapabilities = nil
			w.Crash(0)
			w.AwaitRows(sums, "01 00:00 | 10", "02 00:00 | 99", "05 00:00 | 40")
			require.Equal(t, "3", w.Row("SELECT FORMAT_VERSION FROM sys.CONTINUOUS_QUERIES"))
		})
	}
}

func TestAWindowThatWaitsForItsSourceLendsNoBuckets(t *testing.T) {
	w := parallelWorld(t, "2024-01-01T04:30:00Z")
	w.Exec(readings + `CREATE CQ up RESAMPLE EVERY 4h RANGE 4h LATE DATA REPAIR BEGIN SELECT 1 AS g, SUM(v) AS v INTO hours FROM t GROUP BY time(1h) END;
		REFRESH CQ up FROM '2024-01-01 00:00';
		CREATE CQ down RESAMPLE EVERY 1h RANGE 3h LATE DATA REPAIR BEGIN SELECT g, SUM(v) AS v INTO filled FROM hours GROUP BY time(1h), g FILL (0) END;
		REFRESH CQ down FROM '2024-01-01 01:00'`)
	w.Advance(3 * time.Hour)
	w.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'down' AND STATE = 'WAITING'")

	// The windows from 02:00 and 03:00 have ended, and lack the group, but the one from 01:00 is the last that can run.
	const filled = "SELECT HOUR(ts), v FROM filled ORDER BY ts"
	want := []string{"1 | 5", "2 | 0", "3 | 0"}
	w.Exec("INSERT INTO t (ts, v) VALUES ('2024-01-01 01:10:00', 5)")
	w.AwaitRows(filled, want...)
	w.Exec("REFRESH CQ down FROM '2024-01-01 01:00' TO '2024-01-01 04:00'")
	require.Equal(t, want, w.Rows(filled))
}
