package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func TestAFailoverLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	primary := pgtest.Private(t)
	standby := pgtest.Standby(t, primary)
	node := join(t, "postgres://cqsql@"+primary.Address+","+standby.Address+"/postgres?sslmode=disable", "a", "--lease", "1s")
	c := node.root("")
	c.Exec("CREATE DATABASE test; USE test; CREATE TABLE t (n INT PRIMARY KEY); INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2)")
	standby.Crash()
	require.Contains(t, c.Fails(1180, "COMMIT"), "synchronous standby")
	select {
	case err := <-c.Go("INSERT INTO t VALUES (3)"):
		require.Contains(t, []int{1030, 1180, 1213}, sqltest.Number(err), "%v", err)
	case <-time.After(sqltest.Patience):
		t.Fatal("the next write hangs")
	}

	primary.Crash()
	require.NoError(t, standby.Start(t.Context()))
	c.Fails(1030, "SELECT n FROM t")
	pgtest.Promote(t, standby)
	db := peer.Connect(node.Address, "root", "", "test")
	defer db.Close()
	require.Eventually(t, func() bool {
		_, err := db.ExecContext(t.Context(), "REPLACE INTO t VALUES (4)")
		return err == nil
	}, sqltest.Patience, 10*time.Millisecond)
	require.Equal(t, []string{"1", "4"}, c.Rows("SELECT n FROM t"))
}
