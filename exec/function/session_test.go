package function_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/wallclock"
)

func TestNowNamesItsPassOfARepeatedHour(t *testing.T) {
	t.Parallel()
	location, err := calendar.LoadZone("America/New_York")
	require.NoError(t, err)
	zone := wallclock.NewZone(location)
	ctx := sql.NewContext(context.WithValue(t.Context(), wallclock.ZoneKey{}, zone))
	f, _ := function.Named("CURRENT_TIMESTAMP")
	now, err := f.NewInstance(ctx, []sql.Expression{expression.NewLiteral(int8(3), types.Int8)})
	require.NoError(t, err)
	for _, hour := range []int{5, 6} {
		at := time.Date(2024, time.November, 3, hour, 30, 0, 123_999_999, time.UTC)
		ctx.SetQueryTime(at)
		v, err := now.Eval(ctx, nil)
		require.NoError(t, err)
		wall, _ := v.(time.Time)
		instant, _ := zone.Instant(wall)
		require.Equal(t, "01:30:00.123000", wall.Format("15:04:05.000000"))
		require.Equal(t, at.Truncate(time.Millisecond).UnixMicro(), instant)
	}
}

func TestEpochsKeepThePassesOfARepeatedHourApart(t *testing.T) {
	t.Parallel()
	_, client := sqltest.Fresh(t, cqsql.Config{TimeZone: "America/New_York"})
	client.Exec("CREATE TABLE r (ts TIMESTAMP PRIMARY KEY); INSERT INTO r VALUES (FROM_UNIXTIME(1730611800)), (FROM_UNIXTIME(1730615400))")
	require.Equal(t, []string{"01:30:00 | 1730611800 | 5", "01:30:00 | 1730615400 | 6"},
		client.Rows("SELECT CONCAT(TIME(ts)), UNIX_TIMESTAMP(COALESCE(ts, ts)), HOUR(CONVERT_TZ(ts, 'SYSTEM', 'UTC')) FROM r ORDER BY ts"))
	require.Equal(t, "1730615400", client.Row("SELECT UNIX_TIMESTAMP(ts) FROM r WHERE ts BETWEEN FROM_UNIXTIME(1730613600) AND FROM_UNIXTIME(1730617200)"))
	require.Equal(t, "1", client.Row("SELECT COUNT(*) FROM r WHERE ts < FROM_UNIXTIME(1730613600)"))
	require.Equal(t, "2", client.Row("SELECT COUNT(DISTINCT ts) FROM r"))
}

func TestSessionFunctions(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "small"), []byte("hello"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "large"), make([]byte, 2<<20), 0o600))
	server, root := sqltest.Fresh(t, cqsql.Config{FileDir: dir, MaxPacket: 1 << 20})
	root.Exec("CREATE USER reader")
	reader := sqltest.Dial(t, server.Address, "reader", "", "")

	require.Equal(t, "hello | NULL | NULL", root.Row("SELECT LOAD_FILE('small'), LOAD_FILE('missing'), LOAD_FILE('../small')"))
	root.Fails(1301, "SELECT LOAD_FILE('large')")
	require.Regexp(t, `^NULL \| reader@% \| reader@[^%]+ \| 1 \| NULL$`,
		reader.Row("SELECT LOAD_FILE('small'), CURRENT_USER(), USER(), VERSION() = @@version, LAST_COMMIT_TSO()"))

	root.Exec("CREATE TABLE t (a INT); INSERT INTO t VALUES (1); SET time_zone = '+05:30'")
	root.Await("SELECT 1 FROM t WHERE COMMIT_WATERMARK() >= LAST_COMMIT_TSO()")
	require.Equal(t, "2023-11-15 03:43:20.123", root.Row("SELECT TSO_TIME(1700000000123 * 262144 + 5)"))
}

func TestNamedLocks(t *testing.T) {
	t.Parallel()
	server, first := sqltest.Fresh(t, cqsql.Config{})
	second := sqltest.Dial(t, server.Address, "root", "", "")
	first.Exec("SELECT GET_LOCK('a', 0)")
	require.Equal(t, "1 | 0 | 0 | 0", second.Row("SELECT GET_LOCK('b', 0), GET_LOCK('a', 0), GET_LOCK('a', 0.01), RELEASE_LOCK('a')"))

	// Each waits for the other: whichever comes second is refused, and its lock goes with its connection.
	waits := []<-chan error{first.Go("SELECT GET_LOCK('b', -1)"), second.Go("SELECT GET_LOCK('a', -1)")}
	var refusal error
	select {
	case refusal = <-waits[0]:
		first, second, waits = second, first, waits[1:]
	case refusal = <-waits[1]:
	}
	require.Equal(t, 3058, sqltest.Number(refusal))
	second.Hangup()
	require.NoError(t, <-waits[0])
	require.Equal(t, "2", first.Row("SELECT RELEASE_ALL_LOCKS()"))
}

// The engine's grammar takes these units only as quoted names. The answers are MySQL's.
func TestIntervalsOfSeveralFields(t *testing.T) {
	t.Parallel()
	_, client := sqltest.Fresh(t, cqsql.Config{})
	for interval, shifted := range map[string]string{
		"'1:2' `HOUR_MINUTE`":           "2024-01-31 01:02:00",
		"'1 2:3:4.5' `DAY_MICROSECOND`": "2024-02-01 02:03:04.500000",
		"'-1-1' `YEAR_MONTH`":           "2022-12-31",
		"'1:2' `DAY_SECOND`":            "2024-01-31 00:01:02",
		"'1:2:3' `DAY_HOUR`":            "NULL",
	} {
		require.Equal(t, shifted, client.Row("SELECT '2024-01-31' + INTERVAL "+interval), interval)
	}
}
