package cq_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
)

// grid is a schedule. Those with no every have the default one.
type grid struct{ every, span, width, step string }

// chains has for the first level two grids, which replace each other, and then the next level's, unless the buckets overlap.
var chains = [][]grid{
	{{width: "30m"}, {width: "15m"}, {width: "1cd"}},
	{{width: "1cd"}, {width: "1mo"}, {width: "1mo"}},
	{{width: "1h"}, {width: "2h"}, {width: "6h"}},
	{{"1h", "3h", "30m", "30m"}, {width: "1h"}, {"3h", "6h", "4h", "3h"}},
	{{"1mo", "1mo", "1cw", "1cw"}, {width: "1cd"}, {"3mo", "3mo", "1mo", "1mo"}},
	{{"4h", "4h", "1h", "1h"}, {width: "2h"}, {"4h", "12h", "2h", "2h"}},
	{{"1h", "2h", "2h", "1h"}, {"2h", "2h", "30m", "1h"}},
	{{"2cd", "5cd", "2cd", "1cd"}, {width: "1cw"}},
}

const groups = 3

// sources are the ways to store a time, with the clause that says so and how a value is written.
var sources = []struct {
	column, clause string
	write          func(time.Time) string
}{
	{"TIMESTAMP", "", func(t time.Time) string { return t.Format("'2006-01-02 15:04:05-07:00'") }},
	{"DATETIME", "TIME COLUMN ts STORED IN '+09:00'", func(t time.Time) string { return t.UTC().Add(9 * time.Hour).Format("'2006-01-02 15:04:05'") }},
	{"BIGINT", "TIME COLUMN ts UNIT s", func(t time.Time) string { return fmt.Sprint(t.Unix()) }},
}

// pricings are the ways to bring in a row's price. An inner join leaves out a row with none.
var pricings = []struct {
	price, join string
	inner       bool
}{
	{"p.price", "JOIN prices AS p USING (g)", true},
	{"p.price", "LEFT JOIN prices AS p ON p.g = r.g", false},
	{"p.price", "JOIN offers AS p ON p.g = r.g", true},
	{"(SELECT price FROM prices WHERE prices.g = r.g)", "", false},
	{"1", "", false},
}

// TestChainsEqualARecomputation drives chains with default options through all that can befall them. CQSQL_MODEL_SEEDS asks for more.
func TestChainsEqualARecomputation(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("CQSQL_MODEL_SEEDS"))
	for seed := range max(seeds, len(chains)*len(sources)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, seed)
			for range 70 {
				m.act()
				for _, job := range m.Rows("SELECT ID FROM sys.COMPUTE_JOBS WHERE FINISH_TIME IS NULL AND ? = 0", m.random.IntN(3)) {
					m.Exec("KILL COMPUTE ? NO WAIT", job)
				}
			}
			m.checkUnasked()
			m.check()
		})
	}
}

type model struct {
	*world.World
	random  *rand.Rand
	chain   []grid
	source  int
	pricing int
	zone    *time.Location
	period  time.Duration
	began   time.Time

	levels []*plainRollup
	grid   int    // of the first level
	column string // that has the values
	rows   map[int]reading
	prices map[int]int
	purged time.Time // the last row that has been
}

func newModel(t *testing.T, seed int) *model {
	random := rand.New(rand.NewPCG(uint64(seed), 6))
	m := &model{
		random: random, chain: chains[seed%len(chains)], source: seed / len(chains) % len(sources), pricing: seed % len(pricings),
		column: "v", rows: map[int]reading{}, prices: map[int]int{0: 2, 1: 3},
		zone: must(calendar.LoadZone([]string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kolkata"}[random.IntN(4)])),
	}
	m.World = world.New(t, []string{"2024-11-02T20:03:00Z", "2024-03-30T17:03:00Z", "2024-10-05T09:03:00Z"}[random.IntN(3)], cqsql.Config{})
	for level := range len(m.chain) - 1 {
		r := &plainRollup{schedule: m.chain[2*level].schedule(m.zone), aggregates: [2]aggregate{aggregates[0], aggregates[seed%len(aggregates)]}}
		r.fill, r.fewerThan = []string{"", "", "0", "PREVIOUS", "LINEAR"}[random.IntN(5)], []int{0, 0, 3}[random.IntN(3)]
		r.reach = must(r.schedule.Step.Mul([]int64{1, 4, 1000}[random.IntN(3)]))
		r.forget()
		m.levels = append(m.levels, r)
	}
	m.period = must(m.levels[0].schedule.Timeout(0)).Round(15 * time.Minute)
	m.began = m.Now().Add(-14 * m.period)
	m.Exec("CREATE TABLE t0 (id INT PRIMARY KEY, ts " + sources[m.source].column + `, g INT NOT NULL, v INT, KEY (ts));
		CREATE TABLE prices (g INT PRIMARY KEY, price INT); INSERT INTO prices VALUES (0, 2), (1, 3); CREATE VIEW offers AS SELECT * FROM prices`)
	for range 8 {
		m.upsert()
	}
	for level := range m.levels {
		m.Exec(m.definition(level))
	}
	m.Exec(fmt.Sprintf("CREATE CQ copier RESAMPLE EVERY %s TIME ZONE '%s' %s BEGIN SELECT id, g, v INTO copied FROM t0 END", m.chain[0].width, m.zone, sources[m.source].clause))
	return m
}

func (g grid) schedule(zone *time.Location) calendar.Schedule {
	parse := func(text string) *calendar.Duration { return new(must(calendar.ParseDuration(cmp.Or(text, g.width)))) }
	return must(calendar.NewSchedule(calendar.Definition{Zone: zone, Every: parse(g.every), StartOffset: parse(g.span), Width: parse(g.width), Step: parse(g.step)}, calendar.Limits{}))
}

func (m *model) definition(level int) string {
	r, g, clause := m.levels[level], m.chain[2*level+m.grid*(1-level)], sources[m.source].clause
	priced, plain, join := "r."+m.column+" * "+pricings[m.pricing].price, "r."+m.column, pricings[m.pricing].join
	if level > 0 {
		if priced, plain, join = "a", "b", ""; sources[m.source].column != "BIGINT" {
			clause = ""
		}
	}
	buckets, end := g.width, ""
	if g.every != "" {
		clause, buckets = fmt.Sprintf("RESAMPLE EVERY %s RANGE %s %s", g.every, g.span, clause), g.width+", "+g.step
	}
	if r.fewerThan > 0 {
		end = fmt.Sprint("HAVING COUNT(*) < ", r.fewerThan)
	}
	if r.fill != "" {
		if end += " FILL (" + r.fill + ")"; r.reach != must(r.schedule.Step.Mul(1000)) {
			end += " FOR " + r.reach.String()
		}
	}
	return fmt.Sprintf(`CREATE OR REPLACE CQ c%[1]d TIME ZONE '%[2]s' %[3]s BEGIN SELECT r.g, SUM(%[4]s) AS a, CAST(%[5]s AS SIGNED) AS b INTO t%[1]d
		FROM t%[6]d AS r %[7]s GROUP BY time(%[8]s), r.g %[9]s END`, level+1, m.zone, clause, priced, fmt.Sprintf(r.aggregates[1].sql, plain), level, join, buckets, end)
}

// upsert inserts a row, or moves it to another bucket and group. No two have the same time.
func (m *model) upsert() {
	id, back := m.random.IntN(40), time.Duration(m.random.Int64N(int64(12*m.period)))-m.period
	r := reading{m.Now().Add(-back).Truncate(15 * time.Minute).Add(time.Duration(id) * time.Second), m.random.IntN(groups), [2]int{max(m.random.IntN(110)-10, null)}}
	m.Exec(fmt.Sprintf("INSERT INTO t0 (id, ts, g, %[1]s) VALUES (%[2]d, %[3]s, %[4]d, NULLIF(%[5]d, -1)) ON DUPLICATE KEY UPDATE ts = VALUES(ts), g = VALUES(g), %[1]s = VALUES(%[1]s)",
		m.column, id, sources[m.source].write(r.at), r.group, r.values[0]))
	m.rows[id] = r
}

func (m *model) act() {
	switch action, id, group := m.random.IntN(40), m.random.IntN(40), m.random.IntN(groups); {
	case action < 16:
		m.upsert()
	case action < 19:
		m.Exec("DELETE FROM t0 WHERE id = ?", id)
		delete(m.rows, id)
	case action < 21:
		m.Exec("REPLACE INTO prices VALUES (?, ?)", group, id)
		m.prices[group] = id
	case action < 22:
		m.Exec("DELETE FROM prices WHERE g = ?", group)
		delete(m.prices, group)
	case action < 23:
		m.Exec("REFRESH CQ c1 FROM ? NO WAIT", m.Now().Add(-m.period*time.Duration(id%12)).Format(time.RFC3339))
	case action < 25:
		m.Crash(m.period * time.Duration(id%3))
	case action < 31:
		m.Advance(m.period * time.Duration(id%4))
	case action < 33:
		m.alter(id)
	case action < 35:
		m.replace(id)
	case action < 37:
		m.purge(id)
	case action < 38:
		m.checkUnasked()
	default:
		m.check()
	}
}

func (m *model) alter(choice int) {
	switch choice % 4 {
	case 0:
		m.Exec("ALTER TABLE t0 RENAME COLUMN " + m.column + " TO " + m.column + "x")
		m.column += "x"
	case 1:
		m.Exec("ALTER TABLE t0 MODIFY " + m.column + " BIGINT")
	case 2:
		m.Exec(fmt.Sprintf("ALTER TABLE t0 ADD spare%d INT FIRST", m.random.Int()))
	default:
		m.Exec("ALTER TABLE t0 MODIFY g BIGINT NOT NULL")
	}
}

// replace changes an aggregate, or the grid.
func (m *model) replace(choice int) {
	first := m.levels[0]
	if choice%2 == 0 {
		first.aggregates[1] = aggregates[m.random.IntN(len(aggregates))]
		m.Exec(m.definition(0))
		return
	}
	before := *first
	m.grid = 1 - m.grid
	first.schedule = m.chain[m.grid].schedule(m.zone)
	first.reach = must(first.schedule.Step.Mul(3))
	if _, err := m.Try(m.definition(0)); err != nil {
		require.ErrorContains(m.T, err, "cannot be computed again")
		require.NotEmpty(m.T, first.closed)
		*first, m.grid = before, 1-m.grid
		return
	}
	for stamp, rows := range first.rows {
		require.False(m.T, len(rows) > 0 && first.isClosed(calendar.Interval{Start: time.Unix(stamp, 0), End: time.Unix(stamp, 1)}), "a closed bucket was lost")
	}
	first.forget()
}

// purge truncates the source, or has retention cut it, by its policy or at an instant.
func (m *model) purge(choice int) {
	first, age := m.levels[0], m.period*time.Duration(4+choice%7)+7*time.Minute
	switch choice % 3 {
	case 0:
		m.check() // nothing waits for a TRUNCATE
		m.Exec("TRUNCATE t0")
	case 1:
		m.Exec("MAINTAIN TABLE t0 RETAIN BEFORE ?", m.Now().Add(-age).Format(time.RFC3339))
	default:
		unit := map[string]string{"BIGINT": ", time_unit = 's'"}[sources[m.source].column]
		m.check()
		m.Exec(fmt.Sprintf(`SET time_zone = '+09:00'; ALTER TABLE t0 SET MAINTENANCE (retention = '%ds', time_column = 'ts'%s); SET time_zone = 'UTC';
			MAINTAIN TABLE t0 RETAIN; ALTER TABLE t0 SET MAINTENANCE (retention = 'off')`, int(age.Seconds()), unit))
	}
	m.want()
	gone := calendar.Interval{Start: m.Now()}
	for id, r := range m.rows {
		if len(m.Rows("SELECT 1 FROM t0 WHERE id = ?", id)) == 0 {
			delete(m.rows, id)
			gone = calendar.Interval{Start: earlier(gone.Start, r.at), End: later(gone.End, r.at.Add(1))}
		}
	}
	if m.purged = later(m.purged, gone.End); choice%3 == 0 {
		gone.End = earlier(gone.End, m.openSince())
	} else {
		require.False(m.T, gone.End.After(m.Now().Add(-age)))
		gone.Start = time.Time{}
		m.requireWholeBuckets(gone)
	}
	if first.closed = append(first.closed, gone); len(m.levels) == 1 {
		m.Advance(m.period) // a bucket that a window has cut short is only half closed, until the next has run
	}
}

// openSince returns the start of the first bucket that has not ended.
func (m *model) openSince() time.Time {
	now := m.Now()
	since := now
	for n := must(m.levels[0].schedule.FirstEndingAfter(now)); !must(m.levels[0].schedule.Window(n)).Start.After(now); n++ {
		window := must(m.levels[0].schedule.Buckets(n))
		if from, to, _ := window.Holding(now); from < to {
			since = earlier(since, must(window.At(from)).Start)
		}
	}
	return since
}

// requireWholeBuckets fails if retention has left a row in a bucket that it has cut into.
func (m *model) requireWholeBuckets(gone calendar.Interval) {
	for _, bucket := range m.levels[0].ended(m.began, m.Now()) {
		for _, r := range m.rows {
			isSplit := bucket.Start.Before(gone.End) && !r.at.Before(bucket.Start) && r.at.Before(bucket.End)
			require.False(m.T, isSplit && len(m.levels) > 1, "%v of %v is left", r, bucket)
		}
	}
}

// want returns the rows of each level once it has caught up.
func (m *model) want() (lines [][]string) {
	var rows []reading
	for _, r := range m.rows {
		price, has := m.prices[r.group]
		if pricings[m.pricing].price == "1" {
			price, has = 1, true
		}
		if r.values = [2]int{r.values[0] * price, r.values[0]}; !has || r.values[1] == null {
			r.values[0] = null
		}
		if has || !pricings[m.pricing].inner {
			rows = append(rows, r)
		}
	}
	for _, level := range m.levels {
		rows, lines = level.catchUp(rows, m.began, m.Now()), append(lines, nil)
		for _, r := range rows {
			lines[len(lines)-1] = append(lines[len(lines)-1], r.String())
		}
	}
	return lines
}

func (m *model) stamp() string {
	return cmp.Or(map[string]string{"BIGINT": "ts"}[sources[m.source].column], "FLOOR(UNIX_TIMESTAMP(ts))")
}

func (m *model) target(level int) string {
	return fmt.Sprintf("SELECT %s, g, IFNULL(a, -1), IFNULL(b, -1) FROM t%d ORDER BY ts, g", m.stamp(), level+1)
}

func (m *model) check() {
	m.checkCopy()
	m.Exec(fmt.Sprint("WAIT FOR CQ c", len(m.levels)))
	for level, want := range m.want() {
		m.requireRows(level, want)
	}
	require.Equal(m.T, "0", m.Row("SELECT SUM(BUCKETS_OWED) FROM sys.CONTINUOUS_QUERIES"), "%v", m.Rows("SELECT NAME, STATE, BUCKETS_OWED, COMPLETE_UNTIL FROM sys.CONTINUOUS_QUERIES"))
}

// checkCopy looks at the time since the last purge, in the windows that have ended.
func (m *model) checkCopy() {
	schedule := grid{width: m.chain[0].width}.schedule(m.zone)
	until := must(schedule.Window(must(schedule.FirstEndingAfter(m.Now())))).Start
	m.Exec("WAIT FOR CQ copier")
	var want []string
	for _, id := range slices.Sorted(maps.Keys(m.rows)) {
		if r := m.rows[id]; !r.at.Before(m.purged) && r.at.Before(until) {
			want = append(want, fmt.Sprintf("%d | %d | %d", id, r.group, r.values[0]))
		}
	}
	require.Equal(m.T, want, m.Rows(fmt.Sprintf("SELECT id, g, IFNULL(%s, -1) FROM copied WHERE %s BETWEEN ? AND ? ORDER BY id", m.column, m.stamp()),
		m.purged.Add(time.Second-1).Unix(), until.Unix()-1))
}

// checkUnasked does not WAIT, which would do the work itself. It is for schedules that run each bucket as it ends.
func (m *model) checkUnasked() {
	if m.chain[m.grid].every != "" {
		return
	}
	m.Await("SELECT 1 FROM sys.COMPUTE_JOBS HAVING COUNT(*) = COUNT(FINISH_TIME)")
	for level, want := range m.want() {
		if level == 0 || m.chain[2].every == "" {
			m.Advance(0) // forgets the kills
			for deadline := time.Now().Add(sqltest.Patience / 4); time.Now().Before(deadline) && !slices.Equal(m.Rows(m.target(level)), want); {
				time.Sleep(10 * time.Millisecond)
			}
			m.requireRows(level, want)
		}
	}
}

func (m *model) requireRows(level int, want []string) {
	got := m.Rows(m.target(level))
	in := func(lines []string) func(string) bool {
		return func(line string) bool { return slices.Contains(lines, line) }
	}
	require.True(m.T, slices.Equal(got, want), "t%d lacks %.600s and has %.600s\n%s\n%v\nclosed %v, now %d", level+1,
		fmt.Sprint(slices.DeleteFunc(slices.Clone(want), in(got))), fmt.Sprint(slices.DeleteFunc(slices.Clone(got), in(want))), m.definition(level),
		m.Rows("SELECT STATE, BUCKETS_OWED, LAST_ERROR FROM sys.CONTINUOUS_QUERIES"), m.levels[level].closed, m.Now().Unix())
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
