package e2e

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// importing returns a command that imports standard input into a table.
func (s server) importing(table, input string, flags ...string) *exec.Cmd {
	cmd := command(s.t, append([]string{"import", "--server", s.Address, "--table", table, "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

func requireOutput(t *testing.T, cmd *exec.Cmd, status int, part string) {
	t.Helper()
	output, _ := cmd.CombinedOutput() // the status tells
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s", output)
	require.Contains(t, string(output), part)
}

// weatherFile is a way to save the weather sample.
type weatherFile struct {
	above, separator, lineEnd, missing, decimal string
	header                                      string // of the time
	time                                        func(time.Time) string
	encode                                      func(string) string
	flags                                       []string
}

func (w weatherFile) write(t *testing.T, sample string) string {
	var file strings.Builder
	file.WriteString(w.above)
	for n, line := range strings.Split(strings.TrimSpace(sample), "\n") {
		cells := strings.Split(strings.ReplaceAll(line, "NA", w.missing), ",")
		last := len(cells) - 1
		for i := range last {
			cells[i] = strings.ReplaceAll(cells[i], ".", w.decimal)
		}
		if at, err := time.Parse(time.RFC3339, cells[last]); n > 0 {
			require.NoError(t, err)
			cells[last] = w.time(at)
		} else {
			cells[last] = w.header
		}
		file.WriteString(strings.Join(cells, w.separator) + w.lineEnd)
	}
	if w.encode != nil {
		return w.encode(file.String())
	}
	return file.String()
}

func weatherFiles(t *testing.T) map[string]weatherFile {
	in := func(name, layout string) func(time.Time) string {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		return func(at time.Time) string { return at.In(zone).Format(layout) }
	}
	zip := func(text string) string {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, err := zipper.Write([]byte(text))
		require.NoError(t, err)
		require.NoError(t, zipper.Close())
		return zipped.String()
	}
	widen := func(text string) string {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return wide
	}
	return map[string]weatherFile{
		"german": {above: "Wetter \xfcber New York;;\r\n;;\r\n", separator: ";", lineEnd: ";;\r\n", decimal: ",", header: "Datum;Uhrzeit",
			time: in("Europe/Berlin", "02.01.2006;15:04"), flags: []string{"--time-zone=Europe/Berlin", "--repeated-hour=order"}},
		"american": {separator: "\t", lineEnd: "\r\n", missing: "#N/A", decimal: ".", header: "TIME_HOUR", encode: widen,
			time: in("America/New_York", "1/2/06 3:04 PM"), flags: []string{"--time-zone=America/New_York", "--repeated-hour=order"}},
		"grafana": {above: "\ufeffsep=,\n", separator: ",", lineEnd: "\n", missing: "null", decimal: ".", header: `"Time"`, encode: zip,
			time: func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) }},
		"psql": {separator: "\t", lineEnd: "\n", missing: `\N`, decimal: ".", header: "time_hour", time: in("Asia/Kolkata", "2006-01-02 15:04:05-07:00")},
	}
}

func TestImportWeather(t *testing.T) {
	t.Parallel()
	path := samplePath(t, "data/nyc-weather-2013.csv")
	sample, err := os.ReadFile(path)
	require.NoError(t, err)
	s, c := fresh(t, "--time-zone=UTC")
	requireOutput(t, command(t, "import", "--server", s.Address, "--table", "nyc.weather", path), 0, "PRIMARY KEY (`time_hour`, `origin`)")

	const measures = "origin, temp + 0e0, wind_speed, wind_gust, precip + 0e0, pressure + 0e0"
	var want []string
	for _, line := range strings.Fields(strings.NewReplacer("NA", "NULL", ",1e3,", ",1000,").Replace(string(sample)))[1:] {
		f := strings.Split(line, ",")
		want = append(want, strings.Join([]string{f[0], f[5], f[9], f[10], f[11], f[12], strings.NewReplacer("T", " ", "Z", "").Replace(f[14])}, " | "))
	}
	require.Equal(t, want, c.Rows("SELECT "+measures+", time_hour FROM nyc.weather ORDER BY origin, time_hour"))

	for name, variant := range weatherFiles(t) {
		file := variant.write(t, string(sample))
		requireOutput(t, s.importing("test."+name, file, variant.flags...), 0, "Imported 26115 rows")
		timeColumn := c.Row("SELECT column_name FROM information_schema.columns WHERE table_name = ? AND data_type = 'timestamp'", name)
		require.Equal(t, want, c.Rows(fmt.Sprintf("SELECT %s, `%s` FROM %s ORDER BY 1, 7", measures, timeColumn, name)), name)

		c.Exec("TRUNCATE nyc.weather")
		requireOutput(t, s.importing("nyc.weather", file, variant.flags...), 0, "Imported 26115 rows")
		require.Equal(t, want, c.Rows("SELECT "+measures+", time_hour FROM nyc.weather ORDER BY 1, 7"), name)
	}
}

func TestImportCommand(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE TABLE t (d DATE PRIMARY KEY, v INT); CREATE USER ann IDENTIFIED BY 'secret'; GRANT INSERT ON test.t TO ann")
	const file = "D,V\n01/02/2024,5\n"
	asAnn := func(flags ...string) *exec.Cmd {
		cmd := s.importing("test.t", file, flags...)
		cmd.Env = append(os.Environ(), "CQSQL_USER=ann", "CQSQL_PASSWORD=secret")
		return cmd
	}
	requireOutput(t, s.importing("test.t", file, "--user=ann"), 1, "CQSQL_PASSWORD")
	requireOutput(t, s.importing("t", file), 1, "--table takes a database and a table")
	requireOutput(t, s.importing("test.t", file, filepath.Join(t.TempDir(), "absent.csv")), 1, "absent.csv: no such file")
	requireOutput(t, asAnn("--tls=verify"), 1, "certificate")
	requireOutput(t, asAnn("--tls=off"), 1, `standard input, line 2, column "D": "01/02/2024" is ambiguous`)
	requireOutput(t, asAnn("--tls=required", "--date-order=dmy"), 0, "Imported 1 row into test.t.")
	require.Equal(t, "2024-02-01 | 5", c.Row("SELECT * FROM t"))
}

func TestImportInterrupted(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE TABLE t (id INT PRIMARY KEY); BEGIN; INSERT INTO t VALUES (2)")
	cmd := s.importing("test.t", "id\n1\n2\n")
	output, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	watcher := s.root("")
	require.Eventually(t, func() bool { // it cannot get past the lock on row 2
		return strings.Contains(strings.Join(watcher.Rows("SHOW FULL PROCESSLIST"), ""), "LOAD DATA")
	}, sqltest.Patience, 10*time.Millisecond)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	message, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, message, "interrupted: nothing was imported")
	require.Error(t, cmd.Wait())
	require.Equal(t, "0", c.Row("ROLLBACK; SELECT COUNT(*) FROM t FOR UPDATE"))
}

func TestImportFiresTriggers(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	root := sqltest.Dial(t, s.Address, "root", "", "")
	root.Exec("CREATE DATABASE a; USE a; CREATE TABLE t (n INT); CREATE TABLE log (n INT)")
	root.Exec("CREATE TRIGGER logged AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (10 * NEW.n)")
	requireOutput(t, s.importing("a.t", "n\n1\n2\n"), 0, "")
	require.Equal(t, []string{"10", "20"}, root.Rows("SELECT n FROM log ORDER BY n"))
}
