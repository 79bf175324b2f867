package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// TestRunaways runs alone, as it counts the process's goroutines.
func TestRunaways(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{MemoryLimit: 2 << 30})
	for _, statement := range runaway.Setup {
		admin.Exec(statement)
	}
	for _, shape := range runaway.Shapes() {
		t.Run(shape.Name, func(t *testing.T) {
			dial := func() *sqltest.Client { return sqltest.Dial(t, server.Address, "root", "", "test") }
			admin, victim, blocker := dial(), dial(), dial()
			connection := victim.Row("SELECT CONNECTION_ID()")
			if shape.Blocker != "" {
				blocker.Rows("BEGIN; " + shape.Blocker)
			}
			goroutines := goleak.IgnoreCurrent()
			answer := make(chan error, 1)
			go func() {
				_, err := victim.ExecContext(t.Context(), shape.SQL)
				answer <- err
			}()

			id := awaitRunaway(t, admin, connection, answer)
			require.EqualValues(t, 1, admin.Exec("KILL QUERY '"+id+"'"))
			require.Empty(t, admin.Rows("SELECT 1 FROM sys.SQL_QUERIES WHERE CONNECTION_ID = "+connection+
				" UNION ALL SELECT 1 FROM sys.TRANSACTIONS WHERE CONNECTION_ID = "+connection))
			requireInterrupted(t, answer)

			blocker.Rows("ROLLBACK; SELECT RELEASE_ALL_LOCKS()")
			require.Empty(t, admin.Rows(othersWork))
			require.Equal(t, "1000 | 0 | 0 | 0 | 1", victim.Row(`SELECT COUNT(*), SUM(v), (SELECT COUNT(*) FROM sink),
				(SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_NAME = 'made'), IS_FREE_LOCK('runaway') FROM numbers`))
			require.NoError(t, goleak.Find(goroutines, idleLink, waitingForNotices, askingForNotices))
			admin.Exec("KILL " + connection) // it may have set variables
			require.Zero(t, server.MemoryHeld())
		})
	}
}

// awaitRunaway returns the id of a connection's request, once that is well under way.
func awaitRunaway(t *testing.T, admin *sqltest.Client, connection string, answer <-chan error) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), sqltest.Patience)
	defer cancel()
	for {
		ids := admin.Rows("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE PARENT_QUERY_ID IS NULL AND CONNECTION_ID = " + connection +
			" AND START_TIME < NOW(6) - INTERVAL 100000 MICROSECOND")
		if len(ids) > 0 {
			return ids[0]
		}
		select {
		case err := <-answer:
			require.FailNow(t, "it ended by itself", "%v", err)
		case <-ctx.Done():
			require.FailNow(t, "it is not in the view")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Between two nodes these come and go whatever the statements do.
var (
	idleLink          = goleak.IgnoreAnyFunction("github.com/cqsql/cqsql/cluster.(*link).frames")
	waitingForNotices = goleak.IgnoreTopFunction("github.com/cqsql/cqsql/cluster.(*mailbox).take")
	askingForNotices  = goleak.IgnoreTopFunction("github.com/cqsql/cqsql/cluster.(*link).exchange")
)
