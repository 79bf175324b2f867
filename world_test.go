package cqsql_test

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/internal/sqltest"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/internal/store/pebble"
)

// world is an engine whose clock a test can move on, and whose machine it can crash.
// Its client is in a database named test.
type world struct {
	*sqltest.Client
	t      *testing.T
	config cqsql.Config
	engine *cqsql.Engine
	store  store.Store
	disk   *vfs.MemFS
	wrap   func(store.Store) store.Store // if set, the engine gets the store through it
	ahead  atomic.Int64                  // of the real clock
}

func newWorld(t *testing.T, start string, config cqsql.Config) *world {
	t.Helper()
	return newWrappedWorld(t, start, config, nil)
}

func newWrappedWorld(t *testing.T, start string, config cqsql.Config, wrap func(store.Store) store.Store) *world {
	t.Helper()
	w := &world{t: t, config: config, disk: vfs.NewCrashableMem(), wrap: wrap}
	w.ahead.Store(int64(time.Until(instant(t, start))))
	require.NoError(t, w.open())
	t.Cleanup(w.close)
	return w
}

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())).Round(0) }

func (w *world) open() (err error) {
	if w.store, err = pebble.Open("data", pebble.Options{FS: w.disk, CacheBytes: 8 << 20}); err != nil {
		return err
	}
	if w.wrap != nil {
		w.store = w.wrap(w.store)
	}
	if w.engine, err = cqsql.OpenOn(w.t.Context(), w.config, w.store, w.now); err != nil {
		return err
	}
	w.Client = sqltest.Use(w.t, w.engine.DB(""))
	w.Exec("CREATE DATABASE IF NOT EXISTS test; USE test")
	return nil
}

func (w *world) close() {
	if w.engine != nil {
		require.NoError(w.t, w.engine.Close())
	}
}

// crash loses all that is not synced, lets some time pass, and starts again.
func (w *world) crash(outage time.Duration) {
	w.t.Helper()
	w.restartOn(w.disk.CrashClone(vfs.CrashCloneCfg{}), outage)
}

// restartOn starts again on what the disk held at a crash.
func (w *world) restartOn(disk *vfs.MemFS, outage time.Duration) {
	w.t.Helper()
	w.close()
	w.disk = disk
	w.ahead.Add(int64(outage))
	require.NoError(w.t, w.open())
}

// advance moves the clock on, and has the queries that are not paused look at it.
func (w *world) advance(d time.Duration) {
	w.t.Helper()
	w.ahead.Add(int64(d))
	for _, name := range w.Rows("SELECT NAME FROM sys.CONTINUOUS_QUERIES WHERE STATE <> 'PAUSED' AND SOURCE IS NOT NULL") {
		w.Exec("ALTER CQ " + name + " RESUME")
	}
}

// advanceTo moves the clock on to an instant, and waits until a query has caught up.
func (w *world) advanceTo(at, query string) {
	w.t.Helper()
	w.advance(instant(w.t, at).Sub(w.now()))
	w.awaitCaughtUp(query)
}

func (w *world) awaitCaughtUp(query string) {
	w.t.Helper()
	w.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES WHERE NAME = ? AND NEXT_EXECUTION_TIME > ?", query, w.now())
}

// awaitRows waits until a query has those rows.
func (w *world) awaitRows(query string, want ...string) {
	w.t.Helper()
	for deadline := time.Now().Add(sqltest.Patience / 4); time.Now().Before(deadline) && !slices.Equal(w.Rows(query), want); {
		time.Sleep(10 * time.Millisecond)
	}
	require.Equal(w.t, want, w.Rows(query), "%v", w.Rows("SELECT NAME, STATE, LAST_ERROR, DEFINITION FROM sys.CONTINUOUS_QUERIES"))
}
