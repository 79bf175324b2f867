package catalog_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

// faultyWorld has a table t, on a store that fails on demand.
type faultyWorld struct {
	*world.World
	faulty *storetest.Faulty
}

func newFaultyWorld(t *testing.T, beneath func(store.Store) store.Store) *faultyWorld {
	t.Helper()
	w := &faultyWorld{}
	w.World = world.NewWrapped(t, "2024-03-01T00:00:00Z", cqsql.Config{}, func(s store.Store) store.Store {
		if beneath != nil {
			s = beneath(s)
		}
		w.faulty = storetest.NewFaulty(s)
		return w.faulty
	})
	w.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
	return w
}

func (w *faultyWorld) client() *sqltest.Client { return sqltest.Use(w.T, w.Engine.DB("test")) }

func (w *faultyWorld) insertedBefore(end string) []string {
	return w.Rows("SELECT id FROM t@incr('endTso' = ?)", end)
}

func TestClientsAndWindowsAgreeOnEveryAnswerOfTheStore(t *testing.T) {
	for name, c := range map[string]struct {
		faults    []storetest.Fault
		committed bool
	}{
		"committed":                {nil, true},
		"refused":                  {[]storetest.Fault{storetest.Refuse}, false},
		"fenced twice":             {[]storetest.Fault{storetest.FenceFirst, storetest.FenceFirst}, true},
		"timed out, having landed": {[]storetest.Fault{storetest.LoseAnswer}, true},
		"timed out, on its way":    {[]storetest.Fault{storetest.Delay}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFaultyWorld(t, nil)
			w.faulty.Inject(c.faults...)
			_, err := w.Try("INSERT INTO t VALUES (1, 1)")
			require.Equal(t, c.committed, err == nil, "%v", err)
			w.faulty.Deliver(t.Context())
			assert.Equal(t, c.committed, len(w.Rows("SELECT id FROM t")) == 1)
			assert.Equal(t, w.Rows("SELECT id FROM t"), w.insertedBefore(w.Row("SELECT COMMIT_WATERMARK()")))
		})
	}
}

type unfenced struct{ store.Store }

func (unfenced) AdvanceFence(context.Context, uint64) error { return nil }

func TestOnlyTheFenceKeepsALateCommitOutOfAnAdmittedWindow(t *testing.T) {
	windowChanges := func(beneath func(store.Store) store.Store) bool {
		w := newFaultyWorld(t, beneath)
		w.faulty.Inject(storetest.Delay)
		_, err := w.Try("INSERT INTO t VALUES (1, 1)")
		require.Error(t, err)
		end := w.Row("SELECT COMMIT_WATERMARK()")
		before := w.insertedBefore(end)
		require.Len(t, w.faulty.Deliver(t.Context()), 1)
		return !slices.Equal(before, w.insertedBefore(end))
	}
	assert.False(t, windowChanges(nil))
	assert.True(t, windowChanges(func(s store.Store) store.Store { return unfenced{s} }))
}

func TestAWindowWaitsForTheCommitsInFlight(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t, nil)
	arrived, release := w.faulty.Hold()
	defer release()
	slow := w.client().Go("INSERT INTO t VALUES (1, 1)")
	<-arrived
	w.Exec("INSERT INTO t VALUES (2, 2)")
	assert.Empty(t, w.insertedBefore(w.Row("SELECT COMMIT_WATERMARK()")))
	w.Fails(5101, "SELECT id FROM t@incr()")

	const running = "SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE '/* waits */%'"
	killed := w.client().Go("/* waits */ SELECT id FROM t@incr()")
	w.Exec("KILL QUERY '" + w.Await(running) + "'")
	assert.Equal(t, 1317, sqltest.Number(<-killed))

	w.Exec("CREATE TABLE copy (id INT)")
	copied := w.client().Go("/* waits */ INSERT INTO copy SELECT id FROM t@incr()")
	w.Await(running)
	release()
	require.NoError(t, <-slow)
	require.NoError(t, <-copied)
	assert.Equal(t, []string{"1", "2"}, w.Rows("SELECT id FROM copy ORDER BY id"))
}

func TestNothingIsAdmittedFromAFailedFenceUntilCalibration(t *testing.T) {
	w := newFaultyWorld(t, nil)
	settled := w.Row("SELECT COMMIT_WATERMARK()")
	w.faulty.SetFenceDown(true)
	w.faulty.Inject(storetest.Delay)
	_, err := w.Try("INSERT INTO t VALUES (1, 1)")
	require.ErrorContains(t, err, "unknown")
	if pgtest.Chosen() { // a cluster goes on, and its watermark stays below that commit
		w.Exec("INSERT INTO t VALUES (2, 2); DELETE FROM t WHERE id = 2")
		assert.Equal(t, "1", w.Row("SELECT COMMIT_WATERMARK() < LAST_COMMIT_TSO()"))
	} else {
		w.Fails(5101, "SELECT id FROM t@incr('endTso' = ?)", settled)
		_, err = w.Try("INSERT INTO t VALUES (2, 2)")
		require.ErrorContains(t, err, "inactive")
	}

	require.Equal(t, []error{nil}, w.faulty.Deliver(t.Context())) // it lands before any fence
	w.faulty.SetFenceDown(false)
	assert.Equal(t, []string{"1"}, w.Rows("SELECT id FROM t@incr('startTso' = ?)", settled))
	w.Exec("UPDATE t SET v = 2") // its lock has been released
}

func TestWindowsFollowEachOtherWhenTheClockIsSetBack(t *testing.T) {
	w := newFaultyWorld(t, nil)
	w.Exec("INSERT INTO t VALUES (1, 1)")
	done := w.Row("SELECT COMMIT_WATERMARK()")
	w.Ahead.Add(int64(-time.Hour))
	w.Exec("INSERT INTO t VALUES (2, 2)")
	w.Crash(-time.Hour)
	w.Exec("INSERT INTO t VALUES (3, 3)")
	assert.Equal(t, []string{"1"}, w.insertedBefore(done))
	assert.Equal(t, []string{"2", "3"}, w.Rows("SELECT id FROM t@incr('startTso' = ?)", done))
}

func TestAWindowDoesNotRunFromOneTableIntoAnother(t *testing.T) {
	for name, statements := range map[string]string{
		"renamed":          "RENAME TABLE t TO old; RENAME TABLE u TO t",
		"altered":          "ALTER TABLE t RENAME TO old; ALTER TABLE u RENAME TO T",
		"swapped":          "RENAME TABLE t TO x, u TO t, x TO u",
		"swapped and back": "RENAME TABLE t TO x, u TO t, x TO u; RENAME TABLE t TO x, u TO t, x TO u",
		"made anew":        "DROP TABLE t; CREATE TABLE t LIKE u",
		"copied":           "DROP TABLE t; CREATE TABLE t AS SELECT * FROM u",
		"after a view":     "DROP TABLE t; CREATE VIEW t AS SELECT 1; DROP VIEW t; CREATE TABLE t LIKE u",
		"from elsewhere":   "CREATE DATABASE d; CREATE TABLE d.t LIKE u; RENAME TABLE t TO d.old, d.t TO t",
		"with its schema":  "DROP DATABASE test; CREATE DATABASE test; USE test; CREATE TABLE t (id INT PRIMARY KEY, v INT)",
	} {
		t.Run(name, func(t *testing.T) {
			w := newFaultyWorld(t, nil)
			w.Exec("CREATE TABLE u LIKE t; INSERT INTO t VALUES (1, 1)")
			before := w.Row("SELECT COMMIT_WATERMARK()")
			w.Exec("INSERT INTO u VALUES (2, 2);" + statements)
			taken := w.Row("SELECT LAST_COMMIT_TSO()")
			w.Exec("INSERT INTO t VALUES (3, 3); RENAME TABLE t TO away; RENAME TABLE away TO t; MAINTAIN TABLE t")
			w.Crash(0)
			assert.Contains(t, w.Fails(1210, "SELECT id FROM t@incr('startTso' = ?)", before), "(TSO "+taken+")")
			w.Fails(1210, "SELECT id FROM t@incr('startTso' = ?)", taken)
			w.Fails(1210, "SELECT id FROM t@incr('endTso' = ?)", before)
			assert.Equal(t, []string{"3"}, w.Rows("SELECT id FROM t@incr('startTso' = "+taken+" + 1)"))
			assert.ElementsMatch(t, w.Rows("SELECT id FROM t"), w.Rows("SELECT id FROM t@incr('startTso' = 0)"))
		})
	}
}

func TestAHistoryFollowsItsTableToANameThatWasNoOthers(t *testing.T) {
	w := newFaultyWorld(t, nil)
	before := w.Row("SELECT COMMIT_WATERMARK()")
	w.Exec("INSERT INTO t VALUES (1, 1); RENAME TABLE t TO u")
	assert.Equal(t, []string{"1"}, w.Rows("SELECT id FROM u@incr('startTso' = ?)", before))
	w.Fails(1146, "RENAME TABLE u TO x, missing TO u")
	w.Exec("RENAME TABLE u TO t; ALTER TABLE t DROP PRIMARY KEY; CREATE TEMPORARY TABLE t (n INT); DROP TEMPORARY TABLE t")
	assert.Equal(t, []string{"1"}, w.Rows("SELECT id FROM t@incr('startTso' = ?)", before))
}

// consumer rebuilds t from adjacent windows, and checks each change against what it has.
type consumer struct {
	kind, done string
	rows       map[string]string
	windows    map[string][]string // by their queries
}

func (c *consumer) catchUp(w *faultyWorld) {
	end := w.Row("SELECT COMMIT_WATERMARK()")
	query := fmt.Sprintf("SELECT id, v, __op FROM t@incr('startTso' = %s, 'endTso' = %s, 'incrementType' = '%s') ORDER BY __tso, __seq", c.done, end, c.kind)
	c.windows[query], c.done = w.Rows(query), end
	touched := map[string]int{}
	for _, line := range c.windows[query] {
		row := strings.Split(line, " | ")
		id, v, op := row[0], row[1], row[2]
		if op == "INSERT" || op == "UPDATE_AFTER" {
			require.NotContains(w.T, c.rows, id, query)
			c.rows[id] = v
		} else {
			require.Equal(w.T, c.rows[id], v, query)
			delete(c.rows, id)
		}
		if touched[id]++; c.kind == "MIN_DELTA" && op != "UPDATE_AFTER" {
			require.Equal(w.T, 1, touched[id], query)
		}
	}
}

func randomWrite(r *rand.Rand) string {
	id, other, v := r.IntN(30), r.IntN(30), r.IntN(3)
	return []string{
		fmt.Sprintf("INSERT INTO t (id, v) VALUES (%d, %d) ON DUPLICATE KEY UPDATE v = %[2]d", id, v),
		fmt.Sprintf("REPLACE INTO t (id, v) VALUES (%d, %d), (%d, 0)", id, v, other),
		fmt.Sprintf("UPDATE t SET v = %d WHERE id BETWEEN %d AND %[2]d + 3", v, id),
		fmt.Sprintf("UPDATE t SET id = %d WHERE id = %d", other, id),
		fmt.Sprintf("DELETE FROM t WHERE id = %d", id),
		"BEGIN", "SAVEPOINT s", "ROLLBACK TO s", "ROLLBACK", "COMMIT", "COMMIT",
	}[r.IntN(11)]
}

func TestConsumersRebuildATableThroughFaultsAndCrashes(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w, r := newFaultyWorld(t, nil), rand.New(rand.NewPCG(seed, 0))
			var consumers []*consumer
			for _, kind := range []string{"DETAIL", "MIN_DELTA"} {
				consumers = append(consumers, &consumer{kind: kind, done: "0", rows: map[string]string{}, windows: map[string][]string{}})
			}
			for life := range 5 {
				var writers sync.WaitGroup
				for range 4 {
					client, r := w.client(), rand.New(rand.NewPCG(seed, r.Uint64()))
					writers.Go(func() {
						for range 60 {
							if r.IntN(8) == 0 {
								w.faulty.Inject(storetest.Fault(r.IntN(4)))
							}
							_, _ = client.Try(randomWrite(r)) // what failed is in neither the table nor a window
						}
						client.Hangup()
					})
				}
				for range 12 {
					consumers[r.IntN(2)].catchUp(w)
					w.faulty.Deliver(t.Context())
				}
				writers.Wait()
				w.Crash(time.Duration(r.IntN(20)-10) * time.Minute)
				w.Exec(fmt.Sprintf("ALTER TABLE t ADD c%d INT DEFAULT 1", life))
			}
			for _, c := range consumers {
				c.catchUp(w)
				var rebuilt []string
				for _, id := range slices.Sorted(maps.Keys(c.rows)) {
					rebuilt = append(rebuilt, id+" | "+c.rows[id])
				}
				require.NotEmpty(t, rebuilt)
				assert.ElementsMatch(t, w.Rows("SELECT id, v FROM t"), rebuilt)
				for query, rows := range c.windows {
					assert.Equal(t, rows, w.Rows(query))
				}
			}
		})
	}
}
