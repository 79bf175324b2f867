// Package world gives tests an engine whose clock and store are theirs to meddle with.
package world

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/internal/rig"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

// World is an engine whose clock a test can move on, and whose machine it can crash.
// Its client is in a database named test.
type World struct {
	*sqltest.Client
	T      *testing.T
	Config cqsql.Config
	Engine *cqsql.Engine
	Store  store.Store
	Disk   *storetest.Disk
	url    string                        // of the database that takes the disk's place, if PostgreSQL is chosen
	cut    *atomic.Bool                  // once set, the running engine can write nothing there
	wrap   func(store.Store) store.Store // if set, the engine gets the store through it
	Ahead  atomic.Int64                  // of the real clock
}

// New opens a world whose clock reads start, on the chosen store, until the test ends.
func New(t *testing.T, start string, config cqsql.Config) *World {
	t.Helper()
	return NewWrapped(t, start, config, nil)
}

// NewWrapped is New for an engine that reaches its store through a wrapper.
func NewWrapped(t *testing.T, start string, config cqsql.Config, wrap func(store.Store) store.Store) *World {
	t.Helper()
	w := &World{T: t, Config: config, Disk: storetest.NewDisk(), wrap: wrap}
	if pgtest.Chosen() {
		w.url, w.Config.NodeName = pgtest.Database(t), cmp.Or(config.NodeName, "world")
	}
	w.Ahead.Store(int64(time.Until(Instant(t, start))))
	require.NoError(t, w.Open())
	t.Cleanup(w.Close)
	return w
}

// NewOnPostgres opens a world with the real time, in the database at url.
func NewOnPostgres(t *testing.T, url string, config cqsql.Config) *World {
	t.Helper()
	w := &World{T: t, Config: config, Disk: storetest.NewDisk(), url: url}
	w.Config.NodeName = "world"
	require.NoError(t, w.Open())
	t.Cleanup(w.Close)
	return w
}

// freezeAt has all but the smallest transactions go the way of the largest: to disk, and then staged.
const freezeAt = 4 << 10

// OpenEngine opens a bare engine in UTC, from parts that include its store.
func OpenEngine(ctx context.Context, config cqsql.Config, parts rig.Parts) (*cqsql.Engine, error) {
	config.DataDir, config.TimeZone = os.TempDir(), "UTC" // the folder gets only temporary files
	parts.FreezeAt, parts.ChunkRows = freezeAt, cmp.Or(parts.ChunkRows, sqltest.TinyChunk)
	return cqsql.Open(rig.With(ctx, parts), config)
}

// EmbeddedOnly skips a test if PostgreSQL is chosen.
func EmbeddedOnly(t *testing.T, why string) {
	t.Helper()
	if pgtest.Chosen() {
		t.Skip("for the embedded store: " + why)
	}
}

// Instant reads a time in RFC 3339.
func Instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

// Now reads the world's clock.
func (w *World) Now() time.Time { return time.Now().Add(time.Duration(w.Ahead.Load())).Round(0) }

// Open starts the engine, on what its store holds.
func (w *World) Open() (err error) {
	var shared *postgres.Store
	if w.url == "" {
		w.Store, err = pebble.Open("data", pebble.Options{FS: w.Disk, CacheBytes: 8 << 20})
	} else {
		shared, err = postgres.Open(w.T.Context(), w.url, postgres.Options{Patience: sqltest.Patience})
		w.Store = shared
	}
	if err != nil {
		return err
	}
	if w.wrap != nil {
		w.Store = w.wrap(w.Store)
	}
	given := w.Store
	if w.cut = new(atomic.Bool); shared != nil {
		given = severable{shared, w.Store, w.cut}
	}
	if w.Engine, err = OpenEngine(w.T.Context(), w.Config, rig.Parts{Store: given, Now: w.Now}); err != nil {
		return err
	}
	w.Client = sqltest.Use(w.T, w.Engine.DB(""))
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

// Close stops the engine. A second call does nothing.
func (w *World) Close() {
	if w.Engine != nil {
		if err := w.Engine.Close(); !w.cut.Load() {
			require.NoError(w.T, err)
		}
	}
}

// Crash loses all that is not synced, lets some time pass, and starts again.
func (w *World) Crash(outage time.Duration) {
	w.T.Helper()
	w.RestartOn(w.Freeze(), outage)
}

// Freeze returns what is on disk. Nothing that the engine writes from now on outlasts RestartOn.
func (w *World) Freeze() *storetest.Disk {
	w.cut.Store(w.url != "")
	return w.Disk.CrashClone(vfs.CrashCloneCfg{})
}

// RestartOn starts again on what the disk held at a crash.
func (w *World) RestartOn(disk *storetest.Disk, outage time.Duration) {
	w.T.Helper()
	w.Close()
	w.Disk = disk
	w.Ahead.Add(int64(outage))
	require.NoError(w.T, w.Open())
}

// Advance moves the clock on, and has the queries that are not paused look at it.
func (w *World) Advance(d time.Duration) {
	w.T.Helper()
	w.Ahead.Add(int64(d))
	for _, name := range w.Rows("SELECT NAME FROM sys.CONTINUOUS_QUERIES WHERE STATE <> 'PAUSED' AND SOURCE IS NOT NULL") {
		w.Exec("ALTER CQ " + name + " RESUME")
	}
}

// AdvanceTo moves the clock on to an instant, and waits until a query has caught up.
func (w *World) AdvanceTo(at, query string) {
	w.T.Helper()
	w.Advance(Instant(w.T, at).Sub(w.Now()))
	w.AwaitCaughtUp(query)
}

// AwaitCaughtUp waits until a query's next run lies ahead.
func (w *World) AwaitCaughtUp(query string) {
	w.T.Helper()
	w.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES WHERE NAME = ? AND NEXT_EXECUTION_TIME > ?", query, w.Now())
}

// AwaitRows waits until a query has those rows.
func (w *World) AwaitRows(query string, want ...string) {
	w.T.Helper()
	for deadline := time.Now().Add(sqltest.Patience / 4); time.Now().Before(deadline) && !slices.Equal(w.Rows(query), want); {
		time.Sleep(10 * time.Millisecond)
	}
	require.Equal(w.T, want, w.Rows(query), "%v", w.Rows("SELECT NAME, STATE, LAST_ERROR, DEFINITION FROM sys.CONTINUOUS_QUERIES"))
}
