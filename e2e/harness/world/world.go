package cqsql_test

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

// world is an engine whose clock a test can move on, and whose machine it can crash.
// Its client is in a database named test.
type world struct {
	*sqltest.Client
	t      *testing.T
	config cqsql.Config
	engine *cqsql.Engine
	store  store.Store
	disk   *storetest.Disk
	url    string                        // of the database that takes the disk's place, if PostgreSQL is chosen
	cut    *atomic.Bool                  // once set, the running engine can write nothing there
	wrap   func(store.Store) store.Store // if set, the engine gets the store through it
	ahead  atomic.Int64                  // of the real clock
}

func newWorld(t *testing.T, start string, config cqsql.Config) *world {
	t.Helper()
	return newWrappedWorld(t, start, config, nil)
}

func newWrappedWorld(t *testing.T, start string, config cqsql.Config, wrap func(store.Store) store.Store) *world {
	t.Helper()
	w := &world{t: t, config: config, disk: storetest.NewDisk(), wrap: wrap}
	if pgtest.Chosen() {
		w.url, w.config.NodeName = pgtest.Database(t), cmp.Or(config.NodeName, "world")
	}
	w.ahead.Store(int64(time.Until(instant(t, start))))
	require.NoError(t, w.open())
	t.Cleanup(w.close)
	return w
}

func embeddedOnly(t *testing.T, why string) {
	t.Helper()
	if pgtest.Chosen() {
		t.Skip("for the embedded store: " + why)
	}
}

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())).Round(0) }

func (w *world) open() (err error) {
	var shared *postgres.Store
	if w.url == "" {
		w.store, err = pebble.Open("data", pebble.Options{FS: w.disk, CacheBytes: 8 << 20})
	} else {
		shared, err = postgres.Open(w.t.Context(), w.url, postgres.Options{Patience: sqltest.Patience})
		w.store = shared
	}
	if err != nil {
		return err
	}
	if w.wrap != nil {
		w.store = w.wrap(w.store)
	}
	given := w.store
	if w.cut = new(atomic.Bool); shared != nil {
		given = severable{shared, w.store, w.cut}
	}
	if w.engine, err = cqsql.OpenOn(w.t.Context(), w.config, given, w.now); err != nil {
		return err
	}
	w.Client = sqltest.Use(w.t, w.engine.DB(""))
	w.Exec("CREATE DATABASE IF NOT EXISTS test; USE test")
	return nil
}

// severable is PostgreSQL through a test's wrapper, for a node that may die.
type severable struct {
	*postgres.Store
	wrapped store.Store
	cut     *atomic.Bool
}

func (s severable) Commit(ctx context.Context, batch *store.Batch) error {
	if s.cut.Load() {
		return store.ErrClosed
	}
	return s.wrapped.Commit(ctx, batch)
}

func (s severable) AdvanceFence(ctx context.Context, tso uint64) error {
	if s.cut.Load() {
		return store.ErrClosed
	}
	return s.wrapped.AdvanceFence(ctx, tso)
}

func (w *world) close() {
	if w.engine != nil {
		if err := w.engine.Close(); !w.cut.Load() {
			require.NoError(w.t, err)
		}
	}
}

// crash loses all that is not synced, lets some time pass, and starts again.
func (w *world) crash(outage time.Duration) {
	w.t.Helper()
	w.restartOn(w.freeze(), outage)
}

// freeze returns what is on disk. Nothing that the engine writes from now on outlasts restartOn.
func (w *world) freeze() *storetest.Disk {
	w.cut.Store(w.url != "")
	return w.disk.CrashClone(vfs.CrashCloneCfg{})
}

// restartOn starts again on what the disk held at a crash.
func (w *world) restartOn(disk *storetest.Disk, outage time.Duration) {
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
