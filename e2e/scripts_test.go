package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func eachScript(t *testing.T, pattern string, run func(t *testing.T, path string)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", pattern, "*.sql"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) { run(t, path) })
	}
}

func TestScripts(t *testing.T) {
	eachScript(t, "*sql", func(t *testing.T, path string) {
		t.Parallel()
		sqltest.RunScript(t, sqltest.Target{Address: sqltest.StartSettling(t, cqsql.Config{}).Address}, path)
	})
}

// TestScriptsByQualifiedNames shows that no statement depends on the current database for a name that has its own.
func TestScriptsByQualifiedNames(t *testing.T) {
	for _, away := range []sqltest.Away{sqltest.InNoDatabase, sqltest.InAnotherDatabase} {
		t.Run(string(away), func(t *testing.T) {
			eachScript(t, "mysql", func(t *testing.T, path string) {
				t.Parallel()
				sqltest.RunScript(t, sqltest.Target{Address: sqltest.Start(t, cqsql.Config{}).Address, Away: away}, path)
			})
		})
	}
}

// TestScriptsOnMySQL shows that the answers in those scripts are MySQL's.
func TestScriptsOnMySQL(t *testing.T) {
	t.Parallel()
	target := sqltest.Target{Address: realMySQL(t).Address, IsMySQL: true}
	eachScript(t, "mysql", func(t *testing.T, path string) { sqltest.RunScript(t, target, path) })
}
