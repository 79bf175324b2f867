package cqsql_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportsPointDownTheTableOfPackages(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	table, _, _ := strings.Cut(string(page), "## A statement")
	const module = "github.com/cqsql/cqsql"
	rowOf := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]+").FindAllString(table, -1) {
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(cell, -1) {
			rowOf[strings.Replace(module+"/"+name[1], module+"/cqsql", module, 1)] = row
		}
	}
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-tags", "gms_pure_go", "-deps",
		"-f", `{{if and .Module .Module.Main}}{{.ImportPath}} {{join .Imports " "}}{{"\n"}}{{end}}`, "./cmd/cqsqld").Output()
	require.NoError(t, err)
	packages := 0
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		packages++
		require.Contains(t, rowOf, paths[0])
		for _, imported := range paths[1:] {
			if row, ours := rowOf[imported]; ours {
				require.GreaterOrEqual(t, row, rowOf[paths[0]], "%s imports %s", paths[0], imported)
			}
		}
	}
	require.Len(t, rowOf, packages)
}
