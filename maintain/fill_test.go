package maintain_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// fills tells the batches of DDL, of rows or of chunks, from those of commits and of settling.
func fills(b *store.Batch) bool {
	return b.TSO == 0 && b.Rest == nil && len(b.Guards) == 0 && (b.Stream != nil || len(b.Ops) > 0 && b.Ops[0].Kind == store.OpPut && b.Ops[0].Key[0] == codec.PrefixChunks)
}

// halfway stops DDL when it has filled a space from its first snapshot.
func halfway(w *world.World, watch *watcher, statement string) (finish func() error) {
	built, goOn := make(chan struct{}), make(chan struct{})
	var stopped atomic.Bool
	watch.after.Store(new(func(b *store.Batch) {
		if fills(b) && !stopped.Swap(true) {
			close(built)
			<-goOn
		}
	}))
	building := sqltest.Use(w.T, w.Engine.DB("test")).Go(statement)
	<-built
	return func() error {
		close(goOn)
		return <-building
	}
}

func TestWritesGoOnDuringAFill(t *testing.T) {
	const writes = `INSERT INTO # (id, u, v) VALUES (7, 70, 7), (8, 80, NULL); DELETE FROM # WHERE id = 1; UPDATE # SET id = 9 WHERE id = 2; UPDATE # SET v = 0 WHERE id = 3;
		BEGIN; UPDATE # SET u = 0 WHERE id = 4; UPDATE # SET u = 40 WHERE id = 5; UPDATE # SET u = 50 WHERE id = 4; COMMIT; INSERT INTO # (id, u, v) VALUES (1, 11, 1)`
	for _, key := range []string{"PRIMARY KEY (id)", "KEY (id)"} {
		changes := []string{"ADD INDEX (v)", "ADD UNIQUE (u), ADD INDEX (v, u)", "MODIFY v VARCHAR(9), ADD g INT AS (u + 1), ADD UNIQUE (g)", "MODIFY id BIGINT NOT NULL", "FORCE",
			"ADD w INT DEFAULT 5 FIRST, ADD INDEX (w)", map[string]string{"PRIMARY KEY (id)": "DROP PRIMARY KEY, "}[key] + "ADD PRIMARY KEY (u)"}
		for _, change := range changes {
			var watch watcher
			w := world.NewWrapped(t, "2024-03-01T00:00:00Z", cqsql.Config{}, watch.wrap)
			w.Exec("CREATE TABLE t (id INT NOT NULL, u INT NOT NULL, v INT, " + key + `); INSERT INTO t VALUES (1, 10, 1), (2, 20, 2), (3, 30, 3), (4, 40, 4), (5, 50, 5);
				ALTER TABLE t ADD added INT DEFAULT 3; CREATE TABLE quiet LIKE t; INSERT INTO quiet SELECT * FROM t`)
			finish := halfway(w, &watch, "ALTER TABLE t "+change+", LOCK = NONE")
			assert.Equal(t, "writing rows and index entries", w.Row("SELECT STAGE FROM sys.SQL_QUERIES WHERE STAGE_PROGRESS > 0"))
			w.Exec(strings.ReplaceAll(writes, "#", "t") + ";" + strings.ReplaceAll(writes, "#", "quiet") + "; ALTER TABLE quiet " + change)
			require.NoError(t, finish(), change)
			assert.Equal(t, w.Rows("SELECT * FROM quiet ORDER BY id"), w.Rows("SELECT * FROM t ORDER BY id"), change)
			assert.Equal(t, "test.t | check | status | OK", w.Row("CHECK TABLE t"), change)
		}
	}
}

func TestAFillFailsForWhatIsWrittenMeanwhile(t *testing.T) {
	for change, number := range map[string]int{"ADD UNIQUE (u)": 1062, "DROP PRIMARY KEY, ADD PRIMARY KEY (u)": 1062, "MODIFY v INT NOT NULL": 1048, "MODIFY id TINYINT": 1264} {
		var watch watcher
		w := world.NewWrapped(t, "2024-03-01T00:00:00Z", cqsql.Config{}, watch.wrap)
		w.Exec("CREATE TABLE t (id INT PRIMARY KEY, u INT NOT NULL, v INT); INSERT INTO t VALUES (1, 10, 1)")
		before := w.Row("SHOW CREATE TABLE t")
		finish := halfway(w, &watch, "ALTER TABLE t "+change)
		w.Exec("INSERT INTO t VALUES (1000, 10, NULL)")
		assert.Equal(t, number, sqltest.Number(finish()), change)
		assert.Equal(t, before, w.Row("SHOW CREATE TABLE t"))
		assert.Len(t, dataKeys(w), 2, "what was filled is gone")
	}
}

func TestRetentionAndExpiryWaitForAFill(t *testing.T) {
	var watch watcher
	w := world.NewWrapped(t, "2024-03-01T00:00:00Z", cqsql.Config{}, watch.wrap)
	w.Exec(`CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, v INT); INSERT INTO t VALUES ('2020-01-01', 1);
		ALTER TABLE t SET MAINTENANCE (retention = '1y', history = '1s', min_interval = '1y')`)
	finish := halfway(w, &watch, "CREATE INDEX v ON t (v)")
	w.Exec("INSERT INTO t VALUES (NOW(), 2)")
	w.Ahead.Add(int64(time.Minute))
	w.Exec("MAINTAIN TABLE t RETAIN; MAINTAIN TABLE t EXPIRE")
	assert.Equal(t, "2 | 2", w.Row("SELECT COUNT(*), (SELECT COUNT(*) FROM t@incr()) FROM t"))
	require.NoError(t, finish())
	w.Exec("MAINTAIN TABLE t RETAIN")
	assert.Equal(t, "2", w.Row("SELECT v FROM t"))
	assert.Equal(t, "test.t | check | status | OK", w.Row("CHECK TABLE t"))
}
