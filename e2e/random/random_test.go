// Package random holds queries and changes of rows to MySQL's answers. They are drawn from the whole grammar, and each has just one right answer.
package random

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
	"github.com/cqsql/cqsql/exec/plan"
)

var (
	firstSeed = flag.Uint64("seed", 1, "of the first statement")
	count     = flag.Uint64("statements", 6000, "how many to compare")
	patience  = flag.Int("failures", 3, "after which to stop")
)

// Each thousand seeds have their own rows, and the next of these.
var collations = []string{"utf8mb4_0900_bin", "utf8mb4_0900_ai_ci", "utf8mb4_bin", "utf8mb4_general_ci", "latin1_swedish_ci", "utf8mb4_unicode_ci"}

const seedsPerTables = 1000

type comparison struct {
	ours, theirs *sqltest.Client
	foldsCase    bool // as either of two equal texts may stand for their group
}

func TestStatementsAgreeWithMySQL(t *testing.T) {
	testtool.Program(t, "mysqld")
	var c comparison
	c.startMySQL(t)
	c.ours = sqltest.StartSettling(t, cqsql.Config{}).Fresh(t)
	failures := 0
	for seed := *firstSeed; seed < *firstSeed+*count && failures < *patience; seed++ {
		if seed == *firstSeed || seed%seedsPerTables == 0 {
			c.fill(seed / seedsPerTables)
		}
		w := &writer{dice: &dice{source: rand.New(rand.NewPCG(seed, 0))}}
		rule := plan.RuleNames[seed%uint64(len(plan.RuleNames))]
		drawn := w.statement()
		if c.difference(drawn, rule) == "" {
			continue
		}
		if _, err := c.theirs.Try("DO 0"); err != nil {
			t.Logf("seed %d has no answer to compare, as MySQL has crashed on it: %s", seed, drawn.text)
			c.startMySQL(t)
			c.fill(seed / seedsPerTables)
			continue
		}
		statement := func(throws []int) query { return (&writer{dice: &dice{throws: throws}}).statement() }
		least := statement(shrink(w.throws, func(throws []int) int { return len(statement(throws).text) }, func(throws []int) bool {
			return c.difference(statement(throws), rule) != ""
		}))
		t.Errorf("seed %d: %s\n%s", seed, least.text, c.difference(least, rule))
		failures++
	}
}

func (c *comparison) startMySQL(t *testing.T) {
	mysql, err := peer.StartMySQL(t.Context(), t.TempDir(), "--skip-log-bin", "--innodb-flush-log-at-trx-commit=0", "--skip-performance-schema")
	require.NoError(t, err)
	t.Cleanup(mysql.Kill)
	c.theirs = sqltest.Dial(t, mysql.Address, "root", "", "")
}

func (c *comparison) fill(seed uint64) {
	collation := collations[seed%uint64(len(collations))]
	charset, _, _ := strings.Cut(collation, "_")
	setup := fmt.Sprintf("ROLLBACK; DROP DATABASE IF EXISTS drawn; CREATE DATABASE drawn COLLATE %s; USE drawn; SET NAMES %s COLLATE %[1]s, time_zone = '+00:00'; %[3]s", collation, charset, tablesScript(seed))
	c.theirs.Exec(setup)
	c.ours.Exec(setup)
	c.foldsCase = strings.HasSuffix(collation, "_ci")
}

// plainly switches off MySQL's shortcuts, which have faults too.
const plainly = "derived_merge=off,derived_condition_pushdown=off,semijoin=off,materialization=off,hash_set_operations=off"

// otherWays are tried in turn where MySQL's plain answer is not ours.
var otherWays = []string{"optimizer_switch = 'default'", "optimizer_switch = 'block_nested_loop=off'", "big_tables = 1", "optimizer_switch = '" + plainly + "'"}

// difference is empty if our answer is one of MySQL's, and is the same without a rule of the planner.
func (c *comparison) difference(q query, rule string) string {
	if c.foldsCase { // either of two equal texts may be written, and so leave a row as it was or not
		q.text = strings.Replace(q.text, "SELECT ROW_COUNT(); ", "", 1)
	}
	got := c.answer(c.ours, "disabled_planner_rules = ''", q)
	if strings.HasPrefix(got, "no answer") {
		return got
	}
	if without := c.answer(c.ours, "disabled_planner_rules = '"+rule+"'", q); without != got {
		return fmt.Sprintf("cqsql: %.300s\nwithout %s: %.300s", got, rule, without)
	}
	want := c.answer(c.theirs, "big_tables = 0, optimizer_switch = 'default,"+plainly+"'", q)
	if want == got || slices.ContainsFunc(otherWays, func(setting string) bool { return c.answer(c.theirs, setting, q) == got }) {
		return ""
	}
	if choices.MatchString(q.text) && slices.Equal(withoutZeros(want, q), withoutZeros(got, q)) {
		return ""
	}
	return fmt.Sprintf("MySQL: %.300s\ncqsql: %.300s", want, got)
}

func (c *comparison) answer(client *sqltest.Client, setting string, q query) string {
	if _, err := client.Try("ROLLBACK; SET " + setting); err != nil {
		return fmt.Sprint("no answer: ", err)
	}
	rows, err := client.Try(q.text)
	if err != nil {
		return fmt.Sprint("error ", sqltest.Number(err))
	}
	for i := 0; i < len(rows) && c.foldsCase; i++ {
		rows[i] = strings.ToLower(rows[i])
	}
	if !q.ordered {
		slices.Sort(rows)
	}
	return fmt.Sprint(len(rows), " rows; ", strings.Join(rows, "; "))
}

// MySQL shows one of several decimals with its own places or with those of all, as its plan has it.
var (
	choices   = regexp.MustCompile(`CASE|COALESCE|GREATEST`)
	lastZeros = regexp.MustCompile(`(\.\d*[1-9])0*\b|\.0+\b`)
)

func withoutZeros(answer string, q query) []string {
	rows := strings.Split(lastZeros.ReplaceAllString(answer, "$1"), "; ")
	if !q.ordered {
		slices.Sort(rows)
	}
	return rows
}
