package cqsql_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers are the top-level folders. Each imports only from itself and from those after it.
var layers = []string{"bench", "scripts", "e2e", "cmd", ".", "server", "cluster", "views", "cq", "maintain", "exec", "catalog", "sql", "internal", "kill"}

// leaves are public API that anything may import, as they import nothing of ours.
var leaves = []string{"cq/calendar", "kill"}

func TestImportsRunOneWay(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-tags", "gms_pure_go", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	require.NoError(t, err)
	var found []string
	for line := range strings.Lines(string(listed)) {
		var ours []string
		for _, path := range strings.Fields(line) {
			if rest, ok := strings.CutPrefix(path+"/", "github.com/cqsql/cqsql/"); ok {
				ours = append(ours, strings.TrimSuffix(rest, "/"))
			}
		}
		own := layerOf(ours[0])
		require.NotEqual(t, -1, own, "%s is in no layer", ours[0])
		found = append(found, layers[own])
		for _, imported := range ours[1:] {
			assert.NotContains(t, leaves, ours[0], "it imports %s", imported)
			assert.True(t, layerOf(imported) >= own || slices.Contains(leaves, imported), "%s imports %s", ours[0], imported)
		}
	}
	assert.ElementsMatch(t, layers, slices.Compact(slices.Sorted(slices.Values(found))))
}

func layerOf(path string) int {
	folder, _, _ := strings.Cut(path, "/")
	if folder == "" {
		folder = "."
	}
	return slices.Index(layers, folder)
}

func TestTheManualShowsEveryFolder(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	for _, folder := range layers {
		assert.Contains(t, string(page), "`"+folder+"/`")
	}
}
