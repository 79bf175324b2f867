package enginetest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// skipsFile names every case where we do not give the expected answer. Under
// each reason, which begins with #, a line has a case's id, its suite and script, and its statement.
const skipsFile = "testdata/skips.txt"

// The reasons that are checked. Any other is a shortfall, and counts against the pass rate.
const (
	followsMySQL = "MySQL gives the answer that we give."
	leftOut      = "It needs a feature that we refuse: full-text, spatial or vector indexes, or events."
	unexplained  = "Give these a reason."
)

type skip struct{ reason, suite, label string }

// skips is by id.
type skips map[string]skip

func readSkips(t *testing.T) skips {
	t.Helper()
	text, err := os.ReadFile(skipsFile)
	require.NoError(t, err)
	all, reason := skips{}, ""
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSuffix(line, "\n")
		if heading, ok := strings.CutPrefix(line, "# "); ok {
			reason = heading
		} else if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			all[fields[0]] = skip{reason, fields[1], fields[2]}
		}
	}
	return all
}

func (all skips) write(t *testing.T) {
	t.Helper()
	lines := map[string][]string{}
	for id, s := range all {
		lines[s.reason] = append(lines[s.reason], id+" "+s.suite+" "+s.label+"\n")
	}
	var sections []string
	for _, reason := range slices.Sorted(maps.Keys(lines)) {
		slices.SortFunc(lines[reason], func(a, b string) int { return strings.Compare(a[idLength:]+a, b[idLength:]+b) })
		sections = append(sections, "# "+reason+"\n"+strings.Join(lines[reason], ""))
	}
	require.NoError(t, os.WriteFile(skipsFile, []byte(strings.Join(sections, "\n")), 0o600))
}

const idLength = 8

// ids returns a name for each step: a digest of its suite, its text and all that came before.
func (s *scenario) ids(suite string) []string {
	ids, digest := make([]string, len(s.steps)), sha256.New()
	fmt.Fprintln(digest, suite)
	for i, st := range s.steps {
		fmt.Fprintln(digest, st.user, st.text, st.args, st.prepared)
		ids[i] = fmt.Sprintf("%x", digest.Sum(nil))[:idLength]
	}
	return ids
}

func (s *scenario) label(st *step) string {
	text := strings.Join(strings.Fields(st.text), " ")
	return strings.TrimSpace(strings.ToValidUTF8(fmt.Sprintf("%.40s: %.120s", s.name, text), "?"))
}
