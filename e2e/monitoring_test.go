package e2e

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func (s server) metrics(user string) map[string]float64 {
	s.t.Helper()
	values, err := s.Metrics(s.t.Context(), user)
	require.NoError(s.t, err)
	return values
}

// requireRise requires work to raise series by so much.
func (s server) requireRise(want map[string]float64, work func()) {
	s.t.Helper()
	before := s.metrics("")
	work()
	after, got := s.metrics(""), map[string]float64{}
	for series := range want {
		require.Contains(s.t, after, series)
		got[series] = after[series] - before[series]
	}
	require.Equal(s.t, want, got)
}

func TestMetricsCountWhatHappens(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	s.requireRise(map[string]float64{
		`cqsql_statement_duration_seconds_count{type="ddl"}`: 1, `cqsql_statement_duration_seconds_count{type="dml"}`: 2,
		`cqsql_statement_duration_seconds_count{type="query"}`: 3, `cqsql_statement_errors_total{number="1062"}`: 1,
	}, func() {
		c.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
		c.Fails(1062, "INSERT INTO t VALUES (1)")
		for range 3 {
			c.Row("SELECT id FROM t WHERE id = 1")
		}
	})

	var waited <-chan error
	s.requireRise(map[string]float64{"cqsql_lock_waiters": 1, "cqsql_connections": 2, "cqsql_open_transactions": 2}, func() {
		s.root("test").Exec("BEGIN; DELETE FROM t")
		waited = s.root("test").Go("DELETE FROM t")
		c.Await("SELECT 1 FROM sys.LOCKS WHERE NOT GRANTED")
	})
	s.requireRise(map[string]float64{
		"cqsql_lock_waiters": -1, `cqsql_lock_wait_duration_seconds_count{outcome="granted"}`: 1,
		`cqsql_kills_total{kind="transaction"}`: 1, "cqsql_store_commit_duration_seconds_count": 1,
	}, func() {
		c.Exec("KILL TRANSACTION ?", c.Row("SELECT BLOCKED_BY_TX_ID FROM sys.LOCKS WHERE NOT GRANTED"))
		require.NoError(t, <-waited)
	})
	s.requireRise(map[string]float64{`cqsql_kills_total{kind="job"}`: 1, `cqsql_jobs_ended_total{kind="statement",status="canceled"}`: 1}, func() {
		c.Exec("KILL COMPUTE ?", c.Row("SUBMIT JOB INSERT INTO t SELECT SLEEP(100)"))
	})
}

func TestMetricsNameAFailingQueryOnlyToWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	s, c := fresh(t, "--min-every=10ms")
	c.Exec(`CREATE USER stranger; CREATE TABLE t (ts TIMESTAMP(3) PRIMARY KEY); CREATE TABLE counts (ts TIMESTAMP(3) PRIMARY KEY, n INT CHECK (n < 0));
		CREATE CQ ` + "`se\"cret`" +
		` RESAMPLE EVERY 100ms RANGE 10m BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(100ms) END; INSERT INTO t VALUES (NOW(3))`)
	c.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES WHERE STATE = 'FAILING'")
	const lag, failing = `cqsql_cq_lag_seconds{name="se\"cret",schema="test"}`, `cqsql_cq_failing{name="se\"cret",schema="test"}`
	named := s.metrics("root")
	require.Positive(t, named[lag])
	require.Equal(t, []float64{1, 1, named[lag]}, []float64{named[failing], named[`cqsql_cqs{state="failing"}`], named["cqsql_cq_max_lag_seconds"]})
	for _, user := range []string{"", "stranger"} {
		totals := s.metrics(user)
		require.Positive(t, totals["cqsql_cq_failures_total"])
		require.NotContains(t, totals, lag)
	}
	_, err := s.Metrics(t.Context(), "nobody")
	require.ErrorContains(t, err, "401")
}

func TestTheManualAndTheAlertsKnowTheMetrics(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE TABLE t (ts TIMESTAMP PRIMARY KEY); CREATE CQ q BEGIN SELECT COUNT(*) AS n INTO u FROM t GROUP BY time(1y) END; REFRESH CQ q")
	c.Fails(1064, "nonsense")
	name, histogramPart := regexp.MustCompile(`cqsql_\w+`), regexp.MustCompile(`_(bucket|sum|count)$`)
	namesIn := func(text string) map[string]bool {
		names := map[string]bool{}
		for _, found := range name.FindAllString(text, -1) {
			names[histogramPart.ReplaceAllString(found, "")] = true
		}
		return names
	}
	served := namesIn(strings.Join(slices.Collect(maps.Keys(s.metrics("root"))), " "))
	require.Equal(t, served, namesIn(fileText(t, "../docs/monitoring.md")))
	require.Subset(t, served, namesIn(fileText(t, "../packaging/alerts.yml")))
}

func TestEveryNodeHasMetrics(t *testing.T) {
	t.Parallel()
	nodes, _ := threeNodes(t)
	for _, node := range nodes {
		values := node.metrics("")
		require.Equal(t, []float64{1, 3}, []float64{values["cqsql_store_up"], values[`cqsql_nodes{state="alive"}`]})
		require.Positive(t, values["cqsql_store_size_bytes"])
		require.Less(t, values["cqsql_watermark_lag_seconds"], sqltest.Patience.Seconds())
	}
}

func TestMetricsOutlastTheStore(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Private(t)
	node := join(t, postgres.URL("postgres"), "a", "--lease", "1s")
	postgres.Crash()
	values := node.metrics("root")
	require.Contains(t, values, "cqsql_store_up")
	require.Zero(t, values["cqsql_store_up"])
	require.NotContains(t, values, "cqsql_store_size_bytes")
}

func TestSlowStatementsAreLoggedWithoutPasswords(t *testing.T) {
	t.Parallel()
	s, c := fresh(t, "--long-query-time=1h")
	require.Equal(t, "3600", c.Row("SELECT @@long_query_time"))
	c.Exec("SELECT 'quick'")
	c.Exec("SET long_query_time = 0.05")
	c.Exec("SELECT SLEEP(0.06), 'two\nlines'")
	c.Exec("SET long_query_time = 0")
	c.Exec("CREATE USER u IDENTIFIED BY 'hunter2'")
	c.Exec("SET GLOBAL slow_query_log = OFF")
	c.Exec("SELECT 'unlogged'")
	c.Exec("DO 1") // by whose answer the one before has been reported
	log := s.Log()
	require.Regexp(t, `"level":"warn","seconds":.*"account":"root@%".*"schema":"test".*"sql":"SELECT SLEEP\(0.06\), 'two\\nlines'".*"slow statement"`, log)
	require.Contains(t, log, "CREATE USER u")
	require.NotRegexp(t, "quick|hunter2|unlogged", log)
}

func TestProfilesAreForAdministrators(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE USER watcher; GRANT PROCESS ON *.* TO watcher")
	for _, try := range []struct {
		user, path, want string
		status           int
	}{
		{"nobody", "heap", "Log in", 401},
		{"watcher", "heap", "SUPER", 403},
		{"root", "", `"heap"`, 200},
		{"root", "goroutine?debug=1", "main.main", 200},
		{"root", "profile?seconds=1", "\x1f\x8b", 200},
		{"root", "profile?seconds=0", "seconds", 400},
		{"root", "cmdline", "No such profile", 404},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.HTTPAddress+"/debug/pprof/"+try.path, nil)
		require.NoError(t, err)
		request.SetBasicAuth(try.user, "")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		require.Equal(t, try.status, response.StatusCode, try)
		require.Contains(t, string(body), try.want)
	}
}
