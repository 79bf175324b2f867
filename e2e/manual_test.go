package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// mysqlCLI returns the mysql command for a server.
func mysqlCLI(t *testing.T, address string, args ...string) *exec.Cmd {
	t.Helper()
	return cli(t, "mysql", address, args...)
}

var fencedBlock = regexp.MustCompile("(?s)```(sql|text)\n(.*?)```")

// TestManualExamples types a page's sql blocks into the mysql CLI. What it prints must include each text block, in order.
func TestManualExamples(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"README.md", "docs/continuous-queries.md", "docs/recipes.md", "docs/changes.md", "docs/maintenance.md", "docs/storage.md", "docs/rollups.md"} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile("../" + page)
			require.NoError(t, err)
			var typed strings.Builder
			var expected []string
			for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
				if block[1] == "sql" {
					typed.WriteString(block[2])
				} else {
					expected = append(expected, block[2])
				}
			}
			require.NotEmpty(t, expected)

			cli := mysqlCLI(t, serve(t, t.TempDir()).Address, "--table", "--local-infile=1")
			cli.Stdin = strings.NewReader(typed.String())
			output, err := cli.CombinedOutput()
			require.NoError(t, err, "%s", output)
			rest := string(output)
			for _, want := range expected {
				require.Contains(t, rest, want)
				_, rest, _ = strings.Cut(rest, want)
			}
		})
	}
}
