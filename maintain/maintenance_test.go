package maintain_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/rig"
	"github.com/cqsql/cqsql/internal/storage/backup"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

var brisk = cqsql.Config{MaintenanceInterval: 20 * time.Millisecond}

// watched is a store that shows its commits to a test, before and after they are made.
type watched struct {
	store.Store
	*watcher
}

type watcher struct {
	before, after atomic.Pointer[func(*store.Batch)]
}

func (w *watcher) wrap(s store.Store) store.Store { return watched{s, w} }

func (w watched) Commit(ctx context.Context, batch *store.Batch) error {
	if call := w.before.Load(); call != nil {
		(*call)(batch)
	}
	err := w.Store.Commit(ctx, batch)
	if call := w.after.Load(); call != nil {
		(*call)(batch)
	}
	return err
}

// writes reports whether a batch puts a value that has a text under a name of a table's upkeep.
func writes(batch *store.Batch, name, text string) bool {
	return slices.ContainsFunc(batch.Ops, func(op store.Op) bool {
		return op.Key[0] == codec.PrefixUpkeep && bytes.HasSuffix(op.Key, []byte(name)) && bytes.Contains(op.Value, []byte(text))
	})
}

const analyzed = "SELECT CARDINALITY FROM information_schema.STATISTICS WHERE INDEX_NAME = 'v'"

func awaitIdle(w *world.World, table string) {
	w.T.Helper()
	w.AwaitRows("SELECT DISTINCT STATE, LAST_ERROR FROM sys.MAINTENANCE WHERE TABLE_NAME = '"+table+"'", "IDLE | NULL")
}

func TestTheNextPassEvaluatesWhatACrashInterrupted(t *testing.T) {
	for name, c := range map[string]struct {
		after bool
		at    func(*store.Batch) bool
	}{
		"between a commit and its signal":         {true, func(b *store.Batch) bool { return b.TSO != 0 }},
		"in mid-evaluation, holding the claim":    {false, func(b *store.Batch) bool { return writes(b, "statistics", "") }},
		"between submitting and recording the id": {false, func(b *store.Batch) bool { return writes(b, "ANALYZE", `"job"`) }},
	} {
		t.Run(name, func(t *testing.T) {
			var watch watcher
			w := world.NewWrapped(t, "2024-03-01T00:00:00Z", brisk, watch.wrap)
			w.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v))")
			crashed := make(chan *storetest.Disk, 1)
			crash := sync.OnceFunc(func() { crashed <- w.Freeze() })
			map[bool]*atomic.Pointer[func(*store.Batch)]{false: &watch.before, true: &watch.after}[c.after].Store(new(func(b *store.Batch) {
				if c.at(b) {
					crash()
				}
			}))
			w.Exec("INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)")
			w.RestartOn(<-crashed, time.Minute)
			awaitIdle(w, "t")
			assert.Equal(t, "2", w.Row(analyzed))
			assert.Equal(t, "1", w.Row("SELECT MEASURED_TSO = TABLE_TSO FROM sys.MAINTENANCE WHERE ACTIVITY = 'ANALYZE'"))
			assert.Equal(t, []string{"COMPLETED"}, w.Rows("SELECT STATUS FROM sys.COMPUTE_JOBS WHERE KIND = 'ANALYZE'"))
		})
	}
}

type borrowed struct{ store.Store }

func (borrowed) Close() error { return nil }

func TestAClaimPassesOnOnlyWhenItsLeaseEnds(t *testing.T) {
	world.EmbeddedOnly(t, "two engines share one")
	var watch watcher
	config := brisk
	config.Lease = time.Hour
	w := world.NewWrapped(t, "2024-03-01T00:00:00Z", config, watch.wrap)
	stuck, released := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	defer release()
	stick := sync.OnceFunc(func() {
		close(stuck)
		<-released
	})
	watch.before.Store(new(func(b *store.Batch) {
		if writes(b, "statistics", "") {
			stick()
		}
	}))
	w.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v)); INSERT INTO t VALUES (1, 1)")
	<-stuck
	const view = "SELECT STATE, JOB_ID FROM sys.MAINTENANCE WHERE ACTIVITY = 'ANALYZE'"
	first := w.Row("MAINTAIN TABLE t ANALYZE NO WAIT")
	require.Equal(t, "RUNNING | "+first, w.Row(view))

	var ahead atomic.Int64
	unwatched, _ := w.Store.(watched)
	engine, err := world.OpenEngine(t.Context(), config, rig.Parts{Store: borrowed{unwatched.Store}, Now: func() time.Time { return w.Now().Add(time.Duration(ahead.Load())) }})
	require.NoError(t, err)
	defer engine.Close()
	other := sqltest.Use(t, engine.DB("test"))
	other.Exec("INSERT INTO t VALUES (2, 2)")
	assert.Equal(t, first, other.Row("MAINTAIN TABLE t ANALYZE NO WAIT"))
	assert.Equal(t, "RUNNING | "+first, other.Row(view))

	ahead.Store(int64(90 * time.Minute))
	other.Await("SELECT 1 FROM sys.MAINTENANCE WHERE ACTIVITY = 'ANALYZE' AND STATE = 'IDLE'")
	release()
	w.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE ID = ? AND STATUS = 'FAILED'", first)
	require.NoError(t, engine.Close())
	w.Crash(2 * time.Hour)
	assert.Equal(t, "2", w.Row(analyzed), "the old holder counted one value")
}

// load fills a table with 40,000 rows from 2020 on, which do not compress.
func load(w *world.World, table string) {
	w.Exec("CREATE TABLE " + table + ` (ts TIMESTAMP PRIMARY KEY, noise VARBINARY(200));
		INSERT INTO ` + table + ` WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
		SELECT '2020-01-01' + INTERVAL a.i * 200 + b.i MINUTE, RANDOM_BYTES(200) FROM n a, n b`)
}

// diskUse adds up the store's sorted files. Its log is bounded apart from them.
func diskUse(w *world.World) (bytes int64) {
	names, err := w.Disk.List("data")
	require.NoError(w.T, err)
	for _, name := range names {
		if info, err := w.Disk.Stat("data/" + name); err == nil && strings.HasSuffix(name, ".sst") {
			bytes += info.Size()
		}
	}
	return bytes
}

func TestDiskUseFallsUnasked(t *testing.T) {
	world.EmbeddedOnly(t, "it measures the files")
	const copyOfRows = 40_000 * 200
	for name, c := range map[string]struct {
		statement string
		later     time.Duration
		copies    int64 // that remain, in the table and its history
	}{
		"DROP TABLE": {"DROP TABLE t", 0, 0},
		"TRUNCATE":   {"TRUNCATE t", 0, 1},
		"expiry":     {"DO 0", 26 * time.Hour, 1},
		"retention":  {"ALTER TABLE t SET MAINTENANCE (retention = '1y')", 0, 1},
		"DELETE":     {"DELETE FROM t WHERE ts > '2020-01-01 01:00'", 26 * time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t, "2024-03-01T00:00:00Z", brisk)
			load(w, "t")
			require.NoError(t, w.Store.Compact(t.Context(), store.Span{Start: []byte{0}}))
			require.Greater(t, diskUse(w), int64(2*copyOfRows))
			w.Exec(c.statement)
			w.Advance(c.later)
			require.Eventually(t, func() bool { return diskUse(w) < c.copies*copyOfRows+copyOfRows/4 }, sqltest.Patience, 10*time.Millisecond)
		})
	}
}

func TestCleanupTakesOnlyOrphans(t *testing.T) {
	world.EmbeddedOnly(t, "it goes back to a copy of the disk")
	var watch watcher
	w := world.NewWrapped(t, "2024-03-01T00:00:00Z", cqsql.Config{}, watch.wrap)
	w.Exec("CREATE TABLE other (id INT); CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2)")
	w.Exec("CREATE TEMPORARY TABLE mine (id INT); INSERT INTO mine VALUES (1)")
	finish := halfway(w, &watch, "CREATE INDEX v ON t (v)")
	abandoned := w.Disk.CrashClone(vfs.CrashCloneCfg{})
	w.Exec("MAINTAIN TABLE other CLEANUP")
	require.NoError(t, finish())
	assert.Equal(t, "test.t | check | status | OK", w.Row("CHECK TABLE t"))
	assert.Equal(t, "1", w.Row("SELECT id FROM mine"))

	w.RestartOn(abandoned, 0)
	require.Len(t, dataKeys(w), 2+2+1)
	w.Exec("MAINTAIN TABLE other CLEANUP")
	assert.Len(t, dataKeys(w), 2)
}

func dataKeys(w *world.World) (keys [][]byte) {
	require.NoError(w.T, store.View(w.T.Context(), w.Store, func(from store.Reader) error {
		all := from.Scan(w.T.Context(), store.PrefixSpan([]byte{codec.PrefixData}), store.Forward)
		for all.Next() {
			keys = append(keys, bytes.Clone(all.Key()))
		}
		return all.Close()
	}))
	return keys
}

func TestCheckTableFindsALostIndexEntry(t *testing.T) {
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{})
	w.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY (v)); INSERT INTO t VALUES (1, 1), (2, 2)")
	var damage store.Batch
	damage.Delete(slices.MaxFunc(dataKeys(w), bytes.Compare))
	require.NoError(t, w.Store.Commit(t.Context(), &damage))
	assert.Contains(t, w.Rows("CHECK TABLE t"), "test.t | check | error | Corrupt")
}

func TestStatisticsChooseTheIndexAndOutlastARestart(t *testing.T) {
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{MaintenanceInterval: time.Hour})
	w.Exec(`CREATE TABLE t (id INT PRIMARY KEY, a_status INT, device INT, KEY (a_status), KEY (device));
		INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 899) SELECT i, i % 2, i % 301 FROM n`)
	const query = "SELECT id FROM t x WHERE a_status = 1 AND device = 7"
	plan := func(query string) string { return strings.Join(w.Rows("EXPLAIN "+query), "\n") }
	require.Contains(t, plan(query), "by index a_status")
	w.Exec("MAINTAIN TABLE t ANALYZE")
	w.Crash(0)
	for _, query := range []string{query, query + " ORDER BY id", "SELECT * FROM (" + query + ") y"} {
		assert.Contains(t, plan(query), "by index device")
		assert.Equal(t, []string{"7", "609"}, w.Rows(query))
	}
	assert.EqualValues(t, 2, w.Exec("UPDATE t SET a_status = 3, device = 8 WHERE a_status = 1 AND device = 7"))
	assert.Equal(t, "test.t | check | status | OK", w.Row("CHECK TABLE t"))
}

func TestRetentionAndExpirySpareWhatAQueryStillNeeds(t *testing.T) {
	w := world.New(t, "2024-03-01T00:30:00Z", cqsql.Config{MaintenanceInterval: time.Hour})
	w.Exec(`CREATE TABLE raw (ts TIMESTAMP PRIMARY KEY, v INT);
		INSERT INTO raw VALUES ('2024-02-27 06:00', 1), ('2024-02-28 06:00', 2), ('2024-02-29 06:00', 4), ('2024-02-29 18:00', 8);
		CREATE CQ daily LATE DATA REPAIR BEGIN SELECT SUM(v) AS v INTO days FROM raw GROUP BY time(1d) END;
		WAIT FOR CQ daily; ALTER CQ daily PAUSE;
		INSERT INTO raw VALUES ('2024-02-28 07:00', 16), ('2024-03-01 06:00', 32), ('2024-03-02 06:00', 64), ('2024-03-02 18:00', 128)`)
	w.Advance(world.Instant(t, "2024-03-12T12:00:00Z").Sub(w.Now()))
	const held = "SELECT ACTIVITY, STATE FROM sys.MAINTENANCE WHERE HELD_BACK_BY = 'test.daily' ORDER BY 1"
	const days = "SELECT GROUP_CONCAT(v ORDER BY ts) FROM days"
	w.Exec("ALTER TABLE raw SET MAINTENANCE (retention = '10d'); MAINTAIN TABLE raw")
	assert.Equal(t, "254", w.Row("SELECT SUM(v) FROM raw"), "only the day before the repair that is owed")
	assert.Equal(t, []string{"EXPIRE | OWED", "RETAIN | OWED"}, w.Rows(held))

	w.Exec("ALTER CQ daily RESUME")
	w.AwaitRows(days, "1,18,12,32,192")
	w.AwaitCaughtUp("daily")
	w.Exec("MAINTAIN TABLE raw RETAIN")
	assert.Equal(t, "192", w.Row("SELECT SUM(v) FROM raw"), "the day in which the cutoff falls stays whole")

	// The rollup outlives its rows, even when retention is turned off again.
	w.Exec("ALTER TABLE raw SET MAINTENANCE (retention = 'off')")
	w.Crash(0)
	w.Exec("INSERT INTO raw VALUES ('2024-03-01 19:00', 1024), ('2024-03-02 19:00', 256), ('2024-03-03 06:00', 512)")
	w.AwaitRows(days, "1,18,12,32,448,512")
	w.Exec("REFRESH CQ daily FROM '2024-02-01'")
	assert.Contains(t, w.Row("SHOW WARNINGS"), "buckets up to 2024-03-02T00:00:00Z were left")
	w.Exec("REFRESH CQ daily FROM '2024-02-27' TO '2024-02-28'") // of which no row is left
	assert.Contains(t, w.Row("SHOW WARNINGS"), "buckets up to 2024-02-28T00:00:00Z were left")
	assert.Equal(t, "1,18,12,32,448,512", w.Row(days))
}

func TestACapitalMIsNoAge(t *testing.T) {
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{})
	w.Exec("CREATE TABLE t (ts TIMESTAMP PRIMARY KEY)")
	for _, option := range []string{"retention = '13M'", "retention = 13M", "retention = '1y13M'", "retention = '13Ms'", "history = '13M'", "min_interval = '13M'"} {
		assert.Contains(t, w.Fails(1210, "ALTER TABLE t SET MAINTENANCE ("+option+")"), "13mo for months, 13m for minutes")
	}
	w.Exec("ALTER TABLE t SET MAINTENANCE (retention = '13MO', history = '1H13m')")
	assert.Regexp(t, "history = '1h13m'.*retention = '13mo'", w.Row("SELECT GROUP_CONCAT(POLICY ORDER BY ACTIVITY) FROM sys.MAINTENANCE"))
}

// restore starts, after some time, on what a backup of this moment restores.
func restore(w *world.World, later time.Duration) {
	var file bytes.Buffer
	snapshot, err := w.Store.Snapshot(w.T.Context())
	require.NoError(w.T, err)
	require.NoError(w.T, backup.Write(w.T.Context(), snapshot, backup.Manifest{}, &file, func(float64) {}))
	require.NoError(w.T, snapshot.Close())
	disk := storetest.NewDisk()
	to, err := pebble.Open("data", pebble.Options{FS: disk})
	require.NoError(w.T, err)
	_, err = backup.Restore(w.T.Context(), &file, to)
	require.NoError(w.T, err)
	require.NoError(w.T, to.Close())
	w.RestartOn(disk, later)
}

func TestRetentionWaitsForADayAfterARestore(t *testing.T) {
	world.EmbeddedOnly(t, "it restores to a disk")
	w := world.New(t, "2024-03-01T00:00:00Z", brisk)
	const fill = "CREATE TABLE # (ts TIMESTAMP PRIMARY KEY); INSERT INTO # VALUES ('2024-02-29'); ALTER TABLE # SET MAINTENANCE (retention = '7d')"
	const held = "SELECT TABLE_NAME FROM sys.MAINTENANCE WHERE HELD_BACK_BY LIKE 'the restore, until 2024-04-01T00:00:%' ORDER BY 1"
	w.Exec(strings.ReplaceAll(fill, "#", "a") + ";" + strings.ReplaceAll(fill, "#", "b"))
	restore(w, 30*24*time.Hour)
	w.Exec(strings.ReplaceAll(fill, "#", "later"))
	w.AwaitRows("SELECT COUNT(*) FROM later", "0")
	w.Exec("MAINTAIN TABLE a")
	assert.Contains(t, w.Row("SHOW WARNINGS"), "held by the restore")
	assert.Equal(t, "2", w.Row("SELECT COUNT(*) FROM (SELECT * FROM a UNION ALL SELECT * FROM b) AS kept"))
	assert.Equal(t, []string{"a", "b"}, w.Rows(held))

	w.Exec("MAINTAIN TABLE a RETAIN")
	assert.Empty(t, w.Rows("SELECT * FROM a"))
	w.Crash(23 * time.Hour)
	w.Exec("MAINTAIN TABLE b")
	assert.Len(t, w.Rows("SELECT * FROM b"), 1)
	assert.Equal(t, []string{"b"}, w.Rows(held))
	w.Advance(time.Hour)
	w.AwaitRows("SELECT COUNT(*) FROM b", "0")
	assert.Empty(t, w.Rows(held))
}
