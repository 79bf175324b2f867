package importer_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

type options = importer.Options

// bench is a server in New York, with a client that shows times in UTC.
type bench struct {
	*sqltest.Client
	db  *sql.DB
	dir string
}

func newBench(t *testing.T, config cqsql.Config) *bench {
	t.Helper()
	config.TimeZone = "America/New_York"
	server, client := sqltest.Fresh(t, config)
	client.Exec("SET time_zone = '+00:00'")
	b := &bench{client, peer.Connect(server.Address, "root", "", ""), t.TempDir()}
	t.Cleanup(func() { b.db.Close() })
	return b
}

// load imports files named a.csv, b.csv and so on into test.t, and returns the report.
func (b *bench) load(ctx context.Context, o options, contents ...string) (string, error) {
	var report strings.Builder
	o.Database, o.Table, o.Report = "test", "t", &report
	for i, content := range contents {
		o.Files = append(o.Files, filepath.Join(b.dir, fmt.Sprintf("%c.csv", 'a'+i)))
		if err := os.WriteFile(o.Files[i], []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	err := importer.Run(ctx, b.db, o)
	return report.String(), err
}

// columns describes test.t as "name type", with a star on the columns of its primary key.
func (b *bench) columns() string {
	return strings.Join(b.Rows(`SELECT CONCAT(column_name, ' ', column_type, IF(column_key = 'PRI', '*', '')) FROM information_schema.columns
		WHERE table_schema = 'test' AND table_name = 't' ORDER BY ordinal_position`), ", ")
}

func zone(name string) *time.Location {
	z, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return z
}

// example is an import and its outcome.
type example struct {
	table   string // its columns, if it exists
	file    string // several are parted by a form feed
	options options

	rows    string // of the table, parted by semicolons
	columns string // checked if it is not empty
	says    string // in the report
	fails   string // a regular expression
}

func runExamples(t *testing.T, examples map[string]example) {
	t.Parallel()
	b := newBench(t, cqsql.Config{})
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			if b.Exec("DROP TABLE IF EXISTS t"); e.table != "" {
				b.Exec("CREATE TABLE t (" + e.table + ")")
			}
			report, err := b.load(t.Context(), e.options, strings.Split(e.file, "\f")...)
			if e.fails != "" {
				require.Error(t, err, report)
				require.Regexp(t, e.fails, err.Error())
			} else {
				require.NoError(t, err, report)
			}
			require.Contains(t, report, e.says)
			if e.fails != "" && e.table == "" {
				require.Empty(t, b.Rows("SHOW TABLES"))
				return
			}
			require.Equal(t, e.rows, strings.Join(b.Rows("SELECT * FROM t"), "; "), report)
			if e.columns != "" {
				require.Equal(t, e.columns, b.columns())
			}
		})
	}
}

func readings(rows int) string {
	var file strings.Builder
	file.WriteString("ts,n\n")
	for i := range rows {
		fmt.Fprintf(&file, "%d,%d\n", 1_700_000_000+i, i)
	}
	return file.String()
}

func TestTypesComeFromTheWholeFile(t *testing.T) {
	t.Parallel()
	b := newBench(t, cqsql.Config{})
	_, err := b.load(t.Context(), options{}, readings(80_000)+"1800000000,0.125\n1700000000,1\n")
	require.NoError(t, err)
	require.Equal(t, "ts timestamp, n decimal(18,3)", b.columns())
	require.Equal(t, "80002 | 3199960001.125", b.Row("SELECT COUNT(*), SUM(n) FROM t"))
}

func TestTransactionLimit(t *testing.T) {
	t.Parallel()
	b := newBench(t, cqsql.Config{MaxTransactionSize: 100 << 10})
	_, err := b.load(t.Context(), options{}, readings(10_000))
	require.ErrorContains(t, err, "--commit-every=1000")
	require.Empty(t, b.Rows("SHOW TABLES"))

	_, err = b.load(t.Context(), options{CommitEvery: 300}, readings(10_000))
	require.NoError(t, err)
	require.Equal(t, "10000", b.Row("DELETE FROM t WHERE n < 700; SELECT 700 + COUNT(*) FROM t"))

	_, err = b.load(t.Context(), options{CommitEvery: 300}, readings(10_000))
	require.ErrorContains(t, err, "a.csv, line 702: Error 1062")
	require.ErrorContains(t, err, "The first 600 rows had been committed")
	require.Equal(t, "9900", b.Row("SELECT COUNT(*) FROM t"))
}

func TestInterruptionLeavesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t, cqsql.Config{})
	b.Exec("DROP DATABASE test")
	for _, step := range []string{"reading", "looking for a key", "loading"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := b.load(ctx, options{Progress: func(now, _ string, done float64) {
			if now == step && done > 0.5 {
				cancel()
			}
		}}, readings(20_000))
		cancel()
		require.EqualError(t, err, "interrupted: nothing was imported")
		require.NotContains(t, b.Rows("SHOW DATABASES"), "test")
	}
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	b := newBench(t, cqsql.Config{})
	report, err := b.load(t.Context(), options{DryRun: true}, readings(3))
	require.NoError(t, err)
	require.Contains(t, report, "PRIMARY KEY (`ts`)\n);\nWould import 3 rows")
	require.Empty(t, b.Rows("SHOW TABLES"))

	b.Exec("CREATE TABLE t (ts TIMESTAMP, n INT)")
	_, err = b.load(t.Context(), options{DryRun: true}, readings(3)+"1700000009,x\n")
	require.ErrorContains(t, err, `line 5, column "n"`)
}
