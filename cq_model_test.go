package cqsql_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cq/calendar"
)

// reading is a row of the source, or of a rollup.
type reading struct {
	at           time.Time
	group, value int
}

// level is the schedule of one query of a chain.
type level struct{ every, span, width, step, fill string }

var chains = [][2]level{
	{{"1h", "1h", "1h", "1h", ""}, {"1cd", "1cd", "1cd", "1cd", ""}},
	{{"1h", "3h", "30m", "30m", ""}, {"6h", "6h", "6h", "6h", ""}},
	{{"1h", "2h", "2h", "1h", ""}, {"3h", "6h", "4h", "3h", ""}},
	{{"1cd", "1cd", "1cd", "1cd", ""}, {"1mo", "1mo", "1mo", "1mo", ""}},
	{{"1cd", "3cd", "2cd", "1cd", ""}, {"1cw", "1cw", "1cd", "2cd", ""}},
	{{"1mo", "1mo", "1cw", "1cw", ""}, {"3mo", "3mo", "1mo", "1mo", ""}},
	{{"2h", "4h", "1h", "1h", "PREVIOUS"}, {"4h", "12h", "2h", "2h", "0"}},
	{{"2cd", "5cd", "2cd", "1cd", "0"}, {"3cd", "7cd", "2cd", "2cd", "PREVIOUS"}},
}

const (
	groups = 2
	null   = -1 // stands for NULL among the values, which are never negative
)

// sources are the ways to store a time, with the clause that says so and how a value is written.
var sources = []struct {
	column, clause string
	write          func(time.Time) string
}{
	{"TIMESTAMP", "", func(t time.Time) string { return t.Format("'2006-01-02 15:04:05-07:00'") }},
	{"DATETIME", "TIME COLUMN ts STORED IN '+09:00'", func(t time.Time) string { return t.UTC().Add(9 * time.Hour).Format("'2006-01-02 15:04:05'") }},
	{"BIGINT", "TIME COLUMN ts UNIT s", func(t time.Time) string { return fmt.Sprint(t.Unix()) }},
}

func (l level) schedule(t *testing.T, zone *time.Location) calendar.Schedule {
	t.Helper()
	parse := func(text string) *calendar.Duration {
		d, err := calendar.ParseDuration(text)
		require.NoError(t, err)
		return &d
	}
	s, err := calendar.NewSchedule(calendar.Definition{
		Zone: zone, Every: parse(l.every), StartOffset: parse(l.span), Width: parse(l.width), Step: parse(l.step),
	}, calendar.Limits{})
	require.NoError(t, err)
	return s
}

// recompute runs every window from one time to another in turn, plainly.
func recompute(s calendar.Schedule, fill string, rows []reading, from, to time.Time) (rollup []reading) {
	stamped := map[int64][]reading{}
	for n := must(s.FirstStartingFrom(from)); !must(s.Window(n)).End.After(to); n++ {
		window, previous := must(s.Buckets(n)), [groups]int{null, null}
		for k := range window.Len() {
			bucket := must(window.At(k))
			var written []reading
			for group := range groups {
				sum, found := sumOf(rows, group, bucket)
				if _, seen := sumOf(rows, group, window.Window()); !found && (!seen || fill == "") {
					continue
				}
				if !found {
					sum = map[string]int{"0": 0, "PREVIOUS": previous[group]}[fill]
				}
				written, previous[group] = append(written, reading{bucket.Start, group, sum}), sum
			}
			stamped[bucket.Start.Unix()] = written
		}
	}
	for _, stamp := range slices.Sorted(maps.Keys(stamped)) {
		rollup = append(rollup, stamped[stamp]...)
	}
	return rollup
}

func sumOf(rows []reading, group int, in calendar.Interval) (sum int, found bool) {
	sum = null
	for _, r := range rows {
		if r.group != group || r.at.Before(in.Start) || !r.at.Before(in.End) {
			continue
		}
		if found = true; r.value != null {
			sum = max(sum, 0) + r.value
		}
	}
	return sum, found
}

// TestChainsEqualARecomputation drives a chain of two repairing queries through late changes, refreshes, kills and crashes.
func TestChainsEqualARecomputation(t *testing.T) {
	for seed := range uint64(len(chains) * len(sources)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			runChainModel(t, seed)
		})
	}
}

func runChainModel(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 6))
	chain, source := chains[seed%uint64(len(chains))], sources[seed/uint64(len(chains))%uint64(len(sources))]
	zone := must(calendar.LoadZone([]string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kolkata"}[random.IntN(4)]))
	w := newWorld(t, []string{"2024-11-02T20:10:00Z", "2024-03-30T17:10:00Z", "2024-10-05T09:10:00Z"}[random.IntN(3)], cqsql.Config{})
	schedules := [2]calendar.Schedule{chain[0].schedule(t, zone), chain[1].schedule(t, zone)}
	period := must(schedules[0].Timeout(0))
	began := w.now().Add(-6 * must(schedules[1].Timeout(0))).Truncate(time.Second)

	w.Exec("CREATE TABLE t0 (id INT PRIMARY KEY, ts " + source.column + ", g INT, v INT, KEY (ts))")
	for i, l := range chain {
		clause := source.clause
		if i > 0 && source.column != "BIGINT" {
			clause = ""
		}
		var fill string
		if l.fill != "" {
			fill = "FILL (" + l.fill + ")"
		}
		w.Exec(fmt.Sprintf(`CREATE CQ c%[1]d RESAMPLE EVERY %[2]s RANGE %[3]s TIME ZONE '%[4]s' LATE DATA REPAIR %[5]s
			BEGIN SELECT g, SUM(v) AS v INTO t%[1]d FROM t%[6]d GROUP BY time(%[7]s, %[8]s), g %[9]s END`, i+1, l.every, l.span, zone, clause, i, l.width, l.step, fill))
		w.Exec(fmt.Sprintf("REFRESH CQ c%d FROM ?", i+1), began.Format(time.RFC3339))
	}

	rows := map[int]reading{}
	for range 60 {
		id, back := random.IntN(25), time.Duration(random.Int64N(int64(12*period)))-period
		switch action := random.IntN(12); {
		case action < 6: // an insert, or an update that may move the row to another window and group
			r := reading{w.now().Add(-back).Truncate(15 * time.Minute), random.IntN(groups), random.IntN(100)}
			w.Exec(fmt.Sprintf("INSERT INTO t0 VALUES (%d, %s, %d, %d) ON DUPLICATE KEY UPDATE ts = VALUES(ts), g = VALUES(g), v = VALUES(v)",
				id, source.write(r.at), r.group, r.value))
			rows[id] = r
		case action == 6:
			w.Exec("DELETE FROM t0 WHERE id = ?", id)
			delete(rows, id)
		case action == 7:
			w.Exec("REFRESH CQ c1 FROM ? NO WAIT", later(began, w.now().Add(-back)).Format(time.RFC3339))
		case action == 8:
			w.crash(period * time.Duration(random.IntN(3)))
		default:
			w.advance(period * time.Duration(random.IntN(4)))
		}
		for _, job := range w.Rows("SELECT ID FROM sys.COMPUTE_JOBS WHERE FINISH_TIME IS NULL AND ? = 0", random.IntN(3)) {
			w.Exec("KILL COMPUTE ? NO WAIT", job)
		}
	}

	w.Await("SELECT 1 FROM sys.COMPUTE_JOBS HAVING COUNT(*) = COUNT(FINISH_TIME)")
	w.crash(0) // forgets the kills
	want, complete := slices.Collect(maps.Values(rows)), w.now()
	for i, s := range schedules {
		want = recompute(s, chain[i].fill, want, began, complete)
		complete = must(s.Window(must(s.FirstEndingAfter(complete)) - 1)).End
		require.True(t, i > 0 || len(want) > 0)
		var lines []string
		for _, r := range want {
			lines = append(lines, fmt.Sprintf("%d | %d | %d", r.at.Unix(), r.group, r.value))
		}
		stamp := cmp.Or(map[string]string{"BIGINT": "ts"}[source.column], "FLOOR(UNIX_TIMESTAMP(ts))")
		w.awaitRows(fmt.Sprintf("SELECT %s, g, IFNULL(v, %d) FROM t%d ORDER BY ts, g", stamp, null, i+1), lines...)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
