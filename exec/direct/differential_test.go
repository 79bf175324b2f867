package direct_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// general is a comment that keeps a statement on the general path, and changes nothing else.
const general = " /*! */"

const restartIDs = "ALTER TABLE t AUTO_INCREMENT = 1; DO LAST_INSERT_ID(0)"

const tables = `
	CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k SMALLINT NOT NULL DEFAULT 7, u INT UNSIGNED UNIQUE, c CHAR(4) DEFAULT 'x',
		s VARCHAR(4) COLLATE utf8mb4_0900_ai_ci, d DECIMAL(5,2), f DOUBLE, g FLOAT, day DATE, at DATETIME(1), ts TIMESTAMP NULL, e ENUM('a', 'b'),
		KEY (k, s), KEY (c), KEY (d), KEY (day), KEY (at), KEY (ts));
	CREATE TABLE r (ts TIMESTAMP, s VARCHAR(4) COLLATE utf8mb4_general_ci, k BIGINT, PRIMARY KEY (ts, s))`

var (
	integers = []any{0, 1, 2, 3, 4, 5, 6, 7, -1, -2}
	texts    = []any{"a", "A", "á", "b", "a ", "", "it's", `a\b`, "abcd"}
	times    = []any{"2024-03-10", "2024-03-10 01:30:00", "2024-03-10 02:30:00", "2024-11-03 01:30:00", "2024-11-03 01:30:00.26", "2024-11-04"}
	reals    = []any{0, 1, 1.5, -1.5, 0.1, 2.25, 0.005}
	// Any column may meet one of these.
	oddities = []any{nil, 40000, int64(1) << 40, 1000.5, "abcde", "1", "1x", "2024-02-30", "0000-00-00", 20240310, "2024-03-10 01:30:00+02:00"}

	usualValues = map[string][]any{
		"id": integers, "k": integers, "u": integers, "c": texts, "s": texts, "d": reals, "f": reals, "g": reals,
		"day": times, "at": times, "ts": times, "e": {"a", "b"},
	}
	columnsOf = map[string][]string{"t": strings.Fields("id k u c s d f g day at ts e"), "r": strings.Fields("ts s k")}
	keysOf    = map[string][]string{"t": {"id", "u", "k", "k s", "c", "d", "day", "at", "ts"}, "r": {"ts", "ts s"}}
)

// template is a statement with a ? for a value of each of some columns.
type template struct {
	text    string
	columns []string
	ordered bool
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (t *template) add(text string, columns ...string) {
	t.text, t.columns = t.text+text, append(t.columns, columns...)
}

func (t *template) where(random *rand.Rand, table string) {
	key, word := strings.Fields(pick(random, keysOf[table])), " WHERE "
	for i, column := range key {
		operator := " = ?"
		if i == len(key)-1 {
			operator = pick(random, []string{" = ?", " = ?", " BETWEEN ? AND ?", " > ?", " <= ?", " >= ? AND " + column + " < ?"})
		}
		t.add(word+column+operator, slices.Repeat([]string{column}, strings.Count(operator, "?"))...)
		word = " AND "
	}
}

func newTemplate(random *rand.Rand) (t template) {
	table := pick(random, []string{"t", "t", "r"})
	some := slices.Clone(columnsOf[table])
	random.Shuffle(len(some), func(i, j int) { some[i], some[j] = some[j], some[i] })
	some = some[:1+random.IntN(3)]
	list := strings.Join(some, ", ")
	switch random.IntN(9) {
	case 0, 1, 2:
		if table == "r" {
			some, list = columnsOf[table], "ts, s, k"
		}
		rows := 1 + random.IntN(3)
		row := ", (" + strings.Repeat("?, ", len(some)-1) + "?)"
		t.add(fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", table, list, strings.Repeat(row, rows)[2:]), slices.Repeat(some, rows)...)
	case 3:
		t.add("UPDATE "+table+" SET "+strings.Join(some, " = ?, ")+" = ?", some...)
		t.where(random, table)
	case 4:
		if random.IntN(3) == 0 {
			t.add("DELETE FROM " + table)
		} else {
			t.add("UPDATE "+table+" SET k = k "+pick(random, []string{"+", "-"})+" ?", "k")
		}
		t.where(random, table)
	case 5:
		t.add("SELECT COUNT(*), SUM(k) AS total FROM " + table)
		t.where(random, table)
	case 6:
		t.add("SELECT " + pick(random, []string{"*", list, "x.*", "x." + some[0] + " AS named"}) + " FROM " + table + " x")
		t.where(random, table)
	default:
		// Rows that sort alike must look alike, which those that differ only in case do not.
		if slices.Contains(some, "s") {
			list = "k"
		}
		t.add("SELECT " + pick(random, []string{"", "DISTINCT "}) + list + " FROM " + table)
		t.where(random, table)
		direction := pick(random, []string{"", " DESC"})
		t.add(" ORDER BY " + strings.ReplaceAll(list, ",", direction+",") + direction + pick(random, []string{"", " LIMIT 2"}))
		t.ordered = true
	}
	return t
}

// fill returns the statement with random values, in its text or as parameters.
func (t *template) fill(random *rand.Rand) (text string, params []any) {
	for _, column := range t.columns {
		if params = append(params, pick(random, usualValues[column])); random.IntN(15) == 0 {
			params[len(params)-1] = pick(random, oddities)
		}
	}
	if random.IntN(3) == 0 {
		return t.text, params
	}
	text = t.text
	for _, value := range params {
		written := fmt.Sprint(value)
		if _, isText := value.(string); isText {
			written = "'" + strings.NewReplacer("'", "''", `\`, `\\`).Replace(written) + "'"
		} else if value == nil {
			written = "NULL"
		}
		text = strings.Replace(text, "?", written, 1)
	}
	return text, nil
}

// observe returns all that a client can tell of a statement.
func observe(t *testing.T, c *sqltest.Client, text string, params []any, ordered bool) (seen []string) {
	if strings.HasPrefix(text, "SELECT") {
		rows, err := c.Try(text, params...)
		if !ordered {
			slices.Sort(rows)
		}
		seen = append([]string{fmt.Sprint(err)}, rows...)
	} else if result, err := c.ExecContext(t.Context(), text, params...); err != nil {
		seen = []string{err.Error()}
	} else {
		id, _ := result.LastInsertId()
		affected, _ := result.RowsAffected()
		seen = []string{fmt.Sprint("id ", id, ", affected ", affected)}
	}
	return append(seen, c.Rows("SHOW WARNINGS")...)
}

func twins(t *testing.T, setup string) (direct, plain *sqltest.Client) {
	_, direct = sqltest.Fresh(t, cqsql.Config{})
	_, plain = sqltest.Fresh(t, cqsql.Config{})
	direct.Exec(setup)
	plain.Exec(setup)
	return direct, plain
}

func directCount(c *sqltest.Client) (count int) {
	_, _ = fmt.Sscanf(c.Row("SHOW STATUS LIKE 'Direct_statements'"), "Direct_statements | %d", &count)
	return count
}

func TestDirectEqualsGeneral(t *testing.T) {
	for seed, settings := range []string{"time_zone = '+02:00'", "time_zone = 'America/New_York'", "sql_mode = ''", "autocommit = 0"} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			const shapes, runs = 120, 10
			random := rand.New(rand.NewPCG(8, uint64(seed)))
			direct, plain := twins(t, tables+"; SET "+settings)
			for range shapes {
				shape := newTemplate(random)
				for range runs {
					text, params := shape.fill(random)
					want := observe(t, plain, text+general, params, shape.ordered)
					require.Equal(t, want, observe(t, direct, text, params, shape.ordered), "%s %v", text, params)
					// A statement that fails may use up any number of ids.
					if strings.HasPrefix(text, "INSERT INTO t") && strings.HasPrefix(want[0], "Error") {
						direct.Exec(restartIDs)
						plain.Exec(restartIDs)
					}
				}
				const state = "SELECT * FROM t ORDER BY id; SELECT * FROM r ORDER BY ts, s; CHECK TABLE t"
				require.Equal(t, plain.Rows(state), direct.Rows(state), shape.text)
			}
			require.Zero(t, directCount(plain))
			require.Greater(t, directCount(direct), shapes*runs/4)
		})
	}
}

func TestLoadEqualsGeneral(t *testing.T) {
	for i, text := range []string{"1\ta\t2024-01-01\t1.005\n2\t\\N\t\\N\t3\n", "3\tb \t2024-01-01 10:00:00\t0\n", "4\ta\t\\N\t1\n4\tb\t\\N\t1\n", "5\tabcde\t\\N\t1\n", "6\n"} {
		direct, plain := twins(t, tables)
		path := filepath.Join(t.TempDir(), fmt.Sprint(i))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		load := "LOAD DATA LOCAL INFILE '" + path + "' INTO TABLE t (u, c, ts, d)"
		const after = "; SELECT * FROM t; SELECT LAST_INSERT_ID()"
		want, wantErr := plain.Try(load + " SET f = NULL" + after)
		got, err := direct.Try(load + after)
		require.Equal(t, fmt.Sprint(want, wantErr), fmt.Sprint(got, err), text)
	}
}

func TestAPlanEndsWithWhatItRestsOn(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(`CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 10); CREATE TABLE log (id INT);
		CREATE DATABASE other; CREATE TABLE other.t (id INT PRIMARY KEY, v INT); INSERT INTO other.t VALUES (1, 20);
		CREATE USER ann; GRANT ALL ON test.* TO ann; GRANT ALL ON other.* TO ann`)
	c := sqltest.Dial(t, server.Address, "ann", "", "test")
	const read, write = "SELECT * FROM t WHERE id = 1", "UPDATE t SET v = v + 1 WHERE id = 1"
	warm := func(text string) {
		before := directCount(c)
		c.Rows(text)
		c.Rows(text)
		require.Greater(t, directCount(c), before)
	}
	warm(read)
	admin.Exec("ALTER TABLE t ADD w INT DEFAULT 5")
	require.Equal(t, "1 | 10 | 5", c.Row(read))
	require.Equal(t, "-1 | 1", c.Row("SELECT ROW_COUNT(), FOUND_ROWS()"))
	c.Exec("CREATE TEMPORARY TABLE t (id INT)")
	require.Empty(t, c.Rows(read))
	c.Exec("DROP TEMPORARY TABLE t; USE other")
	require.Equal(t, "1 | 20", c.Row(read))
	c.Exec("USE test")

	warm(write)
	admin.Exec("CREATE TRIGGER logged AFTER UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (NEW.v)")
	c.Exec(write)
	require.Equal(t, "13", c.Row("SELECT id FROM log"))

	warm(read)
	admin.Exec("REVOKE SELECT ON test.* FROM ann")
	c.Fails(1142, read)
}

func TestManyRowsGoByTheGeneralPath(t *testing.T) {
	_, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 49) SELECT a.i * 50 + b.i, 0 FROM s a, s b")
	for _, count := range []int{1, 1000, 1001, 2500} {
		require.Len(t, c.Rows("SELECT v FROM t WHERE id < ?", count), count)
		require.EqualValues(t, count, c.Exec("UPDATE t SET v = v + 1 WHERE id < ?", count))
	}
	require.Equal(t, "4502", c.Row("SELECT SUM(v) FROM t"))
}

// The answers are MySQL's.
func TestCorners(t *testing.T) {
	_, c := sqltest.Fresh(t, cqsql.Config{})
	c.Exec("CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY, s VARCHAR(5) CHARSET latin1, KEY (s)); INSERT INTO t VALUES (126, 'a')")
	for range 3 {
		c.Exec("DELETE FROM t WHERE id = 127")
		c.Exec("INSERT INTO t (s) VALUES ('é')")
		require.Equal(t, "127 | 127", c.Row("SELECT MAX(id), LAST_INSERT_ID() FROM t"))
	}
	c.Exec("SET NAMES binary")
	for range 3 {
		require.Zero(t, c.Exec("DELETE FROM t WHERE s = 'é'"))
	}
}
