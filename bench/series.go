package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const (
	yearSites, yearMeters, secondsInYear = 20, 1000, 365 * 24 * 3600
	yearColumns                          = "ts TIMESTAMP NOT NULL, meter INT NOT NULL, site INT NOT NULL, kwh DECIMAL(6,3)"
	yearByDay                            = "SELECT DATE(ts) AS d, site, SUM(kwh), MAX(kwh), COUNT(*) FROM year WHERE ts >= '2023-01-01' AND ts < '2024-01-01' GROUP BY d, site ORDER BY d, site"
)

// fillYear gives us and DuckDB the same readings of 2023.
func fillYear(ctx context.Context, b *bench, duckDB *piped, rows int) error {
	rounds := rows / yearMeters
	values := fmt.Sprintf("m.m, m.m %% %d, (r.r * 7919 + m.m * 104729) %% 9973 * 0.001 FROM GENERATE_SERIES(0, %d) AS r (r), GENERATE_SERIES(0, %d) AS m (m)", yearSites, rounds-1, yearMeters-1)
	_, err := duckDB.ask(fmt.Sprintf("DROP TABLE IF EXISTS year; CREATE TABLE year (%s); INSERT INTO year SELECT TIMESTAMP '2023-01-01' + INTERVAL (r.r * %d) SECOND, %s ORDER BY 1; CHECKPOINT",
		yearColumns, secondsInYear/rounds, values))
	return cmp.Or(err, b.ours.run(ctx, fmt.Sprintf("DROP TABLE IF EXISTS year; CREATE TABLE year (%s, PRIMARY KEY (ts, meter)); INSERT INTO year SELECT FROM_UNIXTIME(1672531200 + r.r * %d), %s; MAINTAIN TABLE year",
		yearColumns, secondsInYear/rounds, values)))
}

// beside times a query in both, whose answers must be the same.
func beside(ctx context.Context, ours *sql.DB, duckDB *piped, text, inDuckDB string) (times []time.Duration, err error) {
	var answers [2][]string
	times, err = medians(4,
		func() (err error) { answers[0], err = sqltest.Lines(ctx, ours, text); return err },
		func() (err error) { answers[1], err = duckDB.ask(inDuckDB); return err })
	if err == nil && (len(answers[0]) == 0 || !sameAnswer(answers[0], answers[1])) {
		err = fmt.Errorf("the answers to %q differ: %.200s, in DuckDB %.200s", text, fmt.Sprint(answers[0]), fmt.Sprint(answers[1]))
	}
	return times, err
}

// measureSeries times ASOF and percentiles.
func measureSeries(ctx context.Context, b *bench) error {
	const prices = `CREATE TABLE prices AS SELECT site, ts AS since, kwh AS price FROM year WHERE meter < 20 AND MINUTE(ts) < 30`
	const asOf = "SELECT y.site, SUM(kwh * price), COUNT(*) FROM year y ASOF JOIN prices p ON y.site = p.site AND y.ts >= p.since GROUP BY y.site ORDER BY y.site"
	const percentiles = "SELECT site, PERCENTILE(kwh * 1e0, 0.5), PERCENTILE(kwh * 1e0, 0.95) FROM year GROUP BY site ORDER BY site"
	duckDB, err := startDuckDB(ctx, b.dir)
	defer duckDB.close()
	if err == nil {
		err = fillYear(ctx, b, duckDB, b.columnRows())
	}
	if err != nil {
		return err
	}
	_, err = duckDB.ask(prices)
	err = cmp.Or(err, b.ours.run(ctx, prices+"; MAINTAIN TABLE prices"), b.settle(ctx))
	for name, text := range map[string]string{"an ASOF JOIN": asOf, "two percentiles": percentiles} {
		if err != nil {
			return err
		}
		var times []time.Duration
		if times, err = beside(ctx, b.ours.DB, duckDB, text, strings.ReplaceAll(text, "PERCENTILE", "quantile_cont")); err == nil {
			ratio := times[0].Seconds() / times[1].Seconds()
			b.report.check(name, fmt.Sprintf("%s, DuckDB %s: %.2f x", millis(times[0]), millis(times[1]), ratio), "at most 3 x DuckDB's", ratio <= 3)
		}
	}
	return errors.Join(err, b.ours.run(ctx, "DROP TABLE year, prices"))
}

// measureDashboard times a year by day and site, from a rollup, while rows arrive.
func measureDashboard(ctx context.Context, b *bench) error {
	duckDB, err := startDuckDB(ctx, b.dir)
	defer duckDB.close()
	if err == nil {
		err = fillYear(ctx, b, duckDB, 10*b.columnRows())
	}
	if err = cmp.Or(err, b.ours.run(ctx, `CREATE CQ daily BEGIN SELECT site, SUM(kwh) AS kwh, MAX(kwh) AS peak INTO daily FROM year GROUP BY time(1cd), site END; WAIT FOR CQ daily`), b.settle(ctx)); err != nil {
		return err
	}
	idle, err := beside(ctx, b.ours.DB, duckDB, yearByDay, yearByDay)
	if err != nil {
		return err
	}
	writing, stop := context.WithCancel(ctx)
	written := make(chan error, 1)
	go func() { written <- writeSteadily(ctx, b, writing.Done()) }()
	busy, err := medians(200, func() error { _, err := sqltest.Lines(ctx, b.ours.DB, yearByDay); return err })
	stop()
	if err := cmp.Or(err, <-written); err != nil {
		return err
	}
	b.report.faster("a year by day and site, under writes", 10*b.columnRows(), busy[0], idle[1], "DuckDB", 20)
	b.report.note("that is %s, or with no writes %s, and DuckDB's %s", millis(busy[0]), millis(idle[0]), millis(idle[1]))

	fromRollup, err := sqltest.Lines(ctx, b.ours.DB, yearByDay)
	fromRows, rowsErr := sqltest.Lines(ctx, b.ours.DB, "SET use_rollups = OFF; "+yearByDay+"; SET use_rollups = ON")
	if err = cmp.Or(err, rowsErr); err == nil && !sameAnswer(fromRollup, fromRows) {
		err = errors.New("the rollup's answer is not that of the rows")
	}
	return errors.Join(err, b.ours.run(ctx, "DROP CQ daily; DROP TABLE year, daily"))
}

// writeSteadily adds 10,000 rows each second, of which 1% fall anywhere in the year.
func writeSteadily(ctx context.Context, b *bench, stop <-chan struct{}) error {
	ticker := time.NewTicker(time.Second / 10)
	defer ticker.Stop()
	for round := 0; ; round++ {
		values := make([]string, yearMeters)
		for meter := range values {
			id, second := meter, secondsInYear+round
			if meter%100 == 0 {
				id, second = yearMeters*(round+1)+meter, rand.IntN(secondsInYear)
			}
			values[meter] = fmt.Sprintf("('%s',%d,%d,1.5)", time.Date(2023, 1, 1, 0, 0, second, 0, time.UTC).Format(time.DateTime), id, meter%yearSites)
		}
		if err := b.ours.run(ctx, "INSERT INTO year VALUES "+strings.Join(values, ",")); err != nil {
			return err
		}
		select {
		case <-stop:
			return nil
		case <-ticker.C:
		}
	}
}
