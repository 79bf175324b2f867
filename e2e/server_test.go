package e2e

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func TestAllIsThereAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := command(t, "--data-dir", dir)
	cmd.Env = append(os.Environ(), "CQSQL_ROOT_PASSWORD=s3cret-root", "CQSQL_TIME_ZONE=Europe/Berlin")
	s := launch(t, cmd)
	require.Equal(t, 1045, sqltest.Number(peer.Connect(s.Address, "root", "", "").PingContext(t.Context())))
	c := sqltest.Dial(t, s.Address, "root", "s3cret-root", "")
	c.Exec(`CREATE DATABASE shop; USE shop;
		CREATE TABLE sales (id INT AUTO_INCREMENT PRIMARY KEY, at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, kind ENUM('a''b', 'c\\d') DEFAULT 'a''b',
			label VARCHAR(9) COLLATE utf8mb4_0900_ai_ci UNIQUE COMMENT 'shown', price DECIMAL(6,2) CHECK (price > 0), KEY (at));
		INSERT INTO sales (at, label, price) VALUES ('2024-01-31 23:30:00', 'Tea', 2.5);
		CREATE VIEW cheap AS SELECT label FROM sales WHERE price < 3;
		CREATE USER clerk IDENTIFIED BY 's3cret-clerk'; GRANT SELECT ON shop.* TO clerk;
		CREATE CQ monthly BEGIN SELECT SUM(price) AS price INTO totals FROM sales GROUP BY time(1mo) END; REFRESH CQ monthly`)
	const describe = "SHOW CREATE TABLE sales; SELECT * FROM sales; SELECT * FROM totals; EXPLAIN CQ monthly; SELECT ID, STATUS FROM sys.COMPUTE_JOBS; SHOW GRANTS FOR clerk"
	before := c.Rows(describe)

	second, err := command(t, "--data-dir", dir, "--listen=127.0.0.1:0", "--http=").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(second), "another")

	// SIGTERM ends it, with a statement running and a transaction open.
	c.Exec("BEGIN; DELETE FROM sales")
	sleeping := c.Go("SELECT SLEEP(1000)")
	sqltest.Dial(t, s.Address, "root", "s3cret-root", "").Await("SELECT 1 FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL = 'SELECT SLEEP(1000)'")
	require.NoError(t, s.Stop())
	require.Error(t, <-sleeping)
	for line := range strings.Lines(s.Log()) {
		require.True(t, json.Valid([]byte(line)), line)
		require.NotContains(t, line, "s3cret")
		require.NotContains(t, line, "has not stopped")
	}

	s = serve(t, dir, "--time-zone=Europe/Berlin")
	c = sqltest.Dial(t, s.Address, "root", "s3cret-root", "shop")
	require.Equal(t, before, c.Rows(describe))
	require.Equal(t, "2", c.Row("INSERT INTO sales (label) VALUES ('Jam'); SELECT LAST_INSERT_ID()"))
	c.Fails(1062, "INSERT INTO sales (label) VALUES ('TEA')")
	clerk := sqltest.Dial(t, s.Address, "clerk", "s3cret-clerk", "shop")
	require.Equal(t, "Tea", clerk.Row("SELECT * FROM cheap"))
	clerk.Fails(1142, "DELETE FROM sales")
}

func TestAHangupDoesNotEndTheServer(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	require.NoError(t, s.Signal(syscall.SIGHUP))
	c.Exec("CREATE TABLE t (n INT)")
	require.NoError(t, s.Signal(syscall.SIGTERM))
	require.NoError(t, s.Wait(), "only the second signal ends it")
}

func TestZonesDoNotDependOnTheMachine(t *testing.T) {
	t.Parallel()
	zones, err := zip.OpenReader("../cq/calendar/zones.zip")
	require.NoError(t, err)
	defer zones.Close()
	tokyo, err := fs.ReadFile(zones, "Asia/Tokyo")
	require.NoError(t, err)
	others := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(others, "Europe"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(others, "Europe", "Berlin"), tokyo, 0o600))
	in := func(zone string) *exec.Cmd {
		server := command(t, "--data-dir", t.TempDir())
		server.Env = append(os.Environ(), "ZONEINFO="+others, "TZ="+zone, "CQSQL_HTTP=127.0.0.1:0", "CQSQL_LISTEN=127.0.0.1:0")
		return server
	}
	require.Equal(t, "1970-01-01 01:00:00 | 2024-07-01 02:00:00 | "+zones.Comment, launch(t, in("Europe/Berlin")).root("").Row(
		"SELECT FROM_UNIXTIME(0), CONVERT_TZ('2024-07-01', 'UTC', 'Europe/Berlin'), ZONE_RULES FROM sys.NODES"))
	output, err := in("Europe/Berln").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), `TZ: unknown time zone "Europe/Berln"`)
}

func TestBadFlagsAreNamed(t *testing.T) {
	t.Parallel()
	for flag, message := range map[string]string{
		"--time-zone=Mars/Olympus":     "Mars/Olympus",
		"--memory-limit=lots":          "a size such as",
		"--min-every=2months":          "--min-every",
		"--history=3M":                 "3mo for months, 3m for minutes",
		"--history=0s":                 "above zero",
		"--disable-capability=WARP":    "WARP",
		"--secure-file-priv=/no/where": "/no/where",
		"--listen=0.0.0.0:0":           "root has no password",
	} {
		output, err := command(t, "--data-dir", t.TempDir(), "--http=", flag).CombinedOutput()
		require.Error(t, err, flag)
		require.Contains(t, string(output), message)
	}
}

func TestFilesStayInTheirFolder(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	allowed := filepath.Join(outside, "files")
	require.NoError(t, os.Mkdir(allowed, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(outside, "private"), []byte("1\tx\n"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(allowed, "link")))
	_, c := fresh(t, "--secure-file-priv", allowed)
	c.Exec(`CREATE TABLE a (n INT, s TEXT); CREATE TABLE b LIKE a;
		INSERT INTO a VALUES (1, 'tab\tquote"comma,'), (2, 'line\nslash\\'), (NULL, 'NULL'), (4, NULL), (5, '')`)
	for name, format := range map[string]string{"plain": "", "csv": ` FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' LINES TERMINATED BY '\r\n'`} {
		c.Exec("SELECT * FROM a INTO OUTFILE '" + name + "'" + format + "; DELETE FROM b")
		c.Exec("LOAD DATA INFILE '" + filepath.Join(allowed, name) + "' INTO TABLE b" + format)
		const all = "SELECT n, s, s IS NULL FROM "
		require.Equal(t, c.Rows(all+"a"), c.Rows(all+"b"))
	}
	c.Fails(1086, "SELECT 1 INTO OUTFILE 'csv'")
	c.Fails(1290, "LOAD DATA INFILE '../private' INTO TABLE b")
	c.Fails(1290, "SELECT 1 INTO OUTFILE '"+allowed+"-other/x'")
	_, err := c.Try("LOAD DATA INFILE 'link/private' INTO TABLE b")
	require.ErrorContains(t, err, "escapes")
}

func TestDemo(t *testing.T) {
	t.Parallel()
	s := launch(t, command(t, "demo"))
	var printed strings.Builder
	for !strings.Contains(printed.String(), "Press Ctrl-C") {
		line, err := s.Output.ReadString('\n')
		require.NoError(t, err, printed.String())
		printed.WriteString(line)
	}
	require.Regexp(t, `\d{4}-03 +bakery +[\d.]+ +743\n`, printed.String(), "March is an hour short")
	require.Regexp(t, `\d{4}-11 +bakery +[\d.]+ +721\n`, printed.String())
	c := s.root("demo")
	c.Await("SELECT 1 FROM power_1s")
	var job string
	_, tips, found := strings.Cut(printed.String(), "Connect, and try")
	require.True(t, found)
	for line := range strings.Lines(tips) {
		if tip, ok := strings.CutSuffix(line, ";\n"); ok {
			if rows := c.Rows(strings.Replace(tip, "<the JOB_ID>", job, 1)); strings.Contains(tip, "SUBMIT JOB") {
				job = rows[0]
			}
		}
	}
	require.Equal(t, "CANCELED", c.Row("SELECT STATUS FROM sys.COMPUTE_JOBS WHERE ID = ?", job))
	require.NoError(t, s.Stop())
}

func TestShowCreateTableNamesTheDefaultOfAnEnum(t *testing.T) {
	t.Parallel()
	_, c := fresh(t)
	c.Exec("CREATE TABLE t (e ENUM('0', '1') DEFAULT '0', s SET('a', 'b') DEFAULT 'a,b')")
	shown := c.Rows("SHOW CREATE TABLE t")[0]
	require.Contains(t, shown, "`e` enum('0','1') DEFAULT '0'")
	require.Contains(t, shown, "`s` set('a','b') DEFAULT 'a,b'")
}
