package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// twins are a database of one name on cqsqld and on MySQL.
type twins struct{ database, ours, mysql string }

// newTwins fills both from the same files. As MySQL is shared, each test needs a name of its own.
func newTwins(t *testing.T, database string, files ...string) twins {
	t.Helper()
	w := twins{database: database, mysql: realMySQL(t).Address, ours: serve(t, t.TempDir()).Address}
	for _, address := range w.addresses() {
		c := sqltest.Dial(t, address, "root", "", "")
		c.Exec("DROP DATABASE IF EXISTS " + database + "; CREATE DATABASE " + database + " COLLATE utf8mb4_0900_bin; USE " + database)
		for _, file := range files {
			c.Exec(contents(t, file))
		}
	}
	return w
}

func (w twins) addresses() []string { return []string{w.mysql, w.ours} }

// agree runs a client on both, which must print the same, and returns that.
func (w twins) agree(t *testing.T, client func(address string) *exec.Cmd) string {
	t.Helper()
	want, got := printed(t, client(w.mysql)), printed(t, client(w.ours))
	require.NotEmpty(t, want)
	sameLines(t, strings.Split(want, "\n"), strings.Split(got, "\n"), "the output")
	return got
}

// printed returns the output of a program that must succeed.
func printed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var diagnostics bytes.Buffer
	cmd.Stderr = &diagnostics
	output, err := cmd.Output()
	require.NoError(t, err, "%s\n%s\n...%s", cmd, &diagnostics, output[max(len(output)-500, 0):])
	return string(output)
}

// sameLines reports the first few lines in which cqsql differs from MySQL.
func sameLines(t *testing.T, want, got []string, what string) {
	t.Helper()
	const mostShown = 12
	var report []string
	for i := 0; i < max(len(want), len(got)) && len(report) < mostShown; i++ {
		if a, b := lineAt(want, i), lineAt(got, i); a != b {
			report = append(report, "MySQL: "+a+"\ncqsql: "+b)
		}
	}
	if report != nil {
		t.Errorf("%s\n%s", what, strings.Join(report, "\n"))
	}
}

func lineAt(lines []string, i int) string {
	if i >= len(lines) {
		return "(no more)"
	}
	return lines[i]
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

const everyKind = "testdata/clients/schema.sql"
