// Package pgtest gives tests a real PostgreSQL, and a proxy that spoils its commits.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jackc/pgx/v5"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// Chosen reports whether CQSQL_TEST_STORE asks that the tests which can run on either store use PostgreSQL.
func Chosen() bool { return os.Getenv("CQSQL_TEST_STORE") == "postgres" }

func start(t testing.TB) *peer.Postgres {
	t.Helper()
	if _, err := peer.FindPostgres(); err != nil {
		testtool.Missing(t, "PostgreSQL")
	}
	// No test here crashes the machine, and a crash of the server loses nothing that it has written.
	server, err := peer.StartPostgres(context.Background(), "fsync=off", "shared_buffers=64MB")
	require.NoError(t, err)
	return server
}

// Private returns a server for one test alone, which it may crash.
func Private(t testing.TB) *peer.Postgres {
	t.Helper()
	server := start(t)
	t.Cleanup(func() { require.NoError(t, server.Remove()) })
	return server
}

// Standby returns a server that follows a private one, which waits for it at each commit.
func Standby(t testing.TB, primary *peer.Postgres) *peer.Postgres {
	t.Helper()
	standby, err := primary.StartStandby(context.Background())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, standby.Remove()) })
	admin := Connect(t, primary.URL("postgres"))
	for _, text := range []string{"ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()"} {
		_, err := admin.Exec(t.Context(), text)
		require.NoError(t, err)
	}
	Await(t, admin, "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'")
	return standby
}

// Promote makes a standby the primary.
func Promote(t testing.TB, standby *peer.Postgres) {
	t.Helper()
	_, err := Connect(t, standby.URL("postgres")).Exec(t.Context(), "SELECT pg_promote()")
	require.NoError(t, err)
}

// Pooled returns the URL of a private server's database through PgBouncer.
func Pooled(t testing.TB, server *peer.Postgres, database string) string {
	t.Helper()
	path, err := exec.LookPath("pgbouncer")
	if err != nil {
		path = testtool.File(t, "/usr/sbin/pgbouncer")
	}
	pooler, url, err := server.StartPooler(context.Background(), path, database)
	require.NoError(t, err)
	t.Cleanup(pooler.Kill)
	return url
}

// Await repeats a query until it has a row.
func Await(t testing.TB, conn *pgx.Conn, query string) {
	t.Helper()
	require.Eventually(t, func() bool { return conn.QueryRow(t.Context(), query).Scan() == nil }, time.Minute, 5*time.Millisecond, query)
}

// shared runs while any test uses it.
var shared struct {
	sync.Mutex
	server           *peer.Postgres
	users, databases int
}

// Database returns the URL of a new database, which lasts until the test ends.
func Database(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.users == 0 {
		shared.server = start(t)
	}
	shared.users, shared.databases = shared.users+1, shared.databases+1
	name, admin := fmt.Sprint("test", shared.databases), shared.server.Connect("postgres")
	t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 {
			require.NoError(t, shared.server.Remove())
		}
	})
	defer admin.Close()
	_, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	return shared.server.URL(name)
}

// Connect connects to a database until the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}
