package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqltest"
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
