package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// TestDumpRoundTrip takes a database from MySQL to cqsqld and back, and one that was made on cqsqld to MySQL and to itself.
func TestDumpRoundTrip(t *testing.T) {
	t.Parallel()
	w := newTwins(t, "dumped", everyKind, "testdata/clients/awkward.sql")
	dump := func(address, database string, flags ...string) string {
		cmd := cli(t, "mysqldump", address, append(flags, "--single-transaction", "--routines", "--events", "--set-gtid-purged=OFF", database)...)
		var complaints strings.Builder
		cmd.Stderr = &complaints
		text, err := cmd.Output()
		require.NoError(t, err, complaints.String())
		require.Empty(t, complaints.String())
		return string(text)
	}
	load := func(address, database, text string) {
		sqltest.Dial(t, address, "root", "", "").Exec("DROP DATABASE IF EXISTS " + database + "; CREATE DATABASE " + database + " COLLATE utf8mb4_0900_bin")
		printed(t, typing(cli(t, "mysql", address, database), text))
	}
	// Each database is changed by this in the same way, once.
	behaviour := func(address, database string) []string {
		return sqltest.Dial(t, address, "root", "", database).Rows(contents(t, "testdata/clients/restored.sql"))
	}
	tables := func(database string) []string {
		return strings.Split(dump(w.mysql, database, "--compact", "--skip-routines", "--hex-blob", "--skip-extended-insert", "--ignore-views"), "\n")
	}

	load(w.ours, "from_mysql", dump(w.mysql, "dumped"))
	load(w.mysql, "dumped_back", dump(w.ours, "from_mysql"))
	load(w.mysql, "dumped_ours", dump(w.ours, "dumped"))
	load(w.ours, "from_itself", dump(w.ours, "dumped", "--hex-blob"))
	for _, copied := range []string{"dumped_back", "dumped_ours"} {
		sameLines(t, withoutTriggers(tables("dumped")), withoutTriggers(tables(copied)), "the tables of "+copied)
	}
	want := behaviour(w.mysql, "dumped")
	for database, address := range map[string]string{"from_mysql": w.ours, "from_itself": w.ours, "dumped_back": w.mysql, "dumped_ours": w.mysql} {
		sameLines(t, want, behaviour(address, database), database)
	}
}

// withoutTriggers leaves out the lines that have a sql_mode or a collation of the session that made something.
func withoutTriggers(lines []string) (kept []string) {
	for _, line := range lines {
		if !strings.HasPrefix(line, "/*!5") {
			kept = append(kept, line)
		}
	}
	return kept
}
