package cqsql_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/kill"
)

func TestValuesThroughDatabaseSQL(t *testing.T) {
	server, _ := sqltest.Fresh(t, cqsql.Config{TimeZone: "America/New_York"})
	c := sqltest.Use(t, server.DB("test"))
	c.Exec("CREATE TABLE t (ts TIMESTAMP(6) PRIMARY KEY, u BIGINT UNSIGNED, d DECIMAL(5,2), b BLOB, e ENUM('x', 'y'), flag BOOL, nothing INT)")
	secondPass := time.Date(2024, 11, 3, 6, 30, 0, 50_000_000, time.UTC)
	for _, at := range []time.Time{secondPass.Add(-time.Hour), secondPass} {
		c.Exec("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", at, uint64(1<<63), "1.5", []byte{0, 0xff}, "y", true, nil)
	}
	require.Equal(t, "2024-11-03T01:30:00.05-05:00 | 9223372036854775808 | 1.50 | \x00\xff | y | 1 | NULL", c.Row("SELECT * FROM t WHERE ts = ?", secondPass))
	require.Equal(t, []string{"1", "2"}, c.Rows("SELECT 1; DELETE FROM t WHERE FALSE; SELECT COUNT(*) FROM t"))
	c.Fails(1054, "SELECT 1; SELECT oops")
	c.Fails(1210, "SELECT ?, ?", 1)

	tx, err := c.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true})
	require.NoError(t, err)
	_, err = tx.ExecContext(t.Context(), "DELETE FROM t")
	require.Equal(t, 1792, cqsql.ErrorNumber(err))
	require.NoError(t, tx.Rollback())
	_, err = c.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadUncommitted})
	require.Equal(t, 1235, cqsql.ErrorNumber(err))
}

func TestHandleWaitsForAllItsWork(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec("CREATE TABLE t (n INT); INSERT INTO t VALUES (0)")
	handle, unrelated := kill.NewHandle(), kill.NewHandle()
	token := unrelated.Token(handle.Token(t.Context()))

	statement := make(chan error, 1)
	go func() {
		_, err := server.Exec(token, "UPDATE test.t SET n = 1 + SLEEP(1000)")
		statement <- err
	}()
	mayEnd := make(chan struct{})
	job, err := server.Submit(token, "slow to stop", func(ctx context.Context) error {
		_, err := server.Exec(ctx, "SELECT SLEEP(1000)")
		<-mayEnd
		return err
	})
	require.NoError(t, err)
	admin.Await("SELECT 1 FROM sys.SQL_QUERIES WHERE JOB_ID = ? AND EXISTS (SELECT 1 FROM sys.LOCKS)", job.ID())

	freed := handle.CancelAsync()
	require.True(t, handle.IsCancelled())
	require.False(t, unrelated.IsCancelled())
	require.Equal(t, 1317, cqsql.ErrorNumber(<-statement))
	admin.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE STATUS = 'CANCELING'")
	select {
	case <-freed:
		t.Fatal("the handle did not wait for its job")
	default:
	}
	close(mayEnd)
	<-freed
	require.Equal(t, "CANCELED | 0 | 0", admin.Row("SELECT STATUS, (SELECT COUNT(*) FROM sys.LOCKS), (SELECT n FROM t) FROM sys.COMPUTE_JOBS"))
	handle.Cancel()

	_, err = server.Submit(token, "too late", func(context.Context) error { return nil })
	require.ErrorIs(t, err, kill.ErrCancelled)
}

func TestLongestRunningIsTheOldestStatement(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	sqltest.Use(t, server.DB("")).Go("SELECT SLEEP(1000)")
	admin.Await("SELECT 1 FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE 'SELECT SLEEP%'")
	seen := time.Now()
	admin.Exec("DO 1")
	require.Less(t, time.Since(seen), server.LongestRunning())
}

func TestAJobCanBeKilledOnce(t *testing.T) {
	server, _ := sqltest.Fresh(t, cqsql.Config{})
	job, err := server.Submit(t.Context(), "endless", func(ctx context.Context) error {
		<-ctx.Done()
		return context.Cause(ctx)
	})
	require.NoError(t, err)
	require.True(t, job.Kill())
	require.ErrorContains(t, job.Wait(t.Context()), "killed")
	require.False(t, job.Kill())
}

func TestCloseLeavesNothingRunning(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	dir := t.TempDir()
	engine, err := cqsql.Open(t.Context(), cqsql.Config{DataDir: dir})
	require.NoError(t, err)
	_, err = cqsql.Open(t.Context(), cqsql.Config{DataDir: dir})
	require.Error(t, err)

	c := sqltest.Use(t, engine.DB(""))
	c.Exec(`CREATE DATABASE test; USE test; CREATE TABLE t (ts TIMESTAMP);
		CREATE CQ c BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(1s) END;
		SUBMIT JOB INSERT INTO t SELECT NULL FROM (SELECT SLEEP(1000) AS s) AS nap WHERE s;
		BEGIN; INSERT INTO t VALUES (NOW()); SELECT * FROM t`)
	require.NoError(t, engine.Close())
	require.NoError(t, engine.Close())
	c.Hangup()
	_, err = engine.Exec(t.Context(), "SELECT 1")
	require.ErrorIs(t, err, cqsql.ErrClosed)
}
