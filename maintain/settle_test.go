package maintain_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

var withoutChunks = cqsql.Config{DisabledCapabilities: []string{"COLUMN_CHUNKS_V1"}}

// everyType has a column of each, and values for it that include its ends.
var everyType = [][]string{
	{"i TINYINT", "-128", "0", "5", "127"},
	{"u BIGINT UNSIGNED", "0", "7", "9223372036854775808", "18446744073709551615"},
	{"b BIGINT", "-9223372036854775808", "-1", "3", "9223372036854775807"},
	{"f FLOAT", "0.1", "-2.5", "3e38", "1e-30"},
	{"d DOUBLE", "0.125", "-7.5", "1024", "3"},
	{"odd DOUBLE", "0.1", "1e300", "-4.9e-324", "0.30000000000000004"},
	{"p DECIMAL(9,2)", "0", "-9999999.99", "1.50", "20"},
	{"q DECIMAL(40,10)", "1e29", "-0.0000000001", "5"},
	{"s VARCHAR(20)", "''", "'a'", "'A'", "'é'", "'e'", "'b '"},
	{"c CHAR(3) COLLATE utf8mb4_bin", "'x'", "'X'", "''"},
	{"l TEXT", "REPEAT('long ', 900)", "'short'"},
	{"y VARBINARY(4)", "0x00", "0x0000", "0xFF01", "''"},
	{"e ENUM('z','a')", "'z'", "'a'"},
	{"m SET('k','j')", "''", "'k,j'"},
	{"bits BIT(9)", "0", "511"},
	{"j JSON", `'{"a": [1, null]}'`, "'null'"},
	{"dt DATETIME(6)", "'1000-01-01'", "'2024-03-10 02:30:00.000001'", "'9999-12-31 23:59:59.999999'"},
	{"day DATE", "'2024-02-29'", "'1969-12-31'"},
	{"clock TIME(3)", "'-838:59:59'", "'00:00:00.001'"},
	{"yr YEAR", "1901", "2155"},
}

// drawer writes statements on a table t of readings.
type drawer struct {
	*rand.Rand
	lastID int
}

func (d *drawer) column() (name, value string) {
	c := everyType[d.IntN(len(everyType))]
	return strings.Fields(c[0])[0], c[1+d.IntN(len(c)-1)]
}

func readingTime(step int) string { return fmt.Sprintf("'2024-03-09' + INTERVAL %d HOUR", 5*step) }

func (d *drawer) row() string {
	d.lastID++
	values := []string{fmt.Sprint(d.lastID), fmt.Sprintf("'h%d'", d.IntN(4)), readingTime(d.IntN(40))}
	for _, c := range everyType {
		values = append(values, append([]string{"NULL"}, c[1:]...)[d.IntN(len(c))])
	}
	return "(" + strings.Join(values, ", ") + ")"
}

func (d *drawer) condition() string {
	name, value := d.column()
	return []string{
		name + " = " + value, name + " > " + value, name + " <= " + value, name + " IS NULL", "TRUE", fmt.Sprintf("host = 'H%d'", d.IntN(4)),
		"ts >= " + readingTime(d.IntN(40)), "ts < " + readingTime(d.IntN(40)) + " AND " + name + " <> " + value, fmt.Sprint("id % 5 = ", d.IntN(5)),
	}[d.IntN(9)]
}

func (d *drawer) write() string {
	name, value := d.column()
	some := fmt.Sprintf(" WHERE %s ORDER BY id LIMIT %d", d.condition(), 1+d.IntN(5))
	return []string{
		"INSERT INTO t VALUES " + d.row(), "INSERT IGNORE INTO t VALUES " + d.row() + "," + d.row() + "," + d.row(), "REPLACE INTO t VALUES " + d.row(),
		"UPDATE t SET " + name + " = " + value + some, "UPDATE t SET ts = " + readingTime(d.IntN(40)) + some, "DELETE FROM t" + some,
	}[d.IntN(6)]
}

func (d *drawer) queries() []string {
	name, _ := d.column()
	where := " FROM t WHERE " + d.condition()
	return []string{
		"SELECT *" + where + " ORDER BY id",
		"SELECT COUNT(*), COUNT(" + name + "), COUNT(DISTINCT " + name + "), MIN(ts), MAX(ts), MIN(u), MAX(b), MIN(odd), MAX(p), MAX(dt)" + where,
		"SELECT COUNT(*), COUNT(" + name + "), MIN(ts), MAX(u), MIN(b), MAX(f), MIN(clock), MAX(day) FROM t",
		"SELECT host, DATE(ts), SUM(d), AVG(p), SUM(CASE WHEN i > 0 THEN d ELSE 1 END), MAX(GREATEST(i, ABS(d))), SUM(COALESCE(i, 9))" + where + " GROUP BY 1, 2 ORDER BY 1, 2",
		"SELECT COUNT(*), MIN(id)" + where + " GROUP BY " + name + ", host ORDER BY 2",
		"SELECT id" + where + " ORDER BY " + []string{"d DESC", "u", "p DESC", "ts DESC", "s"}[d.IntN(5)] + ", id LIMIT 4",
		"SELECT host, MIN(ts), MAX(ts)" + where + " GROUP BY host ORDER BY host",
		"SELECT a.id, b.id FROM t a JOIN t b ON a.host = b.host AND a.i = b.id ORDER BY 1, 2",
	}
}

func TestSettledTablesAnswerAsTablesOfRows(t *testing.T) {
	var columns []string
	for _, c := range everyType {
		columns = append(columns, c[0])
	}
	for seed, key := range []string{"PRIMARY KEY (host, ts), KEY (s, i)", "PRIMARY KEY (ts, host), UNIQUE (id)", "PRIMARY KEY (id), UNIQUE (host, ts), KEY (q)", "KEY (y)"} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			settled, plain := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{}), world.New(t, "2024-03-01T00:00:00Z", withoutChunks)
			d := &drawer{Rand: rand.New(rand.NewPCG(uint64(seed), 17))}
			both := func(text string) {
				want, wantErr := plain.Try(text)
				got, err := settled.Try(text)
				require.Contains(t, []int{0, 1062}, sqltest.Number(wantErr), "%s: %v", text, wantErr)
				require.Equal(t, wantErr, err, text)
				require.Equal(t, want, got, text)
			}
			both("SET time_zone = 'America/New_York'; CREATE TABLE t (id INT NOT NULL, host VARCHAR(9) NOT NULL, ts TIMESTAMP NOT NULL, " + strings.Join(columns, ", ") + ", " + key + ")")
			for range 50 {
				both("INSERT IGNORE INTO t VALUES " + d.row())
			}
			for round := range 30 {
				if round%3 == 0 {
					settled.Exec([]string{"MAINTAIN TABLE t SETTLE", "OPTIMIZE TABLE t"}[round%2])
					require.Equal(t, "1", settled.Row("SELECT SETTLED_SHARE FROM sys.TABLE_STORAGE"))
				}
				both("BEGIN; " + d.write())
				for _, query := range d.queries() {
					both(query)
				}
				both([]string{"ROLLBACK", "COMMIT", "COMMIT", "ALTER TABLE t ADD extra INT DEFAULT 4; SELECT SUM(extra) FROM t; ALTER TABLE t DROP extra"}[d.IntN(4)])
				both(d.write())
			}
			both("SELECT id, __op FROM t@incr('incrementType' = 'DETAIL') ORDER BY 1, 2; CHECK TABLE t")
			assert.Equal(t, "0", plain.Row("SELECT CHUNKS FROM sys.TABLE_STORAGE"))
		})
	}
}

// series fills t with 400 hourly readings for each of three meters, whose v is the hour.
func series(w *world.World, key string) {
	w.Exec("CREATE TABLE t (meter INT, ts TIMESTAMP, v INT, PRIMARY KEY (" + key + `));
		INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 399)
		SELECT m.i, '2024-01-01' + INTERVAL h.i HOUR, h.i FROM n m, n h WHERE m.i < 3; MAINTAIN TABLE t`)
}

func TestTheEndsOfEachSeriesAreSought(t *testing.T) {
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{})
	series(w, "meter, ts")
	w.Exec("BEGIN; DELETE FROM t WHERE meter = 0 AND v > 397; UPDATE t SET v = NULL WHERE meter = 1 AND v = 399; INSERT INTO t VALUES (3, '2023-01-01', 7)")
	for query, want := range map[string][]string{
		"SELECT meter, LAST(v, ts), FIRST(v, ts) FROM t GROUP BY meter ORDER BY meter":                                            {"0 | 397 | 0", "1 | 398 | 0", "2 | 399 | 0", "3 | 7 | 7"},
		"SELECT meter, DATE_FORMAT(MAX(ts), '%Y %H') FROM t WHERE meter > 1 AND ts < '2024-01-02' GROUP BY meter ORDER BY meter":  {"2 | 2024 23", "3 | 2023 00"},
		"SELECT v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY meter ORDER BY ts DESC) n FROM t) r WHERE n = 1 ORDER BY meter": {"397", "NULL", "399", "7"},
	} {
		assert.Equal(t, want, w.Rows(query), query)
		assert.Contains(t, strings.Join(w.Rows("EXPLAIN "+query), "\n"), "seeking each series")
	}
}

func TestRetentionDropsChunks(t *testing.T) {
	for _, key := range []string{"meter, ts", "ts, meter"} {
		w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{})
		series(w, key)
		w.Exec("UPDATE t SET v = -1 WHERE meter = 1 AND v = 20")
		reader := sqltest.Use(t, w.Engine.DB("test"))
		reader.Exec("START TRANSACTION WITH CONSISTENT SNAPSHOT")
		w.Exec("MAINTAIN TABLE t RETAIN BEFORE '2024-01-11 01:00'")
		assert.Equal(t, "477 | 241", w.Row("SELECT COUNT(*), MIN(v) FROM t"))
		assert.Equal(t, "1200", reader.Row("SELECT COUNT(*) FROM t"))
		assert.Less(t, len(dataKeys(w)), 10, "a tombstone for each row")
		w.Exec("INSERT INTO t VALUES (0, '2024-01-01', 0)")
	}
}

func TestADamagedChunkNamesItsTable(t *testing.T) {
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{})
	w.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 10), (2, 20); MAINTAIN TABLE t SETTLE; CREATE TABLE other (id INT)")
	stored := storetest.ReadNewest(t, w.Store, store.PrefixSpan([]byte{codec.PrefixChunks}))
	require.GreaterOrEqual(t, len(stored), 5)
	put := func(key string, value []byte) {
		var batch store.Batch
		batch.Put([]byte(key), value)
		require.NoError(t, w.Store.Commit(t.Context(), &batch))
	}
	delete(stored, slices.Min(slices.Collect(maps.Keys(stored)))) // the directory's version, for which any bytes will do
	for key, value := range stored {
		damaged := []byte(value)
		damaged[len(damaged)/2] ^= 1
		put(key, damaged)
		w.Crash(time.Minute)
		_, err := w.Try("SELECT * FROM t")
		require.ErrorContains(t, err, "test.t", "%x", key)
		assert.Contains(t, w.Rows("CHECK TABLE t"), "test.t | check | error | Corrupt")
		assert.Equal(t, []string{"other", "t"}, w.Rows("SELECT TABLE_NAME FROM sys.TABLE_STORAGE ORDER BY 1"))
		put(key, []byte(value))
	}
	w.Crash(time.Minute)
	assert.Equal(t, "30", w.Row("SELECT SUM(v) FROM t"))
}

func TestALoadWritesChunks(t *testing.T) {
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{FileDir: t.TempDir()})
	load := func(ids ...int) string {
		var text bytes.Buffer
		for _, id := range ids {
			fmt.Fprintf(&text, "%d\tname %d\n", id%100, id%1000)
		}
		path := filepath.Join(w.Config.FileDir, "rows")
		require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
		return "LOAD DATA INFILE '" + path + "' INTO TABLE t"
	}
	w.Exec("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), UNIQUE (name)); " + load(9, 1, 8, 2, 7, 3, 6, 4, 5))
	assert.Equal(t, "9 | 9", w.Row("SELECT TABLE_ROWS, SETTLED_ROWS FROM sys.TABLE_STORAGE"))
	assert.Empty(t, dataKeys(w))

	w.Exec("UPDATE t SET name = 'name 30' WHERE id = 2; DELETE FROM t WHERE id = 4")
	fresh := []int{20, 21, 22, 23, 24, 25, 26}
	for last, want := range map[int]string{122: "'22' for key 't.PRIMARY'", 105: "'5' for key 't.PRIMARY'", 2: "'2' for key 't.PRIMARY'", 30: "'name 30' for key 't.name'"} {
		assert.Contains(t, w.Fails(1062, load(slices.Concat(fresh, []int{last, 99})...)), "Line 8: Duplicate entry "+want)
	}
	w.Exec(load(append(fresh, 4)...))
	w.Crash(time.Minute)
	assert.Equal(t, "16 | 206", w.Row("SELECT COUNT(*), SUM(id) FROM t"))
	assert.Equal(t, "17", w.Row("SELECT COUNT(*) FROM t@incr('incrementType' = 'APPEND_ONLY')"))
	assert.Equal(t, "test.t | check | status | OK", w.Row("CHECK TABLE t"))
}

func TestRowsSettleOnceEveryNodeCanReadThem(t *testing.T) {
	config := brisk
	config.DisabledCapabilities = withoutChunks.DisabledCapabilities
	w := world.New(t, "2024-03-01T00:00:00Z", config)
	w.Exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7)")
	assert.Contains(t, w.Fails(1235, "MAINTAIN TABLE t SETTLE"), "cannot settle")
	assert.Empty(t, storetest.ReadNewest(t, w.Store, store.PrefixSpan([]byte{codec.PrefixChunks})))

	w.Config.DisabledCapabilities = nil
	w.Crash(time.Hour)
	w.Await("SELECT 1 FROM sys.TABLE_STORAGE WHERE SETTLED_ROWS = 7")
}

func TestSizesAreThoseOnDisk(t *testing.T) {
	world.EmbeddedOnly(t, "it measures the files")
	w := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{})
	load(w, "t")
	w.Exec("CREATE INDEX noise ON t (noise); MAINTAIN TABLE t")
	require.NoError(t, w.Store.Compact(t.Context(), store.Span{Start: []byte{0}}))
	var rows, indexes, history float64
	_, err := fmt.Sscanf(w.Row("SELECT ROW_BYTES + CHUNK_BYTES, INDEX_BYTES, HISTORY_BYTES FROM sys.TABLE_STORAGE"), "%f | %f | %f", &rows, &indexes, &history)
	require.NoError(t, err)
	assert.InEpsilon(t, diskUse(w), rows+indexes+history, 0.3)
	assert.Equal(t, fmt.Sprintf("40000 | %.0f | %.0f", rows, indexes), w.Row("SELECT TABLE_ROWS, DATA_LENGTH, INDEX_LENGTH FROM information_schema.TABLES WHERE TABLE_NAME = 't'"))
}

func TestALargeDeletionDoesNotWaitToSettle(t *testing.T) {
	world.EmbeddedOnly(t, "only the node that has deleted the rows knows")
	_, c := sqltest.Fresh(t, cqsql.Config{MaintenanceInterval: time.Hour})
	c.Exec(`CREATE TABLE t (id INT PRIMARY KEY);
		INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 139) SELECT 140 * a.i + b.i FROM n a, n b;
		MAINTAIN TABLE t SETTLE; DELETE FROM t WHERE id < 17000`)
	c.Await("SELECT 1 FROM sys.TABLE_STORAGE WHERE CHUNKS = 1 AND TABLE_ROWS = 2600")
}
