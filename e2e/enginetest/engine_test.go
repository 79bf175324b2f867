// Package enginetest runs go-mysql-server's own test suites on the built server.
//
// The suites want to call an engine in their own process, and compare Go values.
// So each runs on the memory back end, where its statements and expected answers
// are recorded, and those are then sent over the wire, as a client would.
package enginetest

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

var update = flag.Bool("update", false, "rewrite "+skipsFile+", asking MySQL about each new difference")

// difference is a case that did not get the expected answer.
type difference struct {
	id, suite string
	step      int
	got       answer
	refused   bool // a feature that we leave out has been refused by then
}

// run is one run of the suites.
type run struct {
	skips       skips
	suites      []string
	cases       int
	scenarios   []*scenario // those with differences
	differences map[*scenario][]difference
}

func TestSuites(t *testing.T) {
	time.Local = time.UTC // some suites expect it
	logrus.SetOutput(io.Discard)
	r := &run{skips: readSkips(t), differences: map[*scenario][]difference{}}
	ours := startServer(t)
	for _, suite := range allSuites {
		t.Run(suite.name, func(t *testing.T) {
			r.suites = append(r.suites, suite.name)
			for _, s := range suite.record(t) {
				r.compare(suite.name, s, ours.replay(s.steps))
			}
		})
	}
	if *update {
		r.rewriteSkips(t, startMySQL(t))
	}
	r.checkSkips(t)
	if len(r.suites) == len(allSuites) {
		r.checkPassRate(t)
	}
	t.Run("MySQL agrees", func(t *testing.T) { r.checkAgainst(t, startMySQL(t)) })
}

func startServer(t *testing.T) *target {
	t.Helper()
	dir := t.TempDir()
	binary, err := peer.Build(t.Context(), dir)
	require.NoError(t, err)
	server, err := peer.StartServer(exec.CommandContext(t.Context(), binary, "--data-dir", dir+"/data", "--time-zone=UTC", fmt.Sprint("--chunk-rows=", sqltest.TinyChunk), "--collation-server=utf8mb4_0900_bin"), dir)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return newTarget(t, server.Address, false)
}

func startMySQL(t *testing.T) *target {
	t.Helper()
	testtool.Program(t, "mysqld")
	server, err := peer.StartMySQL(t.Context(), t.TempDir(), peer.IgnoreNameCase, "--collation-server=utf8mb4_0900_bin", "--default-time-zone=+00:00",
		"--skip-log-bin", "--innodb-flush-method=nosync", "--innodb-flush-log-at-trx-commit=0", "--skip-performance-schema")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return newTarget(t, server.Address, true)
}

var leftOutFeature = regexp.MustCompile(`^(Full-text, spatial and vector indexes|Events) are not supported`)

func (r *run) compare(suite string, s *scenario, answers []answer) {
	ids, refused := s.ids(suite), false
	for i, st := range s.steps {
		got := answers[i]
		refused = refused || got.number == sqlerr.NotSupported && leftOutFeature.MatchString(got.message)
		// A statement that only prepares the ground is a case too, if it fails.
		if !st.isCase && got.number == 0 {
			continue
		}
		if r.cases++; !st.want.agrees(got, st.text) {
			r.differences[s] = append(r.differences[s], difference{ids[i], suite, i, got, refused})
		}
	}
	if r.differences[s] != nil {
		r.scenarios = append(r.scenarios, s)
	}
}

// checkSkips requires the list to name just the cases that differ.
func (r *run) checkSkips(t *testing.T) {
	t.Helper()
	stale := maps.Clone(r.skips)
	for _, s := range r.scenarios {
		for _, d := range r.differences[s] {
			delete(stale, d.id)
			if reason := r.skips[d.id].reason; reason == "" || reason == unexplained || reason == leftOut && !d.refused {
				t.Errorf("%s", describe(s, d))
			}
		}
	}
	for id, s := range stale {
		assert.NotContains(t, r.suites, s.suite, "%s %s passes, or is gone: run with -update", id, s.label)
	}
}

func (r *run) checkPassRate(t *testing.T) {
	t.Helper()
	count := map[string]int{}
	for _, s := range r.scenarios {
		for _, d := range r.differences[s] {
			count[r.skips[d.id].reason]++
			count["all"]++
		}
	}
	passed, counted := r.cases-count["all"], r.cases-count[followsMySQL]-count[leftOut]
	rate := 100 * float64(passed) / float64(counted)
	t.Logf("%d of %d cases pass (%.2f%%); set aside are %d where we follow MySQL, and %d of features left out",
		passed, counted, rate, count[followsMySQL], count[leftOut])
	assert.GreaterOrEqual(t, rate, 98.0)
}

// askMySQL calls visit with MySQL's answer to each difference that wanted picks.
func (r *run) askMySQL(mysql *target, wanted func(difference) bool, visit func(*scenario, difference, answer)) {
	for _, s := range r.scenarios {
		asked := slices.DeleteFunc(slices.Clone(r.differences[s]), func(d difference) bool { return !wanted(d) })
		if len(asked) == 0 {
			continue
		}
		answers := mysql.replay(s.steps[:asked[len(asked)-1].step+1])
		for _, d := range asked {
			visit(s, d, answers[d.step])
		}
	}
}

func (r *run) checkAgainst(t *testing.T, mysql *target) {
	t.Helper()
	r.askMySQL(mysql, func(d difference) bool { return r.skips[d.id].reason == followsMySQL }, func(s *scenario, d difference, theirs answer) {
		assert.True(t, theirs.agrees(d.got, s.steps[d.step].text), "%s\nMySQL: %.600s", describe(s, d), theirs)
	})
}

func (r *run) rewriteSkips(t *testing.T, mysql *target) {
	t.Helper()
	old := maps.Clone(r.skips)
	maps.DeleteFunc(r.skips, func(_ string, s skip) bool { return slices.Contains(r.suites, s.suite) })
	r.askMySQL(mysql, func(difference) bool { return true }, func(s *scenario, d difference, theirs answer) {
		st, reason := s.steps[d.step], old[d.id].reason
		switch {
		case theirs.agrees(d.got, st.text) && theirs.number != noAnswer:
			reason = followsMySQL
		case d.refused:
			reason = leftOut
		case reason == "" || reason == followsMySQL || reason == leftOut || reason == unexplained:
			reason = unexplained
			t.Logf("%s\nMySQL: %.600s", describe(s, d), theirs)
		}
		r.skips[d.id] = skip{reason, d.suite, s.label(st)}
	})
	r.skips.write(t)
}

func describe(s *scenario, d difference) string {
	st := s.steps[d.step]
	return fmt.Sprintf("%s %s %.60s\n%.600s %v\nwant:  %.600s\ngot:   %.600s", d.id, d.suite, s.name, st.text, st.args, st.want, d.got)
}
