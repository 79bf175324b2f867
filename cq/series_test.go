package cq_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/world"
)

// registers is a plain model of meters' readings, by meter and minute.
type registers map[[2]int]int

// hourly returns each hour's increase, time-weighted average and median, by going through its minutes.
func (r registers) hourly() (lines []string) {
	const meters, hours = 3, 12
	for meter := range meters {
		last := -1
		for hour := range hours {
			var values []int
			var rise, area, minutes int
			for minute := 60 * hour; minute < 60*hour+60; minute++ {
				if value, ok := r[[2]int{meter, minute}]; ok {
					if last > value {
						rise += value
					} else if last >= 0 {
						rise += value - last
					}
					last, values = value, append(values, value)
				}
				if last >= 0 {
					area, minutes = area+last, minutes+1
				}
			}
			if slices.Sort(values); len(values) > 0 {
				lines = append(lines, fmt.Sprintf("%d | %d | %d | %[3]d | %d | %d", meter, hour, rise, (2000*area+minutes)/(2*minutes), values[len(values)/2]+values[(len(values)-1)/2]))
			}
		}
	}
	return lines
}

func TestCountersFollowAPlainModel(t *testing.T) {
	const items, shown = "meter, INCREASE(reg) AS rise, RATE(reg) AS rate, TIME_WEIGHTED_AVG(reg) AS mean, MEDIAN(reg) AS middle",
		"SELECT meter, HOUR(ts), rise, ROUND(rate * 3600), FLOOR(mean * 1000 + 0.5000001), 2 * middle FROM "
	for seed, key := range []string{"meter, ts", "ts, meter"} {
		w, model, random := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{}), registers{}, rand.New(rand.NewPCG(uint64(seed), 18))
		w.Exec("CREATE TABLE r (meter INT, ts TIMESTAMP, reg BIGINT UNSIGNED, PRIMARY KEY (" + key + "))")
		purgedHours := 0
		change := func() {
			at := [2]int{random.IntN(3), 60*purgedHours + 15*random.IntN(4*(12-purgedHours))}
			if random.IntN(3) == 0 {
				w.Exec("DELETE FROM r WHERE meter = ? AND HOUR(ts) = ?", at[0], at[1]/60)
				maps.DeleteFunc(model, func(other [2]int, _ int) bool { return other[0] == at[0] && other[1]/60 == at[1]/60 })
				return
			}
			model[at] = random.IntN(100)
			w.Exec("REPLACE INTO r VALUES (?, '2024-01-01' + INTERVAL ? MINUTE, ?)", at[0], at[1], model[at])
		}
		for range 30 {
			change()
		}
		w.Exec("CREATE CQ hourly BEGIN SELECT " + items + " INTO hourly FROM r GROUP BY time(1h), meter END")
		for round := range 40 {
			w.Exec("WAIT FOR CQ hourly")
			require.Equal(t, model.hourly(), w.Rows(shown+"hourly ORDER BY 1, 2"), "round %d", round)
			if purgedHours == 0 {
				require.Equal(t, model.hourly(), w.Rows(shown+"(SELECT time(1h) AS ts, "+items+" FROM r GROUP BY 1, meter) s ORDER BY 1, 2"))
			}
			switch round {
			case 20:
				purgedHours = 6
				w.Exec("MAINTAIN TABLE r RETAIN BEFORE '2024-01-01 06:00'")
			case 30:
				w.Exec("CREATE OR REPLACE CQ hourly BEGIN SELECT INCREASE(2 * reg) AS twice, " + strings.ReplaceAll(items, "(reg", "(r.`REG`") + " INTO hourly FROM r WHERE meter < 9 GROUP BY time(1h), meter END")
				w.Crash(time.Minute)
			}
			for range 1 + random.IntN(3) {
				change()
			}
		}
	}
}

func TestALateReadingCorrectsAnOpenBucket(t *testing.T) {
	w := world.New(t, "2024-03-04T12:00:00Z", cqsql.Config{})
	w.Exec(`CREATE TABLE r (ts TIMESTAMP PRIMARY KEY, reg INT); INSERT INTO r VALUES ('2024-03-01', 10), ('2024-03-04', 30);
		CREATE CQ daily PARTIAL RESULTS EVERY 1s BEGIN SELECT INCREASE(reg) AS rise INTO daily FROM r GROUP BY time(1cd) END`)
	w.AwaitRows("SELECT rise FROM daily ORDER BY ts", "0", "20")
	w.Exec("INSERT INTO r VALUES ('2024-03-02', 15)")
	w.AwaitRows("SELECT rise FROM daily ORDER BY ts", "0", "5", "15")
}

func TestBucketsAreKnownHoweverTheyAreMade(t *testing.T) {
	w := world.New(t, "2024-03-04T12:00:00Z", cqsql.Config{})
	w.Exec(`CREATE TABLE r (ts DATETIME PRIMARY KEY, reg INT, made DATE AS (DATE(ts)) STORED, typed DATE);
		INSERT INTO r (ts, reg) VALUES ('2024-03-01', 10), ('2024-03-02', 15), ('2024-03-04', 30);
		CREATE VIEW v AS SELECT DATE(ts) AS d, ts AS at, reg FROM r`)
	for _, rest := range []string{"ts) FROM r GROUP BY made", "at) FROM v GROUP BY d", "ts) FROM r GROUP BY time('1 day')", "ts) FROM r GROUP BY time('1d')",
		"ts) FROM (SELECT time(1d) AS d, ts, reg FROM r) s GROUP BY d"} {
		require.Equal(t, []string{"0 | 0", "5 | 5", "15 | 15"}, w.Rows("SELECT ROUND(86400 * RATE(reg, "+rest[:3]+"), INCREASE(reg, "+rest+" ORDER BY 2"), rest)
	}
	require.Contains(t, w.Fails(1210, "SELECT INCREASE(reg, ts) FROM r GROUP BY typed"), "a bucket or names a series")
	_, err := w.Try("CREATE CQ c BEGIN SELECT time(1h) AS t, SUM(reg) AS n INTO c FROM r GROUP BY time(1h) END")
	require.ErrorContains(t, err, "only in GROUP BY")
}

func TestAQueryFillsAsAContinuousOneDoes(t *testing.T) {
	w := world.New(t, "2024-12-01T00:00:00Z", cqsql.Config{})
	w.Exec(`SET time_zone = 'Europe/Berlin'; CREATE TABLE m (ts TIMESTAMP, host INT, v DECIMAL(6,2), KEY (ts));
		INSERT INTO m SELECT FROM_UNIXTIME(1729900000 + CRC32(n) % 200000), n % 3, IF(n % 5, CRC32(-n) % 1000, NULL) FROM GENERATE_SERIES(1, 60) n`)
	for i, fill := range []string{"(PREVIOUS)", "(LINEAR)", "(7)"} {
		rest := " FROM m GROUP BY time(1h), host HAVING COUNT(*) < 2 FILL " + fill + " FOR 3h"
		w.Exec(fmt.Sprintf("CREATE CQ c%d BEGIN SELECT host, MAX(v) AS v INTO c%[1]d %s END; WAIT FOR CQ c%[1]d", i, rest))
		require.Equal(t, w.Rows(fmt.Sprintf("SELECT FLOOR(UNIX_TIMESTAMP(ts)), host, v FROM c%d ORDER BY 2, 1", i)),
			w.Rows("SELECT UNIX_TIMESTAMP(time(1h)), host, MAX(v)"+strings.Replace(rest, " GROUP", " WHERE ts < '2024-11-01' GROUP", 1)+" ORDER BY 2, 1"), fill)
	}
}

func TestAsOfJoinsTakeTheNearestRow(t *testing.T) {
	w, random := world.New(t, "2024-03-01T00:00:00Z", cqsql.Config{}), rand.New(rand.NewPCG(3, 18))
	w.Exec("CREATE TABLE a (id INT PRIMARY KEY, k INT, at INT); CREATE TABLE b LIKE a")
	var sides [2][][2]int // 0 is NULL
	for i := range 300 {
		row := [2]int{random.IntN(5), random.IntN(90)}
		sides[i%2] = append(sides[i%2], row)
		w.Exec("INSERT INTO "+"ab"[i%2:][:1]+" VALUES (?, NULLIF(?, 0), NULLIF(?, 0))", i/2, row[0], row[1])
	}
	for operator, orders := range map[string][]int{">=": {0, 1}, ">": {1}, "<=": {-1, 0}, "<": {-1}} {
		var want []string
		for _, left := range sides[0] {
			nearest, distance := "NULL", 100
			for _, right := range sides[1] {
				if own := max(left[1]-right[1], right[1]-left[1]); left[0] == right[0] && left[0]*left[1]*right[1] > 0 && slices.Contains(orders, cmp.Compare(left[1], right[1])) && own < distance {
					nearest, distance = fmt.Sprint(right[1]), own
				}
			}
			want = append(want, nearest)
		}
		for _, time := range []string{"#.at", "LPAD(#.at, 2, 0)"} { // texts are sorted, as rows are that do not fit in memory
			on := " JOIN b ON a.k = b.k AND " + strings.ReplaceAll(time, "#", "a") + operator + strings.ReplaceAll(time, "#", "b") + " ORDER BY a.id"
			require.Equal(t, want, w.Rows("SELECT b.at FROM a ASOF LEFT"+on), on)
			require.Equal(t, slices.DeleteFunc(slices.Clone(want), func(at string) bool { return at == "NULL" }), w.Rows("SELECT b.at FROM a ASOF"+on), on)
		}
	}
}
