package main

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// dashboardQuery is in our SQL. The peers get it with their own words, or else a text of their own.
type dashboardQuery struct {
	name, text         string
	duckDB, clickHouse string
}

const (
	oneDay      = "ts >= '2024-01-05 00:00:00' AND ts < '2024-01-06 00:00:00'"
	oneDayQuery = "SELECT meter, SUM(kwh), MAX(volts) FROM meters WHERE " + oneDay + " GROUP BY meter ORDER BY meter"
	zonedRollup = "months in New York"
	sitesTable  = "sites (meter INT PRIMARY KEY, city VARCHAR(20), price DOUBLE)"
)

var dashboardQueries = []dashboardQuery{
	{
		name: zonedRollup, text: inNewYork + "SELECT EXTRACT(YEAR_MONTH FROM ts) AS m, meter, SUM(kwh), COUNT(*), MAX(kwh) FROM meters GROUP BY m, meter ORDER BY m, meter",
		duckDB: `SELECT year(m) * 100 + month(m), * EXCLUDE m FROM (SELECT date_trunc('month', timezone('America/New_York', ts::TIMESTAMPTZ)) AS m, meter,
			SUM(kwh), COUNT(*), MAX(kwh) FROM meters GROUP BY m, meter) ORDER BY m, meter`,
		clickHouse: "SELECT toYYYYMM(ts, 'America/New_York') AS m, meter, SUM(kwh), COUNT(*), MAX(kwh) FROM meters GROUP BY m, meter ORDER BY m, meter",
	},
	{name: "days", text: "SELECT DATE(ts) AS d, SUM(kwh), AVG(volts) FROM meters GROUP BY d ORDER BY d"},
	{name: "hours of the day", text: "SELECT HOUR(ts) AS h, AVG(kwh) FROM meters GROUP BY h ORDER BY h"},
	{name: "expressions and CASE", text: `SELECT meter, SUM(kwh * 0.21 + 0.05), SUM(CASE WHEN volts < 228 THEN 1 ELSE 0 END), SUM(CASE WHEN status = 0 THEN kwh ELSE 0 END)
		FROM meters GROUP BY meter ORDER BY meter`},
	{name: "a filter on values", text: "SELECT COUNT(*), AVG(kwh) FROM meters WHERE kwh > 0.3 AND volts < 230 AND status = 0"},
	{name: "one day of many", text: oneDayQuery},
	{name: "one meter", text: "SELECT DATE(ts) AS d, SUM(kwh) FROM meters WHERE meter = 417 GROUP BY d ORDER BY d"},
	{name: "top ten readings", text: "SELECT meter, ts, kwh FROM meters ORDER BY kwh DESC, meter, ts LIMIT 10"},
	{name: "deviations", text: "SELECT meter, STDDEV_POP(kwh), VAR_SAMP(volts) FROM meters GROUP BY meter ORDER BY meter"},
	{name: "a lookup join", text: "SELECT city, SUM(kwh * price) FROM meters JOIN sites ON sites.meter = meters.meter GROUP BY city ORDER BY city"},
	{name: "millions of groups", text: "SELECT meter, DATE(ts) AS d, HOUR(ts) AS h, MAX(kwh) AS peak FROM meters GROUP BY meter, d, h ORDER BY peak DESC, meter, d, h LIMIT 10"},
	{name: "the latest of each meter", text: "SELECT meter, MAX(ts), LAST(kwh, ts) FROM meters GROUP BY meter ORDER BY meter"},
	{name: "count and extremes", text: "SELECT COUNT(*), MIN(ts), MAX(ts), MAX(kwh) FROM meters"},
	{name: "groups by tags", text: "SELECT region, service, AVG(cpu), MAX(memory), SUM(requests) FROM hosts GROUP BY region, service ORDER BY region, service"},
	{name: "a filter on tags", text: "SELECT DATE(ts) AS d, HOUR(ts) AS h, AVG(cpu) FROM hosts WHERE region = 'eu-west-1' AND service IN ('api', 'web') GROUP BY d, h ORDER BY d, h"},
	{name: "top ten hosts", text: "SELECT host, SUM(requests) AS n FROM hosts GROUP BY host ORDER BY n DESC, host LIMIT 10"},
	{name: "distinct counts", text: "SELECT DATE(ts) AS d, COUNT(DISTINCT host), COUNT(DISTINCT requests) FROM hosts WHERE cpu > 50 GROUP BY d ORDER BY d"},
	{name: "one day of hosts", text: "SELECT service, AVG(cpu) FROM hosts WHERE " + oneDay + " GROUP BY service ORDER BY service"},
	{name: "the latest of each host", text: "SELECT host, LAST(cpu, ts) FROM hosts GROUP BY host ORDER BY host"},
	{name: "weather by month", text: "SELECT origin, MONTH(ts) AS m, AVG(temp), MAX(wind_speed), SUM(precip) FROM weather GROUP BY origin, m ORDER BY origin, m"},
}

func (q dashboardQuery) inDuckDB() string {
	return cmp.Or(q.duckDB, strings.NewReplacer("LAST(", "arg_max(", "DATE(ts)", "ts::DATE").Replace(q.text))
}

func (q dashboardQuery) inClickHouse() string {
	return cmp.Or(q.clickHouse, strings.NewReplacer("LAST(", "argMax(", "DATE(", "toDate(").Replace(q.text))
}

// sameAnswer allows for sums that were taken in another order.
func sameAnswer(ours, theirs []string) bool {
	return slices.EqualFunc(ours, theirs, func(a, b string) bool {
		return slices.EqualFunc(strings.Fields(strings.ReplaceAll(a, "|", " ")), strings.Fields(b), func(x, y string) bool {
			first, firstErr := strconv.ParseFloat(x, 64)
			second, secondErr := strconv.ParseFloat(y, 64)
			return x == y || firstErr == nil && secondErr == nil && math.Abs(first-second) <= 1e-7*math.Abs(first)
		})
	})
}
