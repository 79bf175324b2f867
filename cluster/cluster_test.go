package cluster_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/rig"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

// node is one of several engines in a database, with a client in test.
type node struct {
	*sqltest.Client
	engine *cqsql.Engine
	store  *pausing
}

// pausing is the store of a node that can stop between a commit and its answer, and renew no lease meanwhile.
type pausing struct {
	*postgres.Store
	armed, paused   atomic.Bool
	landed, resumed chan struct{}
}

func (s *pausing) Commit(ctx context.Context, batch *store.Batch) error {
	if s.paused.Load() {
		<-s.resumed
	}
	err := s.Store.Commit(ctx, batch)
	if batch.TSO == 0 || !s.armed.Swap(false) {
		return err
	}
	s.paused.Store(true)
	close(s.landed)
	<-s.resumed
	return storetest.ErrTimeout
}

func joinNode(t *testing.T, url string, config cqsql.Config) node {
	t.Helper()
	return joinWithZoneRules(t, url, config, calendar.ZoneRules())
}

func joinWithZoneRules(t *testing.T, url string, config cqsql.Config, version string) node {
	t.Helper()
	shared, err := postgres.Open(t.Context(), url, postgres.Options{Patience: sqltest.Patience})
	require.NoError(t, err)
	n := node{store: &pausing{Store: shared, landed: make(chan struct{}), resumed: make(chan struct{})}}
	n.engine, err = world.OpenEngine(t.Context(), config, rig.Parts{Store: n.store, Now: time.Now, ZoneRules: version})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, n.engine.Close()) })
	n.Client = sqltest.Use(t, n.engine.DB(""))
	n.Exec("CREATE DATABASE IF NOT EXISTS test; USE test")
	return n
}

func TestAPausedNodeNeverCallsALandedCommitFailed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		statement, meanwhile string
		answer               int
	}{
		"DDL":                   {"CREATE TABLE made (n INT)", "MAINTAIN TABLE other CLEANUP", 0},
		"its table is dropped":  {"INSERT INTO t VALUES (1)", "DROP TABLE t; MAINTAIN TABLE other CLEANUP", 1180},
		"its history has ended": {"INSERT INTO t VALUES (1)", "ALTER TABLE t SET MAINTENANCE (history = '0s'); MAINTAIN TABLE t EXPIRE", 1180},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.Database(t)
			leader := joinNode(t, url, cqsql.Config{NodeName: "leader"})
			leader.Exec("CREATE TABLE t (n INT); CREATE TABLE other (n INT)")
			follower := joinNode(t, url, cqsql.Config{NodeName: "follower", Lease: time.Second})
			resume := sync.OnceFunc(func() { close(follower.store.resumed) })
			defer resume()
			follower.store.armed.Store(true)
			answer := follower.Go(c.statement)
			select {
			case <-follower.store.landed:
			case err := <-answer:
				t.Fatalf("the statement ended before its commit: %v", err)
			}
			leader.Exec("INSERT INTO other VALUES (1)")
			leader.Await("SELECT 1 FROM DUAL WHERE COMMIT_WATERMARK() > LAST_COMMIT_TSO()")
			leader.Exec(c.meanwhile)
			resume()
			err := <-answer
			assert.Equal(t, c.answer == 0, err == nil, "%v", err)
			assert.Equal(t, c.answer, sqltest.Number(err), "%v", err)
		})
	}
}

func TestOnlyTheNewestZoneRulesWriteBuckets(t *testing.T) {
	t.Parallel()
	url, config := pgtest.Database(t), cqsql.Config{NodeName: "older", MinEvery: calendar.Duration{Fixed: time.Millisecond}}
	older := joinNode(t, url, config)
	config.NodeName = "newer"
	newer := joinWithZoneRules(t, url, config, "2999a")
	require.Equal(t, []string{"2999a", calendar.ZoneRules()}, older.Rows("SELECT ZONE_RULES FROM sys.NODES ORDER BY NAME"))
	id := newer.Row("SELECT NODE_ID FROM sys.NODES WHERE NAME = 'newer'") // @@node_id is that of the process's last engine
	older.Exec("CREATE TABLE t (ts TIMESTAMP(3) PRIMARY KEY); INSERT INTO t VALUES ('2024-01-01')")
	for i := range 8 {
		older.Exec(fmt.Sprintf("CREATE CQ q%d TIME ZONE 'Europe/Berlin' LATE DATA IGNORE BEGIN SELECT COUNT(*) AS n INTO t%[1]d FROM t GROUP BY time(500ms) END", i))
	}
	const allHaveRun = "SELECT 1 FROM sys.CONTINUOUS_QUERIES HAVING MIN(NEXT_EXECUTION_TIME) > ? + INTERVAL 1 SECOND"
	older.Await(allHaveRun, time.Now())
	const refresh = "REFRESH CQ q0 FROM '2024-01-01' TO '2024-01-01 02:00'"
	assert.Contains(t, older.Fails(5110, refresh), "node newer ("+id+")")
	assert.Empty(t, older.Rows("SELECT * FROM t0"))
	newer.Exec(refresh)
	assert.Len(t, older.Rows("SELECT * FROM t0"), 1)

	require.NoError(t, newer.engine.Close())
	older.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES HAVING SUM(LAST_ERROR LIKE '%newest time zone rules%') = 8")
	older.Exec("DROP NODE ?", id)
	older.Await(allHaveRun, time.Now())
}
