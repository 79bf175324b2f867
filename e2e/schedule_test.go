package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// TestExplainMatchesJavaTime puts every schedule that java.time has computed through EXPLAIN CQ.
func TestExplainMatchesJavaTime(t *testing.T) {
	t.Parallel()
	_, c := sqltest.Fresh(t, cqsql.Config{TimeZone: "Asia/Tokyo"})
	c.Exec("CREATE TABLE t (ts TIMESTAMP(6) PRIMARY KEY)")
	rows := readTable(t, "../cq/calendar/testdata/schedules.tsv")
	require.Len(t, rows, 884)
	for len(rows) > 0 {
		name, zone, every, boundary, span, from := rows[0][0], rows[0][1], rows[0][2], rows[0][3], rows[0][4], rows[0][5]
		var want []string
		for first := strings.Join(rows[0][:6], " "); len(rows) > 0 && strings.Join(rows[0][:6], " ") == first; rows = rows[1:] {
			want = append(want, strings.Join(rows[0][6:], " | "))
		}
		resample := "RESAMPLE EVERY " + every
		if boundary != "-" {
			resample += " BOUNDARY " + boundary
		}
		if span != "-" {
			resample += " RANGE " + span
		}
		c.Exec(fmt.Sprintf("CREATE OR REPLACE CQ c %s TIME ZONE '%s' BEGIN SELECT COUNT(*) AS n INTO counts FROM t END", resample, zone))
		require.Equal(t, want, c.Rows("EXPLAIN CQ c FROM ? LIMIT ?", from, len(want)), name)

		// What SHOW CREATE gives is the same schedule again.
		_, definition, _ := strings.Cut(c.Row("SHOW CREATE CQ c"), " | ")
		c.Exec("DROP CQ c; " + definition)
		require.Equal(t, want, c.Rows("EXPLAIN CQ c FROM ? LIMIT ?", from, len(want)), definition)
	}
}

func TestMonthlyQueryFiresOnceOverTheMonthBefore(t *testing.T) {
	t.Parallel()
	_, c := fresh(t, "--time-zone=UTC")
	c.Exec("CREATE TABLE t (ts TIMESTAMP(6) PRIMARY KEY, n INT)")
	boundary := time.Now().UTC().Add(2 * time.Second).Truncate(time.Millisecond)
	start := boundary.AddDate(0, -1, 0)
	if start.Month() == boundary.Month() { // the month before is shorter
		start = start.AddDate(0, 0, -start.Day())
	}
	at := func(t time.Time) string { return t.Format("2006-01-02 15:04:05.000000") }
	c.Exec(fmt.Sprintf(`INSERT INTO t VALUES ('%s', 1), ('%s', 10), ('%s', 100), ('%s', 1000);
		CREATE CQ monthly RESAMPLE EVERY 1mo BOUNDARY '%s' BEGIN SELECT SUM(n) AS n INTO sums FROM t END`,
		at(start.Add(-time.Microsecond)), at(start), at(boundary.Add(-time.Microsecond)), at(boundary), at(boundary)))

	c.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE STATUS = 'COMPLETED' AND KIND = 'CQ_RUN'")
	require.Equal(t, at(start)+" | 110", c.Row("SELECT * FROM sums WHERE ts >= ?", at(start)))
	require.Equal(t, at(start)+" | "+at(boundary)+" | 1", c.Row("SELECT RANGE_START, RANGE_END, START_TIME >= RANGE_END FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_RUN'"))
	require.Equal(t, "1 | 1", c.Row("SELECT NEXT_OCCURRENCE, NEXT_EXECUTION_TIME > NOW() + INTERVAL 27 DAY FROM sys.CONTINUOUS_QUERIES"))
}

func TestEveryWindowIsWrittenOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	const crashes, prefilledSeconds = 5, 600
	dir := t.TempDir()
	s := serve(t, dir, "--time-zone=UTC")
	c := s.root("")
	// The trigger would show a window that was written twice, which replacing its rows would hide.
	c.Exec(fmt.Sprintf(`CREATE DATABASE test; USE test;
		CREATE TABLE ticks (ts TIMESTAMP PRIMARY KEY); CREATE TABLE acknowledged (id INT PRIMARY KEY);
		CREATE TABLE counts (ts TIMESTAMP PRIMARY KEY, n INT); CREATE TABLE writes (ts TIMESTAMP);
		CREATE TRIGGER audit AFTER INSERT ON counts FOR EACH ROW INSERT INTO writes VALUES (NEW.ts);
		INSERT INTO ticks WITH RECURSIVE s (i) AS (SELECT -5 UNION ALL SELECT i + 1 FROM s WHERE i < %d) SELECT NOW() + INTERVAL i SECOND FROM s;
		CREATE CQ each_second BEGIN SELECT COUNT(*) AS n INTO counts FROM ticks GROUP BY time(1s) END`, prefilledSeconds))
	first := c.Await("SELECT UNIX_TIMESTAMP(MIN(ts)) FROM counts HAVING COUNT(*) > 0")

	var acknowledged []string
	next := 0
	for range crashes {
		var inserting sync.WaitGroup
		db := peer.Connect(s.Address, "root", "", "test")
		inserting.Go(func() {
			for next++; ; next++ {
				if _, err := db.ExecContext(t.Context(), "INSERT INTO acknowledged VALUES (?)", next); err != nil {
					return
				}
				acknowledged = append(acknowledged, fmt.Sprint(next))
			}
		})
		c.Await("SELECT 1 FROM counts HAVING COUNT(*) > ? AND EXISTS (SELECT 1 FROM acknowledged WHERE id > ?)",
			c.Row("SELECT COUNT(*) FROM counts"), c.Row("SELECT COALESCE(MAX(id), 0) FROM acknowledged"))
		s.Kill()
		inserting.Wait()
		db.Close()
		s = serve(t, dir, "--time-zone=UTC")
		c = s.root("test")
	}

	c.Await("SELECT 1 FROM counts WHERE ts >= ?", c.Row("SELECT NOW()"))
	c.Exec("ALTER CQ each_second PAUSE")
	windows := c.Row("SELECT UNIX_TIMESTAMP(MAX(ts)) - " + first + " + 1 FROM counts")
	require.Equal(t, windows+" | "+windows, c.Row("SELECT COUNT(*), SUM(n) FROM counts"))
	require.Equal(t, windows+" | "+windows, c.Row("SELECT COUNT(*), COUNT(DISTINCT ts) FROM writes"))
	stored := map[string]bool{}
	for _, id := range c.Rows("SELECT id FROM acknowledged") {
		stored[id] = true
	}
	require.NotEmpty(t, acknowledged)
	for _, id := range acknowledged {
		require.True(t, stored[id], "insert %s was acknowledged and is lost", id)
	}
}
