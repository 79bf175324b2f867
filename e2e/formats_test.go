package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// TestStoredDataStillOpens serves a data folder of each format version. They are never made again.
func TestStoredDataStillOpens(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/formats/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			defer archive.Close()
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, archive))
			sqltest.RunScript(t, sqltest.Target{Address: serve(t, dir).Address}, strings.TrimSuffix(path, ".zip")+".check.sql")
		})
	}
}

// TestStoredClusterStillOpens does the same for a dump of PostgreSQL, made of the same statements.
func TestStoredClusterStillOpens(t *testing.T) {
	t.Parallel()
	dump, err := os.ReadFile("testdata/formats/1-maintenance.postgres.sql")
	require.NoError(t, err)
	url := pgtest.Database(t)
	_, err = pgtest.Connect(t, url).Exec(t.Context(), string(dump))
	require.NoError(t, err)
	sqltest.RunScript(t, sqltest.Target{Address: join(t, url, "a").Address}, "testdata/formats/1-maintenance.check.sql")
}

// TestStoredBackupStillRestores does the same for a backup of each version.
func TestStoredBackupStillRestores(t *testing.T) {
	t.Parallel()
	dir := restored(t, "testdata/formats/1-maintenance.backup")
	sqltest.RunScript(t, sqltest.Target{Address: serve(t, dir).Address}, "testdata/formats/1-maintenance.check.sql")
}
